package stats

import "math"

const (
	// sequentialAlpha bounds the chance that any interval of a duel or a race is ever wrong.
	sequentialAlpha = 0.05
	// A duel that reaches its cap has spent half of its false alarms, and shares the rest so.
	capMeanLevel = 0.02
	capCaseLevel = 0.005
	// leastDifference stands for -1, at which the evidence is not defined.
	leastDifference = -1 + 1e-12
)

// stakes are the shares of their wealth that four bettors put on every pair.
// Small stakes find small differences, and large ones find large differences fast.
var stakes = []float64{0.1, 0.2, 0.4, 0.8}

// A record counts one model's wins and losses among pairs of samples of the same case.
type record struct {
	wins, losses, pairs int
}

func (r *record) add(own, other bool) {
	r.pairs++
	if own && !other {
		r.wins++
	}
	if other && !own {
		r.losses++
	}
}

func (r record) reversed() record { return record{r.losses, r.wins, r.pairs} }

// evidence is the bettors' mean wealth from betting that the model's mean rate
// exceeds the other's by more than lead. If it does not, the chance that this
// ever reaches x, at the end of any round, is at most 1/x.
func (r record) evidence(lead float64) float64 {
	odds := 1 / (1 + max(lead, leastDifference))
	ties := r.pairs - r.wins - r.losses
	wealth := 0.0
	for _, stake := range stakes {
		wealth += math.Exp(float64(r.wins)*math.Log(1-stake+2*stake*odds) +
			float64(ties)*math.Log(1-stake+stake*odds) +
			float64(r.losses)*math.Log(1-stake))
	}
	return wealth / float64(len(stakes))
}

// evidenceBar shares sequentialAlpha among the ordered pairs of models.
func evidenceBar(models int) float64 { return float64(models*(models-1)) / sequentialAlpha }

// difference returns the interval for the model's lead, which holds at any stop.
func (r record) difference(models int) Estimate {
	if r.pairs == 0 {
		return unknown(1 - sequentialAlpha)
	}
	lowerBound := func(r record) float64 {
		if r.evidence(leastDifference) <= evidenceBar(models) {
			return -1
		}
		return 2*bisect(func(x float64) bool { return r.evidence(2*x-1) < evidenceBar(models) }) - 1
	}
	return Estimate{
		Value:      float64(r.wins-r.losses) / float64(r.pairs),
		Low:        lowerBound(r),
		High:       -lowerBound(r.reversed()),
		Confidence: 1 - sequentialAlpha,
	}
}

// A Duel compares a candidate with a baseline round by round, and may stop
// after any. A round is one sample of every case from each side.
type Duel struct {
	margin float64
	// whole and cases are the candidate's records.
	whole               record
	cases               []record
	baseline, candidate []Count
}

// NewDuel starts a comparison of at least one case. A drop within margin is no regression.
func NewDuel(cases int, margin float64) *Duel {
	return &Duel{
		margin:    margin,
		cases:     make([]record, cases),
		baseline:  make([]Count, cases),
		candidate: make([]Count, cases),
	}
}

// Add counts a round: whether each case passed, on each side.
func (d *Duel) Add(baseline, candidate []bool) {
	for i := range d.cases {
		d.whole.add(candidate[i], baseline[i])
		d.cases[i].add(candidate[i], baseline[i])
		d.baseline[i].add(baseline[i])
		d.candidate[i].add(candidate[i])
	}
}

// Settled reports whether the rounds so far show that the candidate is worse,
// or that it is within the margin and no single case looks worse.
func (d *Duel) Settled() bool {
	if d.Cleared() {
		return !d.hasSuspect()
	}
	return d.whole.reversed().evidence(0) >= evidenceBar(2)
}

// hasSuspect reports whether a case has lost by more than the worst of so many would by chance.
func (d *Duel) hasSuspect() bool {
	if len(d.cases) == 1 {
		return false
	}
	for _, c := range d.cases {
		gap := float64(c.losses - c.wins)
		if gap > 0 && gap*gap > 2*math.Log(float64(len(d.cases)))*float64(c.losses+c.wins) {
			return true
		}
	}
	return false
}

// Trails reports whether a case's samples leave room for it to have collapsed: the
// candidate passed it less often, by a fifth of them or more.
func (d *Duel) Trails(i int) bool {
	gap := d.baseline[i].Passes - d.candidate[i].Passes
	return len(d.cases) > 1 && gap > 0 && 5*gap >= d.baseline[i].N
}

// FollowUp counts one more sample of a case from each side, after the duel is settled. It bears on
// that case's own test alone. Going on while the case [Duel.Trails], up to the cap, adds no false alarms.
func (d *Duel) FollowUp(i int, baseline, candidate bool) {
	d.baseline[i].add(baseline)
	d.candidate[i].add(candidate)
}

// Cleared reports whether the rounds so far show the candidate's mean to be within the margin.
func (d *Duel) Cleared() bool { return d.whole.evidence(-d.margin) >= evidenceBar(2) }

// Comparison judges a duel that is settled or has reached a cap fixed
// beforehand; it needs a round. Its intervals are at 95%, and its levels keep
// the false alarms of the whole duel within 5%.
func (d *Duel) Comparison() Comparison {
	c := CompareRates(fixedRates(d.baseline), fixedRates(d.candidate), 1-sequentialAlpha)
	c.MeanLevel = capMeanLevel
	c.CaseLevel = capCaseLevel
	if d.Settled() {
		c.MeanLevel = 1 / evidenceBar(2)
		c.Mean.Estimate = d.whole.difference(2)
		c.Mean.PDrop = min(1, 1/d.whole.reversed().evidence(0))
		c.Mean.PRise = min(1, 1/d.whole.evidence(0))
	}
	return c
}
