package model

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/blas/gonum"

	"github.com/driftstat/driftstat/internal/model/encoder"
	"github.com/driftstat/driftstat/internal/model/safetensors"
	"github.com/driftstat/driftstat/internal/model/tokenizer"
)

// pairFramingTokens counts the special tokens in <s> A </s></s> B </s>.
const pairFramingTokens = 4

// A PairClassifier is a RoBERTa model that reads two texts together, and gives
// each of its labels a probability. It is safe for concurrent use.
type PairClassifier struct {
	Tokenizer *tokenizer.Tokenizer
	// Labels names the probabilities that Classify returns, in their order.
	Labels []string

	config  encoder.Config
	weights weightsFile
	layers  func() (*classifierLayers, error)
}

type classifierLayers struct {
	encoder        *encoder.Model
	hidden, output dense
}

// OpenPairClassifier reads a model's small files, and finds its weights without
// loading them.
func OpenPairClassifier(files Files) (*PairClassifier, error) {
	var c PairClassifier
	var err error
	c.config, err = files.readConfig(encoder.RoBERTa)
	if err != nil {
		return nil, err
	}
	c.Labels, err = readLabels(files)
	if err != nil {
		return nil, err
	}
	c.Tokenizer, err = files.readTokenizer(tokenizer.Options{}, c.config.Vocabulary)
	if err != nil {
		return nil, err
	}
	c.weights, err = files.findWeights()
	if err != nil {
		return nil, err
	}
	c.layers = sync.OnceValues(c.load)
	return &c, nil
}

func readLabels(files Files) ([]string, error) {
	var config struct {
		Labels map[int]string `json:"id2label"`
	}
	if err := files.readJSON("config.json", &config); err != nil {
		return nil, err
	}
	labels := make([]string, len(config.Labels))
	for i := range labels {
		labels[i] = config.Labels[i]
	}
	if len(labels) < 2 || slices.Contains(labels, "") {
		return nil, errors.New("config.json: id2label must number two or more labels from 0")
	}
	return labels, nil
}

func (c *PairClassifier) load() (*classifierLayers, error) {
	var l classifierLayers
	err := c.weights.load(func(file *safetensors.File) (err error) {
		width := c.config.Hidden
		l.hidden, err = readDense(file, "classifier.dense", width, width)
		if err != nil {
			return err
		}
		l.output, err = readDense(file, "classifier.out_proj", width, len(c.Labels))
		if err != nil {
			return err
		}
		l.encoder, err = encoder.Load(c.config, file)
		return err
	})
	return &l, err
}

// Fingerprint is equal for two classifiers only if they give the same probabilities, bit for bit.
func (c *PairClassifier) Fingerprint() string { return c.weights.sha256 + " " + encoder.Arithmetic() }

// MaxTokens returns how many tokens the two texts of a pair may have together.
func (c *PairClassifier) MaxTokens() int { return c.config.MaxTokens() - pairFramingTokens }

// Classify returns the labels' probabilities for each pair of texts. A pair over
// MaxTokens loses the end of its longer text. The first call loads the weights.
func (c *PairClassifier) Classify(ctx context.Context, pairs [][2]string) ([][]float64, error) {
	l, err := c.layers()
	if err != nil {
		return nil, err
	}
	sequences := make([][]int32, len(pairs))
	for i, pair := range pairs {
		sequences[i] = c.frame(c.Tokenizer.Encode(pair[0]), c.Tokenizer.Encode(pair[1]))
	}
	probabilities := make([][]float64, len(pairs))
	err = l.encoder.Run(ctx, sequences, encoder.FirstRow, func(i int, state []float32) {
		hidden := l.hidden.apply(state)
		for j, x := range hidden {
			hidden[j] = float32(math.Tanh(float64(x)))
		}
		probabilities[i] = softmax(l.output.apply(hidden))
	})
	if err != nil {
		return nil, err
	}
	// A NaN would compare as under every threshold, and so pass.
	if slices.ContainsFunc(probabilities, func(p []float64) bool { return math.IsNaN(p[0]) }) {
		return nil, fmt.Errorf("%s gives probabilities that are not numbers", c.weights.path)
	}
	return probabilities, nil
}

func (c *PairClassifier) frame(a, b []int32) []int32 {
	room := max(0, c.MaxTokens())
	a = a[:min(len(a), max(room/2, room-len(b)))]
	b = b[:min(len(b), room-len(a))]
	start, end := c.Tokenizer.Start, c.Tokenizer.End
	return slices.Concat([]int32{start}, a, []int32{end, end}, b, []int32{end})
}

// A dense layer of the head has a row of weights for each value of bias.
type dense struct {
	weight, bias []float32
}

func readDense(file *safetensors.File, name string, in, out int) (dense, error) {
	weight, err := file.Floats(name+".weight", out, in)
	if err != nil {
		return dense{}, err
	}
	bias, err := file.Floats(name+".bias", out)
	return dense{weight, bias}, err
}

func (d dense) apply(x []float32) []float32 {
	y := slices.Clone(d.bias)
	for i := range y {
		y[i] += gonum.Implementation{}.Sdot(len(x), x, 1, d.weight[i*len(x):], 1)
	}
	return y
}

func softmax(logits []float32) []float64 {
	top := slices.Max(logits)
	probabilities := make([]float64, len(logits))
	var sum float64
	for i, logit := range logits {
		probabilities[i] = math.Exp(float64(logit - top))
		sum += probabilities[i]
	}
	for i := range probabilities {
		probabilities[i] /= sum
	}
	return probabilities
}
