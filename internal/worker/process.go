package worker

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"time"
)

// The protocol is a line for each message. To the worker's standard input go requests, as JSON. From its standard
// output comes a marker, a request's id, a kind and a JSON value, with spaces between the last three:
//
//	log      text that the request's code printed
//	yielded  a function that might have blocked the worker returned a promise instead
//	value    the request's result, which is empty for JavaScript's undefined
//	error    the request's result, an Exception
//
// Anything else that the worker writes is stray output.
const marker = 0x1e

const (
	// maxValue bounds the value of one message, in bytes.
	maxValue = 8 << 20
	// exitWait is how long a worker may take over its exit handlers, and a dead one's pipes may stay open.
	exitWait = 2 * time.Second
)

var errTooLarge = fmt.Errorf("the function returned more than the limit of %d MiB", maxValue>>20)

// A request asks a worker to load a function, to call one, or to show that it is alive.
type request struct {
	ID int    `json:"id"`
	Op string `json:"op"`
	// Function names the function from its load onwards.
	Function string `json:"function,omitempty"`
	*location
	Args map[string]any `json:"args,omitzero"`
	// Blocks asks for a yielded message, if there is cause for one.
	Blocks bool `json:"blocks,omitempty"`
}

// An exchange is a request that is under way. Its results may be read once done is closed.
type exchange struct {
	printed output
	// yielded, if set, is called for a message of that kind.
	yielded func()

	done   chan struct{}
	value  json.RawMessage
	raised *Exception
	err    error
}

// A death is the error of the requests that a worker had under way when it ended.
type death struct {
	how string
	// calls is their number.
	calls int
}

func (d *death) Error() string { return "the worker " + d.how }

// A process is one worker, and the requests that it has under way. It is safe for concurrent use.
type process struct {
	// stray holds output that belongs to no known request.
	stray output
	// kill ends the worker and its children. It is nil for a worker that is not ours to end.
	kill func()
	// wake tells the writer that there are requests, and closing that there will be no more.
	wake, closing chan struct{}
	// ended is closed once the worker has gone and its requests have failed.
	ended chan struct{}

	mu        sync.Mutex
	lastID    int
	unsent    []byte
	exchanges map[int]*exchange
	dead      *death
}

func newProcess(requests io.WriteCloser) *process {
	p := &process{
		wake: make(chan struct{}, 1), closing: make(chan struct{}), ended: make(chan struct{}),
		exchanges: map[int]*exchange{},
	}
	go p.write(requests)
	return p
}

// attach returns the worker at the other end of two pipes.
func attach(replies io.Reader, requests io.WriteCloser) *process {
	p := newProcess(requests)
	go func() {
		p.read(replies)
		p.end("closed its pipe")
	}()
	return p
}

// start runs cmd as a worker.
func start(cmd *exec.Cmd) (*process, error) {
	// The pipes are our own, as Wait would close those of cmd before their last words were read.
	replies, stdout, err1 := os.Pipe()
	stray, stderr, err2 := os.Pipe()
	defer closeAll(stdout, stderr)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	requests, err3 := cmd.StdinPipe()
	var kill func()
	err := errors.Join(err1, err2, err3)
	if err == nil {
		kill, err = startGroup(cmd)
	}
	if err != nil {
		closeAll(replies, stray)
		return nil, err
	}

	p := newProcess(requests)
	p.kill = sync.OnceFunc(kill)
	var reading sync.WaitGroup
	reading.Go(func() { p.read(replies) })
	reading.Go(func() { _, _ = io.Copy(&p.stray, stray) })
	go func() {
		_ = cmd.Wait()
		p.kill()
		// A child that left the group may hold the pipes open.
		giveUp := time.AfterFunc(exitWait, func() { closeAll(replies, stray) })
		reading.Wait()
		giveUp.Stop()
		closeAll(replies, stray)
		p.end("ended with " + cmd.ProcessState.String())
	}()
	return p, nil
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

// send starts a request. It never waits for the worker, which may have stopped reading.
func (p *process) send(r request, yielded func()) *exchange {
	e := &exchange{done: make(chan struct{}), yielded: yielded}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lastID++
	r.ID = p.lastID
	line, err := json.Marshal(r)
	if p.dead != nil {
		// The request never reached the worker, so it is not among the calls that may have ended it.
		err = &death{how: p.dead.how}
	}
	if err != nil {
		e.err = err
		close(e.done)
		return e
	}
	p.exchanges[r.ID] = e
	p.unsent = append(append(p.unsent, line...), '\n')
	select {
	case p.wake <- struct{}{}:
	default:
	}
	return e
}

func (p *process) write(requests io.WriteCloser) {
	defer func() { _ = requests.Close() }()
	var batch []byte
	for {
		select {
		case <-p.wake:
		case <-p.closing:
			return
		case <-p.ended:
			return
		}
		p.mu.Lock()
		batch, p.unsent = p.unsent, batch[:0]
		p.mu.Unlock()
		if _, err := requests.Write(batch); err != nil {
			return
		}
	}
}

func (p *process) read(replies io.Reader) {
	reader := bufio.NewReaderSize(replies, 64<<10)
	var line []byte
	for {
		piece, err := reader.ReadSlice('\n')
		if len(line) <= maxValue {
			line = append(line, piece...)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if err != nil {
			_, _ = p.stray.Write(line)
			return
		}
		p.receive(line)
		line = line[:0]
	}
}

func (p *process) receive(line []byte) {
	stray, message, _ := bytes.Cut(line, []byte{marker})
	if len(stray) > 0 {
		_, _ = p.stray.Write(stray)
	}
	number, rest, _ := bytes.Cut(message, []byte(" "))
	kind, value, _ := bytes.Cut(rest, []byte(" "))
	id, _ := strconv.Atoi(string(number))
	isResult := string(kind) == "value" || string(kind) == "error"

	p.mu.Lock()
	e := p.exchanges[id]
	if isResult {
		delete(p.exchanges, id)
	}
	p.mu.Unlock()

	switch {
	case string(kind) == "log":
		var printed string
		_ = json.Unmarshal(value, &printed)
		into := &p.stray
		if e != nil {
			into = &e.printed
		}
		_, _ = into.Write([]byte(printed))
	case e == nil && string(kind) == "error":
		// A callback threw after its call had returned.
		var late Exception
		_ = json.Unmarshal(value, &late)
		_, _ = fmt.Fprintln(&p.stray, late.Traceback)
	case e == nil:
	case string(kind) == "yielded" && e.yielded != nil:
		e.yielded()
	case isResult:
		if len(line) > maxValue {
			e.err = errTooLarge
		} else if string(kind) == "error" {
			e.err = json.Unmarshal(value, &e.raised)
		} else {
			e.value = bytes.Clone(bytes.TrimSpace(value))
		}
		close(e.done)
	}
}

// end fails the requests under way, and all later ones.
func (p *process) end(how string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dead = &death{how: how, calls: len(p.exchanges)}
	close(p.ended)
	for id, e := range p.exchanges {
		e.err = p.dead
		close(e.done)
		delete(p.exchanges, id)
	}
}

func (p *process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// underWay returns the number of requests that have no result yet.
func (p *process) underWay() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.exchanges)
}

// stop ends a worker of ours and waits until it has gone. An idle one may run its exit handlers first.
// It must be called only once.
func (p *process) stop() {
	close(p.closing)
	if p.kill == nil {
		return
	}
	if p.underWay() == 0 {
		select {
		case <-p.ended:
		case <-time.After(exitWait):
		}
	}
	p.kill()
	<-p.ended
}
