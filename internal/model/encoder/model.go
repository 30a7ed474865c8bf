package encoder

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/driftstat/driftstat/internal/model/safetensors"
)

// A Model is safe for concurrent use.
type Model struct {
	config  Config
	weights weights
	kernel  kernel
	// idle has a workspace for each core, which bounds the memory in use
	// however many calls are under way.
	idle chan *workspace
}

// Load reads a model's weights. The model goes on reading the file.
func Load(config Config, file *safetensors.File) (*Model, error) {
	return load(config, file, fastestKernel(config))
}

// LoadPortable is [Load] without the assembly, to check it against.
func LoadPortable(config Config, file *safetensors.File) (*Model, error) {
	return load(config, file, portableKernel{})
}

func load(config Config, file *safetensors.File, k kernel) (*Model, error) {
	w, err := readWeights(file, config, k)
	if err != nil {
		return nil, err
	}
	m := &Model{config: config, weights: w, kernel: k, idle: make(chan *workspace, runtime.GOMAXPROCS(0))}
	for range cap(m.idle) {
		m.idle <- new(workspace)
	}
	return m, nil
}

// Rows says which tokens' states a caller needs.
type Rows int

const (
	AllRows Rows = iota
	// FirstRow is all that a classifier reads, and takes less time.
	FirstRow
)

// A UseFunc receives the last layer's states for the sequence at an index: a row
// of Config.Hidden values a token. They are valid only during the call. Calls
// for different sequences may be concurrent.
type UseFunc func(index int, states []float32)

// Run takes sequences of token ids through the layers, on all cores, and calls
// use once for each. Each has 1 to [Config.MaxTokens] ids, special ones included.
// Its states are the same, bit for bit, whatever sequences are beside it.
func (m *Model) Run(ctx context.Context, sequences [][]int32, want Rows, use UseFunc) error {
	all := make(pack, len(sequences))
	for i, ids := range sequences {
		if len(ids) == 0 || len(ids) > m.config.MaxTokens() {
			return fmt.Errorf("the model takes 1 to %d tokens, not %d", m.config.MaxTokens(), len(ids))
		}
		all[i] = sequence{index: i, ids: ids}
	}
	// Longest first, so that short sequences fill packs and even out the end.
	slices.SortFunc(all, func(a, b sequence) int { return len(b.ids) - len(a.ids) })

	// The limit on cores may have fallen since the model was loaded.
	cores := min(cap(m.idle), runtime.GOMAXPROCS(0))
	var group errgroup.Group
	group.SetLimit(cores)
	for _, p := range all.split(cores) {
		select {
		case w := <-m.idle:
			group.Go(func() error {
				defer func() { m.idle <- w }()
				return m.forward(ctx, w, p, want, use)
			})
		case <-ctx.Done():
			_ = group.Wait()
			return ctx.Err()
		}
	}
	return group.Wait()
}
