package phrase

import (
	"fmt"
	"strings"

	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/result"
)

// Drifted says how the use of a phrase changed, as in `"Sure," opens 31% of answers, and opened 2%`.
func Drifted(p result.DriftPhrase) string {
	now, then := "is in", "was in"
	switch p.Place {
	case result.AtStart:
		now, then = "opens", "opened"
	case result.AtEnd:
		now, then = "ends", "ended"
	case result.Whole:
		now, then = "is the whole of", "was the whole of"
	}
	return fmt.Sprintf("%s %s %s of answers, and %s %s",
		Words(p.Text), now, WholePercent(p.Value), then, WholePercent(p.Approved))
}

var listNumber = lazy.Regexp(`^\s*\d{1,2}[.)]$`)

// Words quotes a phrase of an answer on one line, or names it if it is only space.
func Words(phrase string) string {
	switch {
	case phrase == "":
		return "no text"
	case phrase == "\n":
		return "a line break"
	case strings.Trim(phrase, "\r\n") == "":
		return "a blank line"
	case listNumber().MatchString(phrase):
		return `the list number "` + strings.TrimSpace(phrase) + `"`
	}
	return `"` + strings.NewReplacer("\r", "", "\n", "↵").Replace(phrase) + `"`
}
