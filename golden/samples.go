package golden

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	fastjson "github.com/segmentio/encoding/json"

	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/sampler"
)

// A Sample is one of those that an approval stores.
type Sample struct {
	// Index is its number in the run that drew it.
	Index int
	// Reply has what checks read: the output, finish, status, steps, context and
	// turns. It is nil if the sample had none, or its text was not to be stored.
	// Samples with equal replies may share one, so copy it before changing it.
	Reply *sampler.Reply
	// Failed holds the keys of the checks that it missed, and is empty if it passed.
	Failed []string
	// Measures are its named numbers, all finite.
	Measures map[string]float64
}

// Samples holds a case's samples compactly, each distinct outcome once. The zero value is empty.
type Samples struct {
	outcomes []outcome
	// names are those of the measures, in the order of a row's values.
	names []string
	// rows ascend by index.
	rows []row
}

// An outcome is what equal samples share, as JSON. Either part may be "".
type outcome struct{ failed, reply string }

// A row is one sample. A measure that it lacks is NaN, or lies past the end of values.
type row struct {
	index, outcome int32
	values         []float64
}

func (r row) value(column int) float64 {
	if column >= len(r.values) {
		return math.NaN()
	}
	return r.values[column]
}

// Len counts the samples.
func (s Samples) Len() int { return len(s.rows) }

// IsZero reports whether there is no sample.
func (s Samples) IsZero() bool { return len(s.rows) == 0 }

// Add stores a sample whose index no other has. It returns about how many bytes of memory that took.
func (s *Samples) Add(sample Sample) (size int) {
	known := len(s.outcomes)
	r := row{index: int32(sample.Index), outcome: s.place(outcomeOf(sample.Failed, sample.Reply))}
	for name := range sample.Measures {
		if !slices.Contains(s.names, name) {
			s.names = append(s.names, name)
		}
	}
	r.values = slices.Repeat([]float64{math.NaN()}, len(s.names))
	for column, name := range s.names {
		if value, ok := sample.Measures[name]; ok {
			r.values[column] = value
		}
	}
	at, _ := slices.BinarySearchFunc(s.rows, r, byIndex)
	s.rows = slices.Insert(s.rows, at, r)
	if len(s.outcomes) > known {
		size = 32 + len(s.outcomes[known].reply)
	}
	return size + 32 + 8*len(r.values)
}

func byIndex(a, b row) int { return cmp.Compare(a.index, b.index) }

func outcomeOf(failed []string, reply *sampler.Reply) (o outcome) {
	if len(failed) > 0 {
		o.failed = string(appendJSON(nil, failed))
	}
	if reply != nil {
		o.reply = string(appendJSON(nil, reply))
	}
	return o
}

// decode takes what this package encoded.
func (o outcome) decode() (sample Sample) {
	if o.failed != "" {
		_ = json.Unmarshal([]byte(o.failed), &sample.Failed)
	}
	if o.reply != "" {
		_ = json.Unmarshal([]byte(o.reply), &sample.Reply)
	}
	return sample
}

// place returns the outcome's index, and adds it if it is new.
func (s *Samples) place(o outcome) int32 {
	i := slices.Index(s.outcomes, o)
	if i < 0 {
		i = len(s.outcomes)
		s.outcomes = append(s.outcomes, o)
	}
	return int32(i)
}

// All returns the samples, by ascending index.
func (s Samples) All() []Sample {
	shared := make([]Sample, len(s.outcomes))
	for i, o := range s.outcomes {
		shared[i] = o.decode()
	}
	all := make([]Sample, len(s.rows))
	for i, r := range s.rows {
		all[i] = shared[r.outcome]
		all[i].Index = int(r.index)
		all[i].Measures = s.measuresOf(r)
	}
	return all
}

// Measures returns those of each sample, by ascending index. It is quicker than [Samples.All].
func (s Samples) Measures() (all []measure.Values) {
	for _, r := range s.rows {
		all = append(all, s.measuresOf(r))
	}
	return all
}

