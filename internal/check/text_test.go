package check

import (
	"strings"
	"testing"

	"github.com/driftstat/driftstat/internal/testenv"
)

func TestTextChecks(t *testing.T) {
	expectAll(t, []example{
		{`not_empty: true`, "a", passes, ""},
		{`not_empty: true`, " \n", fails, `wanted the output to hold something, got " \n"`},
		{`contains: Refund`, "a REFUND", passes, ""},
		{`contains: refund`, "no\x1b[2J", fails, `wanted the output to contain "refund", got "no\x1b[2J"`},
		{`contains: Refund, case_sensitive: true`, "a refund", fails, ""},
		{`contains: café, case_sensitive: true`, "cafe\u0301", passes, ""},
		{`contains: straße`, "STRASSE", passes, ""},
		{`contains: 007`, "agent 7", fails, `"007"`},
		{`contains_all: [a, b]`, "B A", passes, ""},
		{`contains_all: [a, b]`, "a", fails, `which has "a" and lacks "b"`},
		{`contains_any: [x, b]`, "B", passes, ""},
		{`contains_any: [x, y]`, "B", fails, `any of "x", "y"`},
		{`contains_none: [error, "I can't help"]`, "fine", passes, ""},
		{`contains_none: [error, "I can't help"]`, "An Error", fails, `which has "error"`},
		{`starts_with: dear`, "\n Dear Sir", passes, ""},
		{`starts_with: " a"`, " a", passes, ""},
		{`starts_with: dear`, "Oh dear", fails, ""},
		{`ends_with: "?"`, "Why?\n", passes, ""},
		{`ends_with: "?"`, strings.Repeat("a", 200) + " end.", fails, `a end."`},
		{`one_of: [yes, no]`, " Yes\n", passes, ""},
		{`one_of: [yes, no]`, "yes, but no", fails, ""},
		{`one_of: [yes, no], case_sensitive: true`, "Yes", fails, ""},
		{`equals: yes`, "yes", passes, ""},
		{`equals: yes`, "Yes\n", fails, "differs only in case or outer spaces"},
		{`equals: yes, case_sensitive: false`, "YES", passes, ""},
		{`equals: ""`, "", passes, ""},
	})
}

func TestSizeChecks(t *testing.T) {
	expectAll(t, []example{
		{`max_length: 3`, "äöü\n", passes, ""},
		{`max_length: 3`, "abcd", fails, "a length of at most 3, got 4 characters"},
		{`min_length: 3`, "abc", passes, ""},
		{`min_length: 3`, "a   ", fails, "got 1 character"},
		{`min_length: 3, field: a`, `{"a": ["long text", 2]}`, fails, "got 2 items"},
		{`min_length: 1, field: a`, `{"a": null}`, fails, ""},
		{`max_words: 3`, "- it's  well-known\n- really —", passes, ""},
		{`max_words: 1`, "a b", fails, "at most 1 word, got 2 words"},
		{`min_words: 3, field: a`, `{"a": ["one", "two", "three"]}`, passes, ""},
		{`min_words: 3`, "a b", fails, ""},
		{`shorter_than_input: true`, "a", errs, "give the test a prompt"},
	})
	expect(t, Env{}, `shorter_than_input: true`, exchange("abcd", "äöü"), passes, "")
	expect(t, Env{}, `shorter_than_input: true`, exchange("abc", "abc"), fails, "3 characters for an input of 3")
	expect(t, Env{}, `shorter_than_input: true, field: s`, exchange("abc", `{"s": "a"}`), passes, "")
}

func TestPatterns(t *testing.T) {
	expectAll(t, []example{
		{`matches: "(?i)order|status"`, "ORDER", passes, ""},
		{`matches: order`, "ORDER", fails, `to match "order", got "ORDER"`},
		{`matches: order, case_sensitive: false`, "ORDER", passes, ""},
		{`matches: "^4$"`, "4\n", fails, `got "4\n"`},
		{`matches: "(?im)^four$"`, "2+2 is\nFOUR\n", passes, ""},
		{`matches: "^$"`, "", passes, ""},
		{`matches: '\$5'`, "$5", passes, ""},
		{`matches: '^(a+)+$'`, strings.Repeat("a", 100) + "!", fails, ""},

		// RE2 refuses these.
		{`matches: '\d+(?= days)'`, "30 days", passes, ""},
		{`matches: '\d+(?= days)'`, "30 weeks", fails, ""},
		{`matches: '(?i)\b(\w+) \1\b'`, "The the", passes, ""},
		{`matches: '^(?!.*sorry)'`, "so sorry", fails, ""},
		{`matches: '^(?=4)\d$'`, "4\n", fails, ""},
		{`matches: '(?s)^(?:(?!sorry).)*$'`, strings.Repeat("fine. ", 20000), passes, ""},
	})
}

func TestRunawayPatternIsAnError(t *testing.T) {
	testenv.OnlyInCI(t, "runs until its time limit")
	t.Parallel()
	_, err := compile(t, `not_matches: '^(?=a)(a|aa)+\1$'`, Env{})(t.Context(), answer(strings.Repeat("a", 200)+"!"))
	if err == nil || !strings.Contains(err.Error(), "backtracks past the limit") || strings.Contains(err.Error(), "aaaa") {
		t.Errorf("got %v", err)
	}
}

func TestAWantedNumberIsNotFoundWithinALongerOne(t *testing.T) {
	for _, c := range []struct {
		check, output string
		passes        bool
	}{
		{`contains: 30`, "You have 300 days.", false},
		{`contains: 30`, "Not 300, but 30.", true},
		{`contains: 5 business days`, "In 15 business days.", false},
		{`contains: five days`, "In twenty-five days.", false},
		{`contains_any: [$5, free]`, "It is $5.99.", false},
		{`contains_all: [$5, refund]`, "Refunded: $5.00.", true},
		{`starts_with: 4`, "42", false},
		{`ends_with: 5`, "It is -5", false},
		{`contains: 30, whole_word: false`, "You have 300 days.", true},
		{`not_contains: 30`, "You have 300 days.", false},
		{`contains_none: [30]`, "You have 300 days.", false},
		{`contains_none: [30], whole_word: true`, "You have 300 days.", true},
	} {
		outcome, err := compile(t, "{"+c.check+"}", Env{})(t.Context(), answer(c.output))
		if err != nil || outcome.OK != c.passes {
			t.Errorf("%s on %q: got %+v, %v", c.check, c.output, outcome, err)
		}
	}
	expect(t, Env{}, `contains: 30`, answer("300"), failsBoth, "only within a longer number (whole_word: false")
}
