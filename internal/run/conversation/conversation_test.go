package conversation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/run/health"
	"github.com/driftstat/driftstat/internal/run/sampling"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/sampler"
)

func threeTurns() *suite.Case {
	return &suite.Case{
		Name:     "chat",
		Messages: []sampler.Message{{Role: "system", Content: "s"}, {Role: "user", Content: "a"}},
		Turns: []suite.Turn{
			{Prompt: "a", Goldens: []string{"A"}, Threshold: 0.5},
			{Prompt: "b", Require: []check.Spec{{Kind: "not_empty"}}},
			{Prompt: "c"},
		},
		Goldens:  []string{"C"},
		Settings: suite.Defaults(),
	}
}

func contents(messages []sampler.Message) string {
	var all []string
	for _, m := range messages {
		all = append(all, m.Content)
	}
	return strings.Join(all, " ")
}

// A model shouts each prompt back after a second, unless change alters that.
type model struct {
	provider string
	requests []sampler.Request
	change   func(call int, reply *sampler.Reply) error
}

func (m *model) Draw(ctx context.Context, r sampler.Request) (sampler.Reply, error) {
	m.requests = append(m.requests, r)
	reply := sampler.Reply{
		Output: strings.ToUpper(r.Prompt()), Usage: &sampler.Usage{Input: len(r.Messages), Output: 1}, CostUSD: new(0.25),
	}
	time.Sleep(time.Second)
	if m.change != nil {
		if err := m.change(len(m.requests), &reply); err != nil {
			return sampler.Reply{}, err
		}
	}
	return reply, ctx.Err()
}

// draw takes samples of threeTurns through the sampler, in fake time.
func draw(t *testing.T, m *model, count int) (samples []sampling.Sample) {
	c := threeTurns()
	target := Wrap(m, &suite.Suite{Target: suite.Service{Provider: m.provider}, Cases: []*suite.Case{c}}, &Journal{}, 0)
	synctest.Test(t, func(t *testing.T) {
		issued := 0
		err := sampling.Draw(t.Context(), sampling.Options{Partial: true, Limits: health.Limits{Concurrency: 1}}, func(context.Context) (sampling.Job, bool) {
			issued++
			return sampling.Job{Target: target, Request: c.Request(issued - 1), Timeout: c.Timeout(), Done: func(s sampling.Sample) error {
				samples = append(samples, s)
				return nil
			}}, issued <= count
		})
		if err != nil {
			t.Fatal(err)
		}
	})
	return samples
}

func TestEachReplyGoesIntoTheNextTurnAndTheTotalsAddUp(t *testing.T) {
	m := &model{}
	sample := draw(t, m, 2)[0]
	reply := sample.Reply
	got := fmt.Sprintln(reply.Output, len(reply.Turns), reply.Calls, reply.Usage.Input, *reply.CostUSD, sample.Latency)
	if got != "C 2 3 12 0.75 3s\n" || reply.Turns[0].Usage.Input != 2 {
		t.Errorf("got %s%+v", got, reply.Turns)
	}
	exchanges, err := Split(threeTurns(), reply)
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"s a", "s a A b", "s a A b B c"} {
		if contents(m.requests[i].Messages) != want || contents(exchanges[i].Messages) != want {
			t.Errorf("turn %d: sent %v, split as %v", i+1, m.requests[i].Messages, exchanges[i].Messages)
		}
	}
	if m.requests[0].Session != m.requests[2].Session || m.requests[0].Session == m.requests[3].Session {
		t.Errorf("each conversation needs one session of its own: %+v", m.requests)
	}
}

func TestARetryRepeatsOnlyItsOwnTurn(t *testing.T) {
	m := &model{change: func(call int, _ *sampler.Reply) error {
		if call == 2 {
			return sampler.Retryable(errors.New("502"))
		}
		return nil
	}}
	sample := draw(t, m, 1)[0]
	var prompts []string
	for _, r := range m.requests {
		prompts = append(prompts, r.Prompt())
	}
	if !slices.Equal(prompts, []string{"a", "b", "b", "c"}) || sample.Err != nil || *sample.Reply.CostUSD != 0.75 {
		t.Errorf("asked %v, got %+v", prompts, sample)
	}
}

func TestAnAgentThatMayHaveHeardATurnStartsOverInANewSession(t *testing.T) {
	m := &model{provider: "http", change: func(call int, _ *sampler.Reply) error {
		if call == 2 {
			return sampler.Retryable(errors.New("502"))
		}
		return nil
	}}
	sample := draw(t, m, 1)[0]
	if len(m.requests) != 5 || m.requests[2].Prompt() != "a" || m.requests[2].Session == m.requests[0].Session {
		t.Errorf("asked %+v", m.requests)
	}
	if len(sample.Discarded) != 1 || *sample.Discarded[0].CostUSD != 0.25 {
		t.Errorf("the first try's spend is lost: %+v", sample)
	}
}

func TestATimeoutNamesItsTurnAndKeepsWhatWasPaid(t *testing.T) {
	m := &model{change: func(call int, reply *sampler.Reply) error {
		if call == 2 {
			time.Sleep(threeTurns().Settings.Timeout())
			*reply = sampler.Reply{}
		}
		return nil
	}}
	sample := draw(t, m, 1)[0]
	if !errors.Is(sample.Err, context.DeadlineExceeded) || !strings.HasPrefix(sample.Err.Error(), "turn 2: no reply") {
		t.Errorf("got %v", sample.Err)
	}
	if *sample.Reply.CostUSD != 0.25 {
		t.Errorf("got %+v", sample.Reply)
	}
}

func TestAnEmptyReplyFailsTheConversationAtItsTurn(t *testing.T) {
	m := &model{change: func(call int, reply *sampler.Reply) error {
		if call == 2 {
			reply.Output = "\n"
		}
		return nil
	}}
	reply := draw(t, m, 1)[0].Reply
	exchanges, err := Split(threeTurns(), reply)
	if !strings.HasPrefix(reply.ModelFailure, "turn 2: the reply is empty") || len(exchanges) != 2 || err != nil {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestTheModelSeesItsOwnWordsAndTheLogDoesNot(t *testing.T) {
	m := &model{change: func(_ int, reply *sampler.Reply) error {
		reply.Unmasked = new(*reply)
		reply.Output = "***"
		reply.CostUSD, reply.Usage = nil, nil
		return nil
	}}
	reply := draw(t, m, 1)[0].Reply
	if got := contents(m.requests[2].Messages); got != "s a A b B c" || reply.Turns[0].Output != "***" {
		t.Errorf("sent %s, kept %+v", got, reply.Turns)
	}
	if reply.CostUSD != nil || reply.Usage != nil {
		t.Errorf("unknown totals must stay unknown: %+v", reply)
	}
}

func TestASampleWithoutItsTurnsIsNotHalfChecked(t *testing.T) {
	if _, err := Split(threeTurns(), sampler.Reply{Output: "C"}); err == nil {
		t.Error("accepted")
	}
}

func TestEarlierCasesHaveTheirTurnsChecks(t *testing.T) {
	var got []string
	for _, c := range EarlierCases(threeTurns()) {
		got = append(got, fmt.Sprint(c.Goldens, c.Threshold, c.Checks()))
	}
	if want := []string{"[A] 0.5 []", "[] 0 [not_empty]"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if EarlierCases(&suite.Case{}) != nil {
		t.Error("a plain case has earlier turns")
	}
}
