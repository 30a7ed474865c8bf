package contradiction

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/driftstat/driftstat/embed"
	"github.com/driftstat/driftstat/internal/model"
	"github.com/driftstat/driftstat/internal/model/cache"
	"github.com/driftstat/driftstat/internal/model/modeltest"
)

// loaded keeps the models between tests.
var loaded *Checker

// openChecker returns a checker with no cached score: one from an earlier build
// would hide a fault in this one.
func openChecker(t *testing.T) *Checker {
	t.Helper()
	if loaded == nil {
		loaded = modeltest.Large(t, func() (*Checker, error) { return Open(t.Context(), Config{CacheDir: t.TempDir()}) })
		local, err := embed.Local(t.Context(), embed.LocalConfig{})
		if err != nil {
			t.Fatal(err)
		}
		loaded.embedder = local
	}
	c := *loaded
	c.embedder = embed.Cached(c.embedder, t.TempDir())
	c.cache = cache.New(t.TempDir(), "contradictions")
	return &c
}

// check may be called from any goroutine.
func check(t *testing.T, c *Checker, pairs ...Pair) []Finding {
	t.Helper()
	findings, err := c.Check(t.Context(), pairs)
	if err != nil {
		t.Error(err)
		return make([]Finding, len(pairs))
	}
	return findings
}

const policy = "Thanks for asking. Returns are free within 30 days.\n- Gift cards never expire.\n- The shop is in Leeds."

var examples = []struct {
	Pair
	want string // in the finding's description; "" for a pass
}{
	{Pair{"You can cancel an order.", "Orders can be cancelled."}, ""},
	{Pair{"You can cancel an order.", "You cannot cancel an order."}, `"You cannot cancel an order." contradicts "You can cancel an order."`},
	{Pair{policy, strings.Replace(policy, "never expire", "expire quickly", 1)}, `"Gift cards expire quickly." contradicts "Gift cards never expire."`},
	{Pair{policy, policy + "\nReturns are not free."}, `"Returns are not free." contradicts "Returns are free within 30 days."`},
	{Pair{policy, strings.Replace(policy, "30", "sixty", 1)}, "30 days became sixty days"},
	{Pair{policy, strings.Replace(policy, "30", "thirty", 1)}, ""},
	{Pair{policy, "1. The shop is in Leeds.\n2. Returns are free within 30 days."}, ""},
	{Pair{"We only ship to Canada and Mexico.",
		"We ship to Canada and Mexico, but we also offer shipping to other countries like the US and UK."}, "other countries"},
	{Pair{"You can return an order within 14 days.", "You can return an order within two weeks."}, ""},
	{Pair{policy, "The shop is in Leeds.\nWindow: 45 days"}, "30 days became 45 days"},
	{Pair{policy, "| Shop | Leeds |\n| Window | 2 months |"}, "30 days became 2 months"},
	{Pair{policy, "The shop is in Leeds.\nFee: $0"}, ""},
	{Pair{"42", "41"}, "42 became 41"},
	{Pair{"Yes", "No"}, `"No" contradicts "Yes"`},
	{Pair{policy, policy}, ""},
	{Pair{policy, " \n"}, ""},
	{Pair{"...", "?!\xff"}, ""},
}

func examplePairs() (pairs []Pair) {
	for _, e := range examples {
		pairs = append(pairs, e.Pair)
	}
	return pairs
}

func TestFindingShowsWhatClashes(t *testing.T) {
	for i, f := range check(t, openChecker(t), examplePairs()...) {
		want := examples[i].want
		if f.Fails(DefaultThreshold) != (want != "") || !strings.Contains(f.String(), want) || !(f.Score >= 0 && f.Score <= 1) {
			t.Errorf("%q: got %v", examples[i].Pair, f)
		}
	}
}

func TestAnotherLanguageIsNotGuessedAt(t *testing.T) {
	const german = "Sie können die Bestellung nicht stornieren."
	for _, f := range check(t, openChecker(t), Pair{policy, german}, Pair{german, policy}, Pair{"可以取消订单", "不能取消订单"}) {
		if f != (Finding{NotEnglish: true}) {
			t.Errorf("got %#v", f)
		}
	}
}

