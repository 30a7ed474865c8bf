package result

import (
	"time"

	"github.com/driftstat/driftstat/internal/detail"
	"github.com/driftstat/driftstat/sampler"
	"github.com/driftstat/driftstat/stats"
)

// Format is the version of every result's JSON.
const Format = 1

// A Result is an evaluation's outcome. Its JSON form is what --json prints.
type Result struct {
	Format int `json:"format"`
	// Command is "eval" or "run": the one whose rules gave the verdicts.
	Command string `json:"command"`
	// Log is the run log, or the file that was reported on.
	Log     string  `json:"log"`
	Verdict Verdict `json:"verdict"`
	// Reason explains the verdict in a sentence.
	Reason  string  `json:"reason"`
	Strict  bool    `json:"strict"`
	Summary Summary `json:"summary"`
	Spend   Spend   `json:"spend"`
	Run     Run     `json:"run"`
	// Together tests the cases under the gate as a whole; nil if there are none.
	Together *SuiteTest    `json:"together,omitempty"`
	Suites   []SuiteResult `json:"suites"`
	// Measures holds the suite's scores, and then the built-in measures that its samples have.
	Measures []Measure `json:"measures"`
	// Drift is nil unless the answers' wording was tested against approved ones.
	Drift *Drift `json:"drift"`
	// Judge is nil unless a judged check or score failed, so that the judge itself was checked.
	Judge *JudgeCheck `json:"judge,omitempty"`
	// Groups rolls the cases up by task, and then by tag.
	Groups []Group `json:"groups"`
	// Cases are in the suites' order.
	Cases    []CaseResult `json:"cases"`
	Warnings []Warning    `json:"warnings"`
	// ApproveCommand accepts the suites as they are now. It is "" unless a suite as a whole has moved.
	ApproveCommand string `json:"approve_command,omitempty"`
}

// OK reports whether the run was shown to be no worse, so that its command exits 0.
func (r *Result) OK() bool { return r.Verdict.ok(r.Strict) }

// A Run says which run a result is of. Its fields are empty where they are
// unknown or were not set, as for samples that no log holds.
type Run struct {
	Started time.Time `json:"started,omitzero"`
	// Commit is the git commit that the suite's folder was at.
	Commit string `json:"commit,omitempty"`
	// Suites holds their paths, or else their names. ServedModels holds the
	// versions that the services said they used.
	Suites       []string `json:"suites,omitempty"`
	ServedModels []string `json:"served_models,omitempty"`
	// These say which of the cases were taken.
	Filter      string   `json:"filter,omitempty"`
	Tags        []string `json:"tags,omitempty"`
	ExcludeTags []string `json:"exclude_tags,omitempty"`
	Shard       string   `json:"shard,omitempty"`
}

// A Group is the cases that share a task or a tag.
type Group struct {
	// Kind is "task" or "tag".
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Failed counts the Cases whose verdict is Fail.
	Cases  int `json:"cases"`
	Failed int `json:"failed"`
	// PassRate is the mean of their rates.
	PassRate stats.Estimate `json:"pass_rate"`
	// ApprovedRate is the mean of their approved rates; nil unless all have one.
	ApprovedRate *float64 `json:"approved_rate"`
}

// A SuiteTest says whether cases have all sunk a little, though none need show it alone.
type SuiteTest struct {
	// Verdict is Fail if they have, and Inconclusive if MaxFall is over 10 points. Failed says that it is Fail.
	Verdict Verdict `json:"verdict"`
	Failed  bool    `json:"failed"`
	// Rate is their mean pass rate, and Reference the mean of their approved rates or minimums.
	Rate      float64 `json:"rate"`
	Reference float64 `json:"reference"`
	PValue    float64 `json:"p_value"`
	// MaxFall is the upper 95% bound of the fall. It is set where some cases have too
	// few samples to show a floor, so that a pass speaks of the suite alone.
	MaxFall *float64 `json:"max_fall,omitempty"`
}

