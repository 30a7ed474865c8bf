package model_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/embed"
	"github.com/driftstat/driftstat/internal/model"
	"github.com/driftstat/driftstat/internal/model/contradiction"
	"github.com/driftstat/driftstat/internal/model/encoder"
	"github.com/driftstat/driftstat/internal/model/modeltest"
	"github.com/driftstat/driftstat/internal/model/tokenizer"
)

// The files in testdata are written by scripts/model_reference.py.

func openClassifier(t testing.TB) *model.PairClassifier {
	return modeltest.Large(t, func() (*model.PairClassifier, error) { return contradiction.OpenClassifier(t.Context(), nil) })
}

func openMultilingual(t testing.TB) *model.SentenceEncoder {
	return modeltest.Large(t, func() (*model.SentenceEncoder, error) {
		files, err := model.OnHub(t.Context(), embed.MultilingualModel, "e8f8c211226b894fcb81acc59f3b34ba3efd5f42", nil)
		if err != nil {
			return nil, err
		}
		return model.OpenSentenceEncoder(files)
	})
}

func TestTokenIDsMatchPython(t *testing.T) {
	type line struct {
		Text         string
		BPE, Unigram []int32
	}
	lines := modeltest.ReadLines[line](t, "testdata/tokens.jsonl")
	if len(lines) < 500 {
		t.Fatalf("only %d texts", len(lines))
	}
	check := func(t *testing.T, tokenizer *tokenizer.Tokenizer, want func(line) []int32) {
		for _, l := range lines {
			if got := tokenizer.Encode(l.Text); !slices.Equal(got, want(l)) {
				t.Errorf("%+q:\n got %v\nwant %v", l.Text, got, want(l))
			}
		}
		t.Logf("%d texts", len(lines))
	}
	t.Run("BPE", func(t *testing.T) { check(t, openClassifier(t).Tokenizer, func(l line) []int32 { return l.BPE }) })
	t.Run("Unigram", func(t *testing.T) { check(t, openMultilingual(t).Tokenizer, func(l line) []int32 { return l.Unigram }) })
}

func TestProbabilitiesMatchPyTorch(t *testing.T) {
	classifier := openClassifier(t)
	lines := modeltest.ReadLines[struct {
		Texts         [2]string
		Probabilities []float64
	}](t, "testdata/pairs.jsonl")
	var pairs [][2]string
	for _, line := range lines {
		pairs = append(pairs, line.Texts)
	}
	got, err := classifier.Classify(t.Context(), pairs)
	if err != nil || len(got) < 50 {
		t.Fatalf("%d results, %v", len(got), err)
	}
	var worst float64
	for i, line := range lines {
		for label, want := range line.Probabilities {
			worst = max(worst, math.Abs(got[i][label]-want))
		}
	}
	t.Logf("over %d pairs, probabilities differ by at most %.2g", len(lines), worst)
	limit := 1e-4
	if encoder.Arithmetic() == "int16" {
		limit = 0.005
	}
	if !(worst <= limit) {
		t.Errorf("that is over %v", limit)
	}
}

func BenchmarkClassify(b *testing.B) {
	classifier := openClassifier(b)
	pairs := slices.Repeat([][2]string{{strings.Repeat("late order ", 9), strings.Repeat("early order ", 9)}}, 32)
	if _, err := classifier.Classify(b.Context(), nil); err != nil { // loads the weights
		b.Fatal(err)
	}
	for b.Loop() {
		if _, err := classifier.Classify(b.Context(), pairs); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.N*len(pairs))/b.Elapsed().Seconds(), "passes/s")
}
