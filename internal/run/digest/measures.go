package digest

import (
	"slices"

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
