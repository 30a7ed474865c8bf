package golden

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/stats"
)

// fullApproval is the number of samples at which an approval stops growing.
// One that grew for ever would follow a slow decline.
const fullApproval = 300

// An Approval records how a case behaved when someone accepted it.
type Approval struct {
	// Passes among Samples is the approved rate.
	Passes  int `json:"passes"`
	Samples int `json:"samples"`
	// First is the part of those that came before any top-up, if there was one. A top-up
	// follows a failure and leaves a lucky case as it is, so only this part is free of bias.
	First stats.Count `json:"first,omitzero"`
	// Errors counts the further draws that ended in an error of their own, not in throttling or an outage.
	Errors int `json:"errors,omitempty"`
	// Date is the day of the latest run approved, as 2006-01-02.
	Date string `json:"date"`
	// Model is the one that the service said it used, if it did.
	Model string `json:"model,omitempty"`
	// Typical is a typical output, where Outputs is empty. Otherwise see [Samples.Typical].
	Typical string `json:"typical,omitempty"`
	// Digest stands for all that decided whether a sample passed. The caller
	// makes it, and the counts say nothing of a case whose digest differs.
	Digest string `json:"digest"`
	// Checks has a key for each check that the samples were held to. It is nil
	// only in an approval of format 2, which has no Outputs.
	Checks []string `json:"checks,omitzero"`
	// Prompt stands for what the model was sent. A change of it leaves the approval standing.
	Prompt string `json:"prompt,omitempty"`
	// Runs identifies the runs whose samples are counted.
	Runs []string `json:"runs"`
	// Log is where the first run's samples were kept, if that is known.
	Log string `json:"log,omitempty"`
	// Outputs holds the first samples of a run that was counted, [MostStored] at most.
	Outputs Samples `json:"outputs,omitzero"`
}

// WithoutTexts returns a copy whose samples have only their verdicts and measures.
func (a *Approval) WithoutTexts() *Approval {
	bare := *a
	bare.Outputs = a.Outputs.Withhold(func(Sample) bool { return true })
	return &bare
}

// Count returns the approved passes and samples.
func (a *Approval) Count() stats.Count { return stats.Count{Passes: a.Passes, N: a.Samples} }

// Full reports whether the approval has 300 samples or more, and so takes no further run.
func (a *Approval) Full() bool { return a.Samples >= fullApproval }

// Pool returns the approval with a further run's samples added. The error says
// why they cannot be: the run is in it already, the digests differ, or it is full.
func (a *Approval) Pool(more Approval) (Approval, error) {
	switch {
	case slices.ContainsFunc(more.Runs, func(run string) bool { return slices.Contains(a.Runs, run) }):
		return Approval{}, errors.New("the run is already part of its approval")
	case more.Digest != a.Digest:
		return Approval{}, errors.New("its checks, goldens or thresholds have changed since it was approved")
	case a.Full():
		return Approval{}, errors.New("its approval has enough samples")
	}
	pooled := *a
	pooled.Passes += more.Passes
	pooled.Samples += more.Samples
	if a.First.N+more.First.N > 0 {
		ours, theirs := cmp.Or(a.First, a.Count()), cmp.Or(more.First, more.Count())
		pooled.First = stats.Count{Passes: ours.Passes + theirs.Passes, N: ours.N + theirs.N}
	}
	pooled.Errors += more.Errors
	pooled.Date = max(a.Date, more.Date)
	pooled.Model = cmp.Or(more.Model, a.Model)
	pooled.Prompt = cmp.Or(more.Prompt, a.Prompt)
	pooled.Runs = slices.Concat(a.Runs, more.Runs)
	if a.Outputs.Len() == a.Samples && more.Prompt == a.Prompt {
		pooled.Outputs = a.Outputs.followedBy(more.Outputs)
	}
	return pooled, nil
}

// followedBy returns the samples, and after them as many of the others as may be stored. s must have one.
func (s Samples) followedBy(others Samples) Samples {
	all := s.First(MostStored)
	next := int(s.rows[len(s.rows)-1].index) + 1
	for _, sample := range others.First(MostStored - all.Len()).All() {
		sample.Index += next
		all.Add(sample)
	}
	return all
}

// validate returns what is wrong with the approval, as the end of a sentence about it.
func (a *Approval) validate() error {
	if a == nil || a.Samples < 1 {
		return errors.New("has no samples")
	}
	if a.Passes < 0 || a.Passes > a.Samples {
		return fmt.Errorf("has %d passes in %d samples", a.Passes, a.Samples)
	}
	if a.Errors < 0 || a.First.Passes < 0 || a.First.Passes > a.First.N || a.First.N > a.Samples {
		return errors.New("has counts that contradict each other")
	}
	if a.Outputs.Len() > min(a.Samples, MostStored) {
		return errors.New("stores more samples than it counts")
	}
	if _, err := time.Parse(time.DateOnly, a.Date); err != nil {
		return fmt.Errorf("has the date %s, not YYYY-MM-DD", text.Quote(a.Date))
	}
	return nil
}

// Approve sets the named case's approval.
func (b *Baseline) Approve(name string, a Approval) {
	if b.Approvals == nil {
		b.Approvals = map[string]*Approval{}
	}
	b.Approvals[name] = &a
}

// Typical returns the commonest of the outputs, or among several equally
// common the one of middle length. It needs no embedder, and is "" for none.
func Typical(outputs []string) string {
	counts := map[string]int{}
	most := 0
	for _, output := range outputs {
		counts[output]++
		most = max(most, counts[output])
	}
	var commonest []string
	for output, count := range counts {
		if count == most {
			commonest = append(commonest, output)
		}
	}
	if len(commonest) == 0 {
		return ""
	}
	slices.SortFunc(commonest, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
	return commonest[len(commonest)/2]
}
