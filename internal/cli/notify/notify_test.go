package notify

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/driftstat/driftstat/reports"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// readSlack holds a payload to Block Kit's shape and limits, and returns its text.
func readSlack(body []byte) (string, error) {
	var payload struct {
		Text   string
		Blocks []struct {
			Type string
			Text struct {
				Type, Text string
				Verbatim   bool
			}
		}
	}
	if err := json.Unmarshal(body, &payload); err != nil || payload.Text == "" || len(payload.Blocks) == 0 || len(payload.Blocks) > 50 {
		return "", fmt.Errorf("invalid_payload: %w", err)
	}
	all := payload.Text
	for _, b := range payload.Blocks {
		limit := map[string]int{"header plain_text false": 150, "section mrkdwn true": 3000}[fmt.Sprint(b.Type, " ", b.Text.Type, " ", b.Text.Verbatim)]
		if length := len(utf16.Encode([]rune(b.Text.Text))); length == 0 || length > limit {
			return "", fmt.Errorf("invalid_blocks: a %s of %d characters", b.Type, length)
		}
		all += "\n" + b.Text.Text
	}
	return all, nil
}

// readTeams does the same for a Workflows webhook and its Adaptive Card.
func readTeams(body []byte) (string, error) {
	var payload struct {
		Type        string
		Attachments []struct {
			ContentType string
			Content     struct {
				Type, Version string
				MSTeams       struct{ Entities []any }
				Body          []struct {
					Type    string
					Inlines []struct{ Type, Text string }
				}
				Actions []struct{ URL string }
			}
		}
	}
	if err := json.Unmarshal(body, &payload); err != nil || payload.Type != "message" || len(payload.Attachments) != 1 || len(body) > 28_000 {
		return "", fmt.Errorf("not a message within 28 KB: %d bytes, %w", len(body), err)
	}
	card, all := payload.Attachments[0].Content, ""
	if payload.Attachments[0].ContentType != "application/vnd.microsoft.card.adaptive" || card.Type != "AdaptiveCard" || card.Version == "" || len(card.MSTeams.Entities) > 0 {
		return "", fmt.Errorf("not a card without mentions: %s", body)
	}
	for _, block := range card.Body {
		for _, run := range block.Inlines {
			if all += run.Text + "\n"; run.Type != "TextRun" || run.Text == "" {
				return "", fmt.Errorf("a bad run: %v", run)
			}
		}
		if block.Type != "RichTextBlock" {
			return "", fmt.Errorf("a %s may be read as Markdown", block.Type)
		}
	}
	return all + fmt.Sprint(card.Actions), nil
}

// send delivers a result to a stand-in for each service, and returns what they show.
func send(t *testing.T, result reports.Result) (slack, teams string) {
	t.Helper()
	standIn := func(read func([]byte) (string, error), status int, shown *string) string {
		return serve(t, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			var err error
			if *shown, err = read(body); err != nil || r.Method != http.MethodPost || r.Header.Get("Content-Type") != "application/json" {
				http.Error(w, fmt.Sprint(err), http.StatusBadRequest)
				return
			}
			w.WriteHeader(status)
		})
	}
	config := Config{Slack: standIn(readSlack, http.StatusOK, &slack), Teams: standIn(readTeams, http.StatusAccepted, &teams)}
	if faults := config.Send(t.Context(), result); faults != nil {
		t.Fatal(faults)
	}
	return slack, teams
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func inJob(t *testing.T, id string) {
	for name, value := range map[string]string{"GITHUB_RUN_ID": id, "GITHUB_SERVER_URL": "https://ci.example", "GITHUB_REPOSITORY": "a/b", "BUILD_BUILDID": ""} {
		t.Setenv(name, value)
	}
}

// failedNight has that many failed cases, the last the worst, whose every text is s.
func failedNight(cases int, s string) *result.Result {
	r := &result.Result{Command: "eval", Verdict: result.Fail, Reason: s, Suites: []result.SuiteResult{{Name: s}}}
	r.Log = s
	moved := result.Measure{Name: s, Verdict: result.Fail, Approved: new(1.0), Cases: []result.MovedCase{{Name: s}}}
	r.Measures = slices.Repeat([]result.Measure{moved}, 9)
	r.Warnings = []result.Warning{{Code: "skipped", Case: s}}
	for i := range cases {
		count := stats.Count{Passes: cases - i, N: 2 * cases}
		r.Cases = append(r.Cases, result.CaseResult{
			Name: s, Verdict: result.Fail, Passes: count.Passes, Samples: count.N, PassRate: stats.ClopperPearson(count, 0.9),
			Failures: []result.Failure{{Check: s, Count: count.N - count.Passes, Example: result.Example{Output: &s}}},
		})
	}
	return r
}

func TestBothServicesAreToldTheWorstCasesAndTheJob(t *testing.T) {
	inJob(t, "42")
	want := regexp.MustCompile(`(?s)driftstat eval: FAIL.*1 of 20 samples passed: 5.0% \(90% interval 0.3 to 21.6\)` +
		`.*19 × plain\nplain.*5 of 20 samples passed.*and 5 more.*https://ci.example/a/b/actions/runs/42`)
	slack, teams := send(t, failedNight(10, "plain"))
	for _, shown := range []string{slack, teams} {
		if !want.MatchString(shown) {
			t.Error(shown)
		}
	}
}

func TestSettingsThatAreNotUTF8AreRefusedWithoutAQuotation(t *testing.T) {
	path := filepath.Join(t.TempDir(), File)
	if err := os.WriteFile(path, []byte("{\"notify\": {\"slack\": \"https://a.example/SECRET\xe9\"}}"), 0o666); err != nil {
		t.Fatal(err)
	}
	_, err := Load(path)
	if got := fmt.Sprint(err); !strings.Contains(got, "not UTF-8") || strings.Contains(got, "SECRET") {
		t.Errorf("got %v", err)
	}
}

