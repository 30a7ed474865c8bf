package runlog

import (
	"errors"
	"io"

	"github.com/driftstat/driftstat/internal/input/jsonl"
	"github.com/driftstat/driftstat/internal/input/node"
)

// maxLine is the longest line, in bytes. A header holds whole suites.
const maxLine = 128 << 20

// A line is valid only until the next is read.
type line struct {
	node.Pos
	// text is UTF-8 without outer spaces, and never empty.
	text []byte
	// unended is the size of a last line that has no line break, or 0.
	unended int
}

var errStop = errors.New("stop reading")

// eachLine calls visit for each line that is not blank, until it returns errStop.
func eachLine(path string, r io.Reader, visit func(line) error) error {
	err := jsonl.Each(path, r, maxLine, func(record jsonl.Record) error {
		return visit(line{record.Pos, record.Text, record.Unended})
	})
	if errors.Is(err, errStop) {
		return nil
	}
	return err
}
