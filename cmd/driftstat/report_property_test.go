package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/driftstat/driftstat/internal/testenv"
	"github.com/driftstat/driftstat/result"
)

// shapingFlags lists, for each command that draws samples, a use of every flag that can change its result.
var shapingFlags = map[string][]string{
	"eval": {
		"--samples 25", "--filter c[012]", "--tag even", "--strict", "--model gpt-4o-mini", "--provider echo",
		"--target small", "--max-calls 40", "--max-cost 0.1", "--shard 1/2", "--replay earlier.jsonl",
		"--min-pass-rate 0.6", "--fixed", "--samples 1", "--samples 3 --shard 2/2",
		"--exclude-tag odd", "--gate adaptive", "--gate observed",
	},
	"run": {
		"--samples 3", "--filter c[012]", "--tag even", "--strict", "--model gpt-4o-mini", "--provider echo",
		"--target small", "--max-calls 2", "--max-cost 0.001", "--shard 1/2", "--replay earlier.jsonl",
		"--snapshot", "--snapshot-update", "--exclude-tag odd",
	},
	"compare": {
		"--samples 15", "--filter c[012]", "--tag even", "--strict", "--model gpt-4o --model gpt-4o-mini",
		"--provider echo", "--target small --target large", "--max-calls 40", "--max-cost 0.1",
		"--margin 0.3", "--population", "--no-shift", "--exclude-tag odd",
		"--gate observed", "--fixed",
	},
}

// otherFlags change how a result is reached or shown, or have tests of their own.
var otherFlags = strings.Fields(`--concurrency --rpm --tpm --out --format --json --all --csv --report --junit
	--samples-csv --notify --help --watch --ci --suite --resume --retry-errors --by`)

