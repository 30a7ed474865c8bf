package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"
)

const functionRounds = 5

// The functions of each language: two trivial ones, and one that is slow both to import and to call.
var functionFiles = map[string]string{
	"trivial.py": `
def plain(prompt): return "ok"
async def awaited(prompt): return "ok"
`,
	"slow.py": `
import asyncio, time
time.sleep(2)
def plain(prompt): time.sleep(0.2); return "ok"
async def awaited(prompt): await asyncio.sleep(0.2); return "ok"
`,
	"trivial.mjs": `
export const plain = () => "ok";
export const awaited = async () => "ok";
`,
	"slow.mjs": `
const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
block(2000);
export const plain = () => (block(200), "ok");
export const awaited = () => new Promise((resolve) => setTimeout(resolve, 200, "ok"));
`,
}

// measureFunctions runs whole evaluations of a team's own functions. The CPU time is that of driftstat and its workers.
func measureFunctions(ctx context.Context, b *bench) error {
	for name, source := range functionFiles {
		if err := os.WriteFile(filepath.Join(b.dir, name), []byte(source), 0o666); err != nil {
			return err
		}
	}
	const importTime, slowConcurrency = 2 * time.Second, 32
	trivial, slow := work{cases: 200, samples: 50}, work{cases: 24, samples: 50, delay: 200 * time.Millisecond}
	ideal := (importTime + slow.delay*time.Duration(slow.calls())/slowConcurrency).Seconds()
	b.printf("%d calls of a trivial function (medians of %d), and %d calls of %v after an import of %v, "+
		"%d at a time (ideally %.1f s)\n\n",
		trivial.calls(), functionRounds, slow.calls(), slow.delay, importTime, slowConcurrency, ideal)
	b.printf("provider\tfunction\tCPU ms a call\twall ms a call\tslow: wall s\t× ideal\n")
	for _, language := range [][2]string{{"python", ".py"}, {"node", ".mjs"}} {
		provider, extension := language[0], language[1]
		for _, name := range []string{"plain", "awaited"} {
			var rounds []usage
			for range functionRounds {
				used, err := b.evalFunction(ctx, provider, "trivial"+extension+":"+name, trivial, 8)
				if err != nil {
					return err
				}
				rounds = append(rounds, used)
			}
			waited, err := b.evalFunction(ctx, provider, "slow"+extension+":"+name, slow, slowConcurrency)
			if err != nil {
				return err
			}
			used, perCall := median(rounds), 1000/float64(trivial.calls())
			b.printf("%s\t%s\t%.3f\t%.3f\t%.2f\t%.2f\n",
				provider, name, used.cpu*perCall, used.wall*perCall, waited.wall, waited.wall/ideal)
		}
	}
	b.printf("\n")
	return nil
}

func (b *bench) evalFunction(ctx context.Context, provider, function string, w work, concurrency int) (usage, error) {
	var tests []object
	for i := range w.cases {
		tests = append(tests, object{"prompt": promptOf(i), "assert": []object{{"equals": "ok"}}})
	}
	suite := object{"provider": provider, "config": object{"function": function}, "tests": tests}
	if err := writeJSON(filepath.Join(b.dir, "suite.yaml"), suite); err != nil {
		return usage{}, err
	}
	used, err := measure(ctx, b.dir, []string{"DRIFTSTAT_PYTHON=" + b.python}, b.builds[0].path,
		"eval", "suite.yaml", "--fixed", "--samples", fmt.Sprint(w.samples), "-j", fmt.Sprint(concurrency))
	log.Printf("%d × %d of %s: %v", w.cases, w.samples, function, used)
	return used, err
}
