package encoder

import (
	"math"
	"runtime"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
)

// portableKernel runs on gonum's BLAS, on any processor.
type portableKernel struct{}

// tile is the largest side of a product handed to Sgemm. Given more, Sgemm
// starts goroutines of its own and cuts each dot product into short pieces.
const tile = 64

// multiply sets the m×n matrix c to alpha·a·op(b) + beta·c.
func multiply(op blas.Transpose, m, n, k int, alpha float32,
	a []float32, lda int, b []float32, ldb int, beta float32, c []float32, ldc int,
) {
	for j := 0; j < n; j += tile {
		columns := j
		if op == blas.Trans {
			columns = j * ldb
		}
		for i := 0; i < m; i += tile {
			gonum.Implementation{}.Sgemm(blas.NoTrans, op, min(tile, m-i), min(tile, n-j), k,
				alpha, a[i*lda:], lda, b[columns:], ldb, beta, c[i*ldc+j:], ldc)
		}
	}
}

func (portableKernel) prepare(in *input, x []float32, _ int) { in.floats = x }

func (portableKernel) newLinear(weight, bias []float32) linear {
	in, out := len(weight)/len(bias), len(bias)
	// Short sums keep rounding errors as small as the tuned kernel's. On amd64,
	// gonum spreads a sum over 16 lanes, so it may be longer.
	run := 64
	if runtime.GOARCH == "amd64" {
		run = 384
	}
	return func(dst []float32, from *input) {
		x := from.floats
		for row := range slices.Chunk(dst, out) {
			copy(row, bias)
		}
		for at := 0; at < in; at += run {
			multiply(blas.Trans, len(x)/in, out, min(run, in-at), 1, x[at:], in, weight[at:], in, 1, dst, out)
		}
	}
}

func (portableKernel) attend(dst, query, key, value []float32, width, heads int, scratch *buffer) {
	queries, tokens, size := len(dst)/width, len(key)/width, width/heads
	scores := scratch.resize(queries * tokens)
	scale := float32(1 / math.Sqrt(float64(size)))
	for at := 0; at < width; at += size {
		multiply(blas.Trans, queries, tokens, size, scale, query[at:], width, key[at:], width, 0, scores, tokens)
		for row := range slices.Chunk(scores, tokens) {
			softmax(row)
		}
		multiply(blas.NoTrans, queries, size, tokens, 1, scores, tokens, value[at:], width, 0, dst[at:], width)
	}
}

func softmax(x []float32) {
	// Weights below e^floor are lost in rounding anyway, and as subnormal
	// numbers they would slow the next product many times over.
	const floor = -60
	top := slices.Max(x)
	var sum float64
	for i, v := range x {
		e := math.Exp(float64(max(v-top, floor)))
		x[i] = float32(e)
		sum += e
	}
	scale := float32(1 / sum)
	for i := range x {
		x[i] *= scale
	}
}

func (portableKernel) gelu(x []float32) {
	for i, v := range x {
		x[i] = v / 2 * float32(1+math.Erf(float64(v)*(1/math.Sqrt2)))
	}
}

func (portableKernel) addNorm(x, residual []float32, norm layerNorm) {
	for i, v := range residual {
		x[i] += v
	}
	for row := range slices.Chunk(x, len(norm.scale)) {
		var mean, variance float64
		for _, v := range row {
			mean += float64(v)
		}
		mean /= float64(len(row))
		for _, v := range row {
			variance += (float64(v) - mean) * (float64(v) - mean)
		}
		scale := 1 / math.Sqrt(variance/float64(len(row))+norm.epsilon)
		for i, v := range row {
			row[i] = float32((float64(v)-mean)*scale)*norm.scale[i] + norm.shift[i]
		}
	}
}
