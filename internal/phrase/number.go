// Package phrase is where a result's numbers become words. The reports and the
// reasons that results carry all use it, so a figure reads the same wherever it
// stands. It is pure, and its text is plain: each format escapes it.
package phrase

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Unknown stands for a figure that could not be worked out.
const Unknown = "?"

// Number formats x, unless it is NaN.
func Number(format string, x float64) string {
	if math.IsNaN(x) {
		return Unknown
	}
	return fmt.Sprintf(format, x)
}

// Percent shows a share to one decimal. Only none and all show as 0.0% and 100.0%.
func Percent(share float64) string { return Number("%.1f%%", 100*inside(share, 0.001)) }

// WholePercent shows a share without decimals. Only none and all show as 0% and 100%.
func WholePercent(share float64) string { return Number("%.0f%%", 100*inside(share, 0.01)) }

// inside keeps a share that is neither 0 nor 1 a step away from both.
func inside(share, step float64) float64 {
	const rounding = 1e-9
	if share < rounding || share > 1-rounding {
		return share
	}
	return max(step, min(1-step, share))
}

// PlainPercent shows a share that someone chose, such as a minimum, with no needless decimal.
func PlainPercent(share float64) string { return Number("%.4g%%", 100*share) }

// Dollars keeps two significant digits of a small amount.
func Dollars(amount float64) string {
	decimals := 2
	if amount > 0 {
		// An amount that rounds up to a power of ten has that power's digits.
		decimals = max(2, 1-int(math.Floor(math.Log10(amount*1.005))))
	}
	return fmt.Sprintf("$%.*f", decimals, amount)
}

// Duration shows milliseconds, or seconds if there are many.
func Duration(ms float64) string {
	if ms < 999.5 {
		return significant(math.Round(100*ms)/100, 3) + " ms"
	}
	return fmt.Sprintf("%.1f s", ms/1000)
}

// significant shows that many digits, or all before the point, with no trailing zero.
func significant(x float64, digits int) string {
	size := math.Abs(x)
	switch {
	case x == 0:
		return "0"
	case size < 1e-6 || size >= 1e12:
		return strconv.FormatFloat(x, 'g', digits, 64)
	}
	decimals := digits - 1 - int(math.Floor(math.Log10(size)))
	if decimals <= 0 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(x, 'f', decimals, 64), "0"), ".")
}

// Sentence gives a phrase a capital and a full stop. It leaves "" as it is.
func Sentence(phrase string) string {
	if phrase == "" {
		return ""
	}
	return strings.TrimSuffix(Capitalised(phrase), ".") + "."
}

// Capitalised gives a capital to a text that starts with a small letter of English.
func Capitalised(s string) string {
	if s != "" && s[0] >= 'a' && s[0] <= 'z' {
		return strings.ToUpper(s[:1]) + s[1:]
	}
	return s
}
