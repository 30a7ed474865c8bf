// Bench measures driftstat beside its peers, where those are installed, and beside another build of itself.
// It starts processes and loopback servers, and writes to a temporary folder.
//
//	go run ./bench [-only PART,...] [-beside BINARY] [-log FILE] [-python PATH] [-data DIR]
//
// Results go to standard output, and progress to standard error.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
)

type options struct {
	only, beside, log, python, data string
}

// A part is one table, or a few, of the benchmark.
type part struct {
	name string
	run  func(context.Context, io.Writer, options) error
}

// The models come last: they make this process large enough to mask its children's memory.
var parts = []part{
	{"engine", withBench(raceEngines)},
	{"functions", withBench(measureFunctions)},
	{"gates", withBench(raceGates)},
	{"report", withBench(raceReports)},
	{"growth", withBench(measureGrowth)},
	{"history", withBench(raceHistories)},
	{"plan", withBench(racePlans)},
	{"approve", withBench(raceApprovals)},
	{"wording", withBench(measureWording)},
	{"embedding", benchEmbedding},
	{"contradiction", benchContradiction},
}

func partNames() string {
	var names []string
	for _, p := range parts {
		names = append(names, p.name)
	}
	return strings.Join(names, ",")
}

func main() {
	log.SetFlags(0)
	var o options
	flag.StringVar(&o.only, "only", partNames(), "the `parts` to run")
	flag.StringVar(&o.beside, "beside", "", "another driftstat `binary`, to take turns with this tree")
	flag.StringVar(&o.log, "log", "", "keep report's log of a million samples in this `file`, or use it if it exists")
	flag.StringVar(&o.python, "python", "python3", "`path` of the Python that has the peers")
	flag.StringVar(&o.data, "data", "../shared/data", "`folder` of the data sets")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, o, flag.Args())
	stop()
	if err != nil {
		log.Fatal("bench: ", err)
	}
}

func run(ctx context.Context, o options, args []string) error {
	switch {
	case len(args) == 1 && args[0] == firstEmbeddingCommand:
		return firstEmbedding(ctx)
	case len(args) == 4 && args[0] == bareLoopCommand:
		return bareLoop(ctx, args[1:])
	case len(args) == 3 && args[0] == wordingCommand:
		return oneWordingTest(args[1:])
	case len(args) > 0:
		return fmt.Errorf("unexpected argument %q", args[0])
	}
	chosen := strings.Split(o.only, ",")
	for _, name := range chosen {
		if !slices.ContainsFunc(parts, func(p part) bool { return p.name == name }) {
			return fmt.Errorf("-only has %q; want some of %s", name, partNames())
		}
	}
	for _, p := range parts {
		if !slices.Contains(chosen, p.name) {
			continue
		}
		if err := p.run(ctx, os.Stdout, o); err != nil {
			return err
		}
	}
	return nil
}
