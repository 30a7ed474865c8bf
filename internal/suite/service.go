package suite

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"

	"github.com/driftstat/driftstat/internal/call/secret"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/lazy"
)

// A Service is a model and the way to reach it: a target, or an embedder.
type Service struct {
	Pos      node.Pos `json:"-"`
	Provider string   `json:"provider,omitempty"`
	Model    string   `json:"model,omitempty"`
	Config   Config   `json:"config,omitzero"`
	// PromptCache is the suite's own prompt_cache key. The config's overrides it.
	PromptCache bool `json:"prompt_cache,omitempty"`
	// StandIn marks the echo that answers in place of an agent whose address is not set. Its run shows nothing.
	StandIn  bool `json:"stand_in,omitempty"`
	modelPos node.Pos
}

// StandInCause says why a [Service.StandIn] answers, and what to do.
const StandInCause = "AGENT_URL is not set, so an offline echo stands in for your agent; set it, or add -p echo"

const promptCacheKey = "prompt_cache"

func (s *Service) fields() node.Fields {
	return node.Fields{
		"provider": func(n *node.Node) error {
			s.Pos = n.Pos
			return node.Text(&s.Provider)(n)
		},
		"model": func(n *node.Node) error {
			s.modelPos = n.Pos
			return node.Text(&s.Model)(n)
		},
		"config":       node.Keep(&s.Config.tree),
		promptCacheKey: node.Bool(&s.PromptCache),
	}
}

// WantsPromptCache reports whether the suite asks the service to cache prompts.
func (s Service) WantsPromptCache() bool {
	var wanted bool
	if s.Config.tree != nil && s.Config.tree.Get(promptCacheKey) != nil {
		// Opening the provider reports a bad value.
		_ = node.Bool(&wanted)(s.Config.tree.Get(promptCacheKey))
		return wanted
	}
	return s.PromptCache
}

func (s *Service) set(n *node.Node) error {
	s.Pos = n.Pos
	return n.Decode(n.Key, s.fields())
}

// Override returns the service with another provider or model; "" keeps either.
// A config written for another provider is dropped.
func (s Service) Override(provider, model string) Service {
	s.StandIn = s.StandIn && provider == ""
	if provider != "" && provider != s.Provider {
		if s.Provider != "" {
			s.Config = Config{}
		}
		s.Provider = provider
		s.Pos.Line = 0
	}
	s.Model = cmp.Or(model, s.Model)
	return s
}

// ModelName returns the model with its ${VAR}s expanded.
func (s Service) ModelName() (string, error) { return expand(s.modelPos, s.Model, &secret.Set{}) }

// A Config holds a provider's settings with their ${VAR}s unexpanded.
type Config struct {
	tree *node.Node
}

// Decode expands the ${VAR}s and applies fields. It notes every secret that
// it meets, and keeps them out of its error.
func (c Config) Decode(what string, secrets *secret.Set, fields node.Fields) error {
	if c.tree == nil {
		return nil
	}
	expanded, err := c.tree.Rewrite(func(n *node.Node) (string, error) {
		if strings.HasPrefix(n.Text, digestMark) {
			return "", errors.New(what + " is from a log, which keeps only a digest of it; " +
				"name the suite's file with --suite")
		}
		return expand(n.Pos, n.Text, secrets)
	})
	if err != nil {
		return err
	}
	noteSecrets(expanded, secrets)
	return secrets.Error(expanded.Decode(what, fields))
}

// $${NAME} stands for the text ${NAME}.
var variable = lazy.Regexp(`\$?\$\{[A-Za-z_][A-Za-z0-9_]*\}`)

func expand(at node.Pos, typed string, secrets *secret.Set) (expanded string, err error) {
	expanded = variable().ReplaceAllStringFunc(typed, func(reference string) string {
		if strings.HasPrefix(reference, "$$") {
			return reference[1:]
		}
		name := reference[2 : len(reference)-1]
		// CI systems pass a missing secret as an empty variable.
		value := os.Getenv(name)
		if value == "" {
			err = cmp.Or(err, at.Errorf("${%s} is unset or empty; export %s, or type the value here", name, name))
		}
		if secret.Named(name) {
			secrets.Add(value)
		}
		return value
	})
	return expanded, err
}

