package simd

import (
	"math"
	"runtime"
	"slices"
)

// A quantized product rounds each row of its left side, and each column of its
// right side, to 16-bit integers. That doubles the multiplications that one
// instruction does. The sums are exact, so their order does not matter.
//
// Each row is first scaled to the Euclidean length rowLength, so none of its values
// passes 16 bits. Each column is scaled to columnLength, or less if a value would.
// By the Cauchy–Schwarz inequality, no sum of products then passes 32 bits.
const (
	largestInteger = 32_000
	rowLength      = largestInteger
	columnLength   = 2 * largestInteger
	// MaxQuantizedDepth bounds what rounding can add to a length: √depth / 2.
	MaxQuantizedDepth = 1 << 16
)

// QuantizedAvailable reports whether this processor can run [Rows] and [Quantized].
// NEON multiplies no more 16-bit integers in one instruction than floats, so it has no such code.
func QuantizedAvailable() bool { return runtime.GOARCH == "amd64" && Available() }

// A pair is two neighbours of a row or column, which the processor multiplies together.
type pair [2]int16

// length returns the Euclidean length of x, which is never 0. A NaN or an
// infinity in x stays in it, and reaches the product through the unit.
func length(x []float32) float64 {
	const leastSquares = 1e-30 // stands in for squares that are too small for float32
	return math.Sqrt(float64(sumSquares(x)) + leastSquares)
}

// quantize rounds x into dst, in steps of unit, and returns the unit.
func quantize(dst []pair, x []float32, unit float64) float32 {
	_ = dst[len(x)/2-1]
	round(&dst[0], x, float32(1/unit))
	return float32(unit)
}

// largestMagnitude changes x while it runs.
func largestMagnitude(x []float32) float64 {
	highest := largest(x)
	affine(x, -1, 0)
	defer affine(x, -1, 0)
	return float64(max(highest, largest(x)))
}

// Rows is the left-hand side of a quantized product. The zero value is ready for Set.
type Rows struct {
	pairs []pair    // row by row, with arbitrary rows added to fill the last tile
	units []float32 // for each row
	depth int
}

// Set makes r hold x, whose rows have depth values, a multiple of [Lanes]. It reuses r's memory.
func (r *Rows) Set(x []float32, depth int) {
	checkMultiple(depth, Lanes)
	checkMultiple(len(x), depth)
	rows := len(x) / depth
	size := (rows + tileRows - 1) * depth / 2
	r.pairs, r.units, r.depth = slices.Grow(r.pairs[:0], size)[:size], r.units[:0], depth
	for i := range rows {
		row := x[i*depth:][:depth]
		r.units = append(r.units, quantize(r.pairs[i*depth/2:], row, length(row)/rowLength))
	}
}

// A Quantized is the right-hand side of a quantized product.
type Quantized struct {
	pairs       []pair    // packed as a Matrix is, with a pair in place of each value
	units, bias []float32 // for each column
	depth       int
}

// Quantize rounds weight, which holds one column after another. The number of columns,
// which is the length of bias, and the depth must be multiples of [Lanes].
func Quantize(weight, bias []float32) *Quantized {
	depth := len(weight) / len(bias)
	checkMultiple(len(bias), Lanes)
	checkMultiple(depth, Lanes)
	if depth > MaxQuantizedDepth {
		panic("simd: a quantized sum could overflow")
	}
	q := &Quantized{pairs: make([]pair, len(weight)/2), units: make([]float32, len(bias)), bias: bias, depth: depth}
	column := make([]pair, depth/2)
	for c := range bias {
		values := weight[c*depth:][:depth]
		q.units[c] = quantize(column, values, max(length(values)/columnLength, largestMagnitude(values)/largestInteger))
		panel := q.pairs[c/Lanes*Lanes*len(column)+c%Lanes:]
		for i, p := range column {
			panel[i*Lanes] = p
		}
	}
	return q
}

// A tileJob is the arguments of the assembly, which writes 1 to tileRows rows of
// sum·columnUnit·rowUnit + bias to dst. It reads tileRows rows of x regardless.
type tileJob struct {
	dst       *float32
	dstStride int
	rows      int

	x, panels *pair
	pairs     int // in a row of x, and in a column

	rowUnits, columnUnits, bias *float32

	// For each pair, the tile prefetches at fetch and moves it on by fetchBytes.
	fetch      *pair
	fetchBytes int
}

// Multiply writes x·q + bias to dst.
func (q *Quantized) Multiply(dst []float32, x *Rows) {
	width := len(q.bias)
	if x.depth != q.depth || len(dst) != len(x.units)*width {
		panic("simd: the sizes of a product do not agree")
	}
	for column := 0; column < width; {
		columns := Lanes
		if hasAVX512 && width-column >= 4*Lanes {
			columns = 4 * Lanes
		}
		q.multiplyColumns(dst, x, column, columns)
		column += columns
	}
}

// multiplyColumns takes all rows of x past one panel, or past four.
func (q *Quantized) multiplyColumns(dst []float32, x *Rows, first, columns int) {
	const cacheLine, pairBytes = 64, 4
	rows, pairs, width := len(x.units), q.depth/2, len(q.bias)
	tiles := (rows + tileRows - 1) / tileRows
	// A model's weights outgrow the caches, so the tiles share the fetching of the next panels.
	fetchPairs := min(cacheLine/pairBytes, (columns+tiles-1)/tiles)
	job := tileJob{
		dstStride: width, panels: &q.pairs[first*pairs], pairs: pairs,
		columnUnits: &q.units[first], bias: &q.bias[first], fetchBytes: fetchPairs * pairBytes,
	}
	for i := range tiles {
		row := i * tileRows
		job.dst, job.rows = &dst[row*width+first], min(tileRows, rows-row)
		job.x, job.rowUnits = &x.pairs[row*pairs], &x.units[row]
		job.fetch = &q.pairs[min((first+columns+i*fetchPairs)*pairs, len(q.pairs)-1)]
		switch {
		case columns == Lanes:
			quantizedTile(&job)
		case hasVNNI:
			quantizedVNNITile(&job)
		default:
			quantizedWideTile(&job)
		}
	}
}
