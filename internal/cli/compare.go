package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/run/runlog"
)

func (a *app) compareCommand() *cobra.Command {
	var options driftstat.Options
	var suitePath string
	cmd := &cobra.Command{
		Use:   "compare BASELINE [CANDIDATE...]",
		Short: "Tell whether a candidate is worse than a baseline, or choose among several",
		Long: `Compare two versions case by case, or rank three or more on quality and cost.
Give run logs or sample files, which costs nothing; or, to sample the versions
in turn, their suites, or one suite with several models or named targets.

Sampling stops as soon as it can tell, unless --fixed is given.
The words latest and previous stand for the last two logs of
driftstat eval. promptfoo's results and Inspect's logs serve as files too, and
one that holds several providers can be given alone.`,
		Example: `  driftstat compare old.jsonl new.jsonl
  driftstat compare previous latest
  driftstat compare old.jsonl new.jsonl --suite support.yaml
  driftstat compare support.yaml -m current -m candidate
  driftstat compare support.yaml -m large -m medium -m small`,
		Args: takes(1, math.MaxInt),
	}
	f := cmd.Flags()
	f.StringVar(&suitePath, "suite", "", "hold the stored outputs to the checks of `SUITE` first")
	addMarginFlag(cmd, &options)
	f.BoolVar(&options.Population, "population", false, "treat the cases as a sample of a wider set")
	f.StringVar(&options.By, "by", "", "rank the sides on the mean of `SCORE`, and not on their pass rates")
	addGateFlag(cmd, &options)
	f.BoolVar(&options.Fixed, "fixed", false, "draw every sample, even once the answer is clear")
	addShiftFlag(cmd, &options)
	addStrictFlag(cmd, &options)
	addSelectionFlags(cmd, &options)
	addDrawingFlags(cmd, &options)
	out := addOutputFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		command := runlog.Eval
		if len(args) == 1 {
			command = runlog.Compare
		}
		args, err := a.resolveLogs(args, command)
		if err != nil {
			return err
		}
		if err := a.prepare(&options, out, append(storedFiles(args...), suitePath)...); err != nil {
			return err
		}
		// A sheet or a JSONL file may hold tests or samples. Only tests can be put to a model.
		namesTarget := len(args) == 1 && (f.Changed("model") || f.Changed("provider"))
		stored := slices.DeleteFunc(slices.Clone(args), func(path string) bool {
			holdsPrompts := strings.EqualFold(filepath.Ext(path), ".txt")
			return isSuiteFile(path) || holdsPrompts || namesTarget && runlog.Command(path) == ""
		})
		switch {
		case len(stored) == 0 && suitePath == "":
			return a.compareLive(cmd.Context(), options, out, args)
		case len(stored) < len(args) || len(args) == 0:
			return errors.New("give suites to sample, or files of samples with an optional --suite, but not both")
		}
		for _, name := range []string{"model", "provider", "target", "out", "resume", "fixed"} {
			if f.Changed(name) {
				return fmt.Errorf("--%s is for sampling, and stored samples need none; "+
					"leave it out, or give a suite", name)
			}
		}
		suite, err := loadOptionalSuite(suitePath)
		if err != nil {
			return err
		}
		result, err := driftstat.CompareFiles(cmd.Context(), options, suite, args...)
		if err != nil {
			return err
		}
		return a.judge(out, result)
	}
	return cmd
}

func (a *app) compareLive(ctx context.Context, options driftstat.Options, out *output, paths []string) error {
	suites, err := loadSuites(paths)
	if err != nil {
		return err
	}
	defer collectBySize()()
	comparison, err := driftstat.Compare(ctx, options, suites...)
	if comparison == nil {
		return err
	}
	return a.finish(out, comparison, err)
}
