package result

// A Verdict is a judgement on a case, a suite or a comparison.
type Verdict string

// The verdicts of an evaluation.
const (
	// Pass: shown to be no worse, within a stated bound.
	Pass Verdict = "pass"
	// Changed: as Pass, but the answers, or a measure such as their length, differ from the approved ones.
	Changed Verdict = "changed"
	// Fail: the rate is shown to be below the minimum, or an invariant broke.
	Fail Verdict = "fail"
	// Inconclusive: the samples show neither. A comparison can end so too.
	Inconclusive Verdict = "inconclusive"
	// Error: too little could be measured. A comparison can end so too.
	Error Verdict = "error"
)

// The verdicts of a comparison.
const (
	Regressed Verdict = "regressed"
	Improved  Verdict = "improved"
	// NoWorse: any drop is shown to be within the margin.
	NoWorse Verdict = "no_worse"
)

// ok reports whether a command with this verdict exits 0.
func (v Verdict) ok(strict bool) bool {
	return v != Fail && v != Regressed && v != Error && v != Inconclusive && (v != Changed || !strict)
}
