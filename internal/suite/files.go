package suite

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/input/textfile"
	"github.com/driftstat/driftstat/internal/text"
)

// filePrefix starts a value that stands for a file's content. A backslash
// before it makes the value plain text.
const filePrefix = "file://"

// read returns a file as UTF-8, and notes it among the suite's files.
func (l *loader) read(path string, limit int) ([]byte, error) {
	data, err := l.encoding.Read(path, limit)
	if err != nil {
		if !l.isBare() {
			err = offerEncodingKey(err)
		}
		return nil, err
	}
	l.noteRead(path)
	return data, nil
}

func (l *loader) noteRead(path string) {
	if !l.isRead[path] {
		l.isRead[path] = true
		l.suite.loaded = append(l.suite.loaded, path)
	}
}

// offerEncodingKey gives a file that is not UTF-8 the remedy that only a suite has.
func offerEncodingKey(err error) error {
	if notUTF8, ok := errors.AsType[*textfile.NotUTF8Error](err); ok {
		notUTF8.Remedy = "name its encoding in the suite, as in encoding: windows-1252"
	}
	return err
}

// parseData parses a file that may be JSON or YAML.
func parseData(path string, data []byte) (*node.Node, error) {
	if json.Valid(data) {
		return node.ParseJSON(node.Pos{File: path, Line: 1}, data)
	}
	return node.ParseYAML(path, data)
}

// isFileValue reports whether the node is file://PATH and nothing else.
func isFileValue(n *node.Node) bool {
	path, ok := strings.CutPrefix(n.Text, filePrefix)
	return ok && !text.Blank(path) && path[0] != ' ' && !strings.Contains(strings.TrimSpace(path), "\n")
}

// mentionsFile reports whether the tree could hold a file:// value.
func mentionsFile(n *node.Node) bool {
	return strings.Contains(n.Text, filePrefix) || slices.ContainsFunc(n.Items, mentionsFile)
}

// A loadedFile is read and parsed once, however many values name it.
type loadedFile struct {
	text string
	// tree is nil until a value needs the file's structure.
	tree *node.Node
}

// An inliner replaces the file:// values of one tree with their content.
type inliner struct {
	*loader
	// confined keeps paths within the working folder or the suite's. It holds
	// for what a file of tests names, as such data may come from anyone.
	confined bool
	// nested is set within a loaded file, which may name only files of text.
	// That rules out cycles.
	nested bool
	// inVariable is set within a variable, whose keys are its own and mean nothing here.
	inVariable bool
	// inMessages is set within a prompt or messages.
	inMessages bool
}

func (l *loader) inlinerFor(n *node.Node) inliner {
	return inliner{loader: l, confined: n.File != l.suite.Path || isHarness(n.File)}
}

// inline returns the tree with its file:// values loaded. n may be nil.
func (l *loader) inline(n *node.Node) (*node.Node, error) {
	if n == nil || !mentionsFile(n) {
		return n, nil
	}
	in := l.inlinerFor(n)
	in.inMessages = n.Key == "prompt" || n.Key == "messages"
	return in.walk(n, n.Key)
}

// inlineVariable is inline for a variable, whose file is data and no template.
func (l *loader) inlineVariable(n *node.Node) (*node.Node, error) {
	if !mentionsFile(n) {
		return n, nil
	}
	in := l.inlinerFor(n)
	in.inVariable = true
	loaded, err := in.walk(n, "golden")
	if err != nil {
		return nil, err
	}
	return asData(loaded), nil
}

// walk loads the values of n, which stands under key or in a list under it.
func (in inliner) walk(n *node.Node, key string) (*node.Node, error) {
	if n.Kind == node.Scalar {
		return in.scalar(n, key)
	}
	copied := *n
	copied.Items = make([]*node.Node, len(n.Items))
	for i, item := range n.Items {
		itemKey := key
		if n.Kind == node.Map {
			itemKey = item.Key
		} else if key == "turns" {
			itemKey = "content" // a bare turn is its prompt's text
		}
		var err error
		copied.Items[i], err = in.walk(item, itemKey)
		if err != nil {
			return nil, err
		}
	}
	if n.Kind == node.List && !in.inVariable && checksText(key) {
		copied.Items = flattened(copied.Items)
	}
	return &copied, nil
}

// fileKeys are those whose value may be a file.
var fileKeys = []string{
	"prompt", "messages", "content", "golden", "context", "turns",
	"rubric", "not_rubric", "no_contradiction", "not_no_contradiction",
}

// partKeys are those of a content part whose value may be a file.
var partKeys = []string{"text", "url", "image_url", "image", "data", "file_data", "file_url", "audio_url"}

