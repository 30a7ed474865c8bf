package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/reports"
	"github.com/driftstat/driftstat/result"
)

// An ending is what every result has.
type ending struct {
	verdict  result.Verdict
	log      string
	warnings []result.Warning
	strict   bool
}

func endingOf(of reports.Result) (e ending) {
	switch r := of.(type) {
	case *result.Result:
		e = ending{r.Verdict, r.Log, r.Warnings, r.Strict}
	case *result.Calibration:
		e = ending{r.Verdict, r.Log, r.Warnings, false}
	case *result.Approval:
		e = ending{r.Verdict, r.Log, r.Warnings, false}
	case *result.History:
		e = ending{r.Verdict, "", r.Warnings, r.Strict}
	case *result.Comparison:
		e = ending{r.Verdict, *cmp.Or(r.Log, new("")), r.Warnings, r.Strict}
	}
	return e
}

// prepare checks the flags that a command shares with others, before it does anything.
func (a *app) prepare(o *driftstat.Options, out *output, inputs ...string) error {
	o.Progress = a.progress.update
	if o.RetryErrors && o.Resume == "" {
		return errors.New("--retry-errors needs --resume LOG")
	}
	return out.validate(append(inputs, o.Log, o.Resume, o.Replay)...)
}

// render writes the result. CSV has no place for the text of warnings.
func (a *app) render(out *output, outcome reports.Result) error {
	a.progress.stop()
	if out.format == "csv" {
		for _, w := range endingOf(outcome).warnings {
			a.note("warning: %s", strings.TrimPrefix(w.Case+": "+w.Message, ": "))
		}
	}
	err := out.write(a.stdout, outcome)
	if err != nil {
		a.exit = exitUnmeasured
	}
	if out.notices != nil {
		a.announce(out.notices, outcome)
	}
	return err
}

// judge renders a result and sets the exit code by its verdict.
func (a *app) judge(out *output, outcome reports.Result) error {
	err := a.render(out, outcome)
	switch e := endingOf(outcome); {
	case outcome.OK():
	case e.verdict == result.Error || e.verdict == result.Inconclusive && !e.strict:
		a.exit = exitUnmeasured
	default:
		a.exit = exitFailed
	}
	return err
}

// finish is judge for a command that drew samples. stopped is what ended it early, if anything.
func (a *app) finish(out *output, outcome reports.Result, stopped error) error {
	err := a.judge(out, outcome)
	e := endingOf(outcome)
	if stopped == nil {
		a.note("log: %s", e.log)
		return err
	}
	if e.verdict != result.Fail && e.verdict != result.Regressed {
		a.exit = exitUnmeasured
	}
	resume := resumeCommand(a.args, e.log)
	if a.hasCaller {
		resume = fmt.Sprintf("make the same call with resume=%q", e.log)
	}
	return errors.Join(err, fmt.Errorf("%w\nthe samples so far are kept; to finish the run:\n  %s", stopped, resume))
}

// resumeCommand is the command line again, with --resume in place of --out.
func resumeCommand(args []string, log string) string {
	words := []string{"driftstat"}
	for i := 0; i < len(args); i++ {
		switch name, _, hasValue := strings.Cut(args[i], "="); {
		case name == "--out" || name == "--resume" || name == "--"+resultFlag:
			if !hasValue {
				i++
			}
		case args[i] != "--":
			words = append(words, shellescape.Quote(args[i]))
		}
	}
	return strings.Join(append(words, "--resume", shellescape.Quote(log)), " ")
}
