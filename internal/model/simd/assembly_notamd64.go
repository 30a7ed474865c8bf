//go:build !amd64

package simd

var hasAVX512, hasVNNI bool

const onlyAMD64 = "simd: this assembly is for amd64 only"

func wideTile(_ *float32, _ int, _ *float32, _ int, _ *float32, _ int, _ *float32, _, _ int) {
	panic(onlyAMD64)
}

func wideGELU([]float32, *constants)            { panic(onlyAMD64) }
func wideSoftmax2([]float32, int, *constants)   { panic(onlyAMD64) }
func transpose(_, _ *float32, _ int, _ float32) { panic(onlyAMD64) }
func round(*pair, []float32, float32)           { panic(onlyAMD64) }
func quantizedTile(*tileJob)                    { panic(onlyAMD64) }
func quantizedWideTile(*tileJob)                { panic(onlyAMD64) }
func quantizedVNNITile(*tileJob)                { panic(onlyAMD64) }
