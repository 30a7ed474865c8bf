// Package warn holds the closed set of warnings. docs/reports.md lists them.
package warn

import (
	"fmt"

	"github.com/driftstat/driftstat/result"
)

// A Code names a kind of warning. Scripts rely on these.
type Code = string

// About what the gate can show.
const (
	UseCache   Code = "use_prompt_cache"
	Percentile Code = "percentile"
)

// About approvals, and cases that are left out.
const (
	NotApproved   Code = "not_approved"
	StaleApproval Code = "stale_approval"
	Skipped       Code = "skipped"
)

// About driftstat run.
const (
	Flaky            Code = "flaky"
	SnapshotUpdated  Code = "snapshot_updated"
	ForeignSnapshots Code = "foreign_snapshots"
)

// About the samples.
const (
	Errors         Code = "errors"
	Unjudged       Code = "unjudged"
	MixedSamples   Code = "mixed_samples"
	Unfinished     Code = "unfinished"
	Redacted       Code = "redacted"
	Replayed       Code = "replayed"
	Approximate    Code = "approximate"
	UnknownCases   Code = "unknown_cases"
	Duplicates     Code = "duplicate_samples"
	TornLine       Code = "torn_line"
	StoredVerdicts Code = "stored_verdicts"
	ModelChanged   Code = "model_changed"
)

// About thresholds.
const (
	NotCalibrated    Code = "not_calibrated"
	NoGolden         Code = "no_golden"
	FalseAccepts     Code = "false_accepts"
	ThresholdTooHigh Code = "threshold_too_high"
)

// About a comparison.
const (
	Unpaired        Code = "unpaired"
	DifferentChecks Code = "different_checks"
)

// About earlier runs.
const (
	UnreadableLog Code = "unreadable_log"
	RepeatedDraws Code = "repeated_draws"
	Overdispersed Code = "overdispersed"
)

// A Warning gives a cause and a remedy.
type Warning = result.Warning

// New returns a warning that concerns no one case.
func New(code Code, format string, args ...any) Warning {
	return About("", code, format, args...)
}

// About returns a warning about the named case.
func About(name string, code Code, format string, args ...any) Warning {
	return Warning{Code: code, Case: name, Message: fmt.Sprintf(format, args...)}
}
