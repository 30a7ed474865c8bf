package suite

import (
	"slices"
	"time"

	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/sampler"
)

// A Case is one test, ready to be sampled.
type Case struct {
	Pos  node.Pos `json:"-"`
	Name string   `json:"name"`
	// Unnamed marks a Name that was made from the test's content.
	Unnamed  bool              `json:"unnamed,omitempty"`
	Task     string            `json:"task,omitempty"`
	Tags     []string          `json:"tags,omitempty"`
	Messages []sampler.Message `json:"messages,omitempty"`
	Vars     Vars              `json:"vars,omitempty"`
	Goldens  []string          `json:"goldens,omitempty"`
	Assert   []check.Spec      `json:"assert,omitempty"`
	Require  []check.Spec      `json:"require,omitempty"`
	Scores   []check.Score     `json:"scores,omitempty"`
	// Grader, unless "", says that another tool's verdict on each sample counts. It is a digest
	// of that tool's assertions, or [AnyGrader].
	Grader string `json:"grader,omitempty"`
	// Off names the kinds of check that the case's goldens are not to imply.
	Off []string `json:"off,omitempty"`
	// OldRules says that the case finishes a log of format 1 or 2, and so is resolved as that log's was.
	OldRules bool `json:"-"`
	// Turns is nil unless the case is a conversation. Messages then ends in the
	// first turn's prompt, and Goldens, Assert and Require are for the last reply.
	Turns []Turn `json:"turns,omitempty"`
	// Context holds the documents that the test itself gives as retrieved.
	Context []string `json:"context,omitempty"`
	// Skip is why the case is not to be sampled; "" for one that is.
	Skip string `json:"skip,omitempty"`
	// Was is the case's former name. No other case has it or claims it.
	Was string `json:"was,omitempty"`
	// Copies is the number of further cases that this one stands for in a forecast, and otherwise 0.
	Copies int `json:"-"`
	Settings
	Agent
	// identity is what an unnamed test was named after. It is nil in a case that was read from a log.
	identity *identity
}

// A Gate is a way to judge a case's pass rate.
type Gate string

// The gates. Adaptive holds a case to its approval, or else to its minimum.
// Statistical is the same gate, but always holds the case to its minimum.
const (
	Statistical Gate = "statistical"
	Observed    Gate = "observed"
	Adaptive    Gate = "adaptive"
)

var gates = []Gate{Adaptive, Statistical, Observed}

// ParseGate returns the gate that the flag --gate names.
func ParseGate(name string) (Gate, error) {
	var gate Gate
	err := node.Choice(&gate, gates...)(&node.Node{Kind: node.Scalar, Key: "--gate", Text: name})
	return gate, err
}

// An ErrorPolicy says what becomes of a sample that ends in an error.
type ErrorPolicy string

// The policies. The default is the zero value, so that logs leave it out.
const (
	RedrawOnError ErrorPolicy = ""
	FailOnError   ErrorPolicy = "fail"
)

// Where a similarity threshold came from, in order of precedence.
const (
	FromTest           = "test"
	FromTask           = "task"
	FromDefaults       = "defaults"
	FromCalibratedCase = "calibrated_case"
	FromCalibratedTask = "calibrated_task"
	FromBuiltIn        = "built_in"
)

