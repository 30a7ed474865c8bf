package cli

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/driftstat/driftstat/internal/agent/flow"
	"github.com/driftstat/driftstat/internal/atomicfile"
)

// The most paths listed for an agent, without and with --verbose.
const (
	listedPaths        = 100
	listedPathsVerbose = 1000
)

type flowFlags struct {
	paths                                 []string
	data, junit, python                   string
	verbose, json, mermaid, strict, watch bool
}

func (a *app) flowCommand() *cobra.Command {
	var o flowFlags
	cmd := &cobra.Command{
		Use:   "flow [FILE or FOLDER...]",
		Short: "Check every path of a declarative agent, with no model call",
		Long: `Check declarative agents: plain YAML, Erdo's exported JSON, or Python written
with the erdo package, which is run. With no argument it searches the current
folder.

It finds missing keys, outputs used before they exist, cycles, handlers that
can never fire, and outcomes that no handler covers.`,
		Example: "  driftstat flow agents/\n  driftstat flow analyser.yaml --data scenario.json --verbose",
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&o.data, "data", "", "start from the state in `FILE` (default: made from the parameter definitions)")
	f.BoolVar(&o.strict, "strict", false, "fail on warnings too")
	f.BoolVarP(&o.verbose, "verbose", "v", false, "list the paths in full, up to 1,000 an agent")
	f.BoolVar(&o.json, "json", false, "print the result as JSON")
	f.BoolVar(&o.mermaid, "mermaid", false, "print a Mermaid diagram")
	optionalFileFlag(cmd, &o.junit, "junit", "driftstat-results.xml", "also write JUnit XML to `FILE`")
	f.BoolVar(&o.watch, "watch", false, "check again whenever a file changes")
	f.StringVar(&o.python, "python", "python3", "run Python files with `PROGRAM`")
	cmd.MarkFlagsMutuallyExclusive("json", "mermaid")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		o.paths = expandGlobs(args)
		if len(args) == 0 {
			o.paths = []string{"."}
		}
		if err := o.validateJUnit(); err != nil {
			return err
		} else if !o.watch {
			return a.checkFlows(cmd.Context(), o)
		}
		return a.watch(cmd.Context(), o.inputs, func() error { return a.checkFlows(cmd.Context(), o) })
	}
	return cmd
}

func (o *flowFlags) inputs() (files, folders []string) {
	for _, path := range o.paths {
		found, searched := flow.Find(path)
		files, folders = append(files, found...), append(folders, searched...)
	}
	if o.data != "" {
		files = append(files, o.data)
	}
	return files, folders
}

func (o *flowFlags) validateJUnit() error {
	if o.junit == "" {
		return nil
	}
	extension := strings.ToLower(filepath.Ext(o.junit))
	inputs, _ := o.inputs()
	if holdsInput(o.junit) || extension == ".json" || extension == ".py" ||
		slices.ContainsFunc(inputs, func(input string) bool { return sameFile(input, o.junit) }) {
		return fmt.Errorf("--junit would overwrite %s; give it a file of its own, such as flows.xml", o.junit)
	}
	return atomicfile.Probe(o.junit)
}

func (a *app) checkFlows(ctx context.Context, o flowFlags) (err error) {
	options := flow.Options{List: listedPaths, Strict: o.strict}
	if o.verbose {
		options.List = listedPathsVerbose
	}
	if o.data != "" {
		options.Data, err = flow.LoadData(o.data)
		if err != nil {
			return err
		}
	}
	agents, err := flow.Load(ctx, o.python, o.paths...)
	if err != nil {
		return err
	}
	report, err := flow.Check(agents, options)
	if err != nil {
		return err
	}
	if report.Verdict == flow.Fail {
		a.exit = exitFailed
	}
	switch {
	case o.json:
		err = report.WriteJSON(a.stdout)
	case o.mermaid:
		if err = report.WriteMermaid(a.stdout); a.exit == exitFailed {
			a.note("driftstat: the check failed; leave out --mermaid to see why")
		}
	default:
		err = report.WriteText(a.stdout, o.verbose)
	}
	if err != nil || o.junit == "" {
		return err
	}
	var xml bytes.Buffer
	if err := report.WriteJUnit(&xml); err != nil {
		return err
	}
	return atomicfile.Write(o.junit, xml.Bytes())
}
