package simd

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"testing"
)

func quantizedProduct(x, weight, bias []float32) []float32 {
	depth := len(weight) / len(bias)
	var rows Rows
	rows.Set(random(3*len(x)), depth) // leftovers, which must not matter
	rows.Set(x, depth)
	size := len(x) / depth * len(bias)
	dst := make([]float32, size+tileRows*len(bias))
	Quantize(weight, bias).Multiply(dst[:size], &rows)
	if slices.ContainsFunc(dst[size:], func(v float32) bool { return v != 0 }) {
		panic("the product wrote past its rows")
	}
	return dst[:size]
}

func dot(a, b []float32) (sum float64) {
	for i := range a {
		sum += float64(a[i]) * float64(b[i])
	}
	return sum
}

func TestQuantizedProductIsWithinRounding(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		const width = 9 * Lanes
		for _, depth := range []int{Lanes, 384} {
			for rows := 1; rows <= 2*tileRows+1; rows++ {
				x, weight, bias := random(rows*depth), random(width*depth), random(width)
				for i, got := range quantizedProduct(x, weight, bias) {
					a, b := x[i/width*depth:][:depth], weight[i%width*depth:][:depth]
					want := dot(a, b) + float64(bias[i%width])
					// The error's standard deviation is at most 0.41 of these steps.
					step := math.Sqrt(dot(a, a)*dot(b, b)) / rowLength
					if !(math.Abs(float64(got)-want) < 2.5*step) {
						t.Fatalf("depth %d, %d rows: value %d is %v, want %v", depth, rows, i, got, want)
					}
				}
			}
		}
	})
}

// Parallel vectors give the largest sum, and one whose length is all in one value gives the largest integer.
func TestQuantizedProductCannotOverflow(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		for _, depth := range []int{Lanes, 3072, MaxQuantizedDepth} {
			flat, spike := slices.Repeat([]float32{1}, depth), make([]float32, depth)
			spike[depth-1] = 1
			dip := slices.Clone(spike)
			dip[0] = -2
			for _, column := range [][]float32{flat, spike, dip} {
				for _, scale := range []float32{0, 1e-12, 1, -1, -1e15} {
					x := slices.Clone(column)
					affine(x, scale, 0)
					got := quantizedProduct(x, slices.Repeat(column, 4*Lanes), make([]float32, 4*Lanes))[0]
					if want := dot(x, column); !(math.Abs(float64(got)-want) <= 0.002*math.Abs(want)) {
						t.Errorf("depth %d, scale %v: got %v, want %v", depth, scale, got, want)
					}
				}
			}
		}
	})
}

// Damaged weights must give an error, not a plausible vector.
func TestQuantizedProductKeepsWhatIsNotANumber(t *testing.T) {
	needAssembly(t)
	for _, bad := range []float64{math.NaN(), math.Inf(1)} {
		for side := range 2 {
			sides := [][]float32{random(Lanes), random(Lanes * Lanes)}
			sides[side][3] = float32(bad)
			got := float64(quantizedProduct(sides[0], sides[1], random(Lanes))[0])
			if !math.IsNaN(got) && !math.IsInf(got, 0) {
				t.Errorf("%v on side %d gave %v", bad, side, got)
			}
		}
	}
}

// The digest may change with the arithmetic, but only on every path alike.
func TestEveryQuantizedTileGivesTheSameBits(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		const depth, width = 7 * Lanes, 9 * Lanes
		h := sha256.New()
		for _, rows := range []int{1, 6, 7, 50} {
			product := quantizedProduct(random(rows*depth), random(width*depth), random(width))
			if err := binary.Write(h, binary.LittleEndian, product); err != nil {
				t.Fatal(err)
			}
		}
		if got, want := fmt.Sprintf("%.8x", h.Sum(nil)), "a85e2a91dc617215"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}

func BenchmarkQuantizedMultiply(b *testing.B) {
	needAssembly(b)
	for _, size := range [][3]int{{192, 384, 384}, {192, 384, 1536}, {192, 1536, 384}, {192, 3072, 768}} {
		rows, depth, width := size[0], size[1], size[2]
		b.Run(fmt.Sprintf("%dx%dx%d", rows, depth, width), func(b *testing.B) {
			q, dst := Quantize(random(depth*width), random(width)), random(rows*width)
			var x Rows
			x.Set(random(rows*depth), depth)
			for b.Loop() {
				q.Multiply(dst, &x)
			}
			b.ReportMetric(2*float64(b.N)*float64(rows*depth*width)/1e9/b.Elapsed().Seconds(), "Gop/s")
		})
	}
}