// A Summary totals a set of cases.
type Summary struct {
	Cases int `json:"cases"`
	// Samples counts passes and failures, not errors.
	Samples int `json:"samples"`
	Passes  int `json:"passes"`
	Errors  int `json:"errors"`
	// Retries and RedrawnErrors total the cases'.
	Retries       int `json:"retries"`
	RedrawnErrors int `json:"redrawn_errors"`
	// PassRate is the mean of the cases' rates, corrected for early stopping.
	PassRate stats.Estimate `json:"pass_rate"`
	// PassAtK is the chance that any of k attempts passes, and PassHatK that
	// all do; k runs to the smallest sample count, and at most to 10.
	PassAtK  map[int]float64 `json:"pass_at_k"`
	PassHatK map[int]float64 `json:"pass_hat_k"`
}

// Spend is what a run's samples took, counted or not.
type Spend struct {
	// Calls includes retries. It is 0 for recorded samples.
	Calls int `json:"calls"`
	// CallsSaved is how many fewer samples early stopping drew than the caps allowed.
	CallsSaved int `json:"calls_saved"`
	// Tokens is nil if the target reports none.
	Tokens *sampler.Usage `json:"tokens"`
	// CostUSD is nil unless every reply's cost is known. It leaves out the
	// embedder and the judge.
	CostUSD *float64 `json:"cost_usd"`
	// Judge and Embedder are what scoring took. Each is nil unless a service was called for it.
	Judge    *ServiceSpend `json:"judge,omitempty"`
	Embedder *ServiceSpend `json:"embedder,omitempty"`
}

// ServiceSpend is what a judge or an embedder took.
type ServiceSpend struct {
	Calls int `json:"calls"`
	// Tokens is nil if the service reports none, and CostUSD unless its price is known.
	Tokens  *sampler.Usage `json:"tokens"`
	CostUSD *float64       `json:"cost_usd"`
}

// A SuiteResult describes one suite of an evaluation.
type SuiteResult struct {
	Name     string `json:"name"`
	Provider string `json:"provider"`
	Model    string `json:"model,omitempty"`
	// Path is the suite's file, and ServedModels the versions that the service said it used.
	Path         string         `json:"path,omitempty"`
	ServedModels []string       `json:"served_models,omitempty"`
	PassRate     stats.Estimate `json:"pass_rate"`
	// Floor is min_suite_pass_rate. It and its verdict are absent if there is none.
	Floor        float64 `json:"min_suite_pass_rate,omitempty"`
	FloorVerdict Verdict `json:"floor_verdict,omitempty"`
}

// A CaseResult is one case's outcome.
type CaseResult struct {
	Suite string   `json:"suite"`
	Name  string   `json:"name"`
	Task  string   `json:"task,omitempty"`
	Tags  []string `json:"tags,omitempty"`
	// Prompt is the last user message, cut at 500 characters. Unnamed says that
	// the test has no name of its own, so Prompt describes it better than Name.
	Prompt  string  `json:"prompt,omitempty"`
	Unnamed bool    `json:"unnamed,omitempty"`
	Verdict Verdict `json:"verdict"`
	// NoCheck marks an approved case with no check or golden, whose samples fail only if they are blank or crash.
	NoCheck bool `json:"no_check,omitempty"`
	// Flaky marks a case that Run passed only on a retry.
	Flaky bool `json:"flaky,omitempty"`
	// Samples counts passes and failures, up to the one that decided the case.
	Samples     int            `json:"samples"`
	Passes      int            `json:"passes"`
	Errors      int            `json:"errors"`
	PassRate    stats.Estimate `json:"pass_rate"`
	MinPassRate float64        `json:"min_pass_rate"`
	// Retries counts the calls that were made again for those samples, and
	// RedrawnErrors the errors that a resumed run replaced.
	Retries       int `json:"retries"`
	RedrawnErrors int `json:"redrawn_errors"`
	// Gate is what the pass rate was held to.
	Gate Gate `json:"gate"`
	// Floor is the rate that the case is shown to be above if it passes. It is
	// nil if its samples are too few to show one, or it is not under the gate.
	Floor *float64 `json:"floor,omitempty"`
	// Approved is nil unless the case was held to an approval.
	Approved *Approved `json:"approved,omitempty"`
	// Change is "" unless the case differs from its approval, or was weak then.
	Change Change `json:"change,omitempty"`
	// Reason explains the verdict of an approved case that needs attention, and
	// Command approves the case as it is now, for a failure that is meant.
	Reason  string `json:"reason,omitempty"`
	Command string `json:"command,omitempty"`
	// RequireHeld is the number of samples for which the case's invariants held,
	// if it has any and none broke.
	RequireHeld int `json:"require_held,omitempty"`
	// Measures are those that its samples have.
	Measures []CaseMeasure `json:"measures,omitempty"`
	// Similarity is nil if the case has no golden.
	Similarity *Similarity `json:"similarity"`
	// Trajectory is nil unless the samples have steps or a status.
	Trajectory *Trajectory `json:"trajectory"`
	// Latency is nil unless the samples were drawn live.
	Latency *Latency `json:"latency_ms"`
	// CostUSD is what the counted samples cost; nil unless each one's cost is known.
	CostUSD *float64 `json:"cost_usd"`
	// Failures has broken invariants first, then the commonest.
	Failures []Failure `json:"failures"`
	// Error is the first errored sample's message.
	Error  string  `json:"error,omitempty"`
	Detail *Detail `json:"-"`
}

