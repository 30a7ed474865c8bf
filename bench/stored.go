package main

import (
	"context"
	"errors"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const reportRounds = 3

var (
	hundredThousand = work{cases: 1000, samples: 100}
	million         = work{cases: 1000, samples: 1000}
)

// raceReports has each build report on the same log of a million samples.
func raceReports(ctx context.Context, b *bench) error {
	path, err := b.millionLog(ctx)
	if err != nil {
		return err
	}
	b.printf("report on 1,000,000 samples over 1,000 cases; medians of %d\n\n", reportRounds)
	return b.raceJobs(ctx, reportRounds, b.eachBuild("report", path))
}

// millionLog returns the path of a log of a million samples. The build of -beside
// writes it, if there is one: a later release reads an earlier one's logs, but not the reverse.
func (b *bench) millionLog(ctx context.Context) (string, error) {
	if _, err := os.Stat(b.log); err == nil {
		return b.log, nil
	}
	writer := b.builds[len(b.builds)-1]
	_, dir, err := b.attempt(ctx, writer.contender(1), million)
	written := filepath.Join(dir, logName)
	if err != nil || b.log == "" {
		return written, err
	}
	return b.log, copyFile(written, b.log)
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

var growingCommands = []string{"eval", "report", "compare --no-shift", "compare"}

// measureGrowth follows this tree's commands from a hundred thousand samples to a million.
func measureGrowth(ctx context.Context, b *bench) error {
	small, err := b.measureCommands(ctx, hundredThousand)
	if err != nil {
		return err
	}
	large, err := b.measureCommands(ctx, million)
	if err != nil {
		return err
	}
	b.printf("From 100,000 to 1,000,000 samples over 1,000 cases\n\n")
	b.printf("command\twall s\twall s\tgrowth\tpeak MB\tpeak MB\n")
	for _, name := range growingCommands {
		from, to := best(small[name]), best(large[name])
		b.printf("%s\t%.2f\t%.2f\t%.1f×\t%.0f\t%.0f\n",
			name, from.wall, to.wall, to.wall/from.wall, from.megabytes, to.megabytes)
	}
	b.printf("\n")
	return nil
}

// best takes the faster time of two rounds, and the larger memory.
func best(rounds []usage) usage {
	return usage{wall: min(rounds[0].wall, rounds[1].wall), megabytes: max(rounds[0].megabytes, rounds[1].megabytes)}
}

// measureCommands runs each of growingCommands twice. The logs of eval are what the others read.
func (b *bench) measureCommands(ctx context.Context, w work) (map[string][]usage, error) {
	own := b.builds[0]
	rounds := map[string][]usage{}
	var logs []string
	for range 2 {
		used, dir, err := b.attempt(ctx, own.contender(1), w)
		if err != nil {
			return nil, err
		}
		rounds["eval"] = append(rounds["eval"], used)
		logs = append(logs, filepath.Join(dir, logName))
	}
	for _, name := range slices.Repeat(growingCommands[1:], 2) {
		files := logs
		if name == "report" {
			files = logs[:1]
		}
		command := slices.Concat([]string{own.path}, strings.Fields(name), files)
		used, err := b.measureUncached(ctx, command...)
		if err != nil {
			return nil, err
		}
		log.Printf("%d × %d: %s: %v", w.cases, w.samples, name, used)
		rounds[name] = append(rounds[name], used)
	}
	return rounds, nil
}
