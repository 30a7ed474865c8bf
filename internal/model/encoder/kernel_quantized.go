package encoder

import "github.com/driftstat/driftstat/internal/model/simd"

// quantizedKernel is the tuned kernel with linear layers in 16-bit integers, which
// take half the time and memory. docs/embeddings.md says how far that moves results.
type quantizedKernel struct{ tunedKernel }

func (quantizedKernel) prepare(in *input, x []float32, width int) { in.quantized.Set(x, width) }

func (quantizedKernel) newLinear(weight, bias []float32) linear {
	q := simd.Quantize(weight, bias)
	return func(dst []float32, x *input) { q.Multiply(dst, &x.quantized) }
}
