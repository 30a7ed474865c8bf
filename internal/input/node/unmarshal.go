package node

import (
	"cmp"
	"encoding/json"

	fastjson "github.com/segmentio/encoding/json"
)

// DecodeJSON is json.Unmarshal in a third of the time, as a log has millions of lines and a history many logs.
func DecodeJSON[T any](text []byte, into *T) error {
	err := fastjson.Unmarshal(text, into)
	if err != nil {
		// The standard decoder's errors are those that JSONFault can explain.
		return cmp.Or(json.Unmarshal(text, into), err)
	}
	return nil
}
