package old_test

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/driftstat/driftstat/embed"
	"github.com/driftstat/driftstat/internal/cli"
	"github.com/driftstat/driftstat/internal/testenv"
)

// frozenFolders are the folders of testdata that hold stored files of each format. Each has a table, verdicts.txt.
var frozenFolders = []string{"released", "second-release", "format1", "format2", "comparisons", "format3"}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func frozenPath(folder string, names ...string) string {
	return filepath.Join(testenv.Root(), "testdata", folder, filepath.Join(names...))
}

// inCopyOf works in a copy of a frozen folder. A folder with logs.zip keeps its other files in inputs.
func inCopyOf(t *testing.T, folder string) {
	dir := t.TempDir()
	t.Chdir(dir)
	logs, err := zip.OpenReader(frozenPath(folder, "logs.zip"))
	if errors.Is(err, fs.ErrNotExist) {
		check(t, os.CopyFS(dir, os.DirFS(frozenPath(folder))))
		return
	}
	check(t, err)
	check(t, os.CopyFS(dir, logs))
	check(t, logs.Close())
	check(t, os.CopyFS(dir, os.DirFS(frozenPath(folder, "inputs"))))
}

// An entry of verdicts.txt is a command, and the lines of the outcome that the release gave for it.
type entry struct {
	args []string
	want []string
}

func (e entry) resumes() bool {
	return slices.Contains(e.args, "--resume")
}

// isNewRun reports whether the command runs a stored suite afresh, and so under today's rules.
func (e entry) isNewRun() bool {
	return !e.resumes() && (e.args[0] == "eval" || e.args[0] == "run")
}

// isJudgedAfresh reports whether the command shows stored samples that hold no verdict of their own: those of a
// sample file, a calibration or an approval. Their counts must hold, but today's rules give their verdicts.
func (e entry) isJudgedAfresh() bool {
	if e.args[0] != "report" {
		return false
	}
	data, err := os.ReadFile(e.args[1])
	firstLine, _, _ := bytes.Cut(data, []byte("\n"))
	var header struct{ Command string }
	return err == nil && json.Unmarshal(firstLine, &header) == nil &&
		slices.Contains([]string{"", "calibrate", "approve"}, header.Command)
}

func withoutVerdicts(lines []string) []string {
	var cases []string
	for _, line := range lines[1:] {
		cases = append(cases, strings.Join(slices.Delete(strings.Fields(line), 1, 2), " "))
	}
	return cases
}

// deliberateChanges lists, by folder and command, the lines that differ on purpose. Only a command that draws or
// scores samples anew may have one, as it does so by today's rules. What a log holds must read the same.
// Each has a line as it was and as it is, and then any further such pairs.
var deliberateChanges = map[string][]string{
	// A threshold that is set anew leaves room for rewording.
	"second-release: calibrate --resume calibrate-unfinished.jsonl": {
		"perfect pass 29/29+0 threshold 0.745", "perfect pass 29/29+0 threshold 0.726",
		"good pass 29/29+0 threshold 0.775", "good pass 29/29+0 threshold 0.726",
		"typed pass 59/59+0 threshold 0.745", "typed pass 59/59+0 threshold 0.726",
	},
	// Sample 22 lies 0.0009 below its threshold, which is within golden.StoredSlack.
	"released: report calibrate.jsonl --suite goldens.yaml": {"good pass 58/59+0", "good pass 59/59+0"},
	// The program exits 1 on sample 2, which the log lacks. That now fails the sample, and was an error.
	"format1: eval --resume unfinished.jsonl": {"sheet pass 12/12+1", "sheet inconclusive 11/12+0"},
}

func readTable(t *testing.T, folder string) []entry {
	table, err := os.ReadFile(frozenPath(folder, "verdicts.txt"))
	check(t, err)
	var entries []entry
	for line := range strings.Lines(string(table)) {
		words := strings.Fields(line)
		switch {
		case len(words) == 0 || words[0] == "#":
		case words[0] == "against:":
			// The comparison of eval --against is no longer shown, but it still decides the run's verdict.
		case words[0] == "$":
			entries = append(entries, entry{args: words[1:]})
		default:
			last := &entries[len(entries)-1]
			want := strings.ReplaceAll(strings.Join(words, " "), " clear ", " pass ")
			want = strings.NewReplacer(deliberateChanges[folder+": "+strings.Join(last.args, " ")]...).Replace(want)
			last.want = append(last.want, want)
		}
	}
	return entries
}

type counts struct{ Passes, Samples, Errors int }

func (c counts) String() string {
	return fmt.Sprintf("%d/%d+%d", c.Passes, c.Samples, c.Errors)
}

