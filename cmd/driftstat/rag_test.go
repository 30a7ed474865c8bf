package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/internal/testenv"
	"github.com/driftstat/driftstat/result"
)

// newPythonProject puts the interpreter's own folder on the path, as a version
// manager's python3 is a script that takes longer to start than the examples to run.
func newPythonProject(t *testing.T) *project {
	python, err := exec.Command("python3", "-c", "import sys; print(sys.executable, end='')").Output()
	if err != nil {
		testenv.Missing(t, "python3: %v", err)
	}
	p := newProject(t, nil)
	// The first folder holds the driftstat that is under test.
	folders := slices.Insert(filepath.SplitList(os.Getenv("PATH")), 1, filepath.Dir(string(python)))
	p.env = append(p.env, "PATH="+strings.Join(folders, string(os.PathListSeparator)))
	return p
}

func newRAGProject(t *testing.T) *project {
	p := newPythonProject(t)
	p.copyIn(os.DirFS(filepath.Join(testenv.Root(), "examples", "rag")))
	return p
}

// blamed returns the cases that failed a check on their context, and those that failed only on their answer.
func blamed(r result.Result) (retrieval, answer []string) {
	onContext := func(f result.Failure) bool { return strings.HasPrefix(f.Check, "context_contains") }
	for _, c := range r.Cases {
		switch {
		case c.Verdict != result.Fail:
		case slices.ContainsFunc(c.Failures, onContext):
			retrieval = append(retrieval, c.Name)
		default:
			answer = append(answer, c.Name)
		}
	}
	return retrieval, answer
}

func TestTheRAGExampleTellsBrokenRetrievalFromABrokenPrompt(t *testing.T) {
	testenv.OnlyInCI(t, "draws several whole runs of the example")
	p := newRAGProject(t)
	p.run(0, "approve", "suite.yaml")
	green := p.result(0, "eval", "suite.yaml")
	if green.Verdict != result.Pass {
		t.Fatalf("unchanged: %s", green.Reason)
	}

	answerable := []string{"return-window", "refund-time", "express-price", "tent-warranty"}
	for _, tt := range []struct {
		file, old, new    string
		retrieval, answer []string
	}{
		{"retrieval.py", "reverse=True", "reverse=False", answerable, nil},
		{"prompt.txt", "Cite the passage's name in square brackets, like [name].", "", nil, answerable},
	} {
		original := p.read(tt.file)
		p.write(tt.file, strings.Replace(original, tt.old, tt.new, 1))
		red := p.result(1, "eval", "suite.yaml")
		p.write(tt.file, original)

		retrieval, answer := blamed(red)
		if !slices.Equal(retrieval, tt.retrieval) || !slices.Equal(answer, tt.answer) {
			t.Errorf("%s: retrieval is blamed for %v, and the answer for %v", tt.file, retrieval, answer)
		}
		table := p.run(1, "report", red.Log).stdout
		namesRetrieval := strings.Contains(words(table), "A fault of retrieval")
		namesPrompt := strings.Contains(words(table), "the prompt changed")
		if namesRetrieval != (tt.retrieval != nil) || namesPrompt != (tt.answer != nil) {
			t.Errorf("%s: the report is\n%s", tt.file, table)
		}
		for _, c := range p.comparison(1, "compare", green.Log, red.Log, "--no-shift").Cases {
			if slices.Contains(answerable, c.Name) && (c.Context != nil) != (tt.retrieval != nil) {
				t.Errorf("%s: the documents of %s changed by %+v", tt.file, c.Name, c.Context)
			}
		}
	}
}

func TestTheRAGExampleSendsItsPromptAndPassagesToAModel(t *testing.T) {
	server := newStandIn(func(call) string { return "It is 14 euros. [shipping]" })
	t.Cleanup(server.Close)
	p := newRAGProject(t)
	p.env = append(p.env, "OPENAI_BASE_URL="+server.URL+"/v1")
	p.run(0, "run", "suite.yaml", "--filter", "express-price", "-m", "gpt-6-luna")

	calls := server.received()
	if len(calls) != 1 || calls[0].Model != "gpt-6-luna" {
		t.Fatalf("the calls were %+v", calls)
	}
	for _, wanted := range []string{strings.TrimSpace(p.read("prompt.txt")), "[shipping] Express shipping costs 14"} {
		if !strings.Contains(calls[0].Prompt, wanted) {
			t.Errorf("%q is not in %q", wanted, calls[0].Prompt)
		}
	}
}
