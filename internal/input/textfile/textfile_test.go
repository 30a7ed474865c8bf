package textfile

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
)

// readIn saves the content in an encoding, and reads it as a suite that names another would.
func readIn(t *testing.T, saved encoding.Encoding, named, content string) (string, error) {
	t.Helper()
	file, err := saved.NewEncoder().String(content)
	if err != nil {
		t.Fatal(err)
	}
	e, err := Named(named)
	if err != nil {
		t.Fatal(err)
	}
	data, err := e.readAll("f", strings.NewReader(file), 1<<20)
	return string(data), err
}

func TestAByteOrderMarkDecides(t *testing.T) {
	const want = "id,prompt\na,“Größe” – 5 € şifre 退货\n"
	for _, saved := range []encoding.Encoding{
		unicode.UTF8BOM,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		for _, named := range []string{"utf-8", "windows-1254"} {
			if got, err := readIn(t, saved, named, want); got != want || err != nil {
				t.Errorf("%v as %s: got %q, %v", saved, named, got, err)
			}
		}
	}
}

func TestTheNamedEncodingIsUsed(t *testing.T) {
	for _, c := range []struct {
		saved      encoding.Encoding
		name, word string
	}{
		{unicode.UTF8, "UTF-8", "şifre"},
		{charmap.Windows1254, "windows-1254", "şifre"},
		{charmap.Windows1250, "cp1250", "příliš"},
		{charmap.Windows1251, "windows-1251", "Привет"},
		{charmap.Windows1252, "latin1", "„Gruß“"},
		{charmap.Macintosh, "macintosh", "café"},
		{japanese.ShiftJIS, "Shift_JIS", "テスト"},
		{simplifiedchinese.GBK, "gbk", "退货政策"},
		{korean.EUCKR, "euc-kr", "안녕하세요"},
		{unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "utf-16le", "şifre"},
	} {
		if got, err := readIn(t, c.saved, c.name, "a\n"+c.word); got != "a\n"+c.word || err != nil {
			t.Errorf("%s: got %q, %v", c.name, got, err)
		}
	}
	if _, err := Named("turkish"); err == nil || !strings.Contains(err.Error(), "windows-1254") {
		t.Errorf("an unknown name gave %v", err)
	}
}

func TestTextInAnotherEncodingIsRefused(t *testing.T) {
	for _, c := range []struct {
		saved                encoding.Encoding
		named, content, want string
	}{
		{charmap.Windows1252, "utf-8", "prompt\n„Gruß“", "f:2: the text is not UTF-8; save the file as UTF-8, or "},
		{charmap.Windows1251, "utf-8", "a\rb\rбесплатно", "f:3: the text is not UTF-8"},
		{unicode.UTF8, "windows-1254", "şifre", "f: the file is UTF-8, which is not the suite's encoding"},
		{charmap.Windows1252, "shift_jis", "a\ncafé b", "f:2: the text is not in the suite's encoding"},
	} {
		if _, err := readIn(t, c.saved, c.named, c.content); !strings.HasPrefix(fmt.Sprint(err), c.want) {
			t.Errorf("%v as %s: got %v", c.saved, c.named, err)
		}
	}
}

func TestAStreamEndsAtTheFirstByteThatIsNotUTF8(t *testing.T) {
	good := strings.Repeat("café\n", 5000)
	data, err := io.ReadAll(Stream("f", strings.NewReader("\ufeff"+good+"\xe9 more")))
	if string(data) != good || !strings.HasPrefix(fmt.Sprint(err), "f:5001: the text is not UTF-8") {
		t.Errorf("got %d bytes and %v", len(data), err)
	}
}

func TestWhatIsNotTextIsNamed(t *testing.T) {
	for content, want := range map[string]string{
		"PK\x03\x04\x14\x00":            "a workbook or another zip archive, not text",
		"\xd0\xcf\x11\xe0\xa1":          ".xls workbook",
		"a\x00b\x00":                    "UTF-16 without a byte-order mark",
		"\xff\xfe\x00\x00a\x00\x00\x00": "UTF-32",
		"\x1f\x8b\x08":                  "gzip",
		strings.Repeat("x", 1<<20+1):    "larger than the limit of 1 MiB",
	} {
		if _, err := ReadAll("f", strings.NewReader(content), 1<<20); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := Read(t.TempDir(), 1); err == nil || !strings.Contains(err.Error(), "this is a folder") {
		t.Errorf("a folder gave %v", err)
	}
}
