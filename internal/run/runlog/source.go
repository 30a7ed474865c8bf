package runlog

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/input/textfile"
	"github.com/driftstat/driftstat/internal/run/runlog/importer"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/result"
)

// maxPiped bounds input that can be read only once, and so is held in memory.
const maxPiped = 256 << 20

// A Source is a validated file of stored samples, which can be streamed any
// number of times. Each sample comes once, with its latest score.
type Source struct {
	Path string
	// Header is nil for a sample file. Another tool's file is given that of a replay.
	Header *Header
	// Cases are those with a sample, in order of appearance.
	Cases []*Case
	// Conclusion is nil unless the file is a log that ends with one.
	Conclusion []Concluded
	// Drift is the conclusion's finding on the wording, or nil.
	Drift *result.Drift

	// file is Path without a #NAME. held, if not nil, is read in its place: what
	// came through a pipe, or the log that was made of imported results.
	file     string
	held     []byte
	imported *importer.Results
	byName   map[caseKey]*Case
	// scores names those that the samples bring. scoresAlone is set by [Source.TakeScoresAlone].
	scores      []string
	scoresAlone bool
	// lastLine is where validation ended, as the file may still be growing.
	lastLine int
	// ignored holds the header, amendments and conclusions, and the lines that repeat a
	// sample or whose error a later draw made good. lastScore locates the last
	// score of a sample that had a faulty one.
	ignored   map[int]bool
	lastScore map[Key]int
	// redrawn holds those of the ignored lines that are errors.
	redrawn             map[int]bool
	duplicates          int
	tornLine, tornBytes int
}

// A Case describes the stored samples of one case.
type Case struct {
	Suite int
	Name  string
	// Unjudged counts its outputs that a sample file gives without a verdict.
	Unjudged int
	// entries has the samples, unless they are the first unbroken ones.
	entries  []entry
	unbroken int
	// scores names those that its samples bring.
	scores []string
	// origins holds the first two different models or suites that its samples name.
	origins []string
}

type caseKey struct {
	suite int
	name  string
}

func newSource(path string) *Source {
	return &Source{
		Path: path, file: path, byName: map[caseKey]*Case{},
		ignored: map[int]bool{}, redrawn: map[int]bool{}, lastScore: map[Key]int{},
	}
}

// Open reads a run log, a sample file or another tool's results through once,
// and refuses any damage but a torn last line.
func Open(path string) (*Source, error) {
	file, choice := SplitChoice(path)
	s := newSource(path)
	s.file = file
	if err := s.holdIfPiped(); err != nil {
		return nil, err
	}
	if err := s.importIfForeign(choice); err != nil {
		return nil, err
	}
	if err := s.validate(); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Source) validate() error {
	if err := s.eachLine(s.index); err != nil {
		return err
	}
	if s.Header == nil && len(s.Cases) == 0 {
		return fmt.Errorf("%s holds no samples; check the path, or delete it and start the run again", s.Path)
	}
	for _, c := range s.Cases {
		if err := s.settleRepeats(c); err != nil {
			return err
		}
	}
	if s.imported != nil {
		s.countUnjudged()
	}
	return nil
}

// Command returns the command that wrote the log at path, or "" if it cannot
// tell without using the input up.
func Command(path string) string {
	if header, _ := ReadHeader(path); header != nil {
		return header.Command
	}
	return ""
}

func (s *Source) holdIfPiped() error {
	file, err := textfile.Open(s.file)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err != nil || info.Mode().IsRegular() {
		return err
	}
	s.held, err = io.ReadAll(io.LimitReader(file, maxPiped+1))
	if len(s.held) > maxPiped {
		return fmt.Errorf("%s: more than the limit of %d MiB came through a pipe; save it to a file",
			s.Path, maxPiped>>20)
	}
	return err
}

func (s *Source) eachLine(visit func(line) error) error {
	if s.held != nil {
		return eachLine(s.Path, bytes.NewReader(s.held), visit)
	}
	file, err := textfile.Open(s.file)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return eachLine(s.Path, file, visit)
}

func (s *Source) index(l line) (err error) {
	if s.lastLine == 0 {
		if l.unended > 0 && isTornHeader(l.text) {
			return fmt.Errorf("%s was cut short before its run began, so it holds no samples; "+
				"start the run again, with --out if it is to have that name", s.Path)
		}
		s.Header, err = parseHeader(l)
		if err != nil || s.Header != nil {
			s.lastLine = l.Line
			s.ignored[l.Line] = true
			return err
		}
	} else if l.unended > 0 && !json.Valid(l.text) {
		s.tornLine, s.tornBytes = l.Line, l.unended
		return nil
	}
	s.lastLine = l.Line
	parsed, err := s.parse(l)
	if err != nil {
		return err
	}
	if parsed.Amend != nil {
		parsed.Amend.ApplyTo(s.Header)
		s.ignored[l.Line] = true
		return nil
	}
	s.Conclusion, s.Drift = parsed.Conclusion, parsed.Drift
	if s.Conclusion != nil {
		s.ignored[l.Line] = true
		return nil
	}
	for _, score := range parsed.Scores {
		if _, faulty := s.lastScore[score.Key]; faulty || score.ScoreError != "" {
			s.lastScore[score.Key] = l.Line
		}
	}
	if parsed.Scores != nil {
		return nil
	}
	if parsed.ScoreError != "" {
		s.lastScore[parsed.Key] = l.Line
	}
	if err := s.addEntry(l, &parsed.Record); err != nil {
		return err
	}
	s.byName[caseKey{parsed.Suite, parsed.Case}].noteOrigin(parsed.origin)
	return nil
}

func (s *Source) parse(l line) (*logLine, error) {
	if s.Header != nil {
		return parseLogLine(l)
	}
	return parseSample(l)
}

// Warnings reports what reading passed over.
func (s *Source) Warnings() (warnings []warn.Warning) {
	if s.imported != nil {
		warnings = slices.Clone(s.imported.Warnings)
	}
	if s.tornLine > 0 {
		warnings = append(warnings, warn.New(warn.TornLine,
			"%s:%d: the last line is cut short and was left out; resume the run, or copy the file again",
			s.Path, s.tornLine))
	}
	if s.duplicates > 0 {
		warnings = append(warnings, warn.New(warn.Duplicates,
			`%s: %s left out for repeating an earlier one; `+
				`if they are separate draws, give each its own "sample" number`,
			s.Path, text.Count(s.duplicates, "line")))
	}
	for _, c := range s.Cases {
		if len(c.origins) > 1 {
			warnings = append(warnings, warn.About(c.Name, warn.MixedSamples,
				"%s pools samples of more than one model or suite (%s); give each its own file, and compare those",
				s.Path, strings.Join(c.origins, "; ")))
		}
	}
	return warnings
}
