package check

import (
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/number"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/text/normal"
)

func compileNotEmpty(Spec, Env) (test, error) {
	return simple("hold something", func(v *view) finding {
		switch value := v.value.(type) {
		case []any:
			return finding{holds: len(value) > 0}
		case object:
			return finding{holds: len(value) > 0}
		}
		return finding{holds: !text.Blank(v.text)}
	})
}

// standsWhole reports whether output[start:end] counts as found by the spec. A wanted 30 is not
// found in 300, while a ban is safer for finding too much.
func standsWhole(spec Spec, output string, start, end int) bool {
	switch {
	case spec.wholeWord() && (normal.SplitsWord(output, start) || normal.SplitsWord(output, end)):
		return false
	case spec.wholeWord(), spec.WholeWord == nil && !spec.Bans():
		return !number.Cuts(output, start, end)
	}
	return true
}

// containment returns what it takes for an output to contain one of the spec's texts.
func containment(spec Spec) relation {
	return func(output, wanted string) bool {
		for from := 0; from < len(output); {
			found := strings.Index(output[from:], wanted)
			if found < 0 {
				return false
			}
			start := from + found
			if standsWhole(spec, output, start, start+len(wanted)) {
				return true
			}
			from = start + 1
		}
		return false
	}
}

const insideLongerNumber = ", which has it only within a longer number (whole_word: false allows that)"

// search makes a test that looks for each of the spec's texts, and lets enough
// decide from those that are there and those that are not.
func search(spec Spec, quantity string, enough func(present, absent int) bool) (test, error) {
	wanted := wantedTexts(spec)
	if err := refuseEmpty(wanted); err != nil {
		return test{}, err
	}
	contains := containment(spec)
	return simple("contain "+quantity+quoteAll(spec.Texts), func(v *view) finding {
		output := newHaystack(spec, v)
		var present, absent []string
		for _, w := range wanted {
			if output.has(w, contains) {
				present = append(present, w.typed)
			} else {
				absent = append(absent, w.typed)
			}
		}
		found := finding{holds: enough(len(present), len(absent))}
		if found.holds == spec.Not && len(present) > 0 && len(absent) > 0 {
			found.got = v.shown() + ", which has " + quoteAll(present) + " and lacks " + quoteAll(absent)
		} else if !found.holds && len(wanted) == 1 && spec.WholeWord == nil && !spec.Bans() &&
			output.has(wanted[0], strings.Contains) {
			found.got = v.shown() + insideLongerNumber
		}
		return found
	})
}

func compileContainsAll(spec Spec, _ Env) (test, error) {
	quantity := "all of "
	if len(spec.Texts) == 1 {
		quantity = ""
	}
	return search(spec, quantity, func(_, absent int) bool { return absent == 0 })
}

func compileContainsAny(spec Spec, _ Env) (test, error) {
	return search(spec, "any of ", func(present, _ int) bool { return present > 0 })
}

func compileContainsNone(spec Spec, _ Env) (test, error) {
	return search(spec, "none of ", func(present, _ int) bool { return present == 0 })
}

func compileStartsWith(spec Spec, _ Env) (test, error) {
	startsWith := func(output, wanted string) bool {
		return strings.HasPrefix(output, wanted) && standsWhole(spec, output, 0, len(wanted))
	}
	return edge(spec, "start with ", startsWith, (*view).shown)
}

func compileEndsWith(spec Spec, _ Env) (test, error) {
	endsWith := func(output, wanted string) bool {
		before, ok := strings.CutSuffix(output, wanted)
		return ok && standsWhole(spec, output, len(before), len(output))
	}
	return edge(spec, "end with ", endsWith, func(v *view) string {
		const shown = 60
		if runes := []rune(v.text); len(runes) > shown {
			return text.Quote("…" + string(runes[len(runes)-shown:]))
		}
		return v.shown()
	})
}

// edge makes a test of one end of the output, with or without its outer spaces.
func edge(spec Spec, verb string, atEdge relation, show func(*view) string) (test, error) {
	wanted := wantedTexts(spec)
	if err := refuseEmpty(wanted); err != nil {
		return test{}, err
	}
	holds := func(output, wanted string) bool { return atEdge(output, wanted) || atEdge(text.Trim(output), wanted) }
	return simple(verb+text.Quote(spec.Texts[0]), func(v *view) finding {
		return finding{holds: newHaystack(spec, v).has(wanted[0], holds), got: show(v)}
	})
}

func sameApartFromSpaces(output, wanted string) bool { return text.Trim(output) == text.Trim(wanted) }

func compileOneOf(spec Spec, _ Env) (test, error) {
	wanted := wantedTexts(spec)
	return simple("be one of "+quoteAll(spec.Texts), func(v *view) finding {
		output := newHaystack(spec, v)
		return finding{holds: slices.ContainsFunc(wanted, func(w wantedText) bool {
			asJSON := w.typed
			if !spec.heedsCase() {
				asJSON = w.folded
			}
			if same, isJSON := v.sameJSON(asJSON); isJSON {
				return same
			}
			return output.has(w, sameApartFromSpaces)
		})}
	})
}

// compileEquals is exact apart from how accents are encoded, unless the check is plain.
func compileEquals(spec Spec, _ Env) (test, error) {
	form := normal.Composed
	if spec.Plain {
		form = normal.Text
	}
	typed := spec.Texts[0]
	wanted := form(typed)
	if spec.Plain {
		wanted = form(normal.Plain(typed))
	}
	return simple("be "+text.Quote(typed), func(v *view) finding {
		if same, isJSON := v.sameJSON(typed); isJSON {
			return finding{holds: same}
		}
		output := form(v.text)
		switch {
		case output == wanted, !spec.heedsCase() && sameApartFromCase(output, wanted):
			return finding{holds: true}
		case sameApartFromCase(strings.TrimSpace(output), strings.TrimSpace(wanted)):
			return finding{got: v.shown() + ", which differs only in case or outer spaces"}
		case normal.Text(normal.Plain(output)) == normal.Text(normal.Plain(wanted)):
			return finding{got: v.shown() + ", which plain: true would accept"}
		}
		return finding{}
	})
}

func sameApartFromCase(a, b string) bool {
	return normal.Fold(a) == normal.Fold(b) || normal.FoldTurkish(a) == normal.FoldTurkish(b)
}
