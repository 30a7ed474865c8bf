package reports

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/junit"
	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
)

// The most characters of an output in a failure's details, and in its message.
const (
	junitOutput = 2000
	junitQuote  = 80
)

// JUnit writes a test case for each case, and one named "verdict" for the
// result as a whole. It holds a failure or an error just when the result is not OK.
func JUnit(w io.Writer, result Result) error {
	v, err := viewOf(result, "JUnit")
	if err != nil {
		return err
	}
	return junit.Write(w, junitSuites(v.outline(), result.OK())...)
}

func junitSuites(o *outline, ok bool) (suites []junit.Suite) {
	add := func(suite string, c junit.Case) {
		i := slices.IndexFunc(suites, func(s junit.Suite) bool { return s.Name == suite })
		if i < 0 {
			i = len(suites)
			suites = append(suites, junit.Suite{Name: suite})
		}
		suites[i].Cases = append(suites[i].Cases, c)
	}
	tests := o.Tests
	if tests == nil {
		tests = o.Rows
	}
	explained := false
	for _, r := range tests {
		c := junitCase(r, ok, o.Verdict)
		lines := slices.Concat([]string{r.Sentence}, r.Notes, o.Warnings.messages(r.Suite, r.Name))
		c.Output = strings.Join(lines, "\n")
		add(r.Suite, c)
		explained = explained || c.Failure != nil || c.Error != nil && o.Verdict == result.Error
	}
	for _, c := range o.Warnings.Skipped {
		add(cmp.Or(c.Suite, "skipped"), junit.Case{Name: c.Name, Skipped: &junit.Problem{Message: c.Reason}})
	}
	facts := mapped(o.Run, func(f fact) junit.Property { return junit.Property{Name: f.Label, Value: f.Value} })
	whole := junit.Suite{Name: "driftstat " + o.Command, Properties: facts}
	whole.Cases = []junit.Case{junitVerdict(o, ok, explained)}
	return append(suites, whole)
}

// junitVerdict is the test of the result as a whole. explained says that the
// cases carry its failure, which should not be counted twice.
func junitVerdict(o *outline, ok, explained bool) junit.Case {
	details := o.allFindings()
	if o.Approve != "" {
		details = append(details, approvePurpose+" "+o.Approve)
	}
	lines := append([]string{o.Reason}, details...)
	lines = append(lines, mapped(o.Figures, figure.String)...)
	lines = append(lines, mapped(o.Measures.All, o.Measures.inBrief)...)
	lines = append(lines, o.Warnings.general()...)
	c := junit.Case{Name: "verdict", Output: strings.Join(lines, "\n")}
	problem := &junit.Problem{Message: o.Reason, Details: strings.Join(details, "\n")}
	switch {
	case ok:
	case explained:
		c.Skipped = problem
	case o.Verdict == result.Error:
		c.Error = problem
	default:
		c.Failure = problem
	}
	return c
}

// junitCase fails a case only if the whole result is not ok. A case that is in
// doubt, or that nothing could have failed, is skipped.
func junitCase(r row, ok bool, whole result.Verdict) junit.Case {
	c := junit.Case{Name: r.Name, Seconds: orZero(r.Detail).Measures.Of(measure.Latency).Sum() / 1000}
	failed := r.Verdict != "" && statusOf(r.Verdict).Tone == bad
	doubtful := r.Verdict != "" && r.Status.Tone != good
	switch {
	case !ok && r.Verdict == result.Error:
		c.Error = junitProblem(r)
	case !ok && (failed || r.Verdict == result.Inconclusive && whole == result.Inconclusive):
		c.Failure = junitProblem(r)
	case doubtful:
		c.Skipped = junitProblem(r)
		c.Skipped.Message = strings.ToLower(r.Status.Word) + ": " + c.Skipped.Message
	}
	return c
}

func junitProblem(r row) *junit.Problem {
	message := when(r.Status == newlyFailing, "Newly failing: ") + r.Sentence
	check, example := firstFailure(r.Failures)
	if r.Verdict == result.Error {
		message = joined(" ", message, text.Clip(r.Error, 200))
	} else if example != "" {
		quoted := excerpt(r.Failures[0].Example, r, junitQuote)
		message += fmt.Sprintf(" For example, %q failed %s.", quoted, text.Clip(check, 80))
	}
	details := joined("\n\n",
		strings.Join(r.Notes, "\n"),
		describeFailures(r.Failures, r, junitOutput),
		when(r.Error != "", "error: "+r.Error),
		when(r.Command != "", r.Purpose+" "+r.Command))
	return &junit.Problem{Message: message, Details: details}
}
