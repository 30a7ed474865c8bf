package drift

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftstat/driftstat/internal/testenv"
	"github.com/driftstat/driftstat/result"
)

func outputsOf(texts ...string) (outputs []Output) {
	for i, text := range texts {
		outputs = append(outputs, NewOutput(i, text))
	}
	return outputs
}

// A model gives an answer to a case.
type model func(random *rand.Rand, c int) string

// babble answers with a few words, some of them the case's own. A larger vocabulary varies more.
func babble(vocabulary int) model {
	return func(random *rand.Rand, c int) string {
		var words []string
		for range 8 + random.IntN(8) {
			word := random.IntN(1 + random.IntN(vocabulary))
			words = append(words, fmt.Sprintf("%c%c", 'a'+word%26, 'a'+(word/26+c*(word%2))%26))
		}
		return strings.Join(words, " ")
	}
}

func (m model) with(format string, share float64) model {
	return func(random *rand.Rand, c int) string {
		if random.Float64() < share {
			return fmt.Sprintf(format, m(random, c))
		}
		return m(random, c)
	}
}

func suiteOf(seed, cases int, then model, approved int, now model, drawn int) Suite {
	random := rand.New(rand.NewPCG(uint64(seed), 1))
	draw := func(m model, c, n int) (outputs []Output) {
		for i := range n {
			outputs = append(outputs, NewOutput(i, m(random, c)))
		}
		return outputs
	}
	var s Suite
	for c := range cases {
		s.Cases = append(s.Cases, Case{Name: fmt.Sprint("c", c), Then: draw(then, c, approved), Now: draw(now, c, drawn)})
	}
	return s
}

func TestTokens(t *testing.T) {
	for answer, want := range map[string]string{
		"Sure, it's 3_4!!  ok?!":  "Sure|,|it|'|s|3_4|!!|ok|?|!",
		"a\n\n**b**\r\n":          "a|\n\n|**|b|**|\n",
		"Café नमस्ते 你好GPT":       "Café|नमस्ते|你|好|GPT",
		" \t":                     "",
		strings.Repeat("a ", 900): strings.Repeat("a|", 399) + "a",
	} {
		tokens := tokenize(answer, nil)
		var got []string
		for _, token := range tokens[1 : len(tokens)-1] {
			got = append(got, answer[token.start:token.end])
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%q gave %q", answer, got)
		}
	}
}

// The vectors come from an independent implementation in NumPy and SciPy.
func TestTheStatisticsAgreeWithTheReference(t *testing.T) {
	data, err := os.ReadFile(filepath.Join("testdata", "reference.json"))
	if err != nil {
		t.Fatal(err)
	}
	var want struct {
		Cases []struct {
			Approved, Now []string
			Distance      float64
		}
		Z      map[string]float64
		Habits float64
	}
	if err := json.Unmarshal(data, &want); err != nil {
		t.Fatal(err)
	}
	var s Suite
	for _, c := range want.Cases {
		s.Cases = append(s.Cases, Case{Then: outputsOf(c.Approved...), Now: outputsOf(c.Now...)})
	}
	trial := newTrial(s)
	near := func(what string, got, want float64) {
		if !(math.Abs(got-want) < 1e-6) {
			t.Errorf("%s: got %v, want %v", what, got, want)
		}
	}
	for i, c := range want.Cases {
		near("distance", trial.tables[i].distances[0], c.Distance)
	}
	near("habits", trial.squares[0], want.Habits)
	near("the number of habits", float64(len(trial.z)), float64(len(want.Z)))
	marks := map[string]uint64{"<start>": startMark, "<end>": endMark}
	for phrase, z := range want.Z {
		var hash uint64
		for i, word := range strings.Split(phrase, " ") {
			own, isMark := marks[word]
			if !isMark {
				own = hashOf(word)
			}
			if i > 0 {
				own = pairHash(hash, own)
			}
			hash = own
		}
		near(phrase, trial.z[slices.IndexFunc(trial.habits, func(h habit) bool { return h.hash == hash })], z)
	}
}

