package runlog

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/text"
)

// Folder is where logs go, below the working folder, unless told otherwise.
var Folder = filepath.Join(ownFolder, "runs")

const ownFolder = ".driftstat"

// hideFromGit makes driftstat's own folder ignore itself, if the log is in it. A log holds every
// prompt and output, which "git add -A" must not publish. A .gitignore that is there is left as it is.
func hideFromGit(log string) {
	for dir := filepath.Dir(log); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if filepath.Base(dir) != ownFolder {
			continue
		}
		file, err := os.OpenFile(filepath.Join(dir, ".gitignore"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err == nil {
			_, _ = file.WriteString("# Run logs hold every prompt and output.\n*\n")
			_ = file.Close()
		}
		return
	}
}

// NewPath names a new log in [Folder].
func NewPath(h *Header) string {
	file := filepath.Base(h.Suites[0].Path)
	words := []string{
		h.Started.Format("20060102-150405"),
		h.Command,
		strings.TrimSuffix(file, filepath.Ext(file)),
		strings.ToLower(rand.Text()[:4]),
	}
	return filepath.Join(Folder, strings.Join(slices.DeleteFunc(words, text.Blank), "-")+".jsonl")
}

// The words that stand for a stored log.
const (
	Latest   = "latest"
	Previous = "previous"
)

// Back returns how many logs before the latest the word stands for.
// ok is false for any other word, and where a file has that name.
func Back(word string) (back int, ok bool) {
	if info, err := os.Stat(word); err == nil && !info.IsDir() {
		return 0, false
	}
	back = slices.Index([]string{Latest, Previous}, word)
	return back, back >= 0
}

// A Listing is what a log's header says of it, in little space.
type Listing struct {
	Path, Command string
	Started       time.Time
	Options       settings.Settings
	// Suites holds the SuiteLabel of each, sorted.
	Suites []string
	// Paths holds the files of the suites.
	Paths []string
	size  int64
}

// SuiteLabel names a suite, and the named target that it was run on.
func SuiteLabel(s *suite.Suite) string {
	if s.TargetName == "" {
		return s.Name
	}
	return s.Name + " (" + s.TargetName + ")"
}

// SuiteLabels returns the suites' labels, sorted.
func SuiteLabels(suites []*suite.Suite) (labels []string) {
	for _, s := range suites {
		labels = append(labels, SuiteLabel(s))
	}
	slices.Sort(labels)
	return labels
}

func pathsOf(suites []*suite.Suite) (paths []string) {
	for _, s := range suites {
		paths = append(paths, s.Path)
	}
	return paths
}

// SameFile reports whether two paths lead to one file that exists.
func SameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// IsOfOtherFiles reports whether the log's suites are all files that still
// exist, and none is the one at path. They then only share its name.
func (l Listing) IsOfOtherFiles(path string) bool {
	return !slices.ContainsFunc(l.Paths, func(logged string) bool { return !OtherFiles(logged, path) })
}

// OtherFiles reports whether two paths lead to different files that both exist.
// A suite whose old file is gone may have been moved.
func OtherFiles(a, b string) bool { return exists(a) && exists(b) && !SameFile(a, b) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// ReadHeader returns nil if path is not a run log, or could be read only once.
func ReadHeader(path string) (header *Header, err error) {
	err = readFirstLine(path, func(l line) (err error) {
		header, err = parseHeader(l)
		return err
	})
	return header, err
}

// readListed is [ReadHeader], but may leave out all that a [Listing] lacks.
func readListed(path string) (*Header, error) {
	var listed struct {
		Format    int
		Driftstat *string
		Command   string
		Started   time.Time
		Options   settings.Settings
		Suites    []struct {
			Name, Path string
			TargetName string `json:"target_name"`
		}
	}
	err := decodeOpening(path, &listed)
	if err != nil || listed.Driftstat == nil || listed.Format != Format || len(listed.Suites) == 0 {
		return ReadHeader(path)
	}
	header := &Header{Command: listed.Command, Started: listed.Started, Options: listed.Options}
	for _, s := range listed.Suites {
		header.Suites = append(header.Suites, &suite.Suite{Name: s.Name, Path: s.Path, TargetName: s.TargetName})
	}
	return header, nil
}

// decodeOpening decodes a header as far as its suites, and so not its approvals, which are most of it.
// It fails if a suite holds the key that it stops at.
func decodeOpening[T any](path string, into *T) error {
	return readFirstLine(path, func(l line) error {
		opening, _, found := bytes.Cut(l.text, []byte(`,"case_rules":`))
		if found {
			opening = append(slices.Clip(opening), '}')
		}
		return node.DecodeJSON(opening, into)
	})
}

// readFirstLine reads nothing of what is not a regular file, as a pipe can be read only once.
func readFirstLine(path string, read func(line) error) error {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return err
	}
	return newSource(path).eachLine(func(l line) error { return cmp.Or(read(l), errStop) })
}

// List finds the run logs among the given files and anywhere in the given
// folders, oldest first. Of those that share a start, the fullest comes first:
// a merged log before its shard, a resumed one before an earlier copy.
// faults describes the files that could not be read, and named ones that are no log.
func List(paths ...string) (logs []Listing, faults []error) {
	for _, root := range paths {
		if info, err := os.Stat(root); err == nil && info.IsDir() {
			root += string(filepath.Separator) // so that a link to a folder is followed
		}
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && (entry.IsDir() || path != root && !strings.HasSuffix(path, ".jsonl")) {
				return nil
			}
			var header *Header
			if err == nil {
				header, err = readListed(path)
			}
			if err == nil && header == nil && path == root {
				err = fmt.Errorf("%s is not a run log, so nothing says when it was drawn", path)
			}
			if err == nil && header == nil && wasALog(path) {
				err = fmt.Errorf("%s has lost its first line, the header, or that is damaged; copy the log again", path)
			}
			if err != nil {
				faults = append(faults, err)
			} else if info, err := os.Stat(path); header != nil && err == nil {
				logs = append(logs, Listing{
					Path: path, Command: header.Command, Started: header.Started, Options: header.Options,
					Suites: SuiteLabels(header.Suites), Paths: pathsOf(header.Suites), size: info.Size(),
				})
			}
			return nil
		})
	}
	slices.SortFunc(logs, func(a, b Listing) int {
		return cmp.Or(
			a.Started.Compare(b.Started),
			cmp.Compare(a.Options.Shard, b.Options.Shard),
			cmp.Compare(b.size, a.size),
			cmp.Compare(a.Path, b.Path),
		)
	})
	return logs, faults
}

// wasALog reports whether a file that has no header is where logs go, or ends as one does.
func wasALog(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	last, _ := lastLine(file)
	return isConclusion(last) || SameFile(filepath.Dir(path), Folder)
}

// Newest lists the runs in a folder, the newest first, and each once.
func Newest(folder string) []Listing {
	logs, _ := List(folder)
	logs = slices.CompactFunc(logs, func(a, b Listing) bool {
		return a.Started.Equal(b.Started) && slices.Equal(a.Suites, b.Suites)
	})
	slices.Reverse(logs)
	return logs
}

// Covers reports whether l has the same command and suites as other, and
// was not narrowed to fewer of their cases.
func (l Listing) Covers(other Listing) bool {
	mine, its := l.Options, other.Options
	return l.Command == other.Command && slices.Equal(l.Suites, other.Suites) &&
		(mine.Shard == "" || mine.Shard == its.Shard) &&
		(!mine.Filtered() || mine.Filter == its.Filter && slices.Equal(mine.Tags, its.Tags) &&
			slices.Equal(mine.ExcludeTags, its.ExcludeTags))
}
