package reports

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/measure"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/stats"
)

// records ends with a row for each skipped test.
func (e evaluation) records() [][]string {
	warnings := e.warnings()
	models := map[string]string{}
	for _, s := range e.Suites {
		models[s.Name] = cmp.Or(strings.Join(s.ServedModels, " "), s.Model)
	}
	cases := slices.Clone(e.Cases)
	for _, c := range warnings.Skipped {
		nan := math.NaN()
		cases = append(cases, result.CaseResult{
			Suite: c.Suite, Name: c.Name, Verdict: skippedCode, Reason: c.Reason,
			PassRate: stats.Estimate{Value: nan, Low: nan, High: nan}, MinPassRate: nan,
		})
	}
	run := runCells(e.Run, e.Log, e.Verdict, e.Reason, e.Spend)
	measures := e.measures.names()
	return recordsOf(cases, func(c result.CaseResult) []cell {
		similarity, latency := orZero(c.Similarity), orZero(c.Latency)
		check, example := firstFailure(c.Failures)
		approved := orNaN(approvedRate(c.Approved))
		verdict := string(c.Verdict)
		if c.Gate == result.NoGate && statusOf(c.Verdict).Tone == good {
			verdict = notGated.Key()
		}
		return slices.Concat([]cell{
			{"suite", c.Suite}, {"case", c.Name}, {"verdict", verdict},
			{"samples", c.Samples}, {"passes", c.Passes}, {"errors", c.Errors},
			{"pass_rate", c.PassRate.Value}, {"low", c.PassRate.Low}, {"high", c.PassRate.High},
			{"min_pass_rate", c.MinPassRate},
			{"similarity_mean", similarity.Mean}, {"similarity_min", similarity.Min},
			{"threshold", known(thresholdOf(c.Similarity) != "", similarity.Threshold)},
			{"threshold_source", similarity.Source},
			{"failed_check", check}, {"example", example}, {"warnings", warnings.codes(c.Suite, c.Name)},
			{"latency_p50_ms", known(c.Latency != nil, latency.P50)},
			{"latency_p95_ms", known(c.Latency != nil, latency.P95)},
			{"date", e.Run.Started}, {"model", models[c.Suite]},
			{"task", c.Task}, {"tags", strings.Join(c.Tags, ", ")}, {"prompt", c.Prompt},
			{"approved_rate", approved}, {"change", c.Change}, {"rate_change", c.PassRate.Value - approved},
			{"cost_usd", c.CostUSD}, {"reason", c.Reason},
			{"gate", c.Gate}, {"floor", c.Floor}, {"require_held", c.RequireHeld},
			{"retries", c.Retries}, {"redrawn_errors", c.RedrawnErrors},
		}, run, e.measures.cells(measures, c.Measures, "similarity_mean"))
	})
}

func (r comparison) records() [][]string {
	run := runCells(r.Run, orZero(r.Log), r.Verdict, r.Reason, r.Spend)
	if r.Pair == nil {
		return r.modelRecords(run)
	}
	warnings := r.warnings()
	measures := r.measures.names()
	return recordsOf(r.Cases, func(c result.CaseComparison) []cell {
		c.CasePair = cmp.Or(c.CasePair, &result.CasePair{})
		a, b := c.Baseline, c.Candidate
		before, after := orZero(detailOf(c, 0)), orZero(detailOf(c, 1))
		check, example := firstFailure(c.Failures)
		_, failedBefore := firstFailure(baselineFailures(c))
		return slices.Concat([]cell{
			{"case", c.Name}, {"verdict", c.Verdict},
			{"baseline_samples", a.Samples}, {"baseline_passes", a.Passes}, {"baseline_errors", a.Errors},
			{"candidate_samples", b.Samples}, {"candidate_passes", b.Passes}, {"candidate_errors", b.Errors},
			{"difference", c.Difference.Value}, {"low", c.Difference.Low}, {"high", c.Difference.High},
			{"p_value", c.PValue}, {"adjusted_p_value", c.AdjustedPValue},
			{"similarity_difference", known(c.Similarity != nil, orZero(c.Similarity).Difference.Value)},
			{"failed_check", check}, {"example", example}, {"warnings", warnings.codes("", c.Name)},
			{"shift_p_value", known(r.Drift != nil, orZero(r.Drift).PValue)},
			{"shift", when(orZero(r.Drift).Changed, orZero(r.Drift).Reason)},
			{"date", r.Run.Started}, {"baseline", r.Baseline.Name}, {"candidate", r.Candidate.Name},
			{"direction", direction(c).Key()}, {"baseline_example", cmp.Or(before.Passing, failedBefore)},
			{"baseline_cost_usd", before.CostUSD}, {"candidate_cost_usd", after.CostUSD},
			{"context_change", strings.Join(contextChanges(c), "\n")},
		}, run, r.measures.cells(measures, c.Measures))
	})
}

