package conversation

import (
	"encoding/json"
	"os"
	"sync"
	"time"

	"github.com/driftstat/driftstat/sampler"
)

// journalFormat is the version of a journal's lines. Those of another are passed over, and drawn again.
const journalFormat = 1

// A Journal keeps the finished turns of the conversations under way, in a file beside the
// run log, so that a run that is killed pays for none of them twice. It keeps nothing
// until it is opened, and is safe for concurrent use.
type Journal struct {
	mu   sync.Mutex
	path string
	// file is nil until there is a turn to keep.
	file *os.File
	// kept holds the turns that an earlier invocation left.
	kept map[sampleKey]progress
}

// A journalLine is one finished turn, or without a reply, the end of a conversation.
type journalLine struct {
	Format  int            `json:"format"`
	Suite   int            `json:"suite_index,omitempty"`
	Case    string         `json:"case"`
	Sample  int            `json:"sample"`
	Turn    int            `json:"turn,omitempty"`
	Session string         `json:"session,omitempty"`
	Reply   *sampler.Reply `json:"reply,omitempty"`
	Latency time.Duration  `json:"latency_ns,omitempty"`
}

// Open takes up the journal of the given run log. Unless the run is resumed, any that is there is another run's.
func (j *Journal) Open(log string, resumed bool) {
	if info, err := os.Stat(log); err != nil || !info.Mode().IsRegular() {
		return // a log such as /dev/null cannot be resumed
	}
	j.path = log + ".turns"
	j.kept = map[sampleKey]progress{}
	if resumed {
		j.read()
	} else {
		_ = os.Remove(j.path)
	}
}

// read takes in the lines up to a torn one, and cuts that off.
func (j *Journal) read() {
	file, err := os.Open(j.path)
	if err != nil {
		return
	}
	decoder := json.NewDecoder(file)
	var whole int64
	for line := (journalLine{}); decoder.Decode(&line) == nil; line = (journalLine{}) {
		whole = decoder.InputOffset()
		key := sampleKey{line.Suite, line.Case, line.Sample}
		earlier := j.kept[key].replies
		if line.Format != journalFormat || line.Reply == nil || line.Turn < 1 || line.Turn > len(earlier)+1 {
			delete(j.kept, key)
			continue
		}
		line.Reply.Latency = line.Latency
		j.kept[key] = progress{line.Session, append(earlier[:line.Turn-1], *line.Reply)}
	}
	_ = file.Close()
	_ = os.Truncate(j.path, whole)
}

// take returns the turns that an earlier invocation left of a sample, once.
func (j *Journal) take(key sampleKey) (progress, bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	done, ok := j.kept[key]
	delete(j.kept, key)
	return done, ok
}

// noteTurn keeps the latest of the turns that are done.
func (j *Journal) noteTurn(key sampleKey, done progress) {
	reply := &done.replies[len(done.replies)-1]
	j.write(key, journalLine{Turn: len(done.replies), Session: done.session, Reply: reply, Latency: reply.Latency})
}

// noteEnd says that the sample has no more need of its turns.
func (j *Journal) noteEnd(key sampleKey) { j.write(key, journalLine{}) }

// write passes over a failure, which would at worst have a turn drawn again. A full disk stops the run at its log.
func (j *Journal) write(key sampleKey, line journalLine) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.file == nil && j.path != "" {
		j.file, _ = os.OpenFile(j.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	}
	if j.file != nil {
		line.Format = journalFormat
		line.Suite, line.Case, line.Sample = key.suite, key.name, key.index
		_ = json.NewEncoder(j.file).Encode(line)
	}
}

// Close ends the journal, and removes it if the run is finished.
func (j *Journal) Close(finished bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.file != nil {
		_ = j.file.Close()
	}
	if finished && j.path != "" {
		_ = os.Remove(j.path)
	}
}
