package golden

import (
	"math"
	"slices"
	"sort"

	"github.com/driftstat/driftstat/embed"
)

// These distances and levels are on the default embedder's scale, which runs from 0 for unrelated
// texts to 1 for equal ones. In the support example, good answers have a median similarity of 0.87
// and 98% reach 0.72, while non-answers on the topic lie between 0.40 and 0.67.
const (
	// An output is an outlier if it lies strayGap below the median and is rare, or farGap
	// below it however common, or refusalGap below it and declines to answer.
	strayGap   = 0.25
	farGap     = 0.4
	refusalGap = 0.15
	rareShare  = 0.05

	// A threshold lies at least rewordingRoom below the median, though that room does not take it below
	// answerLevel. It always leaves leastRoom.
	rewordingRoom = 0.2
	answerLevel   = 0.7
	leastRoom     = 0.05

	// foreignLevel is what unrelated texts may reach in a language that the embedder was not made for.
	foreignLevel = 0.7
)

// nonAnswerLevel returns the highest similarity to the case's goldens that shows nothing, or -Inf if none is known.
func (m *measurement) nonAnswerLevel(junk *nonAnswers) float64 {
	stock := junk.score(stockFillers, junk.fillers, *m)
	if !m.review.Refusal {
		stock = append(stock, junk.score(stockRefusals, junk.refusals, *m)...)
	}
	level := math.Inf(-1)
	for _, s := range stock {
		level = max(level, s.Score)
	}
	return level
}

// setOutliersAside takes from the scored outputs those that are far less like the golden than
// the rest. One refusal that passed the other checks would otherwise set a threshold that passes all refusals.
// Beside a written golden they are always fewer than half.
func (m *measurement) setOutliersAside(junk *nonAnswers) {
	all := m.scored
	if len(all) == 0 {
		return
	}
	median := all[len(all)/2].Score
	below := func(level float64) int {
		return sort.Search(len(all), func(i int) bool { return all[i].Score >= level })
	}
	// Where good outputs are widely spread, a gap must be wide beside that spread too.
	gap := func(least float64) float64 { return max(junk.distance(least), 3*robustDeviation(all, median)) }

	count := below(median - gap(farGap))
	if strays := below(median - gap(strayGap)); float64(strays) <= max(1, rareShare*float64(len(all))) {
		count = strays
	}
	// A large camp of them widens that spread, but leaves a void above itself.
	for i := range below(median - junk.distance(farGap)) {
		if all[i+1].Score-all[i].Score >= junk.distance(strayGap) {
			count = max(count, i+1)
		}
	}
	for _, level := range []float64{m.nonAnswerLevel(junk) + junk.distance(leastRoom), junk.level(FarMiss)} {
		if level < median-junk.distance(refusalGap) {
			count = max(count, below(level))
		}
	}
	for _, s := range all[:below(median-junk.distance(refusalGap))] {
		if !m.review.Refusal && refusalWords().MatchString(s.Text) {
			count = max(count, below(s.Score+junk.distance(leastRoom)))
		}
	}
	count = min(count, (len(all)-1)/2)
	// Many answers to an open question are no nearer to an adopted golden than a refusal is. Failing
	// them lowers the approved rate, where passing them would pass refusals too.
	far := below(m.nonAnswerLevel(junk) + junk.distance(leastRoom))
	if m.Adopted != "" && 4*far <= 3*len(all) {
		count = max(count, far)
	}
	m.review.Outliers, m.scored = all[:count], all[count:]
}

// robustDeviation estimates the standard deviation from the median absolute one, which outliers do not move.
func robustDeviation(scored []Scored, median float64) float64 {
	const normalScale = 1.4826
	distances := make([]float64, len(scored))
	for i, s := range scored {
		distances[i] = math.Abs(s.Score - median)
	}
	slices.Sort(distances)
	return normalScale * distances[(len(distances)-1)/2]
}

// ceiling returns the highest threshold that leaves room for rewording. Sixty equal outputs
// say nothing of how far another good wording may lie.
func (m *measurement) ceiling(junk *nonAnswers) float64 {
	median := m.scored[len(m.scored)/2].Score
	least := max(junk.level(answerLevel), m.nonAnswerLevel(junk)+junk.distance(leastRoom))
	if m.foreign {
		least = max(least, foreignLevel+leastRoom)
	}
	ceiling := min(median-junk.distance(leastRoom), max(median-junk.distance(rewordingRoom), least))
	return math.Ceil(max(ceiling, junk.level(FarMiss))*1e3) / 1e3
}

// least returns the case's [Case.Least]: a level that still fails non-answers. The task's threshold says
// nothing of a golden in a language that the embedder was not made for.
func (m *measurement) least(junk *nonAnswers) float64 {
	const fewSamples = 10
	if len(m.scored)+m.Outliers >= fewSamples || m.foreign {
		return 0
	}
	least := max(m.nonAnswerLevel(junk), junk.base) + junk.distance(leastRoom)
	if m.Adopted == "" && !m.review.Refusal {
		least = max(least, junk.level(FarMiss))
	}
	return math.Ceil(least*1e3) / 1e3
}

// hasForeignGolden reports whether a golden is in a language that the embedder was not made for.
func (m *measurement) hasForeignGolden(embedder embed.Embedder) bool {
	return slices.ContainsFunc(m.goldens, func(g string) bool { return embed.CoverageOf(embedder, g).Foreign })
}
