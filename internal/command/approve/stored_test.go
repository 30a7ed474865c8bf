package approve_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

// clone leaves the project as a fresh clone has it, with no log.
func (p *project) clone() { runtest.Must(0, os.RemoveAll(".driftstat"))(p) }

func (p *project) file(name string) string { return string(runtest.Must(os.ReadFile(name))(p)) }

// wantHeldTo runs a night, and compares what it held the cases to with a list such as "c0 59/60".
func (p *project) wantHeldTo(o driftstat.Options, want string) *result.Result {
	p.Helper()
	r := p.night(o)
	var got []string
	for _, c := range r.Cases {
		if c.Approved != nil {
			got = append(got, fmt.Sprintf("%s %d/%d", c.Name, c.Approved.Passes, c.Approved.Samples))
		}
	}
	if strings.Join(got, ", ") != want {
		p.Errorf("the cases are held to %q; want %q", got, want)
	}
	return r
}

// numbered says "good 7" for sample 7, and "bad" for every tenth of c1.
func numbered() *runtest.Scripted {
	return &runtest.Scripted{Answer: func(r sampler.Request) string {
		if r.Case == "c1" && r.Index%10 == 9 {
			return "bad"
		}
		return fmt.Sprint("good ", r.Index)
	}}
}

func TestAChangedCheckNeedsNoCommandAndNoCallInAFreshClone(t *testing.T) {
	p := newProject(t, runtest.TestsYAML(2, runtest.WantsGood))
	p.approve(driftstat.Options{Target: numbered()})
	p.clone()
	committed := p.file("suite.baseline.json")
	for _, tt := range [][2]string{
		{runtest.WantsGood, "c0 60/60, c1 216/240"},
		// A require and a score move no rate, so all the samples still count.
		{runtest.WantsGood + ", require: [{not_empty: true}]", "c0 60/60, c1 216/240"},
		// Nothing says how the samples that are not stored would fare under another assert.
		{"assert: [{contains: good}, {not_empty: true}]", "c0 60/60, c1 54/60"},
		{"assert: [{contains: good}, {not_ends_with: '3'}]", "c0 54/60, c1 48/60"},
		{"assert: [{not_empty: true}]", "c0 60/60, c1 60/60"},
	} {
		p.edit(runtest.TestsYAML(2, tt[0]))
		target := numbered()
		r := p.wantHeldTo(driftstat.Options{Target: target, Samples: 20, Fixed: true}, tt[1])
		if r.Verdict == result.Fail || target.Calls.Load() != 40 || len(r.Warnings) > 0 {
			t.Errorf("%s: %s after %d calls: %v", tt[0], r.Reason, target.Calls.Load(), r.Warnings)
		}
	}
	if p.file("suite.baseline.json") != committed {
		t.Error("eval changed the baseline")
	}
}

func TestRenewingTakesAllTheSamplesIfTheLogIsHere(t *testing.T) {
	for want, inClone := range map[string]bool{"c0 54/60, c1 192/240": false, "c0 54/60, c1 48/60": true} {
		p := newProject(t, runtest.TestsYAML(2, runtest.WantsGood))
		p.approve(driftstat.Options{Target: numbered()})
		if inClone {
			p.clone()
		}
		p.edit(runtest.TestsYAML(2, "assert: [{contains: good}, {not_ends_with: '3'}]"))
		p.approve(driftstat.Options{From: "approved"})
		p.wantApproved(want)
		if again := p.approve(driftstat.Options{From: "approved"}); again.Reason != "There was nothing to change." {
			t.Errorf("a second time: %s", again.Reason)
		}
	}
}

func TestAChangedGoldenIsCalibratedFromTheStoredOutputs(t *testing.T) {
	p := newProject(t, "tests:\n- {name: a, prompt: p, golden: '1'}\n")
	target := spaced(0.65)
	p.approve(driftstat.Options{Target: target})
	p.clone()
	p.edit("tests:\n- {name: b, was: a, prompt: p, golden: '0.999'}\n")
	r := p.wantHeldTo(driftstat.Options{Target: target, Samples: 60, Fixed: true}, "b 59/60")
	if got := r.Cases[0].Similarity; r.Verdict != result.Pass || got.Source != "calibrated_case" || got.Threshold <= 0.65 {
		t.Errorf("%s: %+v", r.Reason, got)
	}
	p.approve(driftstat.Options{From: "approved"})
	p.wantApproved("b 59/60")
	stored := p.baseline()
	if stored.Cases["b"].Threshold != r.Cases[0].Similarity.Threshold || stored.Approvals["b"].Outputs.Measures()[0]["similarity"] <= 0.65 {
		t.Errorf("it stores %+v", stored.Cases["b"])
	}
}

func TestOldOutputsThatFailAChangedCaseRefuseTheRun(t *testing.T) {
	for changed, why := range map[string]string{
		"assert: [{contains: better}]":                         "most of its approved outputs fail it now",
		runtest.WantsGood + ", require: [{not_contains: '7'}]": "break a require now",
		"assert: [{matches: '[0-6]$'}], min_pass_rate: 0.9":    "below its min_pass_rate now",
	} {
		p := newProject(t, runtest.TestsYAML(1, runtest.WantsGood))
		p.approve(driftstat.Options{Target: numbered()})
		p.edit(runtest.TestsYAML(1, changed))
		better := runtest.Constant("good, better, 1")
		_, err := p.tryNight(driftstat.Options{Target: better})
		if runtest.WantError(t, err, "suite.yaml:", why, "driftstat approve suite.yaml --new"); better.Calls.Load() > 0 {
			t.Error("calls were made before the refusal")
		}
		p.approve(driftstat.Options{Target: better, New: true})
		p.wantHeldTo(driftstat.Options{Target: better}, "c0 60/60")
	}
}

