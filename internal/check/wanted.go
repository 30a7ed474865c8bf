package check

import (
	"errors"
	"html"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/text/normal"
)

var errEmptyText = errors.New("every output holds the empty text, so this checks nothing; give the text to look for")

// A relation says how a wanted text must stand to the output, such as strings.Contains.
type relation func(output, wanted string) bool

// A wantedText is one of a check's texts, ready to be compared.
type wantedText struct {
	typed string
	// typography is set for a text of marks alone, which is looked for just as it was typed.
	typography bool
	// normalized is the text as the output is compared with it, and folded that without case.
	normalized, folded string
}

// wantedTexts prepares the texts of a check that looks for them in the output.
func wantedTexts(spec Spec) []wantedText {
	wanted := make([]wantedText, len(spec.Texts))
	for i, typed := range spec.Texts {
		w := wantedText{typed: typed, typography: normal.IsTypography(typed)}
		if spec.Plain {
			typed = normal.Plain(typed)
		}
		w.normalized = normal.Composed(typed)
		if !w.typography {
			w.normalized = normal.Lowered(normal.Text(typed))
		}
		w.folded = normal.Fold(w.normalized)
		wanted[i] = w
	}
	return wanted
}

// refuseEmpty refuses a text that every output holds.
func refuseEmpty(wanted []wantedText) error {
	for _, w := range wanted {
		if w.typed == "" {
			return errEmptyText
		}
		if w.normalized == "" {
			return errors.New("plain leaves nothing of this text, so it checks nothing; remove plain")
		}
	}
	return nil
}

// readings returns the normalised ways to read the output. A text that is in any of them is in
// the output.
//
// A ban also sees through markup, as "I **can't**" and "I can&#39;t" reach the reader as
// "I can't". A check that wants a text does so only under plain, since a program may be the reader.
func (v *view) readings(ban bool) []string {
	readings := []string{normal.Text(v.text)}
	add := func(s string) {
		s = normal.Text(s)
		if !slices.Contains(readings, s) {
			readings = append(readings, s)
		}
	}
	visible := v.text
	if strings.Contains(visible, `\`) {
		if _, err := DecodeJSON(visible, false); err == nil {
			visible = normal.Unescaped(visible)
			add(visible)
		}
	}
	if ban {
		add(normal.Unemphasized(normal.Text(html.UnescapeString(visible))))
	}
	return readings
}

// A haystack is an output in the forms in which wanted texts are looked for.
type haystack struct {
	raw      string
	heedCase bool
	// readings are from [view.readings].
	readings []reading
	// unwrapped holds the readings on one line each, once a phrase has called for that.
	unwrapped []reading
}

// A reading is a form of the output. folded is that without case, unless case is heeded.
type reading struct{ normalized, folded string }

func newHaystack(spec Spec, v *view) *haystack {
	h := &haystack{raw: v.text, heedCase: spec.heedsCase()}
	for _, s := range v.readings(spec.Bans()) {
		r := reading{normalized: normal.Lowered(s)}
		if !h.heedCase {
			r.folded = normal.Fold(r.normalized)
		}
		h.readings = append(h.readings, r)
	}
	return h
}

// has reports whether the wanted text stands in the relation to some reading of the output.
func (h *haystack) has(w wantedText, holds relation) bool {
	if w.typography {
		return holds(normal.Composed(h.raw), w.normalized)
	}
	in := func(r reading) bool {
		if h.heedCase {
			return holds(r.normalized, w.normalized)
		}
		if holds(r.folded, w.folded) {
			return true
		}
		turkish := strings.ContainsRune(w.normalized, 'ı') || strings.ContainsRune(r.normalized, 'ı')
		return turkish && holds(normal.FoldTurkish(r.normalized), normal.FoldTurkish(w.normalized))
	}
	return slices.ContainsFunc(h.readings, in) || w.isPhrase() && slices.ContainsFunc(h.onOneLine(), in)
}

func (h *haystack) onOneLine() []reading {
	if h.unwrapped != nil {
		return h.unwrapped
	}
	for _, r := range h.readings {
		if strings.ContainsAny(r.normalized, "\n\t") || strings.Contains(r.normalized, "  ") {
			h.unwrapped = append(h.unwrapped, reading{normal.OneLine(r.normalized), normal.OneLine(r.folded)})
		}
	}
	return h.unwrapped
}

// isPhrase reports whether the text has several words, which a line break or a second space may part.
func (w wantedText) isPhrase() bool {
	return strings.Contains(strings.TrimSpace(w.normalized), " ") &&
		strings.ContainsFunc(w.normalized, normal.IsAlphanumeric)
}
