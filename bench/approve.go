package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"
)

// raceApprovals has each build approve a large suite whose replies all differ.
func raceApprovals(ctx context.Context, b *bench) error {
	w := work{cases: 10_000, samples: 60}
	b.printf("approve on %d cases × %d samples; one round\n\n", w.cases, w.samples)
	b.printf("tool\tCPU s\twall s\tpeak MB\tbaseline MB\n")
	for _, d := range b.builds {
		used, dir, err := b.attempt(ctx, d.approver(), w)
		if err != nil {
			return err
		}
		baseline, err := os.Stat(filepath.Join(dir, "suite.baseline.json"))
		if err != nil {
			return err
		}
		b.printf("%s\t%.1f\t%.1f\t%.0f\t%.1f\n", d.name, used.cpu, used.wall, used.megabytes, float64(baseline.Size())/1e6)
	}
	b.printf("\n")
	return nil
}

// approver does the work of [build.contender] with approve in place of eval.
func (d build) approver() contender {
	eval := d.contender(1)
	return contender{d.name, 1, func(dir, url string, w work) ([]string, error) {
		command, err := eval.command(dir, url, w)
		command[slices.Index(command, "eval")] = "approve"
		return slices.DeleteFunc(command, func(word string) bool { return word == "--fixed" }), err
	}}
}
