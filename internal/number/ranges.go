package number

import (
	"strconv"

	"github.com/driftstat/driftstat/internal/lazy"
)

// A span is where a figure's digits stand in the text, and what the figure may mean.
type span struct {
	start, end int
	values     []string
}

// rangeLink joins the two ends of a range. Its group is a dash that touches both.
var rangeLink = lazy.Regexp(`^(?:(-)| (?:-|to|and|or) )\p{Sc}?$`)

// shareScale gives the scale of a range's upper end to its lower end, as in "2-3 million".
// After a word, as in "from 2 to 3 million", the lower end may also be what it says.
func (s *scanner) shareScale(upper span) {
	lower := s.bare
	if lower.values == nil {
		return
	}
	link := rangeLink().FindStringSubmatch(s.text[lower.end:upper.start])
	if link == nil {
		return
	}
	_, priced := readSign(s.text[:lower.start])
	_, power := s.scaleAt(upper.end, priced || isCurrency(lastRune(link[0])))
	scaled := Canonical(lower.values[0], power)
	low, _ := strconv.ParseFloat(scaled, 64)
	high, _ := strconv.ParseFloat(upper.values[0], 64)
	if low >= high {
		return // as in "500-3 million"
	}
	f := &s.figures[len(s.figures)-1]
	if link[1] != "" {
		f.values = nil
	}
	f.values = append(f.values, scaled)
}
