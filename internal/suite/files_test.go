package suite

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
)

func TestFilesAreLoadedAndFilledIn(t *testing.T) {
	folder := files{
		"p/ask.txt":    "\ufeffAsk {{q}}\r\nnow\r\n",
		"p/system.txt": "Be brief.\n",
		"p/chat.yaml":  "- {role: system, content: 'file://system.txt'}\n- {role: user, content: '{{q}}'}\n",
		"p/one.json":   `{"role": "system", "content": "One."}`,
		"p/data.json":  `{"ask": "{{q}}"}`,
		"p/raw.txt":    "{{q}} file://ask.txt",
	}
	for suite, want := range map[string]string{
		"prompt: file://p/ask.txt\ntests: [vars: {q: why}]":                                         "user: Ask why\nnow",
		"tests: [{prompt: 'file://p/ask.txt', vars: {q: why}}]":                                     "user: Ask why\nnow",
		"messages: file://p/chat.yaml\ntests: [vars: {q: why}]":                                     "system: Be brief. | user: why",
		"prompt: file://p/chat.yaml\ntests: [vars: {q: why}]":                                       "system: Be brief. | user: why",
		"prompt: file://p/data.json\ntests: [vars: {q: why}]":                                       `user: {"ask": "why"}`,
		"tests: [messages: ['file://p/one.json', {role: user, content: x}]]":                        "system: One. | user: x",
		"prompt: '<{{q}}>'\ntests: [vars: {q: 'file://p/raw.txt'}]":                                 "user: <{{q}} file://ask.txt>",
		"targets: {a: {prompt: 'file://p/ask.txt'}}\ntests: [vars: {q: why}]":                       "user: Ask why\nnow",
		"tests: [prompt: '\\file:///etc/passwd']":                                                   "user: file:///etc/passwd",
		"tests: [prompt: 'file:// is a scheme']":                                                    "user: file:// is a scheme",
		"tests: [prompt: 'Open file://p/ask.txt']":                                                  "user: Open file://p/ask.txt",
		"prompt: '({{prompt}})'\ntasks: {t: {prompt: '<{{q}}>'}}\ntests: [{task: t, vars: {q: a}}]": "user: (<a>)",
		"tasks: {t: {prompt: '<{{prompt}}>'}}\ntests: [{task: t, prompt: a}]":                       "user: <a>",
	} {
		folder["s.yaml"] = suite
		s := folder.mustLoad(t)
		equal(t, suite, sent(s.Cases[0])+warningsOf(s), want)
	}
}

func TestASheetLoadsFilesBesideIt(t *testing.T) {
	s := files{
		"s.yaml":        "defaults: {assert: [rubric: 'file://kind.txt', not_contains: 'file://x']}\ntests: data/t.csv",
		"kind.txt":      "Kind to {{who}}",
		"data/t.csv":    "prompt,golden,who,doc,tone,__expected\nfile://p.txt,file://g.txt,Bo,file://d.txt,calm,llm-rubric:file://r.txt\n",
		"data/p.txt":    "Sum up {{doc}}",
		"data/g.txt":    "Short.\n",
		"data/d.txt":    "the text",
		"data/r.txt":    "Is {{tone}}",
		"data/idle.txt": "x",
	}.mustLoad(t)
	c := s.Cases[0]
	equal(t, "prompt", sent(c), "user: Sum up the text")
	equal(t, "golden", encoded(c.Goldens), `["Short."]`)
	equal(t, "checks", checkNames(c)+warningsOf(s), `rubric "Kind to Bo"; not_contains "file://x"; rubric "Is calm"`)
	equal(t, "files", filepath.ToSlash(strings.Join(s.Files(), " ")),
		"s.yaml s.baseline.json kind.txt data/t.csv data/p.txt data/g.txt data/r.txt data/d.txt")
}

func TestAnUnnamedTestKeepsItsNameWhenItsFileIsEdited(t *testing.T) {
	name := func(content string) string {
		return files{"s.yaml": "tests: [prompt: 'file://p.txt']", "p.txt": content}.mustLoad(t).Cases[0].Name
	}
	equal(t, "name", name("after"), name("before"))
}

