package promptfoo

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/run/runlog/importer"
)

// Extra stands for the draw of a row that nobody asked for, which a config that runs whole gives.
const Extra = -1

// A wanted asks for a step once for each of Draws.
type wanted struct {
	step
	Draws []int `json:"draws"`
}

// Whole returns the number of calls that each start makes, if the config must run whole. It then gives
// at most one sample of each case. It is 0 for a config of which any cases can be drawn, any number of times.
func (c *Config) Whole() int { return c.whole }

// Draw starts promptfoo once, for a sample of each of the cases, which may repeat. It calls arrive with the place
// of each as its row comes in. A case's places are given out as its calls start, so they do not depend on the
// replies. A place may get no row, but Draw fails if none does. concurrency, unless 0, replaces the config's.
func (c *Config) Draw(
	ctx context.Context, cases []Case, concurrency int, arrive func(draw int, sample importer.Sample) error,
) error {
	o := order{Whole: c.whole > 0, Wanted: c.wanted(cases)}
	if concurrency > 0 {
		o.flags = []string{"--max-concurrency", strconv.Itoa(concurrency)}
	}
	started, arrived := make([]bool, len(cases)), make([]bool, len(cases))
	var begun, answered int
	var finished bool
	var trouble string
	printed, err := c.start(ctx, o, func(e event) error {
		finished = finished || e.Finished
		trouble = cmp.Or(trouble, c.secrets.Text(e.Unsent))
		if e.Started != nil {
			started[*e.Started] = true
			begun++
		}
		if e.Row == nil {
			return nil
		}
		sample, err := c.sampleOf(e.Row)
		if err != nil {
			return err
		}
		if e.Draw == nil {
			return arrive(Extra, sample)
		}
		trouble = cmp.Or(trouble, sample.Error)
		if sample.Error == "" {
			answered++
		}
		arrived[*e.Draw] = true
		return arrive(*e.Draw, sample)
	})
	switch {
	case err != nil:
		return err
	case !finished && trouble == "":
		return fault.New(fault.Fatal, "%s: promptfoo stopped early:\n%s", c.path, printed)
	case !finished || answered == 0 && begun < len(cases):
		return fault.New(fault.Fatal, "%s: promptfoo did not run all its tests: %s", c.path,
			cmp.Or(trouble, "they are not those that it listed; keep the config as it is while it is sampled, "+
				"and generate the same tests each time"))
	}
	for draw := range cases {
		// promptfoo shows the hooks no row of a call that it gave up on.
		if started[draw] && !arrived[draw] {
			err = cmp.Or(err, arrive(draw, importer.Sample{Error: "promptfoo gave up on the call, as after a timeout"}))
		}
	}
	return err
}

func (c *Config) wanted(cases []Case) (all []wanted) {
	places := map[Case]int{}
	for draw, named := range cases {
		if _, seen := places[named]; !seen {
			places[named] = len(all)
			all = append(all, wanted{step: c.steps[named]})
		}
		all[places[named]].Draws = append(all[places[named]].Draws, draw)
	}
	return all
}

// sampleOf reads a row, and masks the secrets of the environment in it.
func (c *Config) sampleOf(row []byte) (importer.Sample, error) {
	sample, err := importer.ReadPromptfooRow(row)
	if err != nil {
		return sample, fmt.Errorf("%s: %w", c.path, err)
	}
	sample.Error = c.secrets.Text(sample.Error)
	for i, f := range sample.Failed {
		sample.Failed[i] = importer.Failure{Check: c.secrets.Output(f.Check), Detail: c.secrets.Output(f.Detail)}
	}
	if sample.Reply != nil {
		sample.Reply.Output = c.secrets.Output(sample.Reply.Output)
	}
	return sample, nil
}
