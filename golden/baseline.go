// Package golden judges outputs by their similarity to golden ones, derives
// the thresholds for that from a model's own good samples, and keeps them in
// a suite's baseline file together with its approved samples.
//
// It touches only the baseline file that it is given, a lock for that file,
// and the embedder that it is given.
package golden

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/driftstat/driftstat/embed"
)

// A Baseline is a suite's approvals and thresholds. Its maps are keyed by case name, apart from Tasks.
type Baseline struct {
	// Format is that of the file that it was read from. Saving always writes the newest.
	Format    int                  `json:"format"`
	Approvals map[string]*Approval `json:"approvals,omitempty"`
	// Embedder is zero if no case has a golden.
	Embedder embed.Identity `json:"embedder,omitzero"`
	// Tasks pools the cases of each task; those without one are under "". It is derived, not stored.
	Tasks map[string]*Bound `json:"tasks"`
	Cases map[string]*Case  `json:"cases"`
	// Trajectories has an entry for each case in which an agent took steps.
	Trajectories map[string]*Trajectory `json:"trajectories,omitempty"`
	// Contradictions has an entry for each case whose contradiction check was calibrated.
	Contradictions map[string]*Contradiction `json:"contradictions,omitempty"`

	// leader names the first entry of its file.
	leader string
}

// New returns an empty baseline whose maps can be written to.
func New() *Baseline {
	return &Baseline{
		Format:         format,
		Approvals:      map[string]*Approval{},
		Tasks:          map[string]*Bound{},
		Cases:          map[string]*Case{},
		Trajectories:   map[string]*Trajectory{},
		Contradictions: map[string]*Contradiction{},
	}
}

// Clone returns a copy that has its own maps, and shares their entries. It is empty for nil.
func (b *Baseline) Clone() *Baseline {
	clone := New()
	if b == nil {
		return clone
	}
	clone.Embedder = b.Embedder
	clone.leader = b.leader
	maps.Copy(clone.Approvals, b.Approvals)
	maps.Copy(clone.Tasks, b.Tasks)
	maps.Copy(clone.Cases, b.Cases)
	maps.Copy(clone.Trajectories, b.Trajectories)
	maps.Copy(clone.Contradictions, b.Contradictions)
	return clone
}

// Names returns those of the cases that have any entry, in order.
func (b *Baseline) Names() []string {
	names := slices.Collect(maps.Keys(b.Approvals))
	names = slices.AppendSeq(names, maps.Keys(b.Cases))
	names = slices.AppendSeq(names, maps.Keys(b.Trajectories))
	names = slices.AppendSeq(names, maps.Keys(b.Contradictions))
	slices.Sort(names)
	return slices.Compact(names)
}

// Remove deletes a case's entries.
func (b *Baseline) Remove(name string) {
	delete(b.Approvals, name)
	delete(b.Cases, name)
	delete(b.Trajectories, name)
	delete(b.Contradictions, name)
}

// forgetSimilarities drops what an embedder measured of a case, and keeps a golden that it adopted.
func (b *Baseline) forgetSimilarities(name string) {
	old := b.Cases[name]
	delete(b.Cases, name)
	if old.Adopted != "" {
		b.Cases[name] = &Case{
			Task: old.Task, GoldenHashes: old.GoldenHashes, Adopted: old.Adopted, AdoptedFrom: old.AdoptedFrom,
			Bound: Bound{Epsilon: old.Epsilon, Similarities: []float64{}}, Fingerprints: []string{},
		}
	}
}

// A Bound is a threshold, its guarantee, and the similarities behind it.
// With probability Confidence, it rejects at most the share Epsilon of good samples.
type Bound struct {
	Threshold  float64 `json:"threshold"`
	Epsilon    float64 `json:"epsilon"`
	Confidence float64 `json:"confidence"`
	// Rank is the bound's place among the similarities, from 1. It is 0
	// where they were too few for 95% confidence: the threshold is then their
	// minimum.
	Rank int `json:"rank"`
	// Similarities ascend. A case has none if its only sample was adopted.
	Similarities []float64 `json:"similarities"`
}

// A Case is one case's calibration.
type Case struct {
	Task         string   `json:"task,omitempty"`
	GoldenHashes []string `json:"golden_hashes"`
	// Adopted is the text of a golden that was taken from a sample, and
	// AdoptedFrom that sample's fingerprint.
	Adopted     string `json:"adopted,omitempty"`
	AdoptedFrom string `json:"adopted_from,omitempty"`
	// Blunt says why the threshold cannot tell a good output from a bad one,
	// if calibration found that it cannot. Read it through [Case.WhyBlunt].
	Blunt string `json:"blunt,omitempty"`
	Bound
	// Ceiling, unless it is 0, is the highest that the threshold may be, so that it leaves room for rewording.
	Ceiling float64 `json:"ceiling,omitempty"`
	// Least is 0 unless the samples were too few for a threshold of the case's own. It
	// then takes its task's if that is lower, but no lower than this.
	Least float64 `json:"least,omitempty"`
	// Outliers counts the good samples that were too unlike the rest to have a say in the threshold.
	Outliers int `json:"outliers,omitempty"`
	// Parts is nil unless the case has a JSON golden, or a golden on an earlier turn.
	Parts *Parts `json:"parts,omitempty"`
	// Fingerprints identifies the sample behind each similarity.
	Fingerprints []string `json:"fingerprints"`
}

// Rename gives a case's entries a new name, unless that name has its own.
func (b *Baseline) Rename(old, name string) {
	renameKey(b.Approvals, old, name)
	renameKey(b.Cases, old, name)
	renameKey(b.Contradictions, old, name)
	renameKey(b.Trajectories, old, name)
}

func renameKey[Entry any](entries map[string]*Entry, old, name string) {
	if entries[old] != nil && entries[name] == nil {
		entries[name] = entries[old]
		delete(entries, old)
	}
}

// hashGoldens ignores the goldens' order, as the nearest one counts.
func hashGoldens(goldens []string) []string {
	hashes := make([]string, len(goldens))
	for i, g := range goldens {
		sum := sha256.Sum256([]byte(g))
		hashes[i] = fmt.Sprintf("%x", sum[:8])
	}
	slices.Sort(hashes)
	return slices.Compact(hashes)
}

// An Output is a sample's text and its index within its case.
type Output struct {
	Index int
	Text  string
}

// A Scored is an output with a similarity or another score.
type Scored struct {
	Output
	Score float64
}

func (o Output) fingerprint() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d\n%s", o.Index, o.Text))
	return fmt.Sprintf("%x", sum[:5])
}
