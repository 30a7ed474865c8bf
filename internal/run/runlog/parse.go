package runlog

import (
	"errors"
	"math"

	"github.com/driftstat/driftstat/internal/input/node"
)

// A logLine is a sample, the scores of earlier ones, an amendment or a conclusion.
type logLine struct {
	Record
	// origin is the model and suite that a sample file gives for the sample, if any.
	origin string
	// faultyScores holds, as JSON, what a sample file gives in place of a score.
	faultyScores map[string]string
	scoresLine
	amendmentLine
	conclusionLine
}

func parseLogLine(l line) (*logLine, error) {
	var parsed logLine
	err := node.DecodeJSON(l.text, &parsed)
	switch {
	case err != nil:
	case !parsed.valid():
		err = errors.New("its conclusion is out of range")
	case parsed.Scores == nil && parsed.Amend == nil && parsed.Conclusion == nil && !parsed.isSample():
		err = errors.New("it is not a sample")
	}
	if err != nil {
		return nil, l.Errorf("the line is damaged (%s); remove it, and --resume will draw that sample again",
			node.JSONFault(err))
	}
	return &parsed, nil
}

func (r *Record) isSample() bool {
	hasResult := r.Reply != nil || r.Pass != nil || r.Error != ""
	return r.Case != "" && r.Sample >= 0 && r.Sample <= math.MaxInt32 && hasResult
}
