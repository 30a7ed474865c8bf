// Package worker calls a team's own Python and JavaScript functions, as targets, checks and scores.
//
// A worker is an interpreter that runs one of the two scripts embedded here. It imports a function once, and then
// takes calls concurrently. The scripts only import, call and report; all decisions are made in Go.
package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"
)

const (
	// blockedWait is how long calls wait for a worker that a function is blocking, before they start more.
	blockedWait = 100 * time.Millisecond
	// linger is how long a retired worker waits for the next turn of a conversation.
	linger = time.Second
)

var errClosed = errors.New("the workers have been stopped")

// A pool holds the workers of one command. It is safe for concurrent use.
type pool struct {
	mu     sync.Mutex
	teams  map[string]*team
	closed bool
}

type poolKey struct{}

// WithPool returns a context in which functions can be loaded. No worker starts until one is.
// stop ends every worker with its children, and waits until they have gone. It may be called again.
func WithPool(ctx context.Context) (_ context.Context, stop func()) {
	p := &pool{teams: map[string]*team{}}
	return context.WithValue(ctx, poolKey{}, p), p.close
}

func (p *pool) close() {
	p.mu.Lock()
	teams := p.teams
	p.teams, p.closed = nil, true
	p.mu.Unlock()

	var stopping sync.WaitGroup
	for _, t := range teams {
		t.mu.Lock()
		t.closed = true
		for _, m := range t.members {
			if m.kill != nil {
				stopping.Go(m.stop)
			}
		}
		t.mu.Unlock()
	}
	stopping.Wait()
}

type callerKey struct{}

// WithCaller returns a context in which the target is served by the Python program that started this process,
// and that is the worker at the other end of the pipes.
func WithCaller(ctx context.Context, replies io.Reader, requests io.Writer) context.Context {
	return context.WithValue(ctx, callerKey{}, attach(replies, keptOpen{requests}))
}

type keptOpen struct{ io.Writer }

func (keptOpen) Close() error { return nil }

// HasCaller reports whether ctx comes from [WithCaller], in which case the target needs no name.
func HasCaller(ctx context.Context) bool { return ctx.Value(callerKey{}) != nil }

// teamFor returns the team that runs the given launch.
func (p *pool) teamFor(l launch, isTarget bool) (*team, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, errClosed
	}
	// Checks have workers of their own, so that they can neither slow nor crash the target.
	key := fmt.Sprintf("%q %q %q %t", l.Args, l.Dir, l.Env, isTarget)
	if p.teams[key] == nil {
		p.teams[key] = &team{start: l.start, sessions: map[string]*member{}, functions: map[string]*Function{}}
	}
	return p.teams[key], nil
}

// A team is the workers that run one interpreter in one folder. It has one, unless calls cannot share it.
type team struct {
	start func() (*process, error)

	// mu guards what follows, and the fields of the members.
	mu        sync.Mutex
	members   []*member
	functions map[string]*Function
	// sessions holds the worker of each conversation, as the function may keep its history in memory.
	sessions map[string]*member
	// waiting holds the calls that have no worker yet, in order of arrival.
	waiting []*seat
	// progress is when a seat was last given up.
	progress time.Time
	// isolated gives each call a worker to itself. It is set when a worker dies or freezes under several calls,
	// so that from then on the call at fault is known.
	isolated bool
	closed   bool
}

// A member is a worker of a team.
type member struct {
	*process
	loads map[*Function]*exchange
	// seats counts its calls, and blocker is the one that may be blocking it, if any.
	seats   int
	blocker *seat
	// retired marks a worker with a call that never returned. It takes no new conversation, and is killed once idle.
	retired bool
}

// A seat is one call's place on a worker.
type seat struct {
	function *Function
	session  string
	// member is set before ready is closed.
	member *member
	ready  chan struct{}
}

