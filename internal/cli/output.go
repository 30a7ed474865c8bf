package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/driftstat/driftstat/internal/atomicfile"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/reports"
)

// output holds the flags that say where a result goes, and in what form.
type output struct {
	formats   []string
	format    string
	json, all bool
	files     []*outputFile
	// notices is nil for a result that judges nothing.
	notices *notices
}

// An outputFile is written if its flag gave a path.
type outputFile struct {
	flag   string
	path   string
	render func(io.Writer, reports.Result) error
}

// addFormatFlags adds the flags for standard output. The first format is the default.
func addFormatFlags(cmd *cobra.Command, formats ...string) *output {
	o := &output{formats: formats}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&o.format, "format", formats[0], "print the result in this `FORMAT`: "+strings.Join(formats, ", "))
	f.BoolVar(&o.json, "json", false, "short for --format json")
	f.BoolVar(&o.all, "all", false, "list every case and warning in the table")
	cmd.MarkFlagsMutuallyExclusive("format", "json")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
	return o
}

// addOutputFlags adds those for a result that has every format.
func addOutputFlags(cmd *cobra.Command) *output {
	o := addFormatFlags(cmd, "table", "csv", "json", "markdown")
	csv := &outputFile{flag: "csv", render: reports.CSV}
	html := &outputFile{flag: "report", render: reports.HTML}
	junit := &outputFile{flag: "junit", render: reports.JUnit}
	// Pipelines that came from agentcheck look for its names.
	prefix := "driftstat"
	if cmd.Name() == "run" {
		prefix = "agentcheck"
	}
	cmd.Flags().StringVar(&csv.path, csv.flag, "", "also write the result to `FILE` as CSV")
	optionalFileFlag(cmd, &html.path, html.flag, prefix+"-report.html", "also write an HTML report to `FILE`")
	optionalFileFlag(cmd, &junit.path, junit.flag, prefix+"-results.xml", "also write JUnit XML to `FILE`")
	forCaller := &outputFile{flag: resultFlag, render: reports.JSON}
	cmd.Flags().StringVar(&forCaller.path, forCaller.flag, "", "")
	cmd.Flag(forCaller.flag).Hidden = true
	o.files = []*outputFile{csv, html, junit, forCaller}
	o.notices = addNotifyFlag(cmd)
	return o
}

// validate refuses, before anything is paid for, an output that could not be
// written or would replace one of the inputs.
func (o *output) validate(inputs ...string) error {
	if o.json {
		o.format = "json"
	}
	if !slices.Contains(o.formats, o.format) {
		return fmt.Errorf("unknown --format %q; %s", o.format, node.Suggest(o.format, o.formats))
	}
	for _, file := range o.files {
		if file.path == "" {
			continue
		}
		if file.path == "-" {
			return fmt.Errorf("--%s needs a file; --format says what goes to standard output", file.flag)
		}
		isSame := func(input string) bool { return sameFile(input, file.path) }
		if slices.ContainsFunc(inputs, isSame) || holdsInput(file.path) {
			return fmt.Errorf("--%s would overwrite %s; give it a file of its own", file.flag, file.path)
		}
		if err := atomicfile.Probe(file.path); err != nil {
			return err
		}
		inputs = append(inputs, file.path)
	}
	if o.notices != nil {
		return o.notices.load()
	}
	return nil
}

// write delivers the result everywhere that it can, whatever fails.
func (o *output) write(stdout io.Writer, result reports.Result) error {
	var faults []error
	for _, file := range o.files {
		if file.path == "" {
			continue
		}
		var content bytes.Buffer
		err := file.render(&content, result)
		if err == nil {
			err = atomicfile.Write(file.path, content.Bytes())
		}
		faults = append(faults, err)
	}
	return errors.Join(append(faults, o.print(stdout, result))...)
}

func (o *output) print(stdout io.Writer, result reports.Result) error {
	switch o.format {
	case "json":
		return reports.JSON(stdout, result)
	case "csv":
		return reports.CSV(stdout, result)
	case "markdown":
		return reports.Markdown(stdout, result)
	}
	width, isTerminal := terminalWidth(stdout)
	options := reports.TableOptions{All: o.all, Width: width, Color: isTerminal && os.Getenv("NO_COLOR") == ""}
	if columns, err := strconv.Atoi(os.Getenv("COLUMNS")); err == nil && columns > 0 {
		options.Width = columns
	}
	return reports.Table(stdout, result, options)
}

// terminalWidth reports whether w is a terminal that can be drawn on, and its width.
func terminalWidth(w io.Writer) (int, bool) {
	file, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0, false
	}
	width, _, err := term.GetSize(int(file.Fd()))
	return width, err == nil
}
