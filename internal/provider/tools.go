package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/driftstat/driftstat/internal/agent/trajectory"
	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/provider/price"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/sampler"
)

// A chatModel can be offered tools.
type chatModel interface {
	// turn asks for the model's next reply. Beside an error, the turn holds what was billed.
	turn(ctx context.Context, q question) (turn, error)
}

// A question is a request, with the tools on offer and the model's turns so far.
type question struct {
	sampler.Request
	tools   []suite.Tool
	earlier []turn
	// cache asks the service to cache the prompt.
	cache bool
}

// A turn is one reply. The loop fills in its steps' results.
type turn struct {
	sampler.Reply
	// callIDs are those of the steps that await a result.
	callIDs []string
	// echo is the reply as the service wants it back: messages, or items.
	echo []any
	// paused marks a reply that the model will continue when it is sent back.
	paused bool
	// failed marks a turn that ended in an error, and counts only for its cost.
	failed bool
}

// mostPauses bounds how often one sample's reply is continued.
const mostPauses = 20

// A toolLoop answers a model's tool calls with the case's canned results, until it stops calling.
type toolLoop struct {
	model chatModel
	cases map[string]*suite.Case
	cache bool
	// cost prices one turn. A long prompt costs more a token, so the sum of the turns' tokens would not do.
	cost func(sampler.Reply) *float64
	// unfinished keeps, by sampleKey, the turns that are paid for while a retry waits.
	unfinished sync.Map
}

func (o opening) toolLoop(model chatModel) *toolLoop {
	return &toolLoop{
		model: &tolerantModel{model: model}, cases: o.cases, cache: CachesPrompts(o.service),
		cost: func(reply sampler.Reply) *float64 { return o.suite.Prices.Cost(reply, o.model) },
	}
}

// A sampleKey names one request. The turns of a conversation differ in their number of messages.
type sampleKey struct {
	name            string
	index, messages int
}

func (l *toolLoop) Draw(ctx context.Context, r sampler.Request) (sampler.Reply, error) {
	q := question{Request: r, cache: l.cache}
	room := 0
	key := sampleKey{r.Case, r.Index, len(r.Messages)}
	c := l.cases[r.Case]
	if c != nil {
		kept, _ := l.unfinished.LoadAndDelete(key)
		q.earlier, _ = kept.([]turn)
		q.tools = c.Tools
	}
	if len(q.tools) > 0 {
		room = c.ToolCalls() - len(joinTurns(q.earlier).Steps)
	}
	for pauses := 0; pauses <= mostPauses; {
		start := time.Now()
		t, err := l.model.turn(ctx, q)
		if len(q.earlier) == 0 && (err != nil || len(q.tools) == 0 && !t.paused) {
			return t.Reply, err
		}
		t.CostUSD = l.cost(t.Reply)
		if err != nil {
			t.failed = true
			q.earlier = append(q.earlier, t)
			if c != nil && fault.KindOf(err) != fault.Permanent {
				l.unfinished.Store(key, q.earlier)
			}
			return joinTurns(q.earlier), err
		}
		t.Latency = time.Since(start)
		if t.paused {
			pauses++
			q.earlier = append(q.earlier, t)
			continue
		}
		status := runTools(q.tools, &t, room)
		q.earlier = append(q.earlier, t)
		if len(q.tools) == 0 || status != "" {
			return finishedLoop(q, status), nil
		}
		room -= len(t.Steps)
	}
	return joinTurns(q.earlier), fmt.Errorf("the model paused its turn %d times without ending it", mostPauses+1)
}

// runTools answers a turn's calls, up to room of them. It returns the loop's status if the turn ends it.
func runTools(tools []suite.Tool, t *turn, room int) (status string) {
	switch {
	case len(tools) == 0:
		return ""
	case t.ModelFailure != "":
		return statusError
	case len(t.Steps) == 0:
		return trajectory.Success
	}
	// A call past the limit gets no result, but checks must still see it.
	for i := range min(len(t.Steps), room) {
		t.Steps[i].Result = answer(tools, t.Steps[i])
	}
	if len(t.Steps) > room {
		return trajectory.Timeout
	}
	return ""
}

// statusError is the status of an agent that ended in a failure.
const statusError = "error"

func finishedLoop(q question, status string) sampler.Reply {
	whole := joinTurns(q.earlier)
	whole.Status = status
	if whole.Calls == 1 {
		whole.Calls = 0
	}
	return whole
}

// joinTurns returns the last turn's answer, with the steps, reasoning, time, tokens and cost of all.
func joinTurns(turns []turn) sampler.Reply {
	var whole sampler.Reply
	var cost float64
	var unfinished string
	counted, priced := true, len(turns) > 0
	for _, t := range turns {
		whole.Usage = price.AddUsage(whole.Usage, t.Usage)
		if t.CostUSD != nil {
			cost += *t.CostUSD
		}
		if t.failed {
			continue
		}
		counted = counted && t.Usage != nil
		priced = priced && t.CostUSD != nil
		whole.Output = afterBreak(unfinished, t.Output)
		unfinished = ""
		if t.paused {
			unfinished = whole.Output
		}
		whole.Finish = t.Finish
		whole.ModelFailure = t.ModelFailure
		whole.Model = t.Model
		whole.Tier = t.Tier
		whole.ID = t.ID
		whole.Steps = append(whole.Steps, t.Steps...)
		whole.Reasoning = paragraphs(whole.Reasoning, t.Reasoning)
		whole.Latency += t.Latency
		whole.Calls++
	}
	if !counted {
		whole.Usage = nil
	}
	if priced {
		whole.CostUSD = &cost
	}
	return whole
}

// answer tells the model of a bad call as a real tool would, so that it may recover.
func answer(tools []suite.Tool, step sampler.Step) string {
	var arguments map[string]json.RawMessage
	if json.Unmarshal([]byte(cmp.Or(strings.TrimSpace(step.Arguments), "{}")), &arguments) != nil {
		return "error: the arguments are not a JSON object"
	}
	for _, tool := range tools {
		if tool.Name != step.Action {
			continue
		}
		for _, r := range tool.Results {
			if hasAll(arguments, r.When) {
				return r.Result
			}
		}
		return "error: there is no result for these arguments"
	}
	return fmt.Sprintf("error: there is no tool %s", text.Quote(step.Action))
}

// hasAll compares as text, so that 7 and "7" are the same.
func hasAll(arguments map[string]json.RawMessage, wanted map[string]string) bool {
	for name, value := range wanted {
		if arguments[name] == nil || canonical(text.OfJSON(arguments[name])) != canonical(value) {
			return false
		}
	}
	return true
}

// canonical evens out the spacing and the order of keys in a JSON list or object.
func canonical(value string) string {
	var parsed any
	nested := strings.HasPrefix(value, "{") || strings.HasPrefix(value, "[")
	if !nested || json.Unmarshal([]byte(value), &parsed) != nil {
		return value
	}
	return valueText(parsed)
}
