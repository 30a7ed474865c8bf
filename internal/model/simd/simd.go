// Package simd is the encoder's arithmetic in assembly, for amd64 with AVX2
// and FMA, and for arm64. It uses AVX-512 where there is that too. Call
// nothing in it unless [Available].
//
// All versions do the same operations in the same order, so they give the
// same bits. What a row becomes never depends on the other rows.
//
// The assembly checks nothing. The exported functions panic on sizes that
// would take it out of bounds.
package simd

import (
	"math"
	"slices"
)

const (
	// Lanes is the number of columns that are worked on at once.
	Lanes = 16
	// Block is the number of values that pass through a polynomial at once.
	Block = 32
)

// UsesAVX512 reports whether the package uses AVX-512.
func UsesAVX512() bool { return hasAVX512 }

// SuspendAVX512 lets a benchmark time the AVX2 code on a processor that has more.
// Nothing else may use the package while it, or resume, is called.
func SuspendAVX512() (resume func()) {
	had := hasAVX512
	hasAVX512 = false
	return func() { hasAVX512 = had }
}

// GELU applies the erf-based GELU to whole blocks, in place.
func GELU(x []float32) {
	checkMultiple(len(x), Block)
	if hasAVX512 {
		wideGELU(x, &polynomials)
		return
	}
	gelu(x, &polynomials)
}

// Softmax2 replaces each row by its powers of two, divided by their sum. x must
// be whole blocks, and width a multiple of [Lanes].
func Softmax2(x []float32, width int) {
	checkMultiple(len(x), Block)
	checkMultiple(width, Lanes)
	checkMultiple(len(x), width)
	if hasAVX512 {
		wideSoftmax2(x, width, &polynomials)
		return
	}
	for row := range slices.Chunk(x, width) {
		affine(row, 1, -largest(row))
	}
	exp2(x, &polynomials)
	for row := range slices.Chunk(x, width) {
		affine(row, 1/sum(row), 0)
	}
}

// AddNorm adds residual to x, then applies layer normalisation to each row. A
// row is as long as scale, which must be a multiple of [Lanes].
func AddNorm(x, residual, scale, shift []float32, epsilon float64) {
	width := len(scale)
	checkMultiple(width, Lanes)
	checkMultiple(len(x), width)
	for at := 0; at < len(x); at += width {
		row := x[at:][:width]
		add(row, residual[at:][:width])
		affine(row, 1, -sum(row)/float32(width))
		variance := float64(sumSquares(row)) / float64(width)
		affine(row, float32(1/math.Sqrt(variance+epsilon)), 0)
		multiplyAdd(row, scale, shift[:width])
	}
}

func checkMultiple(n, of int) {
	if n <= 0 || n%of != 0 {
		panic("simd: a size is not a whole number of steps")
	}
}
