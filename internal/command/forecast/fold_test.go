package forecast

import (
	"fmt"
	"os"
	"path/filepath"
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
			keep, err := newSieve(options, least)
			if err != nil {
				t.Fatal(err)
			}
			folded := fold([]*suite.Suite{s}, keep)
			f, err := forecast(options, result.Assumptions{Rate: usualRate, Drop: usualDrop, Power: usualPower}, false, folded)
			if err != nil {
				t.Fatal(err)
			}
			return f, len(folded[0].Cases)
		}
		want, _ := forecastFrom(1000)
		got, kept := forecastFrom(0)
		if diff := cmp.Diff(want, got, cmpopts.EquateApprox(1e-9, 0)); diff != "" || kept > 24 {
			t.Errorf("with %d cases kept, the forecast differs:\n%s", kept, diff)
		}
	}
}

func TestASuiteThatIsFoldedAsItIsReadHasTheSameForecastAndFaults(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s.yaml")
	var source strings.Builder
	source.WriteString("provider: echo\ntargets: {a: {}, b: {prompt: 'Say {{prompt}}'}}\ndefaults: {gate: observed}\ntests:\n")
	for i := range 2 * neverFolded {
		fmt.Fprintf(&source, "- {name: c%d, prompt: %s, assert: [contains: a%[1]d]}\n", i, strings.Repeat("word", 1+i%4))
	}
	options := settings.Options{Filter: "1", Targets: []string{"b"}}
	load := func(more string) ([]*suite.Suite, error) {
		if err := os.WriteFile(path, []byte(source.String()+more), 0o666); err != nil {
			t.Fatal(err)
		}
		return Load(options, []string{path})
	}
	folded, err := load("")
	if err != nil || len(folded[0].Cases) > neverFolded+8 {
		t.Fatal(err)
	}
	whole, _ := suite.Load(path)
	want, _ := Plan(options, result.Assumptions{}, []*suite.Suite{whole})
	got, err := Plan(options, result.Assumptions{}, folded)
	if diff := cmp.Diff(want, got); err != nil || diff != "" || got.Cases != 2*neverFolded-3*9*9*9 {
		t.Errorf("%v, with %d cases:\n%s", err, got.Cases, diff)
	}
	for more, fault := range map[string]string{
		"- {name: c3999, prompt: word}":         "is already used",
		"- {name: z, was: c3999, prompt: word}": "is still the name",
	} {
		if _, err := load(more); err == nil || !strings.Contains(err.Error(), fault) {
			t.Errorf("%s gives %v", more, err)
		}
	}
}
