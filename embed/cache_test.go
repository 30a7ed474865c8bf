package embed

import (
	"bytes"
	"context"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
)

// A spyEmbedder records its calls, and derives each vector from its text.
type spyEmbedder struct {
	provider    string
	fingerprint string
	before      func(ctx context.Context, call int) error

	mu    sync.Mutex
	calls [][]string
}

func (s *spyEmbedder) Identity() Identity {
	return Identity{Provider: s.provider, Fingerprint: s.fingerprint}
}

func (s *spyEmbedder) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	s.mu.Lock()
	s.calls = append(s.calls, texts)
	call := len(s.calls)
	s.mu.Unlock()
	if s.before != nil {
		if err := s.before(ctx, call); err != nil {
			return nil, err
		}
	}
	var vectors [][]float32
	for _, text := range texts {
		vectors = append(vectors, spyVector(text))
	}
	return vectors, nil
}

func (s *spyEmbedder) wantTexts(t *testing.T, want ...string) {
	t.Helper()
	if got := slices.Concat(s.calls...); !slices.Equal(got, want) {
		t.Errorf("embedded %q, want %q", got, want)
	}
}

func spyVector(text string) []float32 {
	return []float32{1, float32(crc32.ChecksumIEEE([]byte(text)))}
}

// checkSpyVectors may be called from any goroutine.
func checkSpyVectors(t *testing.T, e Embedder, texts ...string) {
	t.Helper()
	vectors, err := e.Embed(t.Context(), texts)
	if err != nil || !slices.EqualFunc(vectors, texts, func(v []float32, text string) bool { return slices.Equal(v, spyVector(text)) }) {
		t.Errorf("wrong vectors, or %v", err)
	}
}

func numberedTexts(n int) []string {
	texts := make([]string, n)
	for i := range texts {
		texts[i] = strconv.Itoa(i)
	}
	return texts
}

func cacheFiles(dir string) []string {
	paths, _ := filepath.Glob(filepath.Join(dir, "*"))
	return paths
}

func TestCachedEmbedsEachTextOnce(t *testing.T) {
	dir, spy := t.TempDir(), &spyEmbedder{fingerprint: "f"}
	checkSpyVectors(t, Cached(spy, dir), "a", "b", "a")
	checkSpyVectors(t, Cached(spy, dir), "c", "b", "a")
	checkSpyVectors(t, Cached(spy, dir))
	spy.wantTexts(t, "a", "b", "c")
}

func TestCachedKeepsEmbeddersApart(t *testing.T) {
	dir := t.TempDir()
	for _, fingerprint := range []string{"f", "../g", "", ""} {
		spy := &spyEmbedder{fingerprint: fingerprint}
		checkSpyVectors(t, Cached(spy, dir), "a")
		spy.wantTexts(t, "a")
	}
}

// Vectors under the bare fingerprint were made in float32, on whatever processor.
func TestCachedKeepsLocalVectorsApartByArithmetic(t *testing.T) {
	dir := t.TempDir()
	checkSpyVectors(t, Cached(&spyEmbedder{fingerprint: "f"}, dir), "a")
	spy := &spyEmbedder{provider: localProvider, fingerprint: "f"}
	checkSpyVectors(t, Cached(spy, dir), "a")
	checkSpyVectors(t, Cached(spy, dir), "a")
	spy.wantTexts(t, "a")
}

func TestCachedDefaultFolderHoldsNoText(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("DRIFTSTAT_CACHE", dir)
	checkSpyVectors(t, Cached(&spyEmbedder{fingerprint: "f"}, ""), "confidential")
	entries := cacheFiles(dir)
	if len(entries) != 1 {
		t.Fatalf("entries: %q", entries)
	}
	if data, err := os.ReadFile(entries[0]); err != nil || bytes.Contains(append(data, entries[0]...), []byte("confidential")) {
		t.Errorf("read %q, %v", data, err)
	}
}

func TestCachedReplacesDamagedEntries(t *testing.T) {
	one := []byte{0, 0, 0x80, 0x3F} // the first value of every spy's vector
	for name, damage := range map[string]func([]byte) []byte{
		"empty":   func([]byte) []byte { return nil },
		"torn":    func(b []byte) []byte { return b[:100] },
		"zeroed":  func(b []byte) []byte { return make([]byte, len(b)) },
		"flipped": func(b []byte) []byte { return bytes.ReplaceAll(b, one, []byte{1, 0, 0x80, 0x3F}) },
	} {
		t.Run(name, func(t *testing.T) {
			dir, spy := t.TempDir(), &spyEmbedder{fingerprint: "f"}
			checkSpyVectors(t, Cached(spy, dir), "a")
			path := cacheFiles(dir)[0]
			data, err := os.ReadFile(path)
			if err := errors.Join(err, os.WriteFile(path, damage(data), 0o666)); err != nil {
				t.Fatal(err)
			}
			checkSpyVectors(t, Cached(spy, dir), "a")
			checkSpyVectors(t, Cached(spy, dir), "a")
			spy.wantTexts(t, "a", "a")
		})
	}
}

