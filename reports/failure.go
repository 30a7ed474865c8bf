package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/detail"
	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/reports/internal/wording"
	"github.com/driftstat/driftstat/result"
)

// similarityCheck is the one check whose example is the worst sample, not the first.
const similarityCheck = "similarity"

func checkLabel(f result.Failure) string { return when(f.Require, "require ") + f.Check }

// countedCheck returns such as `3 × contains "a"`.
func countedCheck(f result.Failure) string { return fmt.Sprintf("%d × %s", f.Count, checkLabel(f)) }

// failureHeading gives a check's count, and what it said of the example.
func failureHeading(f result.Failure, said string) string {
	switch {
	case said == "":
		return countedCheck(f)
	case f.Check == similarityCheck && f.Count > 1:
		return countedCheck(f) + ", at worst: " + said
	}
	return countedCheck(f) + ": " + said
}

// explains reports whether the failures say more than their count.
func explains(failures ...result.Failure) bool {
	return slices.ContainsFunc(failures, func(f result.Failure) bool {
		return f.Example.Output != nil || f.Example.Detail != ""
	})
}

// commonestFailure returns "" unless a failure says more than its count.
func commonestFailure(failures []result.Failure) string {
	if !explains(failures...) {
		return ""
	}
	return countedCheck(failures[0])
}

func firstFailure(failures []result.Failure) (check, example string) {
	if len(failures) == 0 {
		return "", ""
	}
	return failures[0].Check, orZero(failures[0].Example.Output)
}

// describeFailures gives each check's count and its example, and then what the
// case used to say. Outputs are cut to about length characters.
func describeFailures(failures []result.Failure, r row, length int) string {
	var lines []string
	lastShown := -1
	for _, f := range failures {
		e := f.Example
		lines = append(lines, failureHeading(f, text.Clip(e.Detail, length)))
		if e.Output == nil || e.Sample == lastShown {
			continue
		}
		lastShown = e.Sample
		lines = append(lines, fmt.Sprintf("sample %d: %s", e.Sample, excerpt(e, r, length)))
		lines = append(lines, forkOf(e).lines()...)
		for _, document := range e.Context {
			lines = append(lines, "retrieved: "+text.Clip(document, length/2))
		}
	}
	if _, now := firstFailure(failures); r.Before != "" && now != "" {
		lines = append(lines, "before: "+wording.Excerpt(r.Before, length, now))
	}
	return strings.Join(lines, "\n")
}

// excerpt cuts an example's output to about length characters, keeping the
// part in which it differs from the case's other outputs.
func excerpt(e result.Example, r row, length int) string {
	d := orZero(r.Detail)
	output := *e.Output
	others := append([]string{r.Before, d.Passing}, first(d.Goldens, goldensWeighed)...)
	for _, v := range d.Failing {
		// A variant keeps the end of a very long output, and an example does not.
		if slices.Contains(v.Samples, e.Sample) && strings.HasSuffix(output, "…") {
			output = v.Output
		}
	}
	if !slices.ContainsFunc(others, func(s string) bool { return wording.SharedStart(output, s) > length/2 }) {
		// A start that failures share says nothing only if it would fill the whole excerpt.
		others = mapped(d.Failing, func(v *detail.Variant) string {
			return when(wording.SharedStart(output, v.Output) > length, v.Output)
		})
	}
	return wording.Excerpt(output, length, others...)
}

// faultName tells a fault of retrieval from one of the answer. It is "" unless
// the case checks what was retrieved, and some of its samples failed.
func faultName(d *result.Detail) string {
	switch r := orZero(d).Retrieval; {
	case r.Missed > 0 && r.Found > 0:
		return "faults of retrieval and of the answer"
	case r.Missed > 0:
		return "a fault of retrieval"
	case r.Found > 0 && r.Checked:
		return "a fault of the answer, not of retrieval"
	}
	return ""
}

// faultSentence adds the evidence to faultName.
func faultSentence(d *result.Detail) string {
	name := faultName(d)
	if name == "" {
		return ""
	}
	r := d.Retrieval
	evidence := "held what the test needs in " + text.Count(r.Found, "failed sample")
	if r.Missed > 0 {
		evidence = "lacked what the test needs in " + text.Count(r.Missed, "failed sample") +
			when(r.Found > 0, fmt.Sprintf(", and held it in %d", r.Found))
	}
	return phrase.Sentence(name + ": the context " + evidence)
}

// hintOf says in a few words what went wrong with a case.
func hintOf(s status, failures []result.Failure, fault string) string {
	switch s.Tone {
	case good:
		return ""
	case broken:
		return cmp.Or(fault, commonestFailure(failures))
	}
	return commonestFailure(failures)
}
