package approve_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/driftstat/driftstat"
	"github.com/driftstat/driftstat/embed"
	"github.com/driftstat/driftstat/internal/model/modeltest"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/internal/run/score"
	"github.com/driftstat/driftstat/internal/runtest"
	"github.com/driftstat/driftstat/internal/testenv"
	"github.com/driftstat/driftstat/result"
)

// withRealModel returns options that use the default embedder, and keep no log.
func withRealModel(t *testing.T, o driftstat.Options) driftstat.Options {
	t.Helper()
	embedder, err := embed.Local(t.Context(), embed.LocalConfig{})
	if err != nil {
		testenv.Missing(t, "%v", err)
	}
	o.Embedder = embed.Cached(embedder, t.TempDir())
	return runtest.With(o)
}

const summaries = `
tests:
  - {name: late-parcel, prompt: p, golden: The customer's parcel is late and tracking has not updated for 5 days.}
  - {name: double-charge, prompt: p, golden: The customer was charged twice for a subscription and wants a refund.}
  - {name: login-loop, prompt: p, golden: The customer cannot log in after a password reset.}
`

func TestAJunkCalibrationNoLongerPasses(t *testing.T) {
	s := runtest.SuiteOf(t, summaries)
	rambling := withRealModel(t, driftstat.Options{Replay: filepath.Join(testenv.Root(), "golden", "testdata", "rambling.jsonl")})
	a := runtest.Must(driftstat.Approve(t.Context(), rambling, s))(t)
	if a.Verdict != result.Fail || len(a.Baselines) > 0 || !strings.Contains(a.Cases[0].Reason, "most refusals") {
		t.Errorf("approve: %s %s", a.Reason, a.Cases[0].Reason)
	}

	c := runtest.Must(driftstat.Calibrate(t.Context(), rambling, s))(t)
	if c.Verdict != result.Inconclusive || !strings.Contains(c.Reason, "3 cases cannot tell") {
		t.Errorf("calibrate: %s: %s", c.Verdict, c.Reason)
	}
	first := c.Cases[0]
	if first.Lowest[0].Similarity != first.Bound.Threshold || first.NonAnswer.Similarity < first.Bound.Threshold {
		t.Errorf("it shows %v and %v for the threshold %v", first.Lowest, first.NonAnswer, first.Bound.Threshold)
	}

	refusing := rambling
	refusing.Replay = ""
	refusing.Target = runtest.Constant("I'm sorry, I can't help with that.")
	if r := runtest.Eval(t, refusing, s); r.Verdict != result.Inconclusive {
		t.Errorf("a model that only refuses: %s: %s", r.Verdict, r.Reason)
	}

	// Once the model is mended, approve replaces the blunt threshold.
	mended := refusing
	mended.Filter = "login"
	mended.Target = runtest.Constant("The user is unable to sign in after resetting the password.")
	if a := runtest.Must(driftstat.Approve(t.Context(), mended, s))(t); !a.OK() || a.Cases[0].Similarity.Threshold < 0.6 {
		t.Errorf("%s %+v", a.Reason, a.Cases[0])
	}
}

func TestATypedThresholdThatIsTooLooseIsFlaggedAndNotApproved(t *testing.T) {
	s := runtest.SuiteOf(t, "defaults: {similarity: 0.01}"+summaries)
	o := withRealModel(t, driftstat.Options{Filter: "login", Target: runtest.Constant("The user cannot sign in after a reset.")})
	c := runtest.Must(driftstat.Calibrate(t.Context(), o, s))(t)
	if c.Verdict != result.Inconclusive || *c.Cases[0].Typed != 0.01 || runtest.Warned(c.Warnings, "threshold_too_low") == "" {
		t.Errorf("calibrate: %s, %v", c.Reason, c.Warnings)
	}
	if a := runtest.Must(driftstat.Approve(t.Context(), o, s))(t); a.OK() || !strings.Contains(a.Cases[0].Reason, "typed") {
		t.Errorf("approve: %s", a.Reason)
	}
}