func (s Samples) measuresOf(r row) measure.Values {
	values := make(measure.Values, len(r.values))
	for column, value := range r.values {
		if !math.IsNaN(value) {
			values[s.names[column]] = value
		}
	}
	return values
}

// First returns a copy with the n samples of lowest index, or all if there are fewer.
func (s Samples) First(n int) Samples {
	first := Samples{names: slices.Clone(s.names), rows: slices.Clone(s.rows[:min(n, len(s.rows))])}
	places := map[int32]int32{}
	for i, r := range first.rows {
		if _, known := places[r.outcome]; !known {
			places[r.outcome] = int32(len(first.outcomes))
			first.outcomes = append(first.outcomes, s.outcomes[r.outcome])
		}
		first.rows[i].outcome = places[r.outcome]
	}
	return first
}

// Withhold returns a copy that lacks the replies of the samples of which is holds. It
// asks once for all the samples that have one outcome, and gives no index or measure.
func (s Samples) Withhold(is func(Sample) bool) Samples {
	kept := Samples{names: slices.Clone(s.names), rows: slices.Clone(s.rows)}
	places := make([]int32, len(s.outcomes))
	for i, o := range s.outcomes {
		if o.reply != "" && is(o.decode()) {
			o.reply = ""
		}
		places[i] = kept.place(o)
	}
	for i, r := range kept.rows {
		kept.rows[i].outcome = places[r.outcome]
	}
	return kept
}

// Passes counts the samples that failed no check.
func (s Samples) Passes() (passes int) {
	for _, r := range s.rows {
		if s.outcomes[r.outcome].failed == "" {
			passes++
		}
	}
	return passes
}

// HasReplies reports whether any sample has its reply.
func (s Samples) HasReplies() bool {
	return slices.ContainsFunc(s.outcomes, func(o outcome) bool { return o.reply != "" })
}

// Withheld returns the Failed of each distinct outcome that has no reply.
func (s Samples) Withheld() (failed [][]string) {
	for _, o := range s.outcomes {
		if o.reply == "" {
			failed = append(failed, o.decode().Failed)
		}
	}
	return failed
}

// Typical returns the commonest of the outputs that passed, or else of all. It is "" if none is stored.
func (s Samples) Typical() string {
	var passing, failing []string
	for _, r := range s.rows {
		switch o := s.outcomes[r.outcome]; {
		case o.reply == "":
		case o.failed == "":
			passing = append(passing, o.reply)
		default:
			failing = append(failing, o.reply)
		}
	}
	reply := cmp.Or(Typical(passing), Typical(failing))
	if reply == "" {
		return ""
	}
	return outcome{reply: reply}.decode().Reply.Output
}

// MarshalJSON gives a list with each distinct outcome once, in order of appearance.
func (s Samples) MarshalJSON() ([]byte, error) {
	return append(s.appendOutcomes([]byte("["), ","), ']'), nil
}

// appendOutcomes appends an object for each outcome, with the separator between them.
func (s Samples) appendOutcomes(out []byte, separator string) []byte {
	groups := make([][]row, len(s.outcomes))
	for _, r := range s.rows {
		groups[r.outcome] = append(groups[r.outcome], r)
	}
	slices.SortFunc(groups, func(a, b []row) int { return byIndex(a[0], b[0]) })
	for i, rows := range groups {
		if i > 0 {
			out = append(out, separator...)
		}
		out = fmt.Appendf(out, `{"count":%d`, len(rows))
		o := s.outcomes[rows[0].outcome]
		if o.failed != "" {
			out = append(append(out, `,"failed":`...), o.failed...)
		}
		if o.reply != "" {
			out = append(append(out, `,"reply":`...), o.reply...)
		}
		out = append(out, `,"samples":[`...)
		for _, r := range rows {
			out = append(strconv.AppendInt(out, int64(r.index), 10), ',')
		}
		out[len(out)-1] = ']'
		out = append(s.appendMeasures(out, rows), '}')
	}
	return out
}

