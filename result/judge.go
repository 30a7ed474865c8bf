package result

// A JudgeCheck says whether it was the judge that changed. When a judged check or
// score fails, the judge grades some of the approved outputs again.
type JudgeCheck struct {
	// Changed says that it now grades those same outputs worse, by more than chance.
	Changed bool `json:"changed"`
	// Grades has an entry for each suite's judged checks together, and for each judged score.
	Grades []Regrade `json:"grades,omitempty"`
	// Skipped says why no output could be graded, or is "".
	Skipped string `json:"skipped,omitempty"`
	// RunSamples is the number of samples that the run had when the check was made.
	RunSamples int `json:"run_samples"`
	// Spend is what the grading took. The run's own figure for its judge leaves it out.
	Spend *ServiceSpend `json:"spend,omitempty"`
}

// A Regrade sets the judge's grades of some approved outputs beside those that they were approved with.
type Regrade struct {
	Suite string `json:"suite"`
	// Score is "" for the judged checks. Approved and Value are then the shares that passed them all.
	Score    string  `json:"score,omitempty"`
	Outputs  int     `json:"outputs"`
	Approved float64 `json:"approved"`
	Value    float64 `json:"value"`
	PValue   float64 `json:"p_value"`
	Changed  bool    `json:"changed"`
}
