package history

import (
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// cusumLimit makes a case that is exactly at a minimum of 0.9 raise a false
// alarm once in 299,000 samples: sixteen years of nights.
const cusumLimit = 9

// datingLevel is strict, as the night on which a fall began is chosen to make the nights before it look good.
const datingLevel = 0.01

// A watch follows one case's samples. It looks for a fall from the watched rate
// to twice its failures, and after an alarm for the way back.
type watch struct {
	// rate is what the case should not fall below. minimum and approved are what it came from.
	rate, minimum float64
	approved      stats.Count
	approvalID    string
	cusum         stats.CUSUM
	// start is the night on which the evidence that is held began.
	start    int
	episodes []episode
}

// An episode is an alarm, and the night on which the rate probably came back.
type episode struct {
	result.Alarm
	end int
}

func (e episode) holds(night int) bool {
	return night >= e.Start && (e.Recovered == nil || night < e.end)
}

func (w *watch) fallen() bool {
	return len(w.episodes) > 0 && w.episodes[len(w.episodes)-1].Recovered == nil
}

func (w *watch) aim() {
	from, to := w.rate, max(w.rate/2, 1-2*(1-w.rate))
	if w.fallen() {
		from, to = to, from
	}
	w.cusum = stats.NewCUSUM(from, to, cusumLimit)
}

// turn starts an episode, or ends the one that is open.
func (w *watch) turn(night int) {
	if w.fallen() {
		last := &w.episodes[len(w.episodes)-1]
		last.Recovered = &night
		last.end = max(w.start, last.Night+1)
	} else {
		w.episodes = append(w.episodes, episode{Alarm: result.Alarm{Night: night, Start: w.start}})
	}
	w.aim()
}

// follow takes up the night's minimum and approval, if they are new.
func (w *watch) follow(o *observation) {
	if o.MinPassRate == w.minimum && o.approved == w.approved && o.approvalID == w.approvalID {
		return
	}
	// To approve a case anew is to accept it as it is, whatever came before.
	accepted := o.approvalID != "" && o.approvalID != w.approvalID
	w.approvalID = o.approvalID
	w.minimum = o.MinPassRate
	w.approved = o.approved
	w.rate = o.watched()
	w.aim()
	if accepted && w.fallen() {
		w.start = o.Night
		w.turn(o.Night)
	}
}

func (w *watch) add(o *observation) {
	if o.Repeat {
		return
	}
	w.follow(o)
	// No rate lies below 0, and under a minimum of 1 every failure is a red night.
	if w.rate == 0 || w.rate == 1 {
		w.start = o.Night
		if w.fallen() {
			w.turn(o.Night)
		}
		return
	}
	failures := o.failures
	for place := range int32(o.Samples) {
		failed := len(failures) > 0 && failures[0] == place
		if failed {
			failures = failures[1:]
		}
		if w.cusum.Empty() {
			w.start = o.Night
		}
		var alarm bool
		w.cusum, alarm = w.cusum.Add(!failed)
		if alarm {
			w.turn(o.Night)
		}
	}
}

// episodesOf finds the episodes in a case's nights, and totals each one's samples.
func episodesOf(nights []*observation) []episode {
	var w watch
	for _, o := range nights {
		w.add(o)
	}
	for i := range w.episodes {
		e := &w.episodes[i]
		var before stats.Count
		for _, o := range nights {
			switch {
			case o.Repeat:
			case o.Night < e.Start:
				before.Passes += o.Passes
				before.N += o.Samples
			case e.holds(o.Night):
				e.Samples += o.Samples
				e.Passes += o.Passes
				e.Errors += o.Errors
			}
		}
		// A fall can be dated only from nights that are shown to have been better.
		// An approval is such evidence in itself.
		during := stats.Count{Passes: e.Passes, N: e.Samples}
		wasBetter := before.N > 0 && stats.CompareCase(before, during, plan.Confidence).PDrop <= datingLevel
		e.Throughout = !wasBetter && nights[0].approved.N == 0
	}
	return w.episodes
}
