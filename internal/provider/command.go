package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/call/httpcall"
	"github.com/driftstat/driftstat/internal/call/process"
	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/sampler"
)

// exitTryAgain is EX_TEMPFAIL of sysexits.h.
const exitTryAgain = 75

// A commandTarget runs a program once for each sample.
type commandTarget struct {
	command process.Command
	model   string
	// input and output are "text" or "json". The output's form is declared,
	// never guessed, as an answer may itself look like an envelope.
	input, output string
	format        replyFormat
	cases         map[string]*suite.Case
	// shims is a folder to put first on the PATH, as typed.
	shims string
	// used holds the placeholders in the command's words and environment, which are filled if fills is set.
	used  placeholders
	fills bool
}

func newCommandConfig() config {
	return &commandTarget{command: process.Command{MaxOutput: httpcall.MaxReply}}
}

func (t *commandTarget) fields() node.Fields {
	return t.format.fields().With(node.Fields{
		"command": t.withPlaceholders(node.Texts(&t.command.Args)),
		"env":     t.withPlaceholders(envField(&t.command.Env)),
		"shims":   node.Text(&t.shims),
		"input":   node.Choice(&t.input, "text", "json"),
		"output":  node.Choice(&t.output, "text", "json"),
	})
}

func (t *commandTarget) withPlaceholders(set node.Setter) node.Setter {
	return func(n *node.Node) error {
		t.used.add(n, "\x00")
		return set(n)
	}
}

// scriptOption matches an interpreter with the option after which it takes source code.
var scriptOption = lazy.Regexp(`(?i)(^|[ /\\])` +
	`((ba|z|da|k|fi)?sh|python[\d.]*|node|deno|ruby|perl|pwsh|powershell|cmd)` +
	`(\.exe)? (-\S+ )*(-[a-z]*[cep]|--eval|-command|/c)$`)

// checkPlaceholders settles whether the command is a template. In a suite with no
// variables, braces that name nothing are the program's own syntax.
func (t *commandTarget) checkPlaceholders(o opening) error {
	t.fills = o.someCaseHasVars() && len(t.used) > 0 || t.used.has(suite.CallPlaceholders...)
	if !t.fills {
		t.used = nil
	}
	for i, word := range t.command.Args {
		found := placeholder().FindString(word)
		if t.fills && found != "" && (i == 0 || scriptOption().MatchString(strings.Join(t.command.Args[:i], " "))) {
			return o.errorf("the value of %s would be run as code; "+
				"pass it as a word of its own, after the program and its script, or under env", found)
		}
	}
	if t.input != "json" && !t.used.hasVars() {
		return cmp.Or(t.used.check(o), o.refuseCasesWithoutPrompt("the command's words"))
	}
	return t.used.check(o)
}

func adjustCommandTraits(t *Traits, settings map[string]any) {
	t.HasTrajectories = settings["output"] == "json"
	t.TextOnly = !t.HasTrajectories
}

func (t *commandTarget) open(o opening) (sampler.Target, error) {
	t.model = o.model
	t.cases = o.cases
	c := &t.command
	err := cmp.Or(t.format.check(o), t.checkPlaceholders(o))
	switch {
	case err != nil:
		return nil, err
	case len(c.Args) == 0:
		return nil, o.errorf("command needs config.command: a list of words, such as [python3, agent.py]")
	case t.format != replyFormat{} && t.output != "json":
		return nil, o.errorf("response_path and context_path are for a reply in JSON; add output: json, or remove them")
	}
	// A grammar reads the output itself where there are no steps.
	needsJSON := func(s check.Spec) bool { return s.NeedsTrajectory() && s.Kind != "action_grammar" }
	if t.output != "json" && o.underTest() && o.suite.HasCheck(needsJSON) {
		return nil, o.errorf("a test checks the agent's steps or status, and plain text has none; " +
			"add output: json to the config")
	}
	o.secrets.AddEnvironment(os.Environ())
	c.Dir, err = filepath.Abs(o.suite.Resolve("."))
	if err != nil {
		return nil, err
	}
	if t.shims != "" {
		folder, _ := filepath.Abs(o.suite.Resolve(t.shims))
		if info, err := os.Stat(folder); err != nil || !info.IsDir() {
			return nil, o.errorf("no folder of shims at %s; check config.shims, which is relative to the suite",
				o.suite.Resolve(t.shims))
		}
		c.Env = append(c.Env, "PATH="+folder+string(os.PathListSeparator)+c.SearchPath())
	}
	_, err = process.Find(*c)
	if err != nil && len(c.Args) == 1 && strings.Contains(c.Args[0], " ") {
		words := strings.Join(strings.Fields(c.Args[0]), ", ")
		return nil, o.errorf("no shell splits the command; write it as a list: [%s]", words)
	}
	if err != nil {
		return nil, o.errorf("%w", err)
	}
	return t, nil
}