func TestEveryFlagThatShapesAResultIsTried(t *testing.T) {
	t.Parallel()
	listed := regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[a-z-]+)`)
	for command, uses := range shapingFlags {
		known := slices.Concat(otherFlags, strings.Fields(strings.Join(uses, " ")))
		for _, match := range listed.FindAllStringSubmatch(newProject(t, nil).run(0, command, "--help").stdout, -1) {
			if !slices.Contains(known, match[1]) {
				t.Errorf("add %s of %s to shapingFlags or otherFlags", match[1], command)
			}
		}
	}
}

// mixedModel starts a model whose reply depends only on the call's model, prompt and seed.
func mixedModel() *standIn {
	passRates := map[string]float64{"good": 0.97, "borderline": 0.9, "weak": 0.7, "broken": 0.2}
	errorRates := map[string]float64{"few-errors": 0.06, "many-errors": 0.4, "only-errors": 1}
	subjects := map[string]string{"perfect": "apples", "good": "quick foxes", "borderline": "lazy zebras"}
	endings := strings.Fields("today again indeed briefly mostly perhaps somehow exactly only truly")

	server := newStandIn(func(c call) string {
		rate, listed := passRates[c.Prompt]
		if !listed {
			rate = 1
		}
		subject := subjects[c.Prompt]
		if c.Model == "gpt-4o-mini" {
			rate -= 0.2
			subject += " or such"
		}
		quality := "bad"
		if c.chance() < rate {
			quality = "good"
		}
		return fmt.Sprintf("A %s answer about %s, %s %s.", quality, subject, endings[c.Seed%10], endings[c.Seed/10%10])
	})
	server.setBefore(func(w http.ResponseWriter, c call) bool {
		if c.chance() >= errorRates[c.Prompt] {
			return false
		}
		http.Error(w, `{"error": {"message": "this request is refused"}}`, http.StatusBadRequest)
		return true
	})
	return server
}

func pick(random *rand.Rand, choices ...string) string { return choices[random.IntN(len(choices))] }

// randomSuite returns a suite for mixedModel, with a mix of rates, errors and rules.
func randomSuite(random *rand.Rand) string {
	suite := "provider: openai\ntargets: {large: {model: gpt-4o}, small: {model: gpt-4o-mini}}\n" + servedEmbedder + "\n"
	suite += pick(random, "", "", "", "min_suite_pass_rate: 0.8\n")
	suite += "defaults: {samples: 35, assert: [contains: good], " + pick(random, "", "", "gate: adaptive") + "}\ntests:\n"
	for i := range 4 {
		prompt := pick(random, "perfect", "perfect", "good", "good", "borderline", "weak", "few-errors", "many-errors")
		rule := pick(random, "", "", "", "gate: observed", "min_pass_rate: 0.7", "retry: 2", "require: [contains: good]",
			"golden: A good answer about apples., similarity: 0.8", `assert: [cost_usd: {p95: "<0.001"}]`,
			"gate: adaptive", "on_error: fail")
		tag := []string{"even", "odd"}[i%2]
		suite += fmt.Sprintf("  - {name: c%d, prompt: %s, tags: [%s], seed: %d, %s}\n", i, prompt, tag, random.IntN(1e6), rule)
	}
	return suite
}

// randomProject has a random suite.yaml, and the earlier.jsonl and snapshots that the flags may need.
func randomProject(t *testing.T, random *rand.Rand, flags ...string) *project {
	p := newProject(t, mixedModel())
	suite := randomSuite(random)
	t.Log(suite)
	// A baseline with many errors would be refused.
	p.write("suite.yaml", strings.NewReplacer("few-errors", "good", "many-errors", "good").Replace(suite))
	if strings.Contains(strings.Join(flags, " "), "earlier.jsonl") {
		p.finish("eval", "suite.yaml", "--fixed", "--out", "earlier.jsonl")
	}
	if slices.Contains(flags, "--snapshot") {
		p.finish("run", "suite.yaml", "--snapshot-update", "--model", "gpt-4o-mini")
	}
	p.write("suite.yaml", suite)
	return p
}

// conclusion keeps what a result concludes: its verdict, its cases and its counts.
func conclusion(outcome object) object {
	kept := object{}
	for _, key := range strings.Fields("verdict together strict summary suites cases baseline candidate difference p_value margin") {
		kept[key] = outcome[key]
	}
	return kept
}

// wantSameReport requires report to conclude from log.jsonl, with no other file at hand, what the run did.
func wantSameReport(p *project, run outcome) {
	p.Helper()
	want := conclusion(decoded[object](p, run))
	elsewhere := *p
	elsewhere.dir = p.TempDir()
	elsewhere.write("log.jsonl", p.read("log.jsonl"))
	got := conclusion(decoded[object](p, elsewhere.run(run.code, "report", "log.jsonl", "--json")))
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(1e-6, 1e-12)); diff != "" {
		p.Errorf("the report differs from the run (-run +report):\n%s", diff)
	}
}

// runLogged runs a command with flags and --json. It returns false if the command refuses them together.
func runLogged(p *project, command string, flags []string) (outcome, bool) {
	_ = os.Remove(filepath.Join(p.dir, "log.jsonl"))
	line := strings.Join(flags, " ")
	if command == "compare" && !strings.Contains(line, "--model") && !strings.Contains(line, "--target") {
		line += " --target large --target small"
	}
	p.Log(command, line)
	o := p.finish(slices.Concat([]string{command, "suite.yaml", "--json", "--out", "log.jsonl"}, strings.Fields(line))...)
	return o, o.code != 2
}

// rounds is the number of random suites for each flag.
var rounds = testenv.Size(1, 2)

// Each flag is tried on a random suite: alone, and in CI also with a random other.
func TestReportGivesWhatTheRunConcluded(t *testing.T) {
	t.Parallel()
	for _, command := range slices.Sorted(maps.Keys(shapingFlags)) {
		all := shapingFlags[command]
		for i, flag := range all {
			for round := range rounds {
				t.Run(fmt.Sprint(command, " ", flag, " ", round), func(t *testing.T) {
					random := rand.New(rand.NewPCG(uint64(round), uint64(100*len(command)+i)))
					flags := []string{flag}
					for range round {
						flags = append(flags, pick(random, all...))
					}
					p := randomProject(t, random, flags...)
					o, accepted := runLogged(p, command, flags)
					for !accepted && len(flags) > 1 {
						flags = flags[:len(flags)-1]
						o, accepted = runLogged(p, command, flags)
					}
					wantSameReport(p, o)
				})
			}
		}
	}
}

func TestReportGivesWhatAResumedOrMergedRunConcluded(t *testing.T) {
	t.Parallel()
	// The last command line of each way leaves log.jsonl.
	ways := map[string][]string{
		"eval resumed": {"eval suite.yaml --max-calls 30 --strict --out log.jsonl", "eval --resume log.jsonl"},
		"run resumed":  {"run suite.yaml --max-calls 2 --out log.jsonl", "run --resume log.jsonl"},
		"compare resumed": {
			"compare suite.yaml -m gpt-4o -m gpt-4o-mini --margin 0.3 --max-calls 30 --out log.jsonl",
			"compare --resume log.jsonl",
		},
		"errors retried": {"eval suite.yaml --out log.jsonl", "eval --resume log.jsonl --retry-errors"},
		"merged": {
			"eval suite.yaml --shard 1/2 --out 1.jsonl", "eval suite.yaml --shard 2/2 --out 2.jsonl",
			"merge 1.jsonl 2.jsonl --out log.jsonl",
		},
		"merged strictly": {
			"eval suite.yaml --shard 1/2 --out 1.jsonl", "eval suite.yaml --shard 2/2 --out 2.jsonl",
			"merge 2.jsonl 1.jsonl --strict --out log.jsonl",
		},
	}
	for name, lines := range ways {
		for seed := range uint64(rounds) {
			t.Run(fmt.Sprint(name, " ", seed), func(t *testing.T) {
				p := randomProject(t, rand.New(rand.NewPCG(seed, 0)))
				var last outcome
				for _, line := range lines {
					last = p.finish(append(strings.Fields(line), "--json")...)
				}
				wantSameReport(p, last)
			})
		}
	}
}

// A calibration concludes in its baseline file, so report wants the suite too. It must then count the same samples.
func TestReportCountsWhatACalibrationDrew(t *testing.T) {
	t.Parallel()
	for _, flags := range []string{"--samples 20", "--adopt --samples 30", "--filter good --model gpt-4o-mini"} {
		p := newProject(t, mixedModel())
		p.write("goldens.yaml", readText(t, testenv.Root(), "testdata", "released", "inputs", "goldens.yaml"))
		args := strings.Fields("calibrate goldens.yaml --json --out log.jsonl " + flags)
		calibration := decoded[result.Calibration](p, p.finish(args...))
		reported := map[string]int{}
		for _, c := range decoded[result.Result](p, p.finish("report", "log.jsonl", "--suite", "goldens.yaml", "--json")).Cases {
			reported[c.Name] = c.Samples
		}
		for _, c := range calibration.Cases {
			want := c.Samples
			if c.Adopted != "" {
				want-- // The sample that became the golden is not held to itself.
			}
			if want <= 0 || reported[c.Name] != want {
				t.Errorf("%s: %s drew %d samples, and report counts %d", flags, c.Name, c.Samples, reported[c.Name])
			}
		}
	}
}
