package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/aws/smithy-go/eventstream"

	"github.com/driftstat/driftstat/internal/provider"
	"github.com/driftstat/driftstat/internal/testenv"
	"github.com/driftstat/driftstat/result"
)

// Every target below answers by repeating its prompt, so the case "fine" always passes and "broken" never does.
const (
	goodPrompt = "a good answer, and one long enough to stay near its golden"
	twoCases   = servedEmbedder + `
defaults: {samples: 8, min_pass_rate: 0.5, assert: [contains: good]}
tests:
  - {name: fine, prompt: "` + goodPrompt + `", golden: "` + goodPrompt + `"}
  - {name: broken, prompt: bad}
`
)

// A setUp is one way to use a provider.
type setUp struct{ name, provider, keys string }

var setUps = []setUp{
	{"agent", "agent", "config: {url: '${SERVER}/text'}"},
	{"anthropic", "anthropic", "model: claude-sonnet-4-6\nconfig: {base_url: '${SERVER}'}"},
	{"bedrock", "bedrock", "config: {agent_id: AGENT, agent_alias_id: ALIAS}"},
	{"command", "command", "config: {command: [cat]}"},
	{"command with JSON", "command", "config: {command: [cat], input: json, output: json, response_path: prompt}"},
	{"copilot-studio", "copilot-studio", "config: {base_url: '${AGENTS}', secret: '${SECRET}', quiet: 1, poll: 1}"},
	{"echo", "echo", ""},
	{"http", "http", "config: {url: '${SERVER}/nested', body: {prompt: '{{prompt}}'}, response_path: output.text}"},
	{"node", "node", "config: {function: app.mjs:repeat}"},
	{"python", "python", "config: {function: app:repeat}"},
	{"openai", "openai", "model: gpt-4o"},
	{"replay", "replay", "model: first\nconfig: {path: .}"},
}

// hostedAgents stands in for Bedrock's InvokeAgent and for Direct Line.
func hostedAgents() http.Handler {
	mux := http.NewServeMux()
	invoke := "POST /agents/AGENT/agentAliases/ALIAS/sessions/{id}/text"
	mux.HandleFunc(invoke, func(w http.ResponseWriter, r *http.Request) {
		var request struct{ InputText string }
		_ = json.NewDecoder(r.Body).Decode(&request)
		var chunk eventstream.Message
		chunk.Payload, _ = json.Marshal(object{"bytes": []byte(request.InputText)})
		chunk.Headers.Set(":message-type", eventstream.StringValue("event"))
		chunk.Headers.Set(":event-type", eventstream.StringValue("chunk"))
		w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
		_ = eventstream.NewEncoder().Encode(w, chunk)
	})

	var mu sync.Mutex
	activities := map[string][]object{}
	directLine := func(pattern string, answer func(conversation string, r *http.Request) object) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(answer(r.PathValue("id"), r))
		})
	}
	directLine("POST /conversations", func(string, *http.Request) object {
		id := fmt.Sprint("c", len(activities))
		activities[id] = nil
		return object{"conversationId": id}
	})
	directLine("POST /conversations/{id}/activities", func(id string, r *http.Request) object {
		var asked object
		_ = json.NewDecoder(r.Body).Decode(&asked)
		asked["id"] = id + "|0"
		bot := object{"id": "bot", "role": "bot"}
		answer := object{"id": id + "|1", "type": "message", "from": bot, "replyToId": asked["id"], "text": asked["text"]}
		activities[id] = []object{asked, answer}
		return object{"id": asked["id"]}
	})
	directLine("GET /conversations/{id}/activities", func(id string, r *http.Request) object {
		if r.FormValue("watermark") != "" {
			return object{"activities": []object{}, "watermark": "2"}
		}
		return object{"activities": activities[id], "watermark": "2"}
	})
	return mux
}

func (s setUp) project(t *testing.T) *project {
	if program := map[string]string{"command": "cat", "python": "python3", "node": "node"}[s.provider]; program != "" {
		if _, err := exec.LookPath(program); err != nil {
			testenv.Missing(t, "%v", err)
		}
	}
	server := newStandIn(func(c call) string { return c.Prompt })
	agents := httptest.NewServer(hostedAgents())
	t.Cleanup(agents.Close)
	p := newProject(t, server)
	p.env = append(p.env, "SERVER="+server.URL, "AGENTS="+agents.URL, "SECRET=made-up-0123456789",
		"AWS_ENDPOINT_URL="+agents.URL, "AWS_EC2_METADATA_DISABLED=true",
		"AWS_ACCESS_KEY_ID=MADEUP", "AWS_SECRET_ACCESS_KEY=made-up-0123456789")
	suite := "provider: " + s.provider + "\n" + s.keys + "\n" + twoCases
	p.write("suite.yaml", suite)
	p.write("app.py", "def repeat(prompt): return prompt")
	p.write("app.mjs", "export const repeat = ({ prompt }) => prompt")
	p.write("other.yaml", strings.Replace(suite, "model: first", "model: second", 1))
	samples := `{"case": "fine", "output": "` + goodPrompt + `"}` + "\n" + `{"case": "broken", "output": "bad"}` + "\n"
	p.write("first.jsonl", strings.Repeat(samples, 8))
	p.write("second.jsonl", strings.Repeat(samples, 8))
	return p
}