func TestBadFilesAreRefusedByLineAndCause(t *testing.T) {
	folder := files{"empty.txt": "\n", "a.txt": "a", "loop.yaml": "- file://loop.yaml", "bad.json": "[{", "d/x": "x"}
	for value, want := range map[string]string{
		"prompt: file://gone.txt":    `s.yaml:2: "gone.txt": no such file`,
		"golden: file://empty.txt":   "s.yaml:2: empty.txt is empty",
		"prompt: file://d":           "is a folder",
		"messages: file://a.txt":     "messages takes a .json or .yaml file",
		"messages: file://loop.yaml": "loop.yaml:1: a file that was itself loaded",
		"messages: file://bad.json":  "bad.json:",
		"golden: file://{{id}}.txt":  "a path is not a template",
	} {
		folder["s.yaml"] = "tests:\n- " + value
		folder.wantRefusal(t, want)
	}
}

func TestAFileOfTestsCannotReachOutside(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "secret.txt")
	if err := os.WriteFile(outside, []byte("secret"), 0o600); err != nil {
		t.Fatal(err)
	}
	const want = "is outside the working folder and the suite's"
	for _, path := range []string{outside, "../001/secret.txt", "../gone.txt"} {
		withFile("", "t.csv", "prompt\nfile://"+path).wantRefusal(t, want)
		withFile("prompt: '{{q}}'", "t.csv", "q\nfile://"+path).wantRefusal(t, want)
		withFile("", "t.csv", "prompt,__expected\nq,is-json:file://"+path).wantRefusal(t, want)
	}
	indirect := withFile("", "t.csv", "messages\nfile://m.json")
	indirect["m.json"] = encoded([]object{{"role": "user", "content": "file://" + outside}})
	indirect.wantRefusal(t, want)

	s := files{"s.yaml": "tests: [prompt: 'file://" + outside + "']"}.mustLoad(t)
	equal(t, "from the suite itself", sent(s.Cases[0]), "user: secret")

	withFile("", "t.csv", "prompt\nfile://link.txt").wantRefusal(t, "no such file")
	if err := os.Symlink(outside, "link.txt"); err != nil {
		t.Skip(err)
	}
	if _, err := Load("s.yaml"); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("through a link: %v", err)
	}
}

func TestAPromptThatWouldNotBeSentOrFilledInIsRefused(t *testing.T) {
	const unsent = "s.yaml:1: no test is sent this "
	const single = "p.md:1: {q} would be sent as text; to fill in the variable, write {{q}}"
	for suite, want := range map[string]string{
		"prompt: file://p.txt\ntests: [prompt: own]":                      unsent + "prompt",
		"targets: {a: {prompt: x}, b: {prompt: y}}\ntests: [prompt: own]": unsent + "prompt",
		"messages: [{role: system, content: x}]\ntests: [prompt: own]":    unsent + "messages",
		"tests: [prompt: 'file://p.txt']":                                 "s.yaml:1: this test has no variable for {{q}}, used at p.txt:1",
		"prompt: '{{q}}'\ntests: [name: a]":                               "s.yaml:2: this test has no variable for {{q}}, used at s.yaml:1",
		"prompt: file://p.md\ntests: [vars: {q: a}]":                      single,
		"prompt: file://p.md\ntests: t.csv":                               single,
		"tests: [{prompt: 'file://p.md', vars: {q: a}}]":                  single,
	} {
		files{"s.yaml": suite, "p.txt": "{{q}}", "p.md": "Answer {q} as {json}", "t.csv": "id,Q\na,b"}.wantRefusal(t, want)
	}
	files{"s.yaml": "prompt: a\ntasks: {t: {prompt: b}}\ntests: [task: t]"}.mustLoad(t)
	files{"s.yaml": "tests: [{prompt: '{{q}} as {json} or {q}', vars: {q: '{q}'}}]"}.mustLoad(t)
}

