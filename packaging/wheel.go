package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/driftstat/driftstat/internal/worker"
)

// packageTime is the time of every entry, so that the same binary gives the same package.
var packageTime = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

var (
	prerelease   = regexp.MustCompile(`^(alpha|beta|rc)\.?(\d+)$`)
	notAWordPart = regexp.MustCompile(`[^a-z0-9]+`)
)

// pythonVersion turns a semantic version into one that pip accepts and sorts alike.
func pythonVersion(version string) string {
	release, rest, found := strings.Cut(strings.ToLower(version), "-")
	if !found {
		return release
	}
	if match := prerelease.FindStringSubmatch(rest); match != nil {
		return release + map[string]string{"alpha": "a", "beta": "b", "rc": "rc"}[match[1]] + match[2]
	}
	// pip drops the leading zeros of a part that is all digits, as a commit's id may be, so the parts are joined.
	return release + ".dev0+" + notAWordPart.ReplaceAllString(rest, "")
}

// writeWheel writes a wheel that installs the binary as a script, beside the module.
func writeWheel(folder string, b build) error {
	version := pythonVersion(b.version)
	name := "driftstat-" + version
	info := name + ".dist-info/"
	wheel := "Wheel-Version: 1.0\nGenerator: driftstat\nRoot-Is-Purelib: false\n"
	for _, tag := range b.wheelTags {
		wheel += "Tag: py3-none-" + tag + "\n"
	}
	metadata := fmt.Sprintf("Metadata-Version: 2.4\nName: driftstat\nVersion: %s\nSummary: %s\n"+
		"Project-URL: Homepage, %s\nLicense-Expression: MIT\nLicense-File: LICENSE\nRequires-Python: >=3.9\n"+
		"Classifier: Framework :: Pytest\nClassifier: Typing :: Typed\n", version, summary, homepage)

	var files []file
	modules, _ := sources.ReadDir("python/driftstat")
	for _, module := range modules {
		content, _ := sources.ReadFile(path.Join("python/driftstat", module.Name()))
		files = append(files, file{"driftstat/" + module.Name(), content, 0o644})
	}
	files = append(files,
		file{"driftstat/_worker.py", []byte(worker.PythonScript), 0o644},
		file{name + ".data/scripts/" + b.command(), b.binary, 0o755},
		file{info + "METADATA", []byte(metadata), 0o644},
		file{info + "WHEEL", []byte(wheel), 0o644},
		file{info + "entry_points.txt", []byte("[pytest11]\ndriftstat = driftstat._plugin\n"), 0o644},
		file{info + "licenses/LICENSE", b.license, 0o644},
	)
	var record []byte
	for _, f := range files {
		sum := sha256.Sum256(f.content)
		digest := base64.RawURLEncoding.EncodeToString(sum[:])
		record = fmt.Appendf(record, "%s,sha256=%s,%d\n", f.name, digest, len(f.content))
	}
	files = append(files, file{info + "RECORD", append(record, info+"RECORD,,\n"...), 0o644})
	return writeZip(filepath.Join(folder, name+"-py3-none-"+strings.Join(b.wheelTags, ".")+".whl"), files)
}

func writeZip(path string, files []file) error {
	var whole bytes.Buffer
	archive := zip.NewWriter(&whole)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: packageTime}
		header.SetMode(f.mode)
		entry, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := entry.Write(f.content); err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return os.WriteFile(path, whole.Bytes(), 0o666)
}
