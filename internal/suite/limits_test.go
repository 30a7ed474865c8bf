package suite

import (
	"fmt"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/internal/testenv"
)

func numbered(count int, format string) string {
	var all strings.Builder
	for i := range count {
		fmt.Fprintf(&all, format, i)
	}
	return all.String()
}

func TestLimitsRefuse(t *testing.T) {
	testenv.OnlyInCI(t, "reads files of the largest size")
	mib := strings.Repeat("x", 1<<20)
	rows := func(count int) string { return "q\n" + numbered(count, "%d\n") }
	const tooMuch = "the tests up to here are larger than the limit of 64 MiB"
	for name, c := range map[string]struct {
		files
		want string
	}{
		"a loaded file":   {files{"s.yaml": "tests: [prompt: file://p.txt]", "p.txt": strings.Repeat(mib, 8) + "x"}, "p.txt: larger than the limit of 8 MiB"},
		"suite size":      {files{"s.yaml": "#" + strings.Repeat(mib, 16)}, "s.yaml: larger than the limit of 16 MiB"},
		"tests":           {withFile("prompt: '{{q}}'", "t.csv", rows(MaxCases+1)), "t.csv:100002: more than the limit of 100000 tests"},
		"keys":            {withFile("", "t.jsonl", numbered(maxKeys+1, "{\"k%d\":1}\n")), "limit of 16384 different keys"},
		"one template":    {withFile("prompt: '"+strings.Repeat("{{q}}", 65)+"'", "t.csv", "q\n"+mib), tooMuch},
		"shared checks":   {withFile("prompt: '{{q}}'\ndefaults: {assert: ["+strings.Repeat("not_empty: true,", 3000)+"]}", "t.csv", rows(1000)), tooMuch},
		"tags":            {withFile("", "t.tsv", "prompt\ttags\nq\t,"+mib), "t.tsv:2: the tags are longer than the limit of 1 MiB"},
		"an image":        {files{"s.yaml": "tests: [prompt: file://a.png]", "a.png": pngFile + strings.Repeat(mib, 20)}, "a.png: larger than the limit of 20 MiB"},
		"shared template": {withFile("prompt: '{{q}}"+mib+"'", "t.csv", rows(65)), tooMuch},
		"empty variables": {withFile("prompt: '{{q}}"+strings.Repeat("{{"+mib[:100]+"}}", 10_000)+"'", "t.csv", "q,"+mib[:100]+"\n"+numbered(70, "%d,\n")), tooMuch},
	} {
		t.Run(name, func(t *testing.T) { c.wantRefusal(t, c.want) })
	}
}

func BenchmarkLoad10000Tests(b *testing.B) {
	const suite = "prompt: 'Answer this: {{q}}'\ndefaults: {require: [{not_empty: true}, {not_matches: '(?i)sorry|cannot'}]}"
	for name, content := range map[string]string{
		"t.csv":   "id,q,__expected\n" + numbered(10_000, "c%d,What is %[1]d?,contains:%[1]d\n"),
		"t.jsonl": numbered(10_000, `{"id":"c%d","q":"What is %[1]d?","__expected":"contains:%[1]d"}`+"\n"),
		"t.yaml":  numbered(10_000, "- id: c%d\n  vars:\n    q: What is %[1]d?\n  assert:\n  - contains: %[1]d\n"),
	} {
		b.Run(name, func(b *testing.B) {
			withFile(suite, name, content).mustLoad(b)
			for b.Loop() {
				if _, err := Load("s.yaml"); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
