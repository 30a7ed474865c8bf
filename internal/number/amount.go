package number

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/internal/text/normal"
)

// amount makes a figure of the digits from start to end, with the sign that stands before them and
// the scale that follows. It also returns the size of that scale in the text.
func (s *scanner) amount(start, end int, meanings ...string) (f number, scaleSize int) {
	sign, priced := readSign(s.text[:start])
	scale, power := s.scaleAt(end, priced)
	f.typed = sign + strings.ReplaceAll(s.text[start:end], "'", " ") + scale
	f.start, f.end = start, end+len(scale)
	for _, decimal := range meanings {
		value := Canonical(sign+decimal, power)
		if strings.HasSuffix(scale, dozen) {
			value = times(value, 12)
		}
		f.values = append(f.values, value)
	}
	return f, len(scale)
}

// scaleAt returns the scale that starts at an offset, and its power of ten.
func (s *scanner) scaleAt(at int, priced bool) (scale string, power int) {
	const longestScale = 32
	return readScale(s.text[at:min(len(s.text), at+longestScale)], priced)
}

func isCurrency(r rune) bool { return unicode.Is(unicode.Sc, r) }

// readSign returns "-" if the text before a number ends in a minus, and whether a currency sign is there.
func readSign(before string) (sign string, priced bool) {
	unpriced := strings.TrimRightFunc(before, isCurrency)
	priced = len(unpriced) < len(before)
	lead, hasDash := strings.CutSuffix(unpriced, "-")
	if !hasDash || !isMinusAfter(lead) {
		return "", priced
	}
	return "-", priced || isCurrency(lastRune(lead))
}

// isMinusAfter reports whether a dash after lead is a minus. One that touches a word or a number
// joins a range, a date or a name.
func isMinusAfter(lead string) bool {
	if bold, ok := strings.CutSuffix(lead, "**"); ok && normal.IsAlphanumeric(lastRune(bold)) {
		return false // **3**-5
	}
	previous := lastRune(lead)
	switch {
	case isCurrency(previous):
		return !unicode.IsDigit(lastRune(strings.TrimRightFunc(lead, isCurrency))) // 3€-5€
	case normal.IsUnspaced(previous):
		// No space sets a minus off here, so it is one unless a number and its unit come just before.
		const longestUnit = 3 // characters, as in 3个月-5个月
		for i := 0; i < longestUnit && normal.IsUnspaced(lastRune(lead)); i++ {
			lead = strings.TrimSuffix(lead, string(lastRune(lead)))
		}
		return !unicode.IsDigit(lastRune(lead))
	}
	return lead == "" || unicode.IsSpace(previous) || strings.ContainsRune("([{<>:=,;|\"'*`~≈≤≥、。", previous)
}

// dozen is the one scale that is no power of ten.
const dozen = "dozen"

// powers holds the power of ten that each scale stands for.
var powers = func() map[string]int {
	powers := map[string]int{}
	for power, words := range map[int]string{
		2:  "hundred",
		3:  "thousand tausend тыс",
		4:  "万 萬 만",
		5:  "lakh lakhs",
		6:  "mn million millions millionen mio millón millones milhão milhões milione milioni miljoen млн 百万",
		7:  "crore crores 千万",
		8:  "亿 億 억",
		9:  "bn billion milliard milliards milliarde milliarden mrd miliardo miliardi miljard млрд",
		12: "trillion 万亿 兆円",
	} {
		for word := range strings.FieldsSeq(words) {
			powers[word] = power
		}
	}
	return powers
}()

// letterPowers holds the scales of one letter, which must touch their number unless it is a price.
var letterPowers = map[string]int{"k": 3, "K": 3, "M": 6, "m": 6, "B": 9, "b": 9, "T": 12}

var (
	// The groups: a scale in Chinese, Japanese or Korean; a word in an alphabet.
	scaleWord  = lazy.Regexp(`^[*_]{0,3}[ -]?[*_]{0,3}(?:(万亿|百万|千万|兆円|[万萬亿億만억])|([\p{Latin}\p{Cyrillic}]+))`)
	powerOfTen = lazy.Regexp(`^ ?[×x*·] ?10\^[{(]?([+-]?\d{1,3})[})]?`)
)

// readScale returns the scale that the text after a number starts with, and its power of ten.
func readScale(after string, priced bool) (scale string, power int) {
	if m := powerOfTen().FindStringSubmatch(after); m != nil {
		power, _ = strconv.Atoi(m[1])
		return m[0], power
	}
	m := scaleWord().FindStringSubmatch(after)
	if m == nil {
		return "", 0
	}
	scale, word := m[0], m[1]+m[2]
	next, _ := utf8.DecodeRuneInString(after[len(scale):])
	switch {
	case m[2] != "" && (unicode.IsDigit(next) || next == '_' && !strings.Contains(scale, "_")):
		return "", 0 // a name, such as 4k2
	case (word == "m" || word == "b") && !priced:
		return "", 0 // metres, minutes, or flat 4b
	case word == scale && letterPowers[word] != 0:
		return scale, letterPowers[word]
	case priced && scale == " "+word && next != '-' && strings.Contains("kKMB", word) && len(word) == 1:
		return scale, letterPowers[word] // $2.4 M, but not a $5 B-side
	case word == dozen, powers[strings.ToLower(word)] != 0:
		return scale, powers[strings.ToLower(word)]
	}
	return "", 0
}
