package approve_test

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

func TestATargetIsApprovedOnlyOnItsOwnSamples(t *testing.T) {
	const targets = "provider: openai\ntargets: {p: {model: a}, q: {model: b}}"
	q := []string{"q"}
	p := newProject(t, targets+runtest.TestsYAML(1, runtest.WantsGood))
	p.approve(driftstat.Options{Target: runtest.Pattern("")})
	p.approve(driftstat.Options{Target: runtest.Coin(1, runtest.Always(0.5)), Targets: q, Log: "q.jsonl"})
	for _, add := range []bool{false, true} {
		_, err := p.tryApprove(driftstat.Options{From: "q.jsonl", Add: add})
		runtest.WantError(t, err, "add --target q")
	}
	if a := p.approve(driftstat.Options{From: "q.jsonl", Targets: q}); !a.OK() {
		t.Error(a.Reason)
	}

	p.edit(targets + runtest.TestsYAML(1, "assert: [{contains: better}]"))
	_, err := p.tryNight(driftstat.Options{Target: runtest.Pattern(""), Targets: q})
	runtest.WantError(t, err, "approve suite.yaml --new --target q")
}

func TestOnlyAnotherJudgeOrRubricIsPaidFor(t *testing.T) {
	service := new(runtest.BillingService)
	server := httptest.NewServer(service)
	defer server.Close()
	t.Setenv("OPENAI_BASE_URL", server.URL)
	t.Setenv("OPENAI_API_KEY", "none")
	tests := func(more string) string {
		return "\ndefaults: {samples: 5}" + runtest.TestsYAML(1, "assert: [{rubric: Is it polite}"+more+"]")
	}
	p := newProject(t, "provider: openai\nmodel: judge"+tests(""))
	// beyond counts the verdicts that were not on an answer drawn just now.
	beyond := func(do func()) int64 {
		answers, verdicts := service.Answers.Load(), service.Verdicts.Load()
		do()
		return service.Verdicts.Load() - verdicts - (service.Answers.Load() - answers)
	}
	var last *result.Result
	night := func() { last = p.night(driftstat.Options{}) }

	p.approve(driftstat.Options{})
	p.edit("provider: openai\nmodel: judge-2" + tests(""))
	if night(); runtest.Warned(last.Warnings, "stale_approval") != "" {
		t.Errorf("another target that judges itself: %v", last.Warnings)
	}

	p.edit("provider: openai\nmodel: bot\njudge: {model: judge}" + tests(""))
	p.approve(driftstat.Options{})
	p.edit("provider: openai\nmodel: bot\njudge: {model: judge}" + tests(", {not_empty: true}"))
	if calls := beyond(night); calls != 0 {
		t.Errorf("a check beside the rubric took %d verdicts", calls)
	}

	p.edit("provider: openai\nmodel: bot\njudge: {model: judge-2}" + tests(""))
	if calls := beyond(night); calls != 6 || !strings.Contains(runtest.Warned(last.Warnings, "stale_approval"), "6 calls") {
		t.Errorf("another judge took %d verdicts: %v", calls, last.Warnings)
	}
	_, err := p.tryNight(driftstat.Options{Shard: "1/2"})
	runtest.WantError(t, err, "driftstat approve suite.yaml --from approved")
	if calls := beyond(func() { p.approve(driftstat.Options{From: "latest", Add: true}) }); calls != 0 {
		t.Errorf("adding took %d verdicts", calls)
	}
	p.wantApproved("c0 6/6")

	if calls := beyond(func() { p.approve(driftstat.Options{From: "approved"}) }); calls != 6 {
		t.Errorf("renewing took %d verdicts", calls)
	}
	if calls := beyond(night); calls != 0 {
		t.Errorf("once stored, it took %d verdicts", calls)
	}
	p.wantHeld(last)
}

func TestAnotherContextIsAnotherCheck(t *testing.T) {
	suite := func(context string) string {
		return runtest.TestsYAML(1, "context: "+context+", assert: [{numbers_grounded: true}]")
	}
	night := driftstat.Options{Target: &runtest.Scripted{Answer: func(r sampler.Request) string {
		return map[bool]string{true: "14 days", false: "30 days"}[r.Index%10 == 0]
	}}}
	p := newProject(t, suite("14 or 30 days"))
	p.approve(night)
	p.wantApproved("c0 60/60")
	p.edit(suite("30 days"))
	p.wantHeldTo(night, "c0 54/60")
	p.approve(driftstat.Options{From: "approved"})
	p.wantApproved("c0 54/60")
	p.wantHeld(p.night(night))
}

func TestAddPoolsNoOtherModel(t *testing.T) {
	servedBy := func(model string) driftstat.Options {
		return driftstat.Options{Target: targetFunc(func(sampler.Request) sampler.Reply {
			return sampler.Reply{Output: "good", Model: model}
		})}
	}
	p := newProject(t, runtest.TestsYAML(1, runtest.WantsGood))
	p.approve(servedBy("bot-01"))
	p.night(servedBy("trial"))
	if a := p.approve(driftstat.Options{From: "latest", Add: true}); !strings.Contains(a.Cases[0].Reason, "another model") {
		t.Errorf("got %+v", a.Cases[0])
	}
	p.wantApproved("c0 60/60")
	p.night(servedBy("bot-01"))
	p.approve(driftstat.Options{From: "latest", Add: true})
	p.wantApproved("c0 78/78")
}
