package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

const (
	planRounds = 3
	// mostTests is the documented limit.
	mostTests = 100_000
)

// racePlans has each build plan the largest suite, and this tree a tenth of it, with the tests in either place.
func racePlans(ctx context.Context, b *bench) error {
	own := b.builds[0]
	for _, place := range []string{"the suite", "a CSV file"} {
		inSheet := place != "the suite"
		tenth, err := b.writeLargeSuite(mostTests/10, inSheet)
		if err != nil {
			return err
		}
		whole, err := b.writeLargeSuite(mostTests, inSheet)
		if err != nil {
			return err
		}
		jobs := append([]job{{own.name + ", a tenth", []string{own.path, "plan", tenth}}}, b.eachBuild("plan", whole)...)
		b.printf("plan on %d tests in %s; medians of %d\n\n", mostTests, place, planRounds)
		if err := b.raceJobs(ctx, planRounds, jobs); err != nil {
			return err
		}
	}
	return nil
}

// writeLargeSuite returns the path of a suite whose tests differ in their checks and the length of their prompts.
func (b *bench) writeLargeSuite(tests int, inSheet bool) (string, error) {
	path := filepath.Join(b.dir, fmt.Sprintf("%d-%v.yaml", tests, inSheet))
	suite := []byte("provider: openai\nmodel: gpt-4o-mini\ntests:\n")
	sheet := []byte("name,prompt,__expected\n")
	random := rand.New(rand.NewPCG(1, 2))
	for i := range tests {
		prompt := promptOf(i) + strings.Repeat(" Please.", random.IntN(8))
		if inSheet {
			sheet = fmt.Appendf(sheet, "case-%d,%s,contains:order %[1]d\n", i, prompt)
		} else {
			suite = fmt.Appendf(suite, "- name: case-%d\n  prompt: %s\n  assert: [contains: order %[1]d]\n", i, prompt)
		}
	}
	if inSheet {
		suite = fmt.Appendf(suite, "  %s.csv\n", filepath.Base(path))
		if err := os.WriteFile(path+".csv", sheet, 0o666); err != nil {
			return "", err
		}
	}
	return path, os.WriteFile(path, suite, 0o666)
}
