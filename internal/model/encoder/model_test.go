package encoder

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/driftstat/driftstat/internal/model/safetensors"
)

const tinyConfig = `{"model_type": "bert", "vocab_size": 20, "max_position_embeddings": 16,
	"num_hidden_layers": 2, "num_attention_heads": 2, "hidden_size": 8, "intermediate_size": 12}`

// tinyWeights returns the same random weights each time, for tinyConfig.
func tinyWeights(prefix string) []byte { return randomWeights(prefix, 8, 12) }

func randomWeights(prefix string, hidden, intermediate int) []byte {
	rng := rand.New(rand.NewPCG(1, 1))
	header := map[string]any{}
	var data []byte
	add := func(name string, shape ...int) {
		start, count := len(data), 1
		for _, n := range shape {
			count *= n
		}
		for range count {
			data = binary.LittleEndian.AppendUint32(data, math.Float32bits(rng.Float32()-0.5))
		}
		header[prefix+name] = map[string]any{"dtype": "F32", "shape": shape, "data_offsets": []int{start, len(data)}}
	}
	addBiased := func(name string, shape ...int) {
		add(name+".weight", shape...)
		add(name+".bias", shape[0])
	}
	add("embeddings.word_embeddings.weight", 20, hidden)
	add("embeddings.position_embeddings.weight", 16, hidden)
	add("embeddings.token_type_embeddings.weight", 2, hidden)
	addBiased("embeddings.LayerNorm", hidden)
	for _, at := range []string{"encoder.layer.0.", "encoder.layer.1."} {
		for _, name := range []string{"self.query", "self.key", "self.value", "output.dense"} {
			addBiased(at+"attention."+name, hidden, hidden)
		}
		addBiased(at+"attention.output.LayerNorm", hidden)
		addBiased(at+"intermediate.dense", intermediate, hidden)
		addBiased(at+"output.dense", hidden, intermediate)
		addBiased(at+"output.LayerNorm", hidden)
	}
	text, _ := json.Marshal(header)
	return slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text, data)
}

