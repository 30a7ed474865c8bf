package reports

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/mattn/go-runewidth"

	"github.com/driftstat/driftstat/result"
)

func TestTablesPutTheWorstFirstAndTheVerdictLast(t *testing.T) {
	all, table := results(t), tableWith(TableOptions{Width: 160})
	inOrder(t, render(t, tableWith(TableOptions{Width: 160, All: true}), all["eval"]), hostileName, "FAIL", "0/50", "refunds", "FAIL", "10/50", "返品", "FAIL", "34/50",
		"down", "ERROR", "wobbly", "inconclusive", "steady", "pass", "refunds: 40 of 50 samples failed", "You have 14 days", "\nFAIL: 3 of 6 cases failed")
	inOrder(t, render(t, table, all["eval"]), "Failing (3)", hostileName, "refunds: 10 of 50", "You have 14 days",
		"Could not be measured (1)", "Too few samples to tell (1)", "wobbly", `× contains "30 days" in 4 cases`, "\nFAIL: 3 of 6")
	inOrder(t, render(t, table, all["compare"]), hostileName, "-100.0", "refunds", "-80.0", "steady", "+0.0",
		"The wording changed", "vary less", `baseline: "You have 30 days`, `candidate: "=1+1`, "\nERROR: ")
	inOrder(t, render(t, table, all["history"]), "refunds", "DECAYED", "▄", "2026-01-31", "down", "·",
		"refunds: A fall that probably began on 2026-01-31", "2026-01-31: the served model was a", "\nDECAYED: ")
}

func TestTablesFitEveryWidth(t *testing.T) {
	for name, result := range everyResult(t) {
		for width := 40; width <= 200; width += 1 + width/30 {
			for line := range strings.Lines(render(t, tableWith(TableOptions{Width: width, All: width%2 == 1}), result)) {
				isCommand := strings.HasPrefix(strings.TrimSpace(line), "driftstat approve ") // which must stay whole
				if got := runewidth.StringWidth(line); got > width && !isCommand {
					t.Fatalf("%s at %d columns has a line of %d: %s", name, width, got, line)
				}
			}
		}
	}
}

func TestColumnsLineUpAfterWideCharacters(t *testing.T) {
	result := results(t)["eval"]
	for _, width := range []int{40, 61, 200} {
		starts := map[int]int{}
		for line := range strings.Lines(render(t, tableWith(TableOptions{Width: width, All: true}), result)) {
			if before, _, found := strings.Cut(line, "  FAIL"); found {
				starts[runewidth.StringWidth(before)]++
			}
		}
		if rows := slices.Collect(maps.Values(starts)); !slices.Equal(rows, []int{3}) {
			t.Errorf("at %d columns the verdicts start at %v", width, starts)
		}
	}
}

func TestAThousandCasesStayReadable(t *testing.T) {
	result := largeResult(t, 1000, 50)
	table := render(t, tableWith(TableOptions{}), result)
	inOrder(t, table, "Failing (100)", "case-7: ", "… and 86 more; --all shows", "FAIL: 100 of 1000 cases failed")
	if lines := strings.Count(table, "\n"); lines > 110 {
		t.Errorf("the table has %d lines", lines)
	}
	if rows := strings.Count(render(t, tableWith(TableOptions{All: true}), result), "/50 "); rows != 1000 {
		t.Errorf("with All, it has %d rows", rows)
	}
	if markdown := render(t, Markdown, result); len(markdown) > 10_000 || !strings.Contains(markdown, "… and 980 more (80 FAIL, 900 pass).") {
		t.Errorf("the Markdown has %d bytes:\n%s", len(markdown), markdown)
	}
}

func TestSparklineBarsHaveFixedBounds(t *testing.T) {
	if got := sparkline([]float64{1, 0, 0.25, 0.5, 0.7, 0.8, 0.9, 0.95, 0.999, 1, orNaN(nil)}, 10); got != "▁▂▃▄▅▆▇▇█·" {
		t.Error(got)
	}
}

func TestACommandInASentenceStaysWholeAndEndsItsLine(t *testing.T) {
	for _, command := range []string{
		"driftstat approve evals/suite.yaml --prune", "driftstat approve s.yaml --filter .",
		"driftstat approve 'my evals/suite.yaml' --filter '^a b$' -m gpt-4.1",
	} {
		for _, ending := range []string{"", ".", ". Wrote a file.", " Wrote a file."} {
			r := &result.Result{Verdict: result.Fail, Reason: "It fell, and if that is meant, run: " + command + ending}
			table := render(t, tableWith(TableOptions{Width: 50}), r)
			if !strings.Contains(table, " "+command+"\n") || strings.Contains(table, "Wrote a file.") != (len(ending) > 1) {
				t.Error(table)
			}
		}
	}
}
