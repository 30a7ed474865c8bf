package main

import (
	"context"
	"os"
)

// A job is a command that needs no server, and can be run again and again.
type job struct {
	name    string
	command []string
}

// eachBuild gives every build the same arguments.
func (b *bench) eachBuild(args ...string) (jobs []job) {
	for _, d := range b.builds {
		jobs = append(jobs, job{d.name, append([]string{d.path}, args...)})
	}
	return jobs
}

// takeTurns runs the jobs in turn, and returns their medians.
func (b *bench) takeTurns(ctx context.Context, rounds int, jobs []job) ([]usage, error) {
	all := make([][]usage, len(jobs))
	for range rounds {
		for i, j := range jobs {
			used, err := measure(ctx, ".", nil, j.command...)
			if err != nil {
				return nil, err
			}
			all[i] = append(all[i], used)
		}
	}
	var medians []usage
	for _, rounds := range all {
		medians = append(medians, median(rounds))
	}
	return medians, nil
}

// raceJobs adds a table that sets each job beside the last.
func (b *bench) raceJobs(ctx context.Context, rounds int, jobs []job) error {
	medians, err := b.takeTurns(ctx, rounds, jobs)
	if err != nil {
		return err
	}
	b.printf("tool\tCPU s\t× last\twall s\t× last\tpeak MB\t× last\n")
	last := medians[len(medians)-1]
	for i, used := range medians {
		b.printf("%s\t%.2f\t%.3f\t%.2f\t%.3f\t%.0f\t%.3f\n", jobs[i].name, used.cpu, used.cpu/last.cpu,
			used.wall, used.wall/last.wall, used.megabytes, used.megabytes/last.megabytes)
	}
	b.printf("\n")
	return nil
}

// measureUncached runs a command that finds no vector from an earlier one.
func (b *bench) measureUncached(ctx context.Context, command ...string) (usage, error) {
	emptyCache, err := os.MkdirTemp(b.dir, "")
	if err != nil {
		return usage{}, err
	}
	return measure(ctx, b.dir, []string{"DRIFTSTAT_CACHE=" + emptyCache}, command...)
}
