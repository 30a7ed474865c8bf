package simd

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/driftstat/driftstat/internal/testenv"
)

func needAssembly(t testing.TB) {
	t.Helper()
	if !Available() {
		testenv.Missing(t, "this processor has neither AVX2 with FMA nor NEON")
	}
}

// onEveryPath runs test with each set of instructions that the processor has.
func onEveryPath(t *testing.T, test func(*testing.T)) {
	t.Helper()
	needAssembly(t)
	wide, vnni := hasAVX512, hasVNNI
	defer func() { hasAVX512, hasVNNI = wide, vnni }()
	hasAVX512, hasVNNI = false, false
	t.Run("base", test)
	if wide {
		hasAVX512 = true
		t.Run("AVX-512", test)
	}
	if wide && vnni {
		hasVNNI = true
		t.Run("VNNI", test)
	}
}

// random returns n values in [-4, 4), the same on every processor.
func random(n int) []float32 {
	rng := rand.New(rand.NewPCG(1, uint64(n)))
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(rng.IntN(1<<24)-1<<23) / (1 << 21)
	}
	return x
}

// sweep returns whole blocks of evenly spaced values.
func sweep(from, to float64) []float32 {
	x := make([]float32, 1<<17)
	for i := range x {
		x[i] = float32(from + (to-from)*float64(i)/float64(len(x)-1))
	}
	return x
}

func TestMultiplyWritesItsRowsAndNothingElse(t *testing.T) {
	needAssembly(t)
	const width, dstStride, xStride = 5 * Lanes, 5*Lanes + 5, 3*runLength + 7
	for _, depth := range []int{DepthStep, runLength, runLength + DepthStep, 3 * runLength} {
		weight, bias := random(width*depth), random(width)
		m := Pack(slices.Clone(weight), bias)
		for rows := 1; rows <= 5*tileRows+1; rows++ {
			x, got := random((rows-1)*xStride+depth), random((rows+tileRows)*dstStride)
			before := slices.Clone(got)
			m.Multiply(got, dstStride, x, xStride, rows)
			for i := range got {
				row, column, want := i/dstStride, i%dstStride, float64(before[i])
				if row < rows && column < width {
					want = float64(bias[column])
					for k := range depth {
						want += float64(x[row*xStride+k]) * float64(weight[column*depth+k])
					}
				}
				if !(math.Abs(float64(got[i])-want) < 2e-4) {
					t.Fatalf("depth %d, %d rows: (%d, %d) is %v, want %v", depth, rows, row, column, got[i], want)
				}
			}
		}
	}
}

// The digest may change with the arithmetic, but only for AVX2, AVX-512 and NEON alike.
func TestEveryTileGivesTheSameBits(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		const width = 9 * Lanes
		h := sha256.New()
		for _, depth := range []int{DepthStep, runLength + DepthStep, 6 * runLength, 13*runLength + DepthStep} {
			m := Pack(random(width*depth), random(width))
			for _, rows := range []int{1, 2, 3, 4, 5, 6, 7, 50} {
				product := random(rows * width)
				m.Multiply(product, width, random(rows*depth), depth, rows)
				if err := binary.Write(h, binary.LittleEndian, product); err != nil {
					t.Fatal(err)
				}
			}
		}
		if got, want := fmt.Sprintf("%.8x", h.Sum(nil)), "a2289f45fd6ce721"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}

func TestGELUIsAccurateToRounding(t *testing.T) { onEveryPath(t, testGELU) }

func testGELU(t *testing.T) {
	x := slices.Concat(sweep(-8, 8), sweep(-1e30, 1e30))
	got := slices.Clone(x)
	GELU(got)
	var worst float64
	for i, v := range x {
		want := float64(v) / 2 * math.Erfc(-float64(v)/math.Sqrt2)
		worst = max(worst, math.Abs(float64(got[i])-want)/max(1, want))
	}
	t.Logf("largest error: %.2g", worst)
	if !(worst < 0x1p-23) {
		t.Error("that is more than the spacing of float32 at 1")
	}
}

