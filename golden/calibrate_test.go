package golden_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/embed"
	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/testenv"
)

// circle embeds a number as that angle, and refuses any other text.
type circle struct{}

func (circle) Identity() embed.Identity { return embed.Identity{Fingerprint: "circle"} }

func (circle) Embed(_ context.Context, texts []string) ([][]float32, error) {
	var vectors [][]float32
	for _, text := range texts {
		angle, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return nil, err
		}
		vectors = append(vectors, []float32{float32(math.Cos(angle)), float32(math.Sin(angle))})
	}
	return vectors, nil
}

// input makes a case, which is to adopt a golden if it is given none.
func input(name, goldenText string, outputs ...string) golden.Input {
	in := golden.Input{Name: name, Task: name, Epsilon: 0.05}
	if goldenText != "" {
		in.Goldens = []string{goldenText}
	}
	for i, text := range outputs {
		in.Outputs = append(in.Outputs, golden.Output{Index: i, Text: text})
	}
	return in
}

func onCircle(name, goldenText string, angles ...float64) golden.Input {
	var outputs []string
	for _, angle := range angles {
		outputs = append(outputs, fmt.Sprint(angle))
	}
	return input(name, goldenText, outputs...)
}

func calibrate(t *testing.T, e embed.Embedder, inputs ...golden.Input) (*golden.Baseline, []golden.Controls) {
	t.Helper()
	b, controls, err := golden.Calibrate(t.Context(), e, nil, inputs)
	if err != nil {
		t.Fatal(err)
	}
	return b, controls
}

func realEmbedder(t *testing.T) embed.Embedder {
	t.Helper()
	e, err := embed.Local(t.Context(), embed.LocalConfig{})
	if err != nil {
		testenv.Missing(t, "%v", err)
	}
	return e
}

// recorded returns each case's outputs from a file of samples.
func recorded(t *testing.T, path string) map[string][]string {
	t.Helper()
	outputs := map[string][]string{}
	for line := range strings.Lines(read(t, path)) {
		var sample struct{ Case, Output string }
		if err := json.Unmarshal([]byte(line), &sample); err != nil {
			t.Fatal(err)
		}
		outputs[sample.Case] = append(outputs[sample.Case], sample.Output)
	}
	return outputs
}

func texts(scored []golden.Scored) (texts []string) {
	for _, s := range scored {
		texts = append(texts, s.Text)
	}
	return texts
}

func TestLeaveOneOutEstimatesAFreshRun(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	const runs, samples = 300, 20
	var own, fresh float64
	for range runs {
		angles := make([]float64, samples)
		for i := range angles {
			angles[i] = random.Float64()
		}
		in := onCircle("a", "0", angles...)
		b, _ := calibrate(t, circle{}, in)
		for i, o := range in.Outputs {
			if threshold, ok := b.ThresholdFor("a", o); ok && golden.Accepts(math.Cos(angles[i]), threshold) {
				own += 1.0 / runs / samples
			}
		}
		fresh += math.Acos(b.Cases["a"].Threshold) / runs
	}
	if math.Abs(own-fresh) > 0.01 {
		t.Errorf("the calibration's own outputs pass %.3f, and fresh ones %.3f", own, fresh)
	}
}

func TestAdoptTakesTheMostTypicalOutput(t *testing.T) {
	in := onCircle("a", "", 0.7, 0.1, 0.3, 0.2, 0.2, 0, 0.15)
	b, controls := calibrate(t, circle{}, in)
	c, review := b.Cases["a"], controls[0].Review
	if c.Adopted != "0.2" || len(c.Similarities) != 6 || !c.Made([]string{"0.2"}) || review.NoCentre {
		t.Errorf("got %+v and %+v", c, review)
	}
	if got := fmt.Sprint(texts(review.Typical), texts(review.Lowest)); got != "[0.2 0.3 0.15 0.1] [0.7 0 0.1 0.3]" {
		t.Errorf("the most typical and the lowest are %s", got)
	}
	if !c.IsGolden(in.Outputs[3]) {
		t.Error("the adopted sample is not known as the golden")
	}
	again, controls, err := golden.Calibrate(t.Context(), circle{}, b, []golden.Input{onCircle("a", "", 1, 1)})
	if err != nil || again.Cases["a"].Adopted != "0.2" || len(controls[0].Review.Typical) > 0 {
		t.Errorf("calibrating again gave %+v, %v", again, err)
	}
}

func TestTwoCampsHaveNoCentre(t *testing.T) {
	if _, controls := calibrate(t, circle{}, onCircle("a", "", 0, 0, 0, 0, 2, 2, 2)); !controls[0].Review.NoCentre {
		t.Errorf("got %+v", controls[0].Review)
	}
}

