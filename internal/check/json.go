package check

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/number"
	"github.com/driftstat/driftstat/internal/text/normal"
)

func compileIsJSON(spec Spec, _ Env) (test, error) {
	return simple("be JSON", func(v *view) finding {
		if _, isText := v.value.(string); v.decoded && !isText {
			return finding{holds: true}
		}
		if _, err := DecodeJSON(v.text, spec.Strict); err != nil {
			return finding{got: notJSON(v.text, err)}
		}
		return finding{holds: true}
	})
}

func compileRequiredKeys(spec Spec, _ Env) (test, error) {
	if slices.Contains(spec.Texts, "") {
		return test{}, errors.New("a key is empty; name it or remove it")
	}
	paths := make([]path, len(spec.Texts))
	for i, key := range spec.Texts {
		var err error
		paths[i], err = parsePath(key)
		if err != nil {
			paths[i] = path{key}
		}
	}
	return simple("have the keys "+quoteAll(spec.Texts), func(v *view) finding {
		entries, ok := v.value.(object)
		if !ok {
			return unfit("%s, which is not an object", v.shown())
		}
		var missing []string
		for i, key := range spec.Texts {
			_, literal := entries[normal.Composed(key)]
			if _, problem := paths[i].follow(entries); !literal && problem != "" {
				missing = append(missing, key)
			}
		}
		if len(missing) > 0 {
			return finding{got: showKeys(entries) + ", which lacks " + quoteAll(missing)}
		}
		return finding{holds: true}
	})
}

// sameJSON compares a field that is not a string with the JSON that typed
// spells, so that 1.0 is 1. isJSON is false if the view holds a text.
func (v *view) sameJSON(typed string) (same, isJSON bool) {
	if _, isText := v.value.(string); isText || !v.decoded {
		return false, false
	}
	if strings.EqualFold(typed, "true") || strings.EqualFold(typed, "false") {
		typed = strings.ToLower(typed)
	}
	wanted, err := decodeWhole(typed)
	return err == nil && canonicalJSON(wanted) == canonicalJSON(v.value), true
}

// canonicalJSON gives equal values the same text, whatever their key order and
// the spelling of their numbers.
func canonicalJSON(value any) string { return encodeJSON(withCanonicalNumbers(value)) }

func withCanonicalNumbers(value any) any {
	switch value := value.(type) {
	case json.Number:
		return json.Number(number.Canonical(string(value), 0))
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = withCanonicalNumbers(item)
		}
		return items
	case object:
		entries := make(object, len(value))
		for key, item := range value {
			entries[key] = withCanonicalNumbers(item)
		}
		return entries
	}
	return value
}

func compileRange(spec Spec, _ Env) (test, error) {
	if spec.Min != nil && spec.Max != nil && *spec.Min > *spec.Max {
		return test{}, errors.New("min is above max, so no number fits; swap them")
	}
	return simple("be "+spec.boundsInWords(formatNumber), func(v *view) finding {
		typed, ok := v.value.(json.Number)
		if !ok {
			return unfit("%s, which is not a number", v.shown())
		}
		x, _ := typed.Float64() // too large a number is infinite, which compares rightly
		return finding{holds: spec.admits(x)}
	})
}
