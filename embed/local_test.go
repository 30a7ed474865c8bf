package embed

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/driftstat/driftstat/internal/model"
	"github.com/driftstat/driftstat/internal/testenv"
)

var sharedDefault = sync.OnceValues(func() (Embedder, error) {
	return Local(context.Background(), LocalConfig{})
})

func defaultEmbedder(t testing.TB) Embedder {
	t.Helper()
	e, err := sharedDefault()
	if err != nil {
		testenv.Missing(t, "%v", err)
	}
	return e
}

// defaultModelFolder returns the default model's snapshot in the hub's cache.
func defaultModelFolder(t *testing.T) string {
	t.Helper()
	defaultEmbedder(t)
	locate, err := onHub(t.Context(), LocalConfig{Model: defaultModel})
	if err != nil {
		t.Fatal(err)
	}
	path, err := locate(model.WeightsFile)
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Dir(path)
}

func copyDefaultModel(t *testing.T) string {
	t.Helper()
	from, to := defaultModelFolder(t), filepath.Join(t.TempDir(), "my-model")
	for _, name := range []string{
		"config.json", "modules.json", "sentence_bert_config.json", "1_Pooling/config.json",
		"tokenizer.json", "tokenizer_config.json", model.WeightsFile,
	} {
		data, err := os.ReadFile(filepath.Join(from, name))
		path := filepath.Join(to, name)
		if err := errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, data, 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	return to
}

func embedAll(t testing.TB, e Embedder, texts ...string) [][]float32 {
	t.Helper()
	vectors, err := e.Embed(t.Context(), texts)
	if err != nil || len(vectors) != len(texts) {
		t.Fatalf("got %d vectors for %d texts: %v", len(vectors), len(texts), err)
	}
	return vectors
}

// A change of this fingerprint voids every user's cache and baselines.
func TestLocalIdentityIsStable(t *testing.T) {
	want := Identity{Provider: "local", Model: defaultModel, Fingerprint: "2f75d1fdbe0af81b", MaxTokens: 256}
	if got := defaultEmbedder(t).Identity(); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestLocalFolderEqualsHub(t *testing.T) {
	e, err := Local(t.Context(), LocalConfig{Model: copyDefaultModel(t) + string(filepath.Separator)})
	if err != nil {
		t.Fatal(err)
	}
	want := defaultEmbedder(t).Identity()
	want.Model = "my-model"
	if got := e.Identity(); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if !slices.Equal(embedAll(t, e, "hello")[0], embedAll(t, defaultEmbedder(t), "hello")[0]) {
		t.Error("the vectors differ")
	}
}

func TestLocalRefusesWeightsChangedBeforeFirstUse(t *testing.T) {
	dir := copyDefaultModel(t)
	e, err := Local(t.Context(), LocalConfig{Model: dir})
	if err != nil {
		t.Fatal(err)
	}
	f, err := os.OpenFile(filepath.Join(dir, model.WeightsFile), os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	_, err = f.WriteAt([]byte("damage"), 1<<20)
	if err := errors.Join(err, f.Close()); err != nil {
		t.Fatal(err)
	}
	if _, err := e.Embed(t.Context(), []string{"hello"}); err == nil || !strings.Contains(err.Error(), "download it again") {
		t.Errorf("got %v", err)
	}
}

func TestLocalMakesNoRequestForACachedModel(t *testing.T) {
	defaultEmbedder(t)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("requested %s", r.URL)
	}))
	defer server.Close()
	t.Setenv("HF_ENDPOINT", server.URL)
	progress := func(file string, _, _ int64) { t.Errorf("progress on %s", file) }
	if _, err := Local(t.Context(), LocalConfig{Progress: progress}); err != nil {
		t.Error(err)
	}
}

func TestLocalSaysHowToGetAMissingModel(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	t.Setenv("HF_ENDPOINT", server.URL)
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	for _, tt := range []struct {
		name, model, offline string
		want                 []string
	}{
		{"offline", "", "1", []string{"HF_HUB_OFFLINE", "hf download " + defaultModel}},
		{"not on the hub", "acme/absent", "", []string{"404", "HF_ENDPOINT", "hf download acme/absent"}},
		{"empty folder", t.TempDir(), "", []string{"config.json", "hf download"}},
		{"no such folder", "./absent", "", []string{"neither a folder", defaultModel}},
	} {
		t.Setenv("HF_HUB_OFFLINE", tt.offline)
		e, err := Local(t.Context(), LocalConfig{Model: tt.model})
		for _, want := range tt.want {
			if e != nil || !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%s: want %q in: %v", tt.name, want, err)
			}
		}
	}
}

func TestLocalRefusesBlankTextAndEndedContext(t *testing.T) {
	e := defaultEmbedder(t)
	for _, blank := range []string{"", " \n\t\u00a0"} {
		if _, err := e.Embed(t.Context(), []string{"fine", blank}); !errors.Is(err, errBlankText) {
			t.Errorf("%q: got %v", blank, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := e.Embed(ctx, []string{"fine"}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestLocalVectorIsUnitAndIgnoresItsBatch(t *testing.T) {
	e := defaultEmbedder(t)
	const text = "Returns are free \xff within 30 days."
	alone := embedAll(t, e, text)[0]
	if !slices.Equal(alone, embedAll(t, e, strings.Repeat("longer ", 40), "x", text)[2]) {
		t.Error("the batch changed the vector")
	}
	var squares float64
	for _, x := range alone {
		squares += float64(x * x)
	}
	if math.Abs(squares-1) > 1e-6 {
		t.Errorf("squared length %v", squares)
	}
}

func TestLocalCountsTheEndOfALongText(t *testing.T) {
	// 23 sentences of 11 tokens and one more token fill a window exactly.
	full := strings.Repeat("You may return any order within thirty days of delivery. ", 23) + "Thanks"
	v := embedAll(t, defaultEmbedder(t), full, full+" volcano",
		full+strings.Repeat(" We pay the money back to your card within a week.", 8),
		full+strings.Repeat(" Penguins huddle on the ice through the polar winter.", 8))

	oneWord, newEnding := Cosine(v[0], v[1]), Cosine(v[2], v[3])
	t.Logf("one word past the limit: %.4f; last quarter changed: %.4f", oneWord, newEnding)
	if oneWord < 0.99 || oneWord > 0.999 {
		t.Error("one word in 255 should neither dominate nor vanish")
	}
	if newEnding < 0.6 || newEnding > 0.85 {
		t.Error("a quarter of the text should cost about a quarter of the similarity")
	}
}

func BenchmarkLocal(b *testing.B) {
	e := defaultEmbedder(b)
	embedAll(b, e, "load the weights")
	for _, tokens := range []int{16, 64, 256} {
		b.Run(fmt.Sprintf("tokens=%d", tokens), func(b *testing.B) {
			texts := slices.Repeat([]string{strings.Repeat("late order ", tokens/2-1)}, 16)
			for b.Loop() {
				embedAll(b, e, texts...)
			}
			b.ReportMetric(float64(b.N*len(texts))/b.Elapsed().Seconds(), "texts/s")
		})
	}
}
