// Package textfile reads text files in the encodings that editors and
// spreadsheets save, and gives them as UTF-8. It only reads files.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"unicode/utf8"
)

// Open is os.Open with an error that names the file once and says what to do.
func Open(path string) (*os.File, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: no such file; check the path", path)
	} else if err != nil {
		return nil, err
	}
	if info, err := f.Stat(); err == nil && info.IsDir() {
		_ = f.Close()
		return nil, fmt.Errorf("%s: this is a folder; name a file", path)
	}
	return f, nil
}

// Read is [Encoding.Read] for UTF-8.
func Read(path string, limit int) ([]byte, error) { return Encoding{}.Read(path, limit) }

// ReadAll is [Read] for a stream; path names it in messages.
func ReadAll(path string, r io.Reader, limit int) ([]byte, error) {
	return Encoding{}.readAll(path, r, limit)
}

// Read returns a file of at most limit bytes as UTF-8, with no byte-order mark. With a
// [NotUTF8Error] it returns the bytes as they are, which may name their own encoding.
func (e Encoding) Read(path string, limit int) ([]byte, error) {
	f, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	return e.readAll(path, f, limit)
}

func (e Encoding) readAll(path string, r io.Reader, limit int) ([]byte, error) {
	var saved bytes.Buffer
	if e.charset != nil {
		r = io.TeeReader(r, &saved)
	}
	data, err := io.ReadAll(io.LimitReader(e.decode(r), int64(limit)+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, err)
	case len(data) > limit:
		return nil, tooLarge(path, limit)
	case bytes.IndexByte(data[:min(len(data), 4)], 0) >= 0:
		return nil, fmt.Errorf("%s: it starts with zero bytes, as UTF-16 without a byte-order mark does; "+
			"save the file as UTF-8", path)
	case !utf8.Valid(data):
		return data, &NotUTF8Error{Path: path, Line: firstBadLine(data)}
	case e.charset != nil:
		return data, refuseMisfit(path, saved.Bytes(), data)
	}
	return data, nil
}

// ReadBytes returns a file of at most limit bytes as it is, for one that is no text.
func ReadBytes(path string, limit int) ([]byte, error) {
	f, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(f, int64(limit)+1))
	if err == nil && len(data) > limit {
		return nil, tooLarge(path, limit)
	}
	return data, err
}

func tooLarge(path string, limit int) error {
	return fmt.Errorf("%s: larger than the limit of %d MiB; split it, or shrink it", path, limit>>20)
}

// refuseMisfit refuses a file that the named encoding has garbled, as a ban on garbled text never fails.
func refuseMisfit(path string, saved, decoded []byte) error {
	switch {
	case bytes.HasSuffix(saved, decoded):
		return nil
	case utf8.Valid(saved) && utf8.RuneCount(saved) < len(saved):
		return fmt.Errorf("%s: the file is UTF-8, which is not the suite's encoding; "+
			"save it with a byte-order mark, or save all files as UTF-8 and remove the key", path)
	case bytes.ContainsRune(decoded, utf8.RuneError):
		// A decoder writes this character in place of bytes that mean nothing to it.
		return fmt.Errorf("%s:%d: the text is not in the suite's encoding; save the file as UTF-8 "+
			"with a byte-order mark, or correct the key", path, firstBadLine(decoded))
	}
	return nil
}

// firstBadLine returns the line of the first replacement character, or byte that is not UTF-8.
func firstBadLine(data []byte) int {
	before := data[:bytes.IndexRune(data, utf8.RuneError)]
	return 1 + max(bytes.Count(before, []byte("\n")), bytes.Count(before, []byte("\r")))
}
