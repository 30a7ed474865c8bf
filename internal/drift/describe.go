package drift

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
)

const (
	// mostCases is how many of the most changed cases are shown.
	mostCases = 3
	// commonShare is a change in a phrase's share that alters how alike the answers are.
	commonShare = 0.5
)

// A description says how a suite's wording has changed. It is no test of its own.
type description struct {
	phrases []result.DriftPhrase
	cases   []result.DriftCase
	ignore  string
	// variety is a clause on how far the answers differ from one another, or "".
	variety string
}

func (t *trial) describe() (d description) {
	phrases := t.changedPhrases()
	leans := t.countPhrases(phrases)
	for _, p := range phrases {
		d.phrases = append(d.phrases, p.result())
	}
	// Answers that keep closer to the usual ones than chance would have them are less strange, not more.
	direction := math.Copysign(1, t.strangeness()[0]+tie)
	for _, c := range t.mostChanged(leans, direction) {
		d.cases = append(d.cases, c.examples(leans))
		d.ignore = cmp.Or(d.ignore, c.stampPattern())
	}
	// The variety of the whole suite says nothing of a change in a few of its cases.
	if alone := len(where(t.tables, func(c *table) bool { return c.changed })); alone > 0 && 2*alone <= len(t.tables) {
		return d
	}
	// Words that many answers gained or lost make them more or less alike, which is then no news.
	if !slices.ContainsFunc(phrases, func(p *changedPhrase) bool { return math.Abs(p.now-p.then) >= commonShare }) {
		d.variety = t.variety()
	}
	if d.variety == "" && direction < 0 && len(phrases) == 0 {
		d.variety = "the answers keep closer to the usual ones than they did"
	}
	return d
}

// sentence sums the change up. suite may be "".
func (d description) sentence(suite string) string {
	var clauses, names []string
	if len(d.phrases) > 0 {
		clauses = append(clauses, phrase.Drifted(d.phrases[0]))
	}
	if d.variety != "" {
		clauses = append(clauses, d.variety)
	}
	subject := "The wording"
	if suite != "" {
		subject += " of " + suite
	}
	if len(clauses) > 0 {
		return subject + " changed: " + strings.Join(clauses, "; ") + "."
	}
	for _, c := range d.cases {
		names = append(names, c.Name)
	}
	return subject + " changed, most in " + text.Some(names, mostCases) + "."
}

// variety compares how unlike each side's answers are to one another, in the cases that have two on both.
func (t *trial) variety() string {
	var then, now spread
	for _, c := range t.tables {
		if len(c.hand) > 1 {
			then.add(c, 0, len(c.Then))
			now.add(c, len(c.Then), len(c.of))
		}
	}
	switch {
	case now.exceeds(then):
		return "the answers vary more than they did"
	case then.exceeds(now):
		return "the answers vary less than they did"
	}
	return ""
}

// A spread sums over cases the mean difference between two answers, as a share of their phrases and as a number of
// them. Words that every answer gains lower the share alone, and longer answers raise the number alone.
type spread struct{ share, number float64 }

// add takes a range of a case's outputs.
func (s *spread) add(t *table, from, to int) {
	pairs := float64((to - from) * (to - from - 1) / 2)
	for a := from; a < to; a++ {
		for b := from; b < a; b++ {
			cosine := t.cosine(int32(a), int32(b))
			sizeA, sizeB := float64(t.answers[t.of[a]].size), float64(t.answers[t.of[b]].size)
			s.share += (1 - cosine) / pairs
			s.number += (sizeA + sizeB - 2*cosine*math.Sqrt(sizeA*sizeB)) / pairs
		}
	}
}

func (s spread) exceeds(other spread) bool {
	const clearly = 1.1
	return s.share > clearly*other.share && s.number > clearly*other.number
}

// likenessTo is the mean cosine of an output to those in a range.
func (t *table) likenessTo(output, from, to int) float64 {
	var sum float64
	for other := from; other < to; other++ {
		sum += t.cosine(int32(output), int32(other))
	}
	return sum / float64(to-from)
}

// mostChanged returns the cases that are strangest, and that best show the changed phrases.
func (t *trial) mostChanged(leans map[string]float64, direction float64) (cases []*table) {
	meanLean := func(outputs []Output) (mean float64) {
		for _, output := range outputs {
			mean += leans[output.Text] / float64(len(outputs))
		}
		return mean
	}
	change := map[*table]float64{}
	for _, c := range t.tables {
		mean, scale := c.standard()
		strangeness := (c.distances[0] - mean) * scale
		if !c.changed {
			strangeness *= direction
		}
		change[c] = measure.Round(strangeness + meanLean(c.Now) - meanLean(c.Then))
	}
	// Those that show a change by themselves leave no doubt which to read.
	candidates := where(t.tables, func(c *table) bool { return c.changed })
	if len(candidates) == 0 {
		candidates = t.tables
	}
	byChange := func(a, b *table) int { return cmp.Compare(change[b], change[a]) }
	for _, c := range slices.SortedStableFunc(slices.Values(candidates), byChange) {
		if len(cases) == mostCases || len(cases) > 0 && change[c] <= 0 {
			break
		}
		cases = append(cases, c)
	}
	return cases
}

// examples returns two different answers: the most typical earlier one, and the one of this run that shows most change.
func (t *table) examples(leans map[string]float64) result.DriftCase {
	split, all := len(t.Then), len(t.of)
	lean := func(output int) float64 { return leans[t.answers[t.of[output]].shown] }
	var best [2]int
	highest := math.Inf(-1)
	for then := range split {
		typical := t.likenessTo(then, 0, split) - lean(then)
		for now := split; now < all; now++ {
			telling := t.likenessTo(now, split, all) - t.likenessTo(now, 0, split) + lean(now)
			if sum := measure.Round(typical + telling); sum > highest && t.of[then] != t.of[now] {
				best, highest = [2]int{then, now}, sum
			}
		}
	}
	return result.DriftCase{Name: t.Name, Then: t.Then[best[0]].Text, Now: t.Now[best[1]-split].Text}
}
