package worker

import (
	"bytes"
	"strings"
	"sync"
)

// outputKept bounds what is kept of the output of one call, as it is stored with the sample.
const outputKept = 8 << 10

// An output keeps the end of what was printed. It is safe for concurrent use.
type output struct {
	mu   sync.Mutex
	kept []byte
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.kept = append(o.kept, p...)
	if len(o.kept) > 4*outputKept {
		o.kept = append(o.kept[:0], o.kept[len(o.kept)-2*outputKept:]...)
	}
	return len(p), nil
}

// take returns the lines that are kept, and forgets them.
func (o *output) take() []string {
	o.mu.Lock()
	kept := o.kept
	o.kept = nil
	o.mu.Unlock()

	var lines []string
	if len(kept) > outputKept {
		// A word that was cut in two is dropped, as half a secret cannot be masked.
		kept = kept[len(kept)-outputKept:]
		if space := bytes.IndexAny(kept, " \n"); space >= 0 {
			kept = kept[space+1:]
		} else {
			kept = nil
		}
		lines = append(lines, "(earlier output was dropped)")
	}
	for line := range strings.Lines(string(kept)) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines
}
