package suite

import (
	"encoding/csv"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/internal/text"
)

// expectedKey, with or without a number after it, holds one check in the
// short form that promptfoo's sheets use.
const expectedKey = "__expected"

const expectedForms = "contains:, contains-any:, starts-with:, equals:, regex:, similar:, llm-rubric: or is-json"

// A spelling is one of promptfoo's prefixes, and the check that it stands for.
type spelling struct {
	kind string
	// read returns the check's value and its modifiers.
	read func(kind string, e expectation) ([]*node.Node, error)
	// heedsCase marks a check that ignores case here, but not in promptfoo.
	heedsCase bool
	// anyCase marks a prefix that is known even with a capital, as in "Contains: x".
	// The others could start an expected sentence, such as "Grade: A".
	anyCase bool
}

var spellings = map[string]spelling{
	"contains":              {kind: "contains", read: readText, heedsCase: true, anyCase: true},
	"icontains":             {kind: "contains", read: readText, anyCase: true},
	"equals":                {kind: "equals", read: readText, anyCase: true},
	"regex":                 {kind: "matches", read: readText, anyCase: true},
	"contains-any":          {kind: "contains_any", read: readTexts, heedsCase: true},
	"contains-all":          {kind: "contains_all", read: readTexts, heedsCase: true},
	"icontains-any":         {kind: "contains_any", read: readTexts},
	"icontains-all":         {kind: "contains_all", read: readTexts},
	"starts-with":           {kind: "starts_with", read: readText, heedsCase: true},
	"llm-rubric":            {kind: "rubric", read: readText},
	"grade":                 {kind: "rubric", read: readText},
	"model-graded-closedqa": {kind: "rubric", read: readText},
	"is-json":               {kind: "is_json", read: readSchema},
	"latency":               {kind: "latency_ms", read: readLimit},
	"cost":                  {kind: "cost_usd", read: readLimit},
	"word-count":            {kind: "max_words", read: readWordCount},
	"context-faithfulness":  {kind: "faithful", read: readNothing},
}

var (
	expectedPrefix = lazy.Regexp(`^([A-Za-z][\w-]{0,40})(?:\(([^()]{0,20})\))? ?(:|$)`)

	// foreignKinds are promptfoo's other prefixes, and foreignFamilies how more of them begin.
	foreignKinds = strings.Fields(`answer-relevance assert-set bleu classifier conversation-relevance eval factuality
		finish-reason fn g-eval gleu guardrails javascript levenshtein max-score meteor moderation perplexity
		perplexity-score pi promptfoo python ruby search-rubric select-best similar skill-used tool-call-f1
		trajectory webhook`)
	foreignFamilies = strings.Fields(`contains- icontains- is-html is-refusal is-sql is-valid- is-xml
		context-faithfulness context-re model-graded- rouge- trace-error trace-span`)
)

func isExpected(entry *node.Node) bool {
	return strings.TrimRight(entry.Key, "0123456789") == expectedKey
}

// expandExpected returns the test with its __expected keys turned into checks and a golden.
func expandExpected(test *node.Node) (*node.Node, error) {
	if !slices.ContainsFunc(test.Items, isExpected) {
		return test, nil
	}
	expanded := mapOf(test.Pos, "")
	var cells []*node.Node
	for _, entry := range test.Items {
		if !isExpected(entry) {
			expanded.Items = append(expanded.Items, entry)
			continue
		}
		for _, value := range entry.OneOrMany() {
			if len(value.Items) > 0 {
				return nil, value.Under(entry.Key).Want(`text in quotes, such as "contains: refund"`)
			}
			if !text.Blank(value.Text) {
				cells = append(cells, value)
			}
		}
	}
	checks := listOf(test.Pos, "assert")
	for _, cell := range cells {
		keys, err := parseExpected(cell)
		if err != nil {
			return nil, err
		}
		for _, key := range keys {
			switch {
			case key.Key == "":
				checks.Items = append(checks.Items, key)
			case expanded.Get(key.Key) != nil:
				return nil, cell.Errorf("similar: sets this test's %s, which is already set; keep one", key.Key)
			default:
				expanded.Items = append(expanded.Items, key)
			}
		}
	}
	if len(checks.Items) == 0 {
		return expanded, nil
	}
	return extend(expanded, checks), nil
}

// An expectation is a cell of the form PREFIX(THRESHOLD):VALUE.
type expectation struct {
	node.Pos
	prefix, threshold, value string
	hasColon, negated        bool
}

// parseExpected returns a check, which has no key, or else keys of the test.
func parseExpected(cell *node.Node) ([]*node.Node, error) {
	typed := strings.TrimSpace(cell.Text)
	equalsCell := []*node.Node{mapOf(cell.Pos, "", dataText(cell.Pos, "equals", typed))}
	parts := expectedPrefix().FindStringSubmatch(typed[:min(len(typed), 100)])
	if parts == nil {
		return equalsCell, nil
	}
	e := expectation{Pos: cell.Pos, prefix: parts[1], threshold: parts[2], hasColon: parts[3] != ""}
	e.value = strings.TrimSpace(typed[len(parts[0]):])
	var name string
	name, e.negated = strings.CutPrefix(strings.ReplaceAll(strings.ToLower(e.prefix), "_", "-"), "not-")
	s, isKnown := spellings[name]
	isMeant := e.looksLikeCode() || e.hasColon && (s.anyCase || name == "similar")
	switch {
	case !isMeant:
		return equalsCell, nil
	case name == "similar" && !e.negated:
		return parseSimilar(e)
	case isKnown:
		return s.check(e)
	case strings.HasPrefix(typed, filePrefix) || isForeignKind(name):
		return nil, cell.Errorf("driftstat does not run the check %q; use %s, or another check under assert; "+
			"if this is the expected text, put equals: before it", strings.TrimSpace(parts[0]), expectedForms)
	}
	for _, known := range []string{"contains", "icontains", "equals", "regex", "similar", "is-json"} {
		if slipFor(name, known) || name == "matches" && known == "regex" {
			return nil, cell.Errorf("unknown check %q; did you mean %q? "+
				"If this is the expected text, put equals: before it", e.prefix, known)
		}
	}
	return equalsCell, nil
}

