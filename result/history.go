package result

import (
	"time"

	"github.com/driftstat/driftstat/stats"
)

// The verdicts of a history, and of each of its cases.
const (
	// Decayed: a rate has fallen below its approved rate or its minimum, and has not been seen to recover.
	Decayed Verdict = "decayed"
	// Steady: no such fall is shown. That does not show the rate to be above the minimum.
	Steady Verdict = "steady"
)

// A History follows each case over stored evaluations. Its JSON form is what --json prints.
type History struct {
	Format int `json:"format"`
	// Verdict is Decayed if any case or measure is. Otherwise it is Fail if a suite's latest night
	// failed, Inconclusive if that night was unmeasured or low, Changed if it differs, or else Steady.
	Verdict Verdict `json:"verdict"`
	// Reason explains the verdict in a sentence.
	Reason string `json:"reason"`
	Strict bool   `json:"strict"`
	// Nights are oldest first, and there is at least one. Every field named
	// night or start holds an index into them.
	Nights []Night `json:"nights"`
	// Measures are by suite, and then in the order of an evaluation's.
	Measures []MeasureHistory `json:"measures"`
	// Cases are in order of first appearance.
	Cases    []CaseHistory `json:"cases"`
	Warnings []Warning     `json:"warnings"`
}

// OK reports whether the history is no cause to fail: decay, a change, or a
// latest night that failed, is one only if it is Strict.
func (h *History) OK() bool { return !h.Strict || h.Verdict == Steady || h.Verdict == Inconclusive }

// A Night is one run of Eval, at whatever hour.
type Night struct {
	Started time.Time `json:"started"`
	// Verdict is Fail if a case, a floor or the suite as a whole failed, and
	// otherwise the gravest of its cases' verdicts.
	Verdict Verdict `json:"verdict"`
	// Commit is the git commit that it ran at, if that is known.
	Commit string `json:"commit,omitempty"`
	// Logs holds its log, or those of its shards.
	Logs []string `json:"logs"`
	// Suites names its suites, and Models the versions that the service said it used.
	Suites []string `json:"suites"`
	Models []string `json:"models"`
	// PassRate is the mean of its cases' rates.
	PassRate stats.Estimate `json:"pass_rate"`
	// Marks say how it differs from the last night that had the same suite.
	Marks []Mark `json:"marks"`
}

// The kinds of Mark.
const (
	ModelMark    = "model"
	SuiteMark    = "suite"
	ApprovalMark = "approval"
	OutageMark   = "outage"
	JudgeMark    = "judge"
)

// A Mark is a change that may explain one in the rates.
type Mark struct {
	// Kind is ModelMark if the model changed, as asked for or as served, SuiteMark
	// if the suite did, ApprovalMark if a case was approved anew, OutageMark if nothing was measured,
	// and JudgeMark if the judge was shown to have changed.
	Kind string `json:"kind"`
	// Message says what changed, such as "the served model was a and is now b".
	Message string `json:"message"`
	// Before and After are the part of a prompt that was edited, with some text around it, or else "".
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

// A CaseHistory is one case's trend.
type CaseHistory struct {
	Suite string `json:"suite"`
	Name  string `json:"name"`
	// Verdict is Decayed if its last alarm has not recovered. Otherwise it is
	// Fail or Error if its latest night was, Inconclusive if that night was low
	// or the case has no gate, or else Steady.
	Verdict Verdict `json:"verdict"`
	// Retired says that the case is no longer in its suite. It is then never Decayed.
	Retired bool `json:"retired"`
	// Nights are those that sampled the case, oldest first. There is at least one.
	Nights []CaseNight `json:"nights"`
	Alarms []Alarm     `json:"alarms"`
}

// A CaseNight is what one night saw of one case.
type CaseNight struct {
	Night int `json:"night"`
	// Verdict is the one that the case had that night.
	Verdict Verdict `json:"verdict"`
	Counts
	// PassRate is unknown if every sample was an error.
	PassRate    stats.Estimate `json:"pass_rate"`
	MinPassRate float64        `json:"min_pass_rate"`
	// ApprovedRate is the rate that the case was held to; nil unless it was approved.
	ApprovedRate *float64 `json:"approved_rate,omitempty"`
	// Measures holds the mean of each of its measures.
	Measures map[string]float64 `json:"measures,omitempty"`
	// Worse says that the case has a part in a failure of its suite as a whole.
	Worse bool `json:"worse,omitempty"`
	// Repeat marks samples that were replayed, or drawn with an earlier
	// night's seed, or graded by a judge that had changed. They are shown, and are no new evidence.
	Repeat bool `json:"repeat"`
	// Marks are the changes that touch this case.
	Marks []Mark `json:"marks"`
}

// An Alarm is one episode below the case's approved rate or minimum.
type Alarm struct {
	// Night is when the evidence sufficed, and Start when the fall probably began.
	Night int `json:"night"`
	Start int `json:"start"`
	// Throughout says that no earlier night was any better, so Start dates no fall.
	Throughout bool `json:"throughout"`
	// Recovered is the night that showed the rate to be back; nil while none has.
	Recovered *int `json:"recovered"`
	// Counts total the episode's nights, from Start to the last before the rate came back.
	Counts
}

// A MeasureHistory is the trend of one of a suite's measures.
type MeasureHistory struct {
	Suite string `json:"suite"`
	Name  string `json:"name"`
	// Verdict is Steady unless a lasting change has left it past its tolerance. It is
	// then Decayed if that would fail a run, and otherwise Changed.
	Verdict Verdict `json:"verdict"`
	// Nights are those that have the measure, oldest first. There is at least one.
	Nights []MeasureNight `json:"nights"`
	// Changes are the lasting ones, for better or worse, oldest first.
	Changes []MeasureChange `json:"changes"`
}

// A MeasureNight gives a measure's mean for one sample, adjusted for the cases that the night lacked.
type MeasureNight struct {
	Night int     `json:"night"`
	Value float64 `json:"value"`
	// Approved is nil unless the night was held to approved samples.
	Approved *float64 `json:"approved,omitempty"`
}

// A MeasureChange is a step from one level to another that lasted two nights or more.
type MeasureChange struct {
	// Start is the first night at the new level.
	Start  int     `json:"start"`
	Before float64 `json:"before"`
	After  float64 `json:"after"`
}
