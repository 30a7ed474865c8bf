package number

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/driftstat/driftstat/internal/lazy"
)

var smallNumbers = map[string]int64{
	"zero": 0, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8, "nine": 9,
	"ten": 10, "eleven": 11, "twelve": 12, "thirteen": 13, "fourteen": 14, "fifteen": 15, "sixteen": 16,
	"seventeen": 17, "eighteen": 18, "nineteen": 19, "twenty": 20, "thirty": 30, "forty": 40, "fifty": 50,
	"sixty": 60, "seventy": 70, "eighty": 80, "ninety": 90,
}

var scaleWords = map[string]int64{
	dozen: 12, "hundred": 100, "thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12,
}

// A word is a run of letters, in lower case.
type word struct {
	text       string
	start, end int
	// joined says that only a space or a hyphen parts it from the word before.
	joined bool
}

// wordsIn returns the words of s, apart from those within the figures, which must be in order.
func wordsIn(s string, figures []number) (words []word) {
	notLetter := func(r rune) bool { return !unicode.IsLetter(r) }
	for end := 0; ; {
		gap := strings.IndexFunc(s[end:], unicode.IsLetter)
		if gap < 0 {
			return words
		}
		start := end + gap
		joined := gap == 1 && (s[end] == ' ' || s[end] == '-')
		end = len(s)
		if size := strings.IndexFunc(s[start:], notLetter); size >= 0 {
			end = start + size
		}
		for len(figures) > 0 && figures[0].end <= start {
			figures = figures[1:]
		}
		w := word{start: start, end: end, joined: joined}
		if len(figures) == 0 || start < figures[0].start {
			w.text = strings.ToLower(s[start:end])
		}
		words = append(words, w)
	}
}

// spelledOut returns the numbers that s writes in English words. The scales of its figures are passed over.
func spelledOut(s string, figures []number) (numbers []number) {
	for words := wordsIn(s, figures); len(words) > 0; {
		r := wordReader{words: words}
		if !r.read() {
			words = words[1:]
			continue
		}
		start, end := words[0].start, words[r.used-1].end
		numbers = append(numbers, number{
			typed: s[start:end], start: start, end: end, values: []string{r.value()}, inWords: true,
			weak: r.used == 1 && r.group == 1,
		})
		words = words[r.used:]
	}
	return numbers
}

// A wordReader adds up the words of one number.
type wordReader struct {
	words []word
	// used counts the words that have been read.
	used int
	// total holds the finished thousands and millions, and group what follows them.
	total, group int64
	// room is what the next small number must be under to belong to this one:
	// 10 after "twenty", 100 after "hundred", and 0 after "five".
	room int64
	// lastScale is the latest of thousand, million and so on. They must fall.
	lastScale int64
	// halved is set by "half a", and halfMore by "and a half".
	halved, halfMore bool
}

// peek returns the word so many after the next, or "" if the phrase has ended by then.
func (r *wordReader) peek(ahead int) string {
	last := r.used + ahead
	if last >= len(r.words) {
		return ""
	}
	for i := max(1, r.used); i <= last; i++ {
		if !r.words[i].joined {
			return ""
		}
	}
	return r.words[last].text
}

// read reports whether a number starts at the first word.
func (r *wordReader) read() bool {
	if !r.begin() {
		return false
	}
	for {
		switch next := r.peek(0); {
		case next == "and" && r.peek(1) == "a" && r.peek(2) == "half" && r.total == 0:
			r.used += 3
			r.halfMore = true
			r.scaleHalves()
			return true
		case next == "and" && r.room == 100 && r.tailFollows(), r.addSmall(next), r.scale(scaleWords[next]):
			r.used++
		default:
			return true
		}
	}
}

// begin reads the first word, or the article that stands for one in "a hundred" and "half an hour".
func (r *wordReader) begin() bool {
	isArticle := func(ahead int) bool {
		if r.peek(ahead) != "a" && r.peek(ahead) != "an" {
			return false
		}
		counted := r.peek(ahead + 1)
		return scaleWords[counted] > 0 || units[counted].size > 0
	}
	switch first := r.peek(0); {
	case first == "half" && isArticle(1):
		r.group, r.halved, r.used = 1, true, 2
	case isArticle(0):
		r.group, r.used = 1, 1
	case scaleWords[first] > 0:
		r.group = 1
	default:
		r.room = 100
		if !r.addSmall(first) {
			return false
		}
		r.used = 1
	}
	return true
}

// tailFollows reports whether the words after an "and" finish a number, as in
// "two hundred and five", rather than start the next, as in "and five hundred".
func (r *wordReader) tailFollows() bool {
	scale := scaleWords[r.peek(2)]
	return smallNumbers[r.peek(1)] > 0 && (scale == 0 || scale >= 1000 && r.lastScale != scale)
}

func (r *wordReader) addSmall(word string) bool {
	value, ok := smallNumbers[word]
	if !ok || value >= r.room {
		return false
	}
	r.group += value
	r.room = 0
	if value >= 20 {
		r.room = 10
	}
	return true
}

func (r *wordReader) scale(by int64) bool {
	switch {
	case by == 0:
		return false
	case by < 1000:
		if r.room == 100 || r.group >= 100 {
			return false
		}
		r.group *= by
	default:
		if r.lastScale > 0 && by >= r.lastScale {
			return false
		}
		r.total += r.group * by
		r.group, r.lastScale = 0, by
	}
	r.room = 100
	return true
}

// scaleHalves reads the scale of "two and a half million".
func (r *wordReader) scaleHalves() {
	if by := scaleWords[r.peek(0)]; by > 0 {
		r.group, r.halfMore = r.group*by+by/2, false
		r.used++
	}
}

func (r *wordReader) value() string {
	whole := strconv.FormatInt(r.total+r.group, 10)
	switch {
	case r.halved:
		return times(Canonical(whole, -1), 5)
	case r.halfMore:
		return Canonical(whole+".5", 0)
	}
	return Canonical(whole, 0)
}

var (
	months = strings.Fields("january february march april may june july august september october november december")
	// The groups: a day before; the month's first letters; the rest of its name; a number after.
	monthPattern = lazy.Regexp(`(\d(?:st|nd|rd|th)?(?: of)?[ -])?` +
		`\b(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)([a-z]*)\b(\.?,?[ -]\d)?`)
)

// monthsIn returns the numbers of the months that stand in a date.
func monthsIn(s string) (values []string) {
	for _, m := range monthPattern().FindAllStringSubmatch(s, -1) {
		name := strings.ToLower(m[2] + m[3])
		month := slices.IndexFunc(months, func(full string) bool { return strings.HasPrefix(full, name) })
		if month >= 0 && m[1]+m[4] != "" {
			values = append(values, Canonical(strconv.Itoa(month+1), 0))
		}
	}
	return values
}
