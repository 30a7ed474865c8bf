package approve

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/driftstat/driftstat/internal/run/approval"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/text"
)

// A survey says which of a file's samples can approve a suite's cases.
type survey struct {
	file *runlog.Source
	// index is the suite's among the file's.
	index  int
	source provenance
	// cases are by the names that they have now.
	cases map[string]*surveyed
}

// A surveyed is one case's part of a survey.
type surveyed struct {
	// logged is the case as the file has it, and rule how it was drawn.
	logged *suite.Case
	rule   plan.Rule
	// The samples below the index end count, as their number did not depend on their outcomes. The rest
	// count only if they break an invariant. Those below firstEnd came before a top-up.
	end, firstEnd int
	// short says that it was stopped before it had all those that were to count.
	short bool
	// biased, unless nil, says why no number of its samples can count.
	biased error
}

// A mark is all that a survey notes of a sample.
type mark struct {
	index    int32
	outcome  plan.Outcome
	unscored bool
}

// survey reads the file for what it holds of the selected cases. It refuses a run that is unfinished.
func (s *suiteApproval) survey(ctx context.Context, file *runlog.Source) (*survey, error) {
	index, err := engine.SuiteIn(file, s.selected)
	if err != nil {
		return nil, err
	}
	if err := refuseOtherTarget(file, index, s.selected); err != nil {
		return nil, err
	}
	marks, err := marksIn(ctx, file, index)
	if err != nil {
		return nil, err
	}
	if err := refuseUnfinished(ctx, file, index, marks); err != nil {
		return nil, err
	}
	header := file.Described()
	logged := header.Suites[index]
	places := map[string]int{}
	for i, c := range logged.Cases {
		places[c.Name] = i
	}
	found := &survey{file: file, index: index, cases: map[string]*surveyed{}}
	for _, c := range s.selected.Cases {
		name := c.Name
		if marks[name] == nil {
			name = c.Was
		}
		if place, ok := places[name]; ok && marks[name] != nil {
			part := &surveyed{logged: logged.Cases[place], rule: header.Rule(index, place)}
			part.biased = refuseBiased(file.Path, header, part.rule)
			part.findEnd(marks[name], s.options.Samples)
			found.cases[c.Name] = part
		}
	}
	found.source, err = provenanceOf(file, logged, s.selected)
	return found, err
}

// marksIn returns the marks of one suite's samples, by case and by ascending index.
func marksIn(ctx context.Context, file *runlog.Source, index int) (map[string][]mark, error) {
	marks := map[string][]mark{}
	err := file.Each(func(r *runlog.Record) error {
		if r.Suite == index {
			marks[r.Case] = append(marks[r.Case], mark{int32(r.Sample), r.Outcome(), r.Unscored()})
		}
		return context.Cause(ctx)
	})
	for _, own := range marks {
		slices.SortFunc(own, func(a, b mark) int { return cmp.Compare(a.index, b.index) })
	}
	return marks, err
}

// findEnd settles which samples count. limit, unless 0, bounds their number.
func (p *surveyed) findEnd(marks []mark, limit int) {
	promised := p.rule.Stopping.RoundOne
	if promised == 0 && !p.rule.IsStored() {
		promised = p.rule.Samples
	}
	isFailure := func(m mark) bool { return m.outcome == plan.Failed || m.outcome == plan.Violated }
	if p.rule.Drawing == plan.ToppedUp && limit == 0 && slices.ContainsFunc(marks, isFailure) {
		p.firstEnd, _ = p.endOf(marks, promised)
		promised = p.rule.Samples
	}
	wanted := cmp.Or(promised, len(marks))
	if limit > 0 {
		wanted = min(wanted, limit)
	}
	end, answered := p.endOf(marks, wanted)
	p.end = end
	p.short = promised > 0 && answered < wanted
}

// endOf returns the index after the first so many samples that are no errors, and how many there are.
func (p *surveyed) endOf(marks []mark, wanted int) (end, answered int) {
	for i, m := range marks {
		if answered == wanted || !p.rule.IsStored() && int(m.index) != i {
			break
		}
		end = int(m.index) + 1
		if m.unscored || m.outcome != plan.Errored {
			answered++
		}
	}
	return end, answered
}

