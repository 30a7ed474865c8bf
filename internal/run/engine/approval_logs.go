package engine

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/provider"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
)

// FromApproved is the word for the logs that each approval was made of.
const FromApproved = "approved"

// runID is how an approval identifies a live run.
func runID(started time.Time) string { return started.UTC().Format(time.RFC3339Nano) }

// A Provenance says where stored samples came from.
type Provenance struct {
	// Log is the file that holds them.
	Log string
	// Run identifies them, alike in a copy and in a replay.
	Run string
	// Started is when they were drawn, or zero if no log says.
	Started time.Time
	// Replayed says that the file is the log of a replay.
	Replayed bool
}

// provenanceOf traces the stored samples of a logged suite, which is now s.
func provenanceOf(file *runlog.Source, logged, s *suite.Suite, stored map[string][]*runlog.Record) Provenance {
	p := Provenance{Log: file.Path}
	origin, header := file.Path, file.Header
	if header != nil && settings.Replays(logged) && runlog.Command(file.Path) != "" {
		p.Replayed = true
		origin = header.Options.Replay
		if origin == "" && settings.Replays(s) {
			origin, _ = provider.ReplayFile(s) // without it, the samples identify themselves
		}
		header, _ = runlog.ReadHeader(origin)
	}
	if header != nil && !slices.ContainsFunc(header.Suites, settings.Replays) {
		p.Started = header.Started
		p.Run = runID(header.Started)
		return p
	}
	sum := sha256.New()
	if !hashFile(sum, origin) {
		_ = json.NewEncoder(sum).Encode(stored) // records always encode
	}
	p.Run = fmt.Sprintf("%x", sum.Sum(nil)[:6])
	return p
}

// hashFile adds a file, and the #NAME after its path, to a hash. It reports whether it could.
func hashFile(sum hash.Hash, path string) bool {
	name, choice := runlog.SplitChoice(path)
	if !isRegular(name) {
		return false
	}
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	_, err = io.Copy(sum, io.MultiReader(file, strings.NewReader(choice)))
	return err == nil
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// ApprovalLogs finds the logs that approvals were made of. The zero value is ready for use.
type ApprovalLogs struct {
	// byRun holds the paths of the logs in [runlog.Folder], once they are listed.
	byRun map[string]string
}

// Of returns the files that may hold the approval's runs, the first run's first.
func (l *ApprovalLogs) Of(approval *golden.Approval) (paths []string) {
	if l.byRun == nil {
		l.byRun = map[string]string{}
		for _, log := range runlog.Newest(runlog.Folder) {
			l.byRun[runID(log.Started)] = log.Path
		}
	}
	for i, run := range approval.Runs {
		path := l.byRun[run]
		if path == "" && i == 0 {
			path = filepath.FromSlash(approval.Log)
		}
		if file, _ := runlog.SplitChoice(path); isRegular(file) {
			paths = append(paths, path)
		}
	}
	return paths
}

// ApproveCommand returns the command that approves the suite, on its named target if it has one.
func ApproveCommand(s *suite.Suite) string {
	command := "driftstat approve " + shellescape.Quote(s.Path)
	if s.TargetName != "" {
		command += " --target " + shellescape.Quote(s.TargetName)
	}
	return command
}

// Renewal says how to renew an approval that no longer applies, keeping all the samples that can be kept.
func (l *ApprovalLogs) Renewal(s *suite.Suite, c *suite.Case, approval *golden.Approval) string {
	command := ApproveCommand(s)
	if PromptChanged(c, approval) {
		return fmt.Sprintf("its prompt changed too, so approve it on new samples: %s --filter NAME "+
			"(add --from %s to take a good eval's, with no model call)", command, runlog.Latest)
	}
	if len(l.Of(approval)) > 0 {
		return fmt.Sprintf("renew it from its own samples, with no model call: %s --from %s", command, FromApproved)
	}
	return fmt.Sprintf("its log is not here, so renew it from a good eval, with no model call but fewer samples: "+
		"%s --filter NAME --from %s (or leave out --from to draw new ones)", command, runlog.Latest)
}
