package provider

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/sampler"
)

const awkwardVar = `a "b" & $(c) {{prompt}}/?`

// drawWithVars draws the one case of a suite. The case has variables and no prompt.
func drawWithVars(t *testing.T, head string, args ...any) (sampler.Reply, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "suite.yaml")
	tests := "\ntests: [{name: a, assert: [not_empty: true], vars: {text: '" + awkwardVar + `', n: 7, lines: "x\ny", user: {tags: [gold]}}}]`
	if err := os.WriteFile(path, []byte(fmt.Sprintf(head, args...)+tests), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := suite.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	target, err := OpenTarget(t.Context(), s)
	if err != nil {
		return sampler.Reply{}, err
	}
	return draw(t, target, s.Cases[0].Request(0)), nil
}

func TestVarsReachARequestEscapedForTheirPlace(t *testing.T) {
	s := answering(t, 200, `{"output": "Yes"}`)
	_, err := drawWithVars(t, `provider: http
config:
  url: "%s/users/{{n}}?q={{vars.text}}"
  headers: {X-Tier: "{{user.tags.0}}"}
  body: '{"q": "Say: {{text}}", "n": {{vars.n}}, "user": {{user}}}'`, s.URL)
	if err != nil {
		t.Fatal(err)
	}
	sameJSON(t, s.last().body, `{"q": `+valueJSON("Say: "+awkwardVar)+`, "n": 7, "user": {"tags": ["gold"]}}`)
	if got := s.last(); got.URL.Path != "/users/7" || got.URL.Query().Get("q") != awkwardVar || got.Header.Get("X-Tier") != "gold" {
		t.Errorf("called %s with %v", got.URL, got.Header)
	}
	if _, err := drawWithVars(t, httpHead, s.URL); err != nil || sent(s.last(), "vars.n") != "7" {
		t.Errorf("the default body is %s; %v", s.last().body, err)
	}
}

func TestVarsReachACommandsWordsEnvironmentAndInput(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs sh")
	}
	for config, want := range map[string]string{
		`command: [sh, -c, 'echo "$#|$1|$N"', sh, "--text={{text}}"], env: {N: "{{vars.n}}"}`: "1|--text=" + awkwardVar + "|7",
		`command: [cat], input: json, output: json, response_path: vars.text`:                 awkwardVar,
	} {
		if reply, err := drawWithVars(t, "provider: command\nconfig: {%s}", config); err != nil || reply.Output != want {
			t.Errorf("%s: got %q, %v", config, reply.Output, err)
		}
	}
	// Without variables, braces that name nothing are the program's own.
	target := openUnderTest(t, "provider: command\nconfig: {command: [echo, '{{.Name}} {{end}}']}")
	if got := draw(t, target, ask("Hi")).Output; got != "{{.Name}} {{end}}" {
		t.Errorf("got %q", got)
	}
}

func TestAVarThatCannotBeSentIsRefusedBeforeAnyCall(t *testing.T) {
	const web = "provider: http\nconfig:\n  url: http://127.0.0.1:1\n  "
	for head, want := range map[string]string{
		web + "body: {q: '{{txet}}'}":                                      `suite.yaml:4: the test "a" has no variable for {{txet}}; add it under that test's vars, or did you mean "text"?`,
		web + "body: {q: '{{user.tags.1}}'}":                               "no variable for {{user.tags.1}}",
		web + "headers: {X: '{{lines}}'}":                                  "{{lines}} has a line break",
		web + "body: {q: '{{prompt}}'}":                                    "has nothing to send; give it a prompt, or put {{vars.lines}} in",
		"provider: command\nconfig: {command: [go]}":                       "has nothing to send",
		"provider: command\nconfig: {command: [sh, -ec, 'echo {{text}}']}": "{{text}} would be run as code",
		"provider: command\nconfig: {command: ['{{text}}']}":               "{{text}} would be run as code",
	} {
		if _, err := drawWithVars(t, "%s", head); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot  %v\nwant %s", head, err, want)
		}
	}
}
