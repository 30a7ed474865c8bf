package score

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/call/secret"
	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/warn"
)

const (
	maskedDetail = "some outputs held a secret, which is stored as " + secret.Mask + "; the checks saw it, " +
		"so ban it if a leak should fail"
	failedOnSecret = "it failed on text that is a secret, and is shown as " + secret.Mask
	hiddenByMask   = "the output held a secret and is stored masked, so a ban that is new cannot be checked on it; " +
		"draw new samples"
)

// basisOf stands for all but the sample that decides the result of a check or score.
func basisOf(s *suite.Suite, c *suite.Case, spec check.Spec, scale int) string {
	parts := []any{spec, scale}
	if spec.Slow() || spec.NeedsGolden() {
		parts = append(parts, c.Goldens)
	}
	if spec.SeesContext() {
		parts = append(parts, c.Context)
	}
	if spec.NeedsJudge() {
		parts = append(parts, s.Judge.Provider, s.Judge.Model, s.Judge.Config)
	}
	data, _ := json.Marshal(parts) // these types always encode
	return fmt.Sprintf("%.6x", sha256.Sum256(data))
}

// A past is what an earlier scoring of a sample left.
type past struct {
	settled    map[string]runlog.Settled
	judgements map[string]string
}

// pastOf returns what scoring the record again must keep.
func pastOf(r *runlog.Record) past {
	p := past{r.Settled, r.Judgements}
	// Before format 3 a masked sample had only its warning, and its failures stand.
	isMaskNote := func(f runlog.Failure) bool { return f.Advisory == warn.Redacted }
	if r.Masked || !slices.ContainsFunc(r.Failed, isMaskNote) {
		return p
	}
	p.settled = map[string]runlog.Settled{}
	for _, f := range r.Failed {
		if f.Advisory == "" {
			p.settled[f.Check] = runlog.Settled{Detail: f.Detail}
		}
	}
	maps.Copy(p.settled, r.Settled)
	return p
}

// recall returns the answer's settled result of that name, if it still holds, and keeps it on the record.
func (a *answer) recall(name string, basis func() string) (_ runlog.Settled, ok bool) {
	result, ok := a.past.settled[a.prefix+name]
	if !ok {
		result, ok = a.past.settled[name] // limits on latency and cost name no turn
		ok = ok && a.of.limitsSpend(name)
	}
	if !ok || result.Basis != "" && result.Basis != basis() {
		return runlog.Settled{}, false
	}
	a.settle(name, result)
	a.noteJudgement(name, a.past.judgements[a.prefix+name])
	return result, true
}

func (a *answer) settle(name string, result runlog.Settled) {
	if a.Settled == nil {
		a.Settled = map[string]runlog.Settled{}
	}
	a.Settled[a.prefix+name] = result
}

func (a *answer) noteJudgement(name, judgement string) {
	if judgement == "" {
		return
	}
	if a.Judgements == nil {
		a.Judgements = map[string]string{}
	}
	a.Judgements[a.prefix+name] = judgement
}

// unmasked returns the subject with its reply as it came, or nil if that is not at hand. It is for
// checks that send it to no service.
func unmasked(s *check.Subject) *check.Subject {
	if s.Reply.Unmasked == nil {
		return nil
	}
	raw, whole := *s.Reply.Unmasked, *s
	splitReasoning(&raw)
	whole.Reply.Output, whole.Reply.Steps, whole.Reply.Context = raw.Output, raw.Steps, raw.Context
	whole.Similarities, whole.Clash = nil, nil
	return &whole
}

// recheckUnmasked takes the verdict from the reply as it came. The masked one gave the words for a failure.
func (named namedCheck) recheckUnmasked(ctx context.Context, raw *check.Subject, masked check.Outcome) check.Outcome {
	actual, err := named.test(ctx, raw)
	if err != nil || actual.OK == masked.OK {
		return masked
	}
	if actual.OK {
		return check.Outcome{OK: true}
	}
	return check.Outcome{Detail: failedOnSecret}
}

// maskCouldHide reports whether the check is a ban that looked at text from which a secret is gone.
func (named namedCheck) maskCouldHide(a *answer) bool {
	hasMask := func(s string) bool { return strings.Contains(s, secret.Mask) }
	return a.masked && a.Unmasked == nil && named.Bans() &&
		(named.ReadsOutput() && hasMask(a.Output) || named.ChecksRetrieval() && slices.ContainsFunc(a.Context, hasMask))
}
