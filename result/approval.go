package result

// An Approval is what Approve recorded. Its JSON form is what --json prints.
type Approval struct {
	Format int `json:"format"`
	// Log holds the samples. If they came from several files, it is the first.
	Log string `json:"log"`
	// Verdict is Fail if a case or the run was refused, Error if one could not
	// be measured, and otherwise Pass. The other cases are approved all the same.
	Verdict Verdict `json:"verdict"`
	// Reason explains the verdict in a sentence or two.
	Reason string `json:"reason"`
	// Baselines are the files that were written.
	Baselines []string `json:"baselines"`
	// Spend is zero for stored samples.
	Spend Spend `json:"spend"`
	// Run has the start of the run in Log, and this command's selection of cases.
	Run Run `json:"run"`
	// Measures sets the new samples beside those of the approvals that they replaced. Each names its suite.
	Measures []Measure `json:"measures,omitempty"`
	// Cases are in the suites' order.
	Cases    []ApprovedCase `json:"cases"`
	Warnings []Warning      `json:"warnings"`
}

// OK reports whether nothing was refused and all could be measured.
func (a *Approval) OK() bool { return a.Verdict.ok(false) }

// An ApprovedCase is what became of one case's approval.
type ApprovedCase struct {
	Suite string `json:"suite"`
	Name  string `json:"name"`
	// Verdict is Fail if the case was refused, Error if it could not be
	// measured, and otherwise Pass.
	Verdict Verdict `json:"verdict"`
	Action  Action  `json:"action"`
	// Reason says why the case was refused or kept, or else what changed since
	// its last approval. It is "" if there is nothing to say.
	Reason string `json:"reason,omitempty"`
	// Command approves a refused case if its refusal was for a change that may be meant, and is otherwise "".
	Command string `json:"command,omitempty"`
	// Worse says that the samples are worse than the case's last approval, whether they replaced it or were refused.
	Worse bool `json:"worse"`
	// Samples, Passes and Errors count what this command took.
	Samples     int     `json:"samples"`
	Passes      int     `json:"passes"`
	Errors      int     `json:"errors"`
	MinPassRate float64 `json:"min_pass_rate"`
	// Approved is what the case is held to from now on, and Previous the
	// approval that it had before. Each is nil if there is none.
	Approved *Approved `json:"approved"`
	Previous *Approved `json:"previous"`
	// Weak says that the approved rate is below the minimum.
	Weak bool `json:"weak"`
	// Floor is the rate that a green Eval shows the case to be above. It is nil
	// if the case has no approval, or Eval would not apply it.
	Floor *float64 `json:"floor"`
	// Catches is the highest true rate at which Eval fails the case 9 times in
	// 10, while the others are unchanged. It is nil if there is no such rate.
	Catches *float64 `json:"catches"`
	// Similarity is nil if the case has no golden.
	Similarity *Similarity `json:"similarity"`
	// Calibration is nil unless thresholds or a trajectory were calibrated from these samples.
	Calibration *CalibratedCase `json:"calibration"`
	// Failures has broken invariants first, then the commonest.
	Failures []Failure `json:"failures"`
	Detail   *Detail   `json:"-"`
}

// An Action is what Approve did with a case.
type Action string

// The actions.
const (
	// Recorded: the samples became the case's approval.
	Recorded Action = "approved"
	// Added: they were pooled with its approval.
	Added Action = "added"
	// Kept: the case had no use for them, and stays as it was.
	Kept Action = "kept"
	// Refused: they could not be approved, and the case stays as it was.
	Refused Action = "refused"
	// Pruned: the suite no longer has the case, and its approval was removed.
	Pruned Action = "pruned"
)
