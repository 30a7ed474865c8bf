package reports

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
)

// findings say how the suites stand as wholes.
func (e evaluation) findings() (sentences []string) {
	for _, s := range e.Suites {
		if s.Floor > 0 {
			sentences = append(sentences, fmt.Sprintf("Floor of %s: %s, against %s (%s): %s.",
				s.Name, phrase.Percent(s.Floor), phrase.Percent(s.PassRate.Value), interval("%.1f", s.PassRate, 100),
				statusOf(s.FloorVerdict).Word))
		}
	}
	if t := e.Together; t != nil && t.Failed {
		reference := "as the minimum"
		if slices.ContainsFunc(e.Cases, func(c result.CaseResult) bool { return c.Approved != nil }) {
			reference = "when approved"
		}
		sentences = append(sentences, fmt.Sprintf("Taken together, the cases fell: %s passed, against %s %s.",
			phrase.Percent(t.Rate), phrase.Percent(t.Reference), reference))
	}
	if e.Verdict == result.Fail {
		sentences = append(sentences, judgeFindings(e.Judge)...)
	}
	return append(sentences, e.ownChanges()...)
}

// judgeFindings says what came of asking whether it was the judge that changed. checked may be nil.
func judgeFindings(checked *result.JudgeCheck) []string {
	if skipped := orZero(checked).Skipped; skipped != "" {
		return []string{"The judge may have changed, and could not be checked: " + skipped + "."}
	}
	return mapped(orZero(checked).Grades, func(g result.Regrade) string {
		return cmp.Or(when(g.Changed, "The judge changed too: "), "It was not the judge: ") + phrase.Regraded(g) + "."
	})
}

// bound says how far the cases of a run that passed may have fallen unseen, or is "".
func (e evaluation) bound() string {
	var floors []float64
	for _, c := range e.Cases {
		if orZero(c.Floor) > 0 {
			floors = append(floors, *c.Floor)
		}
	}
	if len(floors) == 0 || e.unchecked || e.Verdict != result.Pass && e.Verdict != result.Changed {
		return ""
	}
	subject := cmp.Or(when(len(floors) == len(e.Cases), "every case"), "each of "+text.Count(len(floors), "case"))
	lowest, highest := phrase.WholePercent(slices.Min(floors)), phrase.WholePercent(slices.Max(floors))
	if lowest == highest {
		return fmt.Sprintf("With 95%% confidence, %s passes more than %s of the time.", subject, lowest)
	}
	return fmt.Sprintf("With 95%% confidence, %s passes more often than its floor (%s to %s).", subject, lowest, highest)
}

// ownChanges says what is known to have changed since the approval, or that nothing has where that would be asked.
func (e evaluation) ownChanges() []string {
	sentences := e.modelChanges()
	approved := where(e.Cases, func(c result.CaseResult) bool { return c.Approved != nil })
	edited := where(approved, func(c result.CaseResult) bool { return c.Approved.PromptChanged })
	if len(edited) > 0 {
		sentences = append(sentences, "The prompt has changed since approval in "+someCases(mapped(edited, e.label))+".")
	}
	if len(approved) == 0 || e.Verdict != result.Changed && e.Verdict != result.Fail {
		return sentences
	}
	then := approved[0].Approved
	switch {
	case len(sentences) > 0:
	case then.Model == "" || len(e.Run.ServedModels) == 0:
		sentences = []string{"The suite's prompts are as they were when approved. The target does not name its model."}
	default:
		sentences = []string{"The suite's prompts and the served model are as they were when approved."}
	}
	if e.ApproveCommand == "" || then.Date == "" {
		return sentences
	}
	since := "It was approved on " + then.Date + "; driftstat history shows since when it has differed."
	return append(sentences, since)
}

// modelChanges names each suite's served model, if it is not the one that was approved.
func (e evaluation) modelChanges() (sentences []string) {
	for _, s := range e.Suites {
		i := slices.IndexFunc(e.Cases, func(c result.CaseResult) bool {
			then := orZero(c.Approved).Model
			return c.Suite == s.Name && then != "" && len(s.ServedModels) > 0 && !slices.Contains(s.ServedModels, then)
		})
		if i >= 0 {
			sentences = append(sentences, fmt.Sprintf("The served model of %s is %s; it was %s when approved.",
				s.Name, text.Some(s.ServedModels, 3), e.Cases[i].Approved.Model))
		}
	}
	return sentences
}

func (e evaluation) advice() string {
	has := func(is func(result.CaseResult) bool) bool { return slices.ContainsFunc(e.Cases, is) }
	switch {
	case e.Verdict == result.Error && orZero(e.Judge).Changed:
		return "This says nothing about quality, for better or worse."
	case e.Verdict == result.Error:
		return "This says nothing about quality yet. Fix the cause, then finish the run with --resume."
	case e.Verdict == result.Inconclusive:
		return "Nothing is shown to be worse, but do not count this run as a pass."
	case e.Verdict == result.Changed:
		return "Read what is different. If it is fine, approve it."
	case e.OK() && has(func(c result.CaseResult) bool { return c.Change == result.Fixed }):
		return "Nothing is worse. Approve the fixed cases again, so that they are held to their better rate."
	case e.OK() && len(e.warnings().Groups) > 0:
		return "Read the " + text.Count(len(e.warnings().Groups), "warning") + " before you rely on this."
	case e.OK():
		return "No action is needed."
	case has(func(c result.CaseResult) bool { return c.Change == result.NewlyFailing && c.Command != "" }):
		return "Fix the failing cases or, if the change is meant, approve it."
	case e.ApproveCommand != "":
		return "Find the cause or, if the change is meant, approve it."
	case has(func(c result.CaseResult) bool { return c.Verdict == result.Fail }):
		return "Fix the failing cases."
	}
	return "Look for a cause that the cases share, such as the model or the system prompt."
}
