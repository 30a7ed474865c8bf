// Package suite reads suite files into cases with every default, task setting
// and template resolved. The JSON form of its types is a part of the run log's
// format. It reads the suite, the files that the suite names and the
// environment; it writes nothing and calls no service.
package suite

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/drift"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/provider/price"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/sampler"
)

// Limits on a suite.
const (
	MaxCases   = 100_000
	MaxSamples = 250_000
)

// A Suite is a set of cases and the target that answers them.
type Suite struct {
	Name   string  `json:"name"`
	Path   string  `json:"path"`
	Target Service `json:"target"`
	// TargetName is the named target that the suite was built for, if it has
	// any. Variants holds the suite for each of them.
	TargetName string   `json:"target_name,omitempty"`
	Variants   []*Suite `json:"-"`
	Embedder   Service  `json:"embedder,omitzero"`
	// Judge grades rubrics. If it is not set, the target does.
	Judge Service `json:"judge,omitzero"`
	// JudgeIsTarget says that the judge's model was filled in from the target's.
	JudgeIsTarget bool        `json:"-"`
	Prices        price.Table `json:"prices,omitempty"`
	// GoldenFiles is the folder of a bare JSONL suite's exact outputs.
	GoldenFiles string `json:"-"`
	// Secrets names the environment variables whose values must be masked.
	Secrets []string `json:"secrets,omitempty"`
	// Measures says which scores are better lower, and how far each measure may move.
	Measures measure.Settings `json:"measures,omitzero"`
	// Wording holds the keys on_change and ignore.
	Wording drift.Settings `json:"wording,omitzero"`
	// DropOutputs is keep_outputs: false, under which an approval stores counts and measures, and no text.
	DropOutputs bool `json:"-"`
	// Floor is min_suite_pass_rate; 0 means none.
	Floor    float64        `json:"min_suite_pass_rate,omitempty"`
	Cases    []*Case        `json:"cases"`
	Warnings []warn.Warning `json:"-"`
	// Listed says that the cases are another tool's: those of a promptfoo config, or of a file of results.
	Listed bool `json:"listed,omitempty"`
	// Recording is a digest of the samples in that file, which tells a new run's from one seen before.
	Recording string `json:"recording,omitempty"`
	// Tool is what listed those cases, and has their samples. Only the engine knows its type.
	Tool any `json:"-"`
	// pattern is nil unless the cases are still to be listed. Each starts as a copy of it.
	pattern *Case
	// unknownHolds are the entries under hold that must name scores of those cases.
	unknownHolds []*node.Node
	// loaded holds the other files that were read, each once.
	loaded []string
	// shared holds texts that may recur within those of the cases, such as files and the fixed parts of templates.
	shared []string
	// globs holds the patterns under tests, as typed.
	globs []string
}

// Resolve returns a path from the suite as seen from the working folder.
func (s *Suite) Resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(s.Path), filepath.FromSlash(path))
}

// BaselinePath returns where the suite's calibration and approvals are kept. A
// named target has a file of its own once it is approved.
func (s *Suite) BaselinePath() string {
	if _, err := os.Stat(s.ApprovalPath()); err == nil {
		return s.ApprovalPath()
	}
	return s.baselinePath("")
}

// ApprovalPath returns where the suite's approvals are written. Each named
// target has its own, as each has its own pass rates.
func (s *Suite) ApprovalPath() string {
	if s.TargetName == "" {
		return s.baselinePath("")
	}
	return s.baselinePath("." + url.QueryEscape(s.TargetName))
}

// OwnsApprovals reports whether those in BaselinePath are this target's. Any
// that were made before the suite named its targets are the first one's.
func (s *Suite) OwnsApprovals() bool {
	return len(s.Variants) == 0 || s.TargetName == s.Variants[0].TargetName || s.BaselinePath() == s.ApprovalPath()
}

func (s *Suite) baselinePath(infix string) string {
	return strings.TrimSuffix(s.Path, filepath.Ext(s.Path)) + infix + ".baseline.json"
}

// Files returns the suite's file, its baseline, and every file that it loaded.
func (s *Suite) Files() []string {
	return append([]string{s.Path, s.BaselinePath()}, s.loaded...)
}

// HasCheck reports whether any case has a check, on any turn, or a score, of which is holds.
func (s *Suite) HasCheck(is func(check.Spec) bool) bool {
	scoresBy := func(score check.Score) bool { return is(score.By) }
	return slices.ContainsFunc(s.Cases, func(c *Case) bool {
		return slices.ContainsFunc(c.AllChecks(), is) || slices.ContainsFunc(c.Scores, scoresBy)
	})
}

// Price gives a reply its cost, if it has none and the price is known.
func (s *Suite) Price(reply *sampler.Reply) {
	reply.CostUSD = s.Prices.Cost(*reply, s.Target.Model)
}

// Clone returns a copy whose cases' fields can be set freely.
func (s *Suite) Clone() *Suite {
	clone := *s
	clone.Cases = make([]*Case, len(s.Cases))
	for i, c := range s.Cases {
		clone.Cases[i] = new(*c)
	}
	return &clone
}