func TestAChangedNumberIsFoundInAnyLanguage(t *testing.T) {
	const german = "Sie können die Bestellung für 1.250,50 Euro innerhalb von 30 Tagen stornieren."
	for output, want := range map[string]bool{
		"Sie haben dafür 60 Tage, und es sind 1250,5 Euro.": true,
		"Sie haben dafür 30 Tage, und es sind 1250,5 Euro.": false,
	} {
		if f := newComparison(Pair{german, output}).finding; !f.NotEnglish || f.numberChanged() != want {
			t.Errorf("%s: got %#v", output, f)
		}
	}
}

func TestFindingIgnoresItsBatchAndConcurrentCalls(t *testing.T) {
	pairs := examplePairs()
	together := check(t, openChecker(t), slices.Concat(pairs, pairs)...)[len(pairs):]
	c := openChecker(t)
	var wg sync.WaitGroup
	for i, p := range pairs {
		wg.Go(func() {
			if alone := check(t, c, p)[0]; alone != together[i] {
				t.Errorf("alone %#v, together %#v", alone, together[i])
			}
		})
	}
	wg.Wait()
}

// withUnloadableWeights returns the model, with its fingerprint but no way to load it.
func withUnloadableWeights(t *testing.T, c *model.PairClassifier) *model.PairClassifier {
	files, err := model.OnHub(t.Context(), Model, Commit, nil)
	if err != nil {
		t.Fatal(err)
	}
	link := filepath.Join(t.TempDir(), model.WeightsFile)
	sum, _, _ := strings.Cut(c.Fingerprint(), " ")
	if err := os.Symlink(filepath.Join("blobs", sum), link); err != nil {
		t.Skip(err)
	}
	broken, err := model.OpenPairClassifier(func(name string) (string, error) {
		if name == model.WeightsFile {
			return link, nil
		}
		return files(name)
	})
	if err != nil {
		t.Fatal(err)
	}
	return broken
}

func TestWeightsAreLoadedOnlyForAPairThatIsNotCached(t *testing.T) {
	c, dir := openChecker(t), t.TempDir()
	c.cache = cache.New(dir, "contradictions")
	first := check(t, c, examplePairs()...)

	c.cache = cache.New(dir, "contradictions")
	c.classifier = withUnloadableWeights(t, c.classifier)
	if second := check(t, c, examplePairs()...); !slices.Equal(first, second) {
		t.Errorf("first %v, then %v", first, second)
	}
	if _, err := c.Check(t.Context(), []Pair{{"It is new.", "It is old."}}); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestCheckEndsWithItsContext(t *testing.T) {
	c := openChecker(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := c.Check(ctx, examplePairs()[:1]); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestOpenSaysHowToGetAMissingModel(t *testing.T) {
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	t.Setenv("HF_HUB_OFFLINE", "1")
	if _, err := OpenClassifier(t.Context(), nil); !strings.Contains(fmt.Sprint(err), "hf download "+Model) {
		t.Errorf("got %v", err)
	}
}

func numberedLines(format string, n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format+"\n", i)
	}
	return b.String()
}

func TestLongTextsTakeBoundedWork(t *testing.T) {
	c := newComparison(Pair{numberedLines("Shelf %d is full.", 5000), numberedLines("Shelf %d is not empty.", 5000)})
	vectors := map[string][]float32{}
	for _, sentence := range c.toEmbed() {
		vectors[sentence] = []float32{1}
	}
	c.align(vectors, func(string, string) bool { return false })
	if len(vectors) != 2*maxSentences || len(c.matches) > 2*maxSentences || !c.finding.Partial {
		t.Errorf("%d sentences, %d matches, %#v", len(vectors), len(c.matches), c.finding)
	}
}

func TestOneChangeAtTheEndOfALongTextIsFound(t *testing.T) {
	start := numberedLines("Shelf %d is full.", 2000)
	f := check(t, openChecker(t), Pair{start + "The door is open.", start + "The door is closed."})[0]
	if !f.Fails(DefaultThreshold) || f.Output != "The door is closed." || f.Partial {
		t.Errorf("got %#v", f)
	}
}