func (in inliner) scalar(n *node.Node, key string) (*node.Node, error) {
	takesFile := slices.Contains(fileKeys, key) || in.inMessages && slices.Contains(partKeys, key)
	if (takesFile || checksText(key) || in.inVariable) && strings.HasPrefix(n.Text, `\`+filePrefix) {
		return withText(n, n.Text[1:]), nil
	}
	if strings.HasSuffix(key, "json_schema") && isFileValue(n) {
		return in.schemaPath(n)
	}
	if !isFileValue(n) || !takesFile && !in.isMeantAsFile(n, key) {
		return n, nil
	}
	path, err := in.path(n)
	if err != nil {
		return nil, err
	}
	if mark, err := in.attach(n, path); mark != "" || err != nil {
		return withText(n, mark), err
	}
	file, err := in.open(n, path)
	if err != nil {
		return nil, err
	}
	content := scalar(node.Pos{File: path, Line: 1}, n.Key, file.text)
	content.TextLine = 1
	switch {
	case in.inVariable:
		return content, nil
	case checksText(key):
		return textsToCheck(n, content, key)
	case key == "prompt" || key == "messages" || key == "turns":
		return in.prompt(n, content, key)
	}
	return content, nil
}

// prompt returns the text or the list that a file gives to the key, which is prompt, messages or turns.
func (in inliner) prompt(reference, content *node.Node, key string) (*node.Node, error) {
	path := content.File
	if !slices.Contains([]string{".json", ".yaml", ".yml"}, extension(path)) {
		loaded, err := textPrompt(content)
		if err != nil || key == "prompt" || key == "messages" && strings.Contains(loaded.Text, roleMark) {
			return loaded, err
		}
		return nil, reference.Errorf("%s takes a .json or .yaml file; "+
			"load a file of text as a prompt, or as a message's content", key)
	}
	tree, err := in.parsed(path, in.files[path])
	if err != nil && key == "prompt" && kindOf(content.Text) == taggedTemplate {
		return content, nil // it may be JSON once it is rendered
	} else if err != nil {
		return nil, err
	}
	if key != "turns" {
		found, err := dataPrompt(tree)
		if err != nil || found == nil && key == "prompt" {
			return content, err
		}
		tree = cmp.Or(found, tree)
	}
	if in.nested {
		return nil, reference.Errorf("a file that was itself loaded with file:// can load only text; "+
			"name %s in the suite", path)
	}
	in.nested = true
	return in.walk(tree.Under(reference.Key), key)
}

// isMeantAsFile tells a file from a URL that is to be taken as text, under a key that may hold either.
// An absolute path is taken for a URL. In a check, a path that leads nowhere is a slip if it has an extension.
func (in inliner) isMeantAsFile(n *node.Node, key string) bool {
	isCheck := !in.inVariable && checksText(key)
	if strings.HasPrefix(n.Text, filePrefix+"/") || !isCheck && !in.inVariable {
		return false
	}
	_, err := in.path(n)
	return err == nil || isCheck && extension(n.Text) != "" && len(usesIn(n)) == 0
}

// schemaPath gives the check a bare path, as it reads a schema's file itself.
func (in inliner) schemaPath(n *node.Node) (*node.Node, error) {
	path, err := in.path(n)
	if err != nil {
		return nil, err
	}
	path, err = filepath.Abs(path)
	return withText(n, path), err
}

// path returns the file that a value names, as seen from the working folder.
func (in inliner) path(n *node.Node) (string, error) {
	const asText = `if this is meant as text, write \file://`
	typed := strings.TrimSpace(strings.TrimPrefix(n.Text, filePrefix))
	if strings.Contains(n.Text, "{{") {
		return "", n.Errorf("a path is not a template; give a variable the whole file://PATH, and use that")
	}
	path := filepath.FromSlash(typed)
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(n.File), path)
	}
	if in.confined && !within(".", path) && !within(filepath.Dir(in.suite.Path), path) {
		return "", n.Errorf("%s is outside the working folder and the suite's, which a file of tests cannot leave; "+
			"move the file, or %s", text.Quote(typed), asText)
	}
	info, err := os.Stat(path)
	if err != nil {
		return "", n.Errorf("%s: no such file; check the path, which is relative to %s, or %s",
			text.Quote(path), filepath.Base(n.File), asText)
	}
	if !info.Mode().IsRegular() {
		return "", n.Errorf("%s is a folder or a device; name a file", text.Quote(path))
	}
	return path, nil
}

// within reports whether path is in the folder, once links are followed.
func within(folder, path string) bool {
	folder, path = realPath(folder), realPath(path)
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

// realPath returns an absolute path, with the links followed in as much of it as exists.
func realPath(path string) string {
	const longestPath = 4096
	path, _ = filepath.Abs(path) // "" is within no folder
	missing := ""
	for len(path) <= longestPath {
		resolved, err := filepath.EvalSymlinks(path)
		if err == nil || filepath.Dir(path) == path {
			return filepath.Join(cmp.Or(resolved, path), missing)
		}
		missing = filepath.Join(filepath.Base(path), missing)
		path = filepath.Dir(path)
	}
	return ""
}

// open returns a file's text with "\n" for each line break, and without those
// that editors add at the end.
func (in inliner) open(reference *node.Node, path string) (*loadedFile, error) {
	file := in.files[path]
	if file == nil {
		data, err := in.read(path, maxTextFile)
		if err != nil {
			return nil, reference.Errorf("%w", err)
		}
		content := unixLines.Replace(string(data))
		if text.Blank(content) {
			return nil, reference.Errorf("%s is empty; fill it in, or name another file", path)
		}
		if strings.Contains(content, "\x00") {
			return nil, reference.Errorf("%s is not text; name a text file, saved as UTF-8", path)
		}
		file = &loadedFile{text: strings.TrimRight(content, "\n")}
		in.files[path] = file
		in.suite.shared = append(in.suite.shared, file.text)
	}
	return file, nil
}

func (in inliner) parsed(path string, file *loadedFile) (*node.Node, error) {
	if file.tree == nil {
		tree, err := parseData(path, []byte(file.text+"\n"))
		if err != nil {
			return nil, err
		}
		file.tree = tree
	}
	// Each use makes a copy of the tree.
	return file.tree, in.growth.add(file.tree.Pos, itemSize*file.tree.Count())
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }
