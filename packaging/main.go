// Packaging builds the Python wheels and the npm packages from a release's binaries.
//
//	goreleaser release --snapshot --clean && go run ./packaging
//	go run ./packaging -local
//
// The first form reads dist/, and builds them for every platform there. The second compiles driftstat for this
// machine alone. Both write to dist/packages, and publish nothing.
package main

import (
	"embed"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"
)

//go:embed python/driftstat/*.py python/driftstat/py.typed npm/driftstat.cjs
var sources embed.FS

const (
	summary  = "Did it get worse, or is that noise? Statistical regression tests for LLM features."
	homepage = "https://github.com/driftstat/driftstat"
)

// A platform has a name in Go, in Python and in Node.
type platform struct {
	goos, goarch string
	// wheelTags are the platform tags of its wheel. A static binary needs no C library, so it suits both of Linux's.
	wheelTags       []string
	nodeOS, nodeCPU string
}

var platforms = []platform{
	{"linux", "amd64", []string{"manylinux2014_x86_64", "musllinux_1_1_x86_64"}, "linux", "x64"},
	{"linux", "arm64", []string{"manylinux2014_aarch64", "musllinux_1_1_aarch64"}, "linux", "arm64"},
	{"darwin", "amd64", []string{"macosx_12_0_x86_64"}, "darwin", "x64"},
	{"darwin", "arm64", []string{"macosx_12_0_arm64"}, "darwin", "arm64"},
	{"windows", "amd64", []string{"win_amd64"}, "win32", "x64"},
	{"windows", "arm64", []string{"win_arm64"}, "win32", "arm64"},
}

// command returns the name of the binary.
func (p platform) command() string {
	if p.goos == "windows" {
		return "driftstat.exe"
	}
	return "driftstat"
}

// A build is what a release holds for one platform.
type build struct {
	platform
	version         string
	binary, license []byte
}

// A file is an entry of a package.
type file struct {
	name    string
	content []byte
	mode    os.FileMode
}

func main() {
	log.SetFlags(0)
	dist := flag.String("dist", "dist", "the `folder` of the release's archives; the packages go in its packages/")
	local := flag.Bool("local", false, "compile driftstat for this machine, and read no archive")
	flag.Parse()

	read := func() ([]build, error) { return readArchives(*dist) }
	if *local {
		read = compile
	}
	builds, err := read()
	out := filepath.Join(*dist, "packages")
	if err == nil {
		err = writePackages(out, builds)
	}
	if err != nil {
		log.Fatal("packaging: ", err)
	}
	written, _ := filepath.Glob(filepath.Join(out, "*"))
	for _, path := range written {
		fmt.Println(path)
	}
}

// writePackages replaces the packages in the folder, so that a pattern such as *.tgz finds one version.
func writePackages(folder string, builds []build) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	for _, pattern := range []string{"driftstat-*.whl", "driftstat-*.tgz"} {
		earlier, _ := filepath.Glob(filepath.Join(folder, pattern))
		for _, path := range earlier {
			if err := os.Remove(path); err != nil {
				return err
			}
		}
	}
	var writing errgroup.Group
	writing.Go(func() error { return writeLauncher(folder, builds[0]) })
	for _, b := range builds {
		writing.Go(func() error { return writeWheel(folder, b) })
		writing.Go(func() error { return writeBinaryPackage(folder, b) })
	}
	return writing.Wait()
}
