package driftstat_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/sampler"
)

func ExampleEval() {
	suite, err := driftstat.ParseSuite("capitals.yaml", []byte(`
tests:
  - {name: france, prompt: France, assert: [contains: Paris]}
  - {name: australia, prompt: Australia, assert: [contains: Canberra]}
`))
	if err != nil {
		log.Fatal(err)
	}
	// This stands for your own code. It is wrong about Australia half the time.
	capitalOf := sampler.TargetFunc(func(_ context.Context, r sampler.Request) (sampler.Reply, error) {
		answers := map[string][]string{"France": {"Paris", "It is Paris."}, "Australia": {"Canberra", "Sydney"}}
		return sampler.Reply{Output: answers[r.Prompt()][r.Index%2]}, nil
	})

	r, err := driftstat.Eval(context.Background(), driftstat.Options{Target: capitalOf, Log: os.DevNull}, suite)
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range r.Cases {
		fmt.Printf("%s: %s, %d of %d\n", c.Name, c.Verdict, c.Passes, c.Samples)
	}
	// Output:
	// france: pass, 18 of 18
	// australia: fail, 9 of 18
}

func ExamplePlan() {
	suite, err := driftstat.LoadSuite("examples/support/suite.yaml")
	if err != nil {
		log.Fatal(err)
	}
	forecast, err := driftstat.Plan(driftstat.Options{}, driftstat.Assumptions{}, suite)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("from %d to %d calls\n", forecast.FewestCalls, forecast.MaxCalls)
	// Output: from 270 to 720 calls
}
