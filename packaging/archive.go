package main

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// readArchives returns a build for each of goreleaser's archives in the folder.
func readArchives(folder string) ([]build, error) {
	var builds []build
	for _, p := range platforms {
		suffix, read := "_"+p.goos+"_"+p.goarch+".tar.gz", readTar
		if p.goos == "windows" {
			suffix, read = "_"+p.goos+"_"+p.goarch+".zip", readZip
		}
		paths, _ := filepath.Glob(filepath.Join(folder, "driftstat_*"+suffix))
		for _, path := range paths {
			b := build{platform: p}
			b.version = strings.TrimSuffix(strings.TrimPrefix(filepath.Base(path), "driftstat_"), suffix)
			if len(builds) > 0 && builds[0].version != b.version {
				return nil, fmt.Errorf("%s holds versions %s and %s; remove one", folder, builds[0].version, b.version)
			}
			if err := read(path, map[string]*[]byte{p.command(): &b.binary, "LICENSE": &b.license}); err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			builds = append(builds, b)
		}
	}
	if len(builds) == 0 {
		return nil, fmt.Errorf("%s holds no archive; run goreleaser release --snapshot --clean, or add -local", folder)
	}
	return builds, nil
}

func readZip(path string, wanted map[string]*[]byte) error {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return err
	}
	defer func() { _ = archive.Close() }()
	for name, into := range wanted {
		if *into, err = fs.ReadFile(archive, name); err != nil {
			return err
		}
	}
	return nil
}

func readTar(path string, wanted map[string]*[]byte) error {
	compressed, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = compressed.Close() }()
	plain, err := gzip.NewReader(compressed)
	if err != nil {
		return err
	}
	archive := tar.NewReader(plain)
	for len(wanted) > 0 {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return errors.New("it lacks the binary or the licence")
		} else if err != nil {
			return err
		}
		if into := wanted[header.Name]; into != nil {
			if *into, err = io.ReadAll(archive); err != nil {
				return err
			}
			delete(wanted, header.Name)
		}
	}
	return nil
}

// compile builds the checkout in the working folder for this machine.
func compile() ([]build, error) {
	isOurs := func(p platform) bool { return p.goos == runtime.GOOS && p.goarch == runtime.GOARCH }
	i := slices.IndexFunc(platforms, isOurs)
	if i < 0 {
		return nil, fmt.Errorf("there is no package for %s/%s; use go install", runtime.GOOS, runtime.GOARCH)
	}
	b := build{platform: platforms[i], version: "0.0.0-local"}
	if commit, err := exec.Command("git", "rev-parse", "--short", "HEAD").Output(); err == nil {
		b.version = "0.0.0-SNAPSHOT-" + strings.TrimSpace(string(commit))
	}
	folder, err := os.MkdirTemp("", "driftstat-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }()

	binary := filepath.Join(folder, b.command())
	cmd := exec.Command("go", "build", "-o", binary, "-ldflags",
		"-s -w -X github.com/driftstat/driftstat/internal/version.release="+b.version, "./cmd/driftstat")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		return nil, fmt.Errorf("cannot compile ./cmd/driftstat; run this in the checkout's top folder: %w", err)
	}
	if b.license, err = os.ReadFile("LICENSE"); err != nil {
		return nil, err
	}
	b.binary, err = os.ReadFile(binary)
	return []build{b}, err
}
