package approval

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/call/secret"
	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/sampler"
)

// formerCheck stands for a check that has been replaced, and that a sample without text failed.
const formerCheck = "a former check"

// Sample returns what an approval keeps of a record that passed or failed the criteria.
// It still has its text, which [Criteria.ForStoring] takes off where it must.
func (cs Criteria) Sample(r *runlog.Record) golden.Sample {
	sample := golden.Sample{Index: r.Sample, Measures: r.MeasureValues()}
	if r.Reply != nil {
		sample.Reply = new(checkable(*r.Reply))
	}
	for _, f := range r.Failed {
		if f.Advisory != "" {
			continue
		}
		// A failure that is no check's, such as a timeout, keeps its name.
		key := f.Check
		if r.Grade != nil && slices.Contains(r.Grade.Failed, f) {
			key = runlog.GradeName
		}
		if i := slices.IndexFunc(cs, func(c criterion) bool { return c.name == key }); i >= 0 {
			key = cs[i].key
		}
		sample.Failed = append(sample.Failed, key)
	}
	if len(sample.Failed) == 0 && !*r.Pass {
		sample.Failed = []string{runlog.GradeName}
	}
	slices.Sort(sample.Failed)
	sample.Failed = slices.Compact(sample.Failed)
	return sample
}

// checkable returns the parts of a reply that checks read.
func checkable(r sampler.Reply) sampler.Reply {
	kept := sampler.Reply{
		Output: r.Output, Finish: r.Finish, ModelFailure: r.ModelFailure,
		Context: r.Context, Steps: r.Steps, Status: r.Status,
	}
	for _, turn := range r.Turns {
		kept.Turns = append(kept.Turns, checkable(turn))
	}
	return kept
}

// Withholds reports whether an approval would not store the text of a record that passed or failed.
// A test that sets a run's outputs beside the approved ones must leave out the same.
func (cs Criteria) Withholds(r *runlog.Record) bool { return cs.withholds(cs.Sample(r)) }

func (cs Criteria) withholds(sample golden.Sample) bool {
	brokeBan := slices.ContainsFunc(cs, func(c criterion) bool {
		return c.bans() && slices.Contains(sample.Failed, c.key)
	})
	if brokeBan || sample.Reply == nil {
		return true
	}
	whole, _ := json.Marshal(sample.Reply) // replies always encode
	return strings.Contains(string(whole), secret.Mask)
}

// lacksTexts reports whether some of the samples were withheld for a reason that no longer holds, such as a ban
// that is gone. The rest are then no fair picture of the case's wording, as a run would include their like.
func (cs Criteria) lacksTexts(samples golden.Samples) bool {
	explains := func(key string) bool {
		failed := cs.withKey(key)
		return failed == nil && key != formerCheck || failed != nil && failed.bans()
	}
	return samples.HasReplies() && slices.ContainsFunc(samples.Withheld(), func(failed []string) bool {
		return !slices.ContainsFunc(failed, explains)
	})
}

// ForStoring returns the first samples, without the text of those that broke a
// ban or held a secret, or of any if the suite says keep_outputs: false.
func (cs Criteria) ForStoring(s *suite.Suite, samples golden.Samples) golden.Samples {
	return samples.First(golden.MostStored).Withhold(func(sample golden.Sample) bool {
		return s.DropOutputs || cs.withholds(sample)
	})
}

// record returns a stored sample as a record to score, with the results that still hold settled.
// before has the keys of the criteria that the sample was held to.
func (cs Criteria) record(name string, sample golden.Sample, before []string) *runlog.Record {
	r := &runlog.Record{Key: runlog.Key{Case: name, Sample: sample.Index}}
	if latency, ok := sample.Measures[measure.Latency]; ok {
		r.LatencyMS = &latency
	}
	r.Settled = make(map[string]runlog.Settled, len(cs))
	stillFails := slices.ContainsFunc(sample.Failed, func(key string) bool { return cs.withKey(key) != nil })
	for _, c := range cs {
		value, measured := sample.Measures[c.measure]
		failed := slices.Contains(sample.Failed, c.key)
		// An output that failed a cheaper check may never have been read for contradictions.
		untried := c.spec.FindsContradictions() && len(sample.Failed) > 0 && !stillFails
		switch {
		case !slices.Contains(before, c.key):
			delete(sample.Measures, c.measure)
		case !untried && (measured || c.measure == ""):
			r.Settled[c.name] = runlog.Settled{Pass: !failed, Value: value}
		}
	}
	if !slices.ContainsFunc(cs, func(c criterion) bool { return c.measure == measure.Similarity }) {
		delete(sample.Measures, measure.Similarity)
	}
	r.Bring(sample.Measures)
	if sample.Reply == nil {
		cs.judgeUnread(r, sample.Failed, before)
		return r
	}
	r.Grade = gradeIn(r.Settled)
	r.Reply = new(*sample.Reply)
	r.Turns = slices.Clone(r.Turns)
	if cost, ok := sample.Measures[measure.Cost]; ok {
		r.CostUSD = &cost
	}
	return r
}

// gradeIn returns the other tool's verdict among a stored sample's results. Only that tool could give a new one.
func gradeIn(settled map[string]runlog.Settled) *runlog.Grade {
	switch verdict, ok := settled[runlog.GradeName]; {
	case !ok:
		return &runlog.Grade{Error: "they were graded by other assertions"}
	case !verdict.Pass:
		return &runlog.Grade{Failed: []runlog.Failure{{Check: runlog.GradeName}}}
	}
	return &runlog.Grade{}
}

// judgeUnread scores a sample that has no text, as far as its earlier results allow.
func (cs Criteria) judgeUnread(r *runlog.Record, failed, before []string) {
	unread := slices.DeleteFunc(cs.beyond(before), func(c criterion) bool {
		return !movesRate(c.key) || strings.HasPrefix(c.key, errorsKey)
	})
	for _, key := range failed {
		switch kept := cs.withKey(key); {
		case kept != nil:
			r.Failed = append(r.Failed, runlog.Failure{Check: kept.name, Require: !movesRate(key)})
		case !slices.Contains(before, key):
			r.Failed = append(r.Failed, runlog.Failure{Check: key})
		case len(unread) > 0:
			// A new check has probably taken the place of the one that it failed. To leave
			// the sample out, or pass it, would raise the bar above the model's own rate.
			r.Failed = append(r.Failed, runlog.Failure{Check: formerCheck})
		}
	}
	if len(r.Failed) == 0 && len(unread) > 0 {
		r.ScoreError = "its text is not stored"
		return
	}
	r.Pass = new(len(r.Failed) == 0)
}

// SettleSlowChecks keeps a logged record's verdicts of the judges and programs that it has met already.
// logged are the criteria that it was held to.
func (cs Criteria) SettleSlowChecks(r *runlog.Record, logged Criteria) {
	if r.Pass == nil || r.Reply == nil || r.ModelFailure != "" {
		return
	}
	for _, c := range cs {
		_, settled := r.Settled[c.name]
		if settled || c.isScore() || !c.spec.Slow() || c.spec.FindsContradictions() || logged.withKey(c.key) == nil {
			continue
		}
		result := runlog.Settled{Pass: true}
		if i := slices.IndexFunc(r.Failed, func(f runlog.Failure) bool { return f.Check == c.name }); i >= 0 {
			result = runlog.Settled{Detail: r.Failed[i].Detail}
		}
		if r.Settled == nil {
			r.Settled = map[string]runlog.Settled{}
		}
		r.Settled[c.name] = result
	}
}
