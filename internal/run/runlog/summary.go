package runlog

import (
	"bytes"
	"hash/crc32"
	"io"
	"os"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/suite"
)

// A sealed is a summary of a run, and the checksum of the lines that it was made from.
type sealed[T any] struct {
	Checksum uint32 `json:"checksum"`
	Run      T      `json:"run"`
}

// seal returns nil if there is no summary, or the log cannot be read back.
func (w *Writer) seal(summary any) *sealed[any] {
	info, err := w.file.Stat()
	if summary == nil || !w.regular || err != nil {
		return nil
	}
	checksum, err := checksumOf(w.file, info.Size())
	if err != nil {
		return nil
	}
	return &sealed[any]{checksum, summary}
}

// ReadSummary returns the summary that a log's conclusion holds, and the commit and suites of its header,
// without parsing its samples. Both are nil if there is none, or if the log has changed since; reading
// it whole then shows any fault.
func ReadSummary[T any](path string) (*T, *Header) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil
	}
	defer func() { _ = file.Close() }()
	text, start := lastLine(file)
	var ending struct {
		Summary *sealed[*T] `json:"summary"`
	}
	if !isConclusion(text) || node.DecodeJSON(text, &ending) != nil || ending.Summary == nil {
		return nil, nil
	}
	if checksum, err := checksumOf(file, start); err != nil || checksum != ending.Summary.Checksum {
		return nil, nil
	}
	var opening struct {
		Commit string         `json:"commit"`
		Suites []*suite.Suite `json:"suites"`
	}
	if decodeOpening(path, &opening) != nil {
		return nil, nil
	}
	return ending.Summary.Run, &Header{Commit: opening.Commit, Suites: opening.Suites}
}

func isConclusion(line []byte) bool { return bytes.HasPrefix(line, []byte(`{"conclusion":`)) }

// lastLine returns a file's last line and its offset, or nil if it has only one or cannot be read.
func lastLine(file *os.File) (text []byte, start int64) {
	info, err := file.Stat()
	if err != nil {
		return nil, 0
	}
	for size := int64(64 << 10); size <= maxLine; size *= 2 {
		from := max(0, info.Size()-size)
		tail := make([]byte, info.Size()-from)
		if _, err := file.ReadAt(tail, from); err != nil {
			break
		}
		if i := bytes.LastIndexByte(bytes.TrimSuffix(tail, []byte("\n")), '\n'); i >= 0 {
			return tail[i+1:], from + int64(i) + 1
		}
		if from == 0 {
			break
		}
	}
	return nil, 0
}

// checksumOf covers a log up to end, from its header's options on. What comes
// before those says when and by what it was written, and bears on no result.
func checksumOf(file io.ReaderAt, end int64) (uint32, error) {
	buffer := make([]byte, 64<<10)
	n, _ := file.ReadAt(buffer[:min(end, 512)], 0) // a failed read shows again below
	from := int64(max(0, bytes.Index(buffer[:n], []byte(`"options":`))))
	sum := crc32.NewIEEE()
	_, err := io.CopyBuffer(sum, io.NewSectionReader(file, from, end-from), buffer)
	return sum.Sum32(), err
}
