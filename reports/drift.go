package reports

import (
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/reports/internal/wording"
	"github.com/driftstat/driftstat/result"
)

// How many phrases and cases of a change of wording the terminal and Markdown show.
const (
	mostPhrases = 5
	mostDrifted = 3
)

// A driftView presents the test of wording. Its Drift is nil if there was none.
type driftView struct {
	*result.Drift
	// Then and Now name the two sides, such as "approved" and "this run".
	Then, Now string
	// label names a case of a Suite, which is "" unless there are several.
	label func(suite, name string) string
}

// Shows reports whether there is a change to show.
func (d driftView) Shows() bool { return d.Drift != nil && d.Changed }

// Status is that of a change.
func (d driftView) Status() status { return statusOf(d.Verdict) }

// holds reports whether the named case is among those that changed most.
func (d driftView) holds(suite, name string) bool {
	isIt := func(c result.DriftCase) bool { return c.Suite == suite && c.Name == name }
	return d.Shows() && slices.ContainsFunc(d.Cases, isIt)
}

// sentences says how each phrase's use changed, the clearest first, or else what did.
func (d driftView) sentences() []string {
	if !d.Shows() {
		return nil
	}
	if len(d.Phrases) == 0 {
		return []string{d.Reason}
	}
	return mapped(d.Phrases, func(p result.DriftPhrase) string {
		return joined(": ", p.Suite, phrase.Sentence(phrase.Drifted(p)))
	})
}

// IgnoreAdvice introduces IgnoreKey. Both are "" unless a phrase looks like a date or an id.
func (d driftView) IgnoreAdvice() string {
	return when(d.Ignore != "", "If that is a date or an id, add this to the suite:")
}

// IgnoreKey is a line of YAML.
func (d driftView) IgnoreKey() string {
	return when(d.Ignore != "", "ignore: ['"+strings.ReplaceAll(d.Ignore, "'", "''")+"']")
}

// printNoChange says so in a line, if the test was made and found none.
func (d driftView) printNoChange(p *page) {
	if d.Drift != nil && !d.Changed {
		p.sayAny(d.Reason)
	}
}

// printChange gives the phrases and the cases, if there is a change.
func (d driftView) printChange(p *page) {
	if !d.Shows() {
		return
	}
	p.gap()
	p.line(p.paint(d.Status().Tone, "The answers changed"))
	for _, sentence := range shown(p, d.sentences(), mostPhrases) {
		p.wrap("  ", sentence)
	}
	if d.Ignore != "" {
		p.command(d.IgnoreAdvice(), d.IgnoreKey())
	}
	for _, c := range shown(p, d.Cases, mostDrifted) {
		p.gap()
		p.sayAny(d.label(c.Suite, c.Name))
		p.quote("  ", d.Then, c.Then, c.Now)
		p.quote("  ", d.Now, c.Now, c.Then)
	}
	p.gap()
}

// drift leaves the phrases to the list of findings.
func (m *markdown) drift(d driftView) {
	if !d.Shows() {
		return
	}
	if d.Ignore != "" {
		m.paragraph("%s %s", d.IgnoreAdvice(), code(d.IgnoreKey()))
	}
	for _, c := range first(d.Cases, mostDrifted) {
		m.paragraph("%s", name(d.label(c.Suite, c.Name)))
		m.block(d.thenAndNow(c, markdownText))
	}
}

// thenAndNow quotes a case's two answers, cut to about that many characters each.
func (d driftView) thenAndNow(c result.DriftCase, length int) string {
	return d.Then + ": " + wording.Excerpt(c.Then, length, c.Now) + "\n" +
		d.Now + ": " + wording.Excerpt(c.Now, length, c.Then)
}

// A phraseRow is one phrase in the HTML report. Its bars are percentages of their column.
type phraseRow struct {
	Words, Place, Then, Now string
	ThenBar, NowBar         float64
}

var places = map[result.Place]string{result.AtStart: "at the start", result.AtEnd: "at the end", result.Whole: "alone"}

// PhraseRows is for the HTML report.
func (d driftView) PhraseRows() []phraseRow {
	return mapped(first(d.Phrases, htmlChecks), func(p result.DriftPhrase) phraseRow {
		return phraseRow{
			Words: phrase.Words(p.Text), Place: joined(" ", places[p.Place], when(p.Suite != "", "in "+p.Suite)),
			Then: phrase.WholePercent(p.Approved), Now: phrase.WholePercent(p.Value),
			ThenBar: 100 * p.Approved, NowBar: 100 * p.Value,
		}
	})
}

// Pairs sets the answers of the cases that changed most side by side.
func (d driftView) Pairs() []editView {
	return mapped(first(d.Cases, htmlChecks), func(c result.DriftCase) editView {
		pair := newPairView(phrase.Capitalised(d.Then), c.Then, phrase.Capitalised(d.Now), c.Now)
		return editView{d.label(c.Suite, c.Name), pair}
	})
}

// Basis gives the evidence in the words of statistics.
func (d driftView) Basis() string {
	return "A permutation test of the answers' words, within each of " + text.Count(d.Tested, "case") +
		", gives p " + pValue(&d.PValue) + "."
}
