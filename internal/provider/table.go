package provider

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/worker"
	"github.com/driftstat/driftstat/sampler"
)

// Traits say what the rest of the program must know of a provider, so that nothing tests a provider's name.
type Traits struct {
	// Application marks the user's own application, which is itself under test: its crash is a failed sample.
	Application bool
	// RunsProgram marks a provider that starts a program of the suite's choosing.
	RunsProgram bool
	// Stored marks a provider that reads samples from a file, and has no live target.
	Stored bool
	// KeepsHistory marks an agent that may remember a session's turns, so that none may be sent twice.
	KeepsHistory bool
	// NeedsPrices marks a service whose replies give tokens but no cost.
	NeedsPrices bool
	// CachesPrompts marks a service that can be asked to cache a prompt.
	CachesPrompts bool
	// RunsTools marks a model that can be offered a case's tools, and PlaysScripts
	// an agent that can be pointed at a case's scripted model.
	RunsTools, PlaysScripts bool
	// HasTrajectories marks replies that are likely to have steps,
	// and TextOnly those that never have steps or a status.
	HasTrajectories, TextOnly bool
	// TakesVars marks a function, which needs no prompt as it is given a case's vars.
	TakesVars bool
	// Seed, unless 0, is sent where the suite sets none.
	Seed int64
	// Timeout, unless 0, is a call's time limit where the suite sets none.
	Timeout time.Duration
}

// A config holds one provider's settings.
type config interface {
	// fields returns the keys of the config, each with the setter that stores its value.
	fields() node.Fields
	// open returns the target once the values are stored. It makes no call.
	open(o opening) (sampler.Target, error)
}

// A row describes one provider.
type row struct {
	Traits
	// config returns the settings at their defaults.
	config func() config
	// adjust, if set, changes the traits that depend on the settings, which it is given as typed.
	adjust func(t *Traits, settings map[string]any)
}

// table holds every provider that a suite may name.
var table = map[string]row{
	"agent": {
		Traits: Traits{Application: true, KeepsHistory: true, Seed: agentSeed},
		config: newAgentConfig,
	},
	"anthropic": {
		Traits: Traits{NeedsPrices: true, CachesPrompts: true, RunsTools: true},
		config: newAnthropicConfig,
	},
	"bedrock": {
		Traits: Traits{KeepsHistory: true, HasTrajectories: true},
		config: newBedrockConfig,
	},
	"command": {
		Traits: Traits{Application: true, RunsProgram: true, KeepsHistory: true, PlaysScripts: true, TakesVars: true},
		config: newCommandConfig,
		adjust: adjustCommandTraits,
	},
	"copilot-studio": {
		Traits: Traits{KeepsHistory: true},
		config: newCopilotConfig,
	},
	Echo: {
		config: func() config { return echoConfig{} },
	},
	"http": {
		Traits: Traits{Application: true, KeepsHistory: true, TakesVars: true},
		config: newHTTPConfig,
	},
	"node": {
		Traits: Traits{Application: true, RunsProgram: true, KeepsHistory: true, TakesVars: true},
		config: functionConfig(worker.Node),
	},
	"openai": {
		Traits: Traits{NeedsPrices: true, CachesPrompts: true, RunsTools: true},
		config: newOpenAIConfig,
		adjust: adjustOpenAITraits,
	},
	"python": {
		Traits: Traits{Application: true, RunsProgram: true, KeepsHistory: true, TakesVars: true},
		config: functionConfig(worker.Python),
	},
	Replay: {
		Traits: Traits{Stored: true},
		config: func() config { return &replayConfig{} },
	},
}

// TraitsOf returns the traits of the service's provider. One that is not in the table,
// such as a Go function or the local embedder, has none.
func TraitsOf(service suite.Service) Traits {
	r := table[service.Provider]
	if r.adjust != nil {
		r.adjust(&r.Traits, service.Config.Behaviour())
	}
	return r.Traits
}

// Names returns the providers that a suite may name, in order.
func Names() []string { return slices.Sorted(maps.Keys(table)) }

// namesWith lists the providers that have a trait, for a message.
func namesWith(has func(Traits) bool) string {
	names := slices.DeleteFunc(Names(), func(name string) bool { return !has(table[name].Traits) })
	last := len(names) - 1
	if last == 0 {
		return names[0] + " provider"
	}
	return strings.Join(names[:last], ", ") + " and " + names[last] + " providers"
}

// ConfigKeys returns the keys that each provider's config may hold, in order.
func ConfigKeys() map[string][]string {
	all := map[string][]string{}
	for name, r := range table {
		all[name] = r.config().fields().Keys()
	}
	return all
}
