package importer

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/sampler"
)

// The members of an Inspect archive that describe the run. The header is written last.
const (
	inspectStart  = "_journal/start.json"
	inspectHeader = "header.json"
)

// An archive may unpack to maxValue, and to this many times its own size more.
// Transcripts repeat themselves, so honest logs reach a few hundred.
const maxInflation = 1000

// An inspectRow is one epoch of one sample.
type inspectRow struct {
	ID     json.RawMessage
	Epoch  int
	Output struct {
		Model   string
		Choices []struct {
			Message    struct{ Content json.RawMessage }
			StopReason string `json:"stop_reason"`
		}
		Completion string
	}
	Messages []struct {
		ToolCalls []struct {
			Function  string
			Arguments json.RawMessage
		} `json:"tool_calls"`
	}
	Scores       json.RawMessage
	TotalTime    json.RawMessage `json:"total_time"`
	Error        *struct{ Message string }
	Invalidation *skipped
	Attachments  map[string]json.RawMessage
}

type inspectReader struct {
	keeper
	status string
	eval   struct{ Task, Model string }
	// planned is the number of samples that the run set out to take, or 0.
	planned int
	// samples are found by id and epoch in places, as a retry replaces the earlier attempt.
	samples []scoredSample
	places  map[inspectKey]int
}

type inspectKey struct {
	id    string
	epoch int
}

func readInspectJSON(s *stream, choice string) (*Results, error) {
	r := &inspectReader{places: map[inspectKey]int{}}
	if err := r.readLog(s); err != nil {
		return nil, explain("Inspect log", err)
	}
	return r.finish(choice)
}

// readInspectArchive returns nil for any other zip file.
func readInspectArchive(archive *zip.Reader, size int64, choice string) (*Results, error) {
	describes := func(f *zip.File) bool { return f.Name == inspectStart || f.Name == inspectHeader }
	if !slices.ContainsFunc(archive.File, describes) {
		return nil, nil
	}
	archive.RegisterDecompressor(zstd.ZipMethodWinZip, zstd.ZipDecompressor(zstd.WithDecoderMaxWindow(maxValue)))
	r := &inspectReader{places: map[inspectKey]int{}}
	allowed := uint64(maxValue + maxInflation*size)
	for _, f := range archive.File {
		read := r.readSample
		if describes(f) {
			read = r.readLog
		} else if !strings.HasPrefix(f.Name, "samples/") || !strings.HasSuffix(f.Name, ".json") {
			continue
		}
		// Package zip holds a member to the size that it declares.
		if f.UncompressedSize64 > min(allowed, maxValue) {
			return nil, fmt.Errorf("%s unpacks to more than the limit of %d MiB a sample, "+
				"or of %d times the file's size in all; convert the log to a sample file",
				text.Quote(f.Name), maxValue>>20, maxInflation)
		}
		allowed -= f.UncompressedSize64
		if err := readMember(f, read); err != nil {
			return nil, fmt.Errorf("%s: %w", text.Quote(f.Name), explain("Inspect log", err))
		}
	}
	return r.finish(choice)
}

func readMember(f *zip.File, read func(*stream) error) error {
	member, err := f.Open()
	if err != nil {
		return err
	}
	defer func() { _ = member.Close() }()
	if err := read(newStream(member)); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, member) // the checksum is tested at the end
	return err
}

func (r *inspectReader) readLog(s *stream) error {
	return s.object(func(key string) error {
		switch key {
		case "status":
			return s.value(&r.status)
		case "eval":
			return s.value(&r.eval)
		case "results":
			var results struct {
				Total int `json:"total_samples"`
			}
			err := s.value(&results)
			r.planned = results.Total
			return err
		case "samples":
			if delim, err := s.open(); delim != '[' {
				return err
			}
			return s.elements(func() error { return r.readSample(s) })
		}
		return s.skip()
	})
}

