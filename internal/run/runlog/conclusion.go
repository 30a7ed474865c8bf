package runlog

import (
	"slices"

	"github.com/driftstat/driftstat/result"
)

// A Concluded is how one case of a finished run ended. A log that ends with
// these can be reported on without the rules that stopped its cases.
type Concluded struct {
	Suite int    `json:"suite_index,omitempty"`
	Case  string `json:"case"`
	// Counted is the number of samples, from index 0, that the verdict is of. Errors are among them.
	Counted int            `json:"counted"`
	Passes  int            `json:"passes"`
	Verdict result.Verdict `json:"verdict"`
}

type conclusionLine struct {
	Conclusion []Concluded   `json:"conclusion"`
	Drift      *result.Drift `json:"drift,omitempty"`
}

// Conclude logs how the cases ended. drift is what the test of wording found, and summary is for
// [ReadSummary]; either may be nil. Any sample or score that is logged later voids the conclusion.
func (w *Writer) Conclude(cases []Concluded, drift *result.Drift, summary any) error {
	return w.write(struct {
		conclusionLine
		Summary *sealed[any] `json:"summary,omitempty"`
	}{conclusionLine{cases, drift}, w.seal(summary)})
}

func (c conclusionLine) valid() bool {
	verdicts := []result.Verdict{result.Pass, result.Fail, result.Inconclusive, result.Error}
	return !slices.ContainsFunc(c.Conclusion, func(c Concluded) bool {
		return c.Passes < 0 || c.Passes > c.Counted || !slices.Contains(verdicts, c.Verdict)
	})
}
