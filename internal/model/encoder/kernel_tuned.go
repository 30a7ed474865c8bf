package encoder

import (
	"math"

	"github.com/driftstat/driftstat/internal/model/simd"
)

// tunedKernel runs on assembly for AVX2 or NEON, in float32.
type tunedKernel struct{}

func (tunedKernel) prepare(in *input, x []float32, _ int) { in.floats = x }

func (tunedKernel) newLinear(weight, bias []float32) linear {
	m := simd.Pack(weight, bias)
	return func(dst []float32, x *input) { m.Multiply(dst, len(bias), x.floats, m.Depth, len(x.floats)/m.Depth) }
}

// queryRows is how many tokens' scores are held at once, so that they stay in
// the fastest cache. It is even, and a whole number of the product's tiles.
const queryRows = 12

func (tunedKernel) attend(dst, query, key, value []float32, width, heads int, scratch *buffer) {
	queries, tokens, size := len(dst)/width, len(key)/width, width/heads
	columns := roundUp(tokens, simd.Lanes)
	free := scratch.resize(size + columns*(2*size+1+queryRows))
	clear(free)
	take := func(n int) (part []float32) {
		part, free = free[:n], free[n:]
		return part
	}
	keys := simd.Matrix{Values: take(size * columns), Depth: size, Bias: take(columns)}
	values := simd.Matrix{Values: take(columns * size), Depth: roundUp(tokens, simd.DepthStep), Bias: take(size)}
	scores := take(queryRows * columns)
	// Columns past the last token get no attention.
	for i := tokens; i < columns; i++ {
		keys.Bias[i] = -math.MaxFloat32
	}

	scale := float32(math.Log2E / math.Sqrt(float64(size)))
	for head := 0; head < width; head += size {
		keys.SetColumns(key[head:], width, tokens, scale)
		for i := range tokens {
			values.SetRow(i, value[i*width+head:][:size])
		}
		for first := 0; first < queries; first += queryRows {
			rows, at := min(queryRows, queries-first), first*width+head
			keys.Multiply(scores, columns, query[at:], width, rows)
			simd.Softmax2(scores[:roundUp(rows, simd.Block/simd.Lanes)*columns], columns)
			values.Multiply(dst[at:], width, scores, columns, rows)
		}
	}
}

func roundUp(n, step int) int { return (n + step - 1) / step * step }

func (tunedKernel) gelu(x []float32) { simd.GELU(x) }

func (tunedKernel) addNorm(x, residual []float32, norm layerNorm) {
	simd.AddNorm(x, residual, norm.scale, norm.shift, norm.epsilon)
}
