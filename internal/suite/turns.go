package suite

import (
	"slices"

	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/sampler"
)

// A Turn is one user message of a conversation, and what the reply to it is
// held to. The last turn has only a Prompt, as its checks are the case's own.
type Turn struct {
	Prompt  string       `json:"prompt"`
	Goldens []string     `json:"goldens,omitempty"`
	Assert  []check.Spec `json:"assert,omitempty"`
	Require []check.Spec `json:"require,omitempty"`
	// Threshold is the least similarity to Goldens; 0 means the case's.
	Threshold float64 `json:"threshold,omitempty"`
}

// HasCheck reports whether the reply to the turn could fail.
func (t Turn) HasCheck() bool { return len(t.Assert)+len(t.Require)+len(t.Goldens) > 0 }

// finishTurns gives the case its turns and its first messages. input is the
// test's own prompt or messages with its files loaded, or nil.
func (f *finisher) finishTurns(input *node.Node) error {
	d := f.d
	if input != nil && input.Key == "prompt" {
		return input.Errorf("prompt and turns are both set; make the prompt the first turn")
	}
	// The whole list is filled in at once, so that its parts need no more of that.
	list, err := f.resolve(d.turns, f.fillerFor(d.turns, d.base.turns))
	if err != nil {
		return err
	}
	if list.Kind != node.List || len(list.Items) == 0 {
		return list.Want("a list of turns, each with a prompt")
	}
	if len(list.Items) > maxTurns {
		return list.Errorf("more than the limit of %d turns; shorten the conversation", maxTurns)
	}
	for i, item := range list.Items {
		turn, err := f.parseTurn(item, i == len(list.Items)-1)
		if err != nil {
			return err
		}
		d.Turns = append(d.Turns, turn)
	}
	if err := f.adoptLastTurn(list.Items[len(list.Items)-1]); err != nil {
		return err
	}
	d.Messages, err = f.firstMessages(input)
	return err
}

// turnFields reads a turn into parts, which stands in for a test.
func turnFields(parts *draft, prompt *string) node.Fields {
	return node.Fields{
		"prompt":     node.Text(prompt),
		"golden":     node.Keep(&parts.golden),
		"similarity": setSimilarity(&parts.Threshold),
		"assert":     appendTo(&parts.assert),
		"require":    appendTo(&parts.require),
	}
}

func (f *finisher) parseTurn(item *node.Node, isLast bool) (Turn, error) {
	if item.Kind == node.Scalar {
		item = mapOf(item.Pos, "", item.Under("prompt"))
	}
	if isMessage(item) {
		return Turn{}, item.Errorf("a turn is a prompt, which the model answers itself; " +
			"write prompt: in place of role and content, or put fixed replies under messages")
	}
	var turn Turn
	var parts draft
	if err := item.DecodeWithHints("a turn", turnFields(&parts, &turn.Prompt), home); err != nil {
		return turn, err
	}
	if text.Blank(turn.Prompt) {
		return turn, item.Errorf("a turn needs a prompt; add it")
	}
	turn.Threshold = parts.Threshold
	var err error
	turn.Goldens, err = parseGoldens(parts.golden, item.Pos)
	if err != nil {
		return turn, err
	}
	turn.Assert, err = f.parseTurnChecks(parts.assert)
	if err != nil {
		return turn, err
	}
	turn.Require, err = f.parseTurnChecks(parts.require)
	if err != nil {
		return turn, err
	}
	isSpend := func(spec check.Spec) bool { return spec.NeedsLatency() || spec.NeedsCost() }
	if slices.ContainsFunc(slices.Concat(turn.Assert, turn.Require), isSpend) {
		return turn, item.Errorf("latency_ms and cost_usd measure the whole conversation; move them under the test")
	}
	if turn.Threshold > 0 && turn.Goldens == nil && !isLast {
		return turn, item.Errorf("the turn has a similarity but no golden; add one, or remove the key")
	}
	return turn, nil
}

func (f *finisher) parseTurnChecks(lists []*node.Node) ([]check.Spec, error) {
	if len(lists) == 0 {
		return nil, nil
	}
	return check.Parse(lists[0], f.checkEnv(), home)
}

// adoptLastTurn moves the last turn's checks and golden to the case.
func (f *finisher) adoptLastTurn(item *node.Node) error {
	d := f.d
	last := &d.Turns[len(d.Turns)-1]
	if last.Goldens != nil && d.golden != d.base.golden {
		return item.Errorf("the test and its last turn both have a golden, for the same reply; keep one")
	}
	if last.Goldens != nil {
		d.Goldens = last.Goldens
	}
	if last.Threshold > 0 {
		d.Threshold = last.Threshold
		d.ThresholdSource = FromTest
	}
	d.Assert = slices.Concat(d.Assert, last.Assert)
	d.Require = slices.Concat(d.Require, last.Require)
	*last = Turn{Prompt: last.Prompt}
	return nil
}

// firstMessages returns the first call's messages: the first turn after the
// test's own messages or an opening template, or else wrapped like any prompt.
func (f *finisher) firstMessages(input *node.Node) ([]sampler.Message, error) {
	first := f.d.Turns[0].Prompt
	var opening *node.Node
	var err error
	if input != nil {
		opening, err = f.own.fill(input)
	} else if t := f.d.base.opening(); t != nil {
		t.applied = true
		opening, err = f.templates.fill(t.tree)
	} else {
		return f.wrap(scalar(f.d.Pos, "prompt", first))
	}
	if err != nil {
		return nil, err
	}
	c, err := f.parseMessages(splitAtRoles(opening))
	if err != nil {
		return nil, err
	}
	return append(c.messages, sampler.Message{Role: "user", Content: first}), nil
}