// Settings can be given in defaults, on a task or on a test.
type Settings struct {
	Samples      int         `json:"samples"`
	MinPassRate  float64     `json:"min_pass_rate"`
	Gate         Gate        `json:"gate"`
	MaxErrorRate float64     `json:"max_error_rate"`
	TimeoutMS    int64       `json:"timeout_ms"`
	TimeoutFails bool        `json:"timeout_fails,omitempty"`
	Temperature  *float64    `json:"temperature,omitempty"`
	Seed         *int64      `json:"seed,omitempty"`
	MaxTokens    int         `json:"max_tokens,omitempty"`
	OnError      ErrorPolicy `json:"on_error,omitempty"`
	// RedrawsCrashes says that the suite typed on_error: redraw, so that the application's own failure is an error too.
	RedrawsCrashes bool `json:"redraws_crashes,omitempty"`
	// SamplesTyped reports whether the suite gives the number of samples, at any level.
	SamplesTyped bool `json:"-"`
	// MinTyped reports whether the suite gives the minimum pass rate, at any level.
	MinTyped bool `json:"-"`
	// TimeoutTyped reports whether the suite gives the timeout, at any level.
	TimeoutTyped bool `json:"-"`
	// Retry and SnapshotTolerance matter only to driftstat run.
	Retry             int      `json:"retry,omitempty"`
	SnapshotTolerance *float64 `json:"snapshot_tolerance,omitempty"`
	// Threshold is the least similarity that passes. A loaded suite has one
	// only if it was typed there; ThresholdSource is "" otherwise.
	Threshold       float64 `json:"threshold,omitempty"`
	ThresholdSource string  `json:"threshold_source,omitempty"`
	// ContradictionThreshold and BluntThreshold are set by scoring, never by
	// the suite. The latter says why the calibrated Threshold cannot tell a
	// good output from a bad one, and is "" if it can.
	ContradictionThreshold float64 `json:"contradiction_threshold,omitempty"`
	BluntThreshold         string  `json:"blunt_threshold,omitempty"`
	// Provisional, also set by scoring, says that no approval allows for what a guessed threshold rejects.
	// An output that nearly reaches one then neither fails nor lets the case pass.
	Provisional bool `json:"provisional,omitempty"`
}

// Defaults returns the settings of a test that sets none.
func Defaults() Settings {
	return Settings{Samples: 50, MinPassRate: 0.9, Gate: Adaptive, MaxErrorRate: 0.1, TimeoutMS: 120_000}
}

// Timeout bounds one call.
func (s Settings) Timeout() time.Duration { return time.Duration(s.TimeoutMS) * time.Millisecond }

// ThresholdTyped reports whether the suite itself gives the threshold.
func (s Settings) ThresholdTyped() bool {
	return s.ThresholdSource == FromTest || s.ThresholdSource == FromTask || s.ThresholdSource == FromDefaults
}

// HasCheck reports whether a sample of the case could fail.
func (c *Case) HasCheck() bool {
	turnHasCheck := slices.ContainsFunc(c.Turns, func(t Turn) bool { return t.HasCheck() })
	return c.Grader != "" || turnHasCheck || len(c.Assert)+len(c.Require)+len(c.Goldens) > 0
}

// Calls returns how many replies one sample takes: one for each turn.
func (c *Case) Calls() int { return max(1, len(c.Turns)) }

// Timeout bounds one sample, which has the time limit of a call for each turn.
func (c *Case) Timeout() time.Duration { return c.Settings.Timeout() * time.Duration(c.Calls()) }

// Checks returns the case's invariants, and then its other checks.
func (c *Case) Checks() []check.Spec { return slices.Concat(c.Require, c.Assert) }

// AllChecks returns Checks, and then those of the earlier turns.
func (c *Case) AllChecks() []check.Spec {
	all := c.Checks()
	for _, turn := range c.Turns {
		all = append(all, turn.Require...)
		all = append(all, turn.Assert...)
	}
	return all
}

// Percentiles returns the checks that limit a percentile of the case's samples.
func (c *Case) Percentiles() []check.Spec {
	return slices.DeleteFunc(c.Checks(), func(s check.Spec) bool { return s.Percentile == 0 })
}

// Request asks for the case's sample of the given index.
func (c *Case) Request(index int) sampler.Request {
	request := sampler.Request{
		Case:        c.Name,
		Index:       index,
		Messages:    c.Messages,
		Vars:        c.Vars.Map(),
		Temperature: c.Temperature,
		MaxTokens:   c.MaxTokens,
	}
	if c.Seed != nil {
		request.Seed = new(*c.Seed + int64(index))
	}
	return request
}