func TestCachedWorksWithoutAWritableFolder(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o666); err != nil {
		t.Fatal(err)
	}
	spy := &spyEmbedder{fingerprint: "f"}
	e := Cached(spy, file)
	v := embedAll(t, e, "a", "a")
	clear(v[0])
	if !slices.Equal(v[1], spyVector("a")) {
		t.Error("two results share memory")
	}
	checkSpyVectors(t, e, "a")
	spy.wantTexts(t, "a")
}

func TestCachedKeepsFinishedChunksButNoFault(t *testing.T) {
	fault := errors.New("fault")
	spy := &spyEmbedder{fingerprint: "f", before: func(_ context.Context, call int) error {
		if call == 2 {
			return fault
		}
		return nil
	}}
	e, texts := Cached(spy, t.TempDir()), numberedTexts(cacheChunk+2)
	if _, err := e.Embed(t.Context(), texts); !errors.Is(err, fault) {
		t.Fatalf("got %v", err)
	}
	checkSpyVectors(t, e, texts...)
	spy.wantTexts(t, slices.Concat(texts, texts[cacheChunk:])...)
}

type cannedEmbedder [][]float32

func (cannedEmbedder) Identity() Identity { return Identity{Fingerprint: "f"} }

func (c cannedEmbedder) Embed(context.Context, []string) ([][]float32, error) { return c, nil }

func TestCachedRefusesBlankTextAndBadVectors(t *testing.T) {
	dir := t.TempDir()
	if _, err := Cached(cannedEmbedder{{1}}, dir).Embed(t.Context(), []string{" "}); !errors.Is(err, errBlankText) {
		t.Errorf("got %v", err)
	}
	for _, bad := range []cannedEmbedder{{}, {nil}, {{0, 0}}, {{1}, {1}}} {
		if _, err := Cached(bad, dir).Embed(t.Context(), []string{"a"}); err == nil || len(cacheFiles(dir)) > 0 {
			t.Errorf("%v was accepted", bad)
		}
	}
}

func TestCachedSharesWorkBetweenConcurrentCalls(t *testing.T) {
	spy := &spyEmbedder{fingerprint: "f"}
	e, texts := Cached(spy, t.TempDir()), numberedTexts(64)
	var wg sync.WaitGroup
	for i := range 16 {
		wg.Go(func() { checkSpyVectors(t, e, slices.Concat(texts[4*i:], texts[:4*i])...) })
	}
	wg.Wait()
	if n := len(slices.Concat(spy.calls...)); n != len(texts) {
		t.Errorf("embedded %d texts, want %d", n, len(texts))
	}
}

// Separate embedders share nothing but the folder, as processes do.
func TestCachedSharesAFolder(t *testing.T) {
	dir, texts := t.TempDir(), numberedTexts(64)
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() { checkSpyVectors(t, Cached(&spyEmbedder{fingerprint: "f"}, dir), texts...) })
	}
	wg.Wait()
	late := &spyEmbedder{fingerprint: "f"}
	checkSpyVectors(t, Cached(late, dir), texts...)
	late.wantTexts(t)
}

func TestCachedCancellationEndsOnlyItsOwnCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		spy := &spyEmbedder{fingerprint: "f", before: func(ctx context.Context, call int) error {
			if call == 1 {
				<-ctx.Done()
			}
			return ctx.Err()
		}}
		e := Cached(spy, t.TempDir())
		var wg sync.WaitGroup
		startDoomed := func() context.CancelFunc {
			ctx, cancel := context.WithCancel(t.Context())
			wg.Go(func() {
				if _, err := e.Embed(ctx, []string{"a"}); !errors.Is(err, context.Canceled) {
					t.Errorf("got %v", err)
				}
			})
			synctest.Wait()
			return cancel
		}
		cancelOwner, cancelWaiter := startDoomed(), startDoomed()
		wg.Go(func() { checkSpyVectors(t, e, "a") })
		cancelWaiter()
		synctest.Wait()
		spy.wantTexts(t, "a")
		cancelOwner()
		wg.Wait()
		spy.wantTexts(t, "a", "a")
	})
}
