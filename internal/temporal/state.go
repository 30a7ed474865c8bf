package temporal

import (
	"bytes"
	"encoding/json"
	"errors"
	"time"

	"github.com/driftstat/driftstat/internal/run/health"
	"github.com/driftstat/driftstat/internal/run/plan"
)

// A state is all that the workflow knows between two histories, when no activity is running.
type state struct {
	// Concurrency is the most batches in flight.
	Concurrency int
	// Heartbeat is the silence after which a worker counts as lost.
	Heartbeat time.Duration
	// HistoryEvents is the length at which a history is ended.
	HistoryEvents int

	// Cases belong to the scheduler, and Suites gives the suite of each.
	Cases  caseStates
	Suites []int
	// Retries holds the samples that were given back after something went wrong with them.
	Retries retries
	// Unscored holds the batches that await a scoring activity.
	Unscored []task
	// AwaitScores counts the samples in those batches, and in the scoring activities that are running.
	AwaitScores int
	Budget      health.Budget
	Pacer       health.Pacer
	// Services has one for each suite.
	Services []*service
	// DrawTime and ScoreTime are what a sample has lately taken, or 0 if unknown.
	DrawTime, ScoreTime time.Duration
}

// retries holds the attempts at samples, by case number and then by index.
type retries map[int]map[int]attempts

func (r retries) put(s sample) {
	if r[s.Case] == nil {
		r[s.Case] = map[int]attempts{}
	}
	r[s.Case][s.Index] = s.Earlier
}

// take returns the draw as a sample, and forgets its attempts.
func (r retries) take(d plan.Draw) sample {
	s := sample{Case: d.Case, Index: d.Index, Earlier: r[d.Case][d.Index]}
	delete(r[d.Case], d.Index)
	if len(r[d.Case]) == 0 {
		delete(r, d.Case)
	}
	return s
}

// inputRoom bounds an input's bytes, so that in base64 they stay within Temporal's 2 MB.
const inputRoom = 1_400_000

var errTooLarge = errors.New("the run is too large for one workflow; split it with --shard")

// encode compresses the state into at most room bytes.
func (s *state) encode(room int) ([]byte, error) {
	data, err := compress(s)
	if err == nil && len(data) > room {
		return nil, errTooLarge
	}
	return data, err
}

// caseStates is a list of cases whose JSON form stores each different value
// only once. Most of a large run's cases have the same rule and tally.
type caseStates []*plan.Case

type storedCases struct {
	Distinct []json.RawMessage
	// Indexes holds an index into Distinct for each case.
	Indexes []int
}

// MarshalJSON implements [json.Marshaler].
func (c caseStates) MarshalJSON() ([]byte, error) {
	var stored storedCases
	known := map[string]int{}
	for _, one := range c {
		value, err := json.Marshal(one)
		if err != nil {
			return nil, err
		}
		index, seen := known[string(value)]
		if !seen {
			index = len(stored.Distinct)
			known[string(value)] = index
			stored.Distinct = append(stored.Distinct, value)
		}
		stored.Indexes = append(stored.Indexes, index)
	}
	return json.Marshal(stored)
}

// UnmarshalJSON implements [json.Unmarshaler]. The cases share no memory.
func (c *caseStates) UnmarshalJSON(data []byte) error {
	var stored storedCases
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	*c = make(caseStates, len(stored.Indexes))
	for i, index := range stored.Indexes {
		if index < 0 || index >= len(stored.Distinct) {
			return errors.New("a case's state is missing")
		}
		decoder := json.NewDecoder(bytes.NewReader(stored.Distinct[index]))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&(*c)[i]); err != nil {
			return err
		}
	}
	return nil
}