// looksLikeCode is false for a plain word, which could be a label, and for a
// capital, which could start a sentence.
func (e expectation) looksLikeCode() bool {
	isLowerCall := (e.hasColon || e.threshold != "") && e.prefix == strings.ToLower(e.prefix)
	return isLowerCall || strings.ContainsAny(e.prefix, "-_") || strings.HasPrefix(e.value, filePrefix)
}

func isForeignKind(name string) bool {
	inFamily := func(start string) bool { return strings.HasPrefix(name, start) }
	return slices.Contains(foreignKinds, name) || slices.ContainsFunc(foreignFamilies, inFamily)
}

func (s spelling) check(e expectation) ([]*node.Node, error) {
	entries, err := s.read(s.kind, e)
	if err != nil {
		return nil, err
	}
	if s.heedsCase {
		entries = append(entries, dataText(e.Pos, "case_sensitive", "true"))
	}
	if e.negated {
		entries[0].Key = "not_" + entries[0].Key
	}
	return []*node.Node{mapOf(e.Pos, "", entries...)}, nil
}

func readText(kind string, e expectation) ([]*node.Node, error) {
	if e.threshold != "" || !e.hasColon {
		return nil, e.Errorf("write this check as %s:TEXT", e.prefix)
	}
	return []*node.Node{dataText(e.Pos, kind, e.value)}, nil
}

// readTexts splits at commas. A text that holds one stands in quotes.
func readTexts(kind string, e expectation) ([]*node.Node, error) {
	reader := csv.NewReader(strings.NewReader(e.value))
	reader.TrimLeadingSpace = true
	reader.LazyQuotes = true
	reader.FieldsPerRecord = -1
	if len(e.value) > maxListCell {
		return nil, e.Errorf("%s is longer than the limit of %d MiB; shorten it", e.prefix, maxListCell>>20)
	}
	lines, err := reader.ReadAll()
	if e.threshold != "" || !e.hasColon || err != nil {
		return nil, e.Errorf("write this check as %s:TEXT,TEXT", e.prefix)
	}
	list := listOf(e.Pos, kind)
	for _, item := range slices.Concat(lines...) {
		if !text.Blank(item) {
			list.Items = append(list.Items, dataText(e.Pos, "", strings.TrimSpace(item)))
		}
	}
	return []*node.Node{list}, nil
}

// readSchema takes is-json alone, or with a schema or its file.
func readSchema(kind string, e expectation) ([]*node.Node, error) {
	if e.value == "" {
		return []*node.Node{dataText(e.Pos, kind, "true")}, nil
	}
	schema := dataText(e.Pos, "json_schema", e.value)
	if isFileValue(schema) {
		return []*node.Node{schema}, nil
	}
	parsed := structureOf(schema)
	if parsed == nil || len(parsed.Items) == 0 {
		return nil, e.Errorf(`write this check as is-json, is-json:file://PATH or is-json:{"type": "object"}`)
	}
	return []*node.Node{parsed.Under("json_schema")}, nil
}

func readLimit(kind string, e expectation) ([]*node.Node, error) {
	if e.threshold == "" || e.value != "" {
		return nil, e.Errorf("write this check as %s(LIMIT); if this is the expected text, put equals: before it",
			e.prefix)
	}
	return []*node.Node{dataText(e.Pos, kind, "<="+e.threshold)}, nil
}

// readWordCount takes an exact number of words.
func readWordCount(kind string, e expectation) ([]*node.Node, error) {
	if e.value == "" || e.threshold != "" || e.negated {
		return nil, e.Errorf("write this check as word-count:NUMBER, or use min_words and max_words under assert")
	}
	entries := []*node.Node{dataText(e.Pos, kind, e.value)}
	if e.value != "0" {
		entries = append(entries, dataText(e.Pos, "min_words", e.value))
	}
	return entries, nil
}

func readNothing(kind string, e expectation) ([]*node.Node, error) {
	if e.threshold != "" || e.value != "" {
		return nil, e.Errorf("%s takes no threshold here, as every claim must be supported; write it alone", e.prefix)
	}
	return []*node.Node{dataText(e.Pos, kind, "true")}, nil
}

func parseSimilar(e expectation) ([]*node.Node, error) {
	for _, metric := range []string{"cosine", "dot", "euclidean"} {
		if strings.HasPrefix(e.value, metric+":") || strings.HasPrefix(e.value, metric+"(") {
			return nil, e.Errorf("driftstat does not run the check %q; "+
				"write similar:TEXT or similar(0.8):TEXT, which use the cosine", "similar:"+metric)
		}
	}
	keys := []*node.Node{dataText(e.Pos, "golden", e.value)}
	if e.threshold != "" {
		keys = append(keys, dataText(e.Pos, "similarity", e.threshold))
	}
	return keys, nil
}
