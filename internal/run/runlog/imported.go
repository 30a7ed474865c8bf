package runlog

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/input/textfile"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/internal/run/runlog/importer"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/text"
)

// SplitChoice splits FILE#NAME, which takes one provider or scorer of another
// tool's file. A file that has the whole name wins.
func SplitChoice(path string) (file, choice string) {
	if _, err := os.Stat(path); err == nil {
		return path, ""
	}
	for i, c := range path {
		if c != '#' {
			continue
		}
		if info, err := os.Stat(path[:i]); err == nil && !info.IsDir() {
			return path[:i], path[i+1:]
		}
	}
	return path, ""
}

// IsForeign reports whether path is a regular file of another tool's results, which must not be added to.
func IsForeign(path string) bool {
	s := newSource(path)
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && s.importIfForeign("") == nil && s.imported != nil
}

// importIfForeign makes the source a log of another tool's results, if its file holds those.
func (s *Source) importIfForeign(choice string) error {
	var content io.ReaderAt = bytes.NewReader(s.held)
	size := int64(len(s.held))
	if s.held == nil {
		file, err := textfile.Open(s.file)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		info, err := file.Stat()
		if err != nil {
			return err
		}
		content, size = file, info.Size()
	}
	results, err := importer.Read(s.file, content, size, choice)
	switch {
	case err != nil:
		return err
	case results != nil:
		return s.adopt(results)
	case choice != "":
		return fmt.Errorf("%s has no provider or scorer to choose; leave out #%s", s.file, choice)
	}
	return nil
}

// adopt writes the results as the log of a replay, with a suite for each column.
// A sheet of outputs stays a sample file, without a header.
func (s *Source) adopt(results *importer.Results) error {
	s.imported = results
	if results.SampleFile != nil {
		s.held = results.SampleFile
		return nil
	}
	header := &Header{Format: Format, Command: Eval}
	for _, column := range results.Columns {
		header.Suites = append(header.Suites, suiteOf(column))
		header.Tests += len(header.Suites[len(header.Suites)-1].Cases)
	}
	header.SetRules(header.storedRule)
	var log bytes.Buffer
	encoder := json.NewEncoder(&log)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(header); err != nil {
		return err
	}
	for i, column := range results.Columns {
		for _, sample := range column.Samples {
			record := Imported(Key{i, sample.Case, sample.Index}, sample)
			record.Grade.noteSpend(sample)
			if err := encoder.Encode(record); err != nil {
				return err
			}
		}
	}
	s.held = log.Bytes()
	return nil
}

// storedRule holds samples that come with no rule to their case's minimum.
func (h *Header) storedRule(suiteIndex, caseIndex int) plan.Rule {
	c := h.Suites[suiteIndex].Cases[caseIndex]
	rule := plan.Held(plan.Reference{MinRate: c.MinPassRate}, h.Tests)
	rule.MaxErrorRate = c.MaxErrorRate
	return rule.AsStored(plan.Stopping{}, c.Samples)
}

// IsLog reports whether the file is a run log, which has rules of its own.
func (s *Source) IsLog() bool { return s.Header != nil && s.imported == nil }

// Described returns the header, or for a sample file that of a replay with default settings.
func (s *Source) Described() *Header {
	if s.Header != nil {
		return s.Header
	}
	name := filepath.Base(s.Path)
	only := &suite.Suite{Name: strings.TrimSuffix(name, filepath.Ext(name)), Target: suite.Service{Provider: "replay"}}
	for _, c := range s.Cases {
		only.Cases = append(only.Cases, &suite.Case{Name: c.Name, Settings: suite.Defaults()})
	}
	h := &Header{Command: Eval, Tests: len(only.Cases), Suites: []*suite.Suite{only}}
	h.SetRules(h.storedRule)
	return h
}

func suiteOf(column *importer.Column) *suite.Suite {
	s := &suite.Suite{Name: column.Name, Target: suite.Service{Provider: "replay", Model: column.Model}}
	s.Measures.LowerIsBetter = column.LowerIsBetter
	byName := map[string]*suite.Case{}
	for _, sample := range column.Samples {
		if byName[sample.Case] == nil {
			c := &suite.Case{Name: sample.Case, Settings: suite.Defaults()}
			c.Samples = 0
			byName[c.Name] = c
			s.Cases = append(s.Cases, c)
		}
		byName[sample.Case].Samples++
	}
	return s
}

// countUnjudged notes the imported outputs that lack a verdict, which a log of our own would be about to get.
func (s *Source) countUnjudged() {
	if s.imported.SampleFile != nil {
		return // indexing has counted them
	}
	unjudged := map[caseKey]int{}
	for i, column := range s.imported.Columns {
		for _, sample := range column.Samples {
			if sample.Pass == nil && sample.Error == "" {
				unjudged[caseKey{i, sample.Case}]++
			}
		}
	}
	for _, c := range s.Cases {
		c.Unjudged = unjudged[caseKey{c.Suite, c.Name}]
	}
}

// Providers names those of another tool's file that has several; otherwise it is nil.
func (s *Source) Providers() (names []string) {
	if s.imported == nil || len(s.imported.Columns) < 2 {
		return nil
	}
	for _, column := range s.imported.Columns {
		names = append(names, column.Name)
	}
	return names
}

// Split returns a source for each of the Providers.
func (s *Source) Split() (sources []*Source, err error) {
	for i, name := range s.Providers() {
		one := newSource(s.Path + "#" + name)
		results := &importer.Results{Columns: s.imported.Columns[i : i+1], Warnings: s.imported.Warnings}
		if err := one.adopt(results); err != nil {
			return nil, err
		}
		if err := one.validate(); err != nil {
			return nil, err
		}
		sources = append(sources, one)
	}
	return sources, nil
}

// Of returns the samples of the named provider, if the file has several.
func (s *Source) Of(provider string) (*Source, error) {
	place := slices.Index(s.Providers(), provider)
	if place < 0 {
		return s, s.RefuseSeveralProviders()
	}
	sources, err := s.Split()
	if err != nil {
		return nil, err
	}
	return sources[place], nil
}

// RefuseSeveralProviders is for a use that needs the samples of one.
func (s *Source) RefuseSeveralProviders() error {
	if names := s.Providers(); names != nil {
		return fmt.Errorf("%s holds %d providers (%s); choose one by adding its name, as in %q",
			s.Path, len(names), text.Some(names, 10), s.Path+"#"+names[0])
	}
	return nil
}

// NeedsChecks reports whether the source has outputs that only a suite can judge.
func (s *Source) NeedsChecks() bool {
	isCalibration := s.Header != nil && s.Header.Command == Calibrate
	return isCalibration || slices.ContainsFunc(s.Cases, func(c *Case) bool { return c.Unjudged > 0 })
}