func envField(into *[]string) node.Setter {
	return func(n *node.Node) error {
		if n.Kind != node.Map {
			return n.Want("a map of names to values")
		}
		for _, entry := range n.Items {
			var value string
			if entry.Key == "" || strings.Contains(entry.Key, "=") {
				return entry.Errorf("a variable needs a name without =; write NAME: value")
			}
			if err := node.Text(&value)(entry); err != nil {
				return err
			}
			*into = append(*into, entry.Key+"="+value)
		}
		return nil
	}
}

func (t *commandTarget) Draw(ctx context.Context, r sampler.Request) (sampler.Reply, error) {
	result, err := t.run(ctx, r)
	_, ofScript := errors.AsType[unscripted](err)
	switch {
	case err != nil && (ctx.Err() != nil || errors.Is(err, process.ErrTooMuchOutput) || ofScript):
		return sampler.Reply{}, err
	case err != nil:
		return sampler.Reply{}, fault.New(fault.Fatal,
			"%w; check that it is a program, or a script that starts with #!", err)
	case result.ExitCode != 0:
		return sampler.Reply{}, exitFault(t.command.Args[0], result)
	case t.output != "json" || t.format.answer == wholeReply:
		return sampler.Reply{Output: strings.TrimRight(result.Stdout, "\r\n")}, nil
	}
	return t.format.read([]byte(result.Stdout), t.cases[r.Case])
}

func (t *commandTarget) run(ctx context.Context, r sampler.Request) (process.Result, error) {
	if c := t.cases[r.Case]; c != nil && c.Script != nil {
		return runScripted(ctx, t.commandFor(r), c.Script, r)
	}
	return process.Run(ctx, t.commandFor(r))
}

func (t *commandTarget) commandFor(r sampler.Request) process.Command {
	c := t.command
	values := requestValues(r, t.model)
	c.Stdin = transcript(r)
	if t.input == "json" {
		c.Stdin = valueText(values) + "\n"
	}
	if t.fills {
		c.Args = fillWords(c.Args, values)
		c.Env = fillWords(c.Env, values)
	}
	c.Env = append(slices.Clip(c.Env), "DRIFTSTAT_CASE="+r.Case, "DRIFTSTAT_SAMPLE="+strconv.Itoa(r.Index))
	for name, value := range values {
		if name != "prompt" && name != "messages" && name != "vars" {
			c.Env = append(c.Env, "DRIFTSTAT_"+strings.ToUpper(name)+"="+valueText(value))
		}
	}
	return c
}

// fillWords needs no escaping, as no shell reads the words: each stays one word, whatever its value holds.
func fillWords(words []string, values map[string]any) []string {
	filled := make([]string, len(words))
	for i, word := range words {
		filled[i] = fillText(word, values, asItIs)
	}
	return filled
}

func exitFault(program string, result process.Result) error {
	how := fmt.Sprintf("exited with status %d", result.ExitCode)
	if result.ExitCode < 0 {
		how = "was ended by a signal"
	}
	said := cmp.Or(lastWords(result.Stderr), lastWords(result.Stdout), "it printed nothing")
	if result.ExitCode == exitTryAgain {
		return fault.New(fault.Throttled, "%s %s: %s", program, how, said)
	}
	return fault.Crash("%s %s: %s", program, how, said)
}

// lastWords returns the end of a program's output, where a traceback names its
// cause, on one line. It cuts no word in two, so a key in it can be masked.
func lastWords(output string) string {
	const wanted = 500
	words := strings.Fields(output)
	length := 0
	for i, word := range slices.Backward(words) {
		length += len(word) + 1
		if length > wanted {
			return "… " + httpcall.Excerpt(word) + " " + strings.Join(words[i+1:], " ")
		}
	}
	return strings.Join(words, " ")
}
