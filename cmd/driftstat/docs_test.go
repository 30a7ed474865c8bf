package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/internal/testenv"
)

func readText(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// eachPage runs a test on each page of the manual.
func eachPage(t *testing.T, test func(t *testing.T, path, page string)) {
	for _, pattern := range []string{"README.md", "docs/*.md", "examples/*/README.md"} {
		paths, _ := filepath.Glob(filepath.Join(testenv.Root(), pattern))
		if len(paths) == 0 {
			t.Errorf("no page is %s", pattern)
		}
		for _, path := range paths {
			t.Run(filepath.Base(path), func(t *testing.T) { test(t, path, readText(t, path)) })
		}
	}
}

func blocks(page, language string) (found []string) {
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```").FindAllStringSubmatch(page, -1) {
		found = append(found, match[1])
	}
	return found
}

func words(s string) string { return strings.Join(strings.Fields(s), " ") }

// A page that has this comment is followed from top to bottom, in one folder.
const walkthroughMark = "<!-- walkthrough"

// Each command of a console block must exit as its comment says, or with 0,
// and print the lines under it. Each block starts in a fresh copy of the examples.
func TestTheManualsCommandsRun(t *testing.T) {
	env := needModel(t)
	eachPage(t, func(t *testing.T, _, page string) {
		if strings.Contains(page, walkthroughMark) {
			return // TestTheWalkthroughsRun follows it
		}
		for _, block := range blocks(page, "console") {
			p := newProject(t, nil)
			p.env = append(p.env, env...)
			if err := os.CopyFS(filepath.Join(p.dir, "examples"), os.DirFS(filepath.Join(testenv.Root(), "examples"))); err != nil {
				t.Fatal(err)
			}
			var printed string
			for line := range strings.Lines(block) {
				command, isCommand := strings.CutPrefix(line, "$ ")
				command, exit, _ := strings.Cut(command, "# exits ")
				switch args := strings.Fields(command); {
				case isCommand && args[0] == "cd":
					p.dir = filepath.Join(p.dir, args[1])
				case isCommand:
					code, _ := strconv.Atoi(cmp.Or(words(exit), "0"))
					printed = words(p.run(code, args[1:]...).stdout)
				case !strings.Contains(printed, words(strings.Trim(line, "… \n"))):
					t.Errorf("not printed: %s", line)
				}
			}
		}
	})
}

// The commands that need a key cannot be run, but their flags must exist.
func TestTheManualsFlagsExist(t *testing.T) {
	command, flag := regexp.MustCompile("\\bdriftstat ([a-z]+) ([^`#|\n]*--[^`#|\n]*)"), regexp.MustCompile(`--[a-z-]+`)
	help := map[string]string{}
	eachPage(t, func(t *testing.T, _, page string) {
		for _, match := range command.FindAllStringSubmatch(page, -1) {
			if help[match[1]] == "" {
				help[match[1]] = newProject(t, nil).run(0, match[1], "--help").stdout
			}
			for _, name := range flag.FindAllString(match[2], -1) {
				if !strings.Contains(help[match[1]], name+" ") {
					t.Errorf("%s has no %s", match[1], name)
				}
			}
		}
	})
}

func TestTheManualsSuitesLoad(t *testing.T) {
	eachPage(t, func(t *testing.T, path, page string) {
		for _, block := range blocks(page, "yaml") {
			if !strings.Contains("\n"+block, "\ntests:") {
				continue
			}
			if _, err := driftstat.ParseSuite(path+".yaml", []byte(block)); err != nil {
				t.Error(err)
			}
		}
	})
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	link, notInAnchor := regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`), regexp.MustCompile(`[^\w\s#-]`)
	eachPage(t, func(t *testing.T, path, page string) {
		for _, match := range link.FindAllStringSubmatch(page, -1) {
			target := filepath.Join(filepath.Dir(path), cmp.Or(match[1], filepath.Base(path)))
			if _, err := os.Stat(target); err != nil {
				t.Error(err)
			} else if heading := "#-" + match[2] + "\n"; match[2] != "" &&
				!strings.Contains(strings.ReplaceAll(strings.ToLower(notInAnchor.ReplaceAllString(readText(t, target), "")), " ", "-"), heading) {
				t.Errorf("%s has no heading for #%s", match[1], match[2])
			}
		}
	})
}

func TestEveryWarningIsInTheManual(t *testing.T) {
	page := readText(t, testenv.Root(), "docs", "reports.md")
	files, _ := filepath.Glob(filepath.Join(testenv.Root(), "internal", "warn", "*.go"))
	var source strings.Builder
	for _, file := range files {
		source.WriteString(readText(t, file))
	}
	codes := regexp.MustCompile(`Code += "(\w+)"`).FindAllStringSubmatch(source.String(), -1)
	for _, code := range codes {
		if !strings.Contains(page, "`"+code[1]+"`") {
			t.Errorf("%s is not listed", code[1])
		}
	}
	if len(codes) == 0 {
		t.Error("no code was found")
	}
}

// The manual's Go test must work, and so must the one in the second release's manual, unchanged.
func TestAModuleElsewhereRunsTheManualsGoTest(t *testing.T) {
	testenv.OnlyInCI(t, "builds another module")
	for name, program := range map[string]string{
		"current":        blocks(readText(t, testenv.Root(), "docs", "go.md"), "go")[0],
		"second release": readText(t, testenv.Root(), "testdata", "second-release", "program", "bot_test.go"),
	} {
		t.Run(name, func(t *testing.T) { wantGoTestGates(t, program) })
	}
}

// wantGoTestGates runs a test file in a module of its own, on a suite that it meets and on one that it does not.
func wantGoTestGates(t *testing.T, program string) {
	p := newProject(t, nil)
	// With the library's own requirements, nothing has to be fetched.
	requirements := strings.Replace(readText(t, testenv.Root(), "go.mod"), "module github.com/driftstat/driftstat", "module bot", 1)
	p.write("go.mod", requirements+"\nrequire github.com/driftstat/driftstat v0.0.0\nreplace github.com/driftstat/driftstat => "+strconv.Quote(testenv.Root()))
	p.write("go.sum", readText(t, testenv.Root(), "go.sum"))
	p.write("bot_test.go", program)
	if err := os.Mkdir(filepath.Join(p.dir, "testdata"), 0o777); err != nil {
		t.Fatal(err)
	}
	for wanted, verdict := range map[string]string{"30 days": "--- PASS: TestAnswers", "60 days": "FAIL: 1 of 1 case failed"} {
		p.write("testdata/suite.yaml", "tests: [{prompt: When, assert: [contains: "+wanted+"]}]")
		test := exec.CommandContext(t.Context(), "go", "test", "-v", "-count=1")
		test.Dir, test.Env = p.dir, append(os.Environ(), "GOPROXY=off", "GOWORK=off")
		if output, err := test.CombinedOutput(); !strings.Contains(string(output), verdict) || (err == nil) != (wanted == "30 days") {
			t.Errorf("%v\n%s", err, output)
		}
	}
}