func TestUnchangedAnswersAreSeldomFlagged(t *testing.T) {
	yesOrNo := func(random *rand.Rand, c int) string { return []string{"Yes.", "No."}[min(1, random.IntN(2+c))] }
	runs := testenv.Size(150, 2000)
	for name, m := range map[string]model{"varied": babble(60), "tied": yesOrNo} {
		for _, size := range [][3]int{{12, 20, 1}, {30, 1, 1}, {1, 12, 6}, {2, 30, 20}, {8, 2, 7}} {
			flagged := 0
			for seed := range runs {
				if Test(suiteOf(seed, size[0], m, size[1], m, size[2])).Changed {
					flagged++
				}
			}
			if mean := level * float64(runs); float64(flagged) > mean+3*math.Sqrt(mean) {
				t.Errorf("%s %v: flagged %d of %d", name, size, flagged, runs)
			}
		}
	}
}

func TestANewHabitIsNamedOnce(t *testing.T) {
	for format, want := range map[string]result.DriftPhrase{
		"Sure, %s":                    {Text: "Sure,", Place: result.AtStart},
		"%s. I hope that this helps!": {Text: ". I hope that this helps!", Place: result.AtEnd},
		"%[1]s as an AI %[1]s":        {Text: "as an AI", Place: result.Anywhere},
	} {
		d := Test(suiteOf(1, 30, babble(60), 6, babble(60).with(format, 0.5), 2))
		if !d.Changed || d.Verdict != result.Changed || d.PValue > level || len(d.Phrases) == 0 {
			t.Fatalf("%s: got %+v", format, d)
		}
		got := d.Phrases[0]
		if got.Text != want.Text || got.Place != want.Place || got.Approved != 0 || math.Abs(got.Value-0.5) > 0.15 {
			t.Errorf("%s: got %+v", format, got)
		}
		for _, other := range d.Phrases[1:] {
			if other.Value > other.Approved && strings.Contains(want.Text, other.Text) {
				t.Errorf("%s: %q is shown too", format, other.Text)
			}
		}
		if c := d.Cases[0]; !strings.Contains(c.Now, want.Text) || strings.Contains(c.Then, want.Text) || d.Ignore != "" {
			t.Errorf("%s: got %+v", format, d)
		}
	}
}

func TestAChangeOfVarietyIsSaid(t *testing.T) {
	for want, vocabulary := range map[string]int{"vary more": 600, "vary less": 6} {
		if d := Test(suiteOf(1, 2, babble(30), 20, babble(vocabulary), 10)); !strings.Contains(d.Reason, want) {
			t.Errorf("got %q, want %q", d.Reason, want)
		}
	}
}

func TestWordsThatEveryAnswerGainsAreNoChangeOfVariety(t *testing.T) {
	plain, padded := babble(30), babble(30).with("%s, and much more besides that", 1)
	for _, s := range []Suite{suiteOf(1, 2, plain, 40, padded, 20), suiteOf(1, 2, padded, 40, plain, 20)} {
		if d := Test(s); !d.Changed || strings.Contains(d.Reason, "vary") {
			t.Error(d.Reason)
		}
	}
}

func TestOneCaseThatAnswersAnewIsShownFirst(t *testing.T) {
	now := func(random *rand.Rand, c int) string {
		if c == 3 {
			return "I cannot help with that."
		}
		return babble(20)(random, c)
	}
	d := Test(suiteOf(1, 10, babble(20), 40, now, 10))
	if !d.Changed || d.Cases[0].Name != "c3" || d.Cases[0].Now != "I cannot help with that." {
		t.Errorf("got %+v", d)
	}
}

func TestOneCaseAmongManyIsTestedByItself(t *testing.T) {
	three := func(random *rand.Rand, _ int) string {
		return []string{"We ship worldwide.", "We deliver to every country.", "Yes, we ship anywhere."}[random.IntN(3)]
	}
	rude := func(*rand.Rand, int) string { return "Go away." }
	for name, m := range map[string]model{"tied": three, "varied": babble(60)} {
		for _, broken := range []struct {
			outputs int
			by      model
		}{{20, rude}, {10, rude}, {20, func(random *rand.Rand, c int) string { return strings.ToUpper(babble(60)(random, c)) }}} {
			s := suiteOf(1, 50, m, 60, m, 20)
			copy(s.Cases[7].Now, suiteOf(2, 1, m, 0, broken.by, broken.outputs).Cases[0].Now)
			if d := Test(s); !d.Changed || len(d.Cases) != 1 || !strings.Contains(d.Reason, "c7") {
				t.Errorf("%s, with %d broken: got %+v", name, broken.outputs, d)
			}
		}
	}
}

