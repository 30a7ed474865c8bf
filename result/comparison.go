package result

import "github.com/driftstat/driftstat/stats"

// Ranked is the verdict of a ranking that chose a side.
const Ranked Verdict = "ranked"

// A Comparison sets two or more sides beside one another: models, named targets,
// suites or files of samples. Two are judged as a [Pair]. More are ranked, and so
// are two with By. Its JSON form is what --json prints.
type Comparison struct {
	Format int `json:"format"`
	// Log is the run log, if one holds all the sides.
	Log *string `json:"log"`
	// Run is the last side's.
	Run Run `json:"run"`
	// Verdict is Regressed, Improved or NoWorse for a pair, and Ranked for a ranking. Either may be Inconclusive or Error.
	Verdict    Verdict `json:"verdict"`
	Reason     string  `json:"reason"`
	Strict     bool    `json:"strict"`
	Margin     float64 `json:"margin"`
	Population bool    `json:"population"`
	// By names the measure that the sides are ranked on, if that is not the pass rate.
	By string `json:"by,omitempty"`
	// Unchecked says that no case has a check, so that a sample fails only if it is blank or broken.
	Unchecked bool `json:"unchecked,omitempty"`
	// Pair is nil in a ranking.
	*Pair
	// Best names the leader: the side with the highest pass rate among those
	// that no other is shown to beat. It is nil after an Error.
	Best *string `json:"best"`
	// Chosen names a side that is shown to be within Margin of the best and broke
	// no require: the cheapest, as far as costs are known. It is nil if there is none.
	Chosen *string `json:"chosen"`
	// Models gives each side's quality, cost and speed. A pair has the baseline first, and a ranking the leader.
	Models []Model `json:"models"`
	// Sequential is nil unless the samples were drawn in rounds.
	Sequential *Sequential `json:"sequential"`
	Spend      Spend       `json:"spend"`
	// Cases are those that all the sides have. In a ranking, those on which they differ most come first.
	Cases    []CaseComparison `json:"cases"`
	Warnings []Warning        `json:"warnings"`
}

// OK reports whether the candidate was shown to be no worse, or a side was chosen, so that compare exits 0.
func (c *Comparison) OK() bool { return c.Verdict.ok(c.Strict) }

// A Pair sets a candidate beside a baseline. Differences are the candidate's rate less the baseline's.
type Pair struct {
	// Baseline and Candidate total the cases that both have.
	Baseline  Side `json:"baseline"`
	Candidate Side `json:"candidate"`
	// Difference has a 95% interval after rounds, and otherwise one of 90%.
	Difference stats.Estimate `json:"difference"`
	// PValue is one-sided, in the direction of the difference; nil without a shared case.
	PValue *float64 `json:"p_value"`
	// MeanLevel is the p-value at or below which the mean's drop is more than
	// noise. The cases' own tests spend the rest of the 5% of false alarms.
	MeanLevel float64 `json:"mean_level"`
	// DetectableDrop is the smallest drop that these samples would catch
	// about four times in five; nil if they could not be sure of any.
	DetectableDrop *float64 `json:"detectable_drop"`
	// Similarity is nil unless both sides have similarities.
	Similarity *MeanChange `json:"similarity"`
	// Steps is nil unless an agent's samples have steps or a status.
	Steps *MeanChange `json:"steps"`
	// Measures and Drift are as in a [Result], with the baseline in the place of the approval.
	Measures      []Measure `json:"measures"`
	Drift         *Drift    `json:"drift"`
	OnlyBaseline  []string  `json:"only_baseline"`
	OnlyCandidate []string  `json:"only_candidate"`
}

// A Side is the baseline or the candidate.
type Side struct {
	// Name is the model, suite or file that tells it from the other.
	Name string `json:"name"`
	Summary
}

// A MeanChange gives the change in the mean of a measure, such as similarity, with an interval.
type MeanChange struct {
	Baseline   float64        `json:"baseline"`
	Candidate  float64        `json:"candidate"`
	Difference stats.Estimate `json:"difference"`
}

// A CaseComparison is one case on every side.
type CaseComparison struct {
	Name string `json:"name"`
	// CasePair is nil in a ranking.
	*CasePair
	// Spread is the highest of the sides' pass rates less the lowest.
	Spread float64 `json:"spread"`
	// Counts are in the order of Comparison.Models.
	Counts []Counts `json:"counts"`
	// SideFailures and Details, in the same order, are for package reports.
	SideFailures [][]Failure `json:"-"`
	Details      []*Detail   `json:"-"`
}

// A CasePair is one case of a [Pair].
type CasePair struct {
	Verdict    Verdict        `json:"verdict"`
	Baseline   Counts         `json:"baseline"`
	Candidate  Counts         `json:"candidate"`
	Difference stats.Estimate `json:"difference"`
	// PValue is one-sided, in the direction of the difference, and
	// AdjustedPValue allows for the number of cases. Both are nil if a side has no sample.
	PValue         *float64          `json:"p_value"`
	AdjustedPValue *float64          `json:"adjusted_p_value"`
	Similarity     *MeanChange       `json:"similarity"`
	Trajectory     *TrajectoryChange `json:"trajectory"`
	// Context is nil unless the retrieved documents changed.
	Context *ContextChange `json:"context"`
	// Failures are the candidate's.
	Failures []Failure     `json:"failures"`
	Measures []CaseMeasure `json:"measures,omitempty"`
}

// Counts are one side's samples of a case. Samples leaves out the errors.
type Counts struct {
	Samples int `json:"samples"`
	Passes  int `json:"passes"`
	Errors  int `json:"errors"`
}

// A ContextChange lists the documents that one side retrieves for a case clearly
// more often than the other. It decides no verdict.
type ContextChange struct {
	// Appeared are those that the candidate retrieves more often, and Vanished less often.
	Appeared []DocumentChange `json:"appeared"`
	Vanished []DocumentChange `json:"vanished"`
}

// A DocumentChange counts the samples of each side that retrieved a document.
type DocumentChange struct {
	// Text is the start of the document.
	Text      string `json:"text"`
	Baseline  int    `json:"baseline"`
	Candidate int    `json:"candidate"`
}
