package textfile

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/driftstat/driftstat/internal/text"
)

var errUTF32 = errors.New("this is UTF-32, which is not read; save the file as UTF-8")

// refusedFormats are files that are named in an error instead of being read, by their first bytes.
var refusedFormats = map[string]error{
	"PK\x03\x04":       errors.New("this is a workbook or another zip archive, not text; save it as .xlsx, or as text"),
	"\xd0\xcf\x11\xe0": errors.New("this is an .xls workbook, or one with a password; save it as .xlsx without one"),
	"\x1f\x8b":         errors.New("this is compressed with gzip; unpack it first"),
	"PAR1\x15":         errors.New("this is a Parquet file, not text; export it as JSONL"),
	`{\rtf1`:           errors.New("this is rich text; save it as plain text"),
	"\xff\xfe\x00\x00": errUTF32,
	"\x00\x00\xfe\xff": errUTF32,
}

// An Encoding is how to read a file that has no byte-order mark. The zero Encoding is UTF-8.
type Encoding struct {
	charset encoding.Encoding
}

// Named returns the encoding of a name that browsers know, such as windows-1254 or shift_jis.
func Named(name string) (Encoding, error) {
	charset, err := htmlindex.Get(name)
	if err != nil || charset == encoding.Replacement {
		return Encoding{}, fmt.Errorf("unknown encoding %s; use a name such as utf-8, windows-1250, windows-1254, "+
			"shift_jis, gbk or macintosh", text.Quote(name))
	}
	if charset == unicode.UTF8 {
		return Encoding{}, nil
	}
	return Encoding{charset}, nil
}

// Decode converts a stream to UTF-8. A byte-order mark decides, and is dropped. Without one the
// bytes pass unchanged, even if they are not valid. Reading a workbook or an archive gives an error
// that says what it is.
func Decode(r io.Reader) io.Reader { return Encoding{}.decode(r) }

func (e Encoding) decode(r io.Reader) io.Reader {
	buffered := bufio.NewReaderSize(r, 64<<10)
	head, _ := buffered.Peek(6) // a failed read shows again at the next
	for magic, err := range refusedFormats {
		if bytes.HasPrefix(head, []byte(magic)) {
			return failingReader{err}
		}
	}
	var unmarked transform.Transformer = transform.Nop
	if e.charset != nil {
		unmarked = e.charset.NewDecoder()
	}
	return transform.NewReader(buffered, unicode.BOMOverride(unmarked))
}

type failingReader struct{ err error }

func (r failingReader) Read([]byte) (int, error) { return 0, r.err }

// A NotUTF8Error tells of bytes that could be text in any of several encodings.
// It quotes none of them, as the file may hold a secret.
type NotUTF8Error struct {
	Path string
	Line int
	// Remedy, if set, is offered in place of converting the file.
	Remedy string
}

func (e *NotUTF8Error) Error() string {
	return fmt.Sprintf("%s:%d: the text is not UTF-8; save the file as UTF-8, or %s", e.Path, e.Line,
		cmp.Or(e.Remedy, "convert it, as in iconv -f windows-1252 -t utf-8"))
}

// Stream is [Decode] that ends in a [NotUTF8Error] at the first byte that is not UTF-8.
func Stream(path string, r io.Reader) io.Reader {
	return &validator{r: transform.NewReader(Decode(r), encoding.UTF8Validator), at: NotUTF8Error{Path: path, Line: 1}}
}

type validator struct {
	r  io.Reader
	at NotUTF8Error
}

func (v *validator) Read(p []byte) (int, error) {
	n, err := v.r.Read(p)
	v.at.Line += bytes.Count(p[:n], []byte("\n"))
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		err = &v.at
	}
	return n, err
}
