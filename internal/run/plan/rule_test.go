package plan

import (
	"slices"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// outcomes reads "+" as a pass, "-" as a failure, "!" as a violation and "?" as an error.
func outcomes(marks string) (list []Outcome) {
	for _, mark := range marks {
		list = append(list, map[rune]Outcome{'+': Passed, '-': Failed, '!': Violated, '?': Errored}[mark])
	}
	return list
}

func approvedAt(passes, samples int) Reference {
	return Reference{MinRate: 0.9, Approved: stats.Count{Passes: passes, N: samples}}
}

// fitted returns the rules of a suite of 20 like cases, with 50 samples each.
func fitted(reference Reference, drawing Drawing) []Rule {
	rule := Held(reference, 20)
	rule.Drawing, rule.Samples, rule.MaxErrorRate, rule.StopAtViolation = drawing, 50, 0.1, drawing == InRounds
	return fit(slices.Repeat([]Rule{rule}, 20))
}

func fit(rules []Rule) []Rule {
	var all []*Rule
	for i := range rules {
		all = append(all, &rules[i])
	}
	Fit(all)
	return rules
}

func TestRules(t *testing.T) {
	fixed := fitted(Reference{MinRate: 0.9}, Fixed)[0]
	gated := fitted(Reference{MinRate: 0.9}, InRounds)[0]
	approvedWeak := fitted(approvedAt(36, 60), InRounds)[0]
	stored := fixed.AsStored(Stopping{}, 50)
	flawless := fitted(Reference{MinRate: 1}, InRounds)[0]
	flawless.Drawing = Fixed
	observed := Rule{Kind: Observed, Drawing: Fixed, Samples: 10, Reference: Reference{MinRate: 0.9}, Tests: 20}
	retried := Rule{
		Kind: AnyPass, Drawing: UntilEnough, Samples: 3, Stopping: Stopping{Enough: 1},
		Reference: Reference{MinRate: 1}, Tests: 1,
	}
	toppedUp := Rule{Kind: Ungated, Drawing: ToppedUp, Samples: 240, Stopping: Stopping{RoundOne: 60}, MaxErrorRate: 0.1}
	times := strings.Repeat

	for _, tt := range []struct {
		name    string
		rule    Rule
		marks   string
		counted int
		verdict result.Verdict
	}{
		{"a perfect case stops at the first checkpoint", gated, times("+", 50), 18, result.Pass},
		{"one failure takes it to the next", gated, "-" + times("+", 50), 27, result.Pass},
		{"a dead one fails at the first", gated, times("-", 50), 18, result.Fail},
		{"a suspect gets more than its share", gated, times("+++-", 200), 108, result.Fail},
		{"a violation ends the case", gated, "++!++", 3, result.Fail},
		{"errors are replaced", gated, "??" + times("+", 50), 20, result.Pass},
		{"too many errors end the case", gated, times("?", 50), 6, result.Error},
		{"a case cut short does not pass", gated, times("+", 17), 17, result.Inconclusive},
		{"a weak approval passes a weak case", approvedWeak, times("++-", 50), 18, result.Pass},
		{"and fails a dead one", approvedWeak, times("-", 50), 18, result.Fail},
		{"a fixed rule takes every sample", fixed, times("+", 60), 50, result.Pass},
		{"a fixed rule goes on after a violation", fixed, "!" + times("+", 60), 50, result.Fail},
		{"a certain failure outranks errors", fixed, times("-", 20) + times("?", 9), 26, result.Fail},
		{"a minimum of 1 passes without a failure", flawless, times("+", 50), 50, result.Pass},
		{"and fails with one", flawless, "-" + times("+", 49), 50, result.Fail},
		{"an observed share is met exactly", observed, "+++++++++-", 10, result.Pass},
		{"an observed share is missed", observed, "++++++++--", 10, result.Fail},
		{"a retry may pass", retried, "-++", 2, result.Pass},
		{"retries run out", retried, "---+", 3, result.Fail},
		{"stored samples all count", stored, times("+", 70), 70, result.Pass},
		{"stored samples are judged whole", stored, times("+", 25) + times("-", 25), 50, result.Fail},
		{"a flawless case is not topped up", toppedUp, times("+", 300), 60, result.Pass},
		{"one failure tops it up", toppedUp, times("+", 59) + "-" + times("+", 300), 240, result.Pass},
		{"errors end it as they would its first samples", toppedUp, times("?", 50), 7, result.Error},
	} {
		c := &Case{Rule: tt.rule}
		s := NewScheduler([]*Case{c})
		for i, outcome := range outcomes(tt.marks) {
			s.Record(Draw{Index: i}, outcome)
		}
		if got := c.Rule.Verdict(c.Tally); c.Tally.Next() != tt.counted || got != tt.verdict {
			t.Errorf("%s: %s after %d samples, want %s after %d", tt.name, got, c.Tally.Next(), tt.verdict, tt.counted)
		}
	}
}

func TestStoredRoundOneIsTheFirstSamplesInAnyOrder(t *testing.T) {
	c := &Case{Rule: Rule{Kind: Ungated}.AsStored(Stopping{RoundOne: 2}, 4)}
	s := NewScheduler([]*Case{c})
	list := outcomes("?-+++")
	for i := len(list) - 1; i >= 0; i-- {
		s.Record(Draw{Index: i}, list[i])
	}
	if got := c.Rule.Rate(c.Tally).Value(); got != 0.5 || c.Tally.N != 4 {
		t.Errorf("a rate of %v from %+v", got, c.Tally)
	}
}
