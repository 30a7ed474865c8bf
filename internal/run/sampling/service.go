package sampling

import (
	"context"
	"errors"
	"time"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/run/health"
)

const (
	// mostExtraJobs bounds the jobs that are started to test a service, as they may all be another's.
	mostExtraJobs = 64
	// extraJobWait is how long next may take to find such a job.
	extraJobWait = 100 * time.Millisecond
)

// A service makes the tasks of one target wait for a [health.Service]. The drawer's lock guards it.
type service struct {
	health.Service[*task]
	// active counts the tasks that are under way and not held.
	active int
	// control is a job whose request is known to have been answered, or nil.
	control *Job
	// inquiring is set while one task acts for all that are held. It alone may touch them.
	inquiring bool
	// extraJobs counts the jobs that were started to test the service since the last ruling.
	extraJobs int
}

// begin makes a job an active task.
func (d *drawer) begin(job Job) *task {
	d.mu.Lock()
	defer d.mu.Unlock()
	s := d.services[job.Service]
	if s == nil {
		s = &service{}
		d.services[job.Service] = s
	}
	if s.control == nil && job.Control != nil {
		s.control = &Job{Target: job.Target, Request: *job.Control, Timeout: job.Timeout}
		s.HasControl = true
	}
	s.active++
	t := &task{job: job, service: s}
	if earlier := job.Earlier; earlier != nil {
		t.inARow = earlier.Attempts
		t.Attempts = earlier.Attempts
		t.ServiceRetries = earlier.ServiceRetries
		t.Timeouts = earlier.Timeouts
	}
	return t
}

func (d *drawer) end(t *task) {
	d.mu.Lock()
	defer d.mu.Unlock()
	t.service.active--
	if len(t.service.Held) > 0 {
		d.changed.Broadcast()
	}
}

// caseNumber numbers the cases in the order of their first use. The caller holds the lock.
func (d *drawer) caseNumber(name string) int {
	number, known := d.caseNumbers[name]
	if !known {
		number = len(d.caseNumbers)
		d.caseNumbers[name] = number
	}
	return number
}

func (d *drawer) tick(s *service) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return s.Tick()
}

// noteAnswer records that a call which began at the given clock was answered.
func (d *drawer) noteAnswer(s *service, job *Job, began int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	s.NoteAnswer(d.caseNumber(job.Request.Case), began)
	s.control = job
	if len(s.Held) > 0 {
		d.changed.Broadcast()
	}
}

// waitOutInquiry keeps a new task from calling a service that may be down.
func (d *drawer) waitOutInquiry(s *service) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for s.Inquiry != nil && d.starts.Err() == nil {
		d.changed.Wait()
	}
	return context.Cause(d.starts)
}

// hold waits for a ruling on the task's latest fault. An error stops the drawing.
func (d *drawer) hold(t *task, failure health.Failure) (health.Ruling, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	s := t.service
	t.ruling = 0
	s.Hold(health.Held[*task]{
		Sample: t, Case: d.caseNumber(t.job.Request.Case), Failure: failure,
		BeganAt: t.beganAt, FailedAt: t.failedAt, Pauses: t.pauses, Last: t.last,
	})
	s.active--
	d.changed.Broadcast()
	for t.ruling == 0 {
		switch {
		case d.starts.Err() != nil:
			return 0, context.Cause(d.starts)
		case !s.inquiring && d.release(s, s.Settle()):
		case s.inquiring || s.active > 0:
			d.changed.Wait()
		default:
			s.inquiring = true
			if err := d.inquire(s); err != nil {
				// The others stay held until the drawing has stopped.
				return 0, err
			}
			s.inquiring = false
			d.changed.Broadcast()
		}
	}
	return t.ruling, nil
}

// release hands out rulings, and reports whether there were any. The caller holds the lock.
func (d *drawer) release(s *service, released []health.Release[*task]) bool {
	if len(released) == 0 {
		return false
	}
	for _, r := range released {
		r.Sample.ruling = r.Ruling
	}
	s.active += len(released)
	s.extraJobs = 0
	d.changed.Broadcast()
	return true
}

// unlocked runs f with the drawer's lock given up.
func (d *drawer) unlocked(f func()) {
	d.mu.Unlock()
	defer d.mu.Lock()
	f()
}

// inquire seeks evidence on a service whose tasks are all held. The caller
// holds the lock, which is given up meanwhile. An error stops the drawing.
func (d *drawer) inquire(s *service) error {
	if s.extraJobs < mostExtraJobs && !s.Suspect() {
		s.extraJobs++
		clock := s.Clock
		started := false
		d.unlocked(func() { started = d.startExtraJob() })
		if started || s.active > 0 || s.Clock != clock {
			return nil
		}
	}
	step := s.Inquire(time.Now())
	announced := false
	for step.Released == nil && step.Stop == nil {
		if s.Inquiry.Paused() && !announced {
			announced = true
			d.announce(errors.New(s.Inquiry.Cause))
		}
		failure, err := d.probe(s)
		if err != nil {
			return err
		}
		step = s.NoteProbe(time.Now(), failure)
	}
	if announced && step.Stop == nil {
		d.announce(nil)
	}
	d.release(s, step.Released)
	return step.Stop
}

// startExtraJob starts one more job, if there is any. Its call is one that was
// wanted anyway, so this evidence costs nothing.
func (d *drawer) startExtraJob() bool {
	soon, cancel := context.WithTimeout(d.starts, extraJobWait)
	defer cancel()
	next := d.next
	if d.options.Spare != nil {
		next = d.options.Spare
	}
	job, ok := next(soon)
	if !ok {
		return false
	}
	t := d.begin(job)
	t.extra = true
	d.workers.Go(func() error { return d.run(t) })
	return true
}

// probe makes the inquiry's next call. The caller holds the lock, which is given up meanwhile.
func (d *drawer) probe(s *service) (_ *health.Failure, err error) {
	held := s.Probe()
	job := s.control
	if held != nil {
		job = &held.Sample.job
	}
	wait := time.Until(s.Inquiry.Next)
	var result call
	d.unlocked(func() {
		if err = fault.Sleep(d.starts, wait); err == nil {
			result, err = d.call(s, job)
		}
	})
	if err != nil {
		return nil, err
	}
	if held != nil {
		held.Sample.record(result)
	} else {
		s.Held[0].Sample.recordControl(result)
	}
	if fault.KindOf(result.err) == fault.Fatal && !fault.Doubtful(result.err) {
		return nil, result.err
	}
	return health.FailureOf(result.err), nil
}

// announce tells of a pause, or of its end. The caller holds the lock.
func (d *drawer) announce(cause error) {
	if d.options.Paused != nil {
		d.unlocked(func() { d.options.Paused(cause) })
	}
}