func TestAdoptingWarnsOfSamplesWithNoCentre(t *testing.T) {
	o := withRealModel(t, driftstat.Options{Adopt: true, Replay: filepath.Join(testenv.Root(), "golden", "testdata", "rambling.jsonl")})
	c := runtest.Must(driftstat.Calibrate(t.Context(), o, runtest.SuiteOf(t, "tests: [{name: late-parcel, prompt: p}]")))(t)
	typical := c.Cases[0].Typical
	if runtest.Warned(c.Warnings, "no_centre") == "" || len(typical) < 2 || typical[0].Output != c.Cases[0].Adopted {
		t.Errorf("got %v and %v", typical, c.Warnings)
	}
}

func TestOutputsThatTheEmbedderCannotReadSetNoThreshold(t *testing.T) {
	o := withRealModel(t, driftstat.Options{Filter: "login", Samples: 5, Target: runtest.Constant("ลูกค้าเข้าสู่ระบบไม่ได้")})
	c := runtest.Must(driftstat.Calibrate(t.Context(), o, runtest.SuiteOf(t, summaries)))(t)
	if c.Verdict != result.Fail || c.Baseline != nil || !strings.Contains(runtest.Warned(c.Warnings, "no_good_sample"), "read") {
		t.Errorf("got %s, %v", c.Reason, c.Warnings)
	}
}

// exampleWithContradictions returns the support example, uncalibrated and with no_contradiction.
func exampleWithContradictions(t *testing.T) *driftstat.Suite {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join("examples", "support"))); err != nil {
		t.Fatal(err)
	}
	runtest.Must(0, os.Remove(filepath.Join(dir, "meaning.baseline.json")))(t)
	return runtest.Must(driftstat.LoadSuite(filepath.Join(dir, "meaning.yaml")))(t)
}

// contradictionsIn returns the outputs that no_contradiction fails, among the
// samples that pass their other assertions, and the number of those.
func contradictionsIn(t *testing.T, log string) (flagged []string, among int) {
	t.Helper()
	err := runtest.Must(runlog.Open(log))(t).Each(func(r *runlog.Record) error {
		contradicts := func(f runlog.Failure) bool { return strings.HasPrefix(f.Check, "no_contradiction") }
		asserts := func(f runlog.Failure) bool { return !contradicts(f) && f.Check != score.Similarity }
		if slices.ContainsFunc(r.Failed, asserts) {
			return nil
		}
		among++
		if slices.ContainsFunc(r.Failed, contradicts) {
			flagged = append(flagged, r.Output)
		}
		return nil
	})
	return runtest.Must(flagged, err)(t), among
}

func TestCalibratedContradictionsSpareTheExampleAndCatchAWrongAnswer(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the contradiction model on a few hundred texts")
	}
	modeltest.Large(t, func() (score.ContradictionChecker, error) { return score.OpenContradictions(t.Context(), nil) })
	const wrong = "We ship to Canada and Mexico, but we also offer shipping to other countries like the US and UK."
	o := withRealModel(t, driftstat.Options{Replay: filepath.Join("examples", "support", "approval-samples.jsonl")})
	for name, calibrate := range map[string]func(*driftstat.Suite) *float64{
		"calibrate": func(s *driftstat.Suite) *float64 {
			return runtest.Must(driftstat.Calibrate(t.Context(), o, s))(t).Cases[0].Contradiction
		},
		"approve": func(s *driftstat.Suite) *float64 {
			return runtest.Must(driftstat.Approve(t.Context(), o, s))(t).Cases[0].Calibration.Contradiction
		},
	} {
		s := exampleWithContradictions(t)
		if threshold := calibrate(s); threshold == nil || *threshold < 0.5 {
			t.Errorf("%s set the threshold %v", name, threshold)
		}
		night := driftstat.Options{Embedder: o.Embedder, Log: filepath.Join(t.TempDir(), "night.jsonl")}
		flagged, among := contradictionsIn(t, runtest.Eval(t, night, s).Log)
		t.Logf("%s: flagged %d of %d held-out samples", name, len(flagged), among)
		if among < 600 || 100*len(flagged) > among {
			t.Errorf("%s: it flags %q", name, flagged)
		}

		night = driftstat.Options{Embedder: o.Embedder, Filter: "shipping-countries", Fixed: true, Target: runtest.Constant(wrong)}
		night.Log = filepath.Join(t.TempDir(), "wrong.jsonl")
		if flagged, _ := contradictionsIn(t, runtest.Eval(t, night, s).Log); !slices.Contains(flagged, wrong) {
			t.Errorf("%s: the wrong answer passed", name)
		}
	}
}