// take waits for a seat, and starts a worker if one is needed. The seat must be given up with leave.
func (t *team) take(ctx context.Context, f *Function, session string) (*seat, error) {
	s := &seat{function: f, session: session}
	t.mu.Lock()
	defer t.mu.Unlock()
	for !t.place(s) {
		blocked := slices.ContainsFunc(t.members, func(m *member) bool { return m.takesCalls() && m.blocker != nil })
		stalled := s.ready != nil && time.Since(t.progress) >= blockedWait
		switch home := t.sessions[session]; {
		case t.closed:
			return nil, errClosed
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case home == nil && (t.isolated || !blocked || stalled):
			return s, t.grow(s)
		}
		t.wait(ctx, s)
	}
	return s, nil
}

// wait lets go of the lock until leave has placed the seat, or a while has passed.
func (t *team) wait(ctx context.Context, s *seat) {
	s.ready = make(chan struct{})
	t.waiting = append(t.waiting, s)
	t.mu.Unlock()
	select {
	case <-s.ready:
	case <-ctx.Done():
	case <-time.After(blockedWait):
	}
	t.mu.Lock()
	t.waiting = slices.DeleteFunc(t.waiting, func(other *seat) bool { return other == s })
}

func (m *member) takesCalls() bool { return !m.retired && !m.hasEnded() }

// place puts the seat on a worker that has room, and reports whether it has one. The caller holds the lock.
func (t *team) place(s *seat) bool {
	if s.member != nil {
		return true
	}
	hasRoom := func(m *member) bool { return m.blocker == nil && (m.seats == 0 || !t.isolated) }
	if home := t.sessions[s.session]; home != nil {
		// A dead worker's conversation cannot go on elsewhere: its call must fail, and start again.
		if hasRoom(home) || home.hasEnded() {
			t.sit(s, home)
		}
	} else if i := slices.IndexFunc(t.members, func(m *member) bool { return m.takesCalls() && hasRoom(m) }); i >= 0 {
		t.sit(s, t.members[i])
	}
	return s.member != nil
}

func (t *team) sit(s *seat, m *member) {
	s.member = m
	m.seats++
	if s.function.blocks {
		m.blocker = s
	}
	if s.session != "" {
		t.sessions[s.session] = m
	}
}

// grow starts a worker for the seat. The caller holds the lock.
func (t *team) grow(s *seat) error {
	p, err := t.start()
	if err != nil {
		return err
	}
	m := &member{process: p, loads: map[*Function]*exchange{}}
	t.members = append(slices.DeleteFunc(t.members, (*member).hasEnded), m)
	t.sit(s, m)
	return nil
}

// leave gives up a seat.
func (t *team) leave(s *seat) {
	t.mu.Lock()
	defer t.mu.Unlock()
	m := s.member
	m.seats--
	if m.hasEnded() {
		delete(t.sessions, s.session)
	} else if m.retired && m.seats == 0 {
		time.AfterFunc(linger, func() { t.killIfIdle(m) })
	}
	t.unblock(s)
}

// yielded notes that the seat's function returned a promise, and so does not block its worker.
func (t *team) yielded(s *seat) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s.function.blocks = false
	t.unblock(s)
}

// unblock hands the room that a seat has made to the calls that wait. The caller holds the lock.
func (t *team) unblock(s *seat) {
	if s.member.blocker == s {
		s.member.blocker = nil
	}
	t.progress = time.Now()
	t.waiting = slices.DeleteFunc(t.waiting, func(next *seat) bool {
		placed := t.place(next)
		if placed {
			close(next.ready)
		}
		return placed
	})
}

func (t *team) killIfIdle(m *member) {
	t.mu.Lock()
	idle := m.seats == 0
	t.mu.Unlock()
	if idle {
		m.kill()
	}
}

func (t *team) isolate() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.isolated = true
}

// retire keeps new calls from a worker, and reports whether it has others under way.
func (t *team) retire(m *member) (shared bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	m.retired = true
	return m.seats > 1
}
