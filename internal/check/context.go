package check

import (
	"slices"
	"strconv"

	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/sampler"
)

// context returns the texts that the reply says it retrieved, or else those that the test gives.
// A reply that reports an empty list retrieved nothing, which the test's texts must not hide.
func (s *Subject) context() []string {
	if s.Reply.Context != nil {
		return s.Reply.Context
	}
	return s.TestContext
}

// evidence returns what an answer may draw on beside its messages: the context
// and what tools returned, in this turn and in earlier ones.
func (s *Subject) evidence() []string {
	evidence := append(slices.Clone(s.context()), toolResults(s.Reply)...)
	for _, earlier := range s.Reply.Turns {
		evidence = slices.Concat(evidence, earlier.Context, toolResults(earlier))
	}
	return evidence
}

func toolResults(reply sampler.Reply) (results []string) {
	for _, step := range reply.Steps {
		if step.Result != "" {
			results = append(results, step.Result)
		}
	}
	return results
}

var (
	citation = lazy.Regexp(`\[\^?\d{1,3}(?:(?:, ?|[-–])\^?\d{1,3})*\]`)
	cited    = lazy.Regexp(`\d+`)
)

// withoutCitations drops marks such as [2] and [1, 3] that point only at so many retrieved texts.
func withoutCitations(output string, retrieved int) string {
	if retrieved == 0 {
		return output
	}
	if _, err := DecodeJSON(output, false); err == nil {
		return output
	}
	return citation().ReplaceAllStringFunc(output, func(mark string) string {
		for _, digits := range cited().FindAllString(mark, -1) {
			if n, _ := strconv.Atoi(digits); n > retrieved {
				return mark
			}
		}
		return " "
	})
}

// compileContextContains wants each text within one retrieved text, not spread over two.
func compileContextContains(spec Spec, _ Env) (test, error) {
	wanted := wantedTexts(spec)
	if err := refuseEmpty(wanted); err != nil {
		return test{}, err
	}
	contains := containment(spec)
	return simple("contain "+quoteAll(spec.Texts), func(v *view) finding {
		// The test's own texts would pass however retrieval broke, and a ban must not pass on what it never saw.
		retrieved := v.Reply.Context
		if retrieved == nil {
			return unfit("no context in the reply; if it has another name there, set context_path")
		}
		if len(retrieved) == 0 {
			return finding{got: "an empty context: nothing was retrieved"}
		}
		absent := slices.Clone(wanted)
		for _, document := range retrieved {
			h := newHaystack(spec, &view{text: document})
			absent = slices.DeleteFunc(absent, func(w wantedText) bool { return h.has(w, contains) })
		}
		got := text.Count(len(retrieved), "text") + " (" + quoteAll(retrieved[:min(len(retrieved), 3)]) + ")"
		if len(absent) > 0 && len(absent) < len(wanted) {
			got += " without " + text.Quote(absent[0].typed)
		}
		return finding{holds: len(absent) == 0, got: got}
	})
}
