package detail

// SpreadBars is the number of bars in a [Spread].
const SpreadBars = 20

// A Spread shows how a measure's values are distributed: the share of each
// side's in each of some equal bars from Low to High.
type Spread struct {
	Low, High       float64
	Approved, Value [SpreadBars]float32
}

// Bar returns the index of the bar that holds x, or of the nearest.
func (s *Spread) Bar(x float64) int {
	if s.High <= s.Low {
		return SpreadBars / 2
	}
	return int(max(0, min(SpreadBars-1, SpreadBars*(x-s.Low)/(s.High-s.Low))))
}
