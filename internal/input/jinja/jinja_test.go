package jinja

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/internal/input/node"
)

const variables = `{"who": "Kim Ö", "member": false, "n": 3, "f": 1.5, "docs": ["a", "b"], "one": ["x"], "empty": [], "nil": null,
"m": [{"role": "user", "content": "hi", "s": 2}, {"role": "assistant", "content": "it's <b>", "s": 1}],
"d": {"z": 1, "a": "two", "items": "I"}, "e": {"z": 1, "a": "b"}, "t": "line one\nline two is here"}`

func rendered(t *testing.T, source string, cells ...string) string {
	t.Helper()
	tree, err := node.ParseJSON(node.Pos{}, []byte(variables))
	if err != nil {
		t.Fatal(err)
	}
	vars := map[string]Var{}
	for _, item := range tree.Items {
		vars[item.Key] = Var{Value: item}
	}
	for _, cell := range cells {
		vars["cell"] = Var{Value: &node.Node{Kind: node.Scalar, Text: cell}, Cell: &cell}
	}
	template, err := Compile(source)
	var got string
	if err == nil {
		got, err = template.Render(vars)
	}
	if fault, ok := errors.AsType[*Error](err); ok {
		return fmt.Sprintf("%d: %s", fault.Line, fault.Message)
	}
	return got
}

