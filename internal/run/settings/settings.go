package settings

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/warn"
)

// Settings are the options that shape a run's result. Its log stores them, so
// that resuming the run or reporting on it gives the same result.
type Settings struct {
	Samples     int      `json:"samples,omitempty"`
	MinPassRate *float64 `json:"min_pass_rate,omitempty"`
	Fixed       bool     `json:"fixed,omitempty"`
	Strict      bool     `json:"strict,omitempty"`
	Gate        string   `json:"gate,omitempty"`
	Provider    string   `json:"provider,omitempty"`
	Models      []string `json:"models,omitempty"`
	Targets     []string `json:"targets,omitempty"`
	Shard       string   `json:"shard,omitempty"`
	Filter      string   `json:"filter,omitempty"`
	Tags        []string `json:"tags,omitempty"`
	ExcludeTags []string `json:"exclude_tags,omitempty"`
	Replay      string   `json:"replay,omitempty"`
	Adopt       bool     `json:"adopt,omitempty"`
	Add         bool     `json:"add,omitempty"`
	New         bool     `json:"new,omitempty"`
	Prune       bool     `json:"prune,omitempty"`
	Margin      *float64 `json:"margin,omitempty"`
	Population  bool     `json:"population,omitempty"`
	By          string   `json:"by,omitempty"`
	NoShift     bool     `json:"no_shift,omitempty"`
	// Against is set only by the logs of earlier releases, and names a run that they were compared with.
	Against string `json:"against,omitempty"`

	Snapshot        bool `json:"snapshot,omitempty"`
	UpdateSnapshots bool `json:"update_snapshots,omitempty"`
	UpdateGoldens   bool `json:"update_goldens,omitempty"`
}

// With returns a log's settings as they apply when the log is taken up again
// under the given ones. It is the one place where the two are merged: resume,
// report, compare and merge all use it. Given settings that select cases or
// replace their limits take effect in [Settings.Select] instead.
func (s Settings) With(given Settings) Settings {
	s.Strict = s.Strict || given.Strict
	s.Population = s.Population || given.Population
	s.NoShift = s.NoShift || given.NoShift
	s.By = cmp.Or(given.By, s.By)
	s.Gate = cmp.Or(given.Gate, s.Gate)
	s.Margin = cmp.Or(given.Margin, s.Margin)
	return s
}

// Filtered reports whether the settings take only some of the cases.
func (s Settings) Filtered() bool { return s.Filter != "" || len(s.Tags)+len(s.ExcludeTags) > 0 }

// Unfiltered returns the settings that take every case.
func (s Settings) Unfiltered() Settings {
	s.Filter = ""
	s.Tags = nil
	s.ExcludeTags = nil
	return s
}

// ChangeRules reports whether stored samples would be judged otherwise under
// these settings than when they were drawn.
func (s Settings) ChangeRules() bool {
	return s.Samples != 0 || s.MinPassRate != nil || s.Gate != ""
}

// Validate refuses a setting that is out of range.
func (s Settings) Validate() error {
	switch {
	case s.Samples < 0 || s.Samples > suite.MaxSamples:
		return fmt.Errorf("--samples must be from 1 to %d, not %d", suite.MaxSamples, s.Samples)
	case s.MinPassRate != nil && !(*s.MinPassRate >= 0 && *s.MinPassRate <= 1):
		return fmt.Errorf("--min-pass-rate must be from 0 to 1, not %v", *s.MinPassRate)
	case s.Margin != nil && !(*s.Margin >= 0 && *s.Margin < 1):
		return fmt.Errorf("--margin must be at least 0 and below 1, such as 0.05, not %v", *s.Margin)
	case measure.Named(s.By).Unit != "":
		return fmt.Errorf("--by takes similarity or one of the suite's scores, not %s; "+
			"a ranking weighs cost by itself, and shows latency", s.By)
	case s.Gate != "":
		if _, err := suite.ParseGate(s.Gate); err != nil {
			return fmt.Errorf("--gate: %w", err)
		}
	}
	return nil
}

// Selector validates the settings, and returns whether they take a case.
func (s Settings) Selector() (func(*suite.Case) bool, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	filter, err := regexp.Compile("(?i)" + s.Filter)
	if err != nil {
		return nil, fmt.Errorf("--filter is not a valid pattern (%w); "+
			"put \\ before a symbol that is meant as text", err)
	}
	return func(c *suite.Case) bool {
		if len(s.Tags) > 0 && !hasAny(c.Tags, s.Tags) || hasAny(c.Tags, s.ExcludeTags) {
			return false
		}
		return c.Name == s.Filter || filter.MatchString(c.Name)
	}, nil
}

func hasAny(tags, wanted []string) bool {
	return slices.ContainsFunc(tags, func(tag string) bool { return slices.Contains(wanted, tag) })
}

// ErrNoCase says that the settings leave no case to work on.
var ErrNoCase = errors.New("no test is selected; widen --filter or --tag")

// Select returns copies of the suites that hold only the chosen cases, with
// the settings that replace theirs. A suite may be left empty, but not all.
// Each copy warns of the chosen cases that are marked to be skipped.
func (s Settings) Select(suites ...*suite.Suite) ([]*suite.Suite, error) {
	takes, err := s.Selector()
	if err != nil {
		return nil, err
	}
	var selected []*suite.Suite
	total, skipped := 0, 0
	for _, whole := range suites {
		part := whole.Clone()
		part.Cases = slices.DeleteFunc(part.Cases, func(c *suite.Case) bool { return !takes(c) })
		skipped += dropSkipped(part)
		for _, c := range part.Cases {
			if s.Gate != "" {
				c.Gate, _ = suite.ParseGate(s.Gate) // it was validated above
			}
			c.Samples = cmp.Or(s.Samples, c.Samples)
			if s.MinPassRate != nil {
				c.MinPassRate = *s.MinPassRate
			}
		}
		selected = append(selected, part)
		total += len(part.Cases)
	}
	if total == 0 && skipped > 0 {
		return nil, errors.New("every selected test has skip:, so nothing would be checked; remove one")
	}
	if total == 0 {
		return nil, ErrNoCase
	}
	return selected, nil
}

// dropSkipped turns the suite's skipped cases into warnings, and returns their number.
func dropSkipped(s *suite.Suite) int {
	before := len(s.Cases)
	s.Warnings = slices.Clone(s.Warnings)
	s.Cases = slices.DeleteFunc(s.Cases, func(c *suite.Case) bool {
		if c.Skip != "" {
			s.Warnings = append(s.Warnings, warn.About(c.Name, warn.Skipped, "skipped: %s", c.Skip))
		}
		return c.Skip != ""
	})
	return before - len(s.Cases)
}

// Replays reports whether the suite's samples are recorded ones, rather than drawn live.
func Replays(s *suite.Suite) bool { return s.Target.Provider == "replay" }

// TestsIn returns the number of tests in a suite that can raise a false alarm.
func TestsIn(s *suite.Suite) (tests int) {
	for _, c := range s.Cases {
		tests += 1 + len(c.Percentiles())
	}
	return tests
}

// HasRequire reports whether the case has an invariant, on any turn.
func HasRequire(c *suite.Case) bool {
	return len(c.Require) > 0 || slices.ContainsFunc(c.Turns, func(t suite.Turn) bool { return len(t.Require) > 0 })
}
