package health

import "time"

// Limits bound the load on a service. A zero rate means no bound.
type Limits struct {
	// Concurrency is the most calls in flight. Fewer are made while the service throttles.
	Concurrency       int
	RequestsPerMinute int
	TokensPerMinute   int
}

// tokenSlack is how much of the rate of tokens may be saved up, as calls differ in size.
const tokenSlack = 2 * time.Second

// A Pacer decides when a call may start. Like TCP, it halves the calls in
// flight when the service throttles, and adds one for each round of answers.
type Pacer struct {
	// Window is Ceiling, or less while the service throttles. The driver keeps its calls in flight within it.
	Window, Ceiling float64
	// Halvings lets one burst of throttling halve the window only once.
	Halvings         int
	Requests, Tokens Bucket
	// TokensPerCall is the latest mean, which the next calls are charged beforehand.
	TokensPerCall float64
	// InFlight counts the permits that are not settled, and Answered is set once any reply has come.
	InFlight int
	Answered bool
}

// A Permit remembers the terms on which calls were let start.
type Permit struct {
	halvings int
	tokens   float64
}

// NewPacer returns a pacer for a driver whose timers may be late by up to slack.
// So much of the rate of requests may be saved up, and no more.
func NewPacer(limits Limits, slack time.Duration) Pacer {
	ceiling := float64(max(1, limits.Concurrency))
	return Pacer{
		Window:   ceiling,
		Ceiling:  ceiling,
		Requests: Bucket{PerMinute: limits.RequestsPerMinute, Slack: slack},
		Tokens:   Bucket{PerMinute: limits.TokensPerMinute, Slack: max(slack, tokenSlack)},
	}
}

// LimitsRate reports whether there is a limit on requests or tokens.
func (p *Pacer) LimitsRate() bool { return p.Requests.PerMinute > 0 || p.Tokens.PerMinute > 0 }

// Check reports whether the rates allow one more call now. If not, it says how
// long to wait, or gives 0 if a call in flight must end first.
func (p *Pacer) Check(now time.Time) (ok bool, wait time.Duration) {
	// Until one reply has come, nothing says how many tokens the others will take.
	if p.Tokens.PerMinute > 0 && !p.Answered && p.InFlight > 0 {
		return false, 0
	}
	wait = max(p.Requests.wait(now), p.Tokens.wait(now))
	return wait == 0, wait
}

// Charge counts the call that Check has allowed.
func (p *Pacer) Charge() {
	p.InFlight++
	p.Requests.Level--
	p.Tokens.Level -= p.TokensPerCall
}

// Permit returns the terms of the calls that were charged since the last settling.
func (p *Pacer) Permit() Permit { return Permit{halvings: p.Halvings, tokens: p.TokensPerCall} }

// Settle takes back so many calls' permits, in exchange for what they were used for.
func (p *Pacer) Settle(permit Permit, calls int, u Usage) {
	p.InFlight -= calls
	p.Requests.Level += float64(calls - u.Calls)
	p.Tokens.Level += float64(calls)*permit.tokens - float64(u.Tokens)
	if u.Replies > 0 {
		p.Answered = true
		p.TokensPerCall = float64(u.Tokens) / float64(u.Replies)
	}
	switch {
	case !u.Throttled:
		p.Window = min(p.Ceiling, p.Window+float64(u.Replies)/p.Window)
	case permit.halvings == p.Halvings:
		p.Window = max(1, p.Window/2)
		p.Halvings++
	}
}

// WriteOff charges lost permits in full, as their calls may all have been made.
func (p *Pacer) WriteOff(calls int) { p.InFlight -= calls }

// A Bucket fills at a rate a minute, up to Slack's worth. With no rate, it is always full.
type Bucket struct {
	PerMinute int
	Slack     time.Duration
	Level     float64
	Filled    time.Time
}

// wait fills the bucket, and returns how long it is until it holds one.
func (b *Bucket) wait(now time.Time) time.Duration {
	if b.PerMinute == 0 {
		return 0
	}
	if b.Filled.IsZero() {
		b.Level = 1
		b.Filled = now
	}
	rate := float64(b.PerMinute)
	capacity := max(1, rate*b.Slack.Minutes())
	b.Level = min(capacity, b.Level+rate*now.Sub(b.Filled).Minutes())
	b.Filled = now
	if b.Level >= 1 {
		return 0
	}
	return time.Duration((1-b.Level)/rate*float64(time.Minute)) + 1
}
