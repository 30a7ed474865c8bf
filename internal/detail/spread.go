package detail

// SpreadBars is the number of bars in a [Spread].
const SpreadBars = 20

// A Spread shows how a measure's values are distributed: the share of each
// side's in each of some equal bars from Low to High.
type Spread struct {
	Low, High       float64
	Approved, Value [SpreadBars]float32
}
