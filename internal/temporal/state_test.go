package temporal

import (
	"errors"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/stats"
)

// fill sets every exported field that v holds to a value other than zero.
func fill(v reflect.Value) {
	switch {
	// The one interface is a retired rule, which a job refuses.
	case !v.CanSet(), v.Kind() == reflect.Interface:
	case v.CanInt():
		v.SetInt(3)
	case v.CanUint():
		v.SetUint(3)
	case v.CanFloat():
		v.SetFloat(0.3)
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.Kind() == reflect.String:
		v.SetString("three")
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i))
		}
	default:
		panic("cannot fill a " + v.Type().String())
	}
}

func roundTrip(t *testing.T, cases caseStates) (got caseStates, bytes int) {
	t.Helper()
	data, err := (&state{Cases: cases}).encode(inputRoom)
	if err != nil {
		t.Fatal(err)
	}
	var decoded state
	if err := expand(data, &decoded); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(decoded.Cases, cases) {
		t.Fatalf("the first case came back as %+v, want %+v", decoded.Cases[0], cases[0])
	}
	return decoded.Cases, len(data)
}

func TestEveryFieldOfACaseReachesTheNextHistory(t *testing.T) {
	var full plan.Case
	fill(reflect.ValueOf(&full).Elem())
	got, _ := roundTrip(t, caseStates{&full, {}, &full})
	got[0].Ahead[0]++
	if got[2].Ahead[0] != full.Ahead[0] {
		t.Error("two cases that were equal share their memory")
	}
}

func TestTheStateOfALargeRunFitsOnePayload(t *testing.T) {
	// Approved cases differ most: each has a rule of its own, and may be anywhere in its rounds.
	random := rand.New(rand.NewPCG(1, 2))
	cases := make(caseStates, 100_000)
	for i := range cases {
		c := &plan.Case{Granted: 9 * (2 + random.IntN(5))}
		approved := stats.Count{Passes: 60 - random.IntN(30), N: 60}
		c.Rule = plan.Held(plan.Reference{MinRate: 0.9, Approved: approved}, len(cases))
		c.Rule.Drawing, c.Rule.Samples, c.Rule.Stopping.RoundOne = plan.InRounds, 50, 18
		for range c.Granted - random.IntN(9) {
			c.Tally.Add(plan.Outcome(random.IntN(8) / 7))
		}
		c.Tally.RoundOne.N = 18
		c.Tally.RoundOne.Passes = 18 - random.IntN(1+min(6, c.Tally.N-c.Tally.Passes))
		cases[i] = c
	}
	_, bytes := roundTrip(t, cases)
	t.Logf("%d cases take %d bytes", len(cases), bytes)
}

func TestAStateThatDoesNotFitIsRefused(t *testing.T) {
	if _, err := (&state{}).encode(10); !errors.Is(err, errTooLarge) {
		t.Errorf("the error is %v, want %v", err, errTooLarge)
	}
}

func TestACaseWithAnUnknownSettingIsRefused(t *testing.T) {
	var cases caseStates
	if err := cases.UnmarshalJSON([]byte(`{"Distinct": [{"Rule": {"newer": 1}}], "Indexes": [0]}`)); err == nil {
		t.Error("the setting was passed over")
	}
}
