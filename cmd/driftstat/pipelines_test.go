//go:build linux

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/driftstat/driftstat/internal/testenv"
)

// A team has a repository on a stand-in for GitHub: a bare one in a folder.
// Its suite loads its prompt from a file, through a sheet.
type team struct {
	*project
	origin string
	jobs   int
	// failEvery makes one sample in so many fail; 0 makes none fail.
	failEvery atomic.Int64
	// notices receives what the Slack webhook is sent.
	notices chan string
}

func newTeam(t *testing.T) *team {
	for _, program := range []string{"git", "jq"} {
		if _, err := exec.LookPath(program); err != nil {
			testenv.Missing(t, "%v", err)
		}
	}
	m := &team{origin: t.TempDir(), notices: make(chan string, 100)}
	model := newStandIn(func(c call) string {
		every := int(m.failEvery.Load())
		if strings.Contains(c.Prompt, "rudely") || every > 0 && c.Number%every == 0 {
			return fmt.Sprint("bad ", c.Number)
		}
		return fmt.Sprint("good ", c.Number)
	})
	slack := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		m.notices <- string(body)
	}))
	t.Cleanup(slack.Close)
	m.project = newProject(t, model)
	m.env = append(m.env, "SLACK_WEBHOOK_URL="+slack.URL, "ORIGIN="+m.origin, "SOURCE="+testenv.Root(),
		"GIT_CONFIG_GLOBAL=/dev/null", "GITHUB_RUN_ATTEMPT=1")
	m.shell(`git init -q --bare -b main "$ORIGIN"; git init -q -b main; git remote add origin "$ORIGIN"
		mkdir -p evals prompts ci; cp "$SOURCE"/examples/ci/*.sh ci`)
	m.write(".gitignore", ".driftstat/\ncache/\n")
	m.write("prompts/answer.txt", "Answer politely.")
	m.write("evals/cases.csv", "id,prompt,__expected\ngreets,file://../prompts/answer.txt,contains:good\n")
	m.write("evals/bot.yaml", "provider: openai\nmodel: gpt-4o\ntests: cases.csv\n"+
		"embedder: {provider: openai, model: letters}\n")
	m.push("main")
	return m
}

// shell runs commands that must succeed.
func (m *team) shell(script string) string {
	m.Helper()
	_, wait := m.start("bash", "-ec", script)
	o := wait()
	if o.code != 0 {
		m.Fatalf("%s: exit code %d\n%s%s", script, o.code, o.stdout, o.stderr)
	}
	return o.stdout
}

func (m *team) push(branch string) {
	m.Helper()
	m.shell(`git add -A; git -c user.name=team -c user.email=team@localhost commit -qm change
		git push -q origin HEAD:refs/heads/` + branch)
}

// newJob moves to a fresh machine, which has only a shallow clone of the branch.
func (m *team) newJob(branch string) {
	m.Helper()
	m.jobs++
	m.dir = m.TempDir()
	m.env = append(m.env, fmt.Sprint("GITHUB_RUN_ID=", m.jobs))
	m.shell(`git clone -q --depth 2 -b ` + branch + ` "file://$ORIGIN" .`)
}

// step runs the named step of an example workflow, which must exit with the code.
func (m *team) step(code int, file, name string) outcome {
	m.Helper()
	var workflow struct {
		Jobs map[string]struct {
			Steps []struct {
				Name, Run string
				// With holds the inputs of driftstat's action.
				With struct{ Run string }
			}
		}
	}
	check(m, yaml.Unmarshal([]byte(readText(m.T, testenv.Root(), "examples", "ci", file)), &workflow))
	for _, job := range workflow.Jobs {
		for _, step := range job.Steps {
			if step.Name != name {
				continue
			}
			_, wait := m.start("bash", "-ec", step.Run+step.With.Run)
			o := wait()
			if o.code != code {
				m.Fatalf("%s, %s: exit code %d, want %d\n%s%s", file, name, o.code, code, o.stdout, o.stderr)
			}
			return o
		}
	}
	m.Fatalf("%s has no step %q", file, name)
	return outcome{}
}

// approve runs the workflow that approves, and merges its branch.
func (m *team) approve() {
	m.Helper()
	m.newJob("main")
	m.step(0, "github-approve.yml", "Approve")
	m.step(0, "github-approve.yml", "Push the baselines")
	m.shell(`git -C "$ORIGIN" branch -f main "approve-$GITHUB_RUN_ID-1"`)
}

func (m *team) takeNotices() (all string) {
	for len(m.notices) > 0 {
		all += <-m.notices
	}
	return all
}

