package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/result"
)

// everyNth is true for one in n of each case's samples.
func everyNth(n int, c call) bool { return c.Seed%n == n-1 }

func TestAnApplicationThatCrashesFails(t *testing.T) {
	server := newStandIn(perfect)
	server.setBefore(func(w http.ResponseWriter, c call) bool { return everyNth(3, c) && refuse(w, 500, "", "KeyError") })
	p := newProject(t, server)
	const tests = "\ntests: [{name: a, prompt: Hi, seed: 0, assert: [contains: good]}]"
	for _, head := range []string{
		"provider: http\nconfig: {url: '" + server.URL + "/output'}",
		"provider: command\nconfig: {command: [sh, -c, 'echo good; echo KeyError >&2; [ $((DRIFTSTAT_SEED % 3)) != 2 ]']}",
	} {
		p.write("suite.yaml", head+tests)
		r := p.result(1, "eval", "suite.yaml", "--fixed", "--samples", "30")
		failures, _ := json.Marshal(r.Cases[0].Failures)
		if r.Summary.Passes != 20 || r.Summary.Errors != 0 || r.Spend.Calls != 30 || !strings.Contains(string(failures), "KeyError") {
			t.Errorf("%s: %+v in %d calls; %s", head, r.Summary, r.Spend.Calls, failures)
		}
		if again := p.result(1, "report", r.Log); again.Summary.Passes != 20 || again.Summary.Samples != 30 {
			t.Errorf("%s: its log gives %+v", head, again.Summary)
		}

		p.write("suite.yaml", head+"\ndefaults: {on_error: redraw}"+tests)
		if s := p.result(3, "eval", "suite.yaml").Summary; s.Passes != s.Samples || s.Errors == 0 {
			t.Errorf("%s: with on_error: redraw, %+v", head, s)
		}
	}
}

func TestErrorsBeyondTheApprovedShareWithholdThePass(t *testing.T) {
	server := newStandIn(perfect)
	p := newProject(t, server)
	p.writeSuite("", 10, "")
	p.run(0, "approve", "suite.yaml")
	server.setBefore(func(w http.ResponseWriter, c call) bool { return everyNth(14, c) && refuse(w, 400, "", "too odd") })
	r := p.result(3, "eval", "suite.yaml")
	if r.Verdict != result.Inconclusive || !strings.Contains(r.Reason, "too odd") || !strings.Contains(r.Reason, "driftstat approve") {
		t.Errorf("%s: %s", r.Verdict, r.Reason)
	}
	p.run(3, "report", r.Log)
	p.run(0, "approve", "suite.yaml")
	p.run(0, "report", p.result(0, "eval", "suite.yaml").Log)
}

func TestAReplyFromACacheIsOneSample(t *testing.T) {
	server := newStandIn(perfect)
	server.setBefore(func(w http.ResponseWriter, c call) bool {
		return json.NewEncoder(w).Encode(chatReply(c.Prompt, "gpt-4o", "good")) == nil
	})
	p := newProject(t, server)
	p.writeSuite("", 3, "")
	r := p.result(3, "eval", "suite.yaml", "-j", "1")
	if r.Summary.Samples != 3 || !strings.Contains(r.Cases[0].Error, "response cache") || r.Spend.Tokens.Total() != 1100*r.Spend.Calls {
		t.Errorf("%+v, %+v", r.Summary, r.Spend)
	}
}

func TestTheLogHasTheFlexTimeoutAndNoAddress(t *testing.T) {
	server := newStandIn(perfect)
	p := newProject(t, server)
	for keys, timeout := range map[string]int{"": 900_000, "timeout: 120s": 120_000} {
		p.writeSuite(fmt.Sprintf("config: {base_url: %s/v1, extra_body: {service_tier: flex}}", server.URL), 1, keys)
		log := p.read(p.result(0, "run", "suite.yaml").Log)
		if !strings.Contains(log, fmt.Sprintf(`"timeout_ms":%d`, timeout)) || strings.Contains(log, server.URL) {
			t.Errorf("%q: %s", keys, log)
		}
	}
}

func TestVarsReachAnApplicationAndItsCheckAndAStreamIsTimed(t *testing.T) {
	server := newStandIn(perfect)
	server.setBefore(func(w http.ResponseWriter, c call) bool {
		w.Header().Set("Content-Type", "text/event-stream")
		_, err := fmt.Fprintf(w, "data: %s\n\ndata: [DONE]\n\n", c.Model)
		return err == nil
	})
	p := newProject(t, server)
	p.write("cases.csv", "tier\ngold\n")
	p.write("suite.yaml", "provider: http\nconfig: {url: "+server.URL+`, body: {model: "{{tier}}"}}
tests: cases.csv
defaults:
  assert: [equals: gold, command: [sh, -c, 'grep -q "\"vars\":{\"tier\":\"gold\"}" "$DRIFTSTAT_FACTS"']]`)
	if o := p.run(0, "run", "suite.yaml", "--json"); !strings.Contains(o.stdout, `"first_text"`) {
		t.Error(o.stdout)
	}
}
