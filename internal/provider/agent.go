package provider

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/driftstat/driftstat/internal/call/httpcall"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/sampler"
)

// The providers agent and echo stand in for a curl and jq test harness. They give
// the very text that it would, so that its golden files still match.

// Echo is the provider that answers offline, with the prompt.
const Echo = "echo"

// agentSeed is the seed of an agent whose suite sets none.
const agentSeed int64 = 42

type agentRequest struct {
	Prompt      string  `json:"prompt"`
	Temperature float64 `json:"temperature"`
	MaxTokens   int     `json:"max_tokens"`
	Seed        int64   `json:"seed"`
}

type agentTarget struct{ application }

func newAgentConfig() config {
	return &agentTarget{application{endpoint: newEndpoint("", http.Header{})}}
}

func (t *agentTarget) fields() node.Fields {
	return t.format.fields().With(node.Fields{"url": urlField(&t.url), "headers": headersField(t.header)})
}

func (t *agentTarget) open(o opening) (sampler.Target, error) { return t, t.prepare(o, "AGENT_URL") }

func (t *agentTarget) Draw(ctx context.Context, r sampler.Request) (sampler.Reply, error) {
	request, err := httpcall.NewRequest(ctx, http.MethodPost, t.url, t.header, agentRequest{
		Prompt:      transcript(r),
		Temperature: *cmp.Or(r.Temperature, new(0.0)),
		MaxTokens:   cmp.Or(r.MaxTokens, 256),
		Seed:        *cmp.Or(r.Seed, new(agentSeed+int64(r.Index))),
	})
	if err != nil {
		return sampler.Reply{}, err
	}
	return t.call(request, nil, func(raw []byte) (sampler.Reply, error) { return t.read(raw, t.cases[r.Case]) })
}

func (t *agentTarget) read(raw []byte, c *suite.Case) (sampler.Reply, error) {
	e, err := openEnvelope(raw, t.format.answer)
	if err != nil {
		return sampler.Reply{}, err
	}
	reply, err := e.replyFor(c, t.format.context)
	// jq indents an answer that is not a string, and the shell drops final newlines.
	var indented bytes.Buffer
	if reply.Output == string(e.answer) && json.Indent(&indented, e.answer, "", "  ") == nil {
		reply.Output = indented.String()
	}
	reply.Output = strings.TrimRight(reply.Output, "\n")
	return reply, err
}

type echoConfig struct{}

func (echoConfig) fields() node.Fields { return node.Fields{} }

func (echoConfig) open(opening) (sampler.Target, error) {
	// Like tr, it knows only the letters of ASCII.
	lower := func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}
	return sampler.TargetFunc(func(_ context.Context, r sampler.Request) (sampler.Reply, error) {
		prompt := strings.TrimRight(r.Prompt(), "\n")
		return sampler.Reply{Output: "stub: " + strings.Map(lower, prompt), CostUSD: new(0.0)}, nil
	}), nil
}
