package node

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/internal/text"
)

// ParseJSON parses one JSON value that starts at the given place.
func ParseJSON(start Pos, data []byte) (*Node, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, start.Errorf("not valid JSON: it is empty; restore it, or remove it")
	}
	b := jsonBuilder{decoder: json.NewDecoder(bytes.NewReader(data)), data: data, at: start}
	b.decoder.UseNumber()
	n, err := b.build(0)
	if err != nil {
		return nil, err
	}
	if _, err := b.decoder.Token(); err != io.EOF {
		return nil, b.pos().Errorf("not valid JSON: more text follows the value; remove it")
	}
	return n, nil
}

var jsonSlips = []slip{
	{fence, fenceRemedy},
	{lazy.Regexp(`^[^\x00]?\x00[^\x00]`), "this looks like UTF-16 without a byte-order mark; save the file as UTF-8"},
	{lazy.Regexp(`^\s*(//|#|/\*)`), "remove the comment, as JSON has none"},
	{lazy.Regexp(`^[\s\[{]*[“”„‘]`), "replace the curly quotes with straight ones"},
	{lazy.Regexp(`^[\s\[{]*'`), "JSON takes double quotes; from Python, write it with json.dumps"},
	{lazy.Regexp(`":\s*(NaN|-?Infinity)\s*[,}]`), "JSON has no NaN or Infinity; write null"},
	{lazy.Regexp(`,\s*([}\]][\s}\]]*)?$`), "remove the comma after the last item"},
}

// JSONRemedy says what to do about text that is not valid JSON.
func JSONRemedy(data []byte) string {
	return remedyFor(string(data[:min(len(data), 1<<16)]), jsonSlips, "check the quotes and commas")
}

// JSONFault says what json.Unmarshal found wrong, in the file's terms and not in Go's.
func JSONFault(err error) string {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		return fmt.Sprintf("%q holds an unexpected %s",
			mismatch.Field[strings.LastIndexByte(mismatch.Field, '.')+1:], mismatch.Value)
	} else if date, ok := errors.AsType[*time.ParseError](err); ok {
		return text.Quote(date.Value) + " is not a time such as 2006-01-02T15:04:05Z"
	} else if strings.HasSuffix(err.Error(), "exceeded max depth") {
		return "nested deeper than the limit of 10000 levels"
	}
	return err.Error()
}

type jsonBuilder struct {
	decoder *json.Decoder
	data    []byte
	// at is the place of data[counted].
	at      Pos
	counted int
	values  int
}

func (b *jsonBuilder) pos() Pos {
	offset := int(b.decoder.InputOffset())
	if b.at.Line > 0 {
		b.at.Line += bytes.Count(b.data[b.counted:offset], []byte("\n"))
	}
	b.counted = offset
	return b.at
}

func (b *jsonBuilder) token() (json.Token, error) {
	t, err := b.decoder.Token()
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, b.pos().Errorf("not valid JSON: the value is cut short; close its quotes and brackets")
	} else if err != nil {
		return nil, b.pos().Errorf("not valid JSON: %v; %s", err, JSONRemedy(b.data))
	}
	return t, nil
}

func (b *jsonBuilder) build(depth int) (*Node, error) {
	t, err := b.token()
	if err != nil {
		return nil, err
	}
	n := &Node{Pos: b.pos()}
	b.values++
	if b.values > maxValues {
		return nil, n.Errorf("more than the limit of %d values; split the file, or remove what is not used", maxValues)
	}
	switch t := t.(type) {
	case nil:
	case string:
		n.Kind, n.Text = Scalar, t
	case json.Delim:
		n.Kind = List
		if t == '{' {
			n.Kind = Map
		}
		return n, b.fill(n, depth)
	default:
		n.Kind, n.Text, n.Bare = Scalar, fmt.Sprint(t), true
	}
	return n, nil
}

func (b *jsonBuilder) fill(n *Node, depth int) error {
	if depth >= MaxDepth {
		return tooDeep(n.Pos)
	}
	for b.decoder.More() {
		var key string
		if n.Kind == Map {
			t, err := b.token()
			if err != nil {
				return err
			}
			key, _ = t.(string)
		}
		item, err := b.build(depth + 1)
		if err != nil {
			return err
		}
		item.Key = key
		n.Items = append(n.Items, item)
	}
	if _, err := b.token(); err != nil || n.Kind == List {
		return err
	}
	return refuseRepeatedKeys(n)
}
