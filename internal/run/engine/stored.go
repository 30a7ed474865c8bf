package engine

import (
	"context"

	"github.com/driftstat/driftstat/internal/run/runlog"
)

// A treatment is what is done with a stored record.
type treatment int

const (
	passOver treatment = iota
	takeAsScored
	scoreAgain
	// drawAgain is for an error that this run is to replace.
	drawAgain
)

// A storedSource streams the samples of a file.
type storedSource struct {
	file *runlog.Source
	// route says what to do with a record, and sets its Suite to the run's index for it.
	route func(*runlog.Record) treatment
	// keep, if set, logs each batch that was scored again before it is counted.
	keep func([]*runlog.Record) error
	// replays says that the samples start a run of their own, which leaves their past behind.
	replays bool
}

func (s storedSource) feed(ctx context.Context, p *pipeline) error {
	var read, total int64
	for _, c := range s.file.Cases {
		_, records := c.First(0)
		total += int64(records)
	}
	var batch []*runlog.Record
	flush := func() error {
		if len(batch) == 0 {
			return nil
		}
		err := s.scoreAndCount(ctx, p, batch)
		batch = batch[:0]
		p.options.Report("scoring", read, total)
		return err
	}
	visit := func(record *runlog.Record) error {
		read++
		switch s.route(record) {
		case takeAsScored:
			p.run.take(record)
		case drawAgain:
			p.run.caseOf(record).replace(record)
		case scoreAgain:
			batch = append(batch, record)
		}
		if len(batch) == batchSize {
			return flush()
		}
		return context.Cause(ctx)
	}
	redrawn := func(record *runlog.Record) error {
		if !s.replays && s.route(record) != passOver {
			p.run.caseOf(record).replace(record)
		}
		return nil
	}
	if err := s.file.EachWithRedrawn(visit, redrawn); err != nil {
		return err
	}
	return flush()
}

func (s storedSource) scoreAndCount(ctx context.Context, p *pipeline, batch []*runlog.Record) error {
	if err := p.score(ctx, batch); err != nil {
		return err
	}
	if s.keep != nil {
		if err := s.keep(batch); err != nil {
			return err
		}
	}
	for _, record := range batch {
		p.run.take(record)
	}
	return nil
}

// EachCounted streams again the samples that the run counted, errors among
// them, for work that needs more than the cases keep. file is what the run was
// loaded from, or its own log. The scores are the stored ones.
func (r *Run) EachCounted(ctx context.Context, file *runlog.Source, visit func(*CaseRun, *runlog.Record)) error {
	suites := map[int]*SuiteRun{}
	for i, s := range r.Suites {
		if r.Rescored && !r.Header.HasSides() {
			i, _ = SuiteIn(file, s.Suite) // Load has found it before
		}
		suites[i] = s
	}
	return file.Each(func(record *runlog.Record) error {
		if s := suites[record.Suite]; s != nil {
			if c := s.find(record.Case); c != nil && c.counted(record.Sample) {
				visit(c, record)
			}
		}
		return context.Cause(ctx)
	})
}