func TestOnlyTheCasesWithNoCheckFailByDefault(t *testing.T) {
	for changed, want := range map[int]result.Verdict{0: result.Fail, 3: result.Changed} {
		s := suiteOf(1, 4, babble(20), 30, babble(20), 10)
		s.Cases[0].Unchecked = true
		s.Cases[changed].Now = outputsOf(slices.Repeat([]string{"No."}, 10)...)
		if d := Test(s); d.Verdict != want {
			t.Errorf("case %d: got %+v", changed, d)
		}
	}
}

func TestOnlyTheDatesOfTheRunsArePassedOver(t *testing.T) {
	days := []time.Time{time.Date(2031, 3, 4, 23, 0, 0, 0, time.UTC), time.Date(2031, 5, 20, 1, 0, 0, 0, time.UTC)}
	for _, c := range []struct {
		then, now string
		changed   bool
	}{
		{"2031-03-05T01:10:00Z", "2031-05-20T04:00:59Z", false},
		{"Tuesday, March 4, 2031 at 11:00 PM", "Monday, May 19, 2031 at 9:15 PM", false},
		{"4/3/2031", "20/5/2031", false},
		{"2031-07-01", "2031-07-02", true},
		{"14/3/2031", "20/5/2031", true},
	} {
		says := func(date string) model { return func(*rand.Rand, int) string { return "As of " + date + ", yes." } }
		s := suiteOf(1, 1, says(c.then), 30, says(c.now), 10)
		s.Days = days
		if d := Test(s); d.Changed != c.changed || c.then == "2031-07-01" && d.Ignore != `\d+-\d+-\d+` {
			t.Errorf("%+v: got %+v", c, d)
		}
	}
}

func TestOneOddAnswerIsNoChange(t *testing.T) {
	same := func(*rand.Rand, int) string { return "Yes." }
	for i := range 50 {
		s := suiteOf(1, 5, same, 60, same, 1)
		s.Cases[0].Now = outputsOf(fmt.Sprint("No, ", i))
		if d := Test(s); d.Changed {
			t.Errorf("%d: p is %v", i, d.PValue)
		}
	}
}

func TestTheSuggestedPatternHidesADate(t *testing.T) {
	for _, dates := range [][2]string{{"2031-03-04", "2031-03-05"}, {"4/3/31", "5/3/31"}, {"build 9f3c2a1", "build 77ab01c"}} {
		s := suiteOf(1, 10, babble(60).with("Of "+dates[0]+": %s", 1), 10, babble(60).with("Of "+dates[1]+": %s", 1), 2)
		d := Test(s)
		if _, err := regexp.Compile(d.Ignore); !d.Changed || d.Ignore == "" || err != nil {
			t.Fatalf("%s: got %+v", dates, d)
		}
		s.Settings.Ignore = []string{d.Ignore}
		if after := Test(s); after.Changed {
			t.Errorf("%s: with %s, got %s", dates, d.Ignore, after.Reason)
		}
	}
}

func TestTheApprovedAnswersThemselvesAreNoChange(t *testing.T) {
	for _, drawn := range []int{1, 10} {
		s := suiteOf(1, 20, babble(60), 10, babble(60), drawn)
		for i, c := range s.Cases[1:] {
			s.Cases[i+1].Now = c.Then[:drawn]
		}
		if d := Test(s); d.Changed {
			t.Errorf("with %d drawn: %s", drawn, d.Reason)
		}
	}
}

func TestSuitesAreToldApart(t *testing.T) {
	named := func(name string, action Action, share float64) Suite {
		s := suiteOf(1, 20, babble(60), 6, babble(60).with("Sure, %s", share), 2)
		s.Name, s.Settings.OnChange = name, action
		return s
	}
	d := Test(named("same", Fail, 0), named("noticed", Notice, 1), named("ignored", Ignore, 1))
	if d.Verdict != result.Changed || !slices.Equal(d.Suites, []string{"noticed"}) || d.Tested != 40 {
		t.Errorf("got %+v", d)
	}
	d = Test(named("noticed", Notice, 1), named("failed", Fail, 1))
	if d.Verdict != result.Fail || !strings.HasPrefix(d.Reason, "The wording of failed changed") || len(d.Suites) != 2 {
		t.Errorf("got %+v", d)
	}
}

func TestTooFewAnswersAreNotTested(t *testing.T) {
	for _, size := range [][3]int{{1, 60, 1}, {7, 1, 1}, {30, 0, 5}} {
		if d := Test(suiteOf(1, size[0], babble(60), size[1], babble(600), size[2])); d != nil {
			t.Errorf("%v: got %+v", size, d)
		}
	}
}
