package number

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/internal/text/normal"
)

// A spelling is one way to write a number. The first that fits is taken.
type spelling int

const (
	pointGroups spelling = iota // 1.234,56
	dotted                      // a version, a date, an address, or 1.234.567
	commaGroups                 // 1,234.56, or 12,34,567 as in India
	tightGroups                 // 1'234.56, which is also how prepare writes narrow spaces
	spaceGroups                 // 1 234,56
	commaList                   // 1,2,3
	commaPair                   // 3,5
	simple                      // 12, 1.5, .5 or 1e3
)

// spellings has a group for each spelling, in order.
var spellings = lazy.Regexp(`^(?:` + strings.Join([]string{
	`([1-9]\d{0,2}(?:\.\d{3})+,\d{1,2}\b)`,
	`(\d+(?:\.\d+){2,})`,
	`((?:[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})\b(?:\.\d+)?)`,
	`([1-9]\d{0,2}(?:'\d{3})+\b(?:[.,]\d+)?)`,
	`([1-9]\d{0,2}(?: \d{3})+\b(?:\.\d+|,\d\d?\b)?)`,
	`(\d+(?:,\d+(?:\.\d+)?){2,}|\d+,\d+\.\d+)`,
	`(\d+,\d+)`,
	`((?:\d+(?:\.\d+)?|\.\d+)(?:[eE][+-]?\d{1,3}\b)?)`,
}, "|") + `)`)

var (
	markerEnd = lazy.Regexp(`^[.)]\**[ \t]+\S`)
	// unitFollows finds a unit or a noun, which shows that a pair such as 3,5 is one amount.
	unitFollows = lazy.Regexp(`^[*_]* ?[\pL\p{Sc}%°]`)
	listGoesOn  = lazy.Regexp(`^ (?:and|or)\b`)
	// commaIsDecimal finds a sign that a text writes decimals with a comma, and so thousands with a point.
	commaIsDecimal = lazy.Regexp(`(?:^|[^\d,])\d+,\d\d? ?[\pL\p{Sc}%°]|\d\.\d{3}(?:,\d\d?\b| ?(?:€|Euro|EUR))`)
	oneGroup       = lazy.Regexp(`^[1-9]\d{0,2}[.,]\d{3}$`)
)

// A scanner reads the figures of a text that has been through prepare.
type scanner struct {
	text string
	// decimalComma is set if 1.250 may be a thousand and more, and 1,250 less than two.
	decimalComma bool
	nextMarkers  map[int]bool
	figures      []number
	// bare is the last figure if it is one amount with no scale, and so may start a range.
	bare span
}

// figures returns the numbers that a prepared text writes in digits.
func figures(prepared string) []number {
	s := scanner{text: prepared, nextMarkers: map[int]bool{1: true}}
	s.decimalComma = strings.ContainsAny(prepared, ",.") && commaIsDecimal().MatchString(prepared)
	for from := 0; ; {
		skipped := strings.IndexAny(prepared[from:], "0123456789")
		if skipped < 0 {
			return s.figures
		}
		start := from + skipped
		// A point before the digits belongs to them, unless it ends a word, as in "No.5".
		if skipped > 0 && prepared[start-1] == '.' {
			previous := lastRune(prepared[:start-1])
			if !normal.IsAlphanumeric(previous) && previous != '.' {
				start--
			}
		}
		from = s.read(start)
	}
}

// read adds the figure that starts at an offset, and returns where it ends.
func (s *scanner) read(start int) (end int) {
	groups := spellings().FindStringSubmatchIndex(s.text[start:])
	kind := pointGroups
	for groups[2+2*kind] < 0 {
		kind++
	}
	end = start + groups[1]
	digits := s.text[start:end]
	switch kind {
	case dotted:
		s.readDotted(start, end)
		return end
	case commaList:
		s.figures = append(s.figures, s.pieces(start, end, ",")...)
		return end
	case simple:
		if digits == "00" && lastRune(s.text[:start]) == ':' {
			return end // 3:00 is 3 o'clock
		}
	}
	f, scaleSize := s.amount(start, end, s.meanings(kind, digits)...)
	switch {
	case kind == spaceGroups && !strings.Contains(digits, " 000"):
		f.parts = valuesOf(s.pieces(start, end, " "))
	case kind == commaPair && !s.isOneAmount(start, end):
		f.parts, f.commaPair = valuesOf(s.pieces(start, end, ",")), true
	case kind == simple:
		f.marker = s.isMarker(start, end)
	}
	if scaleSize > 0 {
		s.shareScale(span{start, end, f.values})
	}
	s.bare = span{}
	if scaleSize == 0 && len(f.values) == 1 {
		s.bare = span{start, end, f.values}
	}
	s.figures = append(s.figures, f)
	return end + scaleSize
}

