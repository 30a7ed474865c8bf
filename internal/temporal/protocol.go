package temporal

import (
	"time"

	"github.com/driftstat/driftstat/internal/run/health"
	"github.com/driftstat/driftstat/internal/run/plan"
	"github.com/driftstat/driftstat/sampler"
)

// protocol is the version of what the workflow and its activities exchange,
// and of the workflow's decisions. Raise it with any change under which an
// older history could not be replayed, including one to [plan.Scheduler].
const protocol = "v3"

// The names under which workers register.
const (
	evalPrefix    = "driftstat.eval."
	evalWorkflow  = evalPrefix + protocol
	keepActivity  = "driftstat.keep." + protocol
	drawActivity  = "driftstat.draw." + protocol
	scoreActivity = "driftstat.score." + protocol
	// chunkWorkflow only holds bytes, so it is the same in every protocol.
	chunkWorkflow = "driftstat.chunk.v1"
)

// The types input, output and ending are all that fetch reads from a history.
// Their JSON names are the same in every protocol, so that old runs stay readable.

// An input starts one history of the workflow.
type input struct {
	// Job holds a job.
	Job payload
	// State is an encoded state.
	State []byte
}

// An output is the part of an activity's result that goes into the run log.
type output struct {
	// Records and Scores each hold a list of log records, the latter without replies.
	Records payload `json:",omitzero"`
	Scores  payload `json:",omitzero"`
	// Outage is the fault of a probe that the service did not answer.
	Outage string `json:",omitempty"`
}

// An ending is the workflow's result. It is zero for a run that finished.
type ending struct {
	// Stop says what ended the run early.
	Stop string `json:",omitempty"`
	// Refused says that this was a worker's refusal of the job itself.
	Refused bool `json:",omitempty"`
}

// A task is an activity's input: a batch of samples to draw or to score. To
// draw, it is also a permit for as many calls as it has samples.
type task struct {
	Job     payload
	Samples []sample
	// Records holds the samples to score, and perhaps others.
	Records payload `json:",omitzero"`
	// Unlogged says that Records is not in the log yet, so the result must carry it.
	Unlogged bool `json:",omitempty"`
	// Probe says that the one call only tests the service. Its reply is no sample.
	Probe bool `json:",omitempty"`
	// Answered says that some worker has had a reply in this run.
	Answered bool `json:",omitempty"`
	// Room is the most bytes of records that the result may hold inline.
	Room int
}

// A sample is a draw of the scheduler's, with what has been tried for it.
type sample struct {
	Case    int      `json:"c"`
	Index   int      `json:"i"`
	Earlier attempts `json:"e,omitzero"`
}

func (s sample) draw() plan.Draw { return plan.Draw{Case: s.Case, Index: s.Index} }

// attempts describes the calls that were made for a sample and did not give it.
type attempts struct {
	// Calls counts them. OfService is how many met throttling or an outage,
	// and Timeouts how many timed out.
	Calls     int `json:",omitempty"`
	OfService int `json:",omitempty"`
	Timeouts  int `json:",omitempty"`
	// Excused is how many do not count towards the bound on retries.
	Excused int `json:",omitempty"`
	// Discarded holds what these calls cost, as replies without text.
	Discarded []sampler.Reply `json:",omitempty"`
	// Pauses counts the outages that the sample sat through, and Losses the
	// workers that were lost with it.
	Pauses int `json:",omitempty"`
	Losses int `json:",omitempty"`
	// Last says that the service is known to be up, so a further fault is the sample's own.
	Last bool `json:",omitempty"`
}

// A result is what an activity returns. What stops the run is a part of it,
// not an error, so that the samples drawn before it are kept.
type result struct {
	output
	ending
	// Outcomes are those of the task's first samples. The others were not drawn.
	Outcomes []plan.Outcome `json:",omitempty"`
	// Tried, if set, replaces the attempts of the first sample that was not drawn.
	Tried *attempts `json:",omitempty"`
	// Failure, if set, says that this sample has run out of retries.
	Failure *failure `json:",omitempty"`
	// Answers holds, for each case that had any, a sample that was answered.
	Answers []plan.Draw `json:",omitempty"`
	Usage   usage       `json:",omitzero"`
	Elapsed time.Duration
}

// awaitsScore stands in a result's outcomes for a sample that is left to a scoring activity.
const awaitsScore plan.Outcome = 0xff

// A failure is a fault that may lie with the service as well as with the
// request. It enters the log only once the service is known to be up.
type failure struct {
	health.Failure
	// Record holds the sample's log record, as a list of one.
	Record payload `json:",omitzero"`
}

// A usage is what a batch's calls took.
type usage struct {
	health.Usage
	// ScoringCost is what the judge and the embedder took.
	ScoringCost float64 `json:",omitempty"`
}
