package approve_test

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/sampler"
)

// staleness runs a night, and returns its warning about a stale approval.
func (p *project) staleness(o driftstat.Options) string {
	p.Helper()
	return runtest.Warned(p.night(o).Warnings, "stale_approval")
}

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

	p.edit(targets + runtest.TestsYAML(1, "assert: [{contains: goo}]"))
	got := p.staleness(driftstat.Options{Target: runtest.Pattern(""), Targets: q})
	if !strings.Contains(got, "approve suite.yaml --target q --from approved") {
		t.Errorf("the warning is %q", got)
	}
}

func TestAnotherJudgeMakesAnApprovalStaleButAnotherTargetDoesNot(t *testing.T) {
	service := new(runtest.BillingService)
	server := httptest.NewServer(service)
	defer server.Close()
	t.Setenv("OPENAI_BASE_URL", server.URL)
	t.Setenv("OPENAI_API_KEY", "none")
	tests := "\ndefaults: {samples: 5}" + runtest.TestsYAML(1, "assert: [{rubric: Is it polite}]")

	p := newProject(t, "provider: openai\nmodel: judge"+tests)
	p.approve(driftstat.Options{})
	p.edit("provider: openai\nmodel: judge-2" + tests)
	p.wantHeld(p.night(driftstat.Options{}))

	p.edit("provider: openai\nmodel: bot\njudge: {model: judge}" + tests)
	p.approve(driftstat.Options{})
	p.wantHeld(p.night(driftstat.Options{}))
	p.edit("provider: openai\nmodel: bot\njudge: {model: judge-2}" + tests)
	if got := p.staleness(driftstat.Options{}); !strings.Contains(got, "--from approved") {
		t.Errorf("the warning is %q", got)
	}
	p.approve(driftstat.Options{From: "latest", Add: true})
	p.wantApproved("c0 6/6")

	answers, verdicts := service.Answers.Load(), service.Verdicts.Load()
	p.approve(driftstat.Options{From: "approved"})
	if service.Answers.Load() != answers || service.Verdicts.Load() != verdicts+6 {
		t.Errorf("renewing took %d answers and %d verdicts", service.Answers.Load()-answers, service.Verdicts.Load()-verdicts)
	}
	p.wantHeld(p.night(driftstat.Options{}))
}

func TestAnotherContextMakesAnApprovalStale(t *testing.T) {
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
	if p.staleness(night) == "" {
		t.Error("the approval stands")
	}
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
