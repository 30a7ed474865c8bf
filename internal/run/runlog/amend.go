package runlog

import (
	"github.com/driftstat/driftstat/internal/run/runlog/old"
	"github.com/driftstat/driftstat/result"
)

// An Amendment holds the flags that a resumed run was given and its header
// lacks. A log is only appended to, so they take a line of their own. [Open]
// applies it to the header; [ReadHeader] does not read so far.
type Amendment struct {
	Strict bool `json:"strict,omitempty"`
	// JudgeCheck is no flag, but is likewise known only later: once a judge's grades have failed the run.
	JudgeCheck *result.JudgeCheck `json:"judge_check,omitempty"`
	NoShift    bool               `json:"no_shift,omitempty"`
	// Against and Kept are set only by an earlier release, and replace the header's.
	Against string      `json:"against,omitempty"`
	Kept    old.Against `json:"kept,omitempty"`
}

type amendmentLine struct {
	Amend *Amendment `json:"amend"`
}

// ApplyTo changes a header to what it would be had the run begun with these flags.
func (a Amendment) ApplyTo(h *Header) {
	h.Options.Strict = h.Options.Strict || a.Strict
	h.Options.NoShift = h.Options.NoShift || a.NoShift
	if a.JudgeCheck != nil {
		h.JudgeCheck = a.JudgeCheck
	}
	if a.Kept != nil && a.Kept.Valid() {
		h.Options.Against = a.Against
		h.Against = a.Kept
	}
}

// Amend logs an amendment, unless it is empty.
func (w *Writer) Amend(a Amendment) error {
	if !a.Strict && a.JudgeCheck == nil && !a.NoShift {
		return nil
	}
	return w.write(amendmentLine{&a})
}
