package score

import (
	"context"
	"fmt"
	"slices"

	"github.com/driftstat/driftstat/embed"
	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/text"
)

// prepareGoldens embeds the goldens, and refuses those that the embedder cannot judge.
func (s *Scorer) prepareGoldens(ctx context.Context) error {
	texts := goldensOf(s.suite)
	if len(texts) == 0 {
		return nil
	}
	embedder, err := s.config.Embedder()
	if err != nil {
		return err
	}
	s.embedder = embedder
	if err := refuseOtherEmbedder(s.suite, s.config.Baseline, embedder.Identity()); err != nil {
		return err
	}
	if err := refuseUnreadable(embedder, s.suite); err != nil {
		return err
	}
	vectors, spent, err := s.embedMetered(ctx, texts)
	if err != nil {
		return cannotEmbedGoldens(err)
	}
	s.unbilled.Store(spent)
	for _, c := range s.suite.Cases {
		whole := s.cases[c.Name]
		for _, turn := range append(slices.Clip(whole.earlier), whole) { // in the order of everyTurn
			own := embeddedGoldens(turn.Case)
			if !ComparesFields(turn.Case) {
				turn.goldens = vectors[:len(own)]
			}
			vectors = vectors[len(own):]
		}
	}
	return nil
}

// everyTurn returns the suite's cases, each after those of its earlier turns.
func everyTurn(s *suite.Suite) (cases []*suite.Case) {
	for _, c := range s.Cases {
		cases = append(append(cases, earlierCases(c)...), c)
	}
	return cases
}

// Probe embeds a suite's goldens, and its name in case it has none, to learn
// whether the embedder works and can read them.
func Probe(ctx context.Context, embedder embed.Embedder, s *suite.Suite) error {
	if err := refuseUnreadable(embedder, s); err != nil {
		return err
	}
	if _, err := embedder.Embed(ctx, append(goldensOf(s), "suite "+s.Name)); err != nil {
		return cannotEmbedGoldens(err)
	}
	return nil
}

func cannotEmbedGoldens(err error) error {
	return fault.New(fault.Fatal, "cannot embed the goldens: %w", err)
}

// ComparesFields reports whether a resolved case holds its outputs to its goldens field by field.
// Their similarity as whole texts is then neither measured nor calibrated.
func ComparesFields(c *suite.Case) bool {
	return slices.ContainsFunc(c.Checks(), check.Spec.ComparesFields)
}

// embeddedGoldens returns the texts that the case's outputs are compared with by
// similarity: its goldens, or under golden_fields the prose in them.
func embeddedGoldens(c *suite.Case) (texts []string) {
	if !ComparesFields(c) {
		return c.Goldens
	}
	for _, spec := range c.Checks() {
		texts = append(texts, proseOf(spec, c.Goldens)...)
	}
	return texts
}

func goldensOf(s *suite.Suite) (texts []string) {
	for _, c := range everyTurn(s) {
		texts = append(texts, embeddedGoldens(c)...)
	}
	return texts
}

// refuseUnreadable refuses a golden that is mostly unknown to the embedder, as unrelated texts would pass for it.
func refuseUnreadable(embedder embed.Embedder, s *suite.Suite) error {
	for _, c := range everyTurn(s) {
		for _, g := range embeddedGoldens(c) {
			coverage := embed.CoverageOf(embedder, g)
			if !coverage.Unreadable {
				continue
			}
			remedy := "choose a model that can, with these lines in the suite:\n" +
				"embedder:\n  model: " + embed.MultilingualModel
			if embedder.Identity().Model == embed.MultilingualModel {
				remedy = "choose an embedder that can, or replace the golden with checks"
			}
			return c.Pos.Errorf("the embedder cannot read %.0f%% of the golden of %s, "+
				"so unrelated texts would pass; %s",
				100*coverage.Unknown, text.Quote(c.Name), remedy)
		}
	}
	return nil
}

func refuseOtherEmbedder(s *suite.Suite, b *golden.Baseline, now embed.Identity) error {
	if b == nil || len(b.Cases) == 0 || b.Embedder.Fingerprint == "" || b.Embedder.Fingerprint == now.Fingerprint {
		return nil
	}
	return fmt.Errorf("%s was made with another embedder: %s (%s), not %s (%s); %s", s.BaselinePath(),
		b.Embedder.Model, b.Embedder.Fingerprint, now.Model, now.Fingerprint, calibrateAgain(s))
}
