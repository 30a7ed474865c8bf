package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
)

// writeLauncher writes the package that has the command. It depends on no platform's package by name,
// as npm would look that name up in its registry.
func writeLauncher(folder string, b build) error {
	script, _ := sources.ReadFile("npm/driftstat.cjs")
	manifest := map[string]any{
		"bin":     map[string]string{"driftstat": "driftstat.cjs"},
		"engines": map[string]string{"node": ">=20"},
	}
	return writeNPM(folder, "driftstat", b, manifest, file{"driftstat.cjs", script, 0o755})
}

// writeBinaryPackage writes the package that has one platform's binary.
func writeBinaryPackage(folder string, b build) error {
	manifest := map[string]any{"os": []string{b.nodeOS}, "cpu": []string{b.nodeCPU}, "preferUnplugged": true}
	return writeNPM(folder, "driftstat-"+b.nodeOS+"-"+b.nodeCPU, b, manifest, file{b.command(), b.binary, 0o755})
}

func writeNPM(folder, name string, b build, manifest map[string]any, program file) error {
	manifest["name"] = name
	manifest["version"] = b.version
	manifest["description"] = summary
	manifest["homepage"] = homepage
	manifest["license"] = "MIT"
	described, err := json.MarshalIndent(manifest, "", "  ")
	if err != nil {
		return err
	}

	var whole bytes.Buffer
	compressed := gzip.NewWriter(&whole)
	archive := tar.NewWriter(compressed)
	for _, f := range []file{{"package.json", described, 0o644}, {"LICENSE", b.license, 0o644}, program} {
		header := &tar.Header{
			Name: "package/" + f.name, Size: int64(len(f.content)), Mode: int64(f.mode), ModTime: packageTime,
		}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(f.content); err != nil {
			return err
		}
	}
	if err := errors.Join(archive.Close(), compressed.Close()); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, name+"-"+b.version+".tgz"), whole.Bytes(), 0o666)
}
