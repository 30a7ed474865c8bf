package forecast

import (
	"cmp"
	"math"

	"github.com/driftstat/driftstat/internal/command/approve"
	"github.com/driftstat/driftstat/internal/command/eval"
	"github.com/driftstat/driftstat/internal/provider"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

// What a cost range supposes of tokens.
const (
	bytesPerToken    = 4
	shortReply       = 20
	longReplyIfUnset = 1000
	// judgeFrame is what a judge is sent beside the prompt and the output, and verdictLength what it answers.
	judgeFrame    = 200
	verdictLength = 100
	// worthCaching is the least share of the cost that a suggestion to cache prompts must save.
	worthCaching = 0.1
)

// A tariff adds up the calls to services, and their cost while every price is known.
type tariff struct {
	calls, most float64
	cost        result.CostRange
	unpriced    bool
}

// add takes the calls of one case. At the low end so few calls use so little,
// and at the high end so many use so much.
func (t *tariff) add(s *suite.Suite, model string, calls sampleRange, little, much sampler.Usage) {
	t.calls += calls.expected
	t.most += calls.most
	price, ok := s.Prices.Lookup(model)
	if !ok {
		t.unpriced = true
		return
	}
	t.cost.Low += calls.fewest * price.Cost(little)
	t.cost.High += calls.most * price.Cost(much)
}

// addTarget takes the target's calls for so many samples of a case.
func (t *tariff) addTarget(s *suite.Suite, c *suite.Case, samples sampleRange) {
	input, longest := promptTokens(c), longestReply(c)
	little := sampler.Usage{Input: input, Output: min(shortReply, longest)}
	// Each turn of a conversation sends the replies before it again.
	much := sampler.Usage{Input: 2*input + (c.Calls()-1)*longest/2, Output: longest}
	t.add(s, s.Target.Model, samples.times(c.Calls()), little, much)
}

// forecast returns nil if there is no call.
func (t *tariff) forecast() *result.CallForecast {
	switch {
	case t.calls == 0:
		return nil
	case t.unpriced:
		return &result.CallForecast{Calls: t.calls, MaxCalls: int(math.Round(t.most))}
	}
	return &result.CallForecast{Calls: t.calls, MaxCalls: int(math.Round(t.most)), CostUSD: new(t.cost)}
}

func (r sampleRange) times(n int) sampleRange {
	return sampleRange{r.fewest * float64(n), r.expected * float64(n), r.most * float64(n)}
}

func promptTokens(c *suite.Case) (tokens int) {
	for _, m := range c.Messages {
		tokens += len(m.Content)/bytesPerToken + 1
	}
	return tokens
}

func longestReply(c *suite.Case) int { return cmp.Or(c.MaxTokens, longReplyIfUnset) }

// addCosts adds the calls and cost of the target, the judge and a paid embedder.
func (f *forecaster) addCosts() {
	var target, judge, embedder tariff
	var fewest, most float64
	for _, s := range f.run.Suites {
		var saving float64
		before := target.cost.Low
		for _, c := range s.Cases {
			samples := f.samples[c.Rule]
			target.addTarget(s.Suite, c.Case, samples)
			fewest += math.Round(samples.fewest) * float64(c.Case.Calls())
			most += samples.most * float64(c.Case.Calls())
			saving += provider.CacheSaving(s.Suite, promptTokens(c.Case), samples.expected)
			f.addScoring(&judge, &embedder, s.Suite, c.Case, samples)
		}
		f.warnIfUnpriced(s.Suite, s.Suite.Target)
		f.CacheSavingUSD += max(0, saving)
		if !provider.CachesPrompts(s.Suite.Target) && saving > worthCaching*(target.cost.Low-before) {
			f.warnings = append(f.warnings, warn.New(warn.UseCache,
				"%s sends long prompts many times; add prompt_cache: true to save up to $%.2g a run",
				s.Suite.Path, saving))
		}
	}
	f.FewestCalls = int(fewest)
	f.ExpectedCalls = target.calls
	f.MaxCalls = int(math.Round(most))
	if !target.unpriced {
		f.CostUSD = &target.cost
	}
	f.Judge = judge.forecast()
	f.Embedder = embedder.forecast()
}

// addScoring adds the calls that it takes to score so many samples of a case.
// An embedder's are the texts that it is sent, if all differ.
func (f *forecaster) addScoring(judge, embedder *tariff, s *suite.Suite, c *suite.Case, samples sampleRange) {
	input, longest := promptTokens(c), longestReply(c)
	shortest := min(shortReply, longest)
	for _, spec := range c.AllChecks() {
		if spec.NeedsJudge() {
			little := sampler.Usage{Input: judgeFrame + input + shortest, Output: shortReply}
			much := sampler.Usage{Input: judgeFrame + 2*input + longest, Output: verdictLength}
			judge.add(s, s.Judge.Model, samples, little, much)
			f.warnIfUnpriced(s, s.Judge)
		}
	}
	if len(c.Goldens) > 0 && cmp.Or(s.Embedder.Provider, "local") != "local" {
		embedder.add(s, s.Embedder.Model, samples, sampler.Usage{Input: shortest}, sampler.Usage{Input: longest})
		f.warnIfUnpriced(s, s.Embedder)
	}
}

func (f *forecaster) warnIfUnpriced(s *suite.Suite, service suite.Service) {
	if _, ok := s.Prices.Lookup(service.Model); !ok {
		f.warnings = append(f.warnings, warn.New(warn.UnknownPrice,
			"the price of %q is unknown; give it under prices: to see the cost",
			cmp.Or(service.Model, service.Provider)))
	}
}

// addOtherCommands adds what run and approve would take with their default samples.
func (f *forecaster) addOtherCommands(options settings.Options, folded []*suite.Suite) {
	options.Samples = 0
	forecast := func(command engine.Command, samplesOf func(plan.Rule) sampleRange) *result.CallForecast {
		run, err := preview(command, options, folded)
		if err != nil {
			return nil // the command itself will say why
		}
		var target tariff
		for _, s := range run.Suites {
			for _, c := range s.Cases {
				target.addTarget(s.Suite, c.Case, samplesOf(c.Rule))
			}
		}
		return target.forecast()
	}
	f.Run = forecast(eval.Quick, func(rule plan.Rule) sampleRange {
		// Each further try needs all those before it to have failed.
		expected := 0.0
		for try := range rule.Samples {
			expected += math.Pow(1-f.rateOf(rule), float64(try))
		}
		return sampleRange{1, expected, expected}
	})
	f.Approve = forecast(approve.Command, func(rule plan.Rule) sampleRange {
		first, most := float64(rule.Stopping.RoundOne), float64(rule.Samples)
		toppedUp := 1 - math.Pow(f.rateOf(rule), first)
		return sampleRange{first, first + toppedUp*(most-first), most}
	})
}
