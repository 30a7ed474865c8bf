package golden

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/driftstat/driftstat/embed"
)

// The file is laid out so that git merges the work of two branches on different cases:
//
//   - All of a case is in one entry, whose first and last lines name it and never change.
//   - Git cannot merge two insertions at one place. So the entries are spread over
//     256 places by the first byte of their names' hashes, and a line such as
//     `,"#3f":0` starts each place. The marks must differ, or git would not tell them apart.
//     To JSON they are keys of the entry above, and reading ignores them.
//   - An entry's first line also closes the one above, so a new one changes no other line.
//     Only the leading entry has none to close, and it stays in the lead while it exists.
const places = 256

// A storedCase is a case's calibration with the embedder that measured it.
// Threshold hides the case's own, so that a missing one can be told from 0.
type storedCase struct {
	Threshold *float64 `json:"threshold"`
	Case
	Embedder embed.Identity `json:"embedder"`
}

// encode returns the file, with or without the stored samples.
func (b *Baseline) encode(withSamples bool) []byte {
	out := fmt.Appendf(nil, "{\n  \"format\": %d,\n  \"approvals\": {\n", format)
	names := b.Names()
	if len(names) == 0 {
		return append(out, "  }\n}\n"...)
	}
	leader := names[0]
	if slices.Contains(names, b.leader) {
		leader = b.leader
	}
	var byPlace [places][]string
	for _, name := range names {
		if name != leader {
			place := sha256.Sum256([]byte(name))[0]
			byPlace[place] = append(byPlace[place], name)
		}
	}
	out = b.appendEntry(append(out, "    "...), leader, withSamples)
	for place, names := range byPlace {
		out = fmt.Appendf(out, "      ,\"#%02x\":0\n", place)
		for _, name := range names {
			out = b.appendEntry(append(out, "    }, "...), name, withSamples)
		}
	}
	return append(out, "    }\n  }\n}\n"...)
}

// appendEntry appends all that is known of one case: a line for each part, and for each distinct output.
func (b *Baseline) appendEntry(out []byte, name string, withSamples bool) []byte {
	var parts [][]byte
	add := func(key string, value any) { parts = append(parts, appendJSON(fmt.Appendf(nil, "%q: ", key), value)) }
	approval := b.Approvals[name]
	if approval != nil {
		facts := *approval
		facts.Outputs = Samples{}
		if approval.Outputs.Len() > 0 {
			facts.Typical = ""
		}
		object := appendJSON(nil, facts)
		parts = append(parts, object[1:len(object)-1])
	}
	if c := b.Cases[name]; c != nil {
		add("similarity", storedCase{Threshold: &c.Threshold, Case: *c, Embedder: b.Embedder})
	}
	if c := b.Contradictions[name]; c != nil {
		add("contradiction", c)
	}
	if t := b.Trajectories[name]; t != nil {
		add("trajectory", t)
	}
	out = append(appendJSON(out, name), ": {\n      "...)
	out = append(out, bytes.Join(parts, []byte(",\n      "))...)
	if approval != nil && withSamples {
		out = appendOutputs(out, approval.Outputs)
	}
	out = appendJSON(append(out, ",\n      \"case\": "...), name)
	return append(out, '\n')
}

// appendOutputs appends an entry's stored samples, unless there is none.
func appendOutputs(out []byte, samples Samples) []byte {
	if samples.Len() == 0 {
		return out
	}
	out = append(out, ",\n      \"outputs\": [\n        "...)
	return append(samples.appendOutcomes(out, ",\n        "), "\n      ]"...)
}
