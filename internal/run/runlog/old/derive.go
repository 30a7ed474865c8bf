package old

import "github.com/driftstat/driftstat/internal/suite"

// A Header is what the first release's logs say in place of rules.
type Header struct {
	Command string `json:"command"`
	Tests   int    `json:"budget"`
	Options struct {
		Samples int     `json:"samples"`
		Fixed   bool    `json:"fixed"`
		Screen  float64 `json:"screen"`
	} `json:"options"`
}

// Rule returns the rule that the first release gave a case.
func (h Header) Rule(s *suite.Suite, c *suite.Case) Rule {
	rule := Rule{
		Samples: c.Samples, MinRate: c.MinPassRate, Observed: c.Gate == suite.Observed, Screen: h.Options.Screen,
		Tests: h.Tests, MaxErrorRate: c.MaxErrorRate, Stored: s.Target.Provider == "replay",
	}
	byDefault := h.Options.Samples == 0
	switch {
	case h.Command == "calibrate":
		rule.MinRate = 0
		if byDefault {
			rule.Enough = c.Samples / 2
		}
	case h.Command == "run":
		rule.StopAtViolation = true
		if byDefault {
			rule.Enough = 1
			rule.AnyPass = true
		}
	case h.Command == "eval" && !h.Options.Fixed && !rule.Stored && s.Floor == 0:
		rule.StopAtViolation = true
		rule.EarlyFail = !rule.Observed && rule.MinRate > 0
		rule.EarlyPass = rule.EarlyFail && len(c.Require) == 0 && len(c.Percentiles()) == 0
	}
	return rule
}
