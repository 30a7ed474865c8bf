package embed

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/driftstat/driftstat/internal/model"
	"github.com/driftstat/driftstat/internal/model/hub"
)

// defaultModel is the hub name of the encoder that [Local] runs unless told
// otherwise.
const defaultModel = "sentence-transformers/all-MiniLM-L6-v2"

// MultilingualModel is the hub name of an encoder for about fifty languages.
const MultilingualModel = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

// pinnedCommits keeps a push to the hub from voiding baselines.
var pinnedCommits = map[string]string{
	defaultModel:      "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
	MultilingualModel: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}

// A LocalConfig chooses the model for [Local].
type LocalConfig struct {
	// Model is a folder or, if no such folder exists, a name on the Hugging
	// Face hub. Empty means sentence-transformers/all-MiniLM-L6-v2.
	Model string
	// Progress, if not nil, is told of each file's bytes as they are
	// downloaded. It is called only before Local returns, and never for a
	// file that is in the cache.
	Progress func(file string, done, total int64)
}

// Local returns an embedder that runs a BERT sentence encoder in this process.
//
// It downloads what the Hugging Face cache lacks, and makes no request
// otherwise. The weights are loaded at the first call of Embed. A text past the
// model's limit is embedded in windows, so all of it counts.
func Local(ctx context.Context, cfg LocalConfig) (Embedder, error) {
	cfg.Model = cmp.Or(cfg.Model, defaultModel)
	e, err := openLocal(ctx, cfg)
	if err != nil {
		return nil, fmt.Errorf("embedding model %s: %w", cfg.Model, err)
	}
	return e, nil
}

const localProvider = "local"

type local struct {
	identity Identity
	model    *model.SentenceEncoder
}

func openLocal(ctx context.Context, cfg LocalConfig) (*local, error) {
	name, files, err := findModel(ctx, cfg)
	if err != nil {
		return nil, err
	}
	m, err := model.OpenSentenceEncoder(files)
	if err != nil {
		return nil, err
	}
	identity := Identity{Provider: localProvider, Model: name, Fingerprint: m.Fingerprint(), MaxTokens: m.MaxTokens}
	return &local{identity, m}, nil
}

func (l *local) Identity() Identity { return l.identity }

func (l *local) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	for _, text := range texts {
		if strings.TrimSpace(text) == "" {
			return nil, errBlankText
		}
	}
	if err := ctx.Err(); err != nil || len(texts) == 0 {
		return nil, err
	}
	vectors, err := l.model.Embed(ctx, texts)
	if err != nil {
		return nil, err
	}
	for _, v := range vectors {
		if err := normalize(v); err != nil {
			return nil, err
		}
	}
	return vectors, nil
}

// findModel returns a model's name for people, and the way to its files.
func findModel(ctx context.Context, cfg LocalConfig) (string, model.Files, error) {
	if info, err := os.Stat(cfg.Model); err == nil && info.IsDir() {
		const remedy = "The folder must hold a whole sentence-transformers model, " +
			"as made by: hf download " + defaultModel + " --local-dir FOLDER"
		dir, err := filepath.Abs(cfg.Model)
		return filepath.Base(dir), model.InFolder(dir).WithRemedy(ctx, remedy), err
	}
	if !hub.IsName(cfg.Model) {
		return "", nil, fmt.Errorf("neither a folder nor a Hugging Face name such as %s", defaultModel)
	}
	files, err := onHub(ctx, cfg)
	return cfg.Model, files, err
}

func onHub(ctx context.Context, cfg LocalConfig) (model.Files, error) {
	files, err := model.OnHub(ctx, cfg.Model, cmp.Or(pinnedCommits[cfg.Model], "main"), cfg.Progress)
	if err != nil {
		return nil, err
	}
	remedy := "Check that the name is that of a sentence-transformers model, and run once " +
		"online, with access to huggingface.co or to a mirror in HF_ENDPOINT. " +
		"Or give as the model a folder made by: hf download " + cfg.Model + " --local-dir FOLDER"
	return files.WithRemedy(ctx, remedy), nil
}
