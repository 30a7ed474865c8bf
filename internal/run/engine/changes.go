package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/text"
)

// fieldsOf returns the JSON of each of a struct's fields.
func fieldsOf(value any) map[string]string {
	data, _ := json.Marshal(value)
	var raw map[string]json.RawMessage
	_ = json.Unmarshal(data, &raw)
	fields := make(map[string]string, len(raw))
	for name, field := range raw {
		fields[name] = string(field)
	}
	return fields
}

// A changed value is shown whole up to shownLength characters. Of a longer one,
// the part that differs is shown, with shownAround characters on each side.
const (
	shownLength = 120
	shownAround = 20
)

func changed(name string, before, now map[string]string) string {
	label := name
	if name == "messages" {
		label = "the prompt"
	}
	a, b := cmp.Or(before[name], "unset"), cmp.Or(now[name], "unset")
	if max(len(a), len(b)) > shownLength {
		a, b = text.Differing(a, b, shownAround)
	}
	return fmt.Sprintf("%s was %s and is now %s", label, text.Clip(a, shownLength), text.Clip(b, shownLength))
}

// differences describes the fields in which two structs differ, but for the ignored.
func differences(before, now any, ignored ...string) (found []string) {
	a, b := fieldsOf(before), fieldsOf(now)
	names := slices.Concat(slices.Collect(maps.Keys(a)), slices.Collect(maps.Keys(b)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if a[name] != b[name] && !slices.Contains(ignored, name) {
			found = append(found, changed(name, a, b))
		}
	}
	return found
}

func caseChanges(before, now *suite.Case) []string {
	ignored := []string{"timeout_ms", "tags", "was", "unnamed"}
	if before.Gate != suite.Observed && now.Gate != suite.Observed {
		ignored = append(ignored, "gate") // the other names all stand for the one gate
	}
	// The logs of earlier releases have a schema's keys sorted.
	if sameJSON(before.Tools, now.Tools) {
		ignored = append(ignored, "tools")
	}
	return differences(before, now, ignored...)
}

// sameJSON reports whether two values encode alike, but for the order of keys.
func sameJSON(a, b any) bool {
	decoded := func(value any) (tree any) {
		data, _ := json.Marshal(value)
		_ = json.Unmarshal(data, &tree)
		return tree
	}
	return reflect.DeepEqual(decoded(a), decoded(b))
}

// SameEmbedder reports whether two suites' similarities can be compared.
func SameEmbedder(a, b *suite.Suite) bool { return len(differences(a.Embedder, b.Embedder)) == 0 }

// SuiteChanges describes what differs between two states of a suite, in what
// is asked or how it is judged.
func SuiteChanges(before, now *suite.Suite) []string {
	found := differences(before.Target, now.Target, "config", "prompt_cache")
	found = append(found, differences(before.Target.Config.Behaviour(), now.Target.Config.Behaviour())...)
	for _, change := range differences(before.Embedder, now.Embedder, "config") {
		found = append(found, "the embedder's "+change)
	}
	for _, change := range differences(before.Judge, now.Judge, "config", "prompt_cache") {
		found = append(found, "the judge's "+change)
	}
	if before.Floor != now.Floor {
		found = append(found, fmt.Sprintf("min_suite_pass_rate was %v and is now %v", before.Floor, now.Floor))
	}
	gone := map[string]*suite.Case{}
	for _, c := range before.Cases {
		gone[c.Name] = c
	}
	for _, c := range now.Cases {
		if gone[c.Name] == nil {
			found = append(found, "the test "+text.Quote(c.Name)+" is new")
			continue
		}
		for _, change := range caseChanges(gone[c.Name], c) {
			found = append(found, "in the test "+text.Quote(c.Name)+", "+change)
		}
		delete(gone, c.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(gone)) {
		found = append(found, "the test "+text.Quote(name)+" is gone")
	}
	return found
}
