package approve

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/command/eval"
	"github.com/driftstat/driftstat/internal/run/approval"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/version"
)

// A Batch is the samples of one case in one stored run, held in memory to be approved.
type Batch struct {
	Provenance
	// Records are by index. The number of the first Counted did not depend on
	// their outcomes. The rest count only if they break an invariant.
	Records []*runlog.Record
	Counted int
	// Short says that the case was stopped before it had all those that were to count.
	Short bool
	// Biased, unless nil, says why no number of the samples can count.
	Biased error
	// Prompt is the digest of what the samples answer. If their file does not
	// say, that is taken to be what the case sends now.
	Prompt string
	// WasHeld says that the run held the case to an approval.
	WasHeld bool
	// Disowned marks, by index, the outputs that a sample file itself calls bad.
	Disowned map[int]bool

	// scoredBy and scoredAs are the suite and the case that the records' scores
	// come from. They are nil for a sample file.
	scoredBy *suite.Suite
	scoredAs *suite.Case
	// otherVersion says that the scores may be another release's, whose checks may have been corrected since.
	otherVersion bool
}

// ReadBatches returns what the file holds for the suite's cases, by name.
// limit, unless 0, bounds the samples that count. It refuses a run that is unfinished.
func ReadBatches(ctx context.Context, file *runlog.Source, s *suite.Suite, limit int) (map[string]*Batch, error) {
	index, err := engine.SuiteIn(file, s)
	if err != nil {
		return nil, err
	}
	if err := refuseOtherTarget(file, index, s); err != nil {
		return nil, err
	}
	stored := map[string][]*runlog.Record{}
	err = file.Each(func(record *runlog.Record) error {
		if record.Suite == index {
			stored[record.Case] = append(stored[record.Case], record)
		}
		return context.Cause(ctx)
	})
	if err != nil {
		return nil, err
	}
	for _, records := range stored {
		slices.SortFunc(records, func(a, b *runlog.Record) int { return a.Sample - b.Sample })
	}
	header := file.Header
	if header == nil {
		header = file.Described()
	} else if err := refuseUnfinished(ctx, file, index, stored); err != nil {
		return nil, err
	}
	logged := header.Suites[index]
	places := map[string]int{}
	for i, c := range logged.Cases {
		places[c.Name] = i
	}
	provenance := provenanceOf(file, logged, s, stored)
	batches := map[string]*Batch{}
	for _, c := range s.Cases {
		name := c.Name
		if stored[name] == nil {
			name = c.Was
		}
		place, inHeader := places[name]
		if !inHeader || stored[name] == nil {
			continue
		}
		rule := header.Rule(index, place)
		batch := newBatch(c.Name, stored[name], rule, limit)
		batch.Provenance = provenance
		batch.Prompt = approval.PromptDigest(c)
		if asked := logged.Cases[place]; len(asked.Messages) > 0 {
			batch.Prompt = approval.PromptDigest(asked)
		}
		batch.Biased = refuseBiased(file.Path, header, rule)
		if file.Header != nil {
			batch.scoredBy = logged
			batch.scoredAs = logged.Cases[place]
			// Builds from source all share one version, but only the first release is limited to format 1.
			batch.otherVersion = header.Version != version.String() || header.Format == 1
		} else {
			batch.noteDisowned()
		}
		batches[c.Name] = batch
	}
	return batches, nil
}

// newBatch takes the records of a case that was drawn under the rule.
func newBatch(name string, records []*runlog.Record, rule plan.Rule, limit int) *Batch {
	promised := rule.Stopping.RoundOne
	if rule.Drawing == plan.ToppedUp && len(records) >= rule.Samples {
		promised = rule.Samples
	}
	if promised == 0 && !rule.IsStored() {
		promised = rule.Samples
	}
	wanted := cmp.Or(promised, len(records))
	if limit > 0 {
		wanted = min(wanted, limit)
	}
	b := &Batch{Records: records, WasHeld: rule.IsApproved()}
	answered := 0
	for i, record := range records {
		record.Key = runlog.Key{Case: name, Sample: record.Sample}
		if answered == wanted || !rule.IsStored() && record.Sample != i {
			continue
		}
		b.Counted++
		if record.Unscored() || record.Outcome() != plan.Errored {
			answered++
		}
	}
	b.Short = promised > 0 && answered < wanted
	return b
}

func (b *Batch) noteDisowned() {
	b.Disowned = map[int]bool{}
	for _, record := range b.Records {
		if record.Pass != nil && !*record.Pass {
			b.Disowned[record.Sample] = true
		}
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
	const remedy = "use the log of approve, of an adaptive eval or of eval --fixed, or draw new samples"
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
func refuseUnfinished(ctx context.Context, file *runlog.Source, index int, stored map[string][]*runlog.Record) error {
	header := file.Header
	unfinished := engine.LacksSamples(ctx, file)
	if header.Provisional() {
		for i, c := range header.Suites[index].Cases {
			unfinished = unfinished || lacksSamples(header.Rule(index, i), c, stored[c.Name])
		}
	}
	if unfinished {
		return fmt.Errorf("%s is unfinished, so it approves nothing; finish it with driftstat %s --resume %s",
			file.Path, header.Command, file.Path)
	}
	return nil
}

func lacksSamples(rule plan.Rule, c *suite.Case, records []*runlog.Record) bool {
	if rule.IsStored() {
		// A replay's header has each case's number of records, but 1 for none.
		return c.Samples > 1 && len(records) < c.Samples
	}
	var tally plan.Tally
	for _, record := range records {
		if rule.Done(tally) || record.Sample != tally.Next() || record.Unscored() {
			break
		}
		tally.Add(record.Outcome())
	}
	return !rule.Done(tally)
}

// CountBatches returns a run of the resolved suite that has the batches'
// samples as they are scored now. A case that has an approval in held is
// judged against it.
func CountBatches(
	s *suite.Suite, baseline *golden.Baseline, batches map[string][]*Batch, held map[string]*golden.Approval,
) *engine.Run {
	tests := settings.TestsIn(s)
	counted := &engine.SuiteRun{Suite: s, Selected: s, Baseline: baseline}
	run, take := engine.Count(runlog.Approve, counted, func(drawn *engine.CaseRun) plan.Rule {
		c := *drawn.Case
		c.Gate = suite.Adaptive
		return eval.FixedRule(&c, held[c.Name], tests).AsStored(plan.Stopping{}, c.Samples)
	})
	for _, c := range s.Cases {
		for _, batch := range batches[c.Name] {
			for i, record := range batch.Records {
				if i < batch.Counted || record.Outcome() == plan.Violated || record.Unjudged {
					take(record)
				}
			}
		}
	}
	return run
}
