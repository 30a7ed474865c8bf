package suite

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/sampler"
)

// As JSON, a suite has each long text that its cases share only once, under "texts" and by its digest.
// The cases have a token such as ⟦sha256:9f86d081884c7d65⟧ in its place.

// shortestShared is the length from which a text is worth a token.
const shortestShared = 200

var (
	textToken   = lazy.Regexp(`⟦sha256:[0-9a-f]{16}⟧`)
	templateTag = lazy.Regexp(`\{\{.*?\}\}|\{%(?s:.*?)%\}|\{#(?s:.*?)#\}|` + roleMark + `.*?` + endMark)
)

// noteSharedTexts notes the parts of a template that every test is sent alike.
func (s *Suite) noteSharedTexts(template *node.Node) {
	anyNode(template, func(n *node.Node) bool {
		for _, fixed := range templateTag().Split(n.Text, -1) {
			s.shared = append(s.shared, strings.TrimSpace(fixed))
		}
		return false
	})
}

// plainSuite has the fields of a suite, and none of its methods.
type plainSuite Suite

type suiteJSON struct {
	*plainSuite
	Texts map[string]string `json:"texts,omitempty"`
}

// MarshalJSON writes each shared text once.
func (s *Suite) MarshalJSON() ([]byte, error) {
	uses := map[string]int{}
	for _, c := range s.Cases {
		c.mapTexts(func(content string) string {
			if len(content) >= shortestShared {
				uses[content]++
			}
			return content
		})
	}
	form := suiteJSON{plainSuite: (*plainSuite)(s)}
	if len(uses) > 0 {
		var short map[string]string
		short, form.Texts = shorten(uses, s.shared)
		form.plainSuite = new(plainSuite(*s))
		form.Cases = mapCases(s.Cases, func(content string) string { return cmp.Or(short[content], content) })
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(form)
	return bytes.TrimSpace(encoded.Bytes()), err
}

// shorten returns the short form of each text, given how often it is used, and the text of each token in those.
func shorten(uses map[string]int, shared []string) (short, texts map[string]string) {
	tokenOf := func(content string) string {
		sum := sha256.Sum256([]byte(content))
		return fmt.Sprintf("⟦sha256:%x⟧", sum[:8])
	}
	shared = slices.DeleteFunc(slices.Clone(shared), func(content string) bool { return len(content) < shortestShared })
	slices.SortFunc(shared, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	var pairs []string
	known := map[string]string{}
	for _, content := range slices.Compact(shared) {
		token := tokenOf(content)
		known[token] = content
		pairs = append(pairs, content, token)
	}
	replacer := strings.NewReplacer(pairs...)
	short, texts = make(map[string]string, len(uses)), map[string]string{}
	for content, count := range uses {
		form := replacer.Replace(content)
		// A text that has a token of its own, as one that quotes a log may, is stored whole too.
		if count > 1 && form == content || strings.Contains(content, "⟦sha256:") {
			form = tokenOf(content)
			known[form] = content
		}
		short[content] = form
		for _, token := range tokensIn(form) {
			texts[token] = known[token]
		}
	}
	return short, texts
}

func tokensIn(content string) []string {
	if !strings.Contains(content, "⟦") {
		return nil
	}
	return textToken().FindAllString(content, -1)
}

// maxRestored bounds what the tokens of a stored suite may add, which is far more than a loaded one can have.
const maxRestored = 8 * maxGrowth

// UnmarshalJSON reads what MarshalJSON wrote.
func (s *Suite) UnmarshalJSON(data []byte) error {
	form := suiteJSON{plainSuite: (*plainSuite)(s)}
	if err := json.Unmarshal(data, &form); err != nil || len(form.Texts) == 0 || slices.Contains(s.Cases, nil) {
		return err
	}
	s.shared = slices.Collect(maps.Values(form.Texts))
	restored, size := maps.Clone(form.Texts), 0
	s.Cases = mapCases(s.Cases, func(short string) string {
		tokens := tokensIn(short)
		if tokens == nil {
			return short
		}
		if _, ok := restored[short]; !ok {
			restored[short] = textToken().ReplaceAllStringFunc(short, func(token string) string {
				size += len(form.Texts[token])
				if size > maxRestored {
					return ""
				}
				return cmp.Or(form.Texts[token], token)
			})
		}
		return restored[short]
	})
	if size > maxRestored {
		return fmt.Errorf("with its shared texts put back, the suite is larger than the limit of %d MiB",
			maxRestored>>20)
	}
	return nil
}

func mapCases(cases []*Case, change func(string) string) []*Case {
	return mapped(cases, func(c *Case) *Case { return new(c.mapTexts(change)) })
}

// mapTexts returns the case with each text changed that a suite may have filled in or loaded.
func (c *Case) mapTexts(change func(string) string) Case {
	checks := func(specs []check.Spec) []check.Spec {
		return mapped(specs, func(spec check.Spec) check.Spec {
			spec.Texts = mapped(spec.Texts, change)
			return spec
		})
	}
	changed := *c
	changed.Goldens, changed.Context = mapped(c.Goldens, change), mapped(c.Context, change)
	changed.Assert, changed.Require = checks(c.Assert), checks(c.Require)
	changed.Vars = mapped(c.Vars, func(v Var) Var { return Var{v.Name, mapStrings(v.Value, change)} })
	changed.Turns = mapped(c.Turns, func(t Turn) Turn {
		t.Prompt, t.Goldens = change(t.Prompt), mapped(t.Goldens, change)
		t.Assert, t.Require = checks(t.Assert), checks(t.Require)
		return t
	})
	changed.Messages = mapped(c.Messages, func(m sampler.Message) sampler.Message {
		if m.Body == nil {
			m.Content = change(m.Content)
			return m
		}
		body := *m.Body
		body.Parts = mapped(body.Parts, func(p sampler.Part) sampler.Part {
			p.Text, p.Data = change(p.Text), change(p.Data)
			return p
		})
		return sampler.NewMessage(m.Role, body)
	})
	return changed
}

// mapped returns nil for nil.
func mapped[T any](items []T, change func(T) T) []T {
	changed := slices.Clone(items)
	for i, item := range changed {
		changed[i] = change(item)
	}
	return changed
}

// mapStrings returns a JSON value with each of its strings changed.
func mapStrings(value any, change func(string) string) any {
	switch v := value.(type) {
	case string:
		return change(v)
	case []any:
		return mapped(v, func(item any) any { return mapStrings(item, change) })
	case map[string]any:
		changed := make(map[string]any, len(v))
		for key, item := range v {
			changed[key] = mapStrings(item, change)
		}
		return changed
	}
	return value
}
