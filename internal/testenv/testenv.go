// Package testenv decides which tests run, and finds what they need from outside the repository.
// Only tests import it.
package testenv

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// InCI reports whether the slow tests are switched on. .ci/run does that with CI=true.
func InCI() bool {
	return os.Getenv("CI") == "true"
}

// OnlyInCI skips a slow test outside CI, so that plain go test stays quick.
// The reason says what the test does, such as "starts a browser". CI itself
// passes -short only under an emulator, where such a test would take hours.
func OnlyInCI(t testing.TB, reason string) {
	t.Helper()
	if !InCI() {
		t.Skipf("%s; set CI=true to run it", reason)
	}
	if testing.Short() {
		t.Skipf("%s, which -short leaves out", reason)
	}
}

// Size returns the size of a test that runs everywhere: full in CI, and quick elsewhere.
func Size(quick, full int) int {
	if InCI() {
		return full
	}
	return quick
}

// VectorCache returns the folder in which all tests cache the default embedder's
// vectors, so that a text is embedded once and not on every run. It suits any
// test that does not count what is embedded or test the encoder itself.
func VectorCache(t testing.TB) string {
	t.Helper()
	dir, err := os.UserCacheDir()
	if err != nil {
		return t.TempDir()
	}
	return filepath.Join(dir, "driftstat-tests")
}

// Missing skips a test that lacks a model or a program. In CI, which installs
// them all, it fails the test instead.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	if InCI() {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// Root returns the repository's top folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Data returns the path of a public data set's file. The data sets keep their
// own licences, so they lie outside the repository: in $DRIFTSTAT_TEST_DATA,
// or else in shared/data beside it. Data skips the test outside CI, and if
// there is no such folder and the variable is unset. Otherwise a missing file
// fails the test.
func Data(t testing.TB, name string) string {
	t.Helper()
	OnlyInCI(t, "reads the public data "+name)
	dir := os.Getenv("DRIFTSTAT_TEST_DATA")
	if dir == "" {
		dir = filepath.Join(Root(), "..", "shared", "data")
		if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
			t.Skipf("needs the public data %s; see docs/testing.md", name)
		}
	}
	path := filepath.Join(dir, filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("the folder of data sets is incomplete; see docs/testing.md: %v", err)
	}
	return path
}
