package compare

import (
	"maps"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/run/approval"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/suite"
)

// sharedBaselines returns a calibration, perhaps nil, for each side of a
// comparison. A case takes that of the first side that has one for it, or the
// sides would differ by their thresholds rather than by their outputs.
func sharedBaselines(sides []*suite.Suite) (shared []*golden.Baseline, err error) {
	shared = make([]*golden.Baseline, len(sides))
	own := make([]*golden.Baseline, len(sides))
	for i, s := range sides {
		own[i], err = approval.LoadBaseline(s)
		if err != nil {
			return nil, err
		}
	}
	for i, s := range sides {
		shared[i] = cloneBaseline(own[i])
		// The earlier sides come last, and so prevail.
		for j := len(sides) - 1; j >= 0; j-- {
			if own[j] == nil {
				continue
			}
			if shared[i] == nil {
				shared[i] = cloneBaseline(&golden.Baseline{})
			}
			sameEmbedder := engine.SameEmbedder(s, sides[j])
			borrow(shared[i], own[j], s, sameEmbedder)
		}
	}
	return shared, nil
}

// cloneBaseline returns nil for nil, and otherwise a copy whose calibration can be changed.
func cloneBaseline(b *golden.Baseline) *golden.Baseline {
	if b == nil {
		return nil
	}
	clone := *b
	clone.Tasks = cloneEntries(b.Tasks)
	clone.Cases = cloneEntries(b.Cases)
	clone.Trajectories = cloneEntries(b.Trajectories)
	clone.Contradictions = cloneEntries(b.Contradictions)
	return &clone
}

func cloneEntries[Entry any](entries map[string]*Entry) map[string]*Entry {
	clone := make(map[string]*Entry, len(entries))
	maps.Copy(clone, entries)
	return clone
}

// borrow copies what the lender has measured for the suite's cases. Similarities
// mean nothing under another embedder, or beside another golden.
func borrow(into, lender *golden.Baseline, s *suite.Suite, sameEmbedder bool) {
	maps.Copy(into.Trajectories, lender.Trajectories)
	if sameEmbedder && len(lender.Cases) > 0 {
		into.Embedder = lender.Embedder
		maps.Copy(into.Tasks, lender.Tasks)
	}
	for _, c := range s.Cases {
		calibrated := lender.Cases[c.Name]
		fits := calibrated != nil && (calibrated.Made(c.Goldens) || calibrated.Adopted != "" && len(c.Goldens) == 0)
		if fits && sameEmbedder {
			into.Cases[c.Name] = calibrated
		}
		if contradiction := lender.Contradictions[c.Name]; contradiction != nil && (fits || calibrated == nil) {
			into.Contradictions[c.Name] = contradiction
		}
	}
}
