package compare

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/embed"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/testenv"
	"github.com/driftstat/driftstat/result"
)

// shiftEmbedder gives each text a direction of its own, and remembers them.
type shiftEmbedder struct {
	texts []string
	err   error
}

func (*shiftEmbedder) Identity() embed.Identity { return embed.Identity{} }

func (e *shiftEmbedder) Embed(_ context.Context, texts []string) (vectors [][]float32, err error) {
	for _, content := range texts {
		if strings.TrimSpace(content) == "" {
			return nil, errors.New("a blank text")
		}
		r, v := rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(content))), 1)), make([]float32, 256)
		for i := range v {
			v[i] = float32(2*r.IntN(2)-1) / 16
		}
		vectors = append(vectors, v)
	}
	e.texts = append(e.texts, texts...)
	return vectors, e.err
}

// shiftFile writes passing samples, the last of each case first.
func shiftFile(t testing.TB, dir, name string, cases, samples int, output func(c, sample int) string) string {
	t.Helper()
	file, err := os.Create(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	w := bufio.NewWriter(file)
	for i := range cases * samples {
		c, sample := i%cases, samples-1-i/cases
		quoted, _ := json.Marshal(output(c, sample))
		_, _ = fmt.Fprintf(w, `{"case":"c%d","sample":%d,"output":%s,"pass":true}`+"\n", c, sample, quoted)
	}
	if err := errors.Join(w.Flush(), file.Close()); err != nil {
		t.Fatal(err)
	}
	return file.Name()
}

func shiftCompare(t testing.TB, o settings.Options, cases, samples int, baseline, candidate func(c, sample int) string) *result.Comparison {
	t.Helper()
	dir := t.TempDir()
	c, err := CompareFiles(t.Context(), o, nil, []string{shiftFile(t, dir, "a.jsonl", cases, samples, baseline), shiftFile(t, dir, "b.jsonl", cases, samples, candidate)})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func shiftWarning(c *result.Comparison, code string) string {
	if i := slices.IndexFunc(c.Warnings, func(w result.Warning) bool { return w.Code == code }); i >= 0 {
		return c.Warnings[i].Message
	}
	return ""
}

func shiftVaried(_, sample int) string { return fmt.Sprint("answer ", sample%5) }

func TestShiftNamesTheCaseAndLeavesTheVerdict(t *testing.T) {
	changed := func(c, sample int) string {
		return []string{"answer 0", []string{"", shiftVaried(c, sample)}[sample%2], shiftVaried(c, sample)}[c]
	}
	c := shiftCompare(t, settings.Options{Embedder: &shiftEmbedder{}}, 3, 50, shiftVaried, changed)
	if c.Verdict != result.NoWorse || !c.Shift.Detected || !strings.HasSuffix(c.Shift.Reason, "2 of 3 cases: c0, c1.") {
		t.Fatalf("%s: %+v", c.Verdict, c.Shift)
	}
	collapsed, blank := c.Shift.Cases[0], c.Shift.Cases[1]
	if collapsed.Reason != "the answers have collapsed to one" || collapsed.Candidate != (result.ShiftSide{Samples: 50, Distinct: 1, Example: "answer 0"}) ||
		collapsed.Baseline.Distinct != 5 || collapsed.Baseline.Example == "answer 0" || collapsed.CosineChange != nil {
		t.Errorf("%+v", collapsed)
	}
	if blank.Candidate.Example != "" || blank.Baseline.Example == "" {
		t.Errorf("%+v", blank)
	}
	if again := shiftCompare(t, settings.Options{Embedder: &shiftEmbedder{}}, 3, 50, shiftVaried, changed); !reflect.DeepEqual(again.Shift, c.Shift) {
		t.Errorf("a second time: %+v", again.Shift)
	}
}

func TestShiftMeasuresAgainstTheGolden(t *testing.T) {
	dir := t.TempDir()
	s, err := suite.Parse(filepath.Join(dir, "s.yaml"), []byte("tests: [{name: c0, prompt: p, golden: right, similarity: 0.5}]"))
	if err != nil {
		t.Fatal(err)
	}
	share := func(right int) func(int, int) string {
		return func(_, sample int) string { return map[bool]string{true: "right", false: "wrong"}[sample < right] }
	}
	c, err := CompareFiles(t.Context(), settings.Options{Embedder: &shiftEmbedder{}}, s, []string{shiftFile(t, dir, "a", 1, 40, share(38)), shiftFile(t, dir, "b", 1, 40, share(18))})
	if err != nil {
		t.Fatal(err)
	}
	got := c.Shift.Cases[0]
	if off := *got.CosineChange - c.Similarity.Difference.Value; got.Reason != "the answers have moved away from the golden" || off*off > 1e-10 {
		t.Errorf("%+v, off by %v", got, off)
	}
}

func TestShiftEmbedsNothingThatCannotMatter(t *testing.T) {
	own := func(c, _ int) string { return fmt.Sprint("always ", c) }
	but := func(c, sample int) string { return own(c, 0) + strings.Repeat("!", c*(sample%2)) }
	for name, tt := range map[string]struct {
		options             settings.Options
		samples             int
		baseline, candidate func(int, int) string
		tested              bool
		embedded            []string
	}{
		"identical outputs":   {settings.Options{}, 9, own, own, true, nil},
		"identical sides":     {settings.Options{}, 9, shiftVaried, shiftVaried, true, nil},
		"one case that isn't": {settings.Options{}, 9, own, but, true, []string{"always 1", "always 1!"}},
		"one sample":          {settings.Options{}, 1, own, shiftVaried, false, nil},
		"switched off":        {settings.Options{NoShift: true}, 9, own, shiftVaried, false, nil},
	} {
		e := &shiftEmbedder{}
		tt.options.Embedder = e
		if c := shiftCompare(t, tt.options, 2, tt.samples, tt.baseline, tt.candidate); (c.Shift != nil) != tt.tested || !slices.Equal(e.texts, tt.embedded) {
			t.Errorf("%s: embedded %q for %+v", name, e.texts, c.Shift)
		}
	}
}

func TestShiftWithoutAnEmbedderOnlyWarns(t *testing.T) {
	c := shiftCompare(t, settings.Options{Embedder: &shiftEmbedder{err: errors.New("no model")}}, 3, 50, shiftVaried, func(int, int) string { return "x" })
	if c.Shift != nil || c.Verdict != result.NoWorse || !strings.Contains(shiftWarning(c, "shift_skipped"), "no model") {
		t.Errorf("%s, %+v, %v", c.Verdict, c.Shift, c.Warnings)
	}
}

func shiftUnique(side string, length int) func(int, int) string {
	return func(c, sample int) string {
		return fmt.Sprintf("%s %d %d %s", side, c, sample, strings.Repeat("x", length))
	}
}

func TestShiftKeepsToItsBounds(t *testing.T) {
	for _, tt := range []struct {
		cases, samples, length, taken int
		want                          string
	}{
		{2, 150, 0, 100, "first 100 outputs a side of each case"},
		{250, 12, 2500, 10, "first 10 outputs a side of each case"}, // too long to hold, so read twice
		{1300, 2, 0, 2, "first 2 outputs a side of 1250 of the 1300 cases"},
	} {
		e := &shiftEmbedder{}
		c := shiftCompare(t, settings.Options{Embedder: e}, tt.cases, tt.samples, shiftUnique("a", tt.length), shiftUnique("b", tt.length))
		if got := shiftWarning(c, "shift_capped"); !strings.Contains(got, tt.want) || len(e.texts) != 2*tt.taken*len(c.Shift.Cases) || len(e.texts) > shiftTexts {
			t.Errorf("%+v: %d texts, and the warning %q", tt, len(e.texts), got)
		}
		for _, content := range e.texts {
			var side string
			var name, sample int
			if _, err := fmt.Sscan(content, &side, &name, &sample); err != nil || sample >= tt.taken || len([]rune(content)) > shiftLength {
				t.Fatalf("%+v: embedded %.20q, of %d bytes", tt, content, len(content))
			}
		}
	}
}

// shiftMemo keeps a real embedder's vectors in memory.
type shiftMemo struct {
	embed.Embedder
	vectors map[string][]float32
}

func (m shiftMemo) Embed(ctx context.Context, texts []string) (vectors [][]float32, err error) {
	if missing := slices.DeleteFunc(slices.Clone(texts), func(s string) bool { return m.vectors[s] != nil }); len(missing) > 0 {
		found, err := m.Embedder.Embed(ctx, missing)
		if err != nil {
			return nil, err
		}
		for i, content := range missing {
			m.vectors[content] = found[i]
		}
	}
	for _, content := range texts {
		vectors = append(vectors, m.vectors[content])
	}
	return vectors, nil
}

func TestShiftOnNoveltyBench(t *testing.T) {
	if testing.Short() {
		t.Skip("a long simulation")
	}
	data, err := os.ReadFile(testenv.Data(t, "noveltybench/gemini-1.5-pro.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	var outputs [100][]string
	for i, line := range slices.Collect(strings.Lines(string(data))) {
		var sample struct{ Output string }
		if err := json.Unmarshal([]byte(line), &sample); err != nil {
			t.Fatal(err)
		}
		outputs[i/10] = append(outputs[i/10], sample.Output)
	}
	local, err := embed.Local(t.Context(), embed.LocalConfig{})
	if err != nil {
		testenv.Missing(t, "%v", err)
	}
	o := settings.Options{Embedder: shiftMemo{embed.Cached(local, ""), map[string][]float32{}}}
	first := func(c, sample int) string { return outputs[c][sample] }
	r, alarms, caught := rand.New(rand.NewPCG(1, 2)), 0, 0
	const splits, collapses = 200, 10
	for split := range splits {
		for _, samples := range outputs {
			r.Shuffle(len(samples), reflect.Swapper(samples))
		}
		if shiftCompare(t, o, 100, 5, first, func(c, sample int) string { return outputs[c][5+sample] }).Shift.Detected {
			alarms++
		}
		if split < collapses && shiftCompare(t, o, 100, 5, first, func(c, _ int) string { return outputs[c][5] }).Shift.PValue <= 0.05 {
			caught++
		}
	}
	if t.Logf("%d false alarms in %d splits; %d of %d collapses caught", alarms, splits, caught, collapses); alarms > splits*7/100 || caught < collapses {
		t.Error("too many false alarms, or a missed collapse")
	}
}

// BenchmarkShiftOfAMillionSamples compares 1,000 cases of 1,000 distinct outputs a side.
// MB-from-system never falls, so it bounds the peak, but for the real embedder's weights.
func BenchmarkShiftOfAMillionSamples(b *testing.B) {
	dir := b.TempDir()
	baseline, candidate := shiftFile(b, dir, "a", 1000, 1000, shiftUnique("a", 60)), shiftFile(b, dir, "b", 1000, 1000, shiftUnique("b", 60))
	for _, name := range []string{"without", "with"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := CompareFiles(b.Context(), settings.Options{NoShift: name == "without", Embedder: &shiftEmbedder{}}, nil, []string{baseline, candidate}); err != nil {
					b.Fatal(err)
				}
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.Sys)/1e6, "MB-from-system")
		})
	}
}
