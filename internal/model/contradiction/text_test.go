package contradiction

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestSplitSentences(t *testing.T) {
	for text, want := range map[string]string{
		"One here. Two there! Three?":                   "One here.|Two there!|Three?",
		"Ask Dr. Lee or John F. Smith. They know.":      "Ask Dr. Lee or John F. Smith.|They know.",
		"The U.S. Army pays $3.50, e.g. on Monday. Ok.": "The U.S. Army pays $3.50, e.g. on Monday.|Ok.",
		"# Steps\r\n1. Mix\r\n2) Bake\n - Cool\n\n---":  "Steps|Mix|Bake|Cool",
		"-5 is cold\n42.":                               "-5 is cold|42.",
		"Return it within:\n\n**45 days**":              "Return it within: **45 days**",
		"Steps:\n1. Mix\n2. Bake":                       "Steps:|Mix|Bake",
		"Yes. Yes.":                                     "Yes.",
		"Ask the Dr.":                                   "Ask the Dr.",
	} {
		if got := strings.Join(splitSentences(text), "|"); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestChangedNumber(t *testing.T) {
	for p, want := range map[Pair]bool{
		{"It takes two weeks.", "It takes 14 days."}:        false,
		{"It takes two weeks.", "It takes 15 days."}:        true,
		{"It takes 30 days.", "It takes 30 hours."}:         true,
		{"It lasts 2 years.", "It is a two-month plan."}:    true,
		{"It takes 30 days.", "It takes 30 business days."}: false,
		{"It takes 3 to 5 days.", "It takes 3 days to 5."}:  false,
		{"It lasts 24 months.", "It is a 2-year plan."}:     false,
		{"We open at 2 pm.", "We open at 14:00."}:           false,
		{"We open at 2 pm.", "We open at 15:00."}:           true,
		{"It costs $5.", "It costs $5 for 3 days."}:         false,
		{"It costs $5.", "It is cheap."}:                    false,
		{"It is 5 degrees.", "It is -5 degrees."}:           true,
		{"The limit is $1,000.", "The limit is $10,000."}:   true,
	} {
		c := newComparison(p)
		c.align(nil, func(string, string) bool { return true })
		if c.finding.numberChanged() != want || c.finding.Fails(1.5) != want {
			t.Errorf("%q: got %#v", p, c.finding)
		}
	}
}

func FuzzSentences(f *testing.F) {
	f.Add(policy)
	f.Add(strings.Repeat("é", 900) + " -one hundred hundred and " + strings.Repeat("\x80", 900))
	f.Add(strings.Repeat("a long clause, ", 200))
	f.Fuzz(func(t *testing.T, text string) {
		for _, sentence := range splitSentences(text) {
			broken := utf8.ValidString(text) && !utf8.ValidString(sentence)
			if broken || len(sentence) > maxSentenceBytes || strings.TrimSpace(sentence) == "" || !strings.Contains(joinLeadIns(text), sentence) {
				t.Errorf("bad sentence %q", sentence)
			}
		}
	})
}
