package check

import (
	"fmt"
	"strings"

	"github.com/driftstat/driftstat/internal/check/reasoning"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/sampler"
)

// What a reply must do to be a verdict. Each completes "the judge ...".
const (
	wantsVerdict = `must reply in JSON with "pass" true or false`
	wantsOne     = `must give "pass" once`
	wantsWhole   = "must finish its reply"
)

var (
	// passKey finds pass as a key, in any quotes or none.
	passKey = lazy.Regexp(`(?im)(?:["'“‘]pass\\?["'”’]|(?:^|[{,])[\s*]*pass)[\s*]*:`)
	// passValue is a value that ends its entry, unlike the "true or false" of the instructions.
	passValue   = lazy.Regexp(`(?i)^[\s*]*["'“‘]?(true|false)["'”’]?[ \t\r*.]*(?:[,}\n]|$)`)
	looseReason = lazy.Regexp(`(?is)reason["'”’]?\s*:\s*["'“‘]?(.*?)["'”’]?\s*(?:,\s*["'“‘]?pass\b|,?\s*\}|$)`)
	// sentenceGoesOn follows an object that the judge speaks of, rather than gives.
	sentenceGoesOn = lazy.Regexp(`^[^}]*\}[,;]? +[a-z]`)
)

// readVerdict reads a judge's reply about data. problem is "" if it is a verdict.
func readVerdict(reply sampler.Reply, data string) (_ finding, problem string) {
	if reply.ModelFailure != "" {
		return finding{}, wantsVerdict
	}
	said := judgeSaid(reply)
	// Unlike encoding/json, this parser refuses a key that is given twice.
	tree, err := node.ParseJSON(node.Pos{}, []byte(text.Trim(said)))
	if err == nil && tree.Get("pass") != nil {
		return readJSONVerdict(tree)
	}
	// What is left of a reply that was cut short may be a draft, or one claim of several.
	if reply.Finish == "length" || reply.Finish == "content_filter" {
		return finding{}, wantsWhole
	}
	keys := passKey().FindAllStringIndex(said, 2)
	if len(keys) > 1 {
		return finding{}, wantsOne
	}
	// A verdict picked out of prose could be one that the judge quotes from the answer.
	if len(keys) == 0 || passKey().MatchString(data) {
		return finding{}, wantsVerdict
	}
	// A nested pass is about a part of the answer.
	if nesting(said[:keys[0][1]]) > 1 {
		return finding{}, wantsVerdict
	}
	afterKey := said[keys[0][1]:]
	value := passValue().FindStringSubmatch(afterKey)
	if value == nil || sentenceGoesOn().MatchString(afterKey) {
		return finding{}, wantsVerdict
	}
	var reason string
	if found := looseReason().FindStringSubmatch(said); found != nil {
		reason = strings.NewReplacer(`\'`, `'`, `\"`, `"`).Replace(found[1])
	}
	return verdictFinding(strings.EqualFold(value[1], "true"), reason), ""
}

// nesting counts the objects and lists that are open at the end of s.
func nesting(s string) int {
	return strings.Count(s, "{") + strings.Count(s, "[") - strings.Count(s, "}") - strings.Count(s, "]")
}

func readJSONVerdict(tree *node.Node) (_ finding, problem string) {
	value := strings.ToLower(strings.TrimSpace(tree.Get("pass").Text))
	if value != "true" && value != "false" {
		return finding{}, wantsVerdict
	}
	var reason string
	if entry := tree.Get("reason"); entry != nil {
		reason = entry.Text
	}
	return verdictFinding(value == "true", reason), ""
}

func verdictFinding(pass bool, reason string) finding {
	judgement := "fail"
	if pass {
		judgement = "pass"
	}
	judgement = withReason(judgement, reason)
	return finding{holds: pass, got: "the verdict " + judgement, judgement: judgement}
}

func withReason(judgement, reason string) string {
	if text.Blank(reason) {
		return judgement
	}
	return judgement + ": " + text.Line(text.Clip(strings.TrimSpace(reason), longestDetail))
}

// judgeSaid returns a judge's reply without its reasoning or a code fence.
func judgeSaid(reply sampler.Reply) string {
	said, _ := reasoning.Split(reply.Output)
	if body, _, fenced := Unfence(said); fenced {
		return body
	}
	return said
}

// gradeForm asks for a number from 1 to scale.
func gradeForm(scale int) replyForm {
	entry := fmt.Sprintf(`"score": a whole number from 1 (the rubric is not met at all) to %d (fully met)`, scale)
	wantsGrade := fmt.Sprintf(`must reply in JSON with one "score" from 1 to %d`, scale)
	return replyForm{entry, replySchema("score", "integer"), func(reply sampler.Reply, data string) (finding, string) {
		said := text.Trim(judgeSaid(reply))
		// An object picked out of prose could be one that the judge quotes from the answer.
		start, end := strings.IndexByte(said, '{'), strings.LastIndexByte(said, '}')
		if 0 <= start && start < end && !strings.Contains(data, `"score"`) && reply.Finish != "length" {
			said = said[start : end+1]
		}
		tree, err := node.ParseJSON(node.Pos{}, []byte(said))
		if err != nil || reply.ModelFailure != "" || tree.Get("score") == nil {
			return finding{}, wantsGrade
		}
		grade, ok := node.ParseNumber(tree.Get("score").Text)
		if !ok || grade < 1 || grade > float64(scale) {
			return finding{}, wantsGrade
		}
		judgement := fmt.Sprintf("%s of %d", formatNumber(grade), scale)
		if reason := tree.Get("reason"); reason != nil {
			judgement = withReason(judgement, reason.Text)
		}
		return finding{grade: grade, judgement: judgement}, ""
	}}
}
