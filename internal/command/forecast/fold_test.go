package forecast

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/result"
)

func TestAFoldedSuiteHasTheForecastOfTheWhole(t *testing.T) {
	source := "provider: openai\nmodel: m\nprices: {m: {input: 1, output: 2}}\n" +
		"targets: {a: {}, b: {prompt: 'Say {{prompt}}'}}\ndefaults: {samples: 6}\ntests:\n"
	for i := range 300 {
		keys := []string{"assert: [contains: a]", "assert: [rubric: Kind], gate: observed", "require: [not_empty: true], tags: x"}[i/100]
		source += fmt.Sprintf("- {name: c%d, prompt: %s, %s}\n", i, strings.Repeat("word", 1+i%4), keys)
	}
	s, err := suite.Parse(t.TempDir()+"/s.yaml", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	for _, options := range []settings.Options{{}, {Filter: "1", Targets: []string{"b"}}} {
		forecastFrom := func(least int) (*result.Forecast, int) {
			folded, err := fold(options, []*suite.Suite{s}, least)
			if err != nil {
				t.Fatal(err)
			}
			f, err := forecast(options, result.Assumptions{Rate: usualRate, Drop: usualDrop, Power: usualPower}, false, folded)
			if err != nil {
				t.Fatal(err)
			}
			return f, len(folded.suites[0].Cases)
		}
		want, _ := forecastFrom(1000)
		got, kept := forecastFrom(1)
		if diff := cmp.Diff(want, got, cmpopts.EquateApprox(1e-9, 0)); diff != "" || kept > 24 {
			t.Errorf("with %d cases kept, the forecast differs:\n%s", kept, diff)
		}
	}
}
