package cli

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/provider"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
)

// A parsed is a flag that its own function reads.
type parsed struct {
	kind string
	set  func(string) error
}

func (parsed) String() string           { return "" }
func (p parsed) Type() string           { return p.kind }
func (p parsed) Set(value string) error { return p.set(value) }

// count reads a whole number from 1, so that 0 cannot pass for "not given".
func count(into *int, most int) pflag.Value {
	return parsed{"N", func(value string) (err error) {
		*into, err = strconv.Atoi(value)
		if err != nil || *into < 1 || *into > most {
			return fmt.Errorf("give a whole number from 1 to %d", most)
		}
		return nil
	}}
}

func share(set func(float64)) pflag.Value {
	return parsed{"RATE", func(value string) error {
		rate, ok := node.ParseShare(value)
		if !ok {
			return errors.New("give a share from 0 to 1, such as 0.9 or 90%")
		}
		set(rate)
		return nil
	}}
}

// refuseFlag answers a flag that does not exist with what to do instead.
func refuseFlag(cmd *cobra.Command, name, instead string) {
	if cmd.Annotations == nil {
		cmd.Annotations = map[string]string{}
	}
	cmd.Annotations[name] = instead
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
			if name := unknown.GetSpecifiedName(); cmd.Annotations[name] != "" {
				return fmt.Errorf("%s has no --%s; %s", cmd.Name(), name, cmd.Annotations[name])
			}
		}
		return cmd.Root().FlagErrorFunc()(cmd, err)
	})
}

// addSelectionFlags adds the flags that choose cases and their samples.
func addSelectionFlags(cmd *cobra.Command, o *driftstat.Options) {
	f := cmd.Flags()
	f.Var(count(&o.Samples, suite.MaxSamples), "samples",
		"the samples for each case, on average")
	f.StringVar(&o.Filter, "filter", "", "take the cases whose name matches `PATTERN`, ignoring case")
	f.StringSliceVar(&o.Tags, "tag", nil, "take the cases with any of these `TAGS`")
	f.StringSliceVar(&o.ExcludeTags, "exclude-tag", nil, "leave out the cases with any of these `TAGS`")
}

// addGateFlags adds the flags that say how cases are judged.
func addGateFlags(cmd *cobra.Command, o *driftstat.Options) {
	f := cmd.Flags()
	f.Var(share(func(rate float64) { o.MinPassRate = &rate }), "min-pass-rate", "the least pass rate for each case")
	refuseFlag(cmd, "screen", "leave it out, as every case now stops once it is shown above its floor")
	addGateFlag(cmd, o)
}

func addGateFlag(cmd *cobra.Command, o *driftstat.Options) {
	cmd.Flags().StringVar(&o.Gate, "gate", "", "judge every case by the gate `NAME`: adaptive or observed")
	names := []string{string(suite.Adaptive), string(suite.Observed)}
	_ = cmd.RegisterFlagCompletionFunc("gate", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
}

// addTargetFlags adds the flags that say what is sampled.
func addTargetFlags(cmd *cobra.Command, o *driftstat.Options) {
	f := cmd.Flags()
	f.StringArrayVarP(&o.Models, "model", "m", nil, "use this `MODEL` instead of the suite's")
	f.StringVarP(&o.Provider, "provider", "p", "", "use this `PROVIDER` instead of the suite's")
	f.StringArrayVar(&o.Targets, "target", nil, "use the suite's target of this `NAME`")
	_ = cmd.RegisterFlagCompletionFunc("provider",
		cobra.FixedCompletions(provider.Names(), cobra.ShellCompDirectiveNoFileComp))
}

// addDrawingFlags adds the flags of every command that calls a model.
func addDrawingFlags(cmd *cobra.Command, o *driftstat.Options) {
	addTargetFlags(cmd, o)
	f := cmd.Flags()
	f.VarP(count(&o.Concurrency, settings.MaxConcurrency), "concurrency", "j", "the most calls in flight (default 8)")
	f.Var(count(&o.RequestsPerMinute, math.MaxInt32), "rpm", "the most requests a minute")
	f.Var(count(&o.TokensPerMinute, math.MaxInt32), "tpm", "the most tokens a minute")
	f.Var(count(&o.MaxCalls, math.MaxInt32), "max-calls", "stop after this many calls; the run can be resumed")
	f.Var(parsed{"USD", func(value string) error {
		var ok bool
		o.MaxCost, ok = node.ParseNumber(strings.TrimPrefix(value, "$"))
		if !ok || o.MaxCost <= 0 {
			return errors.New("give an amount of US dollars above 0, such as 2.50")
		}
		return nil
	}}, "max-cost", "stop before spending more than about this; the run can be resumed")
	f.StringVar(&o.Log, "out", "", "write the run log to `FILE` (default: under .driftstat/runs)")
	f.StringVar(&o.Resume, "resume", "", "finish the run in `LOG`")
	f.BoolVar(&o.RetryErrors, "retry-errors", false, "with --resume, draw the errored samples again")
}

func addReplayFlag(cmd *cobra.Command, o *driftstat.Options) {
	cmd.Flags().StringVar(&o.Replay, "replay", "", "use the samples stored in `FILE` instead of calling the model")
}

func addShardFlag(cmd *cobra.Command, o *driftstat.Options) {
	cmd.Flags().StringVar(&o.Shard, "shard", "", "take part `I/N` of the cases; driftstat merge joins the logs")
}

func addStrictFlag(cmd *cobra.Command, o *driftstat.Options) {
	cmd.Flags().BoolVar(&o.Strict, "strict", false, "exit 1 on a changed or inconclusive result too")
}

func addShiftFlag(cmd *cobra.Command, o *driftstat.Options) {
	cmd.Flags().BoolVar(&o.NoShift, "no-shift", false,
		"in a comparison, do not test the wording of the outputs")
}

func addMarginFlag(cmd *cobra.Command, o *driftstat.Options) {
	cmd.Flags().Var(share(func(margin float64) { o.Margin = &margin }), "margin",
		"in a comparison, the drop in pass rate that does not matter (default 0.05)")
}