func (r comparison) modelRecords(run []cell) [][]string {
	scores := r.scoreNames()
	return recordsOf(r.Models, func(m result.Model) []cell {
		difference, latency := orZero(m.Difference), orZero(m.Latency)
		var codes []string
		for _, w := range r.Warnings {
			if (w.Side == "" || w.Side == m.Name) && !slices.Contains(codes, w.Code) {
				codes = append(codes, w.Code)
			}
		}
		means := mapped(scores, func(name string) cell {
			mean, has := m.Scores[name]
			return cell{name + "_mean", known(has, mean)}
		})
		return slices.Concat([]cell{
			{"model", m.Name}, {"standing", m.Standing},
			{"best", r.Best != nil && *r.Best == m.Name}, {"chosen", r.Chosen != nil && *r.Chosen == m.Name},
			{"samples", m.Samples}, {"passes", m.Passes}, {"errors", m.Errors},
			{"pass_rate", m.PassRate.Value}, {"low", m.PassRate.Low}, {"high", m.PassRate.High},
			{"difference", known(m.Difference != nil, difference.Value)},
			{"difference_low", known(m.Difference != nil, difference.Low)},
			{"difference_high", known(m.Difference != nil, difference.High)},
			{"similarity", m.Similarity}, {"cost_usd", m.CostUSD}, {"cost_per_1000_usd", m.CostPer1000USD},
			{"latency_p50_ms", known(m.Latency != nil, latency.P50)},
			{"latency_p95_ms", known(m.Latency != nil, latency.P95)},
			{"violations", m.Violations}, {"dropped", m.Dropped},
			{"retries", m.Retries}, {"redrawn_errors", m.RedrawnErrors},
			{"warnings", strings.Join(codes, " ")}, {"date", r.Run.Started},
		}, run, means)
	})
}

func (a approval) records() [][]string {
	warnings := newWarningSet(a.Warnings, a.severalSuites())
	run := runCells(a.Run, a.Log, a.Verdict, a.Reason, a.Spend)
	return recordsOf(a.Cases, func(c result.ApprovedCase) []cell {
		check, example := firstFailure(c.Failures)
		return append([]cell{
			{"suite", c.Suite}, {"case", c.Name}, {"verdict", c.Verdict}, {"action", c.Action}, {"reason", c.Reason},
			{"samples", c.Samples}, {"passes", c.Passes}, {"errors", c.Errors}, {"min_pass_rate", c.MinPassRate},
			{"approved_rate", approvedRate(c.Approved)}, {"approved_samples", orZero(c.Approved).Samples},
			{"previous_rate", approvedRate(c.Previous)}, {"weak", c.Weak}, {"floor", c.Floor}, {"catches", c.Catches},
			{"threshold", known(thresholdOf(c.Similarity) != "", orZero(c.Similarity).Threshold)},
			{"blunt", orZero(c.Calibration).Blunt},
			{"failed_check", check}, {"example", example}, {"warnings", warnings.codes(c.Suite, c.Name)},
			{"date", a.Run.Started}, {"model", orZero(c.Approved).Model},
		}, run...)
	})
}

func (r calibration) records() [][]string {
	warnings := r.warnings()
	run := runCells(r.Run, r.Log, r.Verdict, r.Reason, r.Spend)
	nan := math.NaN()
	unmeasured := &golden.Bound{Threshold: nan, Epsilon: nan, Confidence: nan, Similarities: []float64{nan}}
	return recordsOf(r.Cases, func(c result.CalibratedCase) []cell {
		b := cmp.Or(c.Bound, unmeasured)
		inForce, _ := thresholdInForce(c)
		return append([]cell{
			{"case", c.Name}, {"task", c.Task}, {"verdict", calibrationStatus(c).Key()},
			{"samples", c.Samples}, {"good", c.Good}, {"errors", c.Errors},
			{"threshold", b.Threshold}, {"epsilon", b.Epsilon}, {"confidence", b.Confidence},
			{"similarity_min", b.Similarities[0]}, {"similarity_median", median(b.Similarities)},
			{"similarity_max", slices.Max(b.Similarities)}, {"auc", c.AUC}, {"false_accepts", c.FalseAccepts},
			{"adopted", c.Adopted}, {"warnings", warnings.codes(c.Suite, c.Name)},
			{"date", r.Run.Started}, {"suite", c.Suite},
			{"threshold_in_force", inForce}, {"blunt", c.Blunt}, {"contradiction_threshold", c.Contradiction},
		}, run...)
	})
}

func (h history) records() [][]string {
	type caseNight struct {
		result.CaseNight
		of  result.CaseHistory
		run result.Night
	}
	var rows []caseNight
	for _, c := range h.Cases {
		for _, n := range c.Nights {
			rows = append(rows, caseNight{n, c, h.Nights[n.Night]})
		}
	}
	measures := measure.Sorted(mapped(h.Measures, func(m result.MeasureHistory) string { return m.Name }))
	return recordsOf(rows, func(n caseNight) []cell {
		means := mapped(measures, func(name string) cell {
			value, ok := measure.Named(name).In(n.Measures)
			return cell{name + "_mean", known(ok && n.Samples > 0, value)}
		})
		decayed := slices.ContainsFunc(n.of.Alarms, func(a result.Alarm) bool {
			return a.Start <= n.Night && (a.Recovered == nil || n.Night < *a.Recovered)
		})
		return append([]cell{
			{"suite", n.of.Suite}, {"case", n.of.Name}, {"started", n.run.Started}, {"verdict", n.Verdict},
			{"samples", n.Samples}, {"passes", n.Passes}, {"errors", n.Errors},
			{"pass_rate", n.PassRate.Value}, {"low", n.PassRate.Low}, {"high", n.PassRate.High},
			{"min_pass_rate", n.MinPassRate}, {"repeat", n.Repeat}, {"decayed", decayed},
			{"changes", markText(n.Marks)},
			{"model", strings.Join(n.run.Models, " ")}, {"approved_rate", n.ApprovedRate},
			{"commit", n.run.Commit}, {"log", strings.Join(n.run.Logs, " ")},
		}, means...)
	})
}
