package stats

import "slices"

// A Race ranks models round by round, and drops those shown to be worse than
// another. A round is one sample of every case from each model still running.
// With 95% confidence, all that it ever shows is true at once.
type Race struct {
	// Spare, if set, reports whether a model is to run on, though another is shown to beat it.
	Spare func(model, beater int) bool

	margin  float64
	running []bool
	passes  []int
	// records[a][b] is a's against b, over the rounds that both took.
	records [][]record
}

// NewRace starts a race of two models or more, numbered from 0. Any model
// within margin of the best is good enough to choose.
func NewRace(models int, margin float64) *Race {
	r := &Race{margin: margin, running: slices.Repeat([]bool{true}, models), passes: make([]int, models)}
	for range models {
		r.records = append(r.records, make([]record, models))
	}
	return r
}

// Running reports whether the model takes part in the next round.
func (r *Race) Running(model int) bool { return r.running[model] }

// Add counts a round, in which passed[model][i] says whether case i passed.
// The entries of models that are out are ignored. A nil entry withdraws a
// model, such as one that cannot be measured.
func (r *Race) Add(passed [][]bool) {
	for model := range r.running {
		r.running[model] = r.running[model] && passed[model] != nil
	}
	runners := r.runners()
	for _, a := range runners {
		for i, own := range passed[a] {
			if own {
				r.passes[a]++
			}
			for _, b := range runners {
				r.records[a][b].add(own, passed[b][i])
			}
		}
	}
	for _, a := range runners {
		for _, b := range runners {
			if r.shows(r.records[a][b], 0) && (r.Spare == nil || !r.Spare(b, a)) {
				r.running[b] = false
			}
		}
	}
}

func (r *Race) runners() []int {
	var runners []int
	for model, running := range r.running {
		if running {
			runners = append(runners, model)
		}
	}
	return runners
}

func (r *Race) shows(rec record, lead float64) bool {
	return rec.evidence(lead) >= evidenceBar(len(r.running))
}

// Leader returns the running model with the most passes, the first among
// equals, or -1 if all were withdrawn. chosen means that it is shown to be
// within the margin of every other still running, which ends the race.
func (r *Race) Leader() (model int, chosen bool) {
	runners := r.runners()
	if len(runners) == 0 {
		return -1, false
	}
	leader := slices.MaxFunc(runners, func(a, b int) int { return r.passes[a] - r.passes[b] })
	return leader, !slices.ContainsFunc(runners, func(other int) bool { return !r.Within(leader, other) })
}

// Within reports whether a's mean rate is shown to be above b's less the margin.
func (r *Race) Within(a, b int) bool { return a == b || r.shows(r.records[a][b], -r.margin) }

// Difference estimates a's mean rate less b's, from the rounds that both took.
func (r *Race) Difference(a, b int) Estimate { return r.records[a][b].difference(len(r.running)) }
