package measure

import (
	"iter"
	"math"
	"strconv"
)

// A Summary describes one measure's values, in a space that hardly grows with
// their number. It does not depend on the order in which they were added.
type Summary struct {
	N int
	// Min and Max mean nothing while N is 0.
	Min, Max     float64
	sum, squares total
	// bins holds the values that came by AddTime. Each is 2% wider than the last.
	bins Histogram
}

const (
	binGrowth    = 1.02
	shortestTime = 0.001
)

// Add counts a value.
func (s *Summary) Add(x float64) {
	s.Join(Summary{N: 1, Min: x, Max: x, sum: total{value: x}, squares: total{value: float64(x * x)}})
}

// AddTime counts a duration in milliseconds, of which percentiles will be wanted.
func (s *Summary) AddTime(ms float64) {
	s.Add(ms)
	s.bins.Add(int(math.Round(math.Log(max(ms, shortestTime))/math.Log(binGrowth))), 1)
}

// Join counts the values of another summary too.
func (s *Summary) Join(other Summary) {
	if other.N == 0 {
		return
	}
	if s.N == 0 {
		s.Min, s.Max = other.Min, other.Max
	}
	s.N += other.N
	s.Min = min(s.Min, other.Min)
	s.Max = max(s.Max, other.Max)
	s.sum.join(other.sum)
	s.squares.join(other.squares)
	for _, bin := range other.bins {
		s.bins.Add(int(bin.Index), int(bin.Count))
	}
}

// Sum has 12 significant digits.
func (s Summary) Sum() float64 { return toDigits(s.sum.get(), 12) }

// Mean is NaN without a value. It is rounded by [Round].
func (s Summary) Mean() float64 { return Round(s.sum.get() / float64(s.N)) }

// Variance is the sample variance, or NaN with fewer than two values.
func (s Summary) Variance() float64 {
	switch {
	case s.N < 2:
		return math.NaN()
	case s.Min == s.Max:
		return 0
	}
	sum, n := s.sum.get(), float64(s.N)
	return max(0, s.squares.get()-sum*sum/n) / (n - 1)
}

// Percentile returns the least time that p percent of them are at or below, to within 1%. It is NaN without one.
func (s Summary) Percentile(p int) float64 {
	rank := (s.bins.Total()*p + 99) / 100
	for _, b := range s.bins {
		rank -= int(b.Count)
		if rank <= 0 {
			return max(s.Min, min(s.Max, math.Round(1000*math.Pow(binGrowth, float64(b.Index)))/1000))
		}
	}
	return math.NaN()
}

// Round keeps the six significant digits that a measure is stored and reported with.
func Round(x float64) float64 { return toDigits(x, 6) }

func toDigits(x float64, digits int) float64 {
	var buffer [32]byte
	// Whatever AppendFloat writes can be parsed.
	rounded, _ := strconv.ParseFloat(string(strconv.AppendFloat(buffer[:0], x, 'e', digits-1, 64)), 64)
	return rounded
}

// A total keeps what each addition rounds away (Knuth's two-sum), so the order of its terms does not show in it.
type total struct{ value, lost float64 }

func (t *total) join(other total) {
	sum := t.value + other.value
	added := sum - t.value
	t.lost += (t.value - (sum - added)) + (other.value - added) + other.lost
	t.value = sum
}

func (t total) get() float64 { return t.value + t.lost }

// Summaries describes every measure of some samples. The zero value is empty.
type Summaries struct {
	// Samples counts them.
	Samples int
	each    []namedSummary
}

type namedSummary struct {
	name   string
	isTime bool
	Summary
}

// Add counts one sample's measures.
func (s *Summaries) Add(sample iter.Seq2[string, float64]) {
	s.Samples++
	for name, value := range sample {
		s.add(name, value)
	}
}

func (s *Summaries) add(name string, value float64) {
	i := s.index(name)
	if i < 0 {
		i = len(s.each)
		s.each = append(s.each, namedSummary{name: name, isTime: Named(name).Unit == Milliseconds})
	}
	if s.each[i].isTime {
		s.each[i].AddTime(value)
	} else {
		s.each[i].Add(value)
	}
}

func (s Summaries) index(name string) int {
	for i := range s.each {
		if s.each[i].name == name {
			return i
		}
	}
	return -1
}

// Of returns the named measure's summary, whose N is 0 if no sample had it.
func (s Summaries) Of(name string) (summary Summary) {
	if i := s.index(name); i >= 0 {
		summary = s.each[i].Summary
	}
	if Named(name).Sparse {
		summary.Join(Summary{N: s.Samples - summary.N})
	}
	return summary
}

// Names lists the measures that some sample gave, in the order of [Sorted].
func (s Summaries) Names() (names []string) {
	for i := range s.each {
		names = append(names, s.each[i].name)
	}
	return Sorted(names)
}