func (m *team) savedLogs() []string {
	m.Helper()
	return strings.Fields(m.shell(`git -C "$ORIGIN" ls-tree --name-only driftstat-history`))
}

func TestThePipelinesKeepTheHistoryAndTellOfDecay(t *testing.T) {
	testenv.OnlyInCI(t, "runs a pipeline for many nights")
	m := newTeam(t)
	m.approve()
	m.newJob("main")
	m.step(0, "github-smoke.yml", "Run")

	// night returns what the look for decay sent.
	night := func(code int) string {
		m.newJob("main")
		m.step(code, "github-nightly.yml", "Evaluate")
		if told := m.takeNotices(); (told != "") != (code == 1) {
			t.Fatalf("a night with exit code %d sent %q", code, told)
		}
		m.step(0, "github-nightly.yml", "Save the history")
		m.step(0, "github-nightly.yml", "Look for decay")
		return m.takeNotices()
	}
	notice := night(0)
	if notice != "" {
		t.Fatalf("a healthy history sent %s", notice)
	}
	// No one night of these shows decay, so a notice needs the logs of earlier jobs.
	m.failEvery.Store(3)
	nights := 1
	for ; notice == "" && nights < 10; nights++ {
		notice = night(1)
	}
	if nights < 3 || !strings.Contains(notice, "DECAYED") || !strings.Contains(notice, "greets") {
		t.Errorf("after %d nights the notice is %q", nights, notice)
	}
	if logs := m.savedLogs(); len(logs) != nights {
		t.Errorf("after %d nights the branch holds %v", nights, logs)
	}
	if pushed := m.shell(`git -C "$ORIGIN" archive driftstat-history`); regexp.MustCompile(`(good|bad) \d`).MatchString(pushed) {
		t.Errorf("the branch holds outputs:\n%s", pushed)
	}
	if changed := m.shell("git status --porcelain --untracked-files=no"); changed != "" {
		t.Errorf("saving the history changed the checkout:\n%s", changed)
	}
}

func TestTheShardsPipelineAddsOneNightToTheHistory(t *testing.T) {
	m := newTeam(t)
	m.write("evals/cases.csv", m.read("evals/cases.csv")+"parts,Say goodbye.,contains:good\n")
	m.push("main")
	m.approve()
	m.failEvery.Store(1)
	m.newJob("main")
	for _, shard := range []string{"1", "2", "3", "4"} {
		m.env = append(m.env, "SHARDS=4", "SHARD="+shard)
		m.step(0, "github-shards.yml", "Evaluate a shard")
	}
	m.step(1, "github-shards.yml", "Merge")
	m.step(0, "github-shards.yml", "Save the history")
	m.step(0, "github-shards.yml", "Look for decay")
	if logs := m.savedLogs(); len(logs) != 1 {
		t.Errorf("the branch holds %v", logs)
	}
}

func TestThePullRequestPipelineComparesWithMainsPrompt(t *testing.T) {
	m := newTeam(t)
	// One case needs this many samples to rule out a fall of five points.
	m.write("evals/bot.yaml", m.read("evals/bot.yaml")+"defaults: {samples: 200}\n")
	m.push("main")
	m.approve()
	for prompt, code := range map[string]int{"kindly": 0, "rudely": 1} {
		m.newJob("main")
		m.write("prompts/answer.txt", "Answer "+prompt+".")
		// A suite that main lacks comes later by name, and its pass must not hide a regression.
		m.write("evals/new.yaml", "provider: echo\ntests: [{prompt: good, assert: [contains: good]}]\n")
		m.push(prompt)
		m.newJob(prompt)
		o := m.step(code, "github-pull-request.yml", "Compare")
		if strings.Contains(o.stdout, "REGRESSED") != (code == 1) {
			t.Errorf("%s:\n%s", prompt, o.stdout)
		}
		for _, report := range []string{"report-bot.html", "report-new.html"} {
			_, err := os.Stat(filepath.Join(m.dir, report))
			check(t, err)
		}
	}
}

func TestTheGitLabPipelineRunsAndEvaluates(t *testing.T) {
	m := newTeam(t)
	m.approve()
	var jobs map[string]struct{ Script []string }
	check(t, yaml.Unmarshal([]byte(readText(t, testenv.Root(), "examples", "ci", "gitlab-ci.yml")), &jobs))
	for _, name := range []string{"smoke", "nightly"} {
		m.newJob("main")
		m.shell(strings.Join(jobs[name].Script, "\n"))
		if !strings.Contains(m.read("results.xml"), "greets") {
			t.Errorf("%s wrote no results", name)
		}
	}
}