// An outcome is what the tables keep of any command's JSON.
type outcome struct {
	Verdict string
	Chosen  string
	Cases   []struct {
		Name, Verdict string
		counts
		// A comparison has two sides' counts, and a ranking a list of them.
		Baseline, Candidate *counts
		Counts              []counts
		// A calibration counts good samples, and sets a bound.
		Good  int
		Bound *struct{ Threshold float64 }
	}
}

// lines gives the run's verdict, and then a line for each case.
func (o outcome) lines() []string {
	lines := []string{o.Verdict}
	if o.Chosen != "" {
		lines = append(lines, "chosen "+o.Chosen)
	}
	for _, c := range o.Cases {
		line := c.Name + " " + cmp.Or(strings.Replace(c.Verdict, "clear", "pass", 1), "-")
		c.Passes += c.Good
		sides := c.Counts
		if c.Baseline != nil && c.Candidate != nil {
			sides = []counts{*c.Baseline, *c.Candidate}
		} else if sides == nil {
			sides = []counts{c.counts}
		}
		for _, side := range sides {
			line += " " + side.String()
		}
		if c.Bound != nil {
			line += fmt.Sprintf(" threshold %.3f", c.Bound.Threshold)
		}
		lines = append(lines, line)
	}
	return lines
}

// commandLine adds the flags that make a command repeatable without an embedding model.
func (e entry) commandLine() []string {
	args := append(slices.Clone(e.args), "--json")
	if e.args[0] == "report" || e.args[0] == "compare" {
		args = append(args, "--no-shift")
	}
	if e.resumes() {
		args = append(args, "-j", "1")
	}
	return args
}

// findNeeds skips a command that lacks a program or a model.
func (e entry) findNeeds(t *testing.T, folder string) {
	if slices.Contains(e.args, "meaning.yaml") || slices.Contains(e.args, "meaning-approve.jsonl") {
		testenv.OnlyInCI(t, "runs the contradiction model")
	}
	if !e.resumes() && !e.isNewRun() && !slices.Contains(e.args, "--suite") {
		return
	}
	if _, err := os.Stat("agent.sh"); err == nil {
		if _, err := exec.LookPath("sh"); err != nil {
			testenv.Missing(t, "%v", err)
		}
	}
	if folder == "format1" {
		if _, err := embed.Local(t.Context(), embed.LocalConfig{}); err != nil {
			testenv.Missing(t, "%v", err)
		}
	}
}

// exitCodes holds the verdicts whose exit code is the same in every release, for every command but report.
var exitCodes = map[string]int{"pass": 0, "fail": 1, "regressed": 1}

func (e entry) hold(t *testing.T) {
	var stdout, stderr bytes.Buffer
	code := cli.Run(t.Context(), e.commandLine(), strings.NewReader(""), &stdout, &stderr)
	var result outcome
	if err := json.Unmarshal(stdout.Bytes(), &result); err != nil {
		t.Fatalf("exit code %d: %v\n%s", code, err, &stderr)
	}
	got, want := result.lines(), e.want
	if e.isNewRun() {
		// Today's gate may draw other samples than the release did, but it must reach the same verdict.
		t.Log(strings.Join(got, "\n"))
		got, want = got[:1], want[:1]
	}
	if e.isJudgedAfresh() {
		got, want = withoutVerdicts(got), withoutVerdicts(want)
	}
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Errorf("the outcome changed (-then +now):\n%s%s", diff, &stderr)
	}
	if wanted, fixed := exitCodes[e.want[0]]; fixed && e.args[0] != "report" && code != wanted {
		t.Errorf("got exit code %d, want %d\n%s", code, wanted, &stderr)
	}
}

// Every log gives its verdicts and counts, every unfinished one resumes, and every suite and baseline still gates.
// The commands of a table run in order, in one copy of its folder.
func TestFrozenFilesKeepTheirVerdicts(t *testing.T) {
	for _, folder := range frozenFolders {
		t.Run(folder, func(t *testing.T) {
			startModel(t)
			inCopyOf(t, folder)
			for _, e := range readTable(t, folder) {
				t.Run(strings.Join(e.args, " "), func(t *testing.T) {
					e.findNeeds(t, folder)
					e.hold(t)
				})
			}
		})
	}
}

func TestEveryFrozenLogIsInItsTable(t *testing.T) {
	for _, folder := range frozenFolders {
		t.Run(folder, func(t *testing.T) {
			inCopyOf(t, folder)
			entries := readTable(t, folder)
			for _, log := range filesEndingIn(t, ".jsonl") {
				reportsLog := func(e entry) bool { return e.args[0] == "report" && e.args[1] == log }
				if !slices.ContainsFunc(entries, reportsLog) {
					t.Errorf("verdicts.txt has no report of %s", log)
				}
			}
		})
	}
}

// filesEndingIn lists such files in and beneath the working folder, with forward slashes.
func filesEndingIn(t *testing.T, suffix string) []string {
	var paths []string
	check(t, fs.WalkDir(os.DirFS("."), ".", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, suffix) {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}
