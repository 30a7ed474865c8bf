package check

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/driftstat/driftstat/internal/agent/trajectory"
	"github.com/driftstat/driftstat/internal/call/process"
	"github.com/driftstat/driftstat/internal/call/secret"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/sampler"
)

const (
	// commandTimeout bounds one run of a command that sets no timeout.
	commandTimeout = time.Minute
	// maxVariableLength is the most characters in a variable that a command
	// is given, as systems refuse to start a program with a much longer one.
	maxVariableLength = 16000

	// longestDetail bounds what is kept of a program's or a judge's words.
	longestDetail = 500
)

var commandLine = shape{
	read: into(func(s *Spec) node.Setter {
		return func(n *node.Node) error {
			if n.Kind == node.Scalar && len(strings.Fields(n.Text)) > 1 {
				return n.Want("a list of words, such as [python3, check.py], as no shell splits it")
			}
			return node.Texts(&s.Texts)(n)
		}
	}),
	complete: someTexts.complete,
	schema:   someTexts.schema,
}

func (s Spec) timeout(fallback time.Duration) time.Duration {
	if s.TimeoutMS > 0 {
		return time.Duration(s.TimeoutMS) * time.Millisecond
	}
	return fallback
}

// secretsIn returns the secrets that are typed among a command's words, as in --api-key K.
func secretsIn(words []string) *secret.Set {
	var secrets secret.Set
	for i, word := range words {
		secrets.AddURL(word)
		secrets.AddFound(word)
		if i > 0 && strings.HasPrefix(words[i-1], "-") {
			secrets.AddFound(words[i-1] + ` "` + word + `"`)
		}
	}
	return &secrets
}

// withoutSecrets returns the spec as it may be stored or shown.
func (s Spec) withoutSecrets() Spec {
	if !s.RunsProgram() {
		return s
	}
	secrets := secretsIn(s.Texts)
	s.Texts = slices.Clone(s.Texts)
	for i, word := range s.Texts {
		s.Texts[i] = secrets.Text(word)
	}
	return s
}

// An ending is what a command came to.
type ending struct {
	code   int
	stdout string
	// crashed marks an uncaught Python exception. It exits 1 like a failure, but must not pass a negated check.
	crashed bool
	// words gives the exit code and the end of what was printed, without secrets.
	words string
}

// prepareCommand returns a function that runs a spec's command on a sample.
func prepareCommand(spec Spec, env Env) (func(context.Context, *view) (ending, error), error) {
	if slices.ContainsFunc(spec.Texts, func(word string) bool { return strings.Contains(word, secret.Mask) }) {
		return nil, errors.New("a secret among its words is not stored or sent to workers; " +
			"have the program read it from the environment")
	}
	program := process.Command{Args: spec.Texts, Dir: env.Dir}
	if _, err := process.Find(program); err != nil {
		return nil, err
	}
	limit := spec.timeout(commandTimeout)
	tooSlow := fmt.Errorf("the command did not end within %s; give it a longer timeout", limit)
	secrets := secretsIn(spec.Texts)
	secrets.AddEnvironment(os.Environ())
	secrets.AddNamed(env.Secrets)

	return func(ctx context.Context, v *view) (ending, error) {
		file, err := writeFacts(v.Subject)
		if err != nil {
			return ending{}, fmt.Errorf("cannot write the command's temporary file: %w", err)
		}
		defer func() { _ = os.Remove(file) }()
		call := program
		call.Stdin, call.Env = v.text, variables(v.Subject, file)

		ctx, cancel := context.WithTimeoutCause(ctx, limit, tooSlow)
		defer cancel()
		result, err := process.Run(ctx, call)
		if err != nil {
			return ending{}, err
		}
		end := ending{code: result.ExitCode, stdout: result.Stdout, words: "exit code " + strconv.Itoa(result.ExitCode)}
		end.crashed = strings.Contains(result.Stderr, "Traceback (most recent call last)") &&
			!strings.Contains(result.Stderr, "\nAssertionError")
		if result.ExitCode < 0 {
			end.words = "a signal"
		}
		if said := lastWords(secrets.Text(result.Stdout + "\n" + result.Stderr)); said != "" {
			end.words += ": " + said
		}
		return end, nil
	}, nil
}

