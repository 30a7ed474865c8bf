package worker

import (
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/text"
)

// An Exception is what a function raised or threw.
type Exception struct {
	Type      string `json:"type"`
	Message   string `json:"message"`
	Traceback string `json:"traceback"`
	// Assertion marks a failed assert.
	Assertion bool `json:"assertion"`
	// Status is the HTTP status that the exception carries, as those of the model services' SDKs do, or 0.
	Status int `json:"status"`
	// Place is the innermost line of the user's own code, as in app.py:12, or "".
	Place string `json:"-"`
}

// String returns the exception on one line, as in "app.py:12: KeyError: 'tier'".
func (e *Exception) String() string {
	const longest = 500
	parts := []string{e.Place, e.Type, clipWords(e.Message, longest)}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

// clipWords returns the start of a text on one line. It cuts no word in two, so that a secret can be masked.
func clipWords(whole string, limit int) string {
	line := strings.Join(strings.Fields(whole), " ")
	if len(line) <= limit {
		return line
	}
	return line[:max(0, strings.LastIndexByte(line[:limit], ' '))] + "…"
}

var (
	pythonFrame = regexp.MustCompile(`^\s*File "(.+)", line (\d+)`)
	nodeFrame   = regexp.MustCompile(`^\s+at (?:async )?(?:[^(]*\()?(.+):(\d+):\d+\)?$`)
	// ownFrame matches the frames of the worker's script, and of the machinery of imports.
	ownFrame = regexp.MustCompile(`^\s*File "(<driftstat>|<frozen |.*importlib.(__init__|util)\.py|` +
		`.*driftstat._worker\.py)|^\s+at .*(\[eval\]|[ (]node:)`)
	libraryFile = regexp.MustCompile(`[/\\](site-packages|dist-packages|node_modules|lib[/\\]python3[.\d]*|Lib)[/\\]`)
)

// tidied returns the exception without the worker's own frames, and with its Place, relative to dir if it can be.
func (e Exception) tidied(dir string) *Exception {
	var kept []string
	skipping := false
	for line := range strings.Lines(e.Traceback) {
		line = strings.TrimRight(line, "\r\n")
		// Python prints a frame's code on the lines under it, indented further.
		isCode := strings.HasPrefix(line, "    ") && !nodeFrame.MatchString(line)
		skipping = ownFrame.MatchString(line) || skipping && isCode
		if skipping {
			continue
		}
		kept = append(kept, line)
		// Python lists the innermost frame last, and Node first.
		frame := pythonFrame.FindStringSubmatch(line)
		if frame == nil && e.Place == "" {
			frame = nodeFrame.FindStringSubmatch(line)
		}
		if frame != nil && !libraryFile.MatchString(frame[1]) && !strings.HasPrefix(frame[1], "<") {
			e.Place = shortPath(frame[1], dir) + ":" + frame[2]
		}
	}
	e.Traceback = strings.Join(kept, "\n")
	return &e
}

func shortPath(file, dir string) string {
	if address, err := url.Parse(file); err == nil && address.Scheme == "file" {
		file = address.Path
	}
	// Node reports the real path of a module, and Python the one that it was given.
	real, _ := filepath.EvalSymlinks(dir)
	shortest := file
	for _, base := range []string{dir, real} {
		if relative, err := filepath.Rel(base, file); err == nil && len(relative) < len(shortest) {
			shortest = relative
		}
	}
	return filepath.ToSlash(shortest)
}

// lines returns the end of the traceback.
func (e *Exception) lines() []string {
	var kept output
	_, _ = kept.Write([]byte(e.Traceback))
	return kept.take()
}

// importError explains a load that failed.
func (f *Function) importError(m *member, e *exchange) error {
	var cause string
	var details []string
	if e.raised != nil {
		raised := e.raised.tidied(f.spec.Dir)
		cause = raised.String()
		if raised.Place != "" {
			details = raised.lines()
		}
	} else {
		cause = e.err.Error()
		printed := Exception{Traceback: strings.Join(append(e.printed.take(), m.stray.take()...), "\n")}
		details = printed.tidied(f.spec.Dir).lines()
	}
	switch {
	case m.kill == nil:
	case strings.Contains(cause, "ModuleNotFoundError"):
		cause += fmt.Sprintf("; check the name, or activate the virtual environment that has it (this run used %s)",
			f.launch.Args[0])
	case strings.Contains(cause, "Unknown file extension"):
		cause += "; for TypeScript, install tsx in the project, or use Node 22.18 or later"
	}
	return fmt.Errorf("cannot import %s: %s", f.spec.Function,
		text.Lines(strings.TrimSpace(strings.Join(append([]string{cause}, details...), "\n"))))
}
