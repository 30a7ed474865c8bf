package reports

import (
	"strings"

	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
)

// fewestCompared is how many cases of a long comparison are listed, though none has clearly moved.
const fewestCompared = 10

func (r comparison) print(p *page) {
	if r.Pair == nil {
		r.printRanking(p)
	} else {
		r.printPair(p)
	}
	p.sayAny(strings.Join(r.findings(), " "))
	p.sayAny(spendSentence(r.Spend))
	p.warnings(r.warnings())
	p.verdict(r.Verdict, r.Reason)
}

func (r comparison) printPair(p *page) {
	p.say("baseline:  %s", r.Baseline.Name)
	p.say("candidate: %s", r.Candidate.Name)
	p.run(r.runFacts())
	p.edits(r.edits())
	if r.hasRates() {
		r.printRates(p)
	} else {
		r.sideListing().print(p, r.measuredSides(), mostRows)
		p.gap()
		p.say("Over %s with no check: %s.", text.Count(len(r.Cases), "case"), r.samplesText())
	}
	r.measures.print(p)
	r.drift.printNoChange(p)
	r.drift.printChange(p)
}

func (r comparison) printRates(p *page) {
	all := r.sortedCases()
	most := mostRows
	// In a long list, cases that did not clearly move say little.
	if len(all) > mostRows+1 {
		most = min(mostRows, max(len(where(all, hasMoved)), fewestCompared))
	}
	r.printFailures(p, r.listing().print(p, all, most))
	p.pathsThatChanged(all)
	p.contextsThatChanged(all)
	r.sideListing().print(p, r.measuredSides(), mostRows)
	p.gap()
	if r.PValue != nil {
		r.printFigures(p)
	}
}

func (r comparison) listing() listing[result.CaseComparison] {
	type item = result.CaseComparison
	fields := append(r.fields(),
		field[item]{"adj. p", 4, func(c item) string { return pValue(c.AdjustedPValue) }},
		field[item]{"similarity", 5, func(c item) string {
			return when(c.Similarity != nil, phrase.Number("%+.3f", orZero(c.Similarity).Difference.Value))
		}},
		field[item]{"steps", 5, func(c item) string {
			return when(c.Trajectory != nil, phrase.Number("%+.1f", orZero(c.Trajectory).Steps.Difference.Value))
		}},
	)
	verdict := func(c item) status { return statusOf(c.Verdict) }
	return listing[item]{"case", r.label, verdict, fields}
}

func (r comparison) printFailures(p *page, cases []result.CaseComparison) {
	for _, c := range shown(p, cases, mostExplained) {
		if c.Verdict != result.Regressed || !explains(c.Failures...) {
			continue
		}
		p.gap()
		p.say("%s: the candidate failed %d of %s",
			r.label(c), c.Candidate.Samples-c.Candidate.Passes, text.Count(c.Candidate.Samples, "sample"))
		p.failures(r.row(c))
		p.before("the baseline said", r.row(c))
	}
}

func (p *page) contextsThatChanged(cases []result.CaseComparison) {
	changed := where(cases, func(c result.CaseComparison) bool { return c.Context != nil })
	listed := shown(p, changed, mostExplained)
	for _, c := range listed {
		p.gap()
		p.say("%s: the retrieved documents changed", c.Name)
		for _, line := range contextChanges(c) {
			p.wrap("  ", line)
		}
	}
	if more := len(changed) - len(listed); more > 0 {
		p.say("… and %s whose documents changed; --all lists them", text.Count(more, "more case"))
	}
}

func (r comparison) printFigures(p *page) {
	p.say("Pass rate %s → %s: %+.1f points (%s), p %s.",
		phrase.Percent(r.Baseline.PassRate.Value), phrase.Percent(r.Candidate.PassRate.Value),
		100*r.Difference.Value, pointsInterval(r.Difference), pValue(r.PValue))
	if s := r.Similarity; s != nil {
		p.say("Similarity %.3f → %.3f: %+.3f (%s %s).",
			s.Baseline, s.Candidate, s.Difference.Value, intervalName(s.Difference), interval("%+.3f", s.Difference, 1))
	}
	if s := r.Steps; s != nil {
		p.say("Steps %.1f → %.1f: %s.", s.Baseline, s.Candidate, stepsChange(s))
	}
	cases := text.Count(r.Baseline.Cases, "case") + when(r.Population, " taken as a sample of a wider set")
	p.say("Over %s: %s.", cases, r.samplesText())
	if len(r.Cases) > 1 {
		p.say("Case by case, noise included: %s.", r.directions())
	}
	if r.DetectableDrop != nil && statusOf(r.Verdict).Tone == good {
		p.say("This data would catch a drop of about %.1f points.", 100**r.DetectableDrop)
	}
}
