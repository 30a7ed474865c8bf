package runlog

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/text"
)

// An entry is what is remembered of a stored sample: enough to find repeats.
type entry struct {
	sample, line int32
	// content is a checksum of the reply and the verdict, or errored.
	content uint32
}

const errored = 0

func (s *Source) addEntry(l line, r *Record) error {
	key := caseKey{r.Suite, r.Case}
	c := s.byName[key]
	if c == nil {
		if len(s.Cases) == 2*suite.MaxCases {
			return l.Errorf("more than the limit of %d cases; split the file", 2*suite.MaxCases)
		}
		if s.Header != nil && (r.Suite < 0 || r.Suite >= len(s.Header.Suites)) {
			return l.Errorf("the sample belongs to no suite in the log's header; remove the line")
		}
		c = &Case{Suite: r.Suite, Name: r.Case}
		s.byName[key] = c
		s.Cases = append(s.Cases, c)
	}
	if len(c.entries) == 2*suite.MaxSamples {
		return l.Errorf("the case %s has more than the limit of %d samples; split the file",
			text.Quote(r.Case), 2*suite.MaxSamples)
	}
	if len(c.entries) > 0 && (c.entries[0].sample == unnumbered) != (r.Sample == unnumbered) {
		return l.Errorf(`only some samples of the case %s have a "sample" number; number all or none`,
			text.Quote(r.Case))
	}
	if s.Header == nil && r.Pass == nil && r.Error == "" {
		c.Unjudged++
	}
	c.entries = append(c.entries, entry{int32(r.Sample), int32(l.Line), checksum(r)})
	if s.IsLog() {
		return nil
	}
	return s.noteScores(l, c, r)
}

func (c *Case) noteOrigin(origin string) {
	if origin != "" && len(c.origins) < 2 && !slices.Contains(c.origins, text.Clip(origin, 100)) {
		c.origins = append(c.origins, text.Clip(origin, 100))
	}
}

func checksum(r *Record) uint32 {
	if r.Error != "" && r.Pass == nil {
		return errored
	}
	var sum uint32
	if r.Reply != nil {
		sum = crc32.ChecksumIEEE([]byte(r.Output))
		if len(r.Steps) > 0 || r.Status != "" {
			sum = crc32.Update(sum, crc32.IEEETable, fmt.Append(nil, r.Status, r.Steps))
		}
	}
	if len(r.Brought) > 0 {
		sum = crc32.Update(sum, crc32.IEEETable, fmt.Append(nil, r.Brought))
	}
	if r.Pass != nil && *r.Pass {
		sum += 2
	}
	return sum | 1
}

// settleRepeats leaves one entry for each sample, in order. A later draw
// replaces an error; two different outcomes are refused.
func (s *Source) settleRepeats(c *Case) error {
	if c.entries[0].sample == unnumbered {
		for i := range c.entries {
			c.entries[i].sample = int32(i)
		}
	}
	slices.SortFunc(c.entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.sample, b.sample), cmp.Compare(a.line, b.line))
	})
	kept := c.entries[:1]
	for _, e := range c.entries[1:] {
		switch last := &kept[len(kept)-1]; {
		case e.sample != last.sample:
			kept = append(kept, e)
		case last.content == errored:
			s.ignored[int(last.line)] = true
			s.redrawn[int(last.line)] = true
			*last = e
		case e.content == last.content || e.content == errored:
			s.ignored[int(e.line)] = true
			s.duplicates++
		default:
			return node.Pos{File: s.Path, Line: int(e.line)}.Errorf(
				"sample %d of the case %s is also on line %d, with another result; give each sample its own number",
				e.sample, text.Quote(c.Name), last.line)
		}
	}
	// The usual case, numbered from 0 with no gap and no error, needs only its count.
	c.entries = kept
	hasGap := int(kept[len(kept)-1].sample) != len(kept)-1
	if !hasGap && !slices.ContainsFunc(kept, func(e entry) bool { return e.content == errored }) {
		c.entries = nil
		c.unbroken = len(kept)
	}
	return nil
}

// First describes the case's first n samples, or all if n is 0: the last
// one's index, and their number with the errors among them.
func (c *Case) First(n int) (lastIndex, records int) {
	if c.unbroken > 0 {
		records = min(c.unbroken, cmp.Or(n, c.unbroken))
		return records - 1, records
	}
	for _, e := range c.entries {
		lastIndex = int(e.sample)
		records++
		if e.content != errored {
			n--
			if n == 0 {
				break
			}
		}
	}
	return lastIndex, records
}
