package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

const (
	historyCases  = 100
	historyRounds = 3
	// drawnNights are really run. A longer history repeats them under other dates.
	drawnNights = 10
	year        = 365
)

// raceHistories has each build follow a year of its own logs, and this tree the others' and ten years too.
func raceHistories(ctx context.Context, b *bench) error {
	own := b.builds[0]
	var jobs []job
	for _, d := range b.builds {
		nights, err := b.drawNights(ctx, d)
		if err != nil {
			return err
		}
		folder, err := b.repeatNights(nights, year)
		if err != nil {
			return err
		}
		if d != own {
			jobs = append(jobs, job{own.name + ", on the logs of " + d.name, []string{own.path, "history", folder}})
		} else {
			decade, err := b.repeatNights(nights, 10*year)
			if err != nil {
				return err
			}
			jobs = append(jobs, job{own.name + ", ten years", []string{own.path, "history", decade}})
		}
		jobs = append(jobs, job{d.name, []string{d.path, "history", folder}})
	}
	b.printf("history over %d nights of %d approved cases; medians of %d\n\n", year, historyCases, historyRounds)
	return b.raceJobs(ctx, historyRounds, jobs)
}

// drawNights approves a suite, evaluates it several times, and returns those logs.
func (b *bench) drawNights(ctx context.Context, d build) (logs [][]byte, err error) {
	m := startModel(work{}, 50)
	defer m.Close()
	dir, err := os.MkdirTemp(b.dir, "")
	if err != nil {
		return nil, err
	}
	if err := writeSuite(dir, historyCases); err != nil {
		return nil, err
	}
	if _, err := measure(ctx, dir, m.settings(), d.path, "approve", suiteName); err != nil {
		return nil, err
	}
	for night := range drawnNights {
		name := fmt.Sprint(night, ".jsonl")
		if _, err := measureVerdict(ctx, dir, m.settings(), d.path, "eval", suiteName, "--out", name); err != nil {
			return nil, err
		}
		log, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		logs = append(logs, log)
	}
	return logs, nil
}

var startDay = regexp.MustCompile(`"started":"(\d{4}-\d\d-\d\d)`)

// repeatNights returns a new folder with a log for each of so many days.
func (b *bench) repeatNights(logs [][]byte, days int) (string, error) {
	folder, err := os.MkdirTemp(b.dir, "")
	for i := 0; err == nil && i < days; i++ {
		log := logs[i%len(logs)]
		day := time.Now().AddDate(0, 0, i-days).Format(time.DateOnly)
		copy(startDay.FindSubmatch(log)[1], day)
		err = os.WriteFile(filepath.Join(folder, day+".jsonl"), log, 0o666)
	}
	return folder, err
}
