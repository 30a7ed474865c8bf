package check

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/sampler"
)

// Readable returns the request as a judge or a person is shown it. One that gives a function
// only variables gets a user's message, with a line for each.
func Readable(r sampler.Request) sampler.Request {
	if len(r.Messages) > 0 || len(r.Vars) == 0 {
		return r
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(r.Vars)) {
		value, _ := json.Marshal(r.Vars[name]) // a variable is a JSON value
		lines = append(lines, name+": "+text.OfJSON(value))
	}
	r.Messages = []sampler.Message{{Role: "user", Content: strings.Join(lines, "\n")}}
	return r
}
