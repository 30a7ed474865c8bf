package score

import (
	"context"
	"slices"

	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/sampler"
)

// emptyReply is the name under which a sample fails for saying nothing.
const emptyReply = "empty reply"

// emptyDetail explains why the reply fails for being blank, which every ban and limit would let
// through. It is "" if the reply says or does something, or is asked to be blank.
func (c *compiled) emptyDetail(ctx context.Context, reply *sampler.Reply) string {
	if !text.Blank(reply.Output) || len(reply.Steps) > 0 {
		return ""
	}
	// A retriever, or an agent that reports only how it ended, has no text to give.
	readsOutput := func(named namedCheck) bool { return named.ReadsOutput() }
	if (reply.Status != "" || len(reply.Context) > 0) && !slices.ContainsFunc(c.checks, readsOutput) {
		return ""
	}
	if slices.ContainsFunc(c.checks, func(named namedCheck) bool { return named.asksForBlank(ctx) }) {
		return ""
	}
	if reply.Reasoning != "" {
		return "the reply has reasoning, but no answer"
	}
	return "the output is empty; if it should be, add the check not: {not_empty: true}"
}

// asksForBlank reports whether the check passes the empty text, but not a letter.
func (named namedCheck) asksForBlank(ctx context.Context) bool {
	passes := func(output string) bool {
		outcome, err := named.test(ctx, &check.Subject{Reply: sampler.Reply{Output: output}})
		return err == nil && outcome.OK
	}
	return !named.Slow() && named.ReadsOutput() && passes("") && !passes("z") && !passes("Z")
}
