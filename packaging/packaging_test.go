package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/internal/testenv"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// placeholder stands in for a platform's binary.
func placeholder(p platform) string {
	return fmt.Sprintf("#!/bin/sh\necho %s/%s \"$@\"\nexit 3\n", p.goos, p.goarch)
}

// packagePlaceholders builds the packages from archives that are named as goreleaser's, and returns their folder.
func packagePlaceholders(t *testing.T) string {
	dist := t.TempDir()
	for _, p := range platforms {
		name := filepath.Join(dist, "driftstat_1.2.0-rc.1_"+p.goos+"_"+p.goarch)
		files := []file{{"LICENSE", []byte("MIT"), 0o644}, {p.command(), []byte(placeholder(p)), 0o755}}
		if p.goos == "windows" {
			check(t, writeZip(name+".zip", files))
			continue
		}
		var whole bytes.Buffer
		compressed := gzip.NewWriter(&whole)
		archive := tar.NewWriter(compressed)
		for _, f := range files {
			check(t, archive.WriteHeader(&tar.Header{Name: f.name, Size: int64(len(f.content))}))
			_, _ = archive.Write(f.content)
		}
		check(t, archive.Close())
		check(t, compressed.Close())
		check(t, os.WriteFile(name+".tar.gz", whole.Bytes(), 0o666))
	}
	builds, err := readArchives(dist)
	check(t, err)
	folder := filepath.Join(dist, "packages")
	check(t, writePackages(folder, builds))
	return folder
}

func TestEachPlatformsPackagesHoldItsOwnBinary(t *testing.T) {
	folder := packagePlaceholders(t)
	for _, p := range platforms {
		wheel, err := zip.OpenReader(filepath.Join(folder, "driftstat-1.2.0rc1-py3-none-"+strings.Join(p.wheelTags, ".")+".whl"))
		check(t, err)
		record, err := fs.ReadFile(wheel, "driftstat-1.2.0rc1.dist-info/RECORD")
		check(t, err)
		for _, entry := range wheel.File[:len(wheel.File)-1] {
			content, _ := fs.ReadFile(wheel, entry.Name)
			sum := sha256.Sum256(content)
			line := fmt.Sprintf("%s,sha256=%s,%d\n", entry.Name, base64.RawURLEncoding.EncodeToString(sum[:]), len(content))
			if !strings.Contains(string(record), line) {
				t.Errorf("RECORD lacks %s", line)
			}
		}
		inWheel, _ := fs.ReadFile(wheel, "driftstat-1.2.0rc1.data/scripts/"+p.command())
		check(t, wheel.Close())

		var inTarball, described []byte
		check(t, readTar(filepath.Join(folder, "driftstat-"+p.nodeOS+"-"+p.nodeCPU+"-1.2.0-rc.1.tgz"),
			map[string]*[]byte{"package/" + p.command(): &inTarball, "package/package.json": &described}))
		var manifest struct{ OS, CPU []string }
		check(t, json.Unmarshal(described, &manifest))
		if string(inWheel) != placeholder(p) || string(inTarball) != placeholder(p) ||
			manifest.OS[0] != p.nodeOS || manifest.CPU[0] != p.nodeCPU {
			t.Errorf("%s/%s has %q and %q, for %v", p.goos, p.goarch, inWheel, inTarball, manifest)
		}
	}
}

func TestPipAndNPMChooseThePackageForThePlatform(t *testing.T) {
	testenv.OnlyInCI(t, "runs pip and npm")
	folder := packagePlaceholders(t)
	run := func(dir string, command ...string) (string, error) {
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Dir = dir
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
	for tag, binary := range map[string]string{
		"musllinux_1_1_aarch64": "linux/arm64", "macosx_14_0_arm64": "darwin/arm64", "win_amd64": "windows/amd64",
	} {
		target := t.TempDir()
		output, err := run(target, "python3", "-m", "pip", "install", "--no-index", "--find-links", folder, "--pre",
			"--platform", tag, "--only-binary", ":all:", "--target", ".", "--disable-pip-version-check", "driftstat")
		installed, _ := filepath.Glob(filepath.Join(target, "bin", "driftstat*"))
		if err != nil || len(installed) != 1 {
			t.Fatalf("%s: %v\n%s", tag, err, output)
		}
		if content, _ := os.ReadFile(installed[0]); !strings.Contains(string(content), binary) {
			t.Errorf("%s got %q", tag, content)
		}
	}

	project := t.TempDir()
	check(t, os.WriteFile(filepath.Join(project, "package.json"), []byte("{}"), 0o666))
	tarballs, _ := filepath.Glob(filepath.Join(folder, "*.tgz"))
	install := []string{"npm", "install", "--offline", "--no-audit", "--no-update-notifier", "--save-optional"}
	if output, err := run(project, append(install, tarballs...)...); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	output, err := run(project, "node_modules/.bin/driftstat", "two words")
	if output != runtime.GOOS+"/"+runtime.GOARCH+" two words\n" || fmt.Sprint(err) != "exit status 3" {
		t.Errorf("the command gave %q and %v", output, err)
	}
	// A teammate on another system needs the others to be in the lock file.
	if lock, _ := os.ReadFile(filepath.Join(project, "package-lock.json")); !bytes.Contains(lock, []byte(`"node_modules/driftstat-win32-arm64"`)) {
		t.Errorf("the lock file is\n%s", lock)
	}
}

func TestPythonVersion(t *testing.T) {
	for version, want := range map[string]string{
		"1.2.0": "1.2.0", "1.2.0-beta.2": "1.2.0b2", "0.0.0-SNAPSHOT-0123456": "0.0.0.dev0+snapshot0123456",
	} {
		if got := pythonVersion(version); got != want {
			t.Errorf("%s gave %s, want %s", version, got, want)
		}
	}
}

func TestAFolderWithNoArchiveIsRefused(t *testing.T) {
	if _, err := readArchives(t.TempDir()); err == nil || !strings.Contains(err.Error(), "-local") {
		t.Errorf("got %v", err)
	}
}
