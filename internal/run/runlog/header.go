package runlog

import (
	"bytes"
	"encoding/json"
	"errors"
	"time"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog/old"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/result"
)

// Format is the version of the run log that is written. Package old reads the rules of earlier ones.
const Format = 3

// mostSamples bounds those of one case in a log. A calibration may draw two for each that it needs.
const mostSamples = 2 * suite.MaxSamples

// The names of the commands that write a log.
const (
	Eval      = "eval"
	Run       = "run"
	Calibrate = "calibrate"
	Approve   = "approve"
	Compare   = "compare"
)

// A Header is a log's first line. It holds all that is needed to judge the
// log's samples again.
type Header struct {
	Format  int       `json:"format"`
	Command string    `json:"command"`
	Version string    `json:"driftstat"`
	Started time.Time `json:"started"`
	// Commit is the git commit that the first suite's folder was at, if any.
	Commit  string            `json:"commit,omitempty"`
	Options settings.Settings `json:"options"`
	// Tests is the number of tests that share the chance of a false alarm: one
	// for each case, and one for each percentile limit.
	Tests int `json:"budget"`
	// Suites are as they were run: options applied, thresholds resolved.
	// In a comparison each is a side, and the first is the baseline.
	Suites []*suite.Suite `json:"suites"`
	// Rules lists the different rules that the cases have. CaseRules holds an
	// index into it for each case of each suite.
	Rules     []plan.Rule `json:"rules,omitempty"`
	CaseRules [][]int     `json:"case_rules,omitempty"`
	// Approvals holds, for each suite, those that its cases are held to, by name.
	Approvals []map[string]*golden.Approval `json:"approvals,omitempty"`
	// Shards is the number of shards that the log was merged from, if any.
	Shards int `json:"shards,omitempty"`
	// Against is set only by an earlier release.
	Against old.Against `json:"against,omitempty"`
	// JudgeCheck comes from an [Amendment], and is nil in the line itself.
	JudgeCheck *result.JudgeCheck `json:"-"`
	// Variables holds a digest of each ${VAR} that shapes the answers.
	Variables map[string]string `json:"variables,omitempty"`
	// Warnings are those raised before the first sample.
	Warnings []warn.Warning `json:"warnings,omitempty"`
}

// HasSides reports whether the suites are the sides of a comparison, which answer the same cases.
func (h *Header) HasSides() bool { return h.Command == Compare }

// Provisional reports whether the outputs were logged before their thresholds were known.
func (h *Header) Provisional() bool { return h.Command == Calibrate || h.Command == Approve }

// Rule returns the rule of one case of one suite, both given by index.
func (h *Header) Rule(suiteIndex, caseIndex int) plan.Rule {
	return h.Rules[h.CaseRules[suiteIndex][caseIndex]]
}

// Approval returns that of the named case of one suite, or nil.
func (h *Header) Approval(suiteIndex int, name string) *golden.Approval {
	if suiteIndex >= len(h.Approvals) {
		return nil
	}
	return h.Approvals[suiteIndex][name]
}

// SetRules stores the rule of each case of each suite.
func (h *Header) SetRules(ruleOf func(suiteIndex, caseIndex int) plan.Rule) {
	h.Rules = nil
	h.CaseRules = make([][]int, len(h.Suites))
	known := map[plan.Rule]int{}
	for i, s := range h.Suites {
		for j := range s.Cases {
			rule := ruleOf(i, j)
			if _, ok := known[rule]; !ok {
				known[rule] = len(h.Rules)
				h.Rules = append(h.Rules, rule)
			}
			h.CaseRules[i] = append(h.CaseRules[i], known[rule])
		}
	}
}

// withoutSecrets returns a copy that keeps only digests of how services are called.
func (h *Header) withoutSecrets() *Header {
	stored := *h
	stored.Format = Format
	stored.Suites = make([]*suite.Suite, len(h.Suites))
	for i, s := range h.Suites {
		stored.Suites[i] = s.ForLog()
	}
	return &stored
}

// A headerProbe is what must be known of a header before it is decoded.
type headerProbe struct {
	Format    int
	Driftstat *string
	Suites    []struct {
		Cases []struct {
			MinPassRate *float64 `json:"min_pass_rate"`
		}
	}
}

// validate refuses a lost minimum, which would be read as 0 and pass anything.
func (p *headerProbe) validate() error {
	for _, s := range p.Suites {
		for _, c := range s.Cases {
			if c.MinPassRate == nil {
				return errors.New("a case has no min_pass_rate")
			}
		}
	}
	return nil
}

