//go:build unix

package main

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/internal/testenv"
)

// fenced matches a block: the file that "as `NAME`:" saves it in, if any, its language and its text.
var fenced = regexp.MustCompile("(?ms)(?:as `([\\w.]+)`:\n\n)?^```(\\w+)\n(.*?)^```")

// The tutorial starts in an empty folder, and an example's page in a copy of the example.
func TestTheWalkthroughsRun(t *testing.T) {
	testenv.OnlyInCI(t, "starts Python some hundreds of times")
	for _, path := range []string{"docs/tutorial.md", "docs/functions.md", "examples/rag/README.md"} {
		t.Run(path, func(t *testing.T) {
			page := readText(t, testenv.Root(), path)
			if !strings.Contains(page, walkthroughMark) {
				t.Fatalf("the page lacks %s", walkthroughMark)
			}
			p := newPythonProject(t)
			if strings.HasPrefix(path, "examples/") {
				p.copyIn(os.DirFS(filepath.Join(testenv.Root(), filepath.Dir(path))))
			}
			for _, block := range fenced.FindAllStringSubmatch(page, -1) {
				file, language, content := block[1], block[2], block[3]
				if file != "" {
					p.write(file, content)
				} else if language == "console" {
					typeIn(p, content)
				}
			}
		})
	}
}

// typeIn gives each command of a console block to the shell. It must exit as its
// comment says, or with 0, and print the lines under it. An ellipsis stands for any text.
func typeIn(p *project, block string) {
	p.Helper()
	var printed string
	for line := range strings.Lines(block) {
		command, isCommand := strings.CutPrefix(line, "$ ")
		if !isCommand {
			for part := range strings.SplitSeq(line, "…") {
				if !strings.Contains(words(printed), words(part)) {
					p.Fatalf("not printed: %sin:\n%s", line, printed)
				}
			}
			continue
		}
		_, exit, _ := strings.Cut(command, "# exits ")
		_, wait := p.start("sh", "-c", command)
		o := wait()
		if strconv.Itoa(o.code) != cmp.Or(words(exit), "0") {
			p.Fatalf("%sexit code %d\n%s%s", line, o.code, o.stdout, o.stderr)
		}
		printed = o.stdout
	}
}
