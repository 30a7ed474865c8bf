package history

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog"
)

// countedSamples holds what a history needs of each case's samples, and a run does not keep.
type countedSamples map[*engine.CaseRun]*caseSamples

type caseSamples struct {
	// passed and failed hold the indexes of those samples, in any order.
	passed, failed []int32
	// hash tells the samples from those of any other case or run. It does not depend on their order.
	hash uint64
}

// add suits [engine.Command.Counted].
func (all countedSamples) add(c *engine.CaseRun, record *runlog.Record) {
	s := all[c]
	if s == nil {
		s = &caseSamples{}
		all[c] = s
	}
	s.hash += hashOf(record)
	switch record.Outcome() {
	case plan.Passed:
		s.passed = append(s.passed, int32(record.Sample))
	case plan.Failed, plan.Violated:
		s.failed = append(s.failed, int32(record.Sample))
	}
}

// failures returns the places of the failures among the passes and failures, ascending.
func (s *caseSamples) failures() (places []int32) {
	slices.Sort(s.passed)
	slices.Sort(s.failed)
	for earlierFailures, sample := range s.failed {
		earlierPasses, _ := slices.BinarySearch(s.passed, sample)
		places = append(places, int32(earlierPasses+earlierFailures))
	}
	return places
}

func hashOf(record *runlog.Record) uint64 {
	var numbers [24]byte
	binary.LittleEndian.PutUint64(numbers[0:], uint64(record.Suite))
	binary.LittleEndian.PutUint64(numbers[8:], uint64(record.Sample))
	if record.LatencyMS != nil {
		binary.LittleEndian.PutUint64(numbers[16:], math.Float64bits(*record.LatencyMS))
	}
	hash := xxhash.New()
	_, _ = hash.Write(numbers[:])
	_, _ = hash.WriteString(record.Case)
	if record.Reply != nil {
		_, _ = hash.WriteString(record.Output)
	}
	return hash.Sum64()
}
