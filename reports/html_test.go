package reports

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/detail"
	"github.com/driftstat/driftstat/internal/testenv"
	"github.com/driftstat/driftstat/result"
)

// caseHTML returns the named case's part of a report.
func caseHTML(t *testing.T, outcome Result, name string) string {
	_, rest, _ := strings.Cut(render(t, HTML, outcome), "><b>"+name+"</b>")
	part, _, _ := strings.Cut(rest, `<details class="case`)
	return part
}

func TestHTMLExplainsAFailedCase(t *testing.T) {
	all := everyResult(t)
	inOrder(t, caseHTML(t, all["eval"], "refunds"),
		"40 × contains", "FAIL", `<line class="limit" x1="90%"`, `<line x1="11.3%" x2="31.6%"`, `<circle cx="20%"`,
		"10 of 50 samples passed: 20.0% (90% interval 11.3 to 31.6), against a minimum of 90%.",
		"How long &lt;do&gt; I have?", "Golden", goodOutput,
		"40 failed <code>contains", "30 alike", "You have 14 days to return an order.", "20 in these words, and 1 other wording", "your order!",
		"10 ×", "Sorry, I cannot help with that.", "A passing output", goodOutput,
		"Beside the golden", "You have <del>30</del> days to return an order.", "You have <ins>14</ins> days",
		`class="back"`, `class="front"`, "this run (50)", "calibration (59)", "threshold 0.", "cost", "$0.0010", "latency", "slowest 5%")
	inOrder(t, caseHTML(t, all["eval"], "down"), "ERROR", "First error", `the &lt;server&gt; is down\x1b[31m`)
	inOrder(t, caseHTML(t, all["compare"], "refunds"),
		"REGRESSED", `<line class="limit" x1="50%"`, `<circle cx="10%"`, "50/50", "10/50", "-80.0")
	inOrder(t, caseHTML(t, all["calibrate"], "refunds"), "With 95% confidence", "Golden", goodOutput, "good samples (59)")
	inOrder(t, caseHTML(t, all["history"], "refunds"), "DECAYED", "probably began on 2026-01-31 was shown on 2026-02-03",
		`<rect class="episode" x="75" width="25"`, ">M</text>")
	inOrder(t, render(t, HTML, all["compare"]),
		"<h1>", "What is different in the answers", goodOutput, "REGRESSED")
	for name, outcome := range all {
		if found := regexp.MustCompile(`NaN|ZgotmplZ|%!|<nil>`).FindString(render(t, HTML, outcome)); found != "" {
			t.Errorf("the report of %s holds %s", name, found)
		}
	}
}

func TestAStoredRunIsDrawnOverItsCalibration(t *testing.T) {
	dir := t.TempDir()
	s := script{"refunds": healthy}
	must(driftstat.Calibrate(t.Context(), s.options(t), s.suite(dir)))
	stored := must(driftstat.Report(t.Context(), driftstat.Options{}, s.eval(t, dir).Log, nil))
	inOrder(t, caseHTML(t, stored, "refunds"), "this run (50)", "calibration (59)")
}

func TestHistogramBarsStandAtTheirValues(t *testing.T) {
	front := series{bins: detail.SimilarityHistogram([]float64{0.85, 0.85, 1}), below: 2}
	c := newHistogram(front, series{bins: detail.SimilarityHistogram([]float64{0.8})}, 0.9)
	got := fmt.Sprint(c.Ticks, c.Threshold, " ", c.Front.Path, " ", c.Back.Path)
	if want := "[0.80 0.85 0.90 0.95 1.00] 50 M26 100v-63h3V100M96 100v-31h3V100 M0 100v-94h5V100"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestHistogramsDrawEachSampleOnItsSideOfTheThreshold(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		threshold := 0.05 + 0.95*random.Float64()
		var s series
		const samples = 40
		for range samples {
			x := min(1, threshold+0.01*random.NormFloat64())
			s.bins.Add(detail.SimilarityBin(x), 1)
			if x < threshold {
				s.below++
			}
		}
		left := 0.0
		for bar, share := range newHistogram(s, series{}, threshold).shares(s) {
			if bar < 0 {
				left += share
			}
		}
		if got := int(math.Round(left * samples)); got != s.below {
			t.Fatalf("at a threshold of %v, %d samples are drawn below it, want %d", threshold, got, s.below)
		}
	}
}

func TestModelsArePlottedByCostAndQuality(t *testing.T) {
	c := newComparison(deskResults(t)["models"].(*result.Comparison)).scatter()
	var got []string
	for _, p := range c.Points {
		got = append(got, fmt.Sprint(p.Name, " ", p.X, " ", p.Y))
	}
	// The costs are $10, $1 and $0.10 on a log scale, and the rates 100%, 100% and 75%.
	inOrder(t, fmt.Sprint(c.Costs.Ticks, c.Ticks), "$0.10 $0.32 $1.00 $3.20 $10.00", "60% 70% 80% 90% 100%")
	slices.Sort(got)
	inOrder(t, strings.Join(got, ";"), "large 100 0;medium (chosen) 50 0;small 0 62.5")
}

func TestHTMLStaysUnderFiveMegabytes(t *testing.T) {
	testenv.OnlyInCI(t, "renders reports of up to 20,000 cases")
	names := make([]string, 1000)
	for i := range names {
		names[i] = fmt.Sprint("case-", i)
	}
	for name, test := range map[string]struct {
		outcome func() Result
		says    string
	}{
		"100 cases of 1,000 samples": {func() Result { return largeResult(t, 100, 1000) }, "These counts are among the first"},
		"2,000 cases of 50 samples":  {func() Result { return largeResult(t, 2000, 50) }, "listed cannot be looked into"},
		"20,000 cases of 5 samples":  {func() Result { return largeResult(t, 20_000, 5) }, "are not listed"},
		"a year of 1,000 cases":      {func() Result { return simulatedHistory(365, names...) }, "case-999"},
	} {
		page := render(t, HTML, test.outcome())
		if t.Logf("%s: %d bytes", name, len(page)); len(page) >= 5_000_000 || !strings.Contains(page, test.says) {
			t.Errorf("%s take %d bytes, or the report does not say %q", name, len(page), test.says)
		}
	}
}
