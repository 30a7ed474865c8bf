package check

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// A Survey is what a case's good outputs show of the fields of its JSON goldens.
type Survey struct {
	// Varying names the fields that differ from sample to sample, as ids do, in order.
	Varying []string
	// Prose has the wordings of each field that is compared by similarity, by its path.
	Prose map[string]*Wordings
}

// Wordings are one prose field's texts in the goldens and in the outputs.
type Wordings struct{ Goldens, Outputs []string }

// SurveyFields looks at the fields that a golden_fields check compares. It passes over outputs that lack them.
func SurveyFields(spec Spec, goldens, outputs []string) Survey {
	var values []any
	for _, output := range outputs {
		if value, err := GoldenValue(spec, output); err == nil {
			values = append(values, value)
		}
	}
	s := Survey{Prose: map[string]*Wordings{}}
	for _, goldenText := range goldens {
		if wanted, err := GoldenValue(spec, goldenText); err == nil {
			s.visit(spec.Field, wanted, values)
		}
	}
	slices.Sort(s.Varying)
	s.Varying = slices.Compact(s.Varying)
	return s
}

func (s *Survey) visit(path string, wanted any, values []any) {
	values = slices.DeleteFunc(slices.Clone(values), func(value any) bool { return typeOf(value) != typeOf(wanted) })
	if varies(wanted, values) {
		s.Varying = append(s.Varying, path)
		return
	}
	switch wanted := wanted.(type) {
	case object:
		for key, child := range wanted {
			var children []any
			for _, value := range values {
				if found, ok := value.(object)[key]; ok {
					children = append(children, found)
				}
			}
			s.visit(keyPath(path, key), child, children)
		}
	case []any:
		for i, child := range wanted {
			var children []any
			for _, value := range values {
				if items := value.([]any); len(items) == len(wanted) {
					children = append(children, items[i])
				}
			}
			s.visit(fmt.Sprintf("%s[%d]", path, i), child, children)
		}
	case string:
		if isProse(wanted) && len(values) > 0 {
			s.addProse(path, wanted, values)
		}
	}
}

func (s *Survey) addProse(path, wanted string, values []any) {
	if s.Prose[path] == nil {
		s.Prose[path] = &Wordings{}
		for _, value := range values {
			s.Prose[path].Outputs = append(s.Prose[path].Outputs, value.(string))
		}
	}
	s.Prose[path].Goldens = append(s.Prose[path].Goldens, wanted)
}

// varies reports whether a field has no usual value, in samples that all have the golden's type for it.
// A field that is merely wrong at times, or wrong in one way, must stay held to the golden. So it
// takes three values or more, none in over half of the samples, and the golden's in at most a third.
func varies(wanted any, values []any) bool {
	exact := func(value any) string {
		switch value := value.(type) {
		case object:
			return ""
		case []any:
			return strconv.Itoa(len(value))
		case string:
			if isProse(wanted.(string)) {
				_, now := replacedNumber(wanted.(string), value)
				return now
			}
		}
		return canonicalJSON(value)
	}
	own := exact(wanted)
	counts := map[string]int{own: 0}
	for _, value := range values {
		counts[exact(value)]++
	}
	commonest := slices.Max(slices.Collect(maps.Values(counts)))
	return len(counts) >= 3 && 2*commonest <= len(values) && 3*counts[own] <= len(values)
}

func keyPath(parent, key string) string {
	if parent == "" {
		return key
	}
	return parent + "." + key
}

func typeOf(value any) string {
	switch value.(type) {
	case object:
		return "an object"
	case []any:
		return "a list"
	case string:
		return "a text"
	case json.Number:
		return "a number"
	case bool:
		return "true or false"
	}
	return "null"
}
