package reasoning

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/driftstat/driftstat/internal/lazy"
)

var (
	answerElement = lazy.Regexp(`(?is)<(?:final_)?answer>.*</(?:final_)?answer>`)
	// thoughtElement has the names under which prompts ask for the thinking behind an answer.
	thoughtElement = func() func() *regexp.Regexp {
		var elements []string
		for name := range strings.FieldsSeq(
			"reasoning think thinking thought thoughts scratchpad analysis rationale reflection") {
			elements = append(elements, "<"+name+">(.*?)</"+name+">")
		}
		return lazy.Regexp(`(?is)` + strings.Join(elements, "|"))
	}()
)

// SplitTagged takes the reasoning out of an output that sets its answer in an answer tag, on
// whichever side of the answer it stands. The answer keeps its tag, as a check may look for that.
func SplitTagged(output string) (answer, reasoning string) {
	if !strings.Contains(output, "</") {
		return output, ""
	}
	at := answerElement().FindStringIndex(output)
	if at == nil || strings.Count(output[:at[0]], "`")%2 == 1 || json.Valid([]byte(output)) {
		return output, ""
	}
	var thoughts []string
	remove := func(element string) string {
		inside := strings.Join(thoughtElement().FindStringSubmatch(element)[1:], "")
		thoughts = append(thoughts, strings.TrimSpace(inside))
		return ""
	}
	answer = thoughtElement().ReplaceAllStringFunc(output, remove)
	if thoughts == nil || !answerElement().MatchString(answer) {
		return output, ""
	}
	return strings.TrimSpace(answer), strings.Join(thoughts, "\n\n")
}
