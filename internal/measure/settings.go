package measure

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/driftstat/driftstat/internal/text"
)

// Settings is what a suite says of its measures. A log's header stores it. The zero value is the defaults.
type Settings struct {
	// LowerIsBetter names the suite's scores of which that is true.
	LowerIsBetter []string `json:"lower_is_better,omitempty"`
	// Holds are those under the suite's hold key, by the measure's name.
	Holds map[string]Hold `json:"holds,omitempty"`
}

// Named returns the measure of that name, as the suite holds it.
func (s Settings) Named(name string) Measure {
	m := Named(name)
	if slices.Contains(s.LowerIsBetter, name) {
		m.Better = Lower
	}
	if hold, typed := s.Holds[name]; typed {
		m.Hold = hold
		// One case is never held more tightly than the whole suite.
		m.Case.On = m.Case.On && hold.On
		m.Case.Share = max(m.Case.Share, hold.Share)
		m.Case.Amount = hold.Amount
	}
	return m
}

// ParseHold reads what a suite's hold key says of the named measure: "off", a
// share of the approved mean such as "5%", or for latency a time such as "500ms".
// A bare number other than 0 is refused, as 0.05 could be a share or an amount.
func ParseHold(name, typed string) (Hold, error) {
	typed = strings.ToLower(strings.TrimSpace(typed))
	if typed == "off" || typed == "false" {
		return Hold{}, nil
	}
	unit := Named(name).Unit
	if d, err := time.ParseDuration(typed); err == nil && d > 0 && unit == Milliseconds {
		return Hold{On: true, Amount: d.Seconds() * 1000, Fails: true}, nil
	}
	number, isPercent := strings.CutSuffix(typed, "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !(percent >= 0) || math.IsInf(percent, 0) || !isPercent && percent != 0 {
		return Hold{}, fmt.Errorf(`%s does not say how much worse than approved %s may be; `+
			`write a percentage such as 10%%, or "off"`, text.Quote(typed), name)
	}
	return failsPast(percent / 100), nil
}

// Exceeded reports whether a mean that has moved so far from the approved one is past the hold.
func (h Hold) Exceeded(approved, distance float64) bool {
	// Stored values are rounded, so equal means may differ in their last digits.
	const rounding = 1e-5
	return h.On && distance > h.Amount && distance > max(h.Share, rounding)*math.Abs(approved)
}

// Worsening returns how much worse than approved a value is. It is negative for one that is better.
func (m Measure) Worsening(approved, value float64) float64 {
	switch m.Better {
	case Higher:
		return approved - value
	case Lower:
		return value - approved
	}
	return math.Abs(value - approved)
}
