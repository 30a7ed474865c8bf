package approve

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

	"github.com/driftstat/driftstat/internal/provider"
	"github.com/driftstat/driftstat/internal/run/approval"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
)

// A provenance says where samples came from.
type provenance struct {
	// log is the file that holds them.
	log string
	// run identifies them, alike in a copy and in a replay.
	run string
	// started is when they were drawn, or zero if no log says.
	started time.Time
	// replayed says that the file is the log of a replay.
	replayed bool
}

// provenanceOf traces the stored samples of a logged suite, which is now s.
func provenanceOf(file *runlog.Source, logged, s *suite.Suite) (provenance, error) {
	p := provenance{log: file.Path}
	if file.Header != nil && settings.Replays(logged) && runlog.Command(file.Path) != "" {
		p = provenanceOfReplay(file.Path, file.Header, s)
	} else {
		p.identify(file.Path, file.Header)
	}
	if p.run != "" {
		return p, nil
	}
	// Without their file, the samples identify themselves.
	sum := sha256.New()
	err := file.Each(func(r *runlog.Record) error { return json.NewEncoder(sum).Encode(r) })
	p.run = fmt.Sprintf("%.6x", sum.Sum(nil))
	return p, err
}

// provenanceOfReplay traces the samples in the log of a replay to their recording. Its run is "" if that is gone.
func provenanceOfReplay(log string, header *runlog.Header, s *suite.Suite) provenance {
	p := provenance{log: log, replayed: true}
	recording := recordingOf(header, s)
	recorded, _ := runlog.ReadHeader(recording)
	p.identify(recording, recorded)
	return p
}

// recordingOf returns the file that a run of the suite replayed, or "" if that is not known.
func recordingOf(header *runlog.Header, s *suite.Suite) string {
	if header.Options.Replay != "" || !settings.Replays(s) {
		return header.Options.Replay
	}
	path, _ := provider.ReplayFile(s)
	return path
}

// identify takes the time of a live run's log, and the content of any other file. header may be nil.
func (p *provenance) identify(path string, header *runlog.Header) {
	if header != nil && !slices.ContainsFunc(header.Suites, settings.Replays) {
		p.started = header.Started
		p.run = approval.RunID(header.Started)
	} else if sum := sha256.New(); hashFile(sum, path) {
		p.run = fmt.Sprintf("%.6x", sum.Sum(nil))
	}
}

// hashFile adds a file, and the #NAME after its path, to a hash. It reports whether it could.
func hashFile(sum hash.Hash, path string) bool {
	name, choice := runlog.SplitChoice(path)
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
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

// portablePath returns a path as a committed file may hold it: below the working folder, or else "".
func portablePath(path string) string {
	if folder, err := os.Getwd(); err == nil && filepath.IsAbs(path) {
		path, _ = filepath.Rel(folder, path)
	}
	if !filepath.IsLocal(path) {
		return ""
	}
	return filepath.ToSlash(filepath.Clean(path))
}
