package model

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"sync"

	"github.com/driftstat/driftstat/internal/model/encoder"
	"github.com/driftstat/driftstat/internal/model/safetensors"
	"github.com/driftstat/driftstat/internal/model/tokenizer"
)

// framingTokens counts the start and end tokens around each window.
const framingTokens = 2

// A SentenceEncoder is a BERT model saved by Python's sentence-transformers.
// It is safe for concurrent use.
type SentenceEncoder struct {
	Tokenizer *tokenizer.Tokenizer
	// MaxTokens is the length of the longest window, framing tokens included.
	MaxTokens int
	// Portable, if set before the first call of Embed, leaves the assembly
	// unused, so that tests can compare the two.
	Portable bool

	config  encoder.Config
	pooling pooling
	weights weightsFile
	encoder func() (*encoder.Model, error)
}

// OpenSentenceEncoder reads a model's small files, and finds its weights without
// loading them. It starts with config.json, so that refusing an architecture
// costs one small download.
func OpenSentenceEncoder(files Files) (*SentenceEncoder, error) {
	var s SentenceEncoder
	var err error
	s.config, err = files.readConfig(encoder.BERT)
	if err != nil {
		return nil, err
	}
	s.pooling, err = readModules(files)
	if err != nil {
		return nil, err
	}
	if err := s.readTokenizer(files); err != nil {
		return nil, err
	}
	s.weights, err = files.findWeights()
	if err != nil {
		return nil, err
	}
	s.encoder = sync.OnceValues(s.load)
	return &s, nil
}

// readTokenizer sets Tokenizer and MaxTokens.
func (s *SentenceEncoder) readTokenizer(files Files) (err error) {
	var sentence struct {
		MaxTokens int  `json:"max_seq_length"`
		Lowercase bool `json:"do_lower_case"`
	}
	if err := files.readJSON("sentence_bert_config.json", &sentence); err != nil {
		return err
	}
	var settings struct {
		tokenizer.Options
		MaxTokens float64 `json:"model_max_length"` // 1e30 stands for no limit
	}
	if err := files.readJSON("tokenizer_config.json", &settings); err != nil {
		return err
	}

	s.MaxTokens = s.config.MaxTokens()
	if sentence.MaxTokens != 0 {
		s.MaxTokens = min(s.MaxTokens, sentence.MaxTokens)
	} else if settings.MaxTokens > 0 {
		s.MaxTokens = int(min(float64(s.MaxTokens), settings.MaxTokens))
	}
	if s.MaxTokens <= framingTokens {
		return fmt.Errorf("a limit of %d tokens leaves no room for text", s.MaxTokens)
	}

	settings.LowercaseFirst = sentence.Lowercase
	s.Tokenizer, err = files.readTokenizer(settings.Options, s.config.Vocabulary)
	return err
}

func (s *SentenceEncoder) load() (m *encoder.Model, err error) {
	load := encoder.Load
	if s.Portable {
		load = encoder.LoadPortable
	}
	err = s.weights.load(func(file *safetensors.File) error {
		m, err = load(s.config, file)
		return err
	})
	return m, err
}

// methodVersion must rise whenever a cosine moves by more than the 0.001 that a stored
// threshold allows for rounding. That voids users' caches and baselines.
const methodVersion = 1

// Fingerprint digests everything that shapes a vector. It does not depend on
// how the JSON files are formatted.
func (s *SentenceEncoder) Fingerprint() string {
	c := s.config
	text := fmt.Appendln(nil, methodVersion, s.weights.sha256, s.MaxTokens, s.pooling, c.Layers, c.Heads, c.Epsilon)
	sum := sha256.Sum256(append(text, s.Tokenizer.Settings()...))
	return hex.EncodeToString(sum[:8])
}

// Embed returns a vector for each text, not scaled to length 1. A text past
// MaxTokens is cut into windows, whose vectors are added. A text's vector is the
// same, bit for bit, whatever texts are beside it. The first call loads the weights.
func (s *SentenceEncoder) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	m, err := s.encoder()
	if err != nil {
		return nil, err
	}
	t := s.Tokenizer
	var windows [][]int32
	var owners []int // for each window, the index of its text
	for i, text := range texts {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for _, ids := range t.Windows(t.Encode(text), s.MaxTokens-framingTokens) {
			windows = append(windows, slices.Concat([]int32{t.Start}, ids, []int32{t.End}))
			owners = append(owners, i)
		}
	}

	pooled := make([][]float32, len(windows))
	err = m.Run(ctx, windows, encoder.AllRows, func(i int, states []float32) {
		pooled[i] = s.pooling.pool(states, s.config.Hidden)
	})
	if err != nil {
		return nil, err
	}

	vectors := make([][]float32, len(texts))
	for i := range vectors {
		vectors[i] = make([]float32, s.config.Hidden)
	}
	for i, window := range windows {
		addWindow(vectors[owners[i]], pooled[i], len(window)-framingTokens)
	}
	return vectors, nil
}
