package check

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
	"unicode"
)

// commandFiles returns the paths that a command's words may name: the words themselves, their
// parts, as in "--rules=a.json" or a line for a shell, and the module after Python's -m.
func commandFiles(spec Spec, _ Env) (paths []string) {
	for i, word := range spec.Texts {
		paths = append(paths, word)
		parts := strings.FieldsFunc(word, func(r rune) bool { return r == '=' || unicode.IsSpace(r) })
		if len(parts) > 1 {
			paths = append(paths, parts...)
		}
		if i > 0 && spec.Texts[i-1] == "-m" {
			module := strings.ReplaceAll(word, ".", "/")
			paths = append(paths, module+".py", module+"/__main__.py")
		}
	}
	return paths
}

// withScript returns the spec with the digest of those of its files that exist.
func (s Spec) withScript(env Env) Spec {
	files := kinds[s.Kind].files
	if files == nil {
		return s
	}
	var digests string
	for _, path := range files(s, env) {
		digests += fileDigest(env.Dir, path)
	}
	if digests != "" {
		s.Script = fmt.Sprintf("%.8x", sha256.Sum256([]byte(digests)))
	}
	return s
}

type fileVersion struct {
	path    string
	size    int64
	changed time.Time
}

// fileDigests spares a suite from reading one script for each of its cases.
var fileDigests sync.Map

// fileDigest is the same whichever line ends a checkout has. It is "" if there is no such file, and
// for a compiled program outside the project, such as an interpreter, which differs among machines.
func fileDigest(dir, path string) string {
	installed := filepath.IsAbs(path)
	if !installed {
		path = filepath.Join(dir, path)
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	version := fileVersion{path, info.Size(), info.ModTime()}
	if known, ok := fileDigests.Load(version); ok {
		return known.(string)
	}
	f, err := os.Open(path)
	if err != nil {
		return "" // the check itself will say so
	}
	defer func() { _ = f.Close() }()
	sum := sha256.New()
	block := make([]byte, 64<<10)
	for {
		n, err := io.ReadFull(f, block)
		if installed && bytes.IndexByte(block[:n], 0) >= 0 {
			return ""
		}
		sum.Write(bytes.ReplaceAll(block[:n], []byte("\r"), nil))
		if err != nil {
			break
		}
	}
	digest := string(sum.Sum(nil))
	fileDigests.Store(version, digest)
	return digest
}
