//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/driftstat/driftstat/internal/testenv"
)

type comment struct {
	ID   int    `json:"id"`
	Body string `json:"body"`
}

// A job runs the action's steps against a stand-in for GitHub's API, which has one pull request.
type job struct {
	*testing.T
	dir      string
	env      []string
	comments []comment
}

func newJob(t *testing.T) *job {
	for _, program := range []string{"bash", "curl", "git", "jq"} {
		if _, err := exec.LookPath(program); err != nil {
			testenv.Missing(t, "%v", err)
		}
	}
	j := &job{T: t, dir: t.TempDir()}
	api := http.NewServeMux()
	api.HandleFunc("GET /repos/team/bot/issues/7/comments", func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.FormValue("page"))
		_ = json.NewEncoder(w).Encode(j.comments[min(100*(page-1), len(j.comments)):min(100*page, len(j.comments))])
	})
	api.HandleFunc("POST /repos/team/bot/issues/7/comments", func(_ http.ResponseWriter, r *http.Request) {
		j.comments = append(j.comments, comment{ID: len(j.comments)})
		_ = json.NewDecoder(r.Body).Decode(&j.comments[len(j.comments)-1])
	})
	api.HandleFunc("PATCH /repos/team/bot/issues/comments/{id}", func(_ http.ResponseWriter, r *http.Request) {
		id, _ := strconv.Atoi(r.PathValue("id"))
		_ = json.NewDecoder(r.Body).Decode(&j.comments[id])
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer writer" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		api.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	j.env = []string{
		"PATH=/usr/bin:/bin:" + os.Getenv("PATH"), "HOME=" + j.dir, "RUNNER_TEMP=" + j.dir,
		"GITHUB_ACTION_PATH=" + filepath.Join(testenv.Root(), "packaging", "action"),
		"GITHUB_OUTPUT=" + j.dir + "/output", "GITHUB_STEP_SUMMARY=" + j.dir + "/summary", "GITHUB_PATH=" + j.dir + "/path",
		"GITHUB_API_URL=" + server.URL, "GITHUB_SERVER_URL=" + server.URL, "GITHUB_REPOSITORY=team/bot", "GITHUB_RUN_ID=1",
		"PULL_REQUEST=7", "TOKEN=writer", "NAME=driftstat",
	}
	return j
}

// step runs the named step, and returns its exit code, what it printed, and its outputs.
func (j *job) step(name string, env ...string) (code int, printed string, outputs map[string]string) {
	j.Helper()
	var action struct {
		Runs struct{ Steps []struct{ Name, Run string } }
	}
	source, err := os.ReadFile("action/action.yml")
	check(j.T, err)
	check(j.T, yaml.Unmarshal(source, &action))
	for _, step := range action.Runs.Steps {
		if step.Name != name {
			continue
		}
		check(j.T, os.WriteFile(j.dir+"/output", nil, 0o666))
		cmd := exec.Command("bash", "-eo", "pipefail", "-c", step.Run)
		cmd.Dir, cmd.Env = j.dir, append(j.env, env...)
		all, _ := cmd.CombinedOutput()
		written, _ := os.ReadFile(j.dir + "/output")
		outputs = map[string]string{}
		for line := range strings.Lines(string(written)) {
			key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
			outputs[key] = value
		}
		return cmd.ProcessState.ExitCode(), string(all), outputs
	}
	j.Fatalf("the action has no step %q", name)
	return 0, "", nil
}

// push runs the commands and writes the comment, as on a push to the pull request. It returns the commands' exit code.
func (j *job) push(commands string, env ...string) int {
	j.Helper()
	code, _, outputs := j.step("Run", "COMMANDS="+commands)
	if outputs["exit-code"] != strconv.Itoa(code) {
		j.Errorf("exit code %d, but the outputs are %v", code, outputs)
	}
	if code, printed, _ := j.step("Comment", append(env, "REPORT="+outputs["report"])...); code != 0 || printed != "" {
		j.Fatalf("the comment's step gave %d: %s", code, printed)
	}
	return code
}

func TestTheActionKeepsOneCommentUpToDate(t *testing.T) {
	j := newJob(t)
	for i := range 130 {
		j.comments = append(j.comments, comment{i, "> <!-- driftstat comment: driftstat --> a quotation"})
	}
	report := func(text string) string { return fmt.Sprintf(`printf '%%s\n' '%s' >>"$GITHUB_STEP_SUMMARY"`, text) }
	for _, c := range []struct {
		commands string
		code     int
		want     string
	}{
		{report(`FAIL: "$(id)" \n`) + "; exit 1", 1, `FAIL: "$(id)" \n`},
		{report("PASS"), 0, "PASS"},
		{"exit 2", 2, "gave no result"},
		{`seq 100000 >>"$GITHUB_STEP_SUMMARY"`, 0, "\n…\n"},
	} {
		code := j.push(c.commands)
		last := j.comments[len(j.comments)-1].Body
		if code != c.code || len(j.comments) != 131 || !strings.Contains(last, c.want) || len(last) > 65536 {
			t.Errorf("%s gave %d, and comment %d is %.200q", c.commands, code, len(j.comments), last)
		}
	}
	if j.push(report("PASS"), "NAME=other"); len(j.comments) != 132 {
		t.Errorf("a job with another name left %d comments", len(j.comments))
	}
	if summary, _ := os.ReadFile(j.dir + "/summary"); !strings.Contains(string(summary), "FAIL") {
		t.Error("the job's summary lacks the report")
	}
}

func TestATokenThatCannotCommentFailsNoJob(t *testing.T) {
	code, printed, _ := newJob(t).step("Comment", "TOKEN=reader", "REPORT=/dev/null")
	if code != 0 || !strings.Contains(printed, "::warning::") {
		t.Errorf("got %d: %s", code, printed)
	}
}

func TestTheActionsCacheKeysFollowWhatTheyHold(t *testing.T) {
	j := newJob(t)
	keys := map[string]bool{}
	for _, model := range []string{"a", "a", "b"} {
		check(t, os.MkdirAll(filepath.Join(j.dir, ".cache/huggingface/hub", model, "snapshots/commit"), 0o777))
		_, _, outputs := j.step("Run", "COMMANDS=true")
		keys[outputs["models"]] = true
	}
	if len(keys) != 2 || keys[""] {
		t.Errorf("two sets of models have the keys %v", keys)
	}
	_, printed, outputs := j.step("Find driftstat", "PATH=/usr/bin:/bin")
	if len(outputs["version"]) != 40 || !strings.HasPrefix(outputs["go"], "1.") {
		t.Errorf("got %v: %s", outputs, printed)
	}
}