// The wanted texts are those of Python's Jinja2 3.1.6, with keep_trailing_newline.
func TestTemplatesRenderAsInPython(t *testing.T) {
	for _, c := range [][2]string{
		{`{% if member %}a{% elif n > 2 %}b{% else %}c{% endif %}`, `b`},
		{`{% if nope %}a{% else %}b{% endif %}`, `b`},
		{`{{ nope | default("x") }}|{{ "" | default("x", true) }}`, `x|x`},
		{`{% if nope is defined %}a{% endif %}{% if nil is none %}N{% endif %}`, `N`},
		{`{% for x in docs %}{{ loop.index }}. {{ x }}{% if not loop.last %}, {% endif %}{% endfor %}`, `1. a, 2. b`},
		{`{% for x in empty %}a{% else %}none{% endfor %}`, `none`},
		{`{% for k, v in e.items() %}{{k}}={{v}};{% endfor %}`, `z=1;a=b;`},
		{`{% for k in e %}{{k}};{% endfor %}`, `z;a;`},
		{`{% for k, v in e | dictsort %}{{k}}={{v}};{% endfor %}`, `a=b;z=1;`},
		{`{{ one[-1] }}{{ docs[-2] }}{{ m[-1].content }}{{ m[0]["role"] }}`, `xait's <b>user`},
		{`{{ m.0.role }}`, `user`},
		{`{{ docs | join(", ") }} {{ docs | length }} {{ who | upper }} {{ who | lower }} {{ who | length }}`, `a, b 2 KIM Ö kim ö 5`},
		{`{{ m | tojson }}`, `[{"content": "hi", "role": "user", "s": 2}, {"content": "it\u0027s \u003cb\u003e", "role": "assistant", "s": 1}]`},
		{`{{ e | tojson(indent=2) }}`, "{\n  \"a\": \"b\",\n  \"z\": 1\n}"},
		{`{{ docs }} {{ e }} {{ member }} {{ f }} {{ n }}`, `['a', 'b'] {'z': 1, 'a': 'b'} False 1.5 3`},
		{`{{ m | map(attribute="role") | join("/") }}`, `user/assistant`},
		{`{{ m | selectattr("role", "equalto", "user") | list | length }}`, `1`},
		{`{{ (m | sort(attribute="s") | first).role }}`, `assistant`},
		{"a\n{% if n %}\nb\n{% endif %}\nc\n", "a\n\nb\n\nc\n"},
		{"a\n  {%- if n -%}\n b {%- endif %}\nc", "ab\nc"},
		{`a {# c #}b {#- c -#} d`, `a bd`},
		{`{% raw %}{{city}} {% if %}{% endraw %} {{who}}`, `{{city}} {% if %} Kim Ö`},
		{`{% set x = n + 1 %}{{ x }} {{ n * 2 }} {{ n / 2 }} {{ n // 2 }} {{ n % 2 }}`, `4 6 1.5 1 1`},
		{`{% set x %}a{{n}}{% endset %}{{ x }}`, `a3`},
		{`{{ "a" if member else "b" }}{{ "a" if member }}`, `b`},
		{`{% set y = "a" if member else "b" %}{{y}}`, `b`},
		{`{{ who ~ "!" }} {{ who[:3] }} {{ who[-1] }} {{ who.split(" ")[0] }} {{ who.startswith("K") }}`, `Kim Ö! Kim Ö Kim True`},
		{`{{ t | indent(2) }}`, "line one\n  line two is here"},
		{`{{ t | replace("line", "L") | title | trim }}`, "L One\nL Two Is Here"},
		{`{{ "%s is %d" | format(who, n) }}`, `Kim Ö is 3`},
		{`{{ "%.2f" | format(f) }} {{ f | round }} {{ "3" | int + 1 }}`, `1.50 2.0 4`},
		{`{{ "{} x".format(who) }}`, `Kim Ö x`},
		{`{% macro g(a, b="x") %}<{{a}}{{b}}>{% endmacro %}{{ g(1) }}{{ g(1, b=2) }}`, `<1x><12>`},
		{`{% for i in range(3) %}{{i}}{% endfor %}`, `012`},
		{`{% set ns = namespace(c=0) %}{% for x in docs %}{% set ns.c = ns.c + 1 %}{% endfor %}{{ ns.c }}`, `2`},
		{`{% if "a" in docs and "K" in who and "z" in e and "q" not in docs %}y{% endif %}`, `y`},
		{`{% if e %}y{% endif %}{% if not empty %}y{% endif %}{% if not n %}n{% endif %}`, `yy`},
		{`{% for x in m if x.role == "user" %}{{x.content}}{% endfor %}`, `hi`},
		{`{% for x in m %}{% if x.name %}n{% else %}-{% endif %}{% endfor %}`, `--`},
		{`{{ e.get("q", "d") }} {{ e.keys() | list }} {{ d["items"] }}`, `d ['z', 'a'] I`},
		{`{% with a = 1 %}{{a}}{% endwith %}`, `1`},
		{`{% filter upper %}a{% endfilter %}`, `A`},
		{`{{ docs | reverse | join }} {{ docs | last }} {{ who | capitalize }} {{ t | wordcount }}`, `ba b Kim ö 6`},
		{`{{ t | wordwrap(5) }}`, "line\none\nline\ntwo\nis\nhere"},
		{`{{ who }} {"a": {"b": 1}} }}`, `Kim Ö {"a": {"b": 1}} }}`},
		{`{{ m[1].content | e }} {{ m[1].content | safe }}`, `it&#39;s &lt;b&gt; it's <b>`},
		{`{{ "a\nb" }} {{ 'it\'s' }} {{ "}}" }}`, "a\nb it's }}"},
		{`{% for x in docs %}{{ loop.cycle("o","e") }}{{ loop.revindex }}{% endfor %}`, `o2e1`},
		{`{{ nil or "d" }} {{ n == "3" }} {{ 1 < n < 5 }}`, `d False True`},
		{`{{ "=" * 5 }}`, `=====`},
		{`{{ one[-1] | upper }} {{ m[-2].role }} {{ m[-2]["s"] }} {{ [1, 2][0] }}{% if nope | length %}x{% endif %}`, `X user 2 1`},
		{`{{ e | length }} {{ e | list }} {{ e | join }} {{ e.values() | first }}{% for k, v in e | items %} {{ k }}{% endfor %}`, `2 ['z', 'a'] za 1 z a`},
		{`{% for r, all in m | groupby("role") %}{{ r }}{% endfor %} {{ m | sum(attribute="s") }}`, `assistantuser 3`},
	} {
		if got := rendered(t, c[0]); got != c[1] {
			t.Errorf("%q:\n got %q\nwant %q", c[0], got, c[1])
		}
	}
}

