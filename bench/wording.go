package main

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"

	"github.com/driftstat/driftstat/internal/drift"
)

// wordingCommand makes the benchmark run one test of wording, so that it has a process to itself.
const wordingCommand = "one-wording-test"

// changedOpening starts half of a changed model's answers.
const changedOpening = "Sure, here it is: "

// A writer makes answers of 2 kB, from words that are as unevenly common as those of a language.
type writer struct {
	random  *rand.Rand
	words   *rand.Zipf
	opening string
}

func newWriter(seed uint64, opening string) writer {
	random := rand.New(rand.NewPCG(seed, 1))
	return writer{random, rand.NewZipf(random, 1.1, 2, 50_000), opening}
}

func (w writer) answer() string {
	var answer []byte
	if w.random.IntN(2) == 0 {
		answer = append(answer, w.opening...)
	}
	for len(answer) < 2000 {
		answer = append(strconv.AppendUint(append(answer, "wo"...), w.words.Uint64(), 36), ' ')
	}
	return string(answer)
}

func (w writer) outputs(n int) (outputs []drift.Output) {
	for i := range n {
		outputs = append(outputs, drift.NewOutput(i, w.answer()))
	}
	return outputs
}

// oneWordingTest takes the number of cases, and the opening of the changed answers.
func oneWordingTest(args []string) error {
	cases, err := strconv.Atoi(args[0])
	if err != nil {
		return err
	}
	then, now := newWriter(1, ""), newWriter(2, args[1])
	var s drift.Suite
	for i := range cases {
		s.Cases = append(s.Cases, drift.Case{Name: strconv.Itoa(i), Then: then.outputs(6), Now: now.outputs(2)})
	}
	if found := drift.Test(s); found.Changed != (args[1] != "") {
		return fmt.Errorf("the test is wrong: %s", found.Reason)
	}
	return nil
}

// measureWording times the test of wording alone, and then each build's comparison of long outputs.
func measureWording(ctx context.Context, b *bench) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	b.printf("The test of wording on 6 + 2 outputs of 2 kB a case, with the making of them\n\n")
	b.printf("cases\tchanged\tCPU s\tpeak MB\n")
	for _, cases := range []string{"100", "1000", "10000"} {
		for _, opening := range []string{"", changedOpening} {
			used, err := measure(ctx, b.dir, nil, self, wordingCommand, cases, opening)
			if err != nil {
				return err
			}
			b.printf("%s\t%v\t%.2f\t%.0f\n", cases, opening != "", used.cpu, used.megabytes)
		}
	}
	return raceLongComparisons(ctx, b)
}

func raceLongComparisons(ctx context.Context, b *bench) error {
	const cases, samples = 100, 5
	var files []string
	for side, opening := range []string{"", changedOpening} {
		var lines bytes.Buffer
		w := newWriter(uint64(side), opening)
		for i := range cases * samples {
			fmt.Fprintf(&lines, `{"case":"c%d","pass":true,"output":%q}`+"\n", i%cases, w.answer())
		}
		files = append(files, filepath.Join(b.dir, fmt.Sprintf("side-%d.jsonl", side)))
		if err := os.WriteFile(files[side], lines.Bytes(), 0o600); err != nil {
			return err
		}
	}
	b.printf("\ncompare on %d cases × %d outputs of 2 kB a side; one round\n\ntool\tCPU s\tpeak MB\n", cases, samples)
	for _, d := range b.builds {
		used, err := b.measureUncached(ctx, d.path, "compare", files[0], files[1])
		if err != nil {
			return err
		}
		b.printf("%s\t%.2f\t%.0f\n", d.name, used.cpu, used.megabytes)
	}
	b.printf("\n")
	return nil
}
