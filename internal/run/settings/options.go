// Package settings resolves what a caller asked for into the [Settings] that a
// run's log stores, and the cases that they select. It touches no file and no service.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/driftstat/driftstat/embed"
	"github.com/driftstat/driftstat/internal/run/health"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/sampler"
)

// Options are the command line's flags. The zero value is the default.
type Options struct {
	// Samples and MinPassRate replace those of every case.
	Samples     int
	MinPassRate *float64
	// Fixed draws every sample: no case, and no comparison, stops early.
	Fixed bool
	// Strict makes a changed or inconclusive result a failure.
	Strict bool
	// Gate replaces that of every case: "adaptive" or "observed".
	Gate string

	// Filter is a pattern for the names of the cases to take, ignoring case.
	// Tags takes those that have any of them, and ExcludeTags leaves out those that do.
	Filter      string
	Tags        []string
	ExcludeTags []string
	// Shard, such as "2/4", takes that part of the cases.
	Shard string

	// Provider replaces the suites'. Models replaces their model: it holds
	// one name, or one for each side of Compare.
	Provider string
	Models   []string
	// Targets chooses among the suite's named targets, as Models does.
	Targets []string
	// Replay names a log or sample file to use instead of calling a model.
	Replay string
	// Target and Embedder stand in for those that the suites name.
	Target   sampler.Target
	Embedder embed.Embedder

	// Snapshot makes Run hold each output to its snapshot, and UpdateSnapshots
	// makes it store them. UpdateGoldens stores only a JSONL suite's golden files.
	Snapshot, UpdateSnapshots, UpdateGoldens bool
	// From makes Approve take stored samples instead of drawing any: those of a
	// file, of the "latest" or "previous" log, or for "approved" those of each
	// approval whose case has changed. Add pools them with those that are approved already.
	From string
	Add  bool
	// New makes Approve take only the cases that have no approval that applies. Prune
	// makes it drop the approvals of tests that are gone, and by itself draw nothing.
	New, Prune bool
	// Adopt lets Calibrate and Approve take a good sample as a missing golden.
	Adopt bool
	// Margin is the drop that a comparison tolerates; nil means 0.05.
	Margin *float64
	// Population makes a comparison treat the cases as drawn from a wider set.
	Population bool
	// By makes a comparison rank its sides on that score, or on "similarity", and not on their pass rates.
	By string
	// NoShift keeps a comparison from testing the outputs' wording.
	NoShift bool

	// Concurrency is the most calls in flight; 0 means 8.
	Concurrency int
	// These bound the calls; 0 means no bound. Retries count.
	RequestsPerMinute, TokensPerMinute, MaxCalls int
	// MaxCost is in US dollars; 0 means no bound.
	MaxCost float64

	// Log is where to start the run log; "" means under .driftstat/runs.
	Log string
	// Resume names a log to finish, with the options that it was started
	// with. Its suites need not be given again.
	Resume string
	// RetryErrors makes Resume draw the errored samples again.
	RetryErrors bool

	// Progress, if set, is called often, and never concurrently. A stage's
	// total falls as cases stop early.
	Progress func(stage string, done, total int64)
}

const (
	defaultConcurrency = 8
	// MaxConcurrency bounds Options.Concurrency.
	MaxConcurrency = 4096
)

// Settings returns the options that shape a result.
func (o Options) Settings() Settings {
	return Settings{
		Samples: o.Samples, MinPassRate: o.MinPassRate, Fixed: o.Fixed, Strict: o.Strict,
		Provider: o.Provider, Models: o.Models, Targets: o.Targets, Replay: o.Replay,
		Gate: o.Gate, Filter: o.Filter, Tags: o.Tags, ExcludeTags: o.ExcludeTags, Shard: o.Shard,
		Margin: o.Margin, Population: o.Population,
		By: o.By, NoShift: o.NoShift,
		Adopt: o.Adopt, Add: o.Add, New: o.New, Prune: o.Prune,
		Snapshot: o.Snapshot, UpdateSnapshots: o.UpdateSnapshots, UpdateGoldens: o.UpdateGoldens,
	}
}

// Limits returns the bounds on the load that a local run puts on a service.
func (o Options) Limits() health.Limits {
	return health.Limits{
		Concurrency:       cmp.Or(o.Concurrency, defaultConcurrency),
		RequestsPerMinute: o.RequestsPerMinute,
		TokensPerMinute:   o.TokensPerMinute,
	}
}

// Report passes on how far a stage has come, if the caller wants to know.
func (o Options) Report(stage string, done, total int64) {
	if o.Progress != nil {
		o.Progress(stage, done, total)
	}
}

// Validate refuses options that no samples can be drawn under.
func (o Options) Validate() error {
	if o.Concurrency < 0 || o.Concurrency > MaxConcurrency {
		return fmt.Errorf("--concurrency must be from 1 to %d, not %d", MaxConcurrency, o.Concurrency)
	}
	if strings.EqualFold(o.Gate, string(suite.Statistical)) {
		return errors.New("the statistical gate is gone; leave out --gate, and each case is held to its approval, " +
			"or else to its minimum")
	}
	return nil
}

// RefuseShard is for a command that needs all the cases in one place.
func (o Options) RefuseShard(command string) error {
	if o.Shard != "" {
		return fmt.Errorf("%s cannot be split into shards; leave out --shard", command)
	}
	return nil
}
