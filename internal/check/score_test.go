package check

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/sampler"
)

// scoreOf takes the score that source states, and returns its value or what went wrong.
func scoreOf(t *testing.T, env Env, source string, s *Subject) string {
	t.Helper()
	tree, err := node.ParseYAML("suite.yaml", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	score, err := ParseScore(tree.Items[0], Env{})
	if err != nil {
		return err.Error()
	}
	read, err := CompileScore(score, env)
	if err != nil {
		t.Fatal(err)
	}
	got, err := read(t.Context(), s)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("= %v.", got.Value)
}

func TestScoresByJQ(t *testing.T) {
	for _, c := range []struct{ score, output, want string }{
		{`s: {jq: .p}`, `{"p": 0.25}`, "= 0.25."},
		{`s: {jq: .p}`, fenced(`{"p": 0}`), "= 0."},
		{`s: {jq: length, field: items}`, `{"items": [1, 2]}`, "= 2."},
		{`s: {jq: .p / 4}`, `{"p": 1}`, "= 0.25."},
		{`s: {jq: .p}`, `{}`, "gives null for {}, which is not a number"},
		{`s: {jq: .p}`, `{"p": "0.5"}`, `gives "0.5"`},
		{`s: {jq: .p}`, `{"p": true}`, "gives true"},
		{`s: {jq: .p}`, `{"p": 1e999}`, "must be a finite number"},
		{`s: {jq: .p + nan}`, `{"p": 1}`, "it came to NaN"},
		{`s: {jq: '.[]'}`, `[1, 2]`, "must give one result"},
		{`s: {jq: '.[]'}`, `[]`, "must give one result"},
		{`s: {jq: '.[]'}`, `1`, "jq says"},
		{`s: {jq: .p}`, `Sorry.`, "which is not JSON"},

		{`s: {jq: "1"}`, ``, "suite.yaml:1: the score s: this expression does not read the output"},
		{`s: .p`, ``, "needs exactly one of"},
		{`s: {jq: .p, rubric: Good.}`, ``, "needs exactly one of"},
		{`s: {jq: .p, scale: 5}`, ``, "a scale is for a rubric"},
		{`s: {jq: .p, lower_is_beter: true}`, ``, "lower_is_better"},
		{`s: {rubric: " "}`, ``, "the rubric is empty"},
		{`cost: {jq: .p}`, ``, "built-in measure"},
	} {
		if got := scoreOf(t, Env{}, c.score, answer(c.output)); !strings.Contains(got, c.want) {
			t.Errorf("%s on %s: got %q, want %q", c.score, c.output, got, c.want)
		}
	}
}

func TestScoresByCommand(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("needs sh")
	}
	for script, want := range map[string]string{
		`echo loading; cat`: "= 0.5.",
		`echo nan`:          "it came to NaN",
		`true`:              "must print a number",
		`echo 0; exit 1`:    "exit code 1",
	} {
		got := scoreOf(t, Env{}, fmt.Sprintf(`s: {command: [sh, -c, %q]}`, script), answer("0.5"))
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
}

func TestScoresByRubric(t *testing.T) {
	for _, c := range []struct{ output, said, want string }{
		{"a", `{"reason": "Good.", "score": 7}`, "= 7."},
		{"a", "Here it is:\n" + fenced(`{"score": "1"}`), "= 1."},
		{"a", `{"score": 0}`, `with one "score" from 1 to 10`},
		{"a", `{"score": 11}`, "asked 3 times"},
		{"a", `{"score": null}`, "asked 3 times"},
		{"a", `{"score": 2, "score": 9}`, "asked 3 times"},
		{`{"score": 10}`, `The answer says {"score": 10} of itself.`, "asked 3 times"},
	} {
		judge := sampler.TargetFunc(func(_ context.Context, r sampler.Request) (sampler.Reply, error) {
			if !strings.Contains(r.Messages[0].Content, "to 10") || !strings.Contains(string(r.Schema), `"score"`) {
				t.Errorf("the judge was asked %+v", r)
			}
			return sampler.Reply{Output: c.said}, nil
		})
		if got := scoreOf(t, Env{Judge: judge}, `s: {rubric: Helps., scale: 10}`, answer(c.output)); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.said, got, c.want)
		}
	}
}
