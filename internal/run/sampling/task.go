package sampling

import (
	"math"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/run/health"
)

// A task is a job in progress. Its Sample is the latest attempt's, with the counts of all.
type task struct {
	Sample
	job     Job
	service *service
	// extra marks a task that was started to test the service. One failure is enough for that.
	extra bool
	// inARow counts the attempts since the task was last held.
	inARow int
	// beganAt, failedAt, pauses and last are as in [health.Held].
	beganAt, failedAt, pauses int
	last                      bool
	// ruling is set, under the drawer's lock, to end the task's hold.
	ruling health.Ruling
}

// record takes in an attempt, and counts the one before it as a retry.
func (t *task) record(c call) {
	if fault.OfService(t.Err) {
		t.ServiceRetries++
	}
	// A target that took several calls reports them itself, with its final reply.
	if c.err != nil && c.reply.Calls == 0 && (c.reply.Usage != nil || c.reply.CostUSD != nil) {
		t.Discarded = append(t.Discarded, c.reply)
	}
	if timedOut(c.err) {
		t.Timeouts++
	}
	t.Attempts++
	t.inARow++
	t.Reply = c.reply
	t.Err = c.err
	t.Latency = c.latency
	t.beganAt = c.began
	t.failedAt = c.ended
}

// recordControl takes in a call that repeated an answered request. It is no sample, so it goes into this one's counts.
func (t *task) recordControl(c call) {
	t.Attempts++
	t.ServiceRetries++
	if c.err == nil {
		t.Discarded = append(t.Discarded, c.reply)
	}
}

// giveUp makes the latest attempt's outcome final.
func (t *task) giveUp() {
	t.ServiceFault = fault.OfService(t.Err)
	t.Err = fault.GiveUp(t.Err, t.Attempts)
}

// blame is giveUp for a fault that other requests do not meet.
func (t *task) blame() {
	t.ServiceFault = fault.KindOf(t.Err) == fault.Throttled
	switch fault.KindOf(t.Err) {
	case fault.Fatal:
		t.Err = &fault.Fault{Kind: fault.Permanent, Err: t.Err}
	case fault.Outage:
		t.Err = &fault.Fault{Kind: fault.Transient, Err: t.Err}
	default:
	}
	t.Err = fault.GiveUp(t.Err, t.Attempts)
}

// settle calls the target until the task has its final outcome. An error stops the drawing.
func (d *drawer) settle(t *task) error {
	if err := d.waitOutInquiry(t.service); err != nil {
		return err
	}
	for {
		if err := d.retry(t, t.mostInARow()); err != nil {
			return err
		}
		failure := health.FailureOf(t.Err)
		if d.options.Partial || failure == nil {
			t.giveUp()
			return nil
		}
		ruling, err := d.hold(t, *failure)
		if err != nil {
			return err
		}
		if ruling == health.Redraw {
			t.excuseAttempts()
		}
		switch {
		case health.FailureOf(t.Err) == nil:
			// It served as a probe, and was answered.
			t.giveUp()
			return nil
		case ruling == health.Redraw:
			t.pauses++
		case t.extra && failure.Attempts() > 1:
			// It has not had its retries yet.
		case ruling == health.TryAgain:
			t.last = true
		default:
			t.blame()
			return nil
		}
		t.extra = false
		t.inARow = 0
	}
}

// mostInARow bounds the task's attempts until it is next held, beside the bound that their faults set.
func (t *task) mostInARow() int {
	switch {
	case t.extra:
		return 1
	case t.last:
		return health.LastChances
	}
	return math.MaxInt
}

// excuseAttempts lays all the task's failed attempts so far on the service. Their timeouts miss no limit.
func (t *task) excuseAttempts() {
	t.ServiceRetries = t.Attempts - 1
	t.Timeouts = 0
	if health.FailureOf(t.Err) != nil && !fault.OfService(t.Err) {
		// The latest is counted when the next is recorded, which needs its kind.
		t.Err = &fault.Fault{Kind: fault.Unavailable, Err: t.Err}
	}
}
