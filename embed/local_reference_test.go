package embed

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/driftstat/driftstat/internal/model/encoder"
	"github.com/driftstat/driftstat/internal/model/modeltest"
	"github.com/driftstat/driftstat/internal/model/simd"
	"github.com/driftstat/driftstat/internal/testenv"
)

// A referenceLine is a line that scripts/embedding_reference.py wrote.
type referenceLine struct {
	Commit    string
	MaxTokens int     `json:"max_tokens"`
	Spearman  float64 `json:"stsb_spearman"`

	Text   string
	IDs    []int32
	Vector []byte
}

func readReference(t *testing.T, model string) (header referenceLine, texts []referenceLine) {
	t.Helper()
	lines := modeltest.ReadLines[referenceLine](t, "testdata/"+path.Base(model)+".jsonl")
	if len(lines) < 25 || pinnedCommits[model] != "" && lines[0].Commit != pinnedCommits[model] {
		t.Fatal("the reference is short or stale; run scripts/embedding_reference.py")
	}
	return lines[0], lines[1:]
}

func textsOf(lines []referenceLine) (texts []string) {
	for _, line := range lines {
		texts = append(texts, line.Text)
	}
	return texts
}

func checkAgainstPython(t *testing.T, vectors [][]float32, lines []referenceLine) {
	t.Helper()
	worst := 1.0
	var python [][]float32
	for i, line := range lines {
		var want []float32
		for b := range slices.Chunk(line.Vector, 2) {
			want = append(want, float32(int16(binary.LittleEndian.Uint16(b))))
		}
		python = append(python, want)
		cosine := Cosine(vectors[i], want)
		if !(cosine >= 0.99999) {
			t.Errorf("%+q: cosine %v", line.Text, cosine)
		}
		worst = min(worst, cosine)
	}
	t.Logf("lowest cosine with Python over %d texts: %.8f", len(lines), worst)
	checkCosinesAgree(t, vectors, python)
}

// checkCosinesAgree allows half of a stored threshold's slack of 0.001, as the
// machine that set the threshold may have erred the other way.
func checkCosinesAgree(t *testing.T, a, b [][]float32) {
	t.Helper()
	var worst float64
	for i := range a {
		for j := range i {
			worst = max(worst, math.Abs(Cosine(a[i], a[j])-Cosine(b[i], b[j])))
		}
	}
	t.Logf("over %d pairs, cosines differ by at most %.2g", len(a)*(len(a)-1)/2, worst)
	if !(worst <= 0.0005) {
		t.Error("that leaves too little of the slack")
	}
}

func TestTokenIDsMatchPython(t *testing.T) {
	tokenizer := defaultEmbedder(t).(*local).model.Tokenizer
	_, lines := readReference(t, defaultModel)
	for _, line := range lines {
		if got := tokenizer.Encode(line.Text); !slices.Equal(got, line.IDs) {
			t.Errorf("%+q:\n got %v\nwant %v", line.Text, got, line.IDs)
		}
	}
}

func TestVectorsMatchPython(t *testing.T) {
	_, lines := readReference(t, defaultModel)
	if testing.Short() { // few enough for an emulator
		lines = lines[:8]
	}
	checkAgainstPython(t, embedAll(t, defaultEmbedder(t), textsOf(lines)...), lines)
}

func largeEmbedder(t *testing.T, model string) Embedder {
	t.Helper()
	return modeltest.Large(t, func() (Embedder, error) { return Local(t.Context(), LocalConfig{Model: model}) })
}

func TestOtherEncodersMatchPython(t *testing.T) {
	for _, model := range []string{"sentence-transformers/all-MiniLM-L12-v2", "intfloat/e5-small-v2", MultilingualModel} {
		t.Run(path.Base(model), func(t *testing.T) {
			e := largeEmbedder(t, model)
			python, lines := readReference(t, model)
			if got := e.Identity().MaxTokens; got != python.MaxTokens {
				t.Errorf("a limit of %d tokens; Python's is %d", got, python.MaxTokens)
			}
			checkAgainstPython(t, embedAll(t, e, textsOf(lines)...), lines)
		})
	}
}

