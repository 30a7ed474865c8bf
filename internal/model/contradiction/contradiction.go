// Package contradiction finds where an output says the opposite of a reference
// text, which similarity cannot see. It works in English only.
//
// Each sentence is paired with its nearest on the other side by the default
// embedder. A natural-language-inference model then reads each pair in both
// directions, and a rule looks for a number that changed. docs/meaning.md has the
// method and its figures.
//
// The package downloads its two models through hub, and writes to the cache folder.
package contradiction

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/driftstat/driftstat/embed"
	"github.com/driftstat/driftstat/internal/model"
	"github.com/driftstat/driftstat/internal/model/cache"
	"github.com/driftstat/driftstat/internal/model/language"
	"github.com/driftstat/driftstat/internal/text"
)

const (
	// Model is the hub name of the inference model, and Commit pins it.
	Model  = "cross-encoder/nli-MiniLM2-L6-H768"
	Commit = "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d"

	// Method names what a score means. It must change whenever the model or the
	// recipe moves scores, so that stored thresholds can be told from current ones.
	Method = "nli-MiniLM2-L6-H768/1"

	// DefaultThreshold is the score at which an uncalibrated check fails.
	DefaultThreshold = 0.9
	// ThresholdFloor is the lowest threshold that a calibration may set.
	ThresholdFloor = 0.5
)

// A Pair is an output and the text that it must not contradict.
type Pair struct {
	Reference, Output string
}

// A Finding is the worst clash within a [Pair].
type Finding struct {
	// Score is in [0, 1]: 1 if a number changed, and otherwise the model's
	// highest probability of a contradiction. It is 0 if a text is blank, or the
	// two are the same.
	Score float64
	// Reference and Output are the sentences, or whole texts, that gave the score.
	Reference, Output string
	// ReferenceNumber and OutputNumber are the number that changed, as each
	// sentence writes it, or "".
	ReferenceNumber, OutputNumber string
	// NotEnglish means that a text is in another language, so that only numbers were compared.
	NotEnglish bool
	// Partial means that the texts were too long for all of their sentences to be compared.
	Partial bool
}

// numberChanged reports whether the finding is a changed number, which is a
// contradiction at any threshold.
func (f Finding) numberChanged() bool { return f.OutputNumber != "" }

// Fails reports whether the finding is a contradiction at the threshold.
func (f Finding) Fails(threshold float64) bool { return f.numberChanged() || f.Score >= threshold }

// String describes the finding on one line, for a failure's detail.
func (f Finding) String() string {
	const longest = 240
	output, reference := text.Line(text.Clip(f.Output, longest)), text.Line(text.Clip(f.Reference, longest))
	switch {
	case f.NotEnglish && !f.numberChanged():
		return "the text is not English, and contradictions are found only in English"
	case f.numberChanged():
		return fmt.Sprintf(`%s became %s: "%s" contradicts "%s"`, f.ReferenceNumber, f.OutputNumber, output, reference)
	}
	return fmt.Sprintf(`"%s" contradicts "%s" (score %.3f)`, output, reference, f.Score)
}

// English reports whether a text can be checked. It needs no model.
func English(text string) bool { return !language.Foreign(text) }

// A Config says where a [Checker] keeps its results, and who hears of downloads.
type Config struct {
	// CacheDir is the user's cache folder if empty.
	CacheDir string
	// Progress, if not nil, is told of each file's bytes as [Open] downloads them.
	Progress func(file string, done, total int64)
}

// A Checker is safe for concurrent use. It holds 100 to 200 MB once it has read a pair,
// so a process should share one.
type Checker struct {
	embedder   embed.Embedder
	classifier *model.PairClassifier
	label      int // the index of "contradiction" among the classifier's labels
	cache      *cache.Cache
}

// Open downloads what the Hugging Face cache lacks of the two models, and makes
// no request otherwise. Weights are loaded only when a text is not in the cache.
func Open(ctx context.Context, cfg Config) (*Checker, error) {
	embedder, err := embed.Local(ctx, embed.LocalConfig{Progress: cfg.Progress})
	if err != nil {
		return nil, err
	}
	classifier, err := OpenClassifier(ctx, cfg.Progress)
	if err != nil {
		return nil, fmt.Errorf("contradiction model %s: %w", Model, err)
	}
	label := slices.Index(classifier.Labels, "contradiction")
	if label < 0 {
		return nil, fmt.Errorf("contradiction model %s: its labels are %q", Model, classifier.Labels)
	}
	if cfg.CacheDir == "" {
		cfg.CacheDir = cache.DefaultDir()
	}
	return &Checker{
		embedder:   embed.Cached(embedder, cfg.CacheDir),
		classifier: classifier,
		label:      label,
		cache:      cache.New(cfg.CacheDir, "contradictions"),
	}, nil
}

