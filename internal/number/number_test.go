package number

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

func TestSpellingsThatModelsUse(t *testing.T) {
	for _, c := range []struct{ source, claim, missing string }{
		{"7250", `$\boxed{7{,}250}$, \(7\,250\), 7,\!250, 7\ 250, \$7{,}250.00`, ""},
		{"7250", "7\u202f250, 7\u00a0250, 7\u2009250, 7 250, 7’250, 7\u200b250, ٧٬٢٥٠, ७२५०, ７，２５０", ""},
		{"7 and 250", "7\u202f250", "7 250"},
		{"7\u202f250", "250", "250"},
		{"1234567.5", "1\u202f234\u202f567,5 or 1.234.567,50 or 1 234 567.5", ""},
		{"1234567", "1.234.567", ""},
		{"7 and 0", "7 000", "7 000"},
		{"call 555 123 456", "555-123-456, or 123 456", ""},
		{"room 5, with 100 seats", "in room 5 100 fit", ""},
		{"-5", "–5, −5, ‑5, $-5$, \\boxed{-5}, ≈-5, 温度是-5度", ""},
		{"5", "It is –5", "-5"},
		{"5", "温度是-5度", "-5"},
		{"3 to 5", "3–5, **3**–5, 3€–5€, 3天-5天, “cold”—5, **Price**—5", ""},
		{"-3/4 and -√2", `$-\frac{3}{4}$, \(−\dfrac{\sqrt{2}}{4}\)`, ""},
		{"3/4 and √2", `-\frac{3}{4}, -\sqrt{2}`, "-3|-2"},
		{"1, 3 and 4", `1-\frac{3}{4} = 1 - \frac{3}{4}`, ""},
		{"$2-3 million", "$2 million to $3 million, 2–3M, from 2 to 3 million", ""},
		{"$2-3 million", "It costs $2.", "2"},
		{"between $2 and $3 million", "$2-3 million, $2", ""},
		{"500-3 million", "500", ""},
		{"30", "٩٩", "99"},
		{"3,5 Euro", "3.5, 3,50 €", ""},
		{"3,5 Euro", "5,3 Euro, or 5", "5,3|5"},
		{"Note 3,5.", "Note 5,3.", "5,3"},
		{"3 Euro und 5 Euro", "3,5 Euro", "3,5"},
		{"3 and 5", "(3,5), or 3,5 and 3, 选3，5个", ""},
		{"the point (3,5)", "x is 3 and y is 5", ""},
		{"bob,3,5\n1,2.5", "3, 5, 1, 2.5", ""},
		{"March 15,2024 at noon", "15, 2024", ""},
		{"0.125", "0,125", ""},
		{"7.250 Euro", "7250", ""},
		{"pi is 3.141", "3,141", "3,141"},
		{"2,400,000", "**$2.4** million, 2.4 **million**, 2.4\u202fmillion, 2,4 Mio., 240万, 24 lakh", ""},
		{"2,400,000", `2.4\text{ million}, 2.4\,\text{million}, 2.4 \times 10^{6}, 2.4×10⁶`, ""},
		{"2,400,000 and 5", "$2.4\u202fM, a $5 B-side, 5 M of acid", ""},
		{"240万", "240亿", "240亿"},
		{"10^5", "10⁶", "6"},
		{"5", "5 m², 5 kg of CO₂, 5 millionaires", ""},
		{"none", "1️⃣ Mix\n2️⃣ Bake", ""},
		{"twenty‑five, two hundred", "25, 200", ""},
	} {
		if got := strings.Join(Unsupported(c.claim, c.source), "|"); got != c.missing {
			t.Errorf("%q against %q: got %q, want %q", c.claim, c.source, got, c.missing)
		}
	}
}

func FuzzATextSupportsItself(f *testing.F) {
	for _, seed := range []string{"1. -$2,400.5M", "3,5 (4,6) 7 250 1.2.3", `7{,}250 ٩٩ .5.5 10⁶`} {
		f.Add(seed)
	}
	f.Add("-one hundred hundred and half a dozen pm, 2 and a half weeks, 5 cents")
	f.Fuzz(func(t *testing.T, s string) {
		Respell(s, "14 days, 1 or 2")
		Cuts(s, len(s)/3, len(s)/2)
		if missing := Unsupported(s, s); len(missing)+len(In(s).Lacks(s)) > 0 {
			t.Errorf("%q lacks its own %q", s, missing)
		}
	})
}

func TestCanonicalNumbersKeepTheirValue(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	seen := map[string]string{}
	for range 5000 {
		typed := fmt.Sprintf("%s%0*d.%0*de%d", "-"[:random.IntN(2)], random.IntN(4), random.IntN(30), random.IntN(3), 10*random.IntN(3), random.IntN(5)-2)
		canonical := Canonical(typed, 0)
		want, _ := new(big.Rat).SetString(typed)
		if got, ok := new(big.Rat).SetString(canonical); !ok || got.Cmp(want) != 0 {
			t.Fatalf("%s became %s", typed, canonical)
		}
		if other, ok := seen[want.String()]; ok && other != canonical {
			t.Fatalf("%s is both %s and %s", want, other, canonical)
		}
		seen[want.String()] = canonical
	}
}

