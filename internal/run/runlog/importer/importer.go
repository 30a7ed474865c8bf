// Package importer reads stored results that driftstat did not write: those of
// promptfoo, Inspect AI and lm-evaluation-harness, and outputs saved as CSV. It
// keeps of each sample only the output, the tool calls, the verdict and the scores. It
// reads the content that it is given, and opens nothing.
package importer

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/input/textfile"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/sampler"
)

// Results are what one file holds.
type Results struct {
	// Columns are in the file's order, and each has a sample. There is at least
	// one, unless SampleFile is set.
	Columns []*Column
	// SampleFile is a sheet of outputs as a sample file, with each row on the
	// line where it starts in the sheet.
	SampleFile []byte
	Warnings   []warn.Warning
}

// A Column is the samples of one provider, or of one model on one task.
type Column struct {
	// Name is unique in its file.
	Name, Model string
	Samples     []Sample
	// LowerIsBetter names the scores of which that is true.
	LowerIsBetter []string
}

// A Sample has at least a Reply, a verdict or an Error. With a Reply, the Error is a failure to judge it.
type Sample struct {
	Case string
	// Index is unique in its case and column.
	Index int
	Reply *sampler.Reply
	// Pass is nil if the sample was not judged.
	Pass   *bool
	Failed []Failure
	Error  string
	// Scores holds the numbers that the other tool gave it, each finite.
	Scores map[string]float64
	// CostUSD and LatencyMS are what the other tool measured, or nil. They stay
	// out of the Reply, as they are no spend of ours.
	CostUSD, LatencyMS *float64
}

// A Failure is one of the other tool's checks that did not hold.
type Failure struct{ Check, Detail string }

// Read returns nil if the content is no other tool's, and an error if it is a
// known file that holds no results. choice, unless "", names the one promptfoo
// provider, Inspect scorer or lm-evaluation-harness metric to take. path is
// for messages, and its extension may say that the file is a sheet.
func Read(path string, content io.ReaderAt, size int64, choice string) (*Results, error) {
	results, err := read(file{path, content, size}, choice)
	if err != nil && !strings.HasPrefix(err.Error(), path+":") {
		err = fmt.Errorf("%s: %w", path, err)
	}
	if results == nil || err != nil {
		return nil, err
	}
	for i, w := range results.Warnings {
		if !strings.HasPrefix(w.Message, path+":") {
			results.Warnings[i].Message = path + ": " + w.Message
		}
	}
	return results, nil
}

// A file can be read from its start any number of times.
type file struct {
	path    string
	content io.ReaderAt
	size    int64
}

func (f file) raw() io.Reader  { return io.NewSectionReader(f.content, 0, f.size) }
func (f file) text() io.Reader { return textfile.Stream(f.path, f.raw()) }

func read(f file, choice string) (*Results, error) {
	// A fault of reading shows again when the file is read as samples.
	magic, _ := io.ReadAll(io.LimitReader(f.raw(), 64))
	if bytes.HasPrefix(magic, []byte("PK\x03\x04")) {
		archive, err := zip.NewReader(f.content, f.size)
		if err == nil && slices.ContainsFunc(archive.File, describesOfficeFile) {
			return readWorkbook(f, choice)
		} else if err == nil {
			return readInspectArchive(archive, f.size, choice)
		}
		if bytes.Contains(magic, []byte(inspectStart)) {
			return nil, fmt.Errorf("the Inspect log is damaged or cut short (%w); copy it again", err)
		}
		return nil, nil
	}
	if bytes.HasPrefix(magic, []byte(`{"format":`)) && bytes.Contains(magic, []byte(`"driftstat":`)) {
		return nil, nil // a log, whose long header need not be sniffed
	}
	const sniffed = 1 << 20
	head, _ := io.ReadAll(io.LimitReader(textfile.Decode(f.raw()), sniffed))
	head = bytes.TrimSpace(head)
	first := sniff(head)
	isList := bytes.HasPrefix(head, []byte("["))
	switch {
	case len(head) == 0, first.has("driftstat"):
		return nil, nil
	case first.has("case"):
		return readRecords(f, first, choice)
	case len(first) == 0 && head[0] != '{':
		return readText(f, head, choice)
	case first.has("doc_id") && (first.has("resps") || first.has("filtered_resps")):
		return readHarness(f, choice)
	}
	known := refuseKnownJSON(first)
	switch {
	case known != nil, isList:
	case first["eval"] == '{':
		return readInspectJSON(newStream(f.text()), choice)
	case first["results"] == '{', first["results"] == '[' && (first["prompts"] == '[' || first.has("version")):
		return readPromptfoo(newStream(f.text()), choice)
	case first["testcase"] == '{' && first.has("success"):
		return readPromptfooLines(newStream(f.text()), choice)
	}
	if results, err := readRecords(f, first, choice); results != nil || err != nil {
		return results, err
	}
	return nil, known
}

func describesOfficeFile(entry *zip.File) bool { return entry.Name == "[Content_Types].xml" }

// A shape has the first character of each value of an object, by its key in lower case.
type shape map[string]byte

func (s shape) has(key string) bool { return s[key] != 0 }

// sniff returns the shape of the object that head starts with, which may stand in a list.
func sniff(head []byte) shape {
	head = bytes.TrimPrefix(head, []byte("["))
	found := shape{}
	s := newStream(bytes.NewReader(head))
	_ = s.object(func(key string) error { // head may end anywhere
		rest := bytes.TrimLeft(head[min(int64(len(head)), s.InputOffset()):], ": \t\r\n")
		if len(rest) > 0 {
			found[strings.ToLower(key)] = rest[0]
		}
		return s.skip()
	})
	return found
}

// maxKept bounds what is kept of one file, in bytes.
const maxKept = 128 << 20

// A keeper totals the size of what a reader keeps.
type keeper int

func (k *keeper) keep(s Sample, more int) error {
	const overhead = 256
	size := overhead + more + len(s.Case) + len(s.Error)
	if s.Reply != nil {
		size += len(s.Reply.Output) + len(s.Reply.Finish) + len(s.Reply.Model)
		for _, step := range s.Reply.Steps {
			size += overhead + len(step.Action) + len(step.Arguments)
		}
	}
	for _, f := range s.Failed {
		size += overhead + len(f.Check) + len(f.Detail)
	}
	*k += keeper(size)
	if *k > maxKept {
		return fmt.Errorf("its outputs come to more than the limit of %d MiB; "+
			"split the evaluation, or convert it to a sample file", maxKept>>20)
	}
	return nil
}

// The most characters kept of a check's name, and of an explanation.
const (
	maxLabel  = 120
	maxDetail = 500
)

// plain returns a JSON string's text, any other value in compact form, and "" for null.
func plain(raw json.RawMessage) string {
	var value string
	if len(raw) == 0 || json.Unmarshal(raw, &value) == nil {
		return value
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, raw) // the decoder has accepted it
	return compact.String()
}

// measure returns a JSON number times scale, or nil unless it is above 0, as tools write 0 for unknown.
func measure(raw json.RawMessage, scale float64) *float64 {
	var value float64
	if json.Unmarshal(raw, &value) != nil || value <= 0 || math.IsInf(value*scale, 0) {
		return nil
	}
	return new(value * scale)
}

func errUnknown(kind, choice string, known []string) error {
	if len(known) == 0 {
		return fmt.Errorf("it has no %s; leave out #%s", kind, choice)
	}
	return fmt.Errorf("it has no %s %s; %s", kind, text.Quote(choice), node.Suggest(choice, known))
}
