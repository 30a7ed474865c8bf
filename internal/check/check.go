// Package check holds the properties that a sample can be held to.
//
// [Parse] turns a suite's items into [Spec]s, which can be stored, and
// [Compile] turns a Spec into a [Check]. Both work from the table in kinds.go.
//
// Parsing may read a schema's file. Of the checks, only command starts a program,
// and the others reach a model only through their [Env] or [Subject].
package check

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/worker"
	"github.com/driftstat/driftstat/sampler"
)

// An Env is what checks may use beside their sample.
type Env struct {
	// Dir is the suite's folder.
	Dir string
	// ReadFile, if set, reads a file that a check names, in the suite's encoding.
	ReadFile func(path string, limit int) ([]byte, error)
	// Secrets names further environment variables that a command's words must not show.
	Secrets []string
	// Judge is the model that grades rubrics. It does not retry.
	Judge sampler.Target
	// JudgeTimeout, unless 0, bounds a call to it for a check that sets no timeout.
	JudgeTimeout time.Duration
	// LoadFunction imports a python or node function. Where it is nil, such a check compiles but cannot run.
	LoadFunction func(language worker.Language, name string) (*worker.Function, error)
	// Model and Request are what a function's parameters can be filled from: the target's model, and a
	// request of the case.
	Model   string
	Request sampler.Request
}

// A JudgeObserver is told of each call to the judge, with what it returned.
type JudgeObserver func(sampler.Reply, error)

// A Subject is a sample, with what a check may need to know of its case.
type Subject struct {
	Request sampler.Request
	Reply   sampler.Reply
	Goldens []string
	// LatencyMS is nil for a sample that was not drawn live.
	LatencyMS *float64
	// TestContext holds the texts that the test gives as retrieved. The reply's own come first.
	TestContext []string
	// SimilarityThreshold is the least similarity at which a prose field passes golden_fields.
	SimilarityThreshold float64
	// Guessed says that SimilarityThreshold is a guess, so that only a far miss fails.
	Guessed bool
	// Similarities returns the similarity within each pair, for golden_fields.
	Similarities func(context.Context, []ProsePair) ([]float64, error)
	// Clash compares an output with a reference, for the no_contradiction check that spec states.
	Clash func(ctx context.Context, spec Spec, reference, output string) (Clash, error)
	// JudgeCalled may be nil.
	JudgeCalled JudgeObserver
}

// An Outcome is what a check found.
type Outcome struct {
	OK bool
	// Detail says what was wanted and what came, if the check failed.
	Detail string
	// Judgement is a judge's verdict and reason, which is stored either way.
	Judgement string
	// NearMiss says that the check passed only because its threshold is a guess.
	NearMiss bool
	// Clash is what no_contradiction found, even if the check passed.
	Clash *Clash
}

// A Check is safe for concurrent use. An error means that the sample could
// not be judged, which is not a failure.
type Check func(context.Context, *Subject) (Outcome, error)

// A test is a check before negation and the choice of a field.
type test struct {
	// want completes "wanted the output to ...".
	want string
	run  func(context.Context, *view) (finding, error)
}

// A finding is a test's result.
type finding struct {
	holds bool
	// unfit says that the question makes no sense for this output, such as a
	// range for a word. The check then fails even if it is negated.
	unfit bool
	// got says what came; "" stands for the text that was looked at.
	got       string
	judgement string
	nearMiss  bool
	// grade is a judge's number, where it was asked for one.
	grade float64
	clash *Clash
}

func unfit(format string, args ...any) finding {
	return finding{unfit: true, got: fmt.Sprintf(format, args...)}
}

// simple makes a test of a function that cannot meet an error.
func simple(want string, find func(*view) finding) (test, error) {
	return test{want, func(_ context.Context, v *view) (finding, error) { return find(v), nil }}, nil
}

// Compile prepares a check, or says why it could not work, could never fail
// or could never pass.
func Compile(spec Spec, env Env) (Check, error) {
	k, ok := kinds[spec.Kind]
	if !ok {
		return nil, fmt.Errorf("unknown check %s; a newer driftstat may know it", text.Quote(spec.Kind))
	}
	if err := cmp.Or(k.value.validate(spec), k.refuseModifiers(spec)); err != nil {
		return nil, err
	}
	field, err := parsePath(spec.Field)
	if err != nil {
		return nil, err
	}
	t, err := k.compile(spec, env)
	if err != nil {
		return nil, err
	}
	wanted := "wanted " + cmp.Or(k.subject, "the output")
	if spec.Field != "" {
		wanted = "wanted the field " + text.Quote(spec.Field)
	}
	if spec.Not {
		wanted += " not"
	}
	wanted += " to " + t.want
	focuses := spec.has(readsJSON) || spec.Field != ""

	return func(ctx context.Context, s *Subject) (Outcome, error) {
		v := &view{Subject: s, text: s.Reply.Output}
		if spec.Plain && spec.Field == "" {
			v.makePlain()
		}
		if focuses {
			if problem := v.focus(field, spec.Strict); problem != "" {
				return Outcome{Detail: wanted + ", got " + problem}, nil
			}
		}
		if spec.Plain && spec.Field != "" {
			v.makePlain()
		}
		found, err := t.run(ctx, v)
		if err != nil {
			return Outcome{}, err
		}
		outcome := Outcome{OK: !found.unfit && found.holds != spec.Not, Judgement: found.judgement, Clash: found.clash}
		outcome.NearMiss = found.nearMiss
		if !outcome.OK {
			outcome.Detail = wanted + ", got " + cmp.Or(found.got, v.shown())
		}
		return outcome, nil
	}, nil
}
