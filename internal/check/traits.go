package check

import "errors"

// A trait is something that is true of a kind of check. The table of kinds states them, so that
// no code need guess one from a kind's name.
type trait uint32

const (
	readsJSON trait = 1 << iota
	// takesStrict and takesPlain allow those modifiers where the kind's other traits would not.
	takesStrict
	takesPlain
	// partial marks a check that looks for a text in a part of its subject, and so takes whole_word.
	partial
	// banning marks a check that lists what must not be there.
	banning
	runsProgram
	needsJudge
	findsContradictions
	comparesFields
	needsGolden
	// impliedByGolden marks a check that a golden adds unasked, and that false turns off.
	impliedByGolden
	seesContext
	checksRetrieval
	needsCost
	needsLatency
	needsSteps
	needsStatus
	// failsForGood and passesForGood mark a result that no later step of an agent can undo.
	failsForGood
	passesForGood
)

// has reports whether the check's kind has any of the traits.
func (s Spec) has(traits trait) bool { return kinds[s.Kind].traits&traits != 0 }

// RunsProgram reports whether the check runs the user's own code.
func (s Spec) RunsProgram() bool { return s.has(runsProgram) }

// NeedsJudge reports whether the check needs Env.Judge.
func (s Spec) NeedsJudge() bool { return s.has(needsJudge) }

// FindsContradictions reports whether the check needs Subject.Clash.
func (s Spec) FindsContradictions() bool { return s.has(findsContradictions) }

// Slow reports whether the check calls a program or a model, so that the sample should be logged first.
func (s Spec) Slow() bool { return s.has(runsProgram | needsJudge | findsContradictions) }

// Bans reports whether finding what the check names counts against the sample.
func (s Spec) Bans() bool { return s.Not != s.has(banning) }

// SeesContext reports whether the check is given the retrieved context.
func (s Spec) SeesContext() bool { return s.has(seesContext) }

// ChecksRetrieval reports whether the check looks at the context alone, and not at the output.
func (s Spec) ChecksRetrieval() bool { return s.has(checksRetrieval) }

// ReadsOutput reports whether the check looks at the output's text.
func (s Spec) ReadsOutput() bool { return kinds[s.Kind].subject == "" }

// NeedsCost reports whether the check reads the reply's cost.
func (s Spec) NeedsCost() bool { return s.has(needsCost) }

// NeedsLatency reports whether the check reads the sample's latency.
func (s Spec) NeedsLatency() bool { return s.has(needsLatency) }

// NeedsGolden reports whether the check reads the case's goldens. A text of its own takes their place.
func (s Spec) NeedsGolden() bool { return s.has(needsGolden) && len(s.Texts) == 0 }

// ComparesFields reports whether the check takes the place of the whole output's similarity.
func (s Spec) ComparesFields() bool { return s.has(comparesFields) && !s.Not }

// NeedsSteps reports whether the check reads an agent's steps.
func (s Spec) NeedsSteps() bool { return s.has(needsSteps) }

// NeedsTrajectory reports whether the check reads an agent's steps or status.
func (s Spec) NeedsTrajectory() bool { return s.has(needsSteps | needsStatus) }

// FailsForGood reports whether no later step could undo a failure of the check.
func (s Spec) FailsForGood() bool {
	if s.Not {
		return s.has(passesForGood)
	}
	return s.has(failsForGood)
}

// refuseModifiers refuses a modifier that would be ignored.
func (k kind) refuseModifiers(spec Spec) error {
	switch {
	case spec.Field != "" && !spec.ReadsOutput():
		return errors.New("this check does not read the output, so it takes no field; remove field")
	case spec.Strict && spec.Field == "" && !spec.has(readsJSON|takesStrict):
		return errors.New("strict is about code fences around JSON, and this check reads none; " +
			"remove strict, or add a field")
	case spec.CaseSensitive != nil && k.letters == irrelevant:
		return errors.New("case_sensitive means nothing to this check; remove it")
	case spec.Plain && k.letters == irrelevant && !spec.has(takesPlain):
		return errors.New("plain means nothing to this check; remove it")
	case spec.wholeWord() && !spec.has(partial):
		return errors.New(`whole_word means nothing to this check; remove it, or in a pattern put \b at each end`)
	case spec.TimeoutMS != 0 && !spec.has(runsProgram|needsJudge):
		return errors.New("only a check by a program or a judge takes a timeout; move it directly under the test")
	case spec.Percentile != 0 && !spec.has(needsLatency|needsCost):
		return errors.New("only latency_ms and cost_usd take a percentile")
	case spec.Percentile != 0 && spec.Not:
		return errors.New("a limit on a percentile cannot be negated; remove the not")
	}
	return nil
}
