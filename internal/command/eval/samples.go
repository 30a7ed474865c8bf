package eval

import (
	"cmp"
	"context"
	"encoding/csv"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/internal/run/engine"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/sampler"
)

// samplesFormat is the version of the columns, which the reader of sheets knows too.
const samplesFormat = "1"

var samplesHeader = []string{
	"case", "sample", "pass", "error", "output", "similarity", "failed", "latency_ms", "cost_usd",
	"model", "suite", "task", "tags", "driftstat_format",
}

// WriteSamples writes a CSV row for each sample that the log's run counted,
// errors among them. Of the options it heeds those that choose cases and samples.
func WriteSamples(ctx context.Context, w io.Writer, options settings.Options, log string) error {
	source, err := runlog.Open(log)
	if err != nil {
		return err
	}
	run, err := engine.Load(ctx, commandOf(source), options, source, nil)
	if err != nil {
		return err
	}
	suiteOf := map[*engine.CaseRun]*suite.Suite{}
	named := map[string]int{}
	for _, s := range run.Suites {
		named[s.Suite.Name]++
		for _, c := range s.Cases {
			suiteOf[c] = s.Suite
		}
	}
	further := furtherMeasures(run)
	header := slices.Clone(samplesHeader)
	for _, name := range further {
		header = append(header, measureHeading(name))
	}
	out := csv.NewWriter(w)
	// The writer keeps its first error, which is returned below.
	_ = out.Write(header)
	err = run.EachCounted(ctx, source, func(c *engine.CaseRun, r *runlog.Record) {
		if r.LeftOut || r.Unscored() {
			return
		}
		s := suiteOf[c]
		name := c.Case.Name
		if named[s.Name] > 1 {
			name = s.Path + "/" + name
		} else if len(run.Suites) > 1 {
			name = s.Name + "/" + name
		}
		_ = out.Write(append(sampleRow(name, s, c.Case, r), measureCells(further, r)...))
	})
	out.Flush()
	return cmp.Or(err, out.Error())
}

// furtherMeasures names the run's measures that samplesHeader has no column for.
func furtherMeasures(run *engine.Run) (names []string) {
	for _, s := range run.Suites {
		for _, c := range s.Cases {
			names = measure.Sorted(append(names, c.Digest.Measures.Names()...))
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return name == measure.Similarity || name == measure.Latency || name == measure.Cost
	})
}

// measureHeading keeps a score's column apart from every other, whatever its name.
func measureHeading(name string) string {
	if measure.BuiltIn(name) {
		return name
	}
	return "scores." + name
}

func measureCells(names []string, r *runlog.Record) []string {
	values := maps.Collect(r.AllMeasures())
	cells := make([]string, len(names))
	for i, name := range names {
		if value, ok := measure.Named(name).In(values); ok && r.Pass != nil {
			cells[i] = number(&value)
		}
	}
	return cells
}

func sampleRow(name string, s *suite.Suite, c *suite.Case, r *runlog.Record) []string {
	var pass, fault string
	if r.Pass != nil {
		pass = strconv.FormatBool(*r.Pass)
	} else {
		fault = cmp.Or(r.Error, r.ScoreError)
	}
	var failed []string
	for _, f := range r.Failed {
		if f.Advisory == "" {
			failed = append(failed, f.Check)
		}
	}
	reply := cmp.Or(r.Reply, &sampler.Reply{})
	return []string{
		asText(name), strconv.Itoa(r.Sample), pass, asText(fault), asText(reply.Output),
		number(r.Similarity), asText(strings.Join(failed, "; ")), number(r.LatencyMS), number(reply.CostUSD),
		asText(cmp.Or(s.Target.Model, reply.Model)), asText(s.Name), asText(c.Task), asText(strings.Join(c.Tags, ", ")),
		samplesFormat,
	}
}

// asText puts a ' before a cell that a spreadsheet would run as a formula. One
// that starts with ' gets another, so that reading can always take the first off.
func asText(cell string) string {
	if strings.IndexAny(cell, "'\t\r") == 0 || strings.IndexAny(strings.TrimSpace(cell), "=+-@＝＋－＠") == 0 {
		return "'" + cell
	}
	return cell
}

func number(x *float64) string {
	if x == nil {
		return ""
	}
	return strconv.FormatFloat(*x, 'f', -1, 64)
}
