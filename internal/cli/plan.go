package cli

import (
	"math"

	"github.com/spf13/cobra"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/command/forecast"
	"github.com/driftstat/driftstat/result"
)

func (a *app) planCommand() *cobra.Command {
	var options driftstat.Options
	var assume result.Assumptions
	cmd := &cobra.Command{
		Use:     "plan SUITE...",
		Short:   "Show what approve, run and eval would cost and could catch, before spending",
		Example: "  driftstat plan support.yaml\n  driftstat plan support.yaml --drop 0.1 --power 0.9",
		Args:    takes(1, math.MaxInt),
	}
	// Zero means the default, so the smallest number stands for it.
	assumed := func(into *float64) func(float64) {
		return func(value float64) { *into = max(value, math.SmallestNonzeroFloat64) }
	}
	f := cmd.Flags()
	f.Var(share(assumed(&assume.Rate)), "rate", "the true pass rate to assume (default: the approved rate, or 0.98)")
	f.Var(share(assumed(&assume.Drop)), "drop", "a fall this far below the approved rate or minimum (default 0.2)")
	f.Var(share(assumed(&assume.Power)), "power", "the wanted chance of catching that fall (default 0.8)")
	f.BoolVar(&options.Fixed, "fixed", false, "plan without early stopping")
	addSelectionFlags(cmd, &options)
	addGateFlags(cmd, &options)
	addTargetFlags(cmd, &options)
	out := addFormatFlags(cmd, "table", "json")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := out.validate(); err != nil {
			return err
		}
		defer collectOften()()
		suites, err := forecast.Load(options, expandGlobs(args))
		if err != nil {
			return err
		}
		planned, err := forecast.Plan(options, assume, suites)
		if err != nil {
			return err
		}
		return a.render(out, planned)
	}
	return cmd
}
