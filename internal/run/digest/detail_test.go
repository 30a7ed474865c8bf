package digest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/internal/detail"
	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/sampler"
)

// variedRecords draws n scored samples among that many different outputs, most of which fail.
func variedRecords(random *rand.Rand, n, different int) []*runlog.Record {
	records := make([]*runlog.Record, n)
	for i := range records {
		kind := random.IntN(different)
		r := &runlog.Record{
			Key:       runlog.Key{Sample: i},
			Reply:     &sampler.Reply{Output: fmt.Sprint(kind, strings.Repeat(" 語word", kind*7%200)), CostUSD: new(0.001)},
			LatencyMS: new(300 * math.Exp(random.NormFloat64())),
			Score:     runlog.Score{Pass: new(kind%4 == 0), Similarity: new(float64(kind%23) / 22)},
		}
		if !*r.Pass {
			r.Failed = []runlog.Failure{{Check: "a"}, {Check: "b"}}[:1+random.IntN(2)]
		}
		records[i] = r
	}
	return records
}

func detailOfRecords(records []*runlog.Record) *detail.Detail {
	var d Digest
	for _, r := range records {
		d.Add(r)
	}
	return d.Detail()
}

// takeFigures removes the measures, whose inner layout follows the order of arrival, and returns what they show.
func takeFigures(d *detail.Detail) (figures string) {
	for _, name := range d.Measures.Names() {
		s := d.Measures.Of(name)
		figures += fmt.Sprintln(name, s.N, s.Min, s.Max, s.Sum(), s.Mean(), measure.Round(s.Variance()), s.Percentile(95))
	}
	d.Measures = measure.Summaries{}
	return figures
}

func TestDetailIsTheSameInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		records := variedRecords(random, 1+random.IntN(400), 1+random.IntN(60))
		inOrder := detailOfRecords(records)
		random.Shuffle(len(records), func(i, j int) { records[i], records[j] = records[j], records[i] })
		shuffled := detailOfRecords(records)
		if a, b := takeFigures(inOrder), takeFigures(shuffled); a != b {
			t.Fatalf("in order: %s\nshuffled: %s", a, b)
		}
		if !reflect.DeepEqual(inOrder, shuffled) {
			t.Fatalf("in order: %+v\nshuffled: %+v", inOrder, shuffled)
		}
	}
}

func TestDetailKeepsTheFirstFailuresThatFit(t *testing.T) {
	for _, different := range []int{3, 100_000} {
		records := variedRecords(rand.New(rand.NewPCG(3, 4)), 5000, different)
		var kept, failed []int
		size := 0
		for _, v := range detailOfRecords(records).Failing {
			kept, size = append(kept, v.Samples...), size+len(v.Output)+8*len(v.Samples)
		}
		for _, r := range records {
			if !*r.Pass {
				failed = append(failed, r.Sample)
			}
		}
		if slices.Sort(kept); len(kept) < 10 || !slices.Equal(kept, failed[:len(kept)]) || size > failingBytes {
			t.Errorf("among %d outputs, kept %d bytes of the samples %v", different, size, kept)
		}
	}
}

func TestDetailKeepsTheLeastSimilarOfTheDifferentFailingOutputs(t *testing.T) {
	var got []float64
	d := detailOfRecords(variedRecords(rand.New(rand.NewPCG(5, 6)), 500, 23))
	for _, distant := range d.Distant {
		got = append(got, distant.Similarity)
	}
	if want := []float64{1.0 / 22, 2.0 / 22, 3.0 / 22}; !slices.Equal(got, want) || d.Similarities.Total() != 500 || *d.CostUSD != 0.5 {
		t.Errorf("kept %v of %d similarities at $%v, want %v of 500 at $0.5", got, d.Similarities.Total(), *d.CostUSD, want)
	}
}

func TestALongOutputKeepsItsEnd(t *testing.T) {
	r := variedRecords(rand.New(rand.NewPCG(1, 2)), 1, 1)[0]
	r.Output = "Start " + strings.Repeat("語", 10_000) + " the answer is no"
	got := detailOfRecords([]*runlog.Record{r}).Passing
	if !strings.HasPrefix(got, "Start") || !strings.HasSuffix(got, "is no") || len([]rune(got)) != outputLength {
		t.Errorf("kept %d characters: %s", len([]rune(got)), got)
	}
}

func TestLatencyPercentilesAreWithinOnePercent(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for _, n := range []int{1, 2, 20, 21, 10_000} {
		records := variedRecords(random, n, 5)
		var all []float64
		for _, r := range records {
			all = append(all, *r.LatencyMS)
		}
		slices.Sort(all)
		latencies := detailOfRecords(records).Measures.Of(measure.Latency)
		for _, p := range []int{50, 95} {
			if got, want := latencies.Percentile(p), all[int(math.Ceil(float64(n*p)/100))-1]; math.Abs(got/want-1) > 0.01 {
				t.Errorf("p%d of %d is %v, want %v", p, n, got, want)
			}
		}
	}
}

func BenchmarkDigest(b *testing.B) {
	records := variedRecords(rand.New(rand.NewPCG(1, 2)), 1000, 1000)
	for b.Loop() {
		detailOfRecords(records)
	}
}