// wantCases runs a command line, which must give the cases these verdicts and counts and no error.
func (p *project) wantCases(code int, line, want string) {
	p.Helper()
	r := p.result(code, strings.Fields(line)...)
	var got []string
	for _, c := range r.Cases {
		got = append(got, fmt.Sprintf("%s %d/%d", c.Verdict, c.Passes, c.Samples))
	}
	if strings.Join(got, ", ") != want || r.Summary.Errors > 0 {
		p.Errorf("%s: got %v and %d errors, want %s", line, got, r.Summary.Errors, want)
	}
}

const fixedCounts = "pass 8/8, fail 0/8"

// uses has what can be done with a provider. Each starts in a new project.
var uses = map[string]func(*project){
	"run": func(p *project) {
		p.wantCases(1, "run suite.yaml", "pass 1/1, fail 0/1")
		p.wantCases(0, "run suite.yaml --filter fine --snapshot-update", "pass 1/1")
		p.wantCases(0, "run suite.yaml --filter fine --snapshot", "pass 1/1")
	},
	"eval, report and history": func(p *project) {
		p.wantCases(1, "eval suite.yaml --fixed", fixedCounts)
		p.wantCases(1, "eval suite.yaml --fixed", fixedCounts)
		p.wantCases(1, "report latest", fixedCounts)
		p.wantCases(1, "report latest --suite suite.yaml", fixedCounts)
		h := decoded[result.History](p, p.run(0, "history", "--json"))
		if len(h.Nights) != 2 || len(h.Cases) != 2 {
			p.Errorf("history has %d nights and %d cases", len(h.Nights), len(h.Cases))
		}
	},
	"resume": func(p *project) {
		p.wantCases(1, "eval suite.yaml --fixed -j 1 --out whole.jsonl", fixedCounts)
		lines := slices.Collect(strings.Lines(p.read("whole.jsonl")))
		p.write("cut.jsonl", strings.Join(lines[:4], ""))
		p.wantCases(1, "eval --resume cut.jsonl", fixedCounts)
	},
	"shards and merge": func(p *project) {
		for _, shard := range []string{"1", "2"} {
			p.finish("eval", "suite.yaml", "--fixed", "--shard", shard+"/2", "--out", shard+".jsonl")
		}
		p.wantCases(1, "merge 1.jsonl 2.jsonl", fixedCounts)
	},
	"approve": func(p *project) {
		p.write("first.jsonl", strings.Repeat(p.read("first.jsonl"), 8))
		a := decoded[result.Approval](p, p.run(0, "approve", "suite.yaml", "--samples", "60", "--json"))
		if fine, broken := a.Cases[0], a.Cases[1]; fine.Passes != 60 || fine.Calibration == nil || !broken.Weak {
			p.Errorf("got %+v", a)
		}
		p.wantCases(0, "eval suite.yaml --fixed --samples 30", "pass 30/30, pass 0/30")
	},
	"calibrate": func(p *project) {
		o := p.run(0, "calibrate", "suite.yaml", "--filter", "fine", "--samples", "8", "--json")
		if c := decoded[result.Calibration](p, o).Cases[0]; c.Good != 8 || c.Bound == nil {
			p.Errorf("got %+v", c)
		}
		p.wantCases(1, "run suite.yaml", "pass 1/1, fail 0/1")
		r := p.result(1, "eval", "suite.yaml", "--fixed")
		if c := r.Cases[0]; c.Passes != 8 || c.Similarity.Source != "calibrated_case" {
			p.Errorf("after calibrating: %d passes and %+v", c.Passes, c.Similarity)
		}
	},
	"compare": func(p *project) {
		c := p.comparison(0, "compare", "suite.yaml", "other.yaml", "--fixed", "--margin", "0.5")
		for _, side := range []result.Side{c.Baseline, c.Candidate} {
			if side.Passes != 8 || side.Samples != 16 || side.Errors != 0 {
				p.Errorf("got %+v", side)
			}
		}
	},
	"plan": func(p *project) {
		f := decoded[result.Forecast](p, p.run(0, "plan", "suite.yaml", "--json"))
		if f.Cases != 2 || f.MaxCalls != 112 {
			p.Errorf("got %+v", f)
		}
	},
}

func TestEveryProviderWorksUnderEveryCommand(t *testing.T) {
	t.Parallel()
	for _, name := range provider.Names() {
		if !slices.ContainsFunc(setUps, func(s setUp) bool { return s.provider == name }) {
			t.Errorf("add the provider %s to setUps", name)
		}
	}
	for _, s := range setUps {
		for name, use := range uses {
			t.Run(s.name+"/"+name, func(t *testing.T) {
				if s.name != "openai" && name != "run" && name != "resume" {
					testenv.OnlyInCI(t, "tries every command on every provider")
				}
				use(s.project(t))
			})
		}
	}
}
