package encoder

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/driftstat/driftstat/internal/model/simd"
	"github.com/driftstat/driftstat/internal/testenv"
)

func needTuned(t testing.TB) {
	t.Helper()
	if !simd.Available() {
		testenv.Missing(t, "this processor has neither AVX2 with FMA nor NEON")
	}
}

// kernelsAgree gives both kernels the same normal values, and compares what
// compute makes of them.
func kernelsAgree(t *testing.T, tokens int, compute func(k kernel, random func(n int) []float32) []float32) {
	t.Helper()
	run := func(k kernel) []float32 {
		rng := rand.New(rand.NewPCG(3, uint64(tokens)))
		return compute(k, func(n int) []float32 {
			x := make([]float32, n)
			for i := range x {
				x[i] = float32(rng.NormFloat64())
			}
			return x
		})
	}
	got, want := run(tunedKernel{}), run(portableKernel{})
	var errors, squares float64
	for i, v := range want {
		errors += math.Pow(float64(got[i]-v), 2)
		squares += math.Pow(float64(v), 2)
	}
	if relative := math.Sqrt(errors / squares); !(relative < 5e-7) {
		t.Errorf("%d tokens: a relative error of %.2g", tokens, relative)
	}
}

func TestTunedKernelAgreesWithPortable(t *testing.T) {
	needTuned(t)
	const width = 96
	var scratch buffer // shared, so that each use finds another's leftovers
	for name, compute := range map[string]func(k kernel, n int, random func(int) []float32) []float32{
		"linear": func(k kernel, n int, random func(int) []float32) []float32 {
			var in input
			k.prepare(&in, random(n*width), width)
			dst := random(n * 48)
			k.newLinear(random(48*width), random(48))(dst, &in)
			return dst
		},
		"attend": func(k kernel, n int, random func(int) []float32) []float32 {
			dst, heads := random(n*width), []int{2, 3, 6}[n%3]
			k.attend(dst, random(n*width), random(n*width), random(n*width), width, heads, &scratch)
			return dst
		},
		"gelu": func(k kernel, n int, random func(int) []float32) []float32 {
			x := random(n * width)
			k.gelu(x)
			return x
		},
		"addNorm": func(k kernel, n int, random func(int) []float32) []float32 {
			x := random(n * width)
			k.addNorm(x, random(n*width), layerNorm{scale: random(width), shift: random(width), epsilon: 0.01})
			return x
		},
	} {
		t.Run(name, func(t *testing.T) {
			for tokens := 50; tokens > 0; tokens-- {
				kernelsAgree(t, tokens, func(k kernel, random func(int) []float32) []float32 { return compute(k, tokens, random) })
			}
		})
	}
}

func TestOddSizesFallBackToThePortableKernel(t *testing.T) {
	needTuned(t)
	var fastest kernel = tunedKernel{}
	if simd.QuantizedAvailable() {
		fastest = quantizedKernel{}
	}
	for s, want := range map[Config]kernel{
		{Hidden: 384, Heads: 12, Intermediate: 1536}: fastest,
		{Hidden: 768, Heads: 12, Intermediate: 3072}: fastest,
		{Hidden: 312, Heads: 12, Intermediate: 1536}: portableKernel{},
		{Hidden: 384, Heads: 12, Intermediate: 1200}: portableKernel{},
	} {
		if got := fastestKernel(s); got != want {
			t.Errorf("%+v: got %T", s, got)
		}
	}
}