// appendMeasures gives each measure a list with a value for each row, or one number if all have the same.
func (s Samples) appendMeasures(out []byte, rows []row) []byte {
	out = append(out, `,"measures":{`...)
	for _, name := range slices.Sorted(slices.Values(s.names)) {
		column := slices.Index(s.names, name)
		first := rows[0].value(column)
		varies := slices.ContainsFunc(rows, func(r row) bool { return cmp.Compare(r.value(column), first) != 0 })
		if !varies && math.IsNaN(first) {
			continue
		}
		out = append(appendJSON(out, name), ':')
		if !varies {
			out = append(appendNumber(out, first), ',')
			continue
		}
		out = append(out, '[')
		for _, r := range rows {
			out = append(appendNumber(out, r.value(column)), ',')
		}
		out = append(out[:len(out)-1], "],"...)
	}
	return append(bytes.TrimSuffix(out, []byte(",")), '}')
}

func appendNumber(out []byte, x float64) []byte {
	if math.IsNaN(x) {
		return append(out, "null"...)
	}
	return strconv.AppendFloat(out, x, 'g', -1, 64)
}

// appendJSON appends a value that always encodes, with its text left readable.
func appendJSON(out []byte, value any) []byte {
	buffer := bytes.NewBuffer(out)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}

// A storedOutcome is one item of the list that MarshalJSON gives.
type storedOutcome struct {
	Count    int                        `json:"count"`
	Failed   []string                   `json:"failed"`
	Reply    *sampler.Reply             `json:"reply"`
	Samples  []int32                    `json:"samples"`
	Measures map[string]json.RawMessage `json:"measures"`
}

// UnmarshalJSON reads what MarshalJSON gives, and refuses a list that contradicts itself.
func (s *Samples) UnmarshalJSON(data []byte) error {
	var stored []storedOutcome
	if err := fastjson.Unmarshal(data, &stored); err != nil {
		return err
	}
	*s = Samples{}
	names := map[string]bool{}
	total := 0
	for _, o := range stored {
		total += len(o.Samples)
		for name := range o.Measures {
			names[name] = true
		}
	}
	if total > MostStored {
		return fmt.Errorf("a case stores %d samples, and the limit is %d", total, MostStored)
	}
	s.names = slices.Sorted(maps.Keys(names))
	for _, o := range stored {
		if err := s.addStored(o); err != nil {
			return err
		}
	}
	slices.SortFunc(s.rows, byIndex)
	for i, r := range s.rows {
		if r.index < 0 || i > 0 && r.index == s.rows[i-1].index {
			return fmt.Errorf("the sample number %d is repeated or negative", r.index)
		}
	}
	return nil
}

func (s *Samples) addStored(o storedOutcome) error {
	if o.Count < 1 || o.Count != len(o.Samples) {
		return errors.New("an output's count is not the number of its samples")
	}
	place := s.place(outcomeOf(o.Failed, o.Reply))
	rows := make([]row, o.Count)
	for i, index := range o.Samples {
		rows[i] = row{index: index, outcome: place, values: slices.Repeat([]float64{math.NaN()}, len(s.names))}
	}
	for name, raw := range o.Measures {
		values, err := readValues(raw, o.Count)
		if err != nil {
			return fmt.Errorf("the measure %q needs a number, or one for each sample", name)
		}
		column, _ := slices.BinarySearch(s.names, name)
		for i, value := range values {
			if value != nil {
				rows[i].values[column] = *value
			}
		}
	}
	s.rows = append(s.rows, rows...)
	return nil
}

// readValues returns n values, from a list of so many or from one number that stands for all.
func readValues(raw json.RawMessage, n int) (values []*float64, err error) {
	if raw[0] != '[' {
		value, err := strconv.ParseFloat(string(raw), 64)
		return slices.Repeat([]*float64{&value}, n), err
	}
	err = fastjson.Unmarshal(raw, &values)
	if err == nil && len(values) != n {
		err = errors.New("the list has another length")
	}
	return values, err
}
