package simd

import "runtime"

// DepthStep divides the number of rows of every [Matrix].
const DepthStep = 4

// tileRows by Lanes sums fill twelve of AVX2's sixteen registers, which is
// enough to keep two FMA units busy.
const tileRows = 6

// runLength, a power of two, is how many products are summed before they join
// the total. One long sum would have twice the rounding error, and would move
// cosines too far from the portable kernel's.
const runLength = 128

// A Matrix is the right-hand side of a product. It is packed as panels of
// [Lanes] columns, each row by row, in the order in which it is read.
type Matrix struct {
	Values []float32
	// Depth is the number of rows, a multiple of [DepthStep].
	Depth int
	// Bias has a value for each column; their number is a multiple of [Lanes].
	Bias []float32
}

// Pack rearranges weight, which holds one column after another, in place.
func Pack(weight, bias []float32) Matrix {
	m := Matrix{Values: weight, Depth: len(weight) / len(bias), Bias: bias}
	columns := make([]float32, Lanes*m.Depth)
	for first := 0; first < len(bias); first += Lanes {
		copy(columns, weight[first*m.Depth:])
		m.setPanel(first, columns, m.Depth, Lanes, 1)
	}
	return m
}

// SetColumns sets the first count columns to the rows of x, times scale.
func (m Matrix) SetColumns(x []float32, xStride, count int, scale float32) {
	for first := 0; first < count; first += Lanes {
		m.setPanel(first, x[first*xStride:], xStride, min(Lanes, count-first), scale)
	}
}

// setPanel is SetColumns for the panel that starts at the given column.
func (m Matrix) setPanel(first int, x []float32, xStride, count int, scale float32) {
	panel := m.Values[first*m.Depth:][:Lanes*m.Depth]
	if runtime.GOARCH == "amd64" && count == Lanes && m.Depth%Lanes == 0 {
		_ = x[(Lanes-1)*xStride+m.Depth-1]
		for row := 0; row < m.Depth; row += Lanes {
			transpose(&panel[row*Lanes], &x[row], xStride, scale)
		}
		return
	}
	for column := range count {
		for row, v := range x[column*xStride:][:m.Depth] {
			panel[row*Lanes+column] = v * scale
		}
	}
}

// SetRow sets a row to values.
func (m Matrix) SetRow(row int, values []float32) {
	for first := 0; first < len(values); first += Lanes {
		part := [Lanes]float32(values[first:]) // an array is copied without a call
		*(*[Lanes]float32)(m.Values[first*m.Depth+row*Lanes:]) = part
	}
}

// Multiply writes x·m + bias to the first rows of dst. A stride is the distance
// from the start of one row to the next.
func (m Matrix) Multiply(dst []float32, dstStride int, x []float32, xStride, rows int) {
	width, panelSize := len(m.Bias), Lanes*m.Depth
	checkMultiple(width, Lanes)
	checkMultiple(m.Depth, DepthStep)
	_, _, _ = m.Values[width*m.Depth-1], dst[(rows-1)*dstStride+width-1], x[(rows-1)*xStride+m.Depth-1]

	first := 0
	for ; hasAVX512 && first+2*Lanes <= width; first += 2 * Lanes {
		m.multiplyWide(dst, dstStride, x, xStride, rows, first)
	}
	for column := first; column < width; column += Lanes {
		// A model's weights outgrow the caches, so the first tiles of a panel
		// each fetch a part of the next.
		panel := column * m.Depth
		ahead := panel + panelSize
		end := min(ahead+panelSize, len(m.Values))
		for row := 0; row < rows; row += tileRows {
			fetch := panel
			if ahead < end {
				fetch = ahead
				ahead += panelSize / DepthStep
			}
			tile(&dst[row*dstStride+column], dstStride, &x[row*xStride], xStride,
				&m.Values[panel], &m.Bias[column], &m.Values[fetch], min(tileRows, rows-row), m.Depth)
		}
	}
}

// multiplyWide is Multiply with AVX-512, for the two panels from the given
// column. Each value is summed in tile's order, so it has the same bits.
func (m Matrix) multiplyWide(dst []float32, dstStride int, x []float32, xStride, rows, column int) {
	bias := &m.Bias[column]
	for run := 0; run < m.Depth; run += runLength {
		panels, depth := &m.Values[column*m.Depth+run*Lanes], min(runLength, m.Depth-run)
		for row := 0; row < rows; row += tileRows {
			wideTile(&dst[row*dstStride+column], dstStride, &x[row*xStride+run], xStride,
				panels, Lanes*m.Depth, bias, min(tileRows, rows-row), depth)
		}
		bias = nil
	}
}
