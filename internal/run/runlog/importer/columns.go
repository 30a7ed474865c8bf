package importer

import (
	"strings"

	"github.com/driftstat/driftstat/internal/text"
)

// scoreNamed returns the score that a heading or a key stands for, or "". "scores.f1" is how
// driftstat writes f1. Any other that starts or ends with the word is a score under its own name.
func scoreNamed(heading string) string {
	heading = strings.TrimSpace(heading)
	if name, ok := strings.CutPrefix(heading, "scores."); ok {
		return name
	}
	folded := text.Fold(heading)
	if folded != "scores" && (strings.HasPrefix(folded, "score") || strings.HasSuffix(folded, "score")) {
		return heading
	}
	return ""
}

// scoreColumns returns the name of the score in each column that has one.
func scoreColumns(header []string) map[int]string {
	names := map[int]string{}
	for i, heading := range header {
		if name := scoreNamed(heading); name != "" {
			names[i] = name
		}
	}
	return names
}

// scoresIn returns a row's scores as they were typed, or nil if the sheet has none.
func scoresIn(cells []string, columns map[int]string) map[string]string {
	if len(columns) == 0 {
		return nil
	}
	scores := map[string]string{}
	for column, name := range columns {
		scores[name] = strings.TrimSpace(cells[column])
	}
	return scores
}
