package phrase

import (
	"fmt"
	"math"
	"strings"

	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
)

// MeasureName is what a person calls the named measure.
func MeasureName(name string) string {
	if measure.BuiltIn(name) {
		return strings.ReplaceAll(name, "_", " ")
	}
	return name
}

// Amount shows a value of the named measure, with its unit.
func Amount(name string, x float64) string {
	switch measure.Named(name).Unit {
	case measure.USD:
		return Dollars(x)
	case measure.Milliseconds:
		return Duration(x)
	case measure.Share:
		return WholePercent(x)
	case measure.Characters:
		return significant(x, 2) + " characters"
	case measure.Count:
		return significant(x, 2)
	}
	switch size := math.Abs(x); {
	case name == measure.Similarity:
		return Number("%.3f", x)
	case size > 0 && size < 0.1:
		return significant(x, 2)
	case size < 10:
		return Number("%.2f", x)
	}
	return significant(x, 3)
}

// Amounts shows two values of a measure. Two scores that differ get the digits that show it, up to four.
func Amounts(name string, before, after float64) (string, string) {
	a, b := Amount(name, before), Amount(name, after)
	for digits := 3; a == b && digits <= 4 && measure.Named(name).Unit == ""; digits++ {
		if x, y := significant(before, digits), significant(after, digits); x != y {
			return x, y
		}
	}
	return a, b
}

// Move returns such as "f1 fell from 0.53 to 0.41".
func Move(name string, before, after float64) string {
	verb := "fell"
	if after > before {
		verb = "rose"
	}
	a, b := Amounts(name, before, after)
	subject := MeasureName(name)
	switch name {
	case measure.CutShort:
		subject = "replies cut short"
	case measure.Cost, measure.Tokens, measure.ToolCalls:
		subject += " per sample"
	case measure.Length:
		a = strings.TrimSuffix(a, " characters")
	}
	return fmt.Sprintf("%s %s from %s to %s", subject, verb, a, b)
}

// Change shows how far a value is from the one before: "-23%", or "4.6 times". It is "" if that was 0.
func Change(before, after float64) string {
	switch percent := 100 * (after - before) / math.Abs(before); {
	case before == 0:
		return ""
	case percent >= 100 && before > 0:
		return significant(after/before, 2) + " times"
	case math.Abs(percent) < 0.5:
		return "0%"
	default:
		return fmt.Sprintf("%+.0f%%", percent)
	}
}

// Moved says how a measure that is past its tolerance has moved, and where:
// "f1 fell from 0.53 to 0.41 (-23%), most in a, b, c". label names a case.
func Moved(m result.Measure, label func(suite, name string) string) string {
	var names []string
	for _, c := range m.Cases {
		names = append(names, text.Clip(label(m.Suite, c.Name), 60))
	}
	if m.OnlyCases {
		first := m.Cases[0]
		said := Move(m.Name, first.Approved, first.Value) + " in " + names[0]
		if len(names) > 1 {
			said += ", and is worse in " + text.Some(names[1:], 2) + " too"
		}
		return said
	}
	said := Move(m.Name, *m.Approved, m.Value)
	if change := Change(*m.Approved, m.Value); change != "" && m.Unit != string(measure.Share) {
		said += " (" + change + ")"
	}
	if len(names) > 0 {
		said += ", most in " + strings.Join(names[:min(3, len(names))], ", ")
	}
	return said
}

// Tolerance says how far a measure may move, such as "-5%", or "" if it is not held.
func Tolerance(m result.Measure) string {
	if m.Tolerance == nil {
		return ""
	}
	sign := map[string]string{string(measure.Higher): "-", string(measure.Lower): "+", string(measure.Neither): "±"}
	var limits []string
	if *m.Tolerance > 0 {
		limits = append(limits, sign[m.Better]+PlainPercent(*m.Tolerance))
	}
	if m.ToleranceAmount > 0 {
		limits = append(limits, sign[m.Better]+Amount(m.Name, m.ToleranceAmount))
	}
	if len(limits) == 0 {
		return "none"
	}
	return strings.Join(limits, " and ")
}
