package compare

import (
	"fmt"

	"github.com/driftstat/driftstat/internal/summary"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/result"
)

// fewCases is the number below which the paired t test is doubtful.
const fewCases = 20

// warnings are those about the comparison itself, rather than either side's samples.
func (c *comparer) warnings() []warn.Warning {
	var warnings []warn.Warning
	add := func(code warn.Code, format string, args ...any) {
		warnings = append(warnings, warn.New(code, format, args...))
	}
	unpaired := func(label string, names []string) {
		if len(names) > 0 {
			add(warn.Unpaired, "only the %s has %s, left out here (%s); sample both sides on the same cases",
				label, text.Count(len(names), "case"), text.Some(names, 10))
		}
	}
	unpaired("baseline", c.OnlyBaseline)
	unpaired("candidate", c.OnlyCandidate)
	warnings = append(warnings, caseSetWarnings(matchesOf(c.shared), len(c.measured), c.Population)...)
	warnings = append(warnings, c.errorWarnings()...)
	if c.Verdict == result.Inconclusive && !c.doubted {
		add(warn.TooLittleData, "%s", c.whatItCouldSee())
	}
	if c.Verdict == result.NoWorse && dropped(c.tests) {
		add(warn.DropWithinMargin, "the drop of %s is more than noise, though within the margin; "+
			"lower --margin if it matters", points(-c.Difference.Value))
	}
	if below := c.belowMinimum(); len(below) > 0 {
		add(warn.BelowMinimum, "the candidate is below its own minimum (%s), whatever the baseline did; "+
			"see driftstat eval", text.Some(below, 3))
	}
	if names := c.named(func(i int) bool { return c.Cases[i].Context != nil }); len(names) > 0 {
		add(warn.ContextChanged, "the retrieved documents changed in %s (%s); "+
			"look at retrieval before the prompt or the model", text.Count(len(names), "case"), text.Some(names, 5))
	}
	return warnings
}

// caseSetWarnings says where the shared cases cannot bear the comparison that is made of them.
func caseSetWarnings(shared []match, measured int, population bool) (warnings []warn.Warning) {
	var unlike []string
	for _, m := range shared {
		if !m.judgedAlike() {
			unlike = append(unlike, m.name)
		}
	}
	if len(unlike) > 0 {
		warnings = append(warnings, warn.New(warn.DifferentChecks,
			"the sides were held to different checks or thresholds (%s); give --suite to score both alike",
			text.Some(unlike, 3)))
	}
	if population && measured < fewCases {
		warnings = append(warnings, warn.New(warn.FewCases,
			"%s are too few to speak for a population; use at least %d, or leave out --population",
			text.Count(measured, "case"), fewCases))
	}
	return warnings
}

// errorWarnings says if the verdict turns on how one side's errors are read.
func (c *comparer) errorWarnings() []warn.Warning {
	if c.doubted {
		return []warn.Warning{moreErrors("candidate")}
	}
	before, after := column(matchesOf(c.shared), 0), column(matchesOf(c.shared), 1)
	if c.Verdict == result.Regressed && errsMore(before, after) && c.verdictCountingErrors() != result.Regressed {
		return []warn.Warning{moreErrors("baseline")}
	}
	return nil
}

func moreErrors(label string) warn.Warning {
	w := warn.New(warn.MoreErrors, "%s has significantly more errors, and counting them as failures would "+
		"change the result; mend their cause, or set on_error: fail if they are bad answers", label)
	w.Side = label
	return w
}

func (c *comparer) whatItCouldSee() string {
	more := "samples"
	if c.Population {
		more = "cases"
	}
	if c.DetectableDrop == nil {
		return "this is too little data to be sure of any drop, however large; use more " + more
	}
	seen := fmt.Sprintf("this data would catch a drop of about %s, but may miss a smaller one",
		points(*c.DetectableDrop))
	if c.Margin == 0 {
		return seen + "; use more " + more + ", or a wider --margin"
	}
	ratio := *c.DetectableDrop / c.Margin
	return fmt.Sprintf("%s; use about %.0f times as many %s, or a wider --margin", seen, max(2, ratio*ratio), more)
}

func (c *comparer) belowMinimum() []string {
	below := c.named(func(i int) bool { return c.shared[i].candidate.run.Verdict() == result.Fail })
	for _, s := range c.candidate.suites {
		if summary.OfSuite(s).FloorVerdict == result.Fail {
			below = append(below, "the floor of "+s.Suite.Name)
		}
	}
	return below
}