func loadTiny(t *testing.T, file []byte, k kernel, oldNew ...string) (*Model, error) {
	t.Helper()
	config, err := ParseConfig([]byte(strings.NewReplacer(oldNew...).Replace(tinyConfig)), BERT)
	if err != nil {
		t.Fatal(err)
	}
	tensors, err := safetensors.Open(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	return load(config, tensors, k)
}

func TestLoadChecksWeightsAgainstConfig(t *testing.T) {
	for _, tt := range []struct{ old, new, want string }{
		{`layers": 2`, `layers": 3`, "is missing"},
		{`size": 12`, `size": 13`, "config.json implies"},
	} {
		if _, err := loadTiny(t, tinyWeights(""), portableKernel{}, tt.old, tt.new); !strings.Contains(fmt.Sprint(err), tt.want) {
			t.Errorf("%s: got %v", tt.new, err)
		}
	}
	if _, err := loadTiny(t, tinyWeights("bert."), portableKernel{}); err != nil {
		t.Errorf("prefixed names: %v", err)
	}
}

// loadWide returns a tiny model that is wide enough for the tuned kernel.
func loadWide(t *testing.T, k kernel) *Model {
	t.Helper()
	m, err := loadTiny(t, randomWeights("", 32, 64), k, `_size": 8`, `_size": 32`, `_size": 12`, `_size": 64`)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func fastestWide() kernel { return fastestKernel(Config{Hidden: 32, Heads: 2, Intermediate: 64}) }

func TestStatesIgnoreTheirBatchAndConcurrentCalls(t *testing.T) {
	t.Run("portable", func(t *testing.T) { checkBatches(t, loadWide(t, portableKernel{})) })
	t.Run("tuned", func(t *testing.T) {
		needTuned(t)
		checkBatches(t, loadWide(t, tunedKernel{}))
	})
	t.Run("fastest", func(t *testing.T) { checkBatches(t, loadWide(t, fastestWide())) })
}

// statesOf may be called from any goroutine.
func statesOf(t *testing.T, m *Model, want Rows, sequences ...[]int32) [][]float32 {
	all := make([][]float32, len(sequences))
	if err := m.Run(t.Context(), sequences, want, func(i int, states []float32) { all[i] = slices.Clone(states) }); err != nil {
		t.Error(err)
	}
	return all
}

func checkBatches(t *testing.T, m *Model) {
	rng := rand.New(rand.NewPCG(2, 2))
	var sequences [][]int32
	var alone [][]float32
	for range 40 {
		ids := make([]int32, 1+rng.IntN(16))
		for i := range ids {
			ids[i] = rng.Int32N(20)
		}
		sequences = append(sequences, ids)
		alone = append(alone, statesOf(t, m, AllRows, ids)...)
	}
	var wg sync.WaitGroup
	for from := 0; from < len(sequences); from += 7 {
		wg.Go(func() {
			if got := statesOf(t, m, AllRows, sequences[from:]...); !slices.EqualFunc(got, alone[from:], slices.Equal) {
				t.Errorf("the sequences from %d on got other states together", from)
			}
		})
	}
	wg.Wait()
	for i, first := range statesOf(t, m, FirstRow, sequences...) {
		if !slices.Equal(first, alone[i][:m.config.Hidden]) {
			t.Errorf("sequence %d: FirstRow differs from the first of AllRows", i)
		}
	}
}

func TestRunRefusesWhatTheModelCannotTake(t *testing.T) {
	m := loadWide(t, portableKernel{})
	for _, ids := range [][]int32{nil, make([]int32, 17), {20}, {-1}} {
		if err := m.Run(t.Context(), [][]int32{ids}, AllRows, ignoreStates); err == nil {
			t.Errorf("%v was accepted", ids)
		}
	}
}

func ignoreStates(int, []float32) {}

func TestTunedLayersAllocateNothing(t *testing.T) {
	needTuned(t)
	m := loadWide(t, fastestWide())
	var w workspace
	p := pack{{ids: []int32{5, 6, 7}}, {ids: []int32{8}}}
	allocations := testing.AllocsPerRun(5, func() {
		if err := m.forward(t.Context(), &w, p, AllRows, ignoreStates); err != nil {
			t.Fatal(err)
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestSplitFillsPacksAndEveryCore(t *testing.T) {
	for _, tt := range []struct {
		cores        int
		tokens, want []int
	}{
		{1, []int{256, 100, 90, 10, 10}, []int{256, 190, 20}},
		{2, slices.Repeat([]int{50}, 10), []int{150, 150, 100, 50, 50}},
		{4, []int{9, 9, 9, 9}, []int{9, 9, 9, 9}},
		{2, nil, nil},
	} {
		var all pack
		for _, n := range tt.tokens {
			all = append(all, sequence{ids: make([]int32, n)})
		}
		var got []int
		for _, p := range all.split(tt.cores) {
			got = append(got, p.tokens())
		}
		if !slices.Equal(got, tt.want) {
			t.Errorf("%v on %d cores: got %v, want %v", tt.tokens, tt.cores, got, tt.want)
		}
	}
}

// A cancellingKernel cancels a context in the first layer that it runs.
type cancellingKernel struct {
	portableKernel
	cancel func()
}

func (k cancellingKernel) gelu([]float32) { k.cancel() }

func TestRunStopsWithinASequence(t *testing.T) {
	for _, count := range []int{1, 1000} {
		ctx, cancel := context.WithCancel(t.Context())
		m, err := loadTiny(t, tinyWeights(""), cancellingKernel{cancel: cancel})
		if err != nil {
			t.Fatal(err)
		}
		if err := m.Run(ctx, slices.Repeat([][]int32{{5}}, count), AllRows, ignoreStates); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		if len(m.idle) != cap(m.idle) {
			t.Error("a workspace was lost")
		}
	}
}