// noteSecrets adds every secret in an expanded config.
func noteSecrets(n *node.Node, secrets *secret.Set) {
	findSecrets(n, secrets)
	_, _ = n.Rewrite(func(scalar *node.Node) (string, error) {
		secrets.AddURL(scalar.Text)
		if secret.Named(scalar.Key) {
			secrets.Add(scalar.Text)
		}
		return scalar.Text, nil
	})
}

// findSecrets adds the secrets that are written inside longer texts, or as the word after an option.
func findSecrets(n *node.Node, secrets *secret.Set) {
	if n.Kind == node.Scalar {
		secrets.AddFound(n.Text)
	}
	for i, item := range n.Items {
		findSecrets(item, secrets)
		if n.Kind == node.List && i > 0 && strings.HasPrefix(n.Items[i-1].Text, "-") {
			secrets.AddFound(n.Items[i-1].Text + ` "` + item.Text + `"`)
		}
	}
}

// MarshalJSON leaves ${VAR}s unexpanded, and masks the secrets that it recognises.
// That is what a worker needs to call the service. A log stores less: see [Suite.ForLog].
func (c Config) MarshalJSON() ([]byte, error) {
	if c.tree == nil {
		return []byte("null"), nil
	}
	var typed secret.Set
	findSecrets(c.tree, &typed)
	masked, _ := c.tree.Rewrite(func(n *node.Node) (string, error) {
		if strings.HasPrefix(n.Text, digestMark) {
			return n.Text, nil
		}
		if secret.Named(n.Key) && !variable().MatchString(n.Text) {
			return secret.Mask, nil
		}
		var inURL secret.Set
		inURL.AddURL(variable().ReplaceAllString(n.Text, "x"))
		return typed.Text(inURL.Text(n.Text)), nil
	})
	return json.Marshal(masked.RequestValue())
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (c *Config) UnmarshalJSON(data []byte) (err error) {
	c.tree, err = node.ParseJSON(node.Pos{}, data)
	return err
}

// freeForm lists the settings that go to the user's own program or API. No list of
// names can tell which part of them is a secret, so a log has only their digests.
var freeForm = []string{"command", "env", "body", "headers", "url", "base_url"}

const digestMark = "digest:"

// ForLog returns the suite as a log stores it: enough to notice a change of its
// target or judge, but not to call one that has free-form settings.
func (s *Suite) ForLog() *Suite {
	logged := *s
	logged.Target.Config = s.Target.Config.digested()
	logged.Judge.Config = s.Judge.Config.digested()
	return &logged
}

func (c Config) digested() Config {
	settings := c.logged()
	if settings == nil {
		return Config{}
	}
	var digested Config
	data, _ := json.Marshal(settings)
	_ = digested.UnmarshalJSON(data)
	return digested
}

// logged returns the settings with digests for the free-form ones. It gives the
// same for a config and for any form in which a log has stored it.
func (c Config) logged() map[string]any {
	var settings map[string]any
	stored, _ := c.MarshalJSON()
	_ = json.Unmarshal(stored, &settings)
	for _, key := range freeForm {
		if value, set := settings[key]; set {
			settings[key] = digests(value)
		}
	}
	return settings
}

// digests replaces each text and number in a JSON value by a digest, followed by the ${VAR}s that it uses.
func digests(value any) any {
	switch v := value.(type) {
	case nil, bool:
		return v
	case []any:
		for i, item := range v {
			v[i] = digests(item)
		}
		return v
	case map[string]any:
		for key, item := range v {
			v[key] = digests(item)
		}
		return v
	}
	typed := fmt.Sprint(value)
	if typed == secret.Mask || strings.HasPrefix(typed, digestMark) || variable().FindString(typed) == typed {
		return typed
	}
	// Too short to give a value away, and long enough to notice another.
	sum := sha256.Sum256([]byte(typed))
	words := []string{fmt.Sprintf("%s%x", digestMark, sum[:2])}
	return strings.Join(append(words, variable().FindAllString(typed, -1)...), " ")
}

// Behaviour returns the settings that can change a target's answers, as the
// log stores them: all but where the server is, how to be let in, and caching.
func (c Config) Behaviour() map[string]any {
	settings := c.logged()
	maps.DeleteFunc(settings, func(key string, _ any) bool {
		return secret.Named(key) || key == "headers" || key == promptCacheKey || strings.HasSuffix(key, "url")
	})
	return settings
}