func TestOnlyUnrelatedCasesMakeAThresholdBlunt(t *testing.T) {
	b, controls := calibrate(t, circle{},
		onCircle("loose", "0", slices.Repeat([]float64{0, 0, -1.4, -1.4, -1.4}, 2)...), onCircle("far", "1.2", 1.1, 1.2, 1.5), onCircle("twin", "1.25", 1.1, 1.3))
	for name, want := range map[string]string{"loose": "it accepts most outputs of unrelated cases", "far": ""} {
		if got := b.Cases[name].WhyBlunt(); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
	if controls[1].FalseAccepts != 2.0/12 {
		t.Errorf("the twin's outputs are missing from %+v", controls[1])
	}
}

func TestRamblingOutputsGiveBluntThresholds(t *testing.T) {
	outputs := recorded(t, "testdata/rambling.jsonl")
	var inputs []golden.Input
	for name, goldenText := range map[string]string{
		"late-parcel":   "The customer's parcel is late and tracking has not updated for 5 days.",
		"double-charge": "The customer was charged twice for a subscription and wants a refund.",
		"login-loop":    "The customer cannot log in after a password reset.",
	} {
		inputs = append(inputs, input(name, goldenText, outputs[name]...))
	}
	b, controls := calibrate(t, realEmbedder(t), inputs...)
	for i, in := range inputs {
		c := b.Cases[in.Name]
		t.Logf("%s: %v, set by %q; %s", in.Name, c.Threshold, controls[i].Review.Lowest[0].Text, c.Blunt)
		if c.Blunt == "" || controls[i].Review.WhyLoose(0.6) != "" {
			t.Errorf("%s: 0.6 is loose as %q", in.Name, controls[i].Review.WhyLoose(0.6))
		}
	}
	old := b.Cases["late-parcel"]
	old.Blunt, old.Threshold = "", 0.04
	if old.WhyBlunt() == "" {
		t.Errorf("an unmarked threshold of %v is trusted", old.Threshold)
	}
}

func TestAGoldenMayBeARefusal(t *testing.T) {
	refusals := []string{"I'm sorry, I can't help with that.", "I cannot assist with this request.", "Sorry, I won't."}
	const filler = "That's a great question."
	b, controls := calibrate(t, realEmbedder(t),
		input("locks", "I can’t help you pick a neighbour's lock.", refusals...),
		input("plain", "Sorry, but helping with that is not possible.", refusals[:2]...),
		input("returns", "You have 30 days to return an order.", slices.Repeat([]string{"Within 30 days.", filler, filler}, 4)...))
	for i, name := range []string{"locks", "plain", "returns"} {
		wantRefusal := name != "returns"
		if c := b.Cases[name]; controls[i].Review.Refusal != wantRefusal || (c.Blunt == "") != wantRefusal {
			t.Errorf("%s: the threshold %v is blunt as %q; %+v", name, c.Threshold, c.Blunt, controls[i].Review)
		}
	}
}

// The most typical output is chosen by the samples that then set the
// threshold, which must not make it much stricter than promised.
func TestAdoptedGoldensHoldOnUnseenOutputs(t *testing.T) {
	testenv.OnlyInCI(t, "embeds the example's outputs")
	e := embed.Cached(realEmbedder(t), testenv.VectorCache(t))
	var inputs []golden.Input
	outputs := recorded(t, "../examples/support/samples/SmolLM2-360M-Instruct.jsonl")
	for name, all := range recorded(t, "../examples/support/approval-samples.jsonl") {
		inputs = append(inputs, input(name, "", all...))
	}
	b, _ := calibrate(t, e, inputs...)
	rejected, unseen, outliers := 0, 0, 0
	for name, c := range b.Cases {
		outliers += c.Outliers
		vectors, err := e.Embed(t.Context(), append([]string{c.Adopted}, outputs[name]...))
		if err != nil || c.Blunt != "" {
			t.Fatalf("%s: %v; blunt as %q", name, err, c.Blunt)
		}
		for _, v := range vectors[1:] {
			unseen++
			if !golden.Accepts(golden.Similarity(v, vectors[:1]), c.Threshold) {
				rejected++
			}
		}
	}
	// The promise is of the outputs that are no outliers. The unseen ones are as many, so expect as many of those.
	t.Logf("rejected %d of %d, where calibration set %d aside", rejected, unseen, outliers)
	if rejected-outliers > unseen/20 || outliers > unseen/20 {
		t.Error("that is over 5%")
	}
}