func TestTheLongestMessagesFitTheLimits(t *testing.T) {
	inJob(t, strings.Repeat("&", linkLength-40))
	for _, unit := range []string{"&", "<", "@", "😀", "\x1b", "\u2028", "\n", `"`} {
		if slack, teams := send(t, failedNight(300, strings.Repeat(unit, 2000))); !strings.Contains(slack, "295 more") || !strings.Contains(teams, "295 more") {
			t.Errorf("with %q:\n%s\n%s", unit, slack, teams)
		}
	}
}

func TestOutputsMentionNobody(t *testing.T) {
	inJob(t, "")
	slack, _ := send(t, failedNight(1, "``` <!channel> <@U1> <!subteam^S1> @here <at>Ops</at> <https://a.example|b>"))
	if regexp.MustCompile(`[<>]|@\w`).MatchString(slack) || strings.Count(slack, "```") != 2 || !strings.Contains(slack, "&lt;!channel&gt;") {
		t.Error(slack)
	}
}

func TestFaultsNameTheServiceAndHideTheWebhook(t *testing.T) {
	const private = "/services/T0123/XSECRETX?sig=YSECRET%2BY"
	closed := httptest.NewServer(nil)
	closed.Close()
	release := make(chan struct{})
	defer close(release)
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") })
	for want, address := range map[string]string{
		"HTTP 404: no hook": serve(t, func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, fmt.Sprint("no hook ", r.URL, " ", r.URL.Query()), http.StatusNotFound)
		}),
		"HTTP 307": serve(t, func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, elsewhere, http.StatusTemporaryRedirect)
		}),
		"deadline exceeded": serve(t, func(http.ResponseWriter, *http.Request) { <-release }),
		"dial tcp":          closed.URL,
		"must be a URL":     "hooks",
	} {
		ctx, cancel := context.WithTimeout(t.Context(), map[bool]time.Duration{true: 50 * time.Millisecond, false: time.Minute}[want == "deadline exceeded"])
		got := fmt.Sprint(Config{Slack: address + private, Teams: address + private}.Send(ctx, failedNight(1, "a")))
		if cancel(); strings.Contains(got, "SECRET") || !strings.Contains(got, want) || !strings.Contains(got, "Slack was not") || !strings.Contains(got, "Teams was not") {
			t.Errorf("want %q and no secret in %s", want, got)
		}
	}
}

func TestOnlyABusyServiceIsAskedAgain(t *testing.T) {
	for _, test := range []struct {
		status, refusals int
		wait             string
		calls, faults    int
	}{{429, 1, "0", 2, 0}, {503, 9, "0", 3, 1}, {429, 9, "3600", 1, 1}, {500, 9, "0", 1, 1}} {
		var calls atomic.Int64
		faults := Config{Slack: serve(t, func(w http.ResponseWriter, _ *http.Request) {
			if w.Header().Set("Retry-After", test.wait); int(calls.Add(1)) <= test.refusals {
				w.WriteHeader(test.status)
			}
		})}.Send(t.Context(), failedNight(1, "a"))
		if int(calls.Load()) != test.calls || len(faults) != test.faults {
			t.Errorf("%+v: %d calls, and %v", test, calls.Load(), faults)
		}
	}
}

func TestLoad(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("SLACK_WEBHOOK_URL", "$(SLACK_WEBHOOK_URL)")
	t.Setenv("TEAMS_WEBHOOK_URL", " variable\n")
	if c, err := Load(filepath.Join("absent", File)); err != nil || c != (Config{Teams: "variable"}) {
		t.Errorf("without a file: %v, %v", c, err)
	}
	for content, want := range map[string]string{
		"\ufeff" + `{"other": 1, "notify": {"slack": "file", "teams": "file"}}`: "file variable; failure true, success false",
		`{"notify": {"slack": null, "on": "always"}}`:                           " variable; failure true, success true",
		`{"notify": {"on": "success"}}`:                                         " variable; failure false, success true",
		`{"notify": {"on": "never"}}`:                                           " variable; failure false, success false",
		"{\"notify\": {\n\"slak\": \"SECRET\"}}":                                `.agentcheckrc:2: unknown key "slak" in notify; did you mean "slack"?`,
		`{"notify": {"on": "fail"}}`:                                            ".agentcheckrc:1: on ",
		`{"notify": {"slack": ["SECRET"]}}`:                                     ".agentcheckrc:1: slack must be one webhook URL",
		`{"notify": "SECRET"}`:                                                  ".agentcheckrc:1: notify must be a map",
		`{"notify": {"slack": "SECRET",}}`:                                      ".agentcheckrc:1: ",
		"\n":                                                                    ".agentcheckrc:1: not valid JSON: it is empty",
		`"SECRET"`:                                                              ".agentcheckrc:1: it must hold an object",
	} {
		if err := os.WriteFile(File, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		c, err := Load(File)
		got := fmt.Sprintf("%s %s; failure %v, success %v", c.Slack, c.Teams, c.Wants(false), c.Wants(true))
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, want) || strings.Contains(got, "SECRET") {
			t.Errorf("%s: got %s, want %s", content, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`{"notify": {"slack": "a", "teams": null, "on": "failure"}}`)
	f.Add(`[{"notify": []}`)
	f.Fuzz(func(t *testing.T, content string) {
		if _, err := parse(File, []byte(content)); err != nil && !strings.HasPrefix(err.Error(), File) {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
