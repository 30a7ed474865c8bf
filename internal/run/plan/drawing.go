package plan

// lookAhead bounds the samples of one case that are planned at once.
const lookAhead = 1024

// IsStored reports whether the samples exist already.
func (r Rule) IsStored() bool { return r.Drawing == Stored }

// Cap returns the number of samples that the case is judged on, unless it stops early.
func (r Rule) Cap(t Tally) int {
	if r.IsStored() {
		return max(1, t.N)
	}
	return r.Samples
}

// MaxErrors returns the most errors that the case can bear.
func (r Rule) MaxErrors(t Tally) int {
	limit := max(r.Samples, t.N)
	switch {
	case r.IsStored():
		limit = t.N + t.Errors
	case r.Drawing == ToppedUp:
		limit = t.N + r.lacks(t)
	}
	return max(2, int(r.MaxErrorRate*float64(limit)+1e-9))
}

// Done reports whether the case takes no more samples.
func (r Rule) Done(t Tally) bool {
	switch {
	case r.IsStored():
		return false
	case t.Closed || t.Errors > r.MaxErrors(t) || r.StopAtViolation && t.Violations > 0:
		return true
	case r.Drawing == InRounds:
		return roundsOver(r.Gate(t), t)
	}
	return r.lacks(t) <= 0 || r.Kind == Retired && r.Old.Decided(t)
}

// Unfinished reports whether the case stopped while it still wanted samples.
func (r Rule) Unfinished(t Tally) bool { return !r.IsStored() && !r.Done(t) }

// lacks returns how many more samples the case takes if they all pass.
func (r Rule) lacks(t Tally) int {
	switch {
	case r.Drawing == UntilEnough:
		return min(r.Samples-t.N, r.Stopping.Enough-t.Passes)
	case r.Drawing == ToppedUp && t.Passes == t.N:
		return r.Stopping.RoundOne - t.N
	}
	return r.Samples - t.N
}

// wanted returns how many samples, from t.Next() on, are sure to count. The case must not be done, or in a pool.
func (r Rule) wanted(t Tally) int {
	if r.Kind == Retired && r.Stopping.Early() {
		return 1 // any sample may be the last
	}
	return min(lookAhead, r.lacks(t))
}
