package reports

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/driftstat/driftstat/internal/phrase"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
	"github.com/driftstat/driftstat/sampler"
)

func spendFigures(s result.Spend) (figures []figure) {
	if s.Calls > 0 {
		saved := when(s.CallsSaved > 0, fmt.Sprintf("%d saved by early stopping", s.CallsSaved))
		figures = append(figures, figure{"Calls", fmt.Sprint(s.Calls), saved})
		switch {
		case s.CostUSD != nil:
			figures = append(figures, figure{"Cost", phrase.Dollars(*s.CostUSD), tokens(s.Tokens)})
		case s.Tokens != nil:
			figures = append(figures, figure{Label: "Tokens", Value: fmt.Sprint(s.Tokens.Total())})
		}
	}
	for _, service := range services(s) {
		figures = append(figures, service.figure())
	}
	return figures
}

type service struct {
	name string
	*result.ServiceSpend
}

func (s service) figure() figure {
	calls := text.Count(s.Calls, "call")
	if s.CostUSD == nil {
		return figure{s.name, calls, joined(", ", tokens(s.Tokens), "price unknown")}
	}
	return figure{s.name, phrase.Dollars(*s.CostUSD), joined(", ", calls, tokens(s.Tokens))}
}

// services lists those that were called for scoring.
func services(s result.Spend) []service {
	all := []service{{"Judge", s.Judge}, {"Embedder", s.Embedder}}
	return where(all, func(s service) bool { return s.ServiceSpend != nil })
}

func tokens(usage *sampler.Usage) string {
	if usage == nil {
		return ""
	}
	return text.Count(usage.Total(), "token")
}

// spendSentence returns "" if nothing was called.
func spendSentence(s result.Spend) string {
	var sentences []string
	if s.Calls > 0 {
		saved := when(s.CallsSaved > 0, fmt.Sprintf(" (%d saved by early stopping)", s.CallsSaved))
		calls := text.Count(s.Calls, "call") + saved
		sentences = append(sentences, joined(", ", calls, tokens(s.Tokens), orBlank(s.CostUSD, phrase.Dollars))+".")
	}
	for _, service := range services(s) {
		cost := cmp.Or(orBlank(service.CostUSD, phrase.Dollars), "price unknown")
		took := joined(", ", text.Count(service.Calls, "call"), tokens(service.Tokens), cost)
		sentences = append(sentences, service.name+": "+took+".")
	}
	return strings.Join(sentences, " ")
}
