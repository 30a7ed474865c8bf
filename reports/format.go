package reports

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/stats"
)

func orNaN(x *float64) float64 {
	if x == nil {
		return math.NaN()
	}
	return *x
}

// orBlank shows a figure that need not exist.
func orBlank(x *float64, show func(float64) string) string {
	if x == nil {
		return ""
	}
	return show(*x)
}

func blankIfZero(n int) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprint(n)
}

func fraction(part, whole int) string { return fmt.Sprintf("%d/%d", part, whole) }

// share is NaN if whole is 0.
func share(part, whole int) float64 { return float64(part) / float64(whole) }

func threeDecimals(x float64) string { return phrase.Number("%.3f", x) }

// interval shows an estimate's ends, times scale.
func interval(format string, e stats.Estimate, scale float64) string {
	if math.IsNaN(e.Low) {
		return phrase.Unknown
	}
	return phrase.Number(format, scale*e.Low) + " to " + phrase.Number(format, scale*e.High)
}

// intervalName returns such as "90% interval".
func intervalName(e stats.Estimate) string {
	level := e.Confidence
	if level == 0 || math.IsNaN(level) {
		level = 0.9
	}
	return phrase.PlainPercent(level) + " interval"
}

// rateInterval returns such as "90% interval 91.2 to 94.6".
func rateInterval(e stats.Estimate) string { return intervalName(e) + " " + interval("%.1f", e, 100) }

// pointsInterval returns such as "90% interval -7.0 to +1.4".
func pointsInterval(e stats.Estimate) string {
	return intervalName(e) + " " + interval("%+.1f", e, 100)
}

func pValue(p *float64) string {
	if p != nil && *p < 0.001 {
		return "<0.001"
	}
	return threeDecimals(orNaN(p))
}

func median(sorted []float64) float64 { return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2 }

func retriesText(n int) string {
	if n == 1 {
		return "1 retry"
	}
	return fmt.Sprintf("%d retries", n)
}

func errorsClause(errors int) string {
	if errors == 0 {
		return ""
	}
	return "; " + text.Count(errors, "error") + " not counted"
}

// joined joins the parts that are not empty.
func joined(separator string, parts ...string) string {
	return strings.Join(where(parts, func(s string) bool { return s != "" }), separator)
}

// when returns s if the condition holds, and otherwise "".
func when(condition bool, s string) string {
	if condition {
		return s
	}
	return ""
}

// orZero returns what p points to, or the zero value.
func orZero[T any](p *T) T { return *cmp.Or(p, new(T)) }

func first[T any](items []T, most int) []T { return items[:min(most, len(items))] }

func mapped[T, U any](items []T, convert func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	return out
}

func where[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// logCommand finds what GitHub Actions and Azure Pipelines obey in a job's output.
var logCommand = lazy.Regexp(`(?m)(##(?:vso)?)(\[)|^([\pZ\t]*:)(:)`)

// withoutLogCommands breaks each such command with a backslash.
func withoutLogCommands(s string) string {
	if !strings.Contains(s, "##") && !strings.Contains(s, "::") {
		return s
	}
	return logCommand().ReplaceAllString(s, `$1$3\$2$4`)
}