func TestAnotherArchitectureIsRefusedBeforeItsWeights(t *testing.T) {
	model := t.TempDir() // any other file would be another error
	if err := os.WriteFile(filepath.Join(model, "config.json"), []byte(`{"model_type": "mpnet"}`), 0o666); err != nil {
		t.Fatal(err)
	}
	if _, err := Local(t.Context(), LocalConfig{Model: model}); !strings.Contains(fmt.Sprint(err), `architecture "mpnet" is not supported`) {
		t.Errorf("got %v", err)
	}
}

// A baseline made on one machine is used on another.
func TestPortablePathMatchesPythonAndTheTunedPath(t *testing.T) {
	testenv.OnlyInCI(t, "runs the slow portable path")
	e, err := openLocal(t.Context(), LocalConfig{Model: defaultModelFolder(t)})
	if err != nil {
		t.Fatal(err)
	}
	e.model.Portable = true
	_, lines := readReference(t, defaultModel)
	texts := textsOf(lines)
	portable := embedAll(t, e, texts...)
	checkAgainstPython(t, portable, lines)

	checkCosinesAgree(t, embedAll(t, defaultEmbedder(t), texts...), portable)
}

// Cached vectors are kept apart by the arithmetic's name, so a digest must not change without it.
func TestOneArithmeticGivesTheSameBits(t *testing.T) {
	if !simd.Available() {
		testenv.Missing(t, "this processor has neither AVX2 with FMA nor NEON")
	}
	h := sha256.New()
	for _, v := range embedAll(t, defaultEmbedder(t), "No.", "Returns are free within 30 days, unless the seal is broken or the box is lost.") {
		if err := binary.Write(h, binary.LittleEndian, v); err != nil {
			t.Fatal(err)
		}
	}
	digests := map[string]string{"float32": "0f10f819dc461e0b", "int16": "d6742c2b06ffea26"}
	if got, want := fmt.Sprintf("%.8x", h.Sum(nil)), digests[encoder.Arithmetic()]; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

type scoredPair struct {
	A, B, Kind string
	Score      float64
	cosine     float64
}

// embedPairs caches in a folder of its own: vectors from an earlier build would
// hide a fault in this one.
func embedPairs(t *testing.T, dataSet string) []scoredPair {
	t.Helper()
	pairs := modeltest.ReadLines[scoredPair](t, testenv.Data(t, dataSet+"/pairs.jsonl"))
	var texts []string
	for _, p := range pairs {
		texts = append(texts, p.A, p.B)
	}
	vectors := embedAll(t, Cached(defaultEmbedder(t), t.TempDir()), texts...)
	for i := range pairs {
		pairs[i].cosine = Cosine(vectors[2*i], vectors[2*i+1])
	}
	return pairs
}

func TestSTSBenchmarkMatchesPython(t *testing.T) {
	var cosines, scores []float64
	for _, p := range embedPairs(t, "stsb-subset") {
		cosines, scores = append(cosines, p.cosine), append(scores, p.Score)
	}
	python, _ := readReference(t, defaultModel)
	got := stat.Correlation(midRanks(cosines), midRanks(scores), nil)
	t.Logf("Spearman over %d pairs: %.6f; Python's: %.6f", len(scores), got, python.Spearman)
	if !(math.Abs(got-python.Spearman) <= 0.001) {
		t.Error("they differ by more than 0.001")
	}
}

// midRanks gives tied values the mean of their ranks.
func midRanks(values []float64) []float64 {
	ranks := make([]float64, len(values))
	for i, x := range values {
		for _, y := range values {
			ranks[i] += float64(cmp.Compare(x, y)+1) / 2
		}
	}
	return ranks
}

// This test keeps the figures in docs/embeddings.md true.
func TestContradictionsOftenLookSimilar(t *testing.T) {
	similar, total := map[string]int{}, map[string]int{}
	for _, p := range embedPairs(t, "cannot-hard-negatives") {
		for _, kind := range []string{"all", p.Kind} {
			total[kind]++
			if p.cosine >= 0.85 {
				similar[kind]++
			}
		}
	}
	documented := map[string]int{"all": 683, "negation": 112, "number": 3, "other": 568}
	for _, kind := range slices.Sorted(maps.Keys(documented)) {
		got := similar[kind]
		t.Logf("%s: %d of %d (%.1f%%) reach 0.85", kind, got, total[kind], 100*float64(got)/float64(total[kind]))
		// Rounding on another processor may move one pair across the line.
		if want := documented[kind]; got < want-1 || got > want+1 {
			t.Errorf("%s: the manual says %d", kind, want)
		}
	}
}
