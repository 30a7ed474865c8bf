package runlog

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/run/runlog/importer"
	"github.com/driftstat/driftstat/internal/text"
)

// maxScores bounds the different scores in a sample file.
const maxScores = 100

// readScores returns the numbers under a row's "scores" and "score", and what stands there in place of one.
func (row *sampleRow) readScores() (scores measure.Values, faulty map[string]string) {
	if len(row.Scores)+len(row.Score) == 0 {
		return nil, nil
	}
	var given map[string]json.RawMessage
	if json.Unmarshal(row.Scores, &given) != nil || given == nil {
		given = map[string]json.RawMessage{}
	}
	if len(row.Score) > 0 {
		given["score"] = row.Score
	}
	scores, faulty = measure.Values{}, map[string]string{}
	for name, raw := range given {
		typed, _ := scalar(raw)
		value, isNumber := node.ParseNumber(strings.TrimSpace(typed))
		if isNumber && !math.IsInf(value, 0) && !math.IsNaN(value) {
			scores[importer.ScoreName(name)] = value
		} else {
			faulty[importer.ScoreName(name)] = string(raw)
		}
	}
	return scores, faulty
}

// noteScores remembers which scores a sample file and each of its cases have.
func (s *Source) noteScores(l line, c *Case, r *Record) error {
	for name := range r.Brought {
		if !slices.Contains(c.scores, name) {
			c.scores = append(c.scores, name)
		}
		if !slices.Contains(s.scores, name) {
			s.scores = append(s.scores, name)
		}
		if len(s.scores) > maxScores {
			return l.Errorf("more than the limit of %d different scores; keep those that you compare", maxScores)
		}
	}
	return nil
}

// TakeScoresAlone lets the samples that have scores and no verdict count as passes, for a
// comparison that no suite is to judge. It is for a file in which all unjudged outputs have scores.
func (s *Source) TakeScoresAlone() {
	lacksScores := func(c *Case) bool { return c.Unjudged > 0 && len(c.scores) == 0 }
	if s.IsLog() || slices.ContainsFunc(s.Cases, lacksScores) {
		return
	}
	s.scoresAlone = true
	for _, c := range s.Cases {
		c.Unjudged = 0
	}
}

// settleScores makes an error of a stored sample that lacks one of its case's scores, unless
// it has failed. Leaving the score out in silence would hide the samples that a scorer broke on.
func (s *Source) settleScores(parsed *logLine) {
	r := &parsed.Record
	if s.IsLog() || r.Error != "" || r.ScoreError != "" || r.Pass != nil && !*r.Pass {
		return
	}
	if s.Header == nil {
		r.Lacks = s.missingScore(parsed)
	}
	switch {
	case r.Lacks != "":
		r.Pass, r.ScoreError = nil, r.Lacks
	case r.Pass == nil && s.scoresAlone:
		r.Pass = new(true)
	case r.Pass == nil && r.Reply == nil:
		r.ScoreError = "the sample has scores, but no output to check"
	}
}

func (s *Source) missingScore(parsed *logLine) string {
	for _, name := range slices.Sorted(maps.Keys(parsed.faultyScores)) {
		// A key that never holds a number may be something else, such as a grade in letters.
		typed := parsed.faultyScores[name]
		if typed == "null" || strings.EqualFold(typed, `"nan"`) || slices.Contains(s.scores, name) && typed != `""` {
			return fmt.Sprintf("its score %s is %s, which is not a number", name, text.Line(text.Clip(typed, 60)))
		}
	}
	for _, name := range s.byName[caseKey{name: parsed.Case}].scores {
		if _, ok := parsed.Brought[name]; !ok {
			return fmt.Sprintf("it lacks the score %s, which other samples of its case have", name)
		}
	}
	return ""
}
