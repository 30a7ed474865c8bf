package golden

import (
	"maps"
	"slices"
	"sort"
)

// The bounds on the samples that an approval stores of a case.
const (
	MostStored   = 60
	fewestStored = 2
)

const (
	// sizeLimit is the size in bytes that a baseline stays under, while its cases store more than the fewest.
	sizeLimit = 10_000_000
	// sizeAim leaves room below the limit, so that approving one more case seldom changes the others.
	sizeAim = 8_000_000
)

// MostThatFit returns how many samples a case a baseline could store of these at best.
// Adding samples or cases never raises it, so those past it can be dropped while more are drawn.
func MostThatFit(cases []Samples) int { return mostThatFit(cases, sizeAim) }

// mostThatFit returns one number for all the cases. Were each cut where its own
// room ran out, its long outputs would be dropped most, and later ones would seem longer.
func mostThatFit(cases []Samples, room int) int {
	tooMany := func(extra int) bool { return sizeOf(cases, fewestStored+extra+1) > room }
	if !tooMany(MostStored - fewestStored - 1) {
		return MostStored
	}
	return fewestStored + sort.Search(MostStored-fewestStored, tooMany)
}

// sizeOf returns the bytes that the first n samples of each case take in the file.
func sizeOf(cases []Samples, n int) (size int) {
	var buffer []byte
	for _, samples := range cases {
		if samples.Len() > n {
			samples = samples.First(n)
		}
		buffer = appendOutputs(buffer[:0], samples)
		size += len(buffer)
	}
	return size
}

// Fit keeps the file under 10 MB, by storing fewer samples of the cases that
// were approved just now. It cuts the others only if that is not enough.
func (b *Baseline) Fit(approved []string) {
	stored := func() (cases []Samples) {
		for _, a := range b.Approvals {
			cases = append(cases, a.Outputs)
		}
		return cases
	}
	rest := len(b.encode(false))
	most := mostThatFit(stored(), sizeAim-rest)
	b.cut(approved, most)
	if most < MostStored && rest+sizeOf(stored(), MostStored) >= sizeLimit {
		b.cut(slices.Collect(maps.Keys(b.Approvals)), most)
	}
}

func (b *Baseline) cut(names []string, most int) {
	for _, name := range names {
		if a := b.Approvals[name]; a != nil && a.Outputs.Len() > most {
			shorter := *a
			shorter.Outputs = a.Outputs.First(most)
			b.Approvals[name] = &shorter
		}
	}
}
