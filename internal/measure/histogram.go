package measure

import (
	"cmp"
	"slices"
)

// A Histogram counts values by bin. It lists the bins that are not empty, ascending.
type Histogram []Bin

// A Bin is one of a Histogram's.
type Bin struct{ Index, Count int32 }

// Add counts so many values in the bin of that index.
func (h *Histogram) Add(index, count int) {
	i, found := slices.BinarySearchFunc(*h, int32(index), func(b Bin, index int32) int {
		return cmp.Compare(b.Index, index)
	})
	if !found {
		*h = slices.Insert(*h, i, Bin{Index: int32(index)})
	}
	(*h)[i].Count += int32(count)
}

// Total counts the values.
func (h Histogram) Total() (n int) {
	for _, b := range h {
		n += int(b.Count)
	}
	return n
}
