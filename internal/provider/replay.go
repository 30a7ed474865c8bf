package provider

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/sampler"
)

// Replay is the provider that reads stored samples instead of calling a model.
const Replay = "replay"

type replayConfig struct{ path string }

func (c *replayConfig) fields() node.Fields { return node.Fields{"path": node.Text(&c.path)} }

func (c *replayConfig) open(o opening) (sampler.Target, error) {
	return nil, o.errorf("replay only reads stored samples, and cannot be called; name another provider")
}

// ReplayFile returns the file of samples that a replay suite names. Its path
// may be a folder, with a MODEL.jsonl for each model.
func ReplayFile(s *suite.Suite) (string, error) {
	o, err := newOpening(s, s.Target)
	if err != nil {
		return "", err
	}
	var c replayConfig
	if err := o.decode(c.fields()); err != nil {
		return "", err
	}
	if c.path == "" {
		return "", o.errorf("replay needs config.path: a file of samples, or a folder with one for each model; " +
			"add that, or give a file to --replay")
	}
	path := s.Resolve(c.path)
	if info, err := os.Stat(path); err != nil && strings.Contains(c.path, "#") {
		return path, nil // FILE#NAME chooses a provider or scorer, and opening it shows what is wrong
	} else if err != nil {
		return "", o.errorf("no samples at %s; check config.path, which is relative to the suite", path)
	} else if !info.IsDir() {
		return path, nil
	}
	file := filepath.Join(path, o.model+".jsonl")
	if _, err := os.Stat(file); err == nil {
		return file, nil
	}
	var models []string
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if model, ok := strings.CutSuffix(entry.Name(), ".jsonl"); ok {
			models = append(models, model)
		}
	}
	if len(models) == 0 {
		return "", o.errorf("%s holds no .jsonl file; check config.path", path)
	}
	return "", o.errorf("%s holds no samples of the model %q; %s", path, o.model, node.Suggest(o.model, models))
}