func BenchmarkFigures(b *testing.B) {
	for _, size := range []int{1e3, 1e5} {
		s := strings.Repeat("1. -$2,400.5M on 2024-03-15\n", size)
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			b.SetBytes(int64(len(s)))
			for b.Loop() {
				read(s)
			}
		})
	}
}

func valuesIn(s string) string {
	var values []string
	for _, n := range read(prepare(s)) {
		value, _ := new(big.Rat).SetString(n.values[0])
		values = append(values, value.RatString())
	}
	return strings.Join(values, " ")
}

func TestValuesInDigitsAndWords(t *testing.T) {
	for sentence, want := range map[string]string{
		"two hundred and five; two dozen; 1.234,56; $2m; 7 250": "205 24 30864/25 2000000 7250",

		"$1,500.00, 1.5k or fifteen hundred":       "1500 1500 1500",
		"Twenty-five, twenty five, five twenty":    "25 25 5 20",
		"a hundred and more, 2 dozen, 5 hundred":   "100 24 500",
		"one million two hundred thousand and six": "1200006",
		"2.5 million, $3M, 3m, 4bn":                "2500000 3000000 3 4000000000",
		"half a million, two and a half million":   "500000 2500000",
		"half an hour, one and a half days":        "1/2 3/2",
		"5-7 days at -3 or (−4) after COVID-19":    "5 7 -3 -4 19",
		"between two and three; one two":           "2 3 1 2",
		"between one hundred and two hundred":      "100 200",
		"five thousand and six thousand":           "5000 6000",
		".5, 0.50 and 007 on the 3rd":              "1/2 1/2 7 3",
		"items 1,2,3":                              "1 2 3",
		"order 12345678901234567891":               "12345678901234567891",
		"someone is often alone, a lot":            "",
	} {
		if got := valuesIn(sentence); got != want {
			t.Errorf("%q: got %q, want %q", sentence, got, want)
		}
	}
}

func TestSeparatorsChangeNoValue(t *testing.T) {
	rng, english := rand.New(rand.NewPCG(1, 1)), message.NewPrinter(language.English)
	for range 500 {
		n := rng.Int64() >> rng.IntN(63)
		if got := valuesIn(english.Sprintf("It costs $%d.", n)); got != fmt.Sprint(n) {
			t.Fatalf("%d: got %s", n, got)
		}
	}
}

func TestEqualQuantitiesAgree(t *testing.T) {
	for _, c := range []struct{ known, text, missing, respelled string }{
		{"in 14 days", "in two weeks.", "", "in 14 days."},
		{"in 7 days", "in a week", "", "in 7 days"},
		{"30 minutes", "half an hour", "", "30 minutes"},
		{"a 2-year plan", "24 months", "", "2-year"},
		{"1.5 kg", "1,500 g", "", "1.5 kg"},
		{"7-14 days", "1-2 weeks", "", "7-14 days"},
		{"$2,000,000", "$2m", "", "$2,000,000"},
		{"$0.50", "50 cents", "", "50 cents"},
		{"at 14:30", "at 2:30 pm", "", "at 2:30 pm"},
		{"30 days", "30 hours, or 30", "30 hours", "30 hours, or 30"},
		{"5 km", "5 miles", "5 miles", "5 miles"},
		{"3 days", "one day", "one day", "one day"},
		{"3 days", "one of them, on a second look", "", "one of them, on a second look"},
	} {
		var missing []string
		for _, amount := range In(c.known).Lacks(c.text) {
			missing = append(missing, amount.Written)
		}
		if got := strings.Join(missing, "|"); got != c.missing {
			t.Errorf("%q lacks %q of %q, want %q", c.known, got, c.text, c.missing)
		}
		if got := Respell(c.text, c.known); got != c.respelled {
			t.Errorf("%q like %q: got %q, want %q", c.text, c.known, got, c.respelled)
		}
	}
}

func TestCuts(t *testing.T) {
	for want, marked := range map[bool][]string{
		true: {
			"<30>0", "1<30 days>", "<30>.5", "1.<30>", "-<30>", "<30>,000", "1,<500>", "<$5>.99", "<$5> million",
			"<$5>m", "<$5>.00 million", "<2.1>.0", "twenty-<five days>", "<six>ty", "<two> hundred",
		},
		false: {
			"<30>.", "<$5>.00", "<5>,0 €", "5-<30>", "A<30>", "<30>th", "<5>m tall", "10,<20>,30", "two <million>",
			"<five> days", "some<one>",
		},
	} {
		for _, m := range marked {
			s := strings.NewReplacer("<", "", ">", "").Replace(m)
			if Cuts(s, strings.Index(m, "<"), strings.Index(m, ">")-1) != want {
				t.Errorf("%s: want %t", m, want)
			}
		}
	}
}
