package provider

import (
	"bytes"
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/itchyny/gojq"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/internal/text"
)

// A responsePath says where a part of a JSON reply is. It is a jq expression, or
// keys and indexes without jq's quotes and leading dot, as in choices[0].text.
type responsePath string

// wholeReply takes the reply as it is, JSON or not.
const wholeReply responsePath = "."

// pathTimeout ends an expression that loops for ever.
const pathTimeout = 2 * time.Second

func responsePathField(into *responsePath) node.Setter {
	return func(n *node.Node) error {
		*into = responsePath(strings.TrimPrefix(strings.TrimSpace(n.Text), "$."))
		if _, err := compiled(into.inJQ()); err != nil || *into == "" {
			return n.Want(`a path such as output.text or choices[0].text, a jq expression, or "." for the whole reply`)
		}
		return nil
	}
}

var (
	plainPath = lazy.Regexp(`^(\.?[^.\[\]|({"/]+|\.?\[-?\d+\])(\.[^.\[\]|("]+|\[-?\d+\])*$`)
	plainStep = lazy.Regexp(`[^.\[\]]+`)
)

// inJQ returns the path in jq's syntax. A number among plain keys may be an index or a key.
func (p responsePath) inJQ() string {
	if !plainPath().MatchString(string(p)) {
		return string(p)
	}
	source := "."
	for _, step := range plainStep().FindAllString(string(p), -1) {
		key := valueJSON(step)
		if i, err := strconv.Atoi(step); err == nil {
			key = `if type == "array" then ` + strconv.Itoa(i) + " else " + key + " end"
		}
		source += " | .[" + key + "]"
	}
	return source
}

// A query gives a path's values, and where in the reply they are.
type query struct {
	values, places *gojq.Code
	// firstKey is that of a plain path, and otherwise empty.
	firstKey string
}

// queries holds the query of each responsePath that has been used.
var queries sync.Map

func (p responsePath) query() query {
	if q, ok := queries.Load(p); ok {
		return q.(query)
	}
	// A typed path was checked as it was read.
	var q query
	q.values, _ = compiled(p.inJQ())
	q.places, _ = compiled("path(" + p.inJQ() + "\n)")
	if plainPath().MatchString(string(p)) {
		q.firstKey = plainStep().FindString(string(p))
	}
	queries.Store(p, q)
	return q
}

// compiled gives gojq no loader, so an expression cannot read the environment or a file.
func compiled(source string) (*gojq.Code, error) {
	parsed, err := gojq.Parse(source)
	if err != nil {
		return nil, err
	}
	return gojq.Compile(parsed)
}

// results returns what the code gives, or nothing if it fails, as on a value of another shape.
func results(code *gojq.Code, input any) (all []any) {
	if code == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), pathTimeout)
	defer cancel()
	found := code.RunWithContext(ctx, input)
	for {
		result, ok := found.Next()
		if !ok {
			return all
		}
		if _, failed := result.(error); failed {
			return nil
		}
		all = append(all, result)
	}
}

// A document is JSON that is decoded once, to be asked for several paths.
type document struct {
	raw json.RawMessage
	// value is nil if raw is not JSON.
	value any
}

func newDocument(raw []byte) document {
	d := document{raw: raw}
	if json.Valid(raw) {
		decoder := json.NewDecoder(bytes.NewReader(raw))
		decoder.UseNumber()
		_ = decoder.Decode(&d.value)
	}
	return d
}

// at returns the value at the path, or nil if it is absent or null. Several values make a list.
func (d document) at(p responsePath) json.RawMessage {
	q := p.query()
	// A stream asks each of its many events for several keys, most of which it lacks.
	if fields, ok := d.value.(map[string]any); ok && q.firstKey != "" && fields[q.firstKey] == nil {
		return nil
	}
	values := results(q.values, d.value)
	var found any = values
	if len(values) == 0 {
		return nil
	} else if len(values) == 1 {
		found = values[0]
	}
	switch found.(type) {
	case nil:
		return nil
	case map[string]any, []any:
		// jq would sort the keys, and an answer is checked as the application wrote it.
		if places := results(q.places, d.value); len(places) == 1 {
			if written := writtenAt(d.raw, places[0].([]any)); written != nil {
				return written
			}
		}
	}
	encoded, _ := gojq.Marshal(found)
	return encoded
}

// writtenAt returns the text of the value that keys and indexes lead to, or nil for any other step.
func writtenAt(raw json.RawMessage, steps []any) json.RawMessage {
	for _, step := range steps {
		var entries map[string]json.RawMessage
		var items []json.RawMessage
		if key, ok := step.(string); ok && json.Unmarshal(raw, &entries) == nil {
			raw = entries[key]
		} else if i, ok := step.(int); ok && json.Unmarshal(raw, &items) == nil && len(items) > 0 {
			// A negative index counts from the end.
			raw = items[(i%len(items)+len(items))%len(items)]
		} else {
			return nil
		}
	}
	return raw
}

// text returns a string at the path as it is, any other value as JSON, and "" for none.
func (d document) text(p responsePath) string { return text.OfJSON(d.at(p)) }
