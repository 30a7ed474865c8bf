package compare

import (
	"cmp"
	"slices"

	"github.com/driftstat/driftstat/internal/run/digest"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// contextChange returns nil unless the documents retrieved for a measured case changed.
func contextChange(m match) *result.ContextChange {
	before, after := m.baseline().documents(), m.candidate().documents()
	all := slices.Concat(before.Seen, after.Seen)
	slices.SortFunc(all, func(a, b digest.Document) int { return cmp.Compare(a.ID, b.ID) })
	all = slices.CompactFunc(all, func(a, b digest.Document) bool { return a.ID == b.ID })

	change := &result.ContextChange{Appeared: []result.DocumentChange{}, Vanished: []result.DocumentChange{}}
	for _, document := range all {
		had, knownBefore := before.Count(document.ID)
		has, knownAfter := after.Count(document.ID)
		a := stats.Count{Passes: had, N: before.Replies}
		b := stats.Count{Passes: has, N: after.Replies}
		if !knownBefore || !knownAfter || !retrievalDiffers(a, b, len(all)) {
			continue
		}
		changed := result.DocumentChange{Text: document.Start, Baseline: had, Candidate: has}
		if b.Rate() > a.Rate() {
			change.Appeared = append(change.Appeared, changed)
		} else {
			change.Vanished = append(change.Vanished, changed)
		}
	}
	if len(change.Appeared)+len(change.Vanished) == 0 {
		return nil
	}
	return change
}

func (c *sideCase) documents() *digest.Documents {
	if len(c.Digest.Documents.Seen) == 0 {
		return &digest.Documents{Replies: c.Tally.N}
	}
	return &c.Digest.Documents
}

// retrievalDiffers compares how often two sides retrieved one of so many
// documents. Retrieval is seldom random, so always against never needs no test.
func retrievalDiffers(a, b stats.Count, documents int) bool {
	if a.Rate() == b.Rate() {
		return false
	}
	if min(a.Rate(), b.Rate()) == 0 && max(a.Rate(), b.Rate()) == 1 {
		return true
	}
	test := stats.CompareCase(a, b, plan.Confidence)
	return significant(2 * float64(documents) * min(test.PDrop, test.PRise))
}
