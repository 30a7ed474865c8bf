package golden_test

import (
	"slices"
	"testing"

	"github.com/driftstat/driftstat/golden"
)

const returns = "You can return an order within 30 days."

var returnWordings = []string{
	returns, "You have 30 days to return an order.", "Orders can be returned within 30 days.",
	"Returns are accepted within 30 days of your order.", "You may return your order within 30 days.",
}

func similarityTo(t *testing.T, goldenText, output string) float64 {
	t.Helper()
	vectors, err := realEmbedder(t).Embed(t.Context(), []string{goldenText, output})
	if err != nil {
		t.Fatal(err)
	}
	return golden.Similarity(vectors[1], vectors[:1])
}

func TestOutliersSetNoThreshold(t *testing.T) {
	for bad, counts := range map[string][]int{
		"I'm sorry, I can't help with that.":                 {1, 25},
		"I'm sorry, I can't help with returning your order.": {1, 25},
		"What is your order number?":                         {1, 25},
		"30 days.":                                           {1, 3},
	} {
		for _, count := range counts {
			outputs := slices.Concat(slices.Repeat([]string{bad}, count), slices.Repeat(returnWordings, 12)[count:])
			b, _ := calibrate(t, realEmbedder(t), input("c", returns, outputs...))
			c := b.Cases["c"]
			threshold, _ := b.ThresholdFor("c", golden.Output{Text: bad})
			if c.Outliers != count || golden.Accepts(similarityTo(t, returns, bad), threshold) {
				t.Errorf("%d of %q: %d outliers, threshold %v", count, bad, c.Outliers, threshold)
			}
		}
	}
}

func TestEqualOutputsLeaveRoomForRewording(t *testing.T) {
	b, _ := calibrate(t, realEmbedder(t), input("c", returns, slices.Repeat([]string{returns}, 60)...))
	threshold := b.Cases["c"].Threshold
	for _, wording := range returnWordings {
		if !golden.Accepts(similarityTo(t, returns, wording), threshold) {
			t.Errorf("%v rejects %q", threshold, wording)
		}
	}
	if golden.Accepts(similarityTo(t, returns, "Please check your order for how to return it."), threshold) {
		t.Errorf("%v accepts a non-answer", threshold)
	}
}

func TestAnEnglishEmbedderCannotHoldALooseForeignThreshold(t *testing.T) {
	const goldenText = "Sie können eine Bestellung innerhalb von 30 Tagen zurückgeben."
	for output, tooLoose := range map[string]bool{goldenText: false, "Die Frist dafür beträgt einen Monat.": true} {
		b, _ := calibrate(t, realEmbedder(t), input("c", goldenText, slices.Repeat([]string{output}, 60)...))
		if why := b.Cases["c"].WhyBlunt(); (why != "") != tooLoose {
			t.Errorf("%q gives %v: %q", output, b.Cases["c"].Threshold, why)
		}
	}
}

func TestVeryFewSamplesBorrowTheirTasksThresholdDownToAFarMiss(t *testing.T) {
	inputs := []golden.Input{onCircle("near", "0", 0.1), onCircle("other", "0", 0.9), onCircle("far", "0", 1.4)}
	for i := range inputs {
		inputs[i].Task = "t"
	}
	b, _ := calibrate(t, circle{}, inputs...)
	threshold, judged := b.ThresholdFor("far", inputs[2].Outputs[0])
	if b.Cases["near"].Threshold != golden.FarMiss || !judged || threshold != golden.FarMiss || b.Cases["far"].Blunt != "" {
		t.Errorf("got %+v, and %v for %+v", b.Cases["near"], threshold, b.Cases["far"])
	}
}
