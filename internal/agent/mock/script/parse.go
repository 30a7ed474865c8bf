package script

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"regexp"
	"strings"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/input/textfile"
	"github.com/driftstat/driftstat/internal/text"
)

const maxFileSize = 16 << 20

// Read reads a script from a YAML or JSON file.
func Read(path string) (*Script, error) {
	data, err := textfile.Read(path, maxFileSize)
	if err != nil {
		return nil, err
	}
	var n *node.Node
	if json.Valid(data) {
		n, err = node.ParseJSON(node.Pos{File: path, Line: 1}, data)
	} else {
		n, err = node.ParseYAML(path, data)
	}
	if err != nil {
		return nil, err
	}
	return Parse(n)
}

// Parse reads a list of replies, and reports every fault in it.
func Parse(n *node.Node) (*Script, error) {
	if n.Kind != node.List || len(n.Items) == 0 {
		return nil, n.Errorf(`a script must be a list of replies; write each on a line that starts with "- "`)
	}
	s := &Script{}
	if err := entries(&s.entries, atTop)(n); err != nil {
		return nil, err
	}
	return s, nil
}

// A place is a list that entries stand in; each has keys of its own.
type place int

const (
	atTop place = iota
	inOneOf
	inThen
)

var homes = map[string]string{
	"when":   "to a reply at the top of the script",
	"times":  "to a reply at the top of the script",
	"weight": "to a reply under one_of",
}

func entries(into *[]Entry, at place) node.Setter {
	return func(n *node.Node) error {
		if n.Kind != node.List || len(n.Items) == 0 {
			return n.Want("a list of replies")
		}
		*into = make([]Entry, len(n.Items))
		var faults []error
		for i, item := range n.Items {
			faults = append(faults, (*into)[i].parse(item, at))
		}
		return errors.Join(faults...)
	}
}

func (e *Entry) parse(n *node.Node, at place) (err error) {
	var call Call
	fields := e.fields().With(call.fields()).With(node.Fields{
		"one_of": entries(&e.OneOf, inOneOf),
		"then":   entries(&e.Then, inThen),
	})
	switch at {
	case atTop:
		fields["when"], fields["times"] = e.When.parse, e.Times.parse
		e.Times = 1
		if n.Get("when") != nil {
			e.Times = Forever
		}
	case inOneOf:
		fields["weight"], e.Weight = node.Number(&e.Weight, 1e-9, 1e9), 1
	}
	if n.Kind != node.Map {
		return node.Text(&e.Text)(n.Under("a reply"))
	}
	if err := n.DecodeWithHints("this reply", fields, func(key string) string { return homes[key] }); err != nil {
		return err
	}
	if n.Get("tool") != nil || n.Get("arguments") != nil {
		if e.Tools != nil {
			return n.Errorf("a reply takes tool or tools, not both; list every call under tools")
		}
		err = call.complete(n)
		e.Tools = []Call{call}
	}
	return cmp.Or(err, e.validate(n))
}

func (e *Entry) validate(n *node.Node) error {
	if e.OneOf != nil {
		for _, item := range n.Items {
			if item.Key != "one_of" && homes[item.Key] == "" {
				return item.Errorf("%q does not belong beside one_of; move it into the replies under it", item.Key)
			}
		}
		return nil
	}
	switch {
	case n.Get("text") == nil && e.Tools == nil && e.Status == 0 && e.Fault == "":
		return n.Errorf("the reply does nothing; give it text, tool, tools, one_of, status or fault")
	case e.Status != 0 && (e.Tools != nil || e.Fault != ""):
		return n.Errorf("a reply with a status is an HTTP error; move its tool or fault to a reply of its own")
	case e.RetryAfterMS != 0 && e.Status == 0:
		return n.Errorf("retry_after belongs to an HTTP error; add status: 429")
	case e.Then != nil && e.Tools == nil:
		return n.Errorf("then answers a tool's result, but this reply calls no tool; " +
			"list the replies one after another")
	}
	return nil
}

func (r *Reply) fields() node.Fields {
	return node.Fields{
		"text":        node.Text(&r.Text),
		"tools":       r.parseTools,
		"finish":      node.Choice(&r.Finish, Length, ContentFilter),
		"delay":       node.Milliseconds(&r.DelayMS),
		"status":      node.Int(&r.Status, 400, 599),
		"retry_after": node.Milliseconds(&r.RetryAfterMS),
		"fault":       node.Choice(&r.Fault, Disconnect, Malformed, Hang),
		"usage": func(n *node.Node) error {
			return n.Decode("usage", node.Fields{
				"input":  node.Int(&r.Usage.Input, 0, math.MaxInt32),
				"output": node.Int(&r.Usage.Output, 0, math.MaxInt32),
			})
		},
	}
}

func (r *Reply) parseTools(n *node.Node) error {
	if n.Kind != node.List || len(n.Items) == 0 {
		return n.Want("a list of calls, each with a tool and its arguments")
	}
	r.Tools = make([]Call, len(n.Items))
	for i, item := range n.Items {
		if err := item.Decode("a tool call", r.Tools[i].fields()); err != nil {
			return err
		}
		if err := r.Tools[i].complete(item); err != nil {
			return err
		}
	}
	return nil
}

func (c *Call) fields() node.Fields {
	return node.Fields{"tool": node.Text(&c.Name), "arguments": c.parseArguments}
}

// parseArguments takes text as it is, and writes a map as JSON.
func (c *Call) parseArguments(n *node.Node) error {
	if n.Kind == node.Scalar {
		c.Arguments = n.Text
		return nil
	} else if n.Kind != node.Map {
		return n.Want("a map of keys, or text to send as it is")
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(n.Value())
	c.Arguments = strings.TrimSpace(encoded.String())
	return err
}

func (c *Call) complete(n *node.Node) error {
	if text.Blank(c.Name) {
		return n.Errorf("the call names no tool; add tool: NAME")
	}
	if n.Get("arguments") == nil {
		c.Arguments = "{}"
	}
	return nil
}

func (t *Times) parse(n *node.Node) error {
	if strings.EqualFold(n.Text, "forever") {
		*t = Forever
	} else if node.Int((*int)(t), 1, math.MaxInt32)(n) != nil {
		return n.Want("a whole number from 1, or forever")
	}
	return nil
}

func (m *Match) parse(n *node.Node) (err error) {
	if n.Kind == node.Scalar {
		m.Contains = n.Text
	} else {
		err = n.Decode("when", node.Fields{
			"contains":   node.Text(&m.Contains),
			"matches":    m.parsePattern,
			"prompt":     node.Text(&m.Prompt),
			"anywhere":   node.Texts(&m.Anywhere),
			"after_tool": node.Text(&m.AfterTool),
			"model":      node.Text(&m.Model),
		})
	}
	if err == nil && m.Matches == nil && m.Contains+m.Prompt+m.AfterTool+m.Model+strings.Join(m.Anywhere, "") == "" {
		return n.Errorf("when is empty, and would match every request; " +
			"give the text to look for, or use times: forever")
	}
	return err
}

func (m *Match) parsePattern(n *node.Node) (err error) {
	if n.Kind != node.Scalar {
		return n.Want("a pattern (put it in quotes)")
	}
	m.Matches, err = regexp.Compile(n.Text)
	if err != nil {
		return n.Errorf("%v; patterns have Go's syntax (RE2)", err)
	}
	return nil
}