var (
	withDecimalComma = strings.NewReplacer(".", "", ",", ".")
	withDecimalPoint = strings.NewReplacer(",", "")
	withEitherMark   = strings.NewReplacer("'", "", " ", "", ",", ".")
)

// meanings returns the decimal numbers that digits may stand for.
func (s *scanner) meanings(kind spelling, digits string) []string {
	switch {
	case s.decimalComma && oneGroup().MatchString(digits):
		return []string{withDecimalPoint.Replace(digits), withDecimalComma.Replace(digits)}
	case kind == pointGroups:
		return []string{withDecimalComma.Replace(digits)}
	case kind == commaGroups:
		return []string{withDecimalPoint.Replace(digits)}
	}
	return []string{withEitherMark.Replace(digits)}
}

var thousandsWithPoints = lazy.Regexp(`^[1-9]\d{0,2}(?:\.\d{3})+$`)

func (s *scanner) readDotted(start, end int) {
	digits := s.text[start:end]
	var pieces []number
	at := start
	for part := range strings.SplitSeq(digits, ".") {
		value := []string{Canonical(part, 0)}
		pieces = append(pieces, number{typed: part, start: at, end: at + len(part), values: value})
		at += len(part) + 1
	}
	if !thousandsWithPoints().MatchString(digits) {
		s.figures = append(s.figures, pieces...)
		return
	}
	whole := []string{Canonical(withDecimalComma.Replace(digits), 0)}
	f := number{typed: digits, start: start, end: end, values: whole, parts: valuesOf(pieces)}
	s.figures = append(s.figures, f)
}

// pieces reads each stretch between separators as a figure of its own.
func (s *scanner) pieces(start, end int, separator string) (pieces []number) {
	for piece := range strings.SplitSeq(s.text[start:end], separator) {
		f, _ := s.amount(start, start+len(piece), withEitherMark.Replace(piece))
		pieces = append(pieces, f)
		start += len(piece) + len(separator)
	}
	return pieces
}

func valuesOf(figures []number) (values []string) {
	for _, f := range figures {
		values = append(values, f.values...)
	}
	return values
}

// isOneAmount reports whether a pair such as 3,5 is surely a decimal, and not a list or a point.
func (s *scanner) isOneAmount(start, end int) bool {
	whole, fraction, _ := strings.Cut(s.text[start:end], ",")
	after := s.text[end:min(len(s.text), end+16)]
	switch previous := lastRune(s.text[:start]); {
	case previous == ',', len(fraction) > 2 && whole != "0":
		return false
	case unicode.Is(unicode.Sc, previous), fraction[0] == '0' && len(fraction) > 1:
		return true
	}
	return unitFollows().MatchString(after) && !listGoesOn().MatchString(after)
}

// isMarker reports whether the digits number an item of a list that counts up from 1.
func (s *scanner) isMarker(start, end int) bool {
	n, err := strconv.Atoi(s.text[start:end])
	if err != nil || !s.nextMarkers[n] {
		return false
	}
	// Only indentation and Markdown's marks may stand before it on its line.
	before := strings.TrimRight(s.text[:start], " \t#*>(")
	if before != "" && !strings.HasSuffix(before, "\n") || !markerEnd().MatchString(s.text[end:]) {
		return false
	}
	s.nextMarkers[n+1] = true
	return true
}

func lastRune(s string) rune {
	r, _ := utf8.DecodeLastRuneInString(s)
	return r
}
