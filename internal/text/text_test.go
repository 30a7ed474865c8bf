package text

import (
	"encoding/json"
	"math/rand/v2"
	"testing"
)

func TestFoldEqualsHeadingsAsPeopleTypeThem(t *testing.T) {
	for heading, want := range map[string]string{
		"Min Pass Rate": "minpassrate", "min_pass_rate": "minpassrate", " min-pass\u00a0rate\u200b": "minpassrate",
		"__Expected 2": "__expected2", "ＩＤ": "id", "Cafe\u0301": "café", "a.b": "a.b",
	} {
		if got := Fold(heading); got != want {
			t.Errorf("Fold(%q) = %q, want %q", heading, got, want)
		}
	}
}

func TestTextForMessages(t *testing.T) {
	known := []string{"golden", "prompt", "temperature"}
	for _, c := range [][2]string{
		{Clip("héllo", 5), "héllo"}, {Clip("héllo!", 5), "héll…"},
		{Line("a\x1b[2J\n\u202eb"), `a\x1b[2J\n\u202eb`}, {Lines("a\n\tb\r"), "a\n\tb\\r"},
		{Name(" cafe\u0301 "), "café"}, {Some(known, 2), "golden, prompt and 1 more"},
		{Nearest("Promtp", known), "prompt"}, {Nearest("temprature", known), "temperature"}, {Nearest("notes", known), ""},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestOfJSONReadsAStringAsTheStandardDecoderDoes(t *testing.T) {
	pieces := []string{
		"a", " ", "é", "😀", "\xff", "\xc3", `\n`, `\"`, `\\`, `\/`, `\u00e9`, `\u0000`, `\ud83d`, `\ude00`, `\uD83D\uDE00`,
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 20_000 {
		quoted := `"`
		for range random.IntN(7) {
			quoted += pieces[random.IntN(len(pieces))]
		}
		quoted += `"`
		var want string
		if err := json.Unmarshal([]byte(quoted), &want); err != nil {
			t.Fatal(err)
		}
		if got := OfJSON([]byte(quoted)); got != want {
			t.Fatalf("OfJSON(%s) = %q, want %q", quoted, got, want)
		}
	}
}
