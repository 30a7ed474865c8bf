package plan

import (
	"math"

	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// Verdict judges the case. A failure that is already certain outranks errors.
func (r Rule) Verdict(t Tally) result.Verdict {
	byRate := result.Inconclusive
	if t.N > 0 {
		byRate = r.judgeRate(t)
	}
	switch {
	case t.Violations > 0 || byRate == result.Fail:
		return result.Fail
	case t.N == 0 || t.Errors > r.MaxErrors(t):
		return result.Error
	case r.Unfinished(t):
		return result.Inconclusive
	}
	return byRate
}

// judgeRate gives Fail only if the case fails even when all its samples to come pass.
func (r Rule) judgeRate(t Tally) result.Verdict {
	limit := r.Cap(t)
	mostPasses := t.Passes + limit - t.N
	switch r.Kind {
	case Gate:
		looksAhead := r.Drawing == Fixed && !r.EarlierFormat
		if looksAhead && r.Gate(t).Decide(stats.Count{Passes: mostPasses, N: limit}) == stats.Fail {
			return result.Fail
		}
		return r.judgeByGate(t)
	case Observed:
		return failIf(mostPasses < r.PassesNeeded(limit))
	case AnyPass:
		return failIf(mostPasses == 0 && r.MinRate > 0)
	case Retired:
		return r.Old.Verdict(t)
	}
	return result.Pass
}

func (r Rule) judgeByGate(t Tally) result.Verdict {
	switch decision := r.decision(t); {
	case decision == stats.Fail:
		return result.Fail
	case decision == stats.Pass || r.Role == Relies:
		return result.Pass
	}
	return result.Inconclusive
}

func failIf(failed bool) result.Verdict {
	if failed {
		return result.Fail
	}
	return result.Pass
}

// PassesNeeded returns the fewest passes among n that meet the minimum as observed.
func (r Rule) PassesNeeded(n int) int { return atLeastShare(r.MinRate, n) }

func atLeastShare(share float64, n int) int { return int(math.Ceil(share*float64(n) - 1e-9)) }

// JudgeLimit judges a limit on a percentile, such as "p95 < 2s", which says
// that the given share of calls is within it. Of the case's calls, missed were
// not, and timedOut of those are no sample.
//
// The limit holds if that share was seen, and fails if an exact binomial test
// shows a lower one. Between the two it is inconclusive.
func (r Rule) JudgeLimit(t Tally, share float64, missed, timedOut int) result.Verdict {
	calls := t.N + timedOut
	planned := calls
	if !r.IsStored() && r.Kind != AnyPass && r.Drawing != ToppedUp {
		// Samples that were never drawn count as within the limit.
		planned = max(calls, r.Samples+timedOut)
	}
	within := stats.Count{Passes: planned - missed, N: planned}
	asObserved := r.Kind == Observed || r.Kind == AnyPass && !r.IsApproved()
	switch {
	case asObserved && within.Passes < atLeastShare(share, planned):
		return result.Fail
	case stats.PBelow(within, stats.Count{}, share) <= Alpha/float64(r.Tests)*(1+1e-9):
		return result.Fail
	case r.Kind == AnyPass && r.Role != Apart:
		return result.Pass // one slow call of an approved case shows nothing
	case calls-missed < atLeastShare(share, calls):
		return result.Inconclusive
	}
	return result.Pass
}
