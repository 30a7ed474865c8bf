package cli

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/worker"
)

const smokeFolder = "smoke"

func (a *app) runCommand() *cobra.Command {
	var options driftstat.Options
	var watch bool
	cmd := &cobra.Command{
		Use:   "run [SUITE...]",
		Short: "Draw one sample of each case; every check must hold",
		Long: `Draw one sample of each case, for a quick check on every commit. A suite is
YAML, or a bare JSONL file of cases for the agent at AGENT_URL. With no
argument it runs the suites in smoke/.

An approved case that fails is drawn again, until it passes or so many failures
in a row are implausible for it.`,
		Example: "  driftstat run smoke/*.yaml --snapshot\n  driftstat run tests/cases.jsonl",
	}
	f := cmd.Flags()
	f.BoolVar(&options.Snapshot, "snapshot", false, "hold each output to its snapshot")
	f.BoolVar(&options.UpdateSnapshots, "snapshot-update", false,
		"store each output as its snapshot (also UPDATE_SNAPSHOTS=1)")
	f.BoolVar(&watch, "watch", false, "run again whenever a suite, its tests or its function change")
	f.BoolVar(&a.progress.plain, "ci", false, "draw no progress bar; a failure exits 1 with or without this")
	addSelectionFlags(cmd, &options)
	addStrictFlag(cmd, &options)
	addDrawingFlags(cmd, &options)
	addReplayFlag(cmd, &options)
	addShardFlag(cmd, &options)
	out := addOutputFlags(cmd)
	addSamplesFlag(cmd, out, nil)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options.UpdateSnapshots = options.UpdateSnapshots || switchedOn("UPDATE_SNAPSHOTS")
		options.UpdateGoldens = switchedOn("GOLDEN_UPDATE")
		if len(args) == 0 && options.Resume == "" {
			args = []string{filepath.Join(smokeFolder, "*.y*ml")}
			if found, _ := filepath.Glob(args[0]); len(found) == 0 {
				return errors.New("no suite was named, and smoke/ holds none; " +
					"name one, or make one with driftstat init")
			}
		}
		run := func() error { return a.evaluate(cmd.Context(), driftstat.Run, options, out, expandGlobs(args)) }
		if !watch {
			return run()
		}
		if options.Log != "" || options.Resume != "" {
			return errors.New("--watch starts a log for each run; leave out --out and --resume")
		}
		return a.watch(cmd.Context(), filesOf(args), run)
	}
	return cmd
}

func switchedOn(variable string) bool {
	on, _ := strconv.ParseBool(os.Getenv(variable))
	return on
}

// functionFile returns the file of the function that the suite tests, if there is one.
func functionFile(s *suite.Suite) []string {
	name, _ := s.Target.Config.Behaviour()["function"].(string)
	dir, _ := filepath.Abs(s.Resolve("."))
	file, _ := worker.Spec{Language: worker.Language(s.Target.Provider), Function: name, Dir: dir}.File()
	if file == "" {
		return nil
	}
	return []string{file}
}

// filesOf returns a function that lists the files behind the suites. It keeps
// those that it has seen, as a broken suite cannot name its tests' files.
func filesOf(patterns []string) func() (files, folders []string) {
	known := map[string]*suite.Suite{}
	return func() (files, folders []string) {
		for _, path := range expandGlobs(patterns) {
			if s, err := suite.Load(path); err == nil {
				known[path] = s
			}
			files = append(files, path)
			if s := known[path]; s != nil {
				read, searched := s.Inputs()
				files = append(files, read...)
				folders = append(folders, searched...)
				files = append(files, functionFile(s)...)
			}
		}
		return files, folders
	}
}