// A Gate is a way to judge a case's pass rate.
type Gate string

// The gates.
const (
	// ApprovedGate asks whether the case is worse than when it was approved.
	ApprovedGate Gate = "approved"
	// AdaptiveGate asks whether it is below its minimum.
	AdaptiveGate Gate = "adaptive"
	// StatisticalGate is found only in the logs of earlier releases.
	StatisticalGate Gate = "statistical"
	// ObservedGate asks whether that share of its samples passed.
	ObservedGate Gate = "observed"
	// NoGate means that no rate could fail the case, so its Pass claims nothing.
	NoGate Gate = "none"
)

// Approved is how a case behaved when it was approved.
type Approved struct {
	Passes  int `json:"passes"`
	Samples int `json:"samples"`
	// Date is the day, as 2006-01-02.
	Date string `json:"date"`
	// Model is the one that the service said it used, if it did.
	Model string `json:"model,omitempty"`
	// Typical is a typical output.
	Typical string `json:"typical,omitempty"`
	// PromptChanged says that the case has been sent another prompt since.
	PromptChanged bool `json:"prompt_changed,omitempty"`
}

// A Change says how a case stands to its approval.
type Change string

// The changes.
const (
	// NewlyFailing: the case is shown to be worse than approved, or broke an invariant.
	NewlyFailing Change = "newly_failing"
	// StillWeak: it was approved below its minimum, and is not shown to be better.
	StillWeak Change = "still_weak"
	// LooksWorse: it is well below its approved rate, on too few samples to fail it.
	LooksWorse Change = "looks_worse"
	// Fixed: it was approved below its minimum, and is now shown to be better, and meets it.
	Fixed Change = "fixed"
)

// Similarity describes a case's outputs' cosine to its nearest golden.
type Similarity struct {
	// Mean and Min are nil if no output could be embedded.
	Mean      *float64 `json:"mean"`
	Min       *float64 `json:"min"`
	Threshold float64  `json:"threshold"`
	// Source is where the threshold came from: "test", "task", "defaults",
	// "calibrated_case", "calibrated_task" or "built_in".
	Source string `json:"source"`
}

// Latency gives percentiles of a case's counted samples, in milliseconds, to within 1%.
type Latency struct {
	P50 float64 `json:"p50"`
	P95 float64 `json:"p95"`
}

// A Failure is a check that some of a case's samples failed.
type Failure struct {
	Check string `json:"check"`
	// Require marks an invariant.
	Require bool    `json:"require"`
	Count   int     `json:"count"`
	Example Example `json:"example"`
}

// An Example is one failing sample.
type Example struct {
	Sample int `json:"sample"`
	// Output is cut at 2,000 characters. It is nil if none was stored.
	Output *string `json:"output"`
	Detail string  `json:"detail"`
	// Context holds the first few texts that were retrieved for it, each cut at 500 characters.
	Context []string `json:"context,omitempty"`
	// Status and Path, its actions, are set if the sample is an agent's.
	// Usual is then the path to read it against, if there is one.
	Status string   `json:"status,omitempty"`
	Path   []string `json:"path,omitzero"`
	Usual  []string `json:"usual,omitzero"`
}

// A Detail is what the HTML report shows of one case beyond its counts.
// It is for package reports: its contents may change in any version.
type Detail = detail.Detail
