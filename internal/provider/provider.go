// Package provider opens the targets and embedders that a suite names. It is
// the one package that calls a model: it reads credentials from the environment,
// makes HTTP calls and runs programs. It never retries a sample, and writes no file.
package provider

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/driftstat/driftstat/internal/call/httpcall"
	"github.com/driftstat/driftstat/internal/call/secret"
	"github.com/driftstat/driftstat/internal/check/reasoning"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/sampler"
)

// An opening is what a provider is opened with.
type opening struct {
	// ctx bounds the opening, and holds the pool in which a function is loaded.
	ctx     context.Context
	suite   *suite.Suite
	service suite.Service
	// model has its ${VAR}s expanded.
	model string
	// secrets is masked in all that the target returns. Add those that come
	// from the environment; decode adds those in the config.
	secrets *secret.Set
	// cases are the suite's, by name. A judge has none, and so no tools and no script.
	cases map[string]*suite.Case
	// withheld, if not empty, says that a key of the environment is not sent, and how to have it sent.
	withheld *string
}

func newOpening(s *suite.Suite, service suite.Service) (opening, error) {
	model, err := service.ModelName()
	o := opening{suite: s, service: service, model: model, secrets: &secret.Set{}, withheld: new(string)}
	o.secrets.AddNamed(s.Secrets)
	return o, err
}

// decode reads the config.
func (o opening) decode(fields node.Fields) error {
	err := o.service.Config.Decode("the config of "+o.service.Provider, o.secrets, fields)
	if err != nil && len(fields) == 0 {
		return o.errorf("%s takes no config; remove it", o.service.Provider)
	}
	return err
}

// underTest tells the suite's target from a judge.
func (o opening) underTest() bool { return o.cases != nil }

func (o opening) errorf(format string, args ...any) error {
	return o.service.Pos.Errorf(format, args...)
}

// Open returns the live target that service describes; paths in it are
// relative to s. No secret appears in the target's replies or errors,
// and no reasoning in its outputs.
func Open(ctx context.Context, s *suite.Suite, service suite.Service) (sampler.Target, error) {
	return openFor(ctx, s, service, nil)
}

// OpenTarget is Open for the suite's own target, which is given each case's tools and script.
func OpenTarget(ctx context.Context, s *suite.Suite) (sampler.Target, error) {
	cases := map[string]*suite.Case{}
	traits := TraitsOf(s.Target)
	for _, c := range s.Cases {
		switch {
		case len(c.Tools) > 0 && !traits.RunsTools:
			return nil, c.Pos.Errorf("driftstat runs tools for the %s, not for %q; "+
				"remove tools, as such an agent has its own",
				namesWith(func(t Traits) bool { return t.RunsTools }), s.Target.Provider)
		case c.Script != nil && !traits.PlaysScripts:
			return nil, c.Pos.Errorf("a script is served to the %s, not to %q; "+
				"remove it, or point the agent at driftstat mock",
				namesWith(func(t Traits) bool { return t.PlaysScripts }), s.Target.Provider)
		}
		if err := c.RefuseIdleStepCheck(); err != nil {
			return nil, err
		}
		cases[c.Name] = c
	}
	return openFor(ctx, s, s.Target, cases)
}

func openFor(
	ctx context.Context, s *suite.Suite, service suite.Service, cases map[string]*suite.Case,
) (sampler.Target, error) {
	o, err := newOpening(s, service)
	if err != nil {
		return nil, err
	}
	o.ctx = ctx
	o.cases = cases
	row, ok := table[service.Provider]
	if service.Provider == "" {
		return nil, o.errorf("no provider is set; add provider: with one of %s", strings.Join(Names(), ", "))
	}
	if !ok {
		return nil, o.errorf("unknown provider %q; %s", service.Provider, node.Suggest(service.Provider, Names()))
	}
	config := row.config()
	if err := o.decode(config.fields()); err != nil {
		return nil, err
	}
	target, err := config.open(o)
	if err == nil {
		err = o.refuseLostFiles(config)
	}
	if err != nil {
		return nil, o.secrets.Error(err)
	}
	return sampler.TargetFunc(func(ctx context.Context, request sampler.Request) (sampler.Reply, error) {
		reply, err := target.Draw(ctx, request)
		if rejection, ok := errors.AsType[*httpcall.Rejection](err); ok {
			return finished(rejected(reply, rejection), o.secrets), nil
		}
		if row.Application && o.underTest() {
			err = ofApplication(err)
		}
		return finished(reply, o.secrets), o.secrets.Error(o.explainRefusal(err))
	}), nil
}

// rejected returns the sample of a call whose output the server refused, after what was done until then.
func rejected(reply sampler.Reply, rejection *httpcall.Rejection) sampler.Reply {
	reply.Output = rejection.Output
	finishWith(&reply, rejection.Finish)
	if rejection.Finish == "" {
		reply.ModelFailure = rejection.Reason
	}
	if reply.Calls > 0 {
		reply.Calls++
		reply.Status = statusError
	} else if reply.Usage == nil && reply.CostUSD == nil {
		// An error response comes with no bill. Left unknown, its cost would make the whole run's so.
		reply.CostUSD = new(0.0)
	}
	return reply
}

// finished returns the reply as it is stored.
func finished(reply sampler.Reply, secrets *secret.Set) sampler.Reply {
	if reply.Reasoning != "" {
		// A server that takes the reasoning out leaves the blank lines that followed it.
		reply.Output = strings.TrimLeft(reply.Output, "\r\n")
	}
	answer, thought := reasoning.Split(reply.Output)
	reply.Output = answer
	reply.Reasoning = paragraphs(reply.Reasoning, thought)
	reply.ModelFailure = secrets.Text(reply.ModelFailure)

	raw := reply
	reply.Steps = slices.Clone(reply.Steps)
	reply.Logs = slices.Clone(reply.Logs)
	reply.Context = slices.Clone(reply.Context)
	masked := false
	changeTexts(&reply, func(t string) string {
		// The log is JSON, and must score again as the live reply did.
		if !utf8.ValidString(t) {
			t = strings.ToValidUTF8(t, "\uFFFD")
		}
		stored := secrets.Output(t)
		masked = masked || stored != t
		return stored
	})
	if masked {
		reply.Unmasked = new(raw)
	}
	return reply
}

// changeTexts changes every text of a reply that a server can choose, unless it is empty.
func changeTexts(r *sampler.Reply, change func(string) string) {
	apply := func(texts ...*string) {
		for _, t := range texts {
			if *t != "" {
				*t = change(*t)
			}
		}
	}
	apply(&r.Output, &r.Reasoning, &r.ModelFailure, &r.Model, &r.Tier, &r.ID, &r.Finish, &r.Status)
	for i := range r.Steps {
		apply(&r.Steps[i].Action, &r.Steps[i].Arguments, &r.Steps[i].Result)
	}
	for i := range r.Logs {
		apply(&r.Logs[i])
	}
	for i := range r.Context {
		apply(&r.Context[i])
	}
}

// paragraphs joins the texts that are not empty.
func paragraphs(texts ...string) (joined string) {
	for _, t := range texts {
		if joined != "" && t != "" {
			joined += "\n\n"
		}
		joined += t
	}
	return joined
}

// afterBreak joins what a model wrote before and after a tool call, so that no two words or numbers run together.
func afterBreak(before, after string) string {
	if strings.TrimRight(before, " \t\n") != before || strings.TrimLeft(after, " \t\n") != after {
		return before + after
	}
	return paragraphs(before, after)
}