func (r *inspectReader) readSample(s *stream) error {
	var row inspectRow
	if err := s.value(&row); err != nil {
		return err
	}
	sample := scoredSample{Sample: Sample{Case: strings.TrimSpace(plain(row.ID)), Index: row.Epoch - 1}}
	switch {
	case sample.Case == "" || row.Epoch < 1 || row.Epoch > math.MaxInt32:
		return errors.New(`a sample lacks its "id" or "epoch"; export the log again`)
	case row.Invalidation != nil:
		sample.Error = "the sample was invalidated in Inspect"
	case row.Error != nil:
		sample.Error = text.Clip(cmp.Or(row.Error.Message, "Inspect recorded an error"), maxDetail)
		// With score_on_error, such a sample has a score, which counts.
		sample.scores = scoresOf(row.Scores)
	default:
		sample.Reply = row.reply()
		sample.LatencyMS = measure(row.TotalTime, 1000)
		sample.scores = scoresOf(row.Scores)
	}
	key := inspectKey{sample.Case, row.Epoch}
	if _, seen := r.places[key]; !seen {
		r.places[key] = len(r.samples)
		r.samples = append(r.samples, scoredSample{})
	}
	r.samples[r.places[key]] = sample
	return r.keep(sample.Sample, sizeOf(sample.scores))
}

// reply returns nil if the solver called no model.
func (row *inspectRow) reply() *sampler.Reply {
	resolved := func(content string) string {
		if hash, ok := strings.CutPrefix(content, "attachment://"); ok && row.Attachments[hash] != nil {
			return plain(row.Attachments[hash])
		}
		return content
	}
	reply := &sampler.Reply{Output: resolved(row.Output.Completion), Model: row.Output.Model}
	for _, message := range row.Messages {
		for _, call := range message.ToolCalls {
			reply.Steps = append(reply.Steps, sampler.Step{Action: call.Function, Arguments: plain(call.Arguments)})
		}
	}
	if len(row.Output.Choices) == 0 {
		if reply.Output == "" {
			return nil
		}
		return reply
	}
	choice := row.Output.Choices[0]
	reply.Finish = choice.StopReason
	if reply.Finish == "max_tokens" || reply.Finish == "model_length" {
		reply.Finish = "length"
	}
	if reply.Output != "" {
		return reply
	}
	if !bytes.HasPrefix(choice.Message.Content, []byte("[")) {
		reply.Output = resolved(plain(choice.Message.Content))
		return reply
	}
	var parts []struct{ Type, Text string }
	_ = json.Unmarshal(choice.Message.Content, &parts) // parts of other shapes hold no text
	var texts []string
	for size, i := 0, 0; i < len(parts) && size <= maxKept; i++ {
		if parts[i].Type == "text" {
			texts = append(texts, resolved(parts[i].Text))
			size += len(texts[len(texts)-1])
		}
	}
	reply.Output = strings.Join(texts, "\n")
	return reply
}

func (r *inspectReader) finish(choice string) (*Results, error) {
	if len(r.samples) == 0 {
		return nil, errors.New("the Inspect log holds no samples; run the task again without --no-log-samples")
	}
	// Samples are logged as they end. Shorter ids go first, which puts numbers in order.
	slices.SortFunc(r.samples, func(a, b scoredSample) int {
		return cmp.Or(len(a.Case)-len(b.Case), strings.Compare(a.Case, b.Case), a.Index-b.Index)
	})
	if err := judge("Inspect", r.samples, choice); err != nil {
		return nil, err
	}
	var warnings []warn.Warning
	if r.status != "success" {
		warnings = append(warnings, warn.New(warn.Unfinished,
			"the Inspect run did not succeed (its status is %s), so samples may be missing; "+
				"finish it with inspect eval-retry", text.Quote(cmp.Or(r.status, "started"))))
	} else if len(r.samples) < r.planned {
		warnings = append(warnings, warn.New(warn.Unfinished,
			"the Inspect log has %d of its %d planned samples, as after early stopping or a drain, "+
				"so the rates may be biased; run the task to its end", len(r.samples), r.planned))
	}
	column := &Column{Name: cmp.Or(r.eval.Task, "task"), Model: r.eval.Model}
	for _, s := range r.samples {
		column.Samples = append(column.Samples, s.Sample)
	}
	return &Results{Columns: []*Column{column}, Warnings: warnings}, nil
}