// take scores the surveyed samples as they stream from their file, and hands them to their cases.
func (s *suiteApproval) take(ctx context.Context, found *survey) error {
	part := *s.selected
	part.Cases = nil
	// Both are by the names that the file has.
	cases := map[string]*approving{}
	logged := map[string]approval.Criteria{}
	for _, typed := range s.selected.Cases {
		p := found.cases[typed.Name]
		if p == nil {
			continue
		}
		c, err := s.addCase(typed)
		if err != nil {
			return err
		}
		c.startFrom(found, p)
		part.Cases = append(part.Cases, c.scoredAs)
		cases[p.logged.Name] = c
		logged[p.logged.Name] = found.criteriaOf(p, s.selected)
	}
	scorer, err := approval.OpenScorer(ctx, s.options, &part, s.draft)
	if err != nil {
		return err
	}
	var waiting []*runlog.Record
	var owners []*approving
	flush := func() error {
		err := cmp.Or(context.Cause(ctx), scorer.Score(ctx, waiting...))
		for i := 0; i < len(waiting) && err == nil; i++ {
			owners[i].takeStored(waiting[i], found.cases[waiting[i].Case].end)
		}
		waiting, owners = waiting[:0], owners[:0]
		return err
	}
	err = found.file.Each(func(r *runlog.Record) error {
		c := cases[r.Case]
		if c == nil || r.Suite != found.index {
			return nil
		}
		c.criteria.SettleSlowChecks(r, logged[r.Case])
		if found.file.Header == nil && r.Pass != nil && !*r.Pass {
			c.Disowned[r.Sample] = true
		}
		r.Key = runlog.Key{Case: c.Typed.Name, Sample: r.Sample}
		if r.Sample >= found.cases[r.Case].end && !settings.HasRequire(c.scoredAs) {
			return nil
		}
		waiting, owners = append(waiting, r), append(owners, c)
		if len(waiting) < approval.BatchSize {
			return nil
		}
		return flush()
	})
	if err != nil {
		return err
	}
	return flush()
}

func (c *approving) startFrom(found *survey, p *surveyed) {
	c.run = c.of.storedRun(c.scoredAs)
	c.source = found.source
	c.short = p.short
	c.wasHeld = p.rule.IsApproved()
	c.firstEnd = p.firstEnd
	c.Disowned = map[int]bool{}
	// A file that does not say what its samples answer is taken to answer what the case sends now.
	c.prompt = approval.PromptDigest(c.Typed)
	if len(p.logged.Messages) > 0 {
		c.prompt = approval.PromptDigest(p.logged)
	}
}

// criteriaOf returns what a case's samples were held to when they were logged. s is the suite as it is now.
func (found *survey) criteriaOf(p *surveyed, s *suite.Suite) approval.Criteria {
	if found.file.Header == nil {
		return nil
	}
	logged := *found.file.Header.Suites[found.index]
	// A log does not say whether its judge was named or was the target.
	logged.JudgeIsTarget = s.Judge.Model == ""
	return approval.CriteriaOf(&logged, p.logged)
}

// takeStored counts a scored sample. One at the index end or later counts only if it could refuse the case.
func (c *approving) takeStored(r *runlog.Record, end int) {
	if r.Sample < end {
		c.run.Count(r)
		c.collect(r)
	} else if r.Outcome() == plan.Violated || r.Unjudged {
		c.run.Count(r)
	}
}

// refuseOtherTarget keeps the samples of one of a suite's targets out of the approval of another.
func refuseOtherTarget(file *runlog.Source, index int, s *suite.Suite) error {
	if file.Header == nil {
		return nil
	}
	drawn := file.Header.Suites[index].TargetName
	isDrawn := func(variant *suite.Suite) bool { return variant.TargetName == drawn }
	if drawn == s.TargetName || !slices.ContainsFunc(s.Variants, isDrawn) {
		return nil
	}
	return fmt.Errorf("%s holds samples of the target %s, not of %s; add --target %s, or name another log",
		file.Path, text.Quote(drawn), text.Quote(s.TargetName), shellescape.Quote(drawn))
}

// refuseBiased refuses samples that were stopped by their outcomes, as their pass rate would be off.
func refuseBiased(path string, header *runlog.Header, rule plan.Rule) error {
	const remedy = "use the log of approve or of eval, or draw new samples"
	switch stopping := rule.Stopping; {
	case header.Command == runlog.Run:
		return fmt.Errorf("%s is the log of driftstat run, which stops at a case's first pass; %s", path, remedy)
	case stopping.Enough > 0:
		return fmt.Errorf("the samples in %s were drawn until enough had passed, which biases their rate; %s",
			path, remedy)
	case stopping.Gate.Samples > 0:
		return fmt.Errorf("the samples in %s were stopped early by the statistical gate, which biases their rate; %s",
			path, remedy)
	}
	return nil
}

// refuseUnfinished refuses a log in which the suite lacks samples that it was to have.
func refuseUnfinished(ctx context.Context, file *runlog.Source, index int, marks map[string][]mark) error {
	header := file.Header
	if header == nil || file.Conclusion != nil {
		return nil
	}
	unfinished := engine.LacksSamples(ctx, file)
	if header.Provisional() {
		for i, c := range header.Suites[index].Cases {
			unfinished = unfinished || lacksSamples(header.Rule(index, i), c, marks[c.Name])
		}
	}
	if unfinished {
		return fmt.Errorf("%s is unfinished, so it approves nothing; finish it with driftstat %s --resume %s",
			file.Path, header.Command, file.Path)
	}
	return nil
}

func lacksSamples(rule plan.Rule, c *suite.Case, marks []mark) bool {
	if rule.IsStored() {
		// A replay's header has each case's number of records, but 1 for none.
		return c.Samples > 1 && len(marks) < c.Samples
	}
	var tally plan.Tally
	for _, m := range marks {
		if rule.Done(tally) || int(m.index) != tally.Next() || m.unscored {
			break
		}
		tally.Add(m.outcome)
	}
	return !rule.Done(tally)
}
