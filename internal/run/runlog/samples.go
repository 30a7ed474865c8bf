package runlog

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"

	fastjson "github.com/segmentio/encoding/json"

	"github.com/driftstat/driftstat/internal/agent/trajectory"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/sampler"
)

// unnumbered stands for a sample's index until it is given one by its position.
const unnumbered = -1

const oneObject = `each line must be one object, such as {"case": "a", "sample": 0, "output": "..."}`

func sampleRemedy(line []byte) string {
	if bytes.ContainsAny(line[:1], "{`/#") {
		return node.JSONRemedy(line)
	}
	return oneObject
}

var verdicts = map[string]bool{
	"true": true, "t": true, "yes": true, "pass": true, "passed": true, "1": true, "1.0": true,
	"false": false, "f": false, "no": false, "fail": false, "failed": false, "0": false, "0.0": false,
}

// A sampleRow is a line of a sample file, as it was written.
type sampleRow struct {
	Case      json.RawMessage `json:"case"`
	Sample    json.RawMessage `json:"sample"`
	Output    json.RawMessage `json:"output"`
	Pass      json.RawMessage `json:"pass"`
	Error     json.RawMessage `json:"error"`
	Finish    json.RawMessage `json:"finish"`
	Reasoning json.RawMessage `json:"reasoning"`
	Status    json.RawMessage `json:"status"`
	Steps     json.RawMessage `json:"steps"`
	Context   json.RawMessage `json:"context"`
	Model     json.RawMessage `json:"model"`
	Suite     json.RawMessage `json:"suite"`
	Scores    json.RawMessage `json:"scores"`
	Score     json.RawMessage `json:"score"`
}

// parseSample reads a sample file's line, taking the forms that other
// programs and spreadsheets give to names, numbers and truth values.
func parseSample(l line) (*logLine, error) {
	var row sampleRow
	// The row's values point into the line, and are copied as they are read.
	rest, err := fastjson.Parse(l.text, &row, fastjson.DontCopyRawMessage)
	if (err != nil || len(rest) > 0) && !json.Valid(l.text) {
		// The standard decoder's errors are those that JSONFault can explain.
		err = json.Unmarshal(l.text, &row)
		return nil, l.Errorf("not valid JSON: %s; %s", node.JSONFault(err), sampleRemedy(l.text))
	}
	if err != nil {
		return nil, l.Errorf("not a sample; %s", oneObject)
	}
	parsed := &logLine{origin: row.origin()}
	scores, faulty := row.readScores()
	parsed.Bring(scores)
	parsed.faultyScores = faulty
	parsed.Key, err = row.key()
	if err == nil {
		err = row.readResult(&parsed.Record)
	}
	if err != nil {
		return nil, l.Errorf("%w", err)
	}
	return parsed, nil
}

func (row *sampleRow) origin() string {
	model, _ := scalar(row.Model)
	suite, _ := scalar(row.Suite)
	return strings.TrimSpace(suite + " " + model)
}

func (row *sampleRow) key() (Key, error) {
	name, _ := scalar(row.Case)
	key := Key{Case: text.Name(name), Sample: unnumbered}
	if key.Case == "" {
		return key, errors.New(`the sample has no "case"; give the name of the case that it answers`)
	}
	if index, ok := scalar(row.Sample); ok {
		n, ok := node.ParseWhole(index)
		if !ok || n < 0 || n > math.MaxInt32 {
			return key, fmt.Errorf(`"sample" must be a whole number from 0, not %s`, text.Quote(index))
		}
		key.Sample = int(n)
	}
	return key, nil
}

// readResult sets the record's verdict, reply or error.
func (row *sampleRow) readResult(record *Record) error {
	// Some tools also explain a failed check under "error", so a verdict wins.
	if pass, _ := scalar(row.Pass); pass != "" {
		value, ok := verdicts[strings.ToLower(strings.TrimSpace(pass))]
		if !ok {
			return fmt.Errorf(`"pass" must be true or false, not %s`, text.Quote(pass))
		}
		record.Pass = &value
	} else if message, _ := scalar(row.Error); message != "" && message != "false" {
		record.Error = message
		return nil
	}
	output, hasOutput := scalar(row.Output)
	_, hasSteps := scalar(row.Steps)
	if !hasOutput && !hasSteps {
		if record.Pass == nil && len(row.Scores)+len(row.Score) == 0 {
			return errors.New(`the sample has no "output", "pass", "scores" or "error"; give at least one`)
		}
		return nil
	}
	record.Reply = &sampler.Reply{Output: output, Context: textsOf(row.Context)}
	record.Finish, _ = scalar(row.Finish)
	record.Reasoning, _ = scalar(row.Reasoning)
	record.Status, _ = scalar(row.Status)
	if hasSteps {
		steps, ok := trajectory.ReadSteps(row.Steps)
		if !ok {
			return fmt.Errorf(`"steps" must be %s; mend it, or rename the key`, trajectory.Form)
		}
		record.Steps = steps
	}
	return nil
}

// textsOf returns the items of a JSON list, or else the one value, as texts.
func textsOf(raw json.RawMessage) (texts []string) {
	if len(raw) == 0 {
		return nil
	}
	var items []json.RawMessage
	if json.Unmarshal(raw, &items) != nil {
		items = []json.RawMessage{raw}
	}
	for _, item := range items {
		if value, _ := scalar(item); value != "" {
			texts = append(texts, value)
		}
	}
	return texts
}

// scalar returns a JSON string's text, or any other value as it was written.
// ok is false for one that is absent or null.
func scalar(raw json.RawMessage) (value string, ok bool) {
	if len(raw) == 0 || string(raw) == "null" {
		return "", false
	}
	return text.OfJSON(raw), true
}
