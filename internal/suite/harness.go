package suite

import (
	"cmp"
	"os"
	"strings"

	"github.com/driftstat/driftstat/internal/input/node"
)

func isHarness(path string) bool { return extension(path) == ".jsonl" }

// buildHarness makes a suite from a bare JSONL file of cases, the format of
// the curl-and-jq harnesses that people write in Bash. Their variables say
// where the agent is and what a case defaults to.
func buildHarness(path string, data []byte) (*Suite, error) {
	at := node.Pos{File: path}
	fromEnvironment := func(key, variable, fallback string) *node.Node {
		return scalar(node.Pos{File: variable}, key, cmp.Or(os.Getenv(variable), fallback))
	}
	provider := "agent"
	if os.Getenv("AGENT_URL") == "" {
		provider = "echo"
	}
	tests := &node.Node{Pos: at, Kind: node.List, Key: "tests"}
	err := eachJSONRow(path, data, func(row *node.Node) error {
		if row.Get("prompt") == nil && row.Get("input") != nil {
			return row.Errorf("this is a data set, not a suite; name it under tests: in a suite " +
				`with prompt: "{{input}}", as docs/moving.md shows`)
		}
		if len(tests.Items) == MaxCases {
			return tooManyTests(row.Pos)
		}
		test, err := harnessTest(row)
		tests.Items = append(tests.Items, test)
		return err
	})
	if err != nil {
		return nil, err
	}
	defaults := mapOf(at, "defaults",
		scalar(at, "temperature", "0"),
		fromEnvironment("seed", "SEED_DEFAULT", "42"),
		fromEnvironment("max_tokens", "MAX_TOKENS_DEFAULT", "256"))
	s, err := build(path, mapOf(at, "", scalar(at, "provider", provider), tests, defaults), nil)
	if err != nil {
		return nil, err
	}
	s.GoldenFiles = s.Resolve("golden")
	s.Target.StandIn = provider == "echo"
	return s, nil
}

// harnessTest turns a row's expectations into checks. A null field is absent, as it is to jq.
func harnessTest(row *node.Node) (*node.Node, error) {
	test := mapOf(row.Pos, "")
	checks := &node.Node{Pos: row.Pos, Kind: node.List, Key: "assert"}
	for _, entry := range row.Items {
		expectation := entry.Key == "expect_contains" || entry.Key == "expect_regex"
		switch {
		case entry.Kind == node.Null, expectation && entry.Kind == node.Scalar && entry.Text == "":
		case expectation && entry.Kind != node.Scalar:
			return nil, entry.Want("text")
		case entry.Key == "expect_contains":
			checks.Items = append(checks.Items, mapOf(entry.Pos, "", entry.Under("contains")))
		case entry.Key == "expect_regex":
			pattern := scalar(entry.Pos, "matches", "(?im)"+fromGrep(entry.Text))
			checks.Items = append(checks.Items, mapOf(entry.Pos, "", pattern))
		case entry.Key == "assert":
			checks.Items = append(checks.Items, entry.OneOrMany()...)
		case strings.HasPrefix(entry.Key, "expect"):
			remedy := node.Suggest(entry.Key, []string{"expect_contains", "expect_regex"})
			return nil, entry.Errorf("unknown key %q; %s", entry.Key, remedy)
		default:
			test.Items = append(test.Items, entry)
		}
	}
	test.Items = append(test.Items, checks)
	return test, nil
}

var (
	grepEscapes = map[byte]string{'<': `\b`, '>': `\b`, 's': `[^\S\n]`, 'W': `[^\w\n]`, 'D': `[^\d\n]`}
	// In POSIX brackets a backslash is text.
	grepBrackets = strings.NewReplacer(`\`, `\\`, "[:space:]", `\t\v\f\r `)
)

// fromGrep rewrites a pattern of grep -E so that it means the same here,
// where nothing else would keep a match within one line.
func fromGrep(pattern string) string {
	var out strings.Builder
	for i := 0; i < len(pattern); i++ {
		switch end := bracketEnd(pattern, i); {
		case pattern[i] == '\\' && i+1 < len(pattern):
			i++
			out.WriteString(cmp.Or(grepEscapes[pattern[i]], pattern[i-1:i+1]))
		case end > 0:
			members, negated := strings.CutPrefix(grepBrackets.Replace(pattern[i+1:end]), "^")
			if strings.HasPrefix(members, "]") || strings.HasPrefix(members, "-") {
				members = `\` + members
			}
			if negated {
				members = `^\n` + members
			}
			out.WriteString("[" + members + "]")
			i = end
		default:
			out.WriteByte(pattern[i])
		}
	}
	return out.String()
}

// bracketEnd returns where the bracket expression that starts at start closes, or 0.
func bracketEnd(pattern string, start int) int {
	if pattern[start] != '[' {
		return 0
	}
	first := start + 1
	if strings.HasPrefix(pattern[first:], "^") {
		first++
	}
	for i := first; i < len(pattern); i++ {
		if strings.HasPrefix(pattern[i:], "[:") {
			i += max(0, strings.Index(pattern[i:], ":]")+1)
		} else if pattern[i] == ']' && i > first {
			return i
		}
	}
	return 0
}
