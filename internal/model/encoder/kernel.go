package encoder

import (
	"slices"

	"github.com/driftstat/driftstat/internal/model/simd"
)

// A kernel does the forward pass's arithmetic on the calling goroutine.
// Matrices are row-major with one row a token, and are never padded. Except in
// attend, what a row becomes must not depend on the others, even in rounding.
type kernel interface {
	// newLinear prepares a layer once, at load time. weight has a row for each
	// value of bias; the kernel may keep both, and rearrange them.
	newLinear(weight, bias []float32) linear
	// prepare makes in hold x, whose rows are width wide, for any number of
	// linears. x must not change while they use it.
	prepare(in *input, x []float32, width int)
	// attend writes one sequence's multi-head scaled dot-product attention to
	// dst. All four matrices are width wide. dst and query have the same rows,
	// which may be fewer than those of key and value.
	attend(dst, query, key, value []float32, width, heads int, scratch *buffer)
	// gelu applies the exact, erf-based GELU in place.
	gelu(x []float32)
	// addNorm adds residual to x, then normalises each row of x.
	addNorm(x, residual []float32, norm layerNorm)
}

// fastestKernel returns the portable kernel only if the processor lacks the
// assembly's instructions, or the model's sizes do not fill its registers.
func fastestKernel(c Config) kernel {
	switch {
	case !simd.Available() || c.Hidden/c.Heads%simd.Lanes != 0 || c.Intermediate%simd.Block != 0:
		return portableKernel{}
	case simd.QuantizedAvailable() && max(c.Hidden, c.Intermediate) <= simd.MaxQuantizedDepth:
		return quantizedKernel{}
	}
	return tunedKernel{}
}

// Arithmetic names how this processor runs models. Results differ by rounding from
// one name to another, so whatever keeps them for later must keep the names apart.
func Arithmetic() string {
	switch {
	case simd.QuantizedAvailable():
		return "int16"
	case simd.Available():
		return "float32"
	}
	return "portable"
}

// A linear writes x·weightᵀ + bias to dst.
type linear func(dst []float32, x *input)

// An input is what a linear reads. Each kernel uses one of the fields.
type input struct {
	floats    []float32
	quantized simd.Rows
}

// A buffer is memory that is used again and again.
type buffer []float32

// resize makes b n values long, and returns it. The values are arbitrary.
func (b *buffer) resize(n int) []float32 {
	*b = slices.Grow((*b)[:0], n)[:n]
	return *b
}