func TestGlobs(t *testing.T) {
	folder := files{
		"c/b.csv": "prompt\nb", "c/a.jsonl": `{"prompt":"a"}`, "c/deep/c.csv": "prompt\nc", "c/README.md": "x",
		"c/.hidden.csv": "x", "c/~$b.csv": "x", "[x].yaml": "- prompt: x", "s.baseline.json": "{}",
	}
	for pattern, want := range map[string]string{
		"c/*":                     "ab",
		"file://c/**/*.csv":       "bc",
		"[c/*.csv, 'c/**/*.csv']": "bc",
		"'*'":                     "x",
		"'[x].yaml'":              "x",
	} {
		folder["s.yaml"] = "tests: " + pattern
		got := ""
		for _, c := range folder.mustLoad(t).Cases {
			got += c.Messages[0].Content
		}
		equal(t, pattern, got, want)
	}
	folder["s.yaml"] = "tests: [c/b.csv, gone/*.csv]"
	folder.wantRefusal(t, `s.yaml:1: no .csv, .tsv, .jsonl or .yaml file of tests matches "gone/*.csv"`)
}

func TestTextThatIsNotUTF8NeedsTheEncodingKey(t *testing.T) {
	turkish, _ := charmap.Windows1254.NewEncoder().String("prompt,__expected\nq,not-icontains:şifre\n")
	const remedies = ": the text is not UTF-8; save the file as UTF-8, or name its encoding in the suite, as in encoding: "
	withFile("", "t.csv", turkish).wantRefusal(t, "t.csv:2"+remedies)
	// The suite itself is UTF-8.
	s := withFile("defaults: {assert: [contains: ğ]}\nencoding: windows-1254", "t.csv", turkish).mustLoad(t)
	equal(t, "checks", checkNames(s.Cases[0])+warningsOf(s), `contains "ğ"; not_contains "şifre"`)

	czech, _ := charmap.Windows1250.NewEncoder().String("tests: [prompt: chuť řeč]\n")
	s = files{"s.yaml": czech + "encoding: windows-1250"}.mustLoad(t)
	equal(t, "a suite in its own encoding", sent(s.Cases[0])+warningsOf(s), "user: chuť řeč")

	files{"s.yaml": "\ntests: [prompt: caf\xe9]"}.wantRefusal(t, "s.yaml:2"+remedies)
	files{"s.yaml": "encoding: turkish\ntests: [prompt: a]"}.wantRefusal(t, `s.yaml:1: unknown encoding "turkish"`)
}

func TestAVariableMayHoldAFileForAnyCheck(t *testing.T) {
	folder := files{"ban.txt": "secret"}
	folder["s.yaml"] = "tests: [{prompt: a, vars: {b: 'file://ban.txt'}, " +
		"assert: [no_contradiction: 'file://ban.txt', not_contains: '{{b}}']}]"
	equal(t, "checks", checkNames(folder.mustLoad(t).Cases[0]), `no_contradiction "secret"; not_contains "secret"`)
}

func TestAnAnswerThatLooksLikeAList(t *testing.T) {
	const row = `{"prompt": "Sort 2, 1", "ideal": "[1, 2]"}`
	s := withFile(`defaults: {assert: [contains_any: "{{ideal}}"]}`, "t.jsonl", row).mustLoad(t)
	equal(t, "a JSON string", encoded(s.Cases[0].Assert[0].Texts), `["[1, 2]"]`)
	withFile(`defaults: {assert: [contains_none: "{{ideal}}"]}`, "t.jsonl", row).
		wantRefusal(t, `write contains_none: ["{{ideal}}"]`)
	s = withFile(`defaults: {assert: [contains_none: ["{{ideal}}"]]}`, "t.jsonl", row).mustLoad(t)
	equal(t, "the remedy", encoded(s.Cases[0].Assert[0].Texts), `["[1, 2]"]`)
}

func TestInputsHoldWhatAGlobMatchesNow(t *testing.T) {
	s := files{
		"s.yaml":           "tests: cases/**/*.csv",
		"cases/a/t.csv":    "prompt,__expected\nq,x",
		"cases/b/notes.md": "x",
		"cases/.git/x":     "x",
	}.mustLoad(t)
	if err := os.WriteFile(filepath.Join("cases", "b", "broken.csv"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	inputs, folders := s.Inputs()
	equal(t, "files", filepath.ToSlash(strings.Join(inputs, " ")), "cases/a/t.csv cases/b/broken.csv s.baseline.json s.yaml")
	equal(t, "folders", filepath.ToSlash(strings.Join(folders, " ")), "cases cases/a cases/b")
}
