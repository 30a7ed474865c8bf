// Package modeltest helps tests that run real models.
package modeltest

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/driftstat/driftstat/internal/testenv"
)

// Large opens a model other than the default embedder, and downloads it if need be. Outside CI it skips the test.
func Large[Model any](t testing.TB, open func() (Model, error)) Model {
	t.Helper()
	testenv.OnlyInCI(t, "runs a large model")
	model, err := open()
	if err != nil {
		t.Fatal(err)
	}
	return model
}

// ReadLines returns the values of a JSON Lines file.
func ReadLines[Line any](t testing.TB, path string) []Line {
	t.Helper()
	f, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = f.Close() }()
	var lines []Line
	for decoder := json.NewDecoder(f); decoder.More(); {
		var line Line
		if err := decoder.Decode(&line); err != nil {
			t.Fatal(err)
		}
		lines = append(lines, line)
	}
	return lines
}
