package engine

import (
	"cmp"
	"context"
	"fmt"

	"github.com/driftstat/driftstat/internal/run/health"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/promptfoo"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/runlog/importer"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/sampler"
)

// mostAtOnce bounds the samples that one start of promptfoo is asked for, as it holds all its rows in memory.
const mostAtOnce = 20_000

// listPromptfoo gives a promptfoo config its cases.
func (b *Setup) listPromptfoo(ctx context.Context, s *suite.Suite) (*suite.Suite, error) {
	switch o := b.Options; {
	case len(b.Given.Models) > 0:
		return nil, fmt.Errorf("%s names its own models; list them under providers: and choose with --target, "+
			"not --model", s.Path)
	case b.Delegating:
		return nil, fmt.Errorf("%s is a promptfoo config, which workers cannot run; use driftstat eval", s.Path)
	case o.RequestsPerMinute > 0 || o.TokensPerMinute > 0:
		return nil, fmt.Errorf("promptfoo makes the calls of %s, so --rpm and --tpm cannot pace them; "+
			"give --concurrency, or evaluateOptions.delay in the config", s.Path)
	}
	config, err := promptfoo.Open(s.Path)
	if err != nil {
		return nil, err
	}
	listings, err := config.List(ctx)
	if err != nil {
		return nil, err
	}
	opened := *s
	opened.Tool = config
	return opened.WithListings(listings)
}

// configOf returns nil unless promptfoo draws the suite's samples.
func configOf(s *SuiteRun) *promptfoo.Config {
	config, _ := s.Suite.Tool.(*promptfoo.Config)
	if s.Replayed() {
		return nil
	}
	return config
}

// drawsWithPromptfoo reports whether promptfoo draws the run's live samples. It cannot share a run with other targets.
func (r *Run) drawsWithPromptfoo() (bool, error) {
	var own, foreign *SuiteRun
	for _, s := range r.Suites {
		if configOf(s) != nil {
			foreign = s
		} else if !s.Replayed() {
			own = s
		}
	}
	if own != nil && foreign != nil {
		return false, fmt.Errorf("%s is a promptfoo config and %s is not, so they cannot be drawn together; "+
			"run each by itself", foreign.Suite.Path, own.Suite.Path)
	}
	return foreign != nil, nil
}

// A promptfooSource starts promptfoo for all the samples that the scheduler is sure to count,
// which is a round, and again until none is wanted.
type promptfooSource struct{ log *runlog.Writer }

// A promptfooDrawing is one feeding from a promptfooSource.
type promptfooDrawing struct {
	*pipeline
	log    *runlog.Writer
	budget health.Budget
	done   int
	// extras are the calls of a config that runs whole that gave no sample. They are logged with the next that does.
	extras []sampler.Reply
}

func (s promptfooSource) feed(ctx context.Context, p *pipeline) error {
	d := &promptfooDrawing{pipeline: p, log: s.log}
	d.budget = health.Budget{MaxCalls: p.options.MaxCalls, MaxCost: p.options.MaxCost}
	for _, c := range p.run.scheduled {
		d.done += c.Tally.N
	}
	for {
		config, draws, err := d.nextStart()
		if len(draws) == 0 {
			return err
		}
		if err := d.start(ctx, config, draws); err != nil {
			return err
		}
	}
}

// nextStart takes the wanted samples of one config, as far as the budget has room. An error says that it has no more.
func (d *promptfooDrawing) nextStart() (config *promptfoo.Config, draws []plan.Draw, err error) {
	var later []plan.Draw
	taken := map[int]bool{}
	for len(draws) < mostAtOnce && err == nil {
		draw, ok := d.run.scheduler.Next(plan.Required)
		if !ok {
			break
		}
		own := configOf(d.run.scheduled[draw.Case].suite)
		config = cmp.Or(config, own)
		fits := own == config && (config.Whole() > 0 && !taken[draw.Case] ||
			config.Whole() == 0 && d.budget.RoomFor(len(draws)))
		if fits && (config.Whole() == 0 || len(draws) == 0) {
			err = d.admit(max(1, config.Whole()))
		}
		if fits && err == nil {
			draws = append(draws, draw)
			taken[draw.Case] = true
		} else {
			later = append(later, draw)
		}
	}
	for _, draw := range later {
		d.run.scheduler.GiveBack(draw)
	}
	return config, draws, err
}