// OpenClassifier returns the inference model by itself. progress may be nil.
func OpenClassifier(ctx context.Context, progress func(file string, done, total int64)) (*model.PairClassifier, error) {
	files, err := model.OnHub(ctx, Model, Commit, progress)
	if err != nil {
		return nil, err
	}
	const remedy = "Run once online, with access to huggingface.co or to a mirror in HF_ENDPOINT. " +
		"Or copy the Hugging Face cache from a machine that has run: hf download " + Model +
		" --revision " + Commit + " config.json tokenizer.json " + model.WeightsFile
	return model.OpenPairClassifier(files.WithRemedy(ctx, remedy))
}

// batchPairs bounds the memory of a call, and the work that an interruption loses.
const batchPairs = 64

// Check returns a finding for each pair, in order. A pair's finding does not
// depend on the others, but many at once take less time each.
func (c *Checker) Check(ctx context.Context, pairs []Pair) ([]Finding, error) {
	var distinct []Pair
	found := map[Pair]Finding{}
	for _, p := range pairs {
		if _, seen := found[p]; !seen {
			found[p] = Finding{}
			distinct = append(distinct, p)
		}
	}
	for batch := range slices.Chunk(distinct, batchPairs) {
		comparisons, err := c.compare(ctx, batch)
		if err != nil {
			return nil, fmt.Errorf("the contradiction check failed: %w", err)
		}
		for i, p := range batch {
			found[p] = comparisons[i].finding
		}
	}
	findings := make([]Finding, len(pairs))
	for i, p := range pairs {
		findings[i] = found[p]
	}
	return findings, nil
}

// compare takes a batch through the recipe's steps.
func (c *Checker) compare(ctx context.Context, pairs []Pair) ([]*comparison, error) {
	comparisons := make([]*comparison, len(pairs))
	var sentences []string
	for i, p := range pairs {
		comparisons[i] = newComparison(p)
		sentences = append(sentences, comparisons[i].toEmbed()...)
	}
	vectors, err := c.embed(ctx, sentences)
	if err != nil {
		return nil, err
	}

	var passes [][2]string
	for _, comparison := range comparisons {
		comparison.align(vectors, c.fits)
		for _, m := range comparison.matches {
			passes = append(passes, m.passes()...)
		}
	}
	probabilities, err := c.infer(ctx, passes)
	if err != nil {
		return nil, err
	}
	for _, comparison := range comparisons {
		comparison.judge(probabilities)
	}
	return comparisons, nil
}

func (c *Checker) embed(ctx context.Context, sentences []string) (map[string][]float32, error) {
	vectors, err := c.embedder.Embed(ctx, sentences)
	if err != nil {
		return nil, err
	}
	bySentence := make(map[string][]float32, len(sentences))
	for i, sentence := range sentences {
		bySentence[sentence] = vectors[i]
	}
	return bySentence, nil
}

// fits reports whether the model can read two texts whole.
func (c *Checker) fits(a, b string) bool {
	// A token has one byte or more, and in prose far fewer than sixteen.
	size, room := len(a)+len(b), c.classifier.MaxTokens()
	if size <= room || size > 16*room {
		return size <= room
	}
	t := c.classifier.Tokenizer
	return len(t.Encode(a))+len(t.Encode(b)) <= room
}

// infer returns, for each pair, the probability that its second text contradicts its first.
func (c *Checker) infer(ctx context.Context, passes [][2]string) (map[[2]string]float64, error) {
	keys := make([]cache.Key, len(passes))
	for i, pass := range passes {
		keys[i] = c.key(pass)
	}
	probabilities := make(map[[2]string]float64, len(passes))
	var missing [][2]string
	for i, cached := range c.cache.Get(keys) {
		if cached != nil {
			probabilities[passes[i]] = float64(cached[0])
		} else if _, listed := probabilities[passes[i]]; !listed {
			probabilities[passes[i]] = 0
			missing = append(missing, passes[i])
		}
	}

	for chunk := range slices.Chunk(missing, 4*batchPairs) {
		results, err := c.classifier.Classify(ctx, chunk)
		if err != nil {
			return nil, err
		}
		entries := make([]cache.Entry, len(chunk))
		for i, pass := range chunk {
			// Rounded as the cache rounds it, so that a second run gives the same score.
			probability := float32(results[i][c.label])
			probabilities[pass] = float64(probability)
			entries[i] = cache.Entry{Key: c.key(pass), Values: []float32{probability}}
		}
		c.cache.Put(entries)
	}
	return probabilities, nil
}

func (c *Checker) key(pass [2]string) cache.Key {
	return sha256.Sum256(fmt.Appendf(nil, "%s %q %q", c.classifier.Fingerprint(), pass[0], pass[1]))
}