func compileCommand(spec Spec, env Env) (test, error) {
	run, err := prepareCommand(spec, env)
	return test{"pass the command", func(ctx context.Context, v *view) (finding, error) {
		end, err := run(ctx, v)
		if err == nil && end.code != 0 && end.code != 1 {
			err = fmt.Errorf("the command must exit 0 to pass or 1 to fail, but ended with %s", end.words)
		}
		return finding{holds: end.code == 0, unfit: end.crashed && end.code != 0, got: end.words}, err
	}}, err
}

func measureByCommand(score Score, env Env) (meter, error) {
	run, err := prepareCommand(score.By, env)
	return func(ctx context.Context, v *view) (Reading, error) {
		end, err := run(ctx, v)
		if err != nil {
			return Reading{}, err
		}
		printed := strings.TrimSpace(end.stdout)
		lastLine := printed[strings.LastIndexByte(printed, '\n')+1:]
		value, err := strconv.ParseFloat(strings.TrimSpace(lastLine), 64)
		if err != nil || end.code != 0 {
			return Reading{}, fmt.Errorf("the command must print a number on its last line and exit 0, "+
				"but ended with %s", end.words)
		}
		return Reading{Value: value}, nil
	}, err
}

// lastWords returns the end of a program's output, where it says why it failed, on one line.
func lastWords(output string) string {
	runes := []rune(strings.Join(strings.Fields(output), " "))
	if len(runes) > longestDetail {
		return "…" + text.Line(string(runes[len(runes)-longestDetail:]))
	}
	return text.Line(string(runes))
}

func variables(s *Subject, factsFile string) []string {
	fitted := func(value string) string { return text.Clip(strings.ReplaceAll(value, "\x00", ""), maxVariableLength) }
	return []string{
		"DRIFTSTAT_CASE=" + fitted(s.Request.Case),
		"DRIFTSTAT_SAMPLE=" + strconv.Itoa(s.Request.Index),
		"DRIFTSTAT_PROMPT=" + fitted(s.Request.Prompt()),
		"DRIFTSTAT_GOLDEN=" + fitted(cmp.Or(s.Goldens...)),
		"DRIFTSTAT_CONTEXT=" + fitted(strings.Join(s.context(), "\n\n")),
		"DRIFTSTAT_STATUS=" + fitted(trajectory.Status(&s.Reply)),
		"DRIFTSTAT_FACTS=" + factsFile,
	}
}

// facts is the content of the file that DRIFTSTAT_FACTS names.
type facts struct {
	Case     string            `json:"case"`
	Sample   int               `json:"sample"`
	Messages []sampler.Message `json:"messages"`
	Vars     map[string]any    `json:"vars,omitempty"`
	Goldens  []string          `json:"goldens"`
	Output   string            `json:"output"`
	Status   string            `json:"status"`
	Steps    []sampler.Step    `json:"steps"`
	Context  []string          `json:"context"`
}

func writeFacts(s *Subject) (path string, err error) {
	f, err := os.CreateTemp("", "driftstat-facts-*.json")
	if err != nil {
		return "", err
	}
	err = json.NewEncoder(f).Encode(facts{
		Case:     s.Request.Case,
		Sample:   s.Request.Index,
		Messages: notNull(s.Request.Messages),
		Vars:     s.Request.Vars,
		Goldens:  notNull(s.Goldens),
		Output:   s.Reply.Output,
		Status:   trajectory.Status(&s.Reply),
		Steps:    notNull(s.Reply.Steps),
		Context:  notNull(s.context()),
	})
	err = errors.Join(err, f.Close())
	if err != nil {
		_ = os.Remove(f.Name())
	}
	return f.Name(), err
}

func notNull[T any](list []T) []T { return append([]T{}, list...) }
