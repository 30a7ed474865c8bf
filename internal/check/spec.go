package check

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/driftstat/driftstat/internal/text"
)

// A Spec is a check as a suite states it and a run log stores it.
type Spec struct {
	Kind string `json:"kind"`
	// Not turns the check around.
	Not bool `json:"not,omitempty"`
	// Texts holds the check's text arguments, as they were typed.
	Texts []string `json:"texts,omitempty"`
	// Min and Max are inclusive bounds, unless Below excludes Max itself.
	Min   *float64 `json:"min,omitempty"`
	Max   *float64 `json:"max,omitempty"`
	Below bool     `json:"below,omitempty"`
	// Percentile, if above 0, makes this a limit on that percentile of a
	// case's samples: a sample that misses it is counted, but does not fail.
	Percentile float64 `json:"percentile,omitempty"`
	// Schema is a JSON Schema itself, never the name of its file.
	Schema json.RawMessage `json:"schema,omitempty"`
	JQ     string          `json:"jq,omitempty"`

	// Field is the path of the one JSON field that the check looks at.
	Field string `json:"field,omitempty"`
	// Strict leaves a code fence around JSON in place.
	Strict bool `json:"strict,omitempty"`
	// CaseSensitive is nil where the kind's own rule holds.
	CaseSensitive *bool `json:"case_sensitive,omitempty"`
	// Plain ignores Markdown emphasis, outer space and a final stop.
	Plain bool `json:"plain,omitempty"`
	// WholeWord finds a text only where it splits no word or number, or if false anywhere. If it
	// is nil, a wanted text may split a word but no number, and a banned text is found anywhere.
	WholeWord *bool `json:"whole_word,omitempty"`
	// TimeoutMS, if above 0, replaces the time limit of a slow check.
	TimeoutMS int64 `json:"timeout_ms,omitempty"`
	// Script is a digest of the files that hold the check's code, so that editing them changes the check.
	Script string `json:"script,omitempty"`
	// Implied marks a check that a golden implies.
	Implied bool `json:"implied,omitempty"`
	// Varying, Least and Consistent are set on golden_fields by scoring. Varying names the fields that are
	// held only to their type, and Least has the calibrated similarity of prose fields, each by its path.
	Varying []string           `json:"varying,omitempty"`
	Least   map[string]float64 `json:"least,omitempty"`
	// Consistent says that prose fields must not contradict the golden's.
	Consistent bool `json:"consistent,omitempty"`
	// Off marks an item that is no check, but keeps a golden from implying one of its kind.
	Off bool `json:"-"`
	// Calibrated marks a check that the baseline implies.
	Calibrated bool `json:"calibrated,omitempty"`
}

// Equal reports whether two specs state the same check.
func (s Spec) Equal(other Spec) bool { return s.encoded() == other.encoded() }

// MarshalJSON masks the secrets among a command's words.
func (s Spec) MarshalJSON() ([]byte, error) {
	type fields Spec // without this method
	return json.Marshal(fields(s.withoutSecrets()))
}

func (s Spec) encoded() string {
	data, _ := json.Marshal(s)
	return string(data)
}

// String names the check in reports. Different checks have different names:
// one that leaves something out ends in a digest of the whole.
func (s Spec) String() string {
	s = s.withoutSecrets()
	// A check keeps its name when its code is edited, and when it is calibrated.
	s.Script, s.Varying, s.Least, s.Consistent = "", nil, nil, false
	abridged := len(s.Schema) > 0 || len(s.Texts) > mostShown || s.TimeoutMS > 0
	quote := func(t string) string {
		quoted := text.Quote(t)
		abridged = abridged || quoted != strconv.Quote(t)
		return quoted
	}
	words := []string{s.name()}
	add := func(when bool, word string) {
		if when {
			words = append(words, word)
		}
	}
	quoted := make([]string, len(s.Texts))
	for i, t := range s.Texts {
		quoted[i] = quote(t)
	}
	add(len(quoted) > 0, text.Some(quoted, mostShown))
	add(s.JQ != "", quote(s.JQ))
	add(s.Percentile > 0, "p"+formatNumber(s.Percentile))
	add(s.Min != nil || s.Max != nil, s.bounds())
	add(s.Field != "", "in "+quote(s.Field))
	add(s.Calibrated, "(baseline)")
	add(s.Strict, "(strict)")
	add(s.Plain, "(plain)")
	add(s.wholeWord(), "(whole word)")
	add(s.WholeWord != nil && !*s.WholeWord, "(anywhere)")
	add(s.CaseSensitive != nil && *s.CaseSensitive, "(case-sensitive)")
	add(s.CaseSensitive != nil && !*s.CaseSensitive, "(any case)")
	if abridged {
		sum := sha256.Sum256([]byte(s.encoded()))
		words = append(words, fmt.Sprintf("#%x", sum[:4]))
	}
	return strings.Join(words, " ")
}

func (s Spec) name() string {
	if s.Not {
		return notPrefix + s.Kind
	}
	return s.Kind
}

func (s Spec) bounds() string {
	switch {
	case s.Min != nil && s.Max != nil:
		return formatNumber(*s.Min) + " to " + formatNumber(*s.Max)
	case s.Min != nil:
		return ">=" + formatNumber(*s.Min)
	case s.Max != nil && s.Below:
		return "<" + formatNumber(*s.Max)
	case s.Max != nil:
		return "<=" + formatNumber(*s.Max)
	}
	return ""
}

// admits reports whether x is within the bounds.
func (s Spec) admits(x float64) bool {
	return (s.Min == nil || x >= *s.Min) && (s.Max == nil || x < *s.Max || x == *s.Max && !s.Below)
}

// boundsInWords writes the bounds for a message, with show writing each number.
func (s Spec) boundsInWords(show func(float64) string) string {
	switch {
	case s.Min != nil && s.Max != nil:
		return "from " + show(*s.Min) + " to " + show(*s.Max)
	case s.Min != nil:
		return "at least " + show(*s.Min)
	case s.Below:
		return "under " + show(*s.Max)
	}
	return "at most " + show(*s.Max)
}

func (s Spec) wholeWord() bool { return s.WholeWord != nil && *s.WholeWord }

func (s Spec) heedsCase() bool {
	if s.CaseSensitive != nil {
		return *s.CaseSensitive
	}
	return kinds[s.Kind].letters == heeded
}

// mostShown is the longest list that a name or a message spells out.
const mostShown = 8

func formatNumber(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }

func quoteAll(texts []string) string {
	quoted := make([]string, len(texts))
	for i, t := range texts {
		quoted[i] = text.Quote(t)
	}
	return text.Some(quoted, mostShown)
}
