package runlog

import (
	"cmp"
	"maps"
	"slices"
)

// Each calls visit for every sample, in the order in which their scores were
// logged. Outputs that were never scored come last.
func (s *Source) Each(visit func(*Record) error) error { return s.EachWithRedrawn(visit, nil) }

// EachWithRedrawn is Each that also calls redrawn, unless it is nil, for every
// error that a later draw of the same sample replaced, before that draw.
func (s *Source) EachWithRedrawn(visit, redrawn func(*Record) error) error {
	awaiting := map[Key]*Record{}
	numbered := map[string]int{}
	err := s.eachLine(func(l line) error {
		if l.Line > s.lastLine {
			return errStop
		}
		if s.ignored[l.Line] && (redrawn == nil || !s.redrawn[l.Line]) {
			return nil
		}
		parsed, err := s.parse(l)
		if err != nil {
			return err
		}
		s.settleScores(parsed)
		record := &parsed.Record
		switch {
		case s.redrawn[l.Line]:
			return redrawn(record)
		case parsed.Scores != nil:
			return s.applyScores(l.Line, parsed.Scores, awaiting, visit)
		case record.Sample == unnumbered:
			record.Sample = numbered[record.Case]
			numbered[record.Case]++
		case s.Header != nil && record.Unscored(), s.lastScore[record.Key] > l.Line:
			awaiting[record.Key] = record
			return nil
		}
		return visit(record)
	})
	unscored := slices.SortedFunc(maps.Values(awaiting), func(a, b *Record) int {
		return cmp.Or(a.Sample-b.Sample, a.Suite-b.Suite, cmp.Compare(a.Case, b.Case))
	})
	for i := 0; err == nil && i < len(unscored); i++ {
		err = visit(unscored[i])
	}
	return err
}

func (s *Source) applyScores(
	line int, scores []keyedScore, awaiting map[Key]*Record, visit func(*Record) error,
) error {
	for _, score := range scores {
		record := awaiting[score.Key]
		if record == nil || s.lastScore[score.Key] > line {
			continue
		}
		delete(awaiting, score.Key)
		record.Score = score.Score
		if err := visit(record); err != nil {
			return err
		}
	}
	return nil
}
