package reports

import (
	"strings"
	"testing"

	"github.com/driftstat/driftstat/result"
)

func TestAnApprovalShowsWhatIsWeak(t *testing.T) {
	a := deskResults(t)["approval"]
	inOrder(t, render(t, tableWith(TableOptions{}), a), "floor", "catches", "customs", "weak", "refunds", "approved",
		"customs: ", "below its minimum", `"We do."`, "\nPASS: ", "suite.baseline.json")
	says(t, a, wordFormats, "approved below its minimum of 90%", "Ask the courier.")
	equal(t, rowOf(t, a, "customs", "action weak example model"), "approved,true,We do.,medium-01")
	list, failures, errors := outcomes(t, results(t)["bad approval"])
	if !strings.Contains(list, "error down") || failures+errors == 0 {
		t.Errorf("a case that could not be measured passes:\n%s", list)
	}
}

func TestARankingNamesTheChosenModel(t *testing.T) {
	r := deskResults(t)["models"]
	inOrder(t, render(t, tableWith(TableOptions{Width: 160}), r), "pass rate", "$/1,000", "chosen", "$1.00",
		"small", "beaten", "75.0%", "-25.0", "$0.10", "differ on 1 of 2 cases", "refunds", "50/100", "\nRANKED: ")
	says(t, r, wordFormats, "chosen", "75.0%", "$10.00", "95% interval")
	equal(t, rowOf(t, r, "medium", "chosen pass_rate cost_per_1000_usd"), "true,1,1")
	equal(t, rowOf(t, r, "small", "chosen standing difference"), "false,beaten,-0.25")
}

func TestAComparisonGivesBothSidesTheirCostAndTheirContext(t *testing.T) {
	c := *deskResults(t)["desk compare"].(*result.Comparison)
	says(t, &c, wordFormats, "You will have it within 5 days.", "I could not find that",
		`Retrieved less often (50/50 → 0/50 samples): "Money is paid back within 5 days."`)
	says(t, &c, []string{"table", "Markdown", "HTML"}, "$1.00", "$2.00", "3 worse, 1 better, 2 same")
	equal(t, rowOf(t, &c, "refunds", "direction baseline_example candidate_cost_usd"),
		"worse,You will have it within 5 days.,0.1")

	c.Sequential = &result.Sequential{Rounds: 12, MaxRounds: 50, Decided: true}
	c.Pair = new(*c.Pair)
	c.Difference.Confidence = 0.95
	says(t, &c, wordFormats, "Stopped after 12 of 50 rounds", "95% interval")
}

func TestBadThresholdsAreFlaggedAndFirst(t *testing.T) {
	r := deskResults(t)["thresholds"]
	inOrder(t, render(t, tableWith(TableOptions{}), r),
		"lax", "too loose", "typed 0.050", "harsh", "too high", "typed 0.990", "refunds")
	says(t, r, wordFormats, "The suite's threshold of 0.990 is in force")
	equal(t, rowOf(t, r, "harsh", "verdict threshold_in_force"), "too_high,0.99")
}

func TestARateThatWasAlwaysLowIsNoFall(t *testing.T) {
	h := simulatedHistory(20, "refunds")
	h.Cases[0].Alarms[0].Throughout = true
	says(t, h, wordFormats, "Below its minimum throughout")
	for _, name := range wordFormats {
		if strings.Contains(render(t, formats[name], h), "probably began") {
			t.Errorf("the %s dates a fall", name)
		}
	}
}

func TestAForecastGivesEveryCostAndEachApprovedRate(t *testing.T) {
	f := &result.Forecast{
		Assumptions: result.Assumptions{Rate: 0.98, Drop: 0.2, Power: 0.8}, Cases: 3, CacheSavingUSD: 0.5,
		Judge:     &result.CallForecast{Calls: 90, CostUSD: &result.CostRange{Low: 1, High: 2}},
		Approve:   &result.CallForecast{Calls: 180},
		GreenRate: new(0.97), SinkCatchChance: new(0.6),
		Gates: []result.GateForecast{
			{Cases: 3, ApprovedRate: new(0.95), Rate: 0.95, Floor: new(0.75), DetectableDrop: new(0.15)},
		},
	}
	says(t, f, []string{"table"}, "stays as approved", "saves up to $0.50", "Judge: about 90 calls, $1.00 to $2.00",
		"For approve: about 180 calls", "97.0% of runs pass", "60.0% of runs fail", "approved 95.0% 3 75%", "0.0% 80%")
}
