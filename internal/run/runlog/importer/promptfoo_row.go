package importer

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"math"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/sampler"
)

// A promptfooRow is one repeat of one test, for one provider and prompt. In
// versions 1 and 2 of the format it has Vars, but no TestCase and no indexes.
type promptfooRow struct {
	TestIdx, PromptIdx *int
	Provider           struct{ ID, Label string }
	Prompt             struct{ Label, Display string }
	TestCase           *promptfooTestCase
	Vars               map[string]any
	Response           struct {
		Output, Error json.RawMessage
		Cached        bool
		FinishReason  string
	}
	Cost, LatencyMS json.RawMessage
	Success         *bool
	FailureReason   int
	Error           json.RawMessage
	GradingResult   *promptfooGrade
	// NamedScores has a number for each assertion that names a metric.
	NamedScores json.RawMessage
}

type promptfooTestCase struct {
	Description json.RawMessage
	Vars        map[string]any
	Assert      any
}

// promptfooError is the failureReason of a row whose provider or assertion threw.
const promptfooError = 2

// A promptfooGrade is the result of a test, a set of assertions or one assertion.
type promptfooGrade struct {
	Pass      bool
	Score     json.RawMessage
	Reason    json.RawMessage
	Metadata  json.RawMessage
	Assertion *struct {
		Type, Metric string
		Value        json.RawMessage
	}
	ComponentResults []promptfooGrade
}

// shortCircuit matches a failed assertion that PROMPTFOO_SHORT_CIRCUIT_TEST_FAILURES made an exception.
var shortCircuit = lazy.Regexp(`^Error: (Expected output |Custom function returned false)`)

func (row *promptfooRow) sample() Sample {
	var s Sample
	if !row.Response.Cached {
		s.CostUSD = measure(row.Cost, 1)
		s.LatencyMS = measure(row.LatencyMS, 1)
	}
	eachMember(row.NamedScores, func(name string, value json.RawMessage) {
		if number := grade(plain(value)); !math.IsInf(number, 0) {
			s.setScore(name, number)
		}
	})
	output := row.Response.Output
	answered := len(output) > 0 && string(output) != "null"
	if answered {
		s.Reply = &sampler.Reply{Output: plain(output), Finish: row.Response.FinishReason}
	}
	message := text.Clip(plain(row.Error), maxDetail)
	threw := row.FailureReason == promptfooError
	// Before failureReason existed, an error was a row that was never graded.
	ungraded := !*row.Success && row.GradingResult == nil
	providerFailed := ungraded && plain(row.Response.Error) != ""
	switch {
	case ungraded && !threw && message == "No output":
		// The model answered with nothing, which promptfoo counts as a failure too.
		s.Reply = &sampler.Reply{Finish: row.Response.FinishReason}
		return failed(s, Failure{"promptfoo's grade", message})
	case ungraded && !providerFailed && shortCircuit().MatchString(message):
		reason, _, _ := strings.Cut(message, "\n")
		return failed(s, Failure{"promptfoo's grade", reason})
	case threw || providerFailed || ungraded && !answered:
		if plain(row.Response.Error) != "" {
			s.Reply = nil
		}
		s.Error = cmp.Or(message, "promptfoo recorded an error")
		return s
	case *row.Success || ungraded:
		s.Pass = row.Success
		return s
	}
	failures, fault := row.GradingResult.causes()
	if len(failures) == 0 && fault != "" {
		s.Error = "promptfoo's grader failed: " + fault
		return s
	}
	if len(failures) == 0 {
		failures = []Failure{{"promptfoo's grade", row.GradingResult.reason()}}
	}
	return failed(s, failures...)
}

func failed(s Sample, failures ...Failure) Sample {
	s.Pass = new(false)
	s.Failed = failures
	return s
}

func (g *promptfooGrade) reason() string { return text.Clip(plain(g.Reason), maxDetail) }

// causes says why a grade is a failure: the assertions that really failed, and
// the fault of a grader that broke down, if one did.
func (g *promptfooGrade) causes() (failures []Failure, fault string) {
	if g.graderBroke() && len(g.ComponentResults) == 0 {
		return nil, cmp.Or(g.reason(), "no reason given")
	}
	if len(g.ComponentResults) == 0 {
		return []Failure{g.failure()}, ""
	}
	for i := 0; i < len(g.ComponentResults); i++ {
		part := &g.ComponentResults[i]
		// The members of a set stand inside it, and again after it.
		if startsWithSame(g.ComponentResults[i+1:], part.ComponentResults) {
			i += len(part.ComponentResults)
		}
		if part.Pass {
			continue
		}
		more, partFault := part.causes()
		if len(more) == 0 && partFault == "" {
			more = []Failure{part.failure()}
		}
		failures = append(failures, more...)
		fault = cmp.Or(fault, partFault)
	}
	return failures, fault
}

func startsWithSame(grades, start []promptfooGrade) bool {
	same := func(a, b promptfooGrade) bool { return a.Pass == b.Pass && string(a.Reason) == string(b.Reason) }
	return len(grades) >= len(start) && slices.EqualFunc(grades[:len(start)], start, same)
}

func (g *promptfooGrade) failure() Failure {
	a := g.Assertion
	if a == nil {
		return Failure{"promptfoo's grade", g.reason()}
	}
	check := strings.TrimSuffix(a.Type+": "+plain(a.Value), ": ")
	return Failure{text.Clip(cmp.Or(a.Metric, check), maxLabel), g.reason()}
}

// Releases from before metadata.graderError show a grader's fault only in these reasons.
var (
	unreadableGrade = lazy.Regexp(`^(Could not extract JSON from \S+ response|\S+ produced malformed response)`)
	graderCallFault = lazy.Regexp(`^(API (call |response )?error|No output$)`)
	// gradedByModel matches the types of assertion that call a model.
	gradedByModel = lazy.Regexp(`rubric|model-graded|factuality|g-eval|similar|relevance|context-|redteam`)
)

func (g *promptfooGrade) graderBroke() bool {
	var metadata struct{ GraderError bool }
	_ = json.Unmarshal(g.Metadata, &metadata) // an assertion may put anything there
	if metadata.GraderError || unreadableGrade().MatchString(g.reason()) {
		return true
	}
	callsModel := g.Assertion != nil && gradedByModel().MatchString(g.Assertion.Type)
	return callsModel && graderCallFault().MatchString(g.reason())
}

// passedUnchecked reports a pass that nothing vouches for. promptfoo passes a
// test with no assertion, and a rubric whose grader gave a score but no verdict.
func (row *promptfooRow) passedUnchecked() bool {
	g := row.GradingResult
	if !*row.Success || g == nil {
		return false
	}
	return g.reason() == "No assertions" || slices.ContainsFunc(g.ComponentResults, func(part promptfooGrade) bool {
		return part.Pass && string(part.Score) == "0" && part.Assertion != nil && part.Assertion.Type == "llm-rubric"
	})
}

// digest identifies the assertions that a test was graded by.
func (g *promptfooGrade) digest() [sha256.Size]byte {
	var checks []string
	for i := range g.ComponentResults {
		checks = append(checks, g.ComponentResults[i].failure().Check)
	}
	slices.Sort(checks)
	return sha256.Sum256([]byte(strings.Join(checks, "\n")))
}
