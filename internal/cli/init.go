package cli

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/driftstat/driftstat/internal/provider"
	"github.com/driftstat/driftstat/internal/suite"
)

var (
	//go:embed starter.yaml
	starterSuite []byte
	//go:embed starter/*.*
	functionStarters embed.FS
)

func (a *app) initCommand() *cobra.Command {
	var python, node bool
	cmd := &cobra.Command{
		Use:   "init [FILE]",
		Short: "Write a starter suite (default smoke/example.yaml)",
		Args:  takes(0, 1),
	}
	cmd.Flags().BoolVar(&python, "python", false, "test a Python function, and write one beside the suite")
	cmd.Flags().BoolVar(&node, "node", false, "test a JavaScript function, and write one beside the suite")
	cmd.MarkFlagsMutuallyExclusive("python", "node")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		path := append(args, filepath.Join(smokeFolder, "example.yaml"))[0]
		if !isSuiteFile(path) {
			path = filepath.Join(path, "example.yaml")
		}
		switch {
		case python:
			return a.writeFunctionStarter(path, "python.yaml", ".py")
		case node:
			return a.writeFunctionStarter(path, "node.yaml", ".mjs")
		}
		return a.writeStarter(path, starterSuite, map[string][]byte{})
	}
	return cmd
}

func (a *app) writeFunctionStarter(path, suiteFile, extension string) error {
	starter, _ := functionStarters.ReadFile("starter/" + suiteFile)
	code := map[string][]byte{}
	for _, name := range []string{"example_app" + extension, "example_checks" + extension} {
		code[name], _ = functionStarters.ReadFile("starter/" + name)
	}
	return a.writeStarter(path, starter, code)
}

// writeStarter writes a suite, and beside it the editors' schema and those of the other files that are not there yet.
func (a *app) writeStarter(path string, starter []byte, others map[string][]byte) error {
	if err := writeNew(path, starter); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists and was left alone; name another file: driftstat init FILE.yaml", path)
	} else if err != nil {
		return err
	}
	beside := "a schema for editors"
	if len(others) > 0 {
		beside = strings.Join(slices.Sorted(maps.Keys(others)), ", ") + " and " + beside
	}
	others["driftstat.schema.json"] = suite.Schema(provider.ConfigKeys())
	for name, content := range others {
		err := writeNew(filepath.Join(filepath.Dir(path), name), content)
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	_, err := fmt.Fprintf(a.stdout, "Wrote %s, with %s beside it. Try it:\n"+
		"  driftstat approve %s\n  driftstat run %[3]s\n  driftstat eval %[3]s\n",
		path, beside, shellescape.Quote(path))
	return err
}

func writeNew(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of a suite, for editors",
		Args:  takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			_, err := a.stdout.Write(suite.Schema(provider.ConfigKeys()))
			return err
		},
	}
}
