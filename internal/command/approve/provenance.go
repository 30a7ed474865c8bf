package approve

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/driftstat/driftstat/internal/provider"
	"github.com/driftstat/driftstat/internal/run/approval"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
)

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
		p.Run = approval.RunID(header.Started)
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
