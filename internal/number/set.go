package number

import (
	"slices"
	"strings"
)

// A Set holds the numbers that some texts offer.
type Set struct {
	// values holds each value and quantity. An entry is false for a value that came only with a unit.
	values map[string]bool
	// pairSides holds the 3 and the 5 of a "3,5" that may be a list. They support a 3 or a 5,
	// but not "5,3", which would be another decimal.
	pairSides map[string]bool
}

// In returns the numbers of the texts.
func In(texts ...string) Set {
	s := Set{values: map[string]bool{}, pairSides: map[string]bool{}}
	for _, text := range texts {
		prepared := prepare(text)
		for _, n := range read(prepared) {
			s.add(n)
		}
		for _, month := range monthsIn(prepared) {
			s.values[month] = true
		}
	}
	return s
}

func (s Set) add(n number) {
	for _, quantity := range n.quantities {
		s.values[quantity] = true
	}
	for _, value := range n.values {
		s.values[value] = s.values[value] || n.unit == ""
	}
	for _, part := range n.parts {
		if n.commaPair {
			s.pairSides[part] = true
		} else {
			s.values[part] = true
		}
	}
}

// has reports whether some reading of the number is in the set. If units count, it takes 30
// for "30 days" and either for the other, but neither for "30 hours".
func (s Set) has(n number, unitsCount bool) bool {
	hasValue := func(value string) bool {
		bare, found := s.values[value]
		return bare || found && (n.unit == "" || !unitsCount)
	}
	lacksValue := func(value string) bool { return !hasValue(value) }
	return slices.ContainsFunc(n.quantities, hasValue) ||
		slices.ContainsFunc(n.values, func(value string) bool { return hasValue(value) || s.pairSides[value] }) ||
		len(n.parts) > 0 && !slices.ContainsFunc(n.parts, lacksValue)
}

// An Amount is a number as a text writes it, with its unit.
type Amount struct {
	Written string
	// Kind is the same for two lengths of time, two prices and so on. It is "" for a bare number.
	Kind string
}

// Lacks returns the text's numbers, in digits or in words, that are not in the set. Each
// is given with its unit, which counts.
func (s Set) Lacks(text string) (missing []Amount) {
	for _, n := range read(prepare(text)) {
		if !n.weak && !s.has(n, true) {
			// Months convert to no number of days, but both are lengths of time.
			missing = append(missing, Amount{n.typed + n.unit, strings.Replace(n.kind, "month", "ms", 1)})
		}
	}
	return missing
}

// Unsupported returns the numbers that claim writes in digits, and that no source has in digits or
// in words, whatever its unit. Each is given once, as the claim spells it.
func Unsupported(claim string, sources ...string) (missing []string) {
	claimed := slices.DeleteFunc(read(prepare(claim)), func(n number) bool { return n.inWords })
	if len(claimed) == 0 {
		return nil
	}
	known := In(sources...)
	for _, n := range claimed {
		if !known.has(n, false) {
			missing = append(missing, n.typed)
			known.add(n)
		}
	}
	return missing
}

// Respell writes each amount of a text as the model text writes the same amount, so that
// "two weeks" becomes "14 days". A text with nothing to respell is returned as it is.
func Respell(text, model string) string {
	model = prepare(model)
	spellings := map[string]string{}
	for _, n := range slices.Backward(read(model)) {
		spellings[n.identity()] = model[n.start:n.end] + n.unit
	}
	prepared := prepare(text)
	var respelled strings.Builder
	done := 0
	for _, n := range read(prepared) {
		spelling, ok := spellings[n.identity()]
		end := n.end + len(n.unit)
		if ok && n.identity() != "" && n.start >= done && spelling != prepared[n.start:end] {
			respelled.WriteString(prepared[done:n.start])
			respelled.WriteString(spelling)
			done = end
		}
	}
	if done == 0 {
		return text
	}
	return respelled.String() + prepared[done:]
}

// identity is the same for two numbers that surely state one amount. It is "" if the number is in doubt.
func (n number) identity() string {
	switch {
	case len(n.values) != 1 || n.weak && n.unit == "":
		return ""
	case n.unit != "":
		return n.quantities[0]
	case len(n.quantities) > 0:
		return "from " + n.quantities[0] // the lower end of a range, which is written without its unit
	}
	return n.values[0]
}
