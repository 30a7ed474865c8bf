package digest

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/driftstat/driftstat/internal/detail"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/text"
)

// What is kept of one case's outputs, beside an example for each check.
const (
	// failingBytes bounds its failing outputs. Each, like its first passing
	// one, loses its middle if it is longer than outputLength characters.
	failingBytes = 16 << 10
	outputLength = 1600
	// mostDistant bounds its least similar outputs, each cut at distantLength characters.
	mostDistant   = 3
	distantLength = 800
	// wholeLength bounds the one that stands beside the approved output.
	wholeLength = 20_000
)

// withoutMiddle copies at most limit characters of s. It keeps the end, where a model's answer often is.
func withoutMiddle(s string, limit int) string {
	if len(s) <= limit || utf8.RuneCountInString(s) <= limit {
		return strings.Clone(s)
	}
	end := len(s)
	for range limit / 2 {
		_, size := utf8.DecodeLastRuneInString(s[:end])
		end -= size
	}
	return text.Clip(s, limit/2) + s[end:]
}

func bytesOf(v *detail.Variant) int {
	const header, perCheck, perSample = 80, 16, 8
	return header + len(v.Output) + perCheck*len(v.Checks) + perSample*len(v.Samples)
}

func lastOf(v *detail.Variant) int { return v.Samples[len(v.Samples)-1] }

// firstFailures keeps as many of a case's first failing samples as fit. As
// samples are independent, the first are a fair sample of all; and unlike the
// commonest, they are the same in whatever order they arrive.
type firstFailures struct {
	// variants are in order of their first sample.
	variants []*detail.Variant
	bytes    int
	// end is the lowest index that did not fit, if full.
	end  int
	full bool
}

func (f *firstFailures) wants(sample int) bool { return !f.full || sample < f.end }

func (f *firstFailures) add(sample int, output string, checks []string) {
	v := &detail.Variant{Output: withoutMiddle(output, outputLength), Checks: checks}
	same := func(kept *detail.Variant) bool { return kept.Output == v.Output && slices.Equal(kept.Checks, checks) }
	if i := slices.IndexFunc(f.variants, same); i >= 0 {
		v = f.variants[i]
		f.bytes -= bytesOf(v)
	} else {
		f.variants = append(f.variants, v)
	}
	place, _ := slices.BinarySearch(v.Samples, sample)
	v.Samples = slices.Insert(v.Samples, place, sample)
	f.bytes += bytesOf(v)
	if place == 0 {
		slices.SortFunc(f.variants, func(a, b *detail.Variant) int { return a.Samples[0] - b.Samples[0] })
	}
	for f.bytes > failingBytes {
		f.dropLast()
	}
}

func (f *firstFailures) dropLast() {
	v := slices.MaxFunc(f.variants, func(a, b *detail.Variant) int { return lastOf(a) - lastOf(b) })
	f.end = lastOf(v)
	f.full = true
	f.bytes -= bytesOf(v)
	v.Samples = v.Samples[:len(v.Samples)-1]
	if len(v.Samples) > 0 {
		f.bytes += bytesOf(v)
	} else {
		f.variants = slices.DeleteFunc(f.variants, func(kept *detail.Variant) bool { return kept == v })
	}
}

// byDistance puts failing outputs first, and then the least similar.
func byDistance(a, b detail.Distant) int {
	switch {
	case !a.Passed && b.Passed:
		return -1
	case a.Passed && !b.Passed:
		return 1
	}
	return cmp.Or(cmp.Compare(a.Similarity, b.Similarity), a.Sample-b.Sample)
}

// keepDistant adds the record to kept, if it is among the first of the different outputs, by distance.
func keepDistant(kept []detail.Distant, r *runlog.Record, passed bool) []detail.Distant {
	d := detail.Distant{Sample: r.Sample, Similarity: *r.Similarity, Passed: passed}
	if len(kept) == mostDistant && byDistance(d, kept[mostDistant-1]) > 0 {
		return kept
	}
	d.Output = withoutMiddle(r.Output, distantLength)
	if i := slices.IndexFunc(kept, func(k detail.Distant) bool { return k.Output == d.Output }); i >= 0 {
		kept[i] = slices.MinFunc([]detail.Distant{kept[i], d}, byDistance)
	} else {
		kept = append(kept[:min(len(kept), mostDistant-1)], d)
	}
	slices.SortFunc(kept, byDistance)
	return kept
}

// A wholeOutput is one that is kept whole, unless it is very long.
type wholeOutput struct {
	sample int
	passed bool
	output string
}

// keepCurrent returns the first that failed or, while none has, the first. kept may be nil.
func keepCurrent(kept *wholeOutput, r *runlog.Record, passed bool) *wholeOutput {
	if kept == nil || kept.passed && !passed || kept.passed == passed && r.Sample < kept.sample {
		return &wholeOutput{r.Sample, passed, withoutMiddle(r.Output, wholeLength)}
	}
	return kept
}
