package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"os"
	"slices"
	"sort"

	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/text"
)

// The bounds on the work of looking for a shift.
const (
	// shiftSamples is the most outputs of one side of a case, and shiftLength the most characters of one.
	shiftSamples = 100
	shiftLength  = 2000
	// shiftTexts is the most texts to embed. shiftPoints is the most that the
	// cases have between them, counting a text again in each case that has it.
	shiftTexts  = 5000
	shiftPoints = 50_000
	// heldBytes bounds the texts kept on the first reading, in the hope of sparing a second.
	heldBytes = 8 << 20
)

// An output stands for a stored one by a hash of its text.
type output struct {
	sample int
	text   uint64
}

// A shiftCase holds the first outputs of the baseline and of the candidate, by sample.
type shiftCase struct {
	pair
	sides [2][]output
}

// texts returns the distinct texts among each side's first n outputs, and
// those outputs as indices into them.
func (c *shiftCase) texts(n int) (distinct []uint64, sides [2][]int) {
	index := map[uint64]int{}
	for side, outputs := range c.sides {
		for _, o := range outputs[:min(n, len(outputs))] {
			if _, ok := index[o.text]; !ok {
				index[o.text] = len(distinct)
				distinct = append(distinct, o.text)
			}
			sides[side] = append(sides[side], index[o.text])
		}
	}
	return distinct, sides
}

// An outputReader finds the outputs of a comparison's cases in its files.
type outputReader struct {
	// runs are the one or two that hold the sides, and files where each is read from.
	runs  []*engine.Run
	files []*runlog.Source
	seed  maphash.Seed
	texts map[uint64]string
}

func newOutputReader(baseline, candidate *side) (*outputReader, error) {
	if baseline.run == nil {
		return nil, errors.New("the baseline's outputs are no longer at hand")
	}
	r := &outputReader{
		runs: slices.Compact([]*engine.Run{baseline.run, candidate.run}),
		seed: maphash.MakeSeed(), texts: map[uint64]string{},
	}
	for _, run := range r.runs {
		file, err := fileOf(run)
		if err != nil {
			return nil, err
		}
		r.files = append(r.files, file)
	}
	return r, nil
}

// fileOf returns the file that a run was loaded from, or else its own log.
func fileOf(run *engine.Run) (*runlog.Source, error) {
	if run.Source != nil {
		return run.Source, nil
	}
	if info, err := os.Stat(run.Path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("the log %s cannot be read back", run.Path)
	}
	return runlog.Open(run.Path)
}

func (r *outputReader) each(ctx context.Context, visit func(*engine.CaseRun, output, string)) error {
	for i, run := range r.runs {
		err := run.EachCounted(ctx, r.files[i], func(c *engine.CaseRun, record *runlog.Record) {
			if record.Reply != nil && !record.LeftOut {
				clipped := text.Clip(record.Output, shiftLength)
				visit(c, output{record.Sample, maphash.String(r.seed, clipped)}, clipped)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// cases returns the pairs that have two outputs on each side, and whether any had more than were kept.
func (r *outputReader) cases(ctx context.Context, pairs []pair) (cases []*shiftCase, capped bool, err error) {
	kept := map[*engine.CaseRun]*[]output{}
	for _, p := range pairs {
		c := &shiftCase{pair: p}
		cases = append(cases, c)
		kept[p.baseline.run] = &c.sides[0]
		kept[p.candidate.run] = &c.sides[1]
	}
	held := 0
	bySample := func(a, b output) int { return cmp.Compare(a.sample, b.sample) }
	err = r.each(ctx, func(c *engine.CaseRun, o output, content string) {
		outputs := kept[c]
		if outputs == nil {
			return
		}
		capped = capped || len(*outputs) == shiftSamples
		place, _ := slices.BinarySearchFunc(*outputs, o, bySample)
		if place == shiftSamples {
			return
		}
		*outputs = slices.Insert((*outputs)[:min(len(*outputs), shiftSamples-1)], place, o)
		if _, ok := r.texts[o.text]; !ok && held < heldBytes {
			const perEntry = 64
			r.texts[o.text] = content
			held += len(content) + perEntry
		}
	})
	tooFew := func(c *shiftCase) bool { return min(len(c.sides[0]), len(c.sides[1])) < 2 }
	return slices.DeleteFunc(cases, tooFew), capped, err
}

// keepOnly leaves the reader with the wanted texts, reading again for any that it lacks.
func (r *outputReader) keepOnly(ctx context.Context, wanted map[uint64]bool) error {
	held := r.texts
	r.texts = make(map[uint64]string, len(wanted))
	for hash := range wanted {
		if content, ok := held[hash]; ok {
			r.texts[hash] = content
		}
	}
	if len(r.texts) == len(wanted) {
		return nil
	}
	err := r.each(ctx, func(_ *engine.CaseRun, o output, content string) {
		if wanted[o.text] {
			r.texts[o.text] = content
		}
	})
	if err == nil && len(r.texts) < len(wanted) {
		err = errors.New("a file changed while it was read")
	}
	return err
}

// textsToEmbed returns those of the cases whose first n outputs are not all
// the same. It gives up, returning nil, once they pass the bounds.
func textsToEmbed(cases []*shiftCase, n int) map[uint64]bool {
	wanted, points := map[uint64]bool{}, 0
	for _, c := range cases {
		distinct, _ := c.texts(n)
		if len(distinct) == 1 {
			continue
		}
		for _, hash := range distinct {
			wanted[hash] = true
		}
		points += len(distinct)
		if len(wanted) > shiftTexts || points > shiftPoints {
			return nil
		}
	}
	return wanted
}

// fitBounds returns the cases to test, and the outputs to take from each side.
// Samples go before cases do, as the suite's test needs only two of each.
func fitBounds(cases []*shiftCase) ([]*shiftCase, int) {
	samples := sort.Search(shiftSamples+1, func(n int) bool { return textsToEmbed(cases, n) == nil }) - 1
	if samples >= 2 {
		return cases, samples
	}
	evenly := func(count int) (some []*shiftCase) {
		for i := range count {
			some = append(some, cases[i*len(cases)/count])
		}
		return some
	}
	tooMany := sort.Search(len(cases), func(count int) bool { return textsToEmbed(evenly(count), 2) == nil })
	return evenly(tooMany - 1), 2
}
