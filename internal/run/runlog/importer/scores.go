package importer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	measures "github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/text"
)

// A score is one scorer's or metric's, or one key of a scorer that gives several.
type score struct {
	name, detail string
	// value is from 0 to 1 if it is a grade, and infinite if it is not a number at all.
	value float64
	// lowerIsBetter marks a number that is no grade, even from 0 to 1.
	lowerIsBetter bool
	// faulty marks a scorer that broke down. detail says how, and value means nothing.
	faulty bool
}

// A scoredSample awaits the choice of the score that gives its verdict.
type scoredSample struct {
	Sample
	scores []score
}

func sizeOf(scores []score) (size int) {
	const overhead = 64
	for _, s := range scores {
		size += overhead + len(s.name) + len(s.detail)
	}
	return size
}

// eachMember visits a JSON object's members in order. Anything but an object has none.
func eachMember(object []byte, visit func(key string, value json.RawMessage)) {
	s := newStream(bytes.NewReader(object))
	_ = s.object(func(key string) error {
		var value json.RawMessage
		err := s.value(&value)
		visit(text.Clip(key, maxLabel), value)
		return err
	})
}

// isAbsent reports whether a value is null, or NaN as pythonJSON leaves it.
func isAbsent(value json.RawMessage) bool {
	word := plain(value)
	return word == "" || word == "[]"
}

// An inspectScore is what one scorer gave.
type inspectScore struct{ Value, Explanation, Reason json.RawMessage }

// scorerBroke reports whether the score says nothing about the output. Older
// releases of Inspect give INCORRECT when they cannot read their grader's reply.
func (s inspectScore) scorerBroke() bool {
	reason := plain(s.Reason)
	return reason == "grader_failed" || reason == "scoring_failed" ||
		strings.HasPrefix(plain(s.Explanation), "Grade not found in model output")
}

// modelFailed reports whether the output is itself why there is no value.
func (s inspectScore) modelFailed() bool {
	reasons := []string{"invalid_response_format", "refusal", "no_response"}
	return isAbsent(s.Value) && slices.Contains(reasons, plain(s.Reason))
}

// scoresOf reads an Inspect sample's scores in their order. It leaves out those with no value and no known reason.
func scoresOf(raw json.RawMessage) (scores []score) {
	eachMember(raw, func(scorer string, content json.RawMessage) {
		var given inspectScore
		_ = json.Unmarshal(content, &given) // anything but an object holds no score
		explanation := text.Clip(plain(given.Explanation), maxDetail)
		add := func(name string, value json.RawMessage) {
			if !isAbsent(value) {
				scores = append(scores, newScore(name, plain(value), explanation))
			}
		}
		switch {
		case given.scorerBroke():
			detail := "the scorer " + scorer + " failed: " + cmp.Or(explanation, plain(given.Reason))
			scores = append(scores, score{name: scorer, detail: detail, faulty: true})
		case given.modelFailed():
			scores = append(scores, score{name: scorer, detail: cmp.Or(explanation, plain(given.Reason))})
		case bytes.HasPrefix(given.Value, []byte("{")):
			eachMember(given.Value, func(key string, value json.RawMessage) { add(scorer+"."+key, value) })
		default:
			add(scorer, given.Value)
		}
	})
	return scores
}

func newScore(name, value, explanation string) score {
	detail := "scored " + text.Clip(value, maxLabel)
	if explanation != "" {
		detail += ": " + explanation
	}
	return score{name: name, detail: detail, value: grade(value)}
}

// grade reads a value as Inspect's own metrics do.
func grade(word string) float64 {
	switch lower := strings.ToLower(word); {
	case word == "C" || lower == "true" || lower == "yes":
		return 1
	case word == "P":
		return 0.5
	case word == "I" || word == "N" || lower == "false" || lower == "no":
		return 0
	}
	if value, err := strconv.ParseFloat(word, 64); err == nil && !math.IsNaN(value) {
		return value
	}
	return math.Inf(1)
}

