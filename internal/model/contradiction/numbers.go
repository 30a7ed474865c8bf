package contradiction

import (
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/number"
)

func changedNumber(m match, was, now number.Amount) Finding {
	return Finding{
		Score: 1, Reference: m.reference, Output: m.output, ReferenceNumber: was.Written, OutputNumber: now.Written,
	}
}

// CompareNumbers finds a changed number with no model, and in any language: each text has
// one of the same kind that the other lacks.
func CompareNumbers(p Pair) Finding {
	lost, gained := number.In(p.Output).Lacks(p.Reference), number.In(p.Reference).Lacks(p.Output)
	if was, now, ok := ofOneKind(lost, gained); ok {
		return changedNumber(match{reference: p.Reference, output: p.Output}, was, now)
	}
	return Finding{}
}

// ofOneKind returns the first amounts of the two lists that count the same kind of thing.
func ofOneKind(lost, gained []number.Amount) (was, now number.Amount, ok bool) {
	firstOfKind := map[string]number.Amount{}
	for _, amount := range slices.Backward(gained) {
		firstOfKind[amount.Kind] = amount
	}
	for _, was := range lost {
		if now, ok := firstOfKind[was.Kind]; ok {
			return was, now, true
		}
	}
	return was, now, false
}

// findChangedNumber sets the finding if each sentence has a number that the other
// whole text lacks. A number that was only added, dropped or moved is no change.
func (c *comparison) findChangedNumber(m match) bool {
	was := c.output.numbers.Lacks(m.reference)
	now := c.reference.numbers.Lacks(m.output)
	if len(was) == 0 || len(now) == 0 {
		return false
	}
	c.finding = changedNumber(m, was[0], now[0])
	return true
}

// isTerse reports whether a sentence is like "Window: 45 days" or a table's row, which
// have too few words for the embedder to find their partner.
func isTerse(sentence string) bool {
	const mostWords = 6
	return len(strings.Fields(strings.ReplaceAll(sentence, "|", " "))) <= mostWords
}

// findChangedTerseNumber pairs a terse sentence by the kind of its number instead.
func (c *comparison) findChangedTerseNumber() bool {
	outputs := c.output.ownSentences()
	gained := make([][]number.Amount, len(outputs))
	for i, sentence := range outputs {
		gained[i] = c.reference.numbers.Lacks(sentence)
	}
	for _, reference := range c.reference.ownSentences() {
		lost := c.output.numbers.Lacks(reference)
		for i := 0; i < len(outputs) && len(lost) > 0; i++ {
			was, now, ok := ofOneKind(lost, gained[i])
			if ok && (isTerse(reference) || isTerse(outputs[i])) {
				c.finding = changedNumber(match{reference: reference, output: outputs[i]}, was, now)
				return true
			}
		}
	}
	return false
}