func TestExp2IsAccurateToRounding(t *testing.T) {
	needAssembly(t)
	x := slices.Concat(sweep(-2, 0), sweep(-200, 0), sweep(-math.MaxFloat32, 0))
	got := slices.Clone(x)
	exp2(got, &polynomials)
	var worst float64
	for i, v := range x {
		worst = max(worst, math.Abs(float64(got[i])/math.Exp2(max(float64(v), -80))-1))
	}
	t.Logf("largest relative error: %.2g", worst)
	if !(worst < 0x1p-23) {
		t.Error("that is more than the spacing of float32 at 1")
	}
}

func TestSoftmaxFindsAnExtremeInAnyColumn(t *testing.T) { onEveryPath(t, testSoftmaxExtremes) }

func testSoftmaxExtremes(t *testing.T) {
	for column := range Block {
		x := slices.Repeat([]float32{-3000}, Block)
		x[column] = -2000
		Softmax2(x, Block)
		if x[column] != 1 {
			t.Errorf("column %d: got %v", column, x)
		}
	}
}

// Damaged weights must give an error, not a plausible vector.
func TestNaNIsKept(t *testing.T) { onEveryPath(t, testNaN) }

func testNaN(t *testing.T) {
	for name, apply := range map[string]func([]float32){
		"GELU":     GELU,
		"Softmax2": func(x []float32) { Softmax2(x, Block) },
		"AddNorm":  func(x []float32) { AddNorm(x, random(Block), random(Block), random(Block), 1e-12) },
	} {
		for i := range Block {
			x := random(Block)
			x[i] = float32(math.NaN())
			if apply(x); !math.IsNaN(float64(x[i])) {
				t.Errorf("%s made %v of the NaN at %d", name, x[i], i)
			}
		}
	}
}

func TestWrongSizesPanic(t *testing.T) {
	needAssembly(t)
	m := Pack(random(Lanes*8), random(Lanes))
	for name, call := range map[string]func(){
		"no values":       func() { GELU(nil) },
		"part of a block": func() { GELU(random(Lanes)) },
		"part of a row":   func() { Softmax2(random(Block), 3*Lanes) },
		"narrow rows":     func() { Softmax2(random(Block), Lanes/2) },
		"short residual":  func() { AddNorm(random(Block), random(Lanes), random(Lanes), random(Lanes), 1) },
		"short dst":       func() { m.Multiply(random(2*Lanes-1), Lanes, random(16), 8, 2) },
		"short x":         func() { m.Multiply(random(2*Lanes), Lanes, random(15), 8, 2) },
		"odd depth":       func() { Pack(random(Lanes*3), random(Lanes)).Multiply(random(Lanes), Lanes, random(3), 3, 1) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			call()
		})
	}
}

// The digest may change with the arithmetic, but only on every processor alike.
func TestSameBitsOnEveryProcessor(t *testing.T) { onEveryPath(t, testSameBits) }

func testSameBits(t *testing.T) {
	const rows, depth, width = 14, 2*runLength + DepthStep, 96
	x := make([]float32, rows*width)
	h := sha256.New()
	for _, step := range []func(){
		func() { Pack(random(width*depth), random(width)).Multiply(x, width, random(rows*depth), depth, rows) },
		func() { AddNorm(x, random(len(x)), random(width), random(width+1), 1e-12) },
		func() { GELU(x) },
		func() { Softmax2(x, width) },
	} {
		step()
		if err := binary.Write(h, binary.LittleEndian, x); err != nil {
			t.Fatal(err)
		}
	}
	if got, want := fmt.Sprintf("%.8x", h.Sum(nil)), "626497851071e030"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func BenchmarkMultiply(b *testing.B) {
	needAssembly(b)
	for _, size := range [][3]int{{192, 384, 384}, {192, 384, 1536}, {192, 1536, 384}, {12, 32, 128}, {12, 128, 32}} {
		rows, depth, width := size[0], size[1], size[2]
		b.Run(fmt.Sprintf("%dx%dx%d", rows, depth, width), func(b *testing.B) {
			m, x, dst := Pack(random(depth*width), random(width)), random(rows*depth), random(rows*width)
			for b.Loop() {
				m.Multiply(dst, width, x, depth, rows)
			}
			b.ReportMetric(2*float64(b.N)*float64(rows*depth*width)/1e9/b.Elapsed().Seconds(), "GFLOP/s")
		})
	}
}
