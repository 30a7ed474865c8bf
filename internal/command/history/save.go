package history

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/driftstat/driftstat/internal/atomicfile"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/settings"
)

const (
	summaryFormat = 1
	summarySuffix = ".summary.json"
)

// A summaryFile is a stored summary. Its listing is apart, so that runs can be put in order before they are read.
type summaryFile struct {
	Format      int               `json:"format"`
	Started     time.Time         `json:"started"`
	Options     settings.Settings `json:"options"`
	SuiteLabels []string          `json:"suite_labels"`
	Run         json.RawMessage   `json:"run"`
}

// Save writes a summary of each log of eval to the folder, and returns their number. [Read] takes
// a summary in place of its log. That of a resumed run replaces the one from before, but not the reverse.
func Save(ctx context.Context, paths []string, folder string) (int, error) {
	listed, faults, err := list(paths)
	if err := errors.Join(append(faults, err)...); err != nil {
		return 0, err
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return 0, err
	}
	written := map[string]bool{}
	for _, log := range listed {
		// Of the copies of a run, the fullest comes first.
		id := sha256.Sum256(fmt.Append(nil, log.Started.UnixNano(), log.Options.Shard, log.Suites))
		name := fmt.Sprintf("%s-%x%s", log.Started.UTC().Format("20060102-150405"), id[:4], summarySuffix)
		if written[name] || isSummary(log.Path) {
			continue
		}
		run, err := summarise(ctx, log.Path)
		path := filepath.Join(folder, name)
		if err == nil && (!run.Unfinished || !isOfFinishedRun(path)) {
			err = writeSummary(path, log, run)
		}
		if err != nil {
			return len(written), err
		}
		written[name] = true
	}
	return len(written), nil
}

func isOfFinishedRun(summary string) bool {
	run, err := readSummary(summary)
	return err == nil && !run.Unfinished
}

func writeSummary(path string, log runlog.Listing, run *runSummary) (err error) {
	// Of the options, a history needs only those that say which cases were taken.
	options := settings.Settings{
		Filter: log.Options.Filter, Tags: log.Options.Tags,
		ExcludeTags: log.Options.ExcludeTags, Shard: log.Options.Shard,
	}
	file := summaryFile{Format: summaryFormat, Started: log.Started, Options: options, SuiteLabels: log.Suites}
	if file.Run, err = json.Marshal(run); err != nil {
		return err
	}
	var whole bytes.Buffer
	if err := json.NewEncoder(&whole).Encode(file); err != nil {
		return err
	}
	return atomicfile.Write(path, whole.Bytes())
}

func isSummary(path string) bool { return strings.HasSuffix(path, summarySuffix) }

// list finds the logs of eval and the summaries in the files and folders, or else in the usual folder. They come
// oldest first, and a log before a summary of the same run. faults describes the files that could not be read.
func list(paths []string) (runs []runlog.Listing, faults []error, err error) {
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil {
			return nil, nil, fmt.Errorf("%s: no such file or folder; check the path", path)
		}
	}
	if len(paths) == 0 {
		paths = []string{runlog.Folder}
	}
	runs, faults = runlog.List(slices.DeleteFunc(slices.Clone(paths), isSummary)...)
	runs = slices.DeleteFunc(runs, func(l runlog.Listing) bool { return l.Command != runlog.Eval })
	for _, root := range paths {
		if !isSummary(root) {
			root += string(filepath.Separator) // so that a link to a folder is followed
		}
		_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !isSummary(path) {
				return nil
			}
			if file, err := readSummaryFile(path); err != nil {
				faults = append(faults, err)
			} else {
				runs = append(runs, runlog.Listing{
					Path: path, Command: runlog.Eval, Started: file.Started,
					Options: file.Options, Suites: file.SuiteLabels,
				})
			}
			return nil
		})
	}
	slices.SortStableFunc(runs, func(a, b runlog.Listing) int {
		return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.Options.Shard, b.Options.Shard))
	})
	return runs, slices.DeleteFunc(faults, func(err error) bool { return errors.Is(err, os.ErrNotExist) }), nil
}

func readSummaryFile(path string) (file summaryFile, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return file, err
	}
	err = node.DecodeJSON(data, &file)
	if file.Format > summaryFormat {
		return file, fmt.Errorf("%s has format %d, and this driftstat reads up to %d; upgrade driftstat",
			path, file.Format, summaryFormat)
	}
	if err != nil || file.Format < 1 {
		return file, damagedSummary(path)
	}
	return file, nil
}

func damagedSummary(path string) error {
	return fmt.Errorf("%s is damaged; write it again from its log, with driftstat history --save", path)
}

func readSummary(path string) (*runSummary, error) {
	file, err := readSummaryFile(path)
	if err != nil {
		return nil, err
	}
	var run runSummary
	if node.DecodeJSON(file.Run, &run) != nil {
		return nil, damagedSummary(path)
	}
	for _, s := range run.Suites {
		if !s.link() {
			return nil, damagedSummary(path)
		}
	}
	return &run, nil
}
