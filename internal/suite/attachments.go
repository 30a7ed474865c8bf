package suite

import (
	"encoding/base64"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/input/textfile"
	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/sampler"
)

// An image, a PDF or a sound passes through templates as a mark: its number between two characters
// that Unicode reserves for a program's own use. A message is split into parts at the marks.
const (
	fileMark = "\ufdd0"
	endMark  = "\ufdd1"
)

// mediaKinds gives the kind of part for each type of file that the services take.
var mediaKinds = map[string]string{
	"image/png": sampler.ImagePart, "image/jpeg": sampler.ImagePart, "image/gif": sampler.ImagePart,
	"image/webp": sampler.ImagePart, "application/pdf": sampler.FilePart,
	"audio/wav": sampler.AudioPart, "audio/mpeg": sampler.AudioPart,
}

// attachments holds a suite's files that are no text.
type attachments struct {
	// urls has each file as a data URL, and parts has it as a part that shares those bytes.
	urls  []string
	parts []sampler.Part
	// marks has the mark for each path or data URL that was met.
	marks map[string]string
	size  int
}

func (a *attachments) add(key, url, name string) string {
	part := sampler.Part{}.WithSource(url)
	part.Kind = mediaKinds[part.MediaType]
	if part.Kind == sampler.FilePart {
		part.Name = name
	}
	if a.marks == nil {
		a.marks = map[string]string{}
	}
	a.marks[key] = fileMark + strconv.Itoa(len(a.parts)) + endMark
	a.urls, a.parts = append(a.urls, url), append(a.parts, part)
	return a.marks[key]
}

// mediaTypeOf judges a file by its first bytes. It returns "" for one that is not sent as a part.
func mediaTypeOf(path string) string {
	f, err := os.Open(path)
	if err != nil {
		return "" // reading it as text says why
	}
	defer func() { _ = f.Close() }()
	head, _ := io.ReadAll(io.LimitReader(f, 512))
	switch mediaType := strings.Replace(http.DetectContentType(head), "/wave", "/wav", 1); {
	case extension(path) == ".mp3":
		return "audio/mpeg"
	// A text may begin as a tagged sound does.
	case mediaType != "audio/mpeg" && mediaKinds[mediaType] != "":
		return mediaType
	}
	return ""
}

// unsentExtensions are those of images and documents that the services do not take.
var unsentExtensions = strings.Fields(
	".bmp .tif .tiff .heic .avif .doc .docx .pptx .odt .xlsx .mp4 .mov .m4a .ogg .flac")

// attach returns the mark for the file that a value names, or "" if that is text.
func (l *loader) attach(reference *node.Node, path string) (string, error) {
	if mark, ok := l.attached.marks[path]; ok || l.files[path] != nil {
		return mark, nil
	}
	mediaType := mediaTypeOf(path)
	if mediaType == "" {
		isMedia := slices.Contains(strings.Fields(".png .jpg .jpeg .gif .webp .pdf .wav"), extension(path))
		if isMedia || slices.Contains(unsentExtensions, extension(path)) {
			return "", reference.Errorf("%s is not text, nor a PNG, JPEG, GIF, WebP, PDF, WAV or MP3 file; "+
				"save it as one of those", path)
		}
		return "", nil
	}
	data, err := textfile.ReadBytes(path, maxAttachment)
	if err != nil {
		return "", reference.Errorf("%w", err)
	}
	l.attached.size += len(data)
	if l.attached.size > maxAttachments {
		return "", reference.Errorf("the images and documents up to here are larger than the limit of %d MiB; "+
			"shrink them, or split the suite", maxAttachments>>20)
	}
	l.noteRead(path)
	url := "data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(data)
	mark := l.attached.add(path, url, filepath.Base(path))
	l.suite.shared = append(l.suite.shared, l.attached.parts[len(l.attached.parts)-1].Data)
	return mark, nil
}

// markIfFile returns the mark for a value that is a file as a data URL, and any other value as it is.
func (l *loader) markIfFile(value string) string {
	if !strings.HasPrefix(value, "data:") || strings.ContainsAny(value, " \n") {
		return value
	}
	part := sampler.Part{}.WithSource(value)
	if mediaKinds[part.MediaType] == "" {
		return value
	} else if mark, ok := l.attached.marks[value]; ok {
		return mark
	}
	l.suite.shared = append(l.suite.shared, part.Data)
	return l.attached.add(value, value, "document.pdf")
}

// markedFile matches a mark, also as the image of Markdown that Prompty writes.
var markedFile = lazy.Regexp(`!\[[^\]\n]*\]\(` + fileMark + `(\d{1,9})` + endMark + `\)|` +
	fileMark + `(\d{1,9})` + endMark)

// eachMark calls visit with the text before each mark, and with the number of its file. It returns the rest.
func (a *attachments) eachMark(content string, visit func(before string, file int)) string {
	if !strings.Contains(content, fileMark) {
		return content
	}
	copied := 0
	for _, match := range markedFile().FindAllStringSubmatchIndex(content, -1) {
		file, _ := strconv.Atoi(content[max(match[2], match[4]):max(match[3], match[5])])
		if file < len(a.parts) {
			visit(content[copied:match[0]], file)
			copied = match[1]
		}
	}
	return content[copied:]
}

// splitAtFiles returns a text as parts. Blank text beside a file is left out, as a service may refuse it.
func (l *loader) splitAtFiles(content string) (parts []sampler.Part) {
	rest := l.attached.eachMark(content, func(before string, file int) {
		if strings.TrimSpace(before) != "" {
			parts = append(parts, sampler.Part{Kind: sampler.TextPart, Text: before})
		}
		parts = append(parts, l.attached.parts[file])
	})
	if len(parts) == 0 || strings.TrimSpace(rest) != "" {
		parts = append(parts, sampler.Part{Kind: sampler.TextPart, Text: rest})
	}
	return parts
}

// withURLs returns a variable's text with the file that it marks as a data URL.
func (a *attachments) withURLs(content string) string {
	url := content
	a.eachMark(content, func(_ string, file int) { url = a.urls[file] })
	return url
}

// refuseStrayFiles refuses a file that a variable has put where only text can stand.
func (f *finisher) refuseStrayFiles() error {
	if len(f.attached.parts) == 0 {
		return nil
	}
	var err error
	f.d.mapTexts(func(content string) string {
		if strings.Contains(content, fileMark) {
			err = f.d.Pos.Errorf("an image or a document can be sent only in a prompt or messages; " +
				"take its variable out of the checks, the golden, the context and the turns")
		}
		return content
	})
	return err
}