func TestACellCountsAsWhatItShows(t *testing.T) {
	for _, c := range [][3]string{
		{"{% if cell %}yes{% else %}no{% endif %} {{ cell }}", "FALSE", "no FALSE"},
		{"{% if cell %}yes{% else %}no{% endif %}", "0", "no"},
		{"{% if cell > 2 %}more{% endif %} {{ cell }}", "10.50", "more 10.50"},
		{`{% if cell == "42" %}same{% endif %} {{ cell | length }}`, "42", "same 2"},
		{`{% if cell in ["1", "2"] %}in{% endif %}`, "1", "in"},
		{"{% for x in cell %}a{% endfor %}{{ cell }}.", "", "."},
	} {
		if got := rendered(t, c[0], c[1]); got != c[2] {
			t.Errorf("%s with %q: got %q", c[0], c[1], got)
		}
	}
}

func TestWhatWouldBeLostOrEndlessIsRefusedWithItsLine(t *testing.T) {
	for source, want := range map[string]string{
		"a\n{{ nope }}":                      "2: nope is missing or null",
		"a\n{{ nope | upper }}":              "2: nope is missing or null",
		"{% if n %}\n\n{{ nil }}{% endif %}": "3: nil is missing or null",
		"{{ 'a' if member else e.q }}":       "1: e.q is missing or null",
		"\n{{ nope.a }}":                     "2: the template cannot be worked out: it looks inside a value that is missing or null",
		"{% for x in dcos %}{% endfor %}":    "1: dcos is missing or null",
		"{% for x in who %}{% endfor %}":     `1: the loop is over who, which is "Kim Ö" and no list`,
		"\n{{ who | nofilter }}":             "2: the template cannot be worked out: filter 'nofilter' not found",
		"\n{% include '/etc/hosts' %}":       "2: the tag {% include %} is not supported",
		"\n\n{% if n %}":                     "3: not valid Jinja",
		"\n{% if n n %}{% endif %}":          "2: not valid Jinja",
		"{{ who ~ nope }}":                   "1: nope is missing or null",
		"{{ docs[5] }}":                      "1: docs[5] is missing or null",
		"{{ who | center(9999999999) }}":     "1: a width is past the limit of 1000",
		"{% set x %}{% for i in range(999) %}" + strings.Repeat("x", 99999) + "{% endfor %}{% endset %}": "1: the template makes more",
		"{{ n % 0 }}":         "1: the template cannot be worked out",
		"{{ docs | random }}": "1: the template cannot be worked out: random",
		"{% for i in range(10000000000) %}{% endfor %}":                                               "1: the template takes more than the limit of 100000 steps",
		"{% for i in range(999) %}{% for j in range(999) %}{% endfor %}{% endfor %}":                  "1: the template takes more",
		"{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}":                                             "1: the template is nested deeper",
		"{% macro f() %}{% if f() %}{% endif %}{% endmacro %}{{ f() }}":                               "1: the template is nested deeper",
		"{{ " + strings.Repeat("(", 200):                                                              "1: nested deeper",
		"{{ 'ab' * 10000000000 }}":                                                                    "1: the template makes more than the limit of 8 MiB",
		"{{ 'ab' * 99999 * 99999 }}":                                                                  "1: text can be repeated only",
		"{% set s = namespace(t='a') %}{% for i in range(99) %}{% set s.t = s.t ~ s.t %}{% endfor %}": "1: the template makes more",
		"{% for i in range(9999) %}" + strings.Repeat("x", 999) + "{% endfor %}":                      "1: the template makes more",
	} {
		if got := rendered(t, source); !strings.HasPrefix(got, want) {
			t.Errorf("%.80q:\n got %.200q\nwant %q", source, got, want)
		}
	}
}

func FuzzTemplate(f *testing.F) {
	f.Add(`{% for k, v in e.items() if v %}{{ m[-1].role ~ "a\"b" if k else n * 2 }}{% endfor %}{# c #}`)
	f.Fuzz(func(t *testing.T, source string) { rendered(t, source) })
}
