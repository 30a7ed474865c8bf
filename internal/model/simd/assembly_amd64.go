package simd

import "golang.org/x/sys/cpu"

var (
	// hasAVX512 reports whether the wide functions can run.
	hasAVX512 = cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW
	hasVNNI   = cpu.X86.HasAVX512VNNI
)

// wideTile works as tile does, on two panels that lie panelStride values apart,
// but sums at most one run. It writes x·panels + bias to dst, or if bias is nil
// adds x·panels to dst.
//
//go:noescape
func wideTile(dst *float32, dstStride int, x *float32, xStride int, panels *float32, panelStride int,
	bias *float32, rows, depth int)

// wideGELU takes one or more blocks.
//
//go:noescape
func wideGELU(x []float32, c *constants)

// wideSoftmax2 takes one or more rows, whose width is a multiple of Lanes.
//
//go:noescape
func wideSoftmax2(x []float32, width int, c *constants)

// transpose writes a square of Lanes by Lanes values, times scale, to a panel.
// Each row of x becomes a column.
//
//go:noescape
func transpose(panel, x *float32, xStride int, scale float32)

// round writes the integers nearest to x·scale. The length of x is a positive multiple of Lanes.
//
//go:noescape
func round(dst *pair, x []float32, scale float32)

// quantizedTile works on one panel with AVX2, and the other two on four with AVX-512.

//go:noescape
func quantizedTile(job *tileJob)

//go:noescape
func quantizedWideTile(job *tileJob)

//go:noescape
func quantizedVNNITile(job *tileJob)
