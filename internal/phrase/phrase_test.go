package phrase

import (
	"math"
	"testing"

	"github.com/driftstat/driftstat/result"
)

func TestPhrases(t *testing.T) {
	bare := func(_, name string) string { return name }
	cases := []result.MovedCase{{Name: "a", Approved: 0.9, Value: 0.2}, {Name: "b"}}
	f1 := result.Measure{Name: "f1", Better: "higher", Approved: new(0.531), Value: 0.409, Cases: cases}
	alone := f1
	alone.OnlyCases = true
	latency := result.Measure{Name: "latency", Better: "lower", Tolerance: new(1.0), ToleranceAmount: 250}
	for _, pair := range [][2]string{
		{WholePercent(299.0 / 300), "99%"}, {WholePercent(1), "100%"}, {WholePercent(0.001), "1%"},
		{Percent(0.99999), "99.9%"}, {Percent(0), "0.0%"}, {Percent(math.NaN()), "?"},
		{Moved(f1, bare), "f1 fell from 0.53 to 0.41 (-23%), most in a, b"},
		{Moved(alone, bare), "f1 fell from 0.90 to 0.20 in a, and is worse in b too"},
		{Move("f1", 0.991, 0.987), "f1 fell from 0.991 to 0.987"},
		{Move("perplexity", 1200, 15000.4), "perplexity rose from 1200 to 15000"},
		{Move("cost", 0.001, 0.0046), "cost per sample rose from $0.0010 to $0.0046"},
		{Move("length", 120.4, 48), "length fell from 120 to 48 characters"},
		{Move("cut_short", 0, 0.12), "replies cut short rose from 0% to 12%"},
		{Move("latency", 300, 1250), "latency rose from 300 ms to 1.2 s"},
		{Dollars(0.000999), "$0.0010"}, {Amount("f1", 0.4), "0.40"},
		{Change(0.001, 0.0046), "4.6 times"}, {Change(-2, -3), "-50%"}, {Change(0, 1), ""},
		{Tolerance(latency), "+100% and +250 ms"},
	} {
		if pair[0] != pair[1] {
			t.Errorf("got %q, want %q", pair[0], pair[1])
		}
	}
}
