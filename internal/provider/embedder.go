package provider

import (
	"cmp"
	"context"
	"net/http"
	"os"
	"strings"

	"github.com/driftstat/driftstat/embed"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/suite"
)

// compatibleBatchSize is the most texts in one request to a server other than OpenAI's. Gemini takes no more.
const compatibleBatchSize = 100

// OpenEmbedder returns the suite's embedder, behind the cache of vectors.
// It downloads a local model that is not on disk yet.
func OpenEmbedder(
	ctx context.Context, s *suite.Suite, progress func(stage string, done, total int64),
) (embed.Embedder, error) {
	service := s.Embedder
	service.Provider = cmp.Or(service.Provider, "local")
	o, err := newOpening(s, service)
	if err != nil {
		return nil, err
	}
	var embedder embed.Embedder
	switch service.Provider {
	case "local":
		embedder, err = o.localEmbedder(ctx, progress)
	case "openai":
		embedder, err = o.openAIEmbedder()
	default:
		suggestion := node.Suggest(service.Provider, []string{"local", "openai"})
		err = o.errorf("unknown embedder %q; %s", service.Provider, suggestion)
	}
	if err != nil {
		return nil, err
	}
	return embed.Cached(embedder, ""), nil
}

func (o opening) localEmbedder(ctx context.Context, progress func(string, int64, int64)) (embed.Embedder, error) {
	if o.service.Config != (suite.Config{}) {
		return nil, o.errorf("the local embedder takes no config; remove it, or set provider: openai")
	}
	model := o.model
	if info, err := os.Stat(o.suite.Resolve(model)); model != "" && err == nil && info.IsDir() {
		model = o.suite.Resolve(model)
	}
	return embed.Local(ctx, embed.LocalConfig{Model: model, Progress: func(file string, done, total int64) {
		// The model's other files are too small to wait for.
		if total > 1<<20 {
			progress("downloading "+file, done, total)
		}
	}})
}

func (o opening) openAIEmbedder() (embed.Embedder, error) {
	config := embed.OpenAIConfig{Model: o.model}
	account := openAIAccount{header: http.Header{}}
	err := o.decode(account.fields().With(node.Fields{
		"dimensions": node.Int(&config.Dimensions, 1, 1<<16),
		"max_tokens": node.Int(&config.MaxTokens, 16, 100_000),
		"batch_size": node.Int(&config.BatchSize, 1, 2048),
	}))
	if err != nil {
		return nil, err
	}
	account, err = o.completeAccount(account)
	if err != nil {
		return nil, err
	}
	config.BaseURL, config.APIKey, config.Header = account.baseURL, account.key, account.header
	if !strings.HasPrefix(config.BaseURL, openAIURL) {
		config.BatchSize = cmp.Or(config.BatchSize, compatibleBatchSize)
	}
	embedder, err := embed.OpenAI(config)
	if err != nil || *o.withheld == "" {
		return embedder, err
	}
	return keylessEmbedder{embedder, o}, nil
}

// A keylessEmbedder explains its server's refusal, as a key was withheld from it.
type keylessEmbedder struct {
	embed.Embedder
	opening opening
}

func (e keylessEmbedder) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	vectors, err := e.Embedder.Embed(ctx, texts)
	return vectors, e.opening.explainRefusal(err)
}
