package suite

import "github.com/driftstat/driftstat/internal/input/node"

// Limits that keep loading within memory. docs/limits.md lists them.
const (
	// maxSuiteFile bounds a suite, and any other YAML file.
	maxSuiteFile = 16 << 20
	// maxTestFile bounds a sheet or a JSON file of tests.
	maxTestFile = 64 << 20
	// maxTextFile bounds the file of a file:// value.
	maxTextFile = 8 << 20
	// maxAttachment bounds an image, a PDF or a sound, and maxAttachments all of a suite's.
	maxAttachment  = 20 << 20
	maxAttachments = 64 << 20
	// maxKeys bounds the different keys of a file's rows.
	maxKeys = 16_384
	// maxListCell bounds a cell that is split at its commas, as each item takes far more than its text.
	maxListCell = 1 << 20
	// maxTurns bounds a conversation, each of whose calls repeats all before it.
	maxTurns = 100

	// maxGrowth bounds what filling in adds to a suite, with itemSize for each check, message or other item.
	// No limit on a file can do that, as a small template may repeat a large value for every test.
	maxGrowth = 64 << 20
	itemSize  = 32
)

// A growth counts the bytes that filling in has added to a suite.
type growth int

// add blames the test at the given place if the limit is passed.
func (g *growth) add(at node.Pos, size int) error {
	*g += growth(size)
	if g.spent() {
		return at.Errorf("with their templates and shared checks filled in, "+
			"the tests up to here are larger than the limit of %d MiB; split the suite", maxGrowth>>20)
	}
	return nil
}

func (g *growth) spent() bool { return *g > maxGrowth }

// items counts the parts of a case that it does not share with others.
func (c *Case) items() int {
	items := len(c.Tags) + len(c.Messages) + len(c.Goldens) + len(c.Context) + len(c.Assert) + len(c.Require)
	for _, turn := range c.Turns {
		items += 1 + len(turn.Assert) + len(turn.Require)
	}
	return items
}

func tooManyTests(at node.Pos) error {
	return at.Errorf("more than the limit of %d tests; split the suite", MaxCases)
}
