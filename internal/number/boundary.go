package number

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/driftstat/driftstat/internal/lazy"
)

// Cuts reports whether s[start:end] begins or ends with only a part of one of the numbers in s. So 30
// is cut from 300, 30.5, 1.30, -30, 30,000 and 30 million, and "five" from "twenty-five". It is whole in 30.00.
func Cuts(s string, start, end int) bool {
	return splitsDigits(s, start) || endsEarly(s, end) || cutsWords(s, start, end)
}

var noFraction = lazy.Regexp(`^[.,]00?(?:$|[^\d.,]|[.,](?:$|\D))`)

// endsEarly reports whether digits that end at an offset are followed by more of their number.
func endsEarly(s string, end int) bool {
	if !unicode.IsDigit(lastRune(s[:end])) {
		return false
	}
	lead := strings.TrimRight(s[max(0, end-reach):end], digits)
	if !strings.HasSuffix(lead, ".") && noFraction().MatchString(s[end:min(len(s), end+reach)]) {
		end += 1 + len(s[end+1:]) - len(strings.TrimLeft(s[end+1:], "0"))
	} else if splitsDigits(s, end) {
		return true
	}
	_, priced := readSign(strings.TrimRight(lead, digits+".,"))
	scale, _ := (&scanner{text: s}).scaleAt(end, priced)
	return scale != ""
}

// reach is how far from an offset the rest of a number is looked for, in bytes.
const reach = 64

// cutsWords reports whether s[start:end] begins or ends with a word such as "six", in a longer spelled number.
func cutsWords(s string, start, end int) bool {
	part := s[start:end]
	first := part[:len(part)-len(strings.TrimLeftFunc(part, unicode.IsLetter))]
	last := part[len(strings.TrimRightFunc(part, unicode.IsLetter)):]
	within := func(at int) bool {
		from := max(0, at-reach)
		return slices.ContainsFunc(spelledOut(s[from:min(len(s), at+reach)], nil), func(n number) bool {
			return from+n.start < at && at < from+n.end
		})
	}
	_, opens := smallNumbers[strings.ToLower(first)]
	_, closes := smallNumbers[strings.ToLower(last)]
	return opens && within(start) || closes && within(end)
}

// splitsDigits reports whether an offset lies within a number in digits, however its groups are set off.
func splitsDigits(s string, at int) bool {
	before, after := s[:at], s[at:]
	left := lastRune(before)
	right, _ := utf8.DecodeRuneInString(after)
	switch {
	case unicode.IsDigit(left) && (unicode.IsDigit(right) || groupFollows(after)):
		return true
	case unicode.IsDigit(right) && startsMidNumber(before, after):
		return true
	case unicode.IsDigit(left) && (right == '.' || right == ','):
		return insideNumber(s, at)
	case unicode.IsDigit(right) && (left == '.' || left == ','):
		return insideNumber(s, at-1)
	}
	return false
}

// groupMarks set a number's thousands off, apart from the comma and the point.
var groupMarks = []string{"{,}", `\,`, `,\!`, "'", " "}

const digits = "0123456789"

// groupFollows reports whether s starts with a mark and three digits. After a
// space they must be zeros, as "room 30 100 people" has two numbers.
func groupFollows(s string) bool {
	return slices.ContainsFunc(groupMarks, func(mark string) bool {
		rest, marked := strings.CutPrefix(s, mark)
		if !marked {
			return false
		}
		group := rest[:len(rest)-len(strings.TrimLeft(rest, digits))]
		return len(group) == 3 && (mark != " " || group == "000")
	})
}

// startsMidNumber reports whether the digits that start after belong with a
// minus, a leading point or an earlier group at the end of before.
func startsMidNumber(before, after string) bool {
	for _, mark := range groupMarks {
		head, marked := strings.CutSuffix(before, mark)
		if marked && strings.TrimRight(head, digits) != head && groupFollows(mark+after[:min(len(after), 4)]) {
			return true
		}
	}
	if !strings.HasSuffix(before, "-") && !strings.HasSuffix(before, ".") {
		return false
	}
	// A dash or a point that touches something else belongs to a range, a name or a sentence.
	lead := before[:len(before)-1]
	if bold, ok := strings.CutSuffix(lead, "**"); ok {
		lead = bold
	}
	previous, _ := utf8.DecodeLastRuneInString(lead)
	return lead == "" || unicode.IsSpace(previous) || strings.ContainsRune("([{=$", previous)
}

// insideNumber reports whether the point or comma at an offset stands between digits of one
// number. The commas of 10,20,30 do not: they part a list.
func insideNumber(s string, at int) bool {
	head := strings.TrimRight(s[:at], digits)
	tail := strings.TrimLeft(s[at+1:], digits)
	following := len(s) - at - 1 - len(tail)
	if len(head) == at || following == 0 {
		return false
	}
	listGoesOn := len(tail) > 1 && tail[0] == ',' && strings.Contains(digits, tail[1:2])
	return s[at] == '.' || following == 3 || !listGoesOn && !strings.HasSuffix(head, ",")
}
