package main

import (
	"context"
	"fmt"
	"os"
	"time"
)

const (
	engineRounds = 9
	startRounds  = 21
)

// raceEngines compares the builds with a bare loop and with the peers.
func raceEngines(ctx context.Context, b *bench) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	contenders := []contender{{"bare loop", engineRounds, func(_, url string, w work) ([]string, error) {
		return []string{self, bareLoopCommand, url, fmt.Sprint(w.cases), fmt.Sprint(w.samples)}, nil
	}}}
	for _, d := range b.builds {
		contenders = append(contenders, d.contender(engineRounds))
	}
	contenders = append(contenders, enginePeers(ctx, b.options)...)
	for _, w := range []work{
		{cases: 200, samples: 50},
		{cases: 200, samples: 50, long: true},
		{cases: 100, samples: 50, delay: 50 * time.Millisecond},
	} {
		if err := b.race(ctx, contenders, w); err != nil {
			return err
		}
	}
	b.printf("--version; medians of %d\n\ntool\tCPU ms\twall ms\n", startRounds)
	starts, err := b.takeTurns(ctx, startRounds, b.eachBuild("--version"))
	for i, used := range starts {
		b.printf("%s\t%.0f\t%.0f\n", b.builds[i].name, 1000*used.cpu, 1000*used.wall)
	}
	b.printf("\n")
	return err
}

// race lets the contenders take turns, so that a slow spell of the machine falls on all of them.
func (b *bench) race(ctx context.Context, contenders []contender, w work) error {
	rounds := make([][]usage, len(contenders))
	for round := range engineRounds {
		for i, c := range contenders {
			if round >= c.rounds {
				continue
			}
			used, _, err := b.attempt(ctx, c, w)
			if err != nil {
				return err
			}
			rounds[i] = append(rounds[i], used)
		}
	}
	replies := "replies"
	if w.long {
		replies = "replies of 2 kB"
	}
	b.printf("%d samples, %s in %v, %d at a time; medians\n\n", w.calls(), replies, w.delay, concurrency)
	b.printf("tool\trounds\tCPU s\t× bare\twall s\t× bare\tpeak MB\n")
	bare := median(rounds[0])
	for i, c := range contenders {
		used := median(rounds[i])
		b.printf("%s\t%d\t%.2f\t%.2f\t%.2f\t%.2f\t%.0f\n",
			c.name, c.rounds, used.cpu, used.cpu/bare.cpu, used.wall, used.wall/bare.wall, used.megabytes)
	}
	b.printf("\n")
	return nil
}
