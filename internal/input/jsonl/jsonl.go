// Package jsonl splits a stream into its JSON records. They usually stand one
// to a line, but an array of objects, or a run of indented ones, is read too.
// It opens no file.
package jsonl

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"unicode/utf8"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/input/textfile"
)

// A Record is valid only until the next is read.
type Record struct {
	// Pos has the line where the record starts. Records that share a line are
	// numbered on from it, so that no two have the same.
	node.Pos
	// Text is UTF-8 without outer spaces, and never empty. It may not be JSON.
	Text []byte
	// Unended is the size of a last record that nothing closes, or 0.
	Unended int
}

// Each calls visit for each record until it returns an error, and returns that.
// limit bounds a record, in bytes.
func Each(path string, r io.Reader, limit int, visit func(Record) error) error {
	scanner := bufio.NewScanner(eagerReader{textfile.Decode(r)})
	scanner.Buffer(make([]byte, min(limit, firstBuffer)), limit)
	s := splitter{line: 1}
	scanner.Split(s.split)
	record := Record{Pos: node.Pos{File: path}}
	for scanner.Scan() {
		// Files that were joined have a byte-order mark at each seam.
		raw := bytes.TrimSpace(bytes.TrimPrefix(scanner.Bytes(), []byte("\ufeff")))
		if len(raw) == 0 {
			continue
		}
		record.Line, record.Unended = max(s.start, record.Line+1), s.unended
		record.Text = raw
		// A last record that is cut short may end inside a character, which is no matter of encoding.
		if !utf8.Valid(raw) && (record.Unended == 0 || json.Valid(raw)) {
			return &textfile.NotUTF8Error{Path: path, Line: record.Line}
		}
		if err := visit(record); err != nil {
			return err
		}
	}
	err := scanner.Err()
	if errors.Is(err, bufio.ErrTooLong) {
		at := node.Pos{File: path, Line: s.line}
		return at.Errorf("the line is longer than the limit of %d MiB; give each record a line of its own", limit>>20)
	}
	if err != nil {
		return node.Pos{File: path}.Errorf("%w", err)
	}
	return nil
}

// firstBuffer is the scanner's buffer until a longer record makes it grow.
const firstBuffer = 64 << 10

// An eagerReader fills a buffer that has grown. The splitter looks through all of a record
// after each read, so a long one that came in small pieces would take quadratic time.
type eagerReader struct{ io.Reader }

func (r eagerReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	for err == nil && n < len(p) && len(p) > firstBuffer {
		var more int
		more, err = r.Reader.Read(p[n:])
		n += more
	}
	return n, err
}

type splitter struct {
	// next is lines or objects, once the first record has shown which.
	next func(data []byte, atEOF bool) (size int)
	// line is that of the next byte, and start that of the latest token.
	line, start int
	unended     int
	between     bool
}

func (s *splitter) split(data []byte, atEOF bool) (int, []byte, error) {
	if len(data) == 0 {
		return 0, nil, nil
	}
	next := s.next
	if next == nil {
		first := bytes.TrimSpace(data[:lineEnd(data)])
		next = s.lines
		switch {
		case string(first) == "{" && lineEnd(data) == len(data) && !atEOF:
			return 0, nil, nil
		case bytes.HasPrefix(first, []byte("[")) || string(first) == "{":
			s.next, next = s.objects, s.objects
		case len(first) > 0:
			s.next = s.lines
		}
	}
	s.between = false
	size := blankLines(data)
	if size == 0 {
		size = next(data, atEOF)
	}
	if size == 0 && atEOF {
		size, s.unended = len(data), len(data)
	}
	if size == 0 {
		return 0, nil, nil
	}
	token := data[:size]
	s.start = s.line
	s.line += bytes.Count(token, []byte("\n"))
	if returns := bytes.Count(token, []byte("\r")); returns > 0 {
		s.line += returns - bytes.Count(token, []byte("\r\n"))
	}
	if s.between {
		token = token[:0]
	}
	return size, token, nil
}

// blankLines returns the size of the empty lines that data starts with, so
// that millions of them take one step.
func blankLines(data []byte) int {
	blank := data[:len(data)-len(bytes.TrimLeft(data, " \t\r\n"))]
	if len(blank) == len(data) {
		blank = bytes.TrimSuffix(blank, []byte("\r")) // its line feed may be yet to come
	}
	return bytes.LastIndexAny(blank, "\r\n") + 1
}

// lineEnd returns the offset of the first line break, or len(data).
func lineEnd(data []byte) int {
	// Two quick searches beat one for either byte, if neither runs far ahead.
	for from := 0; from < len(data); from += 512 {
		window := data[from:min(from+512, len(data))]
		lf := bytes.IndexByte(window, '\n')
		if lf >= 0 {
			window = window[:lf]
		}
		if cr := bytes.IndexByte(window, '\r'); cr >= 0 {
			return from + cr
		} else if lf >= 0 {
			return from + lf
		}
	}
	return len(data)
}

// lines returns the size of the first line with its break, or 0 if it is not whole.
func (s *splitter) lines(data []byte, atEOF bool) int {
	end := lineEnd(data)
	switch rest := data[end:]; {
	case len(rest) == 0, string(rest) == "\r" && !atEOF:
		return 0
	case bytes.HasPrefix(rest, []byte("\r\n")):
		return end + 2
	}
	return end + 1
}

// objects returns the size of the first object, or of the punctuation before it.
func (s *splitter) objects(data []byte, atEOF bool) int {
	if gap := len(data) - len(bytes.TrimLeft(data, "[], \t\r\n")); gap > 0 {
		s.between = true
		if gap == len(data) && data[gap-1] == '\r' && !atEOF {
			gap-- // its line feed is yet to come
		}
		return gap
	}
	if data[0] != '{' {
		if size := s.lines(data, atEOF); size > 0 || !atEOF {
			return size
		}
		return len(data)
	}
	depth, quoted := 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted && c == '\n':
			return i + 1 // damaged: a lost quote must not hide the records after it
		case quoted:
		case c == '{':
			depth++
		case c == '}':
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
	if atEOF && len(data) > lineEnd(data) {
		return len(data) // a lost brace, which is not to be taken for a torn line
	}
	return 0
}
