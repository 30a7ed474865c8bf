package digest

import (
	"slices"

	"github.com/driftstat/driftstat/internal/drift"
	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/run/runlog"
)

// firstSamples holds the measures of the samples that have the lowest indexes, ascending.
type firstSamples struct {
	indexes []int
	values  []measure.Values
}

func (f *firstSamples) add(r *runlog.Record, most int) {
	place, _ := slices.BinarySearch(f.indexes, r.Sample)
	if place >= most {
		return
	}
	kept := min(len(f.indexes), most-1)
	f.indexes = slices.Insert(f.indexes[:kept], place, r.Sample)
	f.values = slices.Insert(f.values[:kept], place, r.MeasureValues())
}

// First returns the measures of the first [Digest.Keep] samples that passed or failed.
func (d *Digest) First() []measure.Values { return d.first.values }

// An Output is the answer of one of the first samples.
type Output struct {
	drift.Output
	// Failed and Masked are as in the sample's record.
	Failed []runlog.Failure
	Masked bool
}

func (d *Digest) addOutput(r *runlog.Record) {
	most := min(d.Keep, d.KeepOutputs)
	bySample := func(o Output, sample int) int { return o.Sample - sample }
	place, _ := slices.BinarySearchFunc(d.firstOutputs, r.Sample, bySample)
	if place >= most || r.Reply == nil {
		return
	}
	output := Output{Output: drift.NewOutput(r.Sample, r.Output), Failed: r.Failed, Masked: r.Masked}
	d.firstOutputs = slices.Insert(d.firstOutputs[:min(len(d.firstOutputs), most-1)], place, output)
}

// FirstOutputs returns the answers of the first [Digest.KeepOutputs] samples that had one, and passed or failed.
func (d *Digest) FirstOutputs() []Output { return d.firstOutputs }
