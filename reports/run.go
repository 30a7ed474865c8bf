package reports

import (
	"strings"

	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
)

const (
	timeLayout = "2006-01-02 15:04 UTC"
	logLabel   = "log"
)

// A fact is one thing that tells a run from others, such as "commit" and its hash.
type fact struct{ Label, Value string }

func (f fact) String() string { return f.Label + " " + f.Value }

// runFacts says when a run was made, of what, and where it is kept. It leaves out what is unknown.
func runFacts(run result.Run, log string) []fact {
	facts := []fact{
		{"started", when(!run.Started.IsZero(), run.Started.UTC().Format(timeLayout))},
		{"suite", text.Some(run.Suites, 3)},
		{"served model", text.Some(run.ServedModels, 3)},
		{"commit", shortCommit(run.Commit)},
		{"only", selection(run)},
		{logLabel, log},
	}
	return where(facts, func(f fact) bool { return f.Value != "" })
}

func shortCommit(hash string) string { return hash[:min(12, len(hash))] }

// selection gives the flags that chose the run's cases, or "" if it took all.
func selection(run result.Run) string {
	flag := func(name string, values ...string) string {
		return when(!allBlank(values), name+" "+strings.Join(values, ","))
	}
	return joined(" ",
		flag("--filter", run.Filter), flag("--tag", run.Tags...),
		flag("--exclude-tag", run.ExcludeTags...), flag("--shard", run.Shard))
}

// run writes such as "Started 2026-03-03 02:00 UTC; commit 1a2b", with the log on a line of its own.
func (p *page) run(facts []fact) {
	var parts []string
	log := ""
	for _, f := range facts {
		if f.Label == logLabel {
			log = "Log: " + f.Value
		} else {
			parts = append(parts, f.String())
		}
	}
	p.sayAny(phrase.Capitalised(strings.Join(parts, "; ")))
	p.sayAny(log)
}
