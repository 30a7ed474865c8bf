package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/warn"
	"github.com/driftstat/driftstat/result"
)

// A shardLog is one shard's log, judged alone.
type shardLog struct {
	*Run
	source       *runlog.Source
	index, count int
}

// Merge joins the logs of shards in a new log, and returns its run. If cases
// lack samples it returns the run too, with an error that names their shards.
func Merge(ctx context.Context, command Command, options settings.Options, paths []string) (*Run, error) {
	// Only Strict may differ from how the shards were run.
	options = settings.Options{Strict: options.Strict, Log: options.Log, Progress: options.Progress}
	logs, err := openShards(ctx, options, paths)
	if err != nil {
		return nil, err
	}
	header := *logs[0].source.Header
	header.Options.Shard = ""
	header.Shards = logs[0].count
	for _, l := range logs {
		header.Options = header.Options.With(l.Header.Options)
	}
	path := cmp.Or(options.Log, runlog.NewPath(&header))

	logs, warnings := dropRepeats(logs)
	for _, l := range logs[1:] {
		header.Options.Against = cmp.Or(header.Options.Against, l.Header.Options.Against)
		header.Against = append(slices.Clip(header.Against), l.Header.Against...)
	}
	if err := joinShards(ctx, path, &header, logs); err != nil {
		return nil, err
	}
	merged, err := Conclude(ctx, command, options, path, warnings...)
	if err != nil {
		return nil, err
	}
	return merged, gaps(&header, logs)
}

// openShards returns the logs in the order in which they were started.
func openShards(ctx context.Context, options settings.Options, paths []string) ([]shardLog, error) {
	if len(paths) == 0 {
		return nil, errors.New("no log was given; name those of all the shards")
	}
	logs := make([]shardLog, len(paths))
	for i, path := range paths {
		source, err := runlog.Open(path)
		if err != nil {
			return nil, err
		}
		if source.Header == nil || source.Header.Options.Shard == "" {
			return nil, fmt.Errorf("%s is not the log of a shard; "+
				"merge takes those written with --shard I/N", path)
		}
		l := &logs[i]
		l.source = source
		l.index, l.count, err = ParseShard(source.Header.Options.Shard)
		if err != nil {
			return nil, fmt.Errorf("%s: the log's header is damaged: %w", path, err)
		}
		if found := logs[0].differences(*l); len(found) > 0 {
			return nil, fmt.Errorf("%s and %s are shards of different runs:\n  %s\n"+
				"run every shard with the same suites and flags",
				paths[0], path, strings.Join(found[:min(5, len(found))], "\n  "))
		}
		l.Run, err = Read(ctx, options, source)
		if err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(logs, func(a, b shardLog) int { return a.Header.Started.Compare(b.Header.Started) })
	return logs, nil
}

func (l shardLog) differences(other shardLog) []string {
	type outline struct {
		Command string   `json:"the command"`
		Shards  int      `json:"the number of shards"`
		Suites  []string `json:"the list of suites"`
	}
	outlineOf := func(l shardLog) outline {
		o := outline{Command: l.source.Header.Command, Shards: l.count}
		for _, s := range l.source.Header.Suites {
			o.Suites = append(o.Suites, s.Name)
		}
		return o
	}
	found := differences(outlineOf(l), outlineOf(other))
	if len(found) > 0 {
		return found
	}
	a, b := l.source.Header, other.source.Header
	found = differences(a.Options, b.Options, "shard", "strict", "against")
	for i := range a.Suites {
		found = append(found, SuiteChanges(a.Suites[i], b.Suites[i])...)
	}
	if !slices.EqualFunc(a.Approvals, b.Approvals, sameApprovals) {
		found = append(found, "the approvals differ")
	}
	return found
}

// failed reports whether a case of the shard failed.
func (l shardLog) failed() bool { return l.has(result.Fail) }

// settled reports whether the shard measured all its cases.
func (l shardLog) settled() bool { return !l.Unfinished() && !l.has(result.Error) }

func (l shardLog) has(verdict result.Verdict) bool {
	return slices.ContainsFunc(l.scheduled, func(c *CaseRun) bool { return c.Verdict() == verdict })
}

// dropRepeats keeps one log of each shard: one that failed, so that no other
// log of it can hide a failure, or else the first that is settled, or else the last.
func dropRepeats(logs []shardLog) (kept []shardLog, warnings []warn.Warning) {
	slices.SortStableFunc(logs, func(a, b shardLog) int { return a.index - b.index })
	for len(logs) > 0 {
		n := 1
		for n < len(logs) && logs[n].index == logs[0].index {
			n++
		}
		chosen := logs[n-1]
		if i := slices.IndexFunc(logs[:n], shardLog.failed); i >= 0 {
			chosen = logs[i]
		} else if i := slices.IndexFunc(logs[:n], shardLog.settled); i >= 0 {
			chosen = logs[i]
		}
		if n > 1 {
			warnings = append(warnings, warn.New(warn.Duplicates,
				"shard %s was given %d times, and only %s is counted; leave the others out",
				chosen.Header.Options.Shard, n, chosen.Path))
		}
		kept = append(kept, chosen)
		warnings = append(warnings, chosen.source.Warnings()...)
		logs = logs[n:]
	}
	return kept, warnings
}

func joinShards(ctx context.Context, path string, header *runlog.Header, logs []shardLog) error {
	out, err := runlog.Create(path, header)
	if err != nil {
		return err
	}
	for i := 0; i < len(logs) && err == nil; i++ {
		copyRecord := func(record *runlog.Record) error {
			if logs[i].caseOf(record) == nil {
				return nil
			}
			return cmp.Or(out.Append(record), context.Cause(ctx))
		}
		err = logs[i].source.EachWithRedrawn(copyRecord, copyRecord)
	}
	if err = cmp.Or(err, out.Close()); err != nil {
		if info, statErr := os.Stat(path); statErr == nil && info.Mode().IsRegular() {
			_ = os.Remove(path)
		}
	}
	return err
}

// gaps names the shards that are missing or unfinished. One that was dealt no case is not missed.
func gaps(header *runlog.Header, logs []shardLog) error {
	var faults []error
	given := map[int]bool{}
	for _, l := range logs {
		given[l.index] = true
		if l.Unfinished() {
			faults = append(faults, fmt.Errorf("shard %s is unfinished (%s)", l.Header.Options.Shard, l.Path))
		}
	}
	var missing []string
	count := logs[0].count
	for index := 1; index <= min(count, len(Deal(header.Suites, count))); index++ {
		if !given[index] {
			missing = append(missing, fmt.Sprintf("%d/%d", index, count))
		}
	}
	if len(missing) == 1 {
		faults = append(faults, fmt.Errorf("shard %s is missing", missing[0]))
	} else if len(missing) > 1 {
		faults = append(faults, fmt.Errorf("shards %s are missing", text.Some(missing, 20)))
	}
	return errors.Join(faults...)
}

func sameApprovals(a, b map[string]*golden.Approval) bool {
	return maps.EqualFunc(a, b, func(a, b *golden.Approval) bool {
		return a.Count() == b.Count() && a.Digest == b.Digest && slices.Equal(a.Runs, b.Runs)
	})
}
