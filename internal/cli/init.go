package cli

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/driftstat/driftstat/internal/provider"
	"github.com/driftstat/driftstat/internal/suite"
)

//go:embed starter.yaml
var starterSuite []byte

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init [FILE]",
		Short: "Write a starter suite (default smoke/example.yaml)",
		Args:  takes(0, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			path := append(args, filepath.Join(smokeFolder, "example.yaml"))[0]
			if !isSuiteFile(path) {
				path = filepath.Join(path, "example.yaml")
			}
			if err := writeNew(path, starterSuite); errors.Is(err, fs.ErrExist) {
				return fmt.Errorf("%s already exists and was left alone; "+
					"name another file: driftstat init FILE.yaml", path)
			} else if err != nil {
				return err
			}
			schema := filepath.Join(filepath.Dir(path), "driftstat.schema.json")
			err := writeNew(schema, suite.Schema(provider.ConfigKeys()))
			if err != nil && !errors.Is(err, fs.ErrExist) {
				return err
			}
			_, err = fmt.Fprintf(a.stdout, "Wrote %s, with a schema for editors beside it. Try it:\n"+
				"  driftstat approve %s\n  driftstat run %[2]s\n  driftstat eval %[2]s\n", path, shellescape.Quote(path))
			return err
		},
	}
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