// parseHeader returns nil if the line is not a log's header.
func parseHeader(l line) (*Header, error) {
	var probe headerProbe
	err := node.DecodeJSON(l.text, &probe)
	if probe.Driftstat == nil {
		if bytes.HasPrefix(l.text, []byte(`{"format":`)) && !json.Valid(l.text) {
			return nil, damagedHeader(l, err)
		}
		return nil, nil
	}
	if probe.Format > Format {
		return nil, l.Errorf("this log has format %d, and this driftstat reads up to %d; upgrade driftstat",
			probe.Format, Format)
	}
	if err := probe.validate(); err != nil {
		return nil, damagedHeader(l, err)
	}
	header, err := DecodeHeader(l.text)
	if err != nil {
		return nil, damagedHeader(l, err)
	}
	return header, nil
}

// DecodeHeader returns a valid header, with the rules of an earlier release in today's form.
func DecodeHeader(text []byte) (*Header, error) {
	var stored struct {
		Header
		Rules []json.RawMessage `json:"rules"`
	}
	if err := node.DecodeJSON(text, &stored); err != nil {
		return nil, err
	}
	h := &stored.Header
	if err := h.validate(); err != nil {
		return nil, err
	}
	for _, raw := range stored.Rules {
		rule, err := decodeRule(raw)
		if err != nil {
			return nil, err
		}
		h.Rules = append(h.Rules, rule)
	}
	if h.Format < Format {
		h.upgradeRules(text)
	}
	if !h.rulesAreWhole() {
		return nil, errors.New("a case's rule is missing or out of range")
	}
	return h, nil
}

// decodeRule takes a rule without a kind to be an earlier release's.
func decodeRule(raw json.RawMessage) (rule plan.Rule, err error) {
	if err := json.Unmarshal(raw, &rule); err != nil || rule.Kind != "" {
		return rule, err
	}
	var earlier old.Rule
	err = json.Unmarshal(raw, &earlier)
	return earlier.Upgrade(), err
}

// upgradeRules adds what an earlier release left to be worked out from the rest of its header.
func (h *Header) upgradeRules(text []byte) {
	if h.Rules == nil {
		var first old.Header
		_ = json.Unmarshal(text, &first) // it has been decoded once
		h.SetRules(func(i, j int) plan.Rule { return first.Rule(h.Suites[i], h.Suites[i].Cases[j]).Upgrade() })
	}
	if h.HasSides() && old.Raced(h.Suites, h.Options.Fixed, h.Options.Population) {
		for i := range h.Rules {
			h.Rules[i].Drawing = plan.Raced
		}
	}
}

func damagedHeader(l line, err error) error {
	return l.Errorf("the log's header is damaged (%s); remove the line to read the rest as a sample file",
		node.JSONFault(err))
}

func (h *Header) validate() error {
	lacksSide := h.HasSides() && len(h.Suites) < 2
	if h.Format < 1 || h.Tests < 1 || len(h.Suites) == 0 || lacksSide || !h.Against.Valid() {
		return errors.New("a field is missing or out of range")
	}
	for _, s := range h.Suites {
		if s == nil || len(s.Cases) == 0 {
			return errors.New("a suite has no cases")
		}
		for _, c := range s.Cases {
			if c == nil || c.Samples < 1 || c.Samples > mostSamples || c.MinPassRate < 0 || c.MinPassRate > 1 {
				return errors.New("a case's settings are out of range")
			}
		}
	}
	for _, approvals := range h.Approvals {
		for _, a := range approvals {
			if a == nil || a.Samples < 1 || a.Passes < 0 || a.Passes > a.Samples {
				return errors.New("an approval is out of range")
			}
		}
	}
	return nil
}

func (h *Header) rulesAreWhole() bool {
	for _, rule := range h.Rules {
		if max(rule.Samples, rule.Stopping.Gate.Samples, rule.Stopping.RoundOne) > mostSamples || !rule.Valid() {
			return false
		}
	}
	if len(h.CaseRules) != len(h.Suites) {
		return false
	}
	for i, s := range h.Suites {
		if len(h.CaseRules[i]) != len(s.Cases) {
			return false
		}
		for j, index := range h.CaseRules[i] {
			if index < 0 || index >= len(h.Rules) {
				return false
			}
			// A rule that lost its minimum would pass anything.
			rule := h.Rules[index]
			if !h.Provisional() && !rule.IsApproved() && rule.MinRate != s.Cases[j].MinPassRate {
				return false
			}
		}
	}
	return true
}