func TestBannedTextAndSecretsAreNotStored(t *testing.T) {
	t.Setenv("CODE_WORD", "swordfish")
	suite := func(bans string) string {
		return "provider: command\nconfig: {command: [cat]}\nsecrets: [CODE_WORD]\ndefaults: {assert: [{contains_none: [" +
			bans + "]}]}\ntests: [{name: plain, prompt: fine}, {name: leak, prompt: 'the word is ${CODE_WORD}'}]"
	}
	p := newProject(t, suite("Globex"))
	target := &runtest.Scripted{Answer: func(r sampler.Request) string {
		switch {
		case r.Index%10 > 0:
			return "fine"
		case r.Case == "leak":
			return "the word is [redacted]"
		}
		return "try Globex instead"
	}}
	p.approve(driftstat.Options{Target: target, Samples: 60})
	p.wantApproved("leak 60/60, plain 54/60")
	if stored := p.file("suite.baseline.json"); strings.Contains(stored, "Globex") || strings.Contains(stored, "the word") {
		t.Errorf("the baseline is:\n%.1500s", stored)
	}
	if lengths := p.baseline().Approvals["plain"].Outputs.Measures(); len(lengths) != 60 || lengths[0]["length"] != 18 {
		t.Errorf("the measures are %v", lengths)
	}
	// What broke a ban is taken to break its edited form, and what held a secret cannot be told.
	p.edit(suite("Globex, Initech"))
	p.wantHeldTo(driftstat.Options{Target: target}, "plain 54/60, leak 54/54")
	p.edit(strings.Replace(suite("fine"), "contains_none", "contains_any", 1))
	p.wantHeldTo(driftstat.Options{Target: target}, "plain 54/60, leak 54/54")
}

func TestKeepOutputsFalseStoresCountsAndMeasuresOnly(t *testing.T) {
	p := newProject(t, runtest.TestsYAML(2, runtest.WantsGood))
	p.approve(driftstat.Options{Target: numbered()})
	p.edit("keep_outputs: false" + runtest.TestsYAML(2, runtest.WantsGood+", require: [{not_empty: true}]"))
	for _, o := range []driftstat.Options{{Prune: true}, {Target: numbered(), Filter: "c"}} {
		p.approve(o)
		if stored := p.file("suite.baseline.json"); strings.Contains(stored, "good") || !strings.Contains(stored, `"length"`) {
			t.Errorf("the baseline is:\n%.1500s", stored)
		}
		p.wantHeldTo(driftstat.Options{Target: numbered()}, "c0 60/60, c1 216/240")
	}
	p.clone()
	p.edit("keep_outputs: false" + runtest.TestsYAML(2, "assert: [{contains: goo}]"))
	_, err := p.tryNight(driftstat.Options{Target: numbered()})
	runtest.WantError(t, err, "stores no outputs", "--new")
}

func TestOnlyAShardsLogRepeatsTheApprovedOutputs(t *testing.T) {
	p := newProject(t, runtest.TestsYAML(2, runtest.WantsGood))
	p.approve(driftstat.Options{Target: numbered()})
	for shard, want := range map[string]bool{"": false, "1/2": true} {
		header, _, _ := strings.Cut(p.file(p.night(driftstat.Options{Target: numbered(), Shard: shard}).Log), "\n")
		if strings.Contains(header, "good 58") != want || !strings.Contains(header, `"length"`) {
			t.Errorf("the header of the shard %q is %.2000s", shard, header)
		}
	}
}

func TestManyLongOutputsStoreFewerSamplesOfEachCase(t *testing.T) {
	p := newProject(t, runtest.TestsYAML(10, runtest.WantsGood))
	long := &runtest.Scripted{Answer: func(r sampler.Request) string {
		return fmt.Sprint("good ", r.Index, strings.Repeat(" word", 5000))
	}}
	p.approve(driftstat.Options{Target: long, Log: os.DevNull})
	for name, a := range p.baseline().Approvals {
		if a.Samples != 60 || a.Outputs.Len() != 31 || a.Outputs.All()[30].Index != 30 {
			t.Errorf("%s stores %d of %d samples", name, a.Outputs.Len(), a.Samples)
		}
	}
	if files, _ := filepath.Glob("*"); len(p.file("suite.baseline.json")) > 10e6 || len(files) != 2 {
		t.Errorf("it wrote %v", files)
	}
}

func TestATestWithoutACheckIsApproved(t *testing.T) {
	p := newProject(t, "tests: [{name: a, prompt: p}]")
	p.approve(driftstat.Options{Target: numbered()})
	if p.wantApproved("a 60/60"); p.baseline().Approvals["a"].Outputs.Len() != 60 {
		t.Error("its outputs are not stored")
	}
}

func TestOutputsThatAFormerBanWithheldAreNoChangeOfWording(t *testing.T) {
	p := newProject(t, runtest.TestsYAML(3, "assert: [{not_contains: bad}]"))
	p.approve(driftstat.Options{Target: runtest.Coin(1, runtest.Always(0.7))})
	for _, checks := range []string{runtest.WantsGood, "assert: [{not_empty: true}, {not_contains: awful}]"} {
		p.edit(runtest.TestsYAML(3, checks))
		if r := p.night(driftstat.Options{Target: runtest.Coin(2, runtest.Always(0.7))}); r.Verdict != result.Pass {
			t.Errorf("%s: %s: %s", checks, r.Verdict, r.Reason)
		}
	}
}
