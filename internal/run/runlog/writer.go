package runlog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/driftstat/driftstat/internal/atomicfile"
)

// syncEvery bounds what a power cut can lose. A killed process loses nothing,
// as each line is handed to the system at once.
const syncEvery = 500 * time.Millisecond

// keptBuffer is the most room that is kept for the next lines. The header of a large suite takes far more.
const keptBuffer = 1 << 20

// A Writer appends to a log that it alone holds. It is safe for concurrent use.
type Writer struct {
	file *os.File
	// regular is false for a device or a pipe, which cannot be locked or synced.
	regular bool
	lock    *flock.Flock

	mu      sync.Mutex
	buffer  bytes.Buffer
	encoder *json.Encoder
	syncing *time.Timer
	lines   int
	// err is kept, so that nothing is written after a torn line.
	err error
}

// Create starts a log. It never overwrites a sample, or any other kind of file.
func Create(path string, header *Header) (*Writer, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, fmt.Errorf("cannot start the run log: %w; choose another place with --out", err)
	}
	hideFromGit(path)
	w, size, err := open(path, os.O_CREATE)
	if err != nil {
		return nil, err
	}
	if size > 0 {
		err = w.makeWay(size)
	}
	if err == nil {
		err = w.write(header.withoutSecrets())
	}
	if err != nil {
		_ = w.release()
		return nil, err
	}
	return w, nil
}

// makeWay empties a file that holds only a torn header, and refuses any other.
func (w *Writer) makeWay(size int64) error {
	path := w.file.Name()
	if header, _ := ReadHeader(path); header != nil {
		return fmt.Errorf("%s already exists and will not be overwritten; "+
			"choose another --out, or finish that run with --resume", path)
	}
	if size <= maxLine {
		content, err := os.ReadFile(path)
		if err == nil && !bytes.ContainsAny(content, "\r\n") && isTornHeader(content) {
			return os.Truncate(path, 0)
		}
	}
	return fmt.Errorf("%s already exists and will not be overwritten; choose another --out", path)
}

// isTornHeader reports whether the text is how a header starts, without its end.
func isTornHeader(text []byte) bool {
	start := []byte(`{"format":`)
	// A lone brace could begin any file.
	startsSo := bytes.HasPrefix(text, start) || len(text) > 2 && bytes.HasPrefix(start, text)
	return startsSo && !json.Valid(text)
}

// Reopen takes hold of an existing log, reads it, and readies it for more lines.
func Reopen(path string) (*Writer, *Source, error) {
	w, size, err := open(path, 0)
	if err != nil {
		return nil, nil, err
	}
	source, err := Open(path)
	if err == nil && source.Header == nil {
		err = fmt.Errorf("%s is a sample file, not a run log, so there is no run to resume", path)
	}
	if err == nil {
		err = w.repairTail(size, source.tornBytes)
	}
	if err != nil {
		_ = w.release()
		return nil, nil, err
	}
	source.tornLine, source.tornBytes = 0, 0
	return w, source, nil
}

// repairTail drops a torn last line, or ends a whole one.
func (w *Writer) repairTail(size int64, tornBytes int) error {
	if tornBytes > 0 {
		return os.Truncate(w.file.Name(), size-int64(tornBytes))
	}
	last := make([]byte, 1)
	_, err := w.file.ReadAt(last, size-1)
	if err == nil && last[0] != '\n' {
		_, err = w.file.WriteString("\n")
	}
	return err
}

func open(path string, flag int) (*Writer, int64, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|flag, 0o666)
	if err != nil {
		return nil, 0, fmt.Errorf("cannot open the run log: %w; check the path", err)
	}
	info, err := file.Stat()
	w := &Writer{file: file, lock: atomicfile.Lock(path), regular: err == nil && info.Mode().IsRegular()}
	w.encoder = json.NewEncoder(&w.buffer)
	w.encoder.SetEscapeHTML(false)
	if w.regular {
		// A file system without locks is no reason to refuse a run.
		if locked, lockErr := w.lock.TryLock(); !locked && lockErr == nil {
			err = fmt.Errorf("%s is being written by another driftstat; wait for it, or stop it first", path)
		} else {
			// The size counts only now that no one else can add to it.
			info, err = file.Stat()
		}
	}
	if err != nil {
		_ = w.release()
		return nil, 0, err
	}
	return w, info.Size(), nil
}

// Append logs a sample.
func (w *Writer) Append(record *Record) error { return w.write(record) }

// AppendScores logs the scores of samples that were logged without one.
func (w *Writer) AppendScores(records []*Record) error {
	if len(records) == 0 {
		return nil
	}
	line := scoresLine{make([]keyedScore, len(records))}
	for i, r := range records {
		line.Scores[i] = keyedScore{r.Key, r.Score}
	}
	return w.write(line)
}

// Appended returns the number of lines that this writer has added.
func (w *Writer) Appended() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.lines
}

// write returns once the line is with the system. Lines that come at the same moment go there together.
func (w *Writer) write(value any) error {
	if err := w.encode(value); err != nil {
		return err
	}
	runtime.Gosched()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil || w.buffer.Len() == 0 {
		return w.err
	}
	_, err := w.file.Write(w.buffer.Bytes())
	w.buffer.Reset()
	if w.buffer.Cap() > keptBuffer {
		w.buffer = bytes.Buffer{}
	}
	if w.syncing == nil && w.regular {
		w.syncing = time.AfterFunc(syncEvery, w.sync)
	}
	return w.fail(err)
}

// encode adds a line to those that wait to be written.
func (w *Writer) encode(value any) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil {
		return w.err
	}
	w.lines++
	err := w.encoder.Encode(value)
	if _, isHeader := value.(*Header); isHeader && w.buffer.Len() > maxLine {
		return fmt.Errorf("the suites are together larger than the limit of %d MiB for one log; run them apart",
			maxLine>>20)
	}
	return w.fail(err)
}

func (w *Writer) sync() {
	w.mu.Lock()
	w.syncing = nil
	w.mu.Unlock()
	if err := w.file.Sync(); err != nil && !errors.Is(err, os.ErrClosed) {
		w.mu.Lock()
		defer w.mu.Unlock()
		_ = w.fail(err)
	}
}

// fail keeps the first error. The caller holds mu.
func (w *Writer) fail(err error) error {
	if err != nil {
		w.err = cmp.Or(w.err, fmt.Errorf("cannot write the run log: %w; check the space on its disk", err))
	}
	return w.err
}

// Close syncs the log and lets go of it. It returns the first error met.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.syncing != nil {
		w.syncing.Stop()
	}
	if w.regular {
		_ = w.fail(w.file.Sync())
	}
	return w.fail(w.release())
}

func (w *Writer) release() error { return cmp.Or(w.file.Close(), w.lock.Close()) }