// judge gives the samples the verdicts of the chosen scorer, or else of the
// first whose values are all grades. Only full credit passes. Without such a scorer it leaves them unjudged.
func judge(tool string, samples []scoredSample, choice string) error {
	names, graded := scorers(samples)
	switch {
	case choice != "" && !slices.Contains(names, choice):
		return errUnknown("scorer", choice, names)
	case choice != "" && !slices.Contains(graded, choice):
		return fmt.Errorf("the scorer %s gives values other than C, I or 0 to 1, which are no pass or fail; "+
			"choose another, or leave it out and add --suite", text.Quote(choice))
	case choice == "" && len(graded) > 0:
		choice = graded[0]
	}
	keepNumbers(samples, choice)
	for i := range samples {
		s := &samples[i]
		found := slices.IndexFunc(s.scores, func(c score) bool { return c.name == choice })
		if found < 0 || choice == "" {
			if choice != "" || s.Reply == nil {
				s.Error = cmp.Or(s.Error, tool+" gave the sample no score")
			}
			continue
		}
		given := s.scores[found]
		if given.faulty {
			s.Error = cmp.Or(s.Error, given.detail)
			continue
		}
		s.Error = ""
		s.Pass = new(given.value == 1)
		if !*s.Pass {
			s.Failed = []Failure{{choice, given.detail}}
		}
	}
	return nil
}

// keepNumbers gives the samples their scorers' numbers as scores. It leaves out
// the one that gives the verdict if that says no more than pass or fail.
func keepNumbers(samples []scoredSample, verdict string) {
	isPartial := func(c score) bool { return c.name == verdict && c.value > 0 && c.value < 1 }
	hasPartial := slices.ContainsFunc(samples, func(s scoredSample) bool {
		return slices.ContainsFunc(s.scores, isPartial)
	})
	for i := range samples {
		for _, c := range samples[i].scores {
			if !c.faulty && !math.IsInf(c.value, 0) && (c.name != verdict || hasPartial) {
				samples[i].setScore(c.name, c.value)
			}
		}
	}
}

func (s *Sample) setScore(name string, value float64) {
	if s.Scores == nil {
		s.Scores = map[string]float64{}
	}
	s.Scores[ScoreName(name)] = value
}

// ScoreName returns the name under which a file's score is kept: its own, unless a built-in measure has that.
func ScoreName(name string) string {
	if measures.BuiltIn(name) {
		return name + "_score"
	}
	return text.Line(text.Clip(name, maxLabel))
}

// lowerIsBetterIn names the scores of which that is true.
func lowerIsBetterIn(samples []scoredSample) (names []string) {
	for _, s := range samples {
		for _, c := range s.scores {
			if c.lowerIsBetter && !slices.Contains(names, ScoreName(c.name)) {
				names = append(names, ScoreName(c.name))
			}
		}
	}
	return names
}

// scorers returns all the scorers' names in order, and those that give only grades.
func scorers(samples []scoredSample) (names, graded []string) {
	// A sample may lack a score, so the fullest gives the order.
	fullest := slices.MaxFunc(samples, func(a, b scoredSample) int { return a.soundScores() - b.soundScores() })
	isGraded := map[string]bool{}
	note := func(scores []score) {
		for _, c := range scores {
			if _, seen := isGraded[c.name]; !seen {
				isGraded[c.name] = true
				names = append(names, c.name)
			}
			if c.value < 0 || c.value > 1 || c.lowerIsBetter {
				isGraded[c.name] = false
			}
		}
	}
	note(fullest.scores)
	for _, s := range samples {
		note(s.scores)
	}
	return names, slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !isGraded[name] })
}

func (s scoredSample) soundScores() (count int) {
	for _, c := range s.scores {
		if !c.faulty {
			count++
		}
	}
	return count
}