// admit takes permits for so many calls.
func (d *promptfooDrawing) admit(calls int) error {
	for range calls {
		if err := d.budget.Check(); err != nil {
			return err
		}
		d.budget.Charge()
	}
	return nil
}

// start draws the samples, and gives back those that promptfoo did not get to.
func (d *promptfooDrawing) start(ctx context.Context, config *promptfoo.Config, draws []plan.Draw) error {
	cases := make([]promptfoo.Case, len(draws))
	for i, draw := range draws {
		c := d.run.scheduled[draw.Case]
		cases[i] = promptfoo.Case{Target: c.suite.Suite.TargetName, Name: c.Case.Name}
	}
	arrived := map[int]bool{}
	// last waits for the extras that follow it.
	var last *runlog.Record
	err := config.Draw(ctx, cases, d.options.Concurrency, func(place int, sample importer.Sample) error {
		d.settle(sample.Reply)
		if place == promptfoo.Extra {
			d.extras = append(d.extras, spendOf(sample.Reply))
			return nil
		}
		arrived[place] = true
		record := d.recordOf(draws[place], sample)
		if config.Whole() > len(draws) && len(arrived) == len(draws) {
			last = record
			return nil
		}
		return d.arrive(record)
	})
	if last != nil {
		err = cmp.Or(d.arrive(last), err)
	}
	d.budget.Settle(d.budget.InFlight, health.Usage{})
	for place, draw := range draws {
		if !arrived[place] {
			d.run.scheduler.GiveBack(draw)
		}
	}
	return err
}

// settle charges a call to the budget. reply is nil after an error.
func (d *promptfooDrawing) settle(reply *sampler.Reply) {
	used := health.Usage{Calls: 1}
	if reply != nil {
		used = health.Usage{}
		used.Add(sampler.Request{}, *reply, nil)
		d.budget.SettleScoring(1, 0)
	}
	d.budget.Settle(1, used)
}

// spendOf returns what a reply took, without its text. reply may be nil.
func spendOf(reply *sampler.Reply) sampler.Reply {
	if reply == nil {
		return sampler.Reply{}
	}
	return sampler.Reply{Usage: reply.Usage, CostUSD: reply.CostUSD}
}

func (d *promptfooDrawing) recordOf(draw plan.Draw, sample importer.Sample) *runlog.Record {
	c := d.run.scheduled[draw.Case]
	var ungraded []sampler.Reply
	if sample.Error != "" && sample.Reply != nil {
		// Only promptfoo could grade the reply, so a new one must take its place.
		ungraded = append(ungraded, spendOf(sample.Reply))
		sample.Reply = nil
	}
	record := runlog.Imported(c.key(draw.Index), sample)
	record.Discarded = ungraded
	record.Grade.Grader = c.Case.Grader
	record.LatencyMS = cmp.Or(sample.LatencyMS, new(0.0))
	return record
}

// arrive logs a sample and counts it. Its case has no checks that could take time.
func (d *promptfooDrawing) arrive(record *runlog.Record) error {
	if record.Reply != nil && d.extras != nil {
		record.Calls = 1 + len(d.extras)
		record.Discarded = d.extras
		d.extras = nil
	}
	scoreErr := d.scorers[record.Suite].Score(context.Background(), record)
	if err := cmp.Or(d.log.Append(record), scoreErr); err != nil {
		return err
	}
	d.run.take(record)
	d.done++
	d.options.Report("sampling", int64(d.done), int64(d.done+d.run.scheduler.Remaining()))
	return nil
}
