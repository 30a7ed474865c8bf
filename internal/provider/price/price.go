// Package price turns token counts into US dollars. It touches nothing outside the program.
package price

import (
	"errors"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/sampler"
)

// A Price is in US dollars for a million tokens.
type Price struct {
	Input      float64 `json:"input"`
	CacheRead  float64 `json:"cache_read"`
	CacheWrite float64 `json:"cache_write"`
	Output     float64 `json:"output"`
}

// Cost returns the price of a reply, in US dollars.
func (p Price) Cost(u sampler.Usage) float64 {
	input := p.Input*float64(u.Input) + p.CacheRead*float64(u.CacheRead) + p.CacheWrite*float64(u.CacheWrite)
	return (input + p.Output*float64(u.Output)) / 1e6
}

// A Table holds a suite's own prices, by model. It may be nil.
type Table map[string]Price

// Lookup returns the price of the first of the names that has one in the
// table, or else of the first that has one built in. A dated snapshot without
// a price of its own has its model's. An unknown price is never zero.
func (t Table) Lookup(models ...string) (Price, bool) {
	if name, ok := t.find(models); ok {
		return t[name], true
	}
	name, ok := builtIn.find(models)
	return builtIn[name], ok
}

// find returns the table's name for the first of the models that it has.
func (t Table) find(models []string) (string, bool) {
	if len(t) == 0 {
		return "", false
	}
	for _, name := range models {
		if _, ok := t[name]; !ok {
			name = family(name)
		}
		if _, ok := t[name]; ok {
			return name, true
		}
	}
	return "", false
}

// Cost returns what a reply cost, or nil if that is unknown: what it says itself, or
// else its tokens at the price of its model, or else of the configured one. A built-in
// price follows the reply's service tier and the length of its prompt;
// one of the table's own is taken as it is.
func (t Table) Cost(reply sampler.Reply, configured string) *float64 {
	if reply.CostUSD != nil || reply.Usage == nil {
		return reply.CostUSD
	}
	models := []string{reply.Model, configured}
	if name, ok := t.find(models); ok {
		return new(t[name].Cost(*reply.Usage))
	}
	if name, ok := builtIn.find(models); ok {
		u := *reply.Usage
		prompt := (u.Input + u.CacheRead + u.CacheWrite) / max(1, reply.Calls)
		return new(forPrompt(name, prompt).Cost(u) * tierFactor(name, reply.Tier))
	}
	return nil
}

// Field stores the value of a suite's prices key.
func Field(into *Table) node.Setter {
	return func(n *node.Node) error {
		if n.Kind != node.Map {
			return n.Want("a map from models to their prices")
		}
		*into = Table{}
		var faults []error
		for _, model := range n.Items {
			p, err := parse(model)
			(*into)[model.Key] = p
			faults = append(faults, err)
		}
		return errors.Join(faults...)
	}
}

func parse(n *node.Node) (p Price, err error) {
	dollars := func(into *float64) node.Setter { return node.Number(into, 0, 1e6) }
	err = n.Decode("a price", node.Fields{
		"input":       dollars(&p.Input),
		"output":      dollars(&p.Output),
		"cache_read":  dollars(&p.CacheRead),
		"cache_write": dollars(&p.CacheWrite),
	})
	if err == nil && (n.Get("input") == nil || n.Get("output") == nil) {
		err = n.Errorf("a price needs input and output, in US dollars for a million tokens; add the missing one")
	}
	if n.Get("cache_read") == nil {
		p.CacheRead = p.Input
	}
	if n.Get("cache_write") == nil {
		p.CacheWrite = p.Input
	}
	return p, err
}

// AddUsage adds more to total, and returns total. Either may be nil.
func AddUsage(total, more *sampler.Usage) *sampler.Usage {
	if more == nil {
		return total
	}
	if total == nil {
		total = &sampler.Usage{}
	}
	total.Input += more.Input
	total.CacheRead += more.CacheRead
	total.CacheWrite += more.CacheWrite
	total.Output += more.Output
	total.Reasoning += more.Reasoning
	return total
}
