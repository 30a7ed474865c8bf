// Package number finds the numbers in prose, in digits or in English words, and compares them by
// value, however they are spelled. It is pure.
package number

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/internal/text/normal"
)

// A number is one that a prepared text holds. Values are in [Canonical] form.
type number struct {
	// typed is the number as the text spells it, with its sign and scale.
	typed string
	// start and end are its offsets in the text. They take in its scale, but not its sign.
	start, end int
	// values holds what it may mean as one number: usually one value.
	values []string
	// parts holds its pieces, if it may also be several numbers, as 7 250 and (3,5) may.
	parts []string
	// commaPair is set if parts holds the two sides of what may be a decimal comma.
	commaPair bool
	// marker is set for the number of an item in a list, which is no amount.
	marker  bool
	inWords bool
	// weak is set for words that may be no amount at all, as in "one of them" or "a second look".
	// They can supply a number, but are never missed.
	weak bool
	// unit is the text from end to the end of a known unit, such as " days", or "".
	unit string
	// kind says what it counts, if that is known: a unit's base, "money" or "%".
	kind string
	// quantities holds the values in a common unit, so that two weeks and 14 days share one.
	quantities []string
}

// read returns the numbers of a prepared text, in order.
func read(prepared string) []number {
	numbers := slices.DeleteFunc(figures(prepared), func(n number) bool { return n.marker })
	numbers = append(numbers, spelledOut(prepared, numbers)...)
	slices.SortStableFunc(numbers, func(a, b number) int { return cmp.Compare(a.start, b.start) })
	addUnits(prepared, numbers)
	return numbers
}

var (
	latex = strings.NewReplacer(
		`{,}`, ",", `{.}`, ".", `\!`, "", `\$`, "$", `\%`, "%", `\times`, "×", `\cdot`, "×", `\approx`, "≈",
		`\,`, "\u2009", `\;`, "\u2009", `\:`, "\u2009", `\ `, "\u2009", `\thinspace `, "\u2009",
	)
	latexText = lazy.Regexp(`\\(?:text|textbf|mathrm|mathbf)\{([^{}]*)\}`)
	// negated finds what stands between a minus and its number in a fraction or a root.
	negated = lazy.Regexp(`([-−–])(?:\\(?:[dt]?frac|sqrt)\{|√)+`)
	// marks keeps apart what the normalisation would make a minus or a decimal comma.
	marks = strings.NewReplacer("\u2014", " - ", "\u2015", " - ", "\u20e3", ".") // the last ends a keycap, as in 1️⃣
	// A space that does not break is there to hold a number's groups together.
	tightSpace  = lazy.Regexp(`(\p{Nd})[\x{a0}\x{2007}\x{2009}\x{200a}\x{202f}](\p{Nd}{3})`)
	wideComma   = lazy.Regexp(`，(\p{Nd}{1,2}(?:\P{Nd}|$)|\p{Nd}{4})`)
	raisedPower = lazy.Regexp(`10[⁻⁰¹²³⁴-⁹]+`)
	lowerPower  = strings.NewReplacer("10", "10^", "⁻", "-", "⁰", "0", "¹", "1", "²", "2", "³", "3",
		"⁴", "4", "⁵", "5", "⁶", "6", "⁷", "7", "⁸", "8", "⁹", "9")
)

// prepare normalises a text, after reading what only its typography says about numbers.
func prepare(s string) string {
	if strings.Contains(s, `\`) || strings.Contains(s, "√") {
		s = negated().ReplaceAllString(s, "${1}")
	}
	if strings.ContainsAny(s, `\{`) {
		s = latexText().ReplaceAllString(latex.Replace(s), "${1}")
		s = strings.ReplaceAll(s, "\u2009 ", " ")
	}
	if normal.IsASCII(s) {
		return s
	}
	s = marks.Replace(s)
	for range 2 { // neighbouring groups share a digit, so one pass takes every other space
		s = tightSpace().ReplaceAllString(s, "${1}'${2}")
	}
	s = wideComma().ReplaceAllString(s, ", ${1}")
	s = raisedPower().ReplaceAllStringFunc(s, lowerPower.Replace)
	return normal.Text(s)
}

// Canonical spells a decimal number times a power of ten in one way, as a JSON
// number. It works on the digits, so that long ones keep their last.
func Canonical(decimal string, power int) string {
	unsigned, negative := strings.CutPrefix(decimal, "-")
	mantissa, exponent, _ := strings.Cut(strings.ToLower(unsigned), "e")
	shift, _ := strconv.ParseInt(exponent, 10, 32)
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	significant := strings.TrimRight(digits, "0")
	if significant == "" {
		return "0"
	}
	shift += int64(power - len(fraction) + len(digits) - len(significant))
	if negative {
		significant = "-" + significant
	}
	return fmt.Sprintf("%se%d", significant, shift)
}

// times multiplies a value in [Canonical] form.
func times(value string, factor int64) string {
	// Converting digits takes quadratic time, and no amount that has a unit is this long.
	const longest = 64
	digits, exponent, _ := strings.Cut(value, "e")
	if len(digits) > longest {
		return value
	}
	product, _ := new(big.Int).SetString(digits, 10)
	return Canonical(product.Mul(product, big.NewInt(factor)).String()+"e"+exponent, 0)
}
