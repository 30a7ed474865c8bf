package provider

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/call/httpcall"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/sampler"
)

const openAIURL = "https://api.openai.com/v1"

// flexTimeout is how long OpenAI advises to wait for a reply of its flex tier.
const flexTimeout = 15 * time.Minute

type openAIConfig struct {
	account openAIAccount
	api     string
	extra   map[string]any
}

func newOpenAIConfig() config { return &openAIConfig{account: openAIAccount{header: http.Header{}}} }

func (c *openAIConfig) fields() node.Fields {
	return c.account.fields().With(node.Fields{
		"api":          node.Choice(&c.api, "chat", "responses"),
		"extra_body":   extraBodyField(&c.extra, "model", "messages", "input", "n", "stream", "seed", "temperature"),
		"prompt_cache": node.Bool(new(bool)),
	})
}

func adjustOpenAITraits(t *Traits, settings map[string]any) {
	// The name of a deployment says nothing of its price, but its replies name the model.
	t.NeedsPrices = settings["azure_endpoint"] == nil
	if extra, _ := settings["extra_body"].(map[string]any); extra["service_tier"] == "flex" {
		t.Timeout = flexTimeout
	}
}

func (c *openAIConfig) open(o opening) (sampler.Target, error) {
	account, err := o.completeAccount(c.account)
	if err != nil {
		return nil, err
	}
	setDefault(account.header, "Authorization", bearer(account.key))
	chat := &openAIChat{
		endpoint: newEndpoint(httpcall.Join(account.baseURL, "/chat/completions"), account.header),
		model:    o.model,
		extra:    c.extra,
	}
	responses := &openAIResponses{
		endpoint: newEndpoint(httpcall.Join(account.responsesURL(), "/responses"), account.header),
		model:    o.model,
		extra:    responsesFields(c.extra),
	}
	switch c.api {
	case "chat":
		return o.toolLoop(chat), nil
	case "responses":
		return o.toolLoop(responses), nil
	default:
		chatless := onlyResponses().MatchString(o.model)
		return o.toolLoop(&eitherAPI{chat: chat, responses: responses, chatless: chatless}), nil
	}
}

var (
	// onlyResponses matches the models that the chat API does not serve.
	onlyResponses = lazy.Regexp(`^(codex-|computer-use-|(gpt|o\d)\S*` +
		`-(pro|codex|deep-research|cyber|daybreak|rosalind|law|healthcare)(-|$))`)
	// toolsNeedResponses matches GPT-5.6 and later, whose chat API refuses tools unless reasoning is off.
	toolsNeedResponses = lazy.Regexp(`^gpt-(5\.([6-9]|\d\d)|[6-9])`)
)

// eitherAPI uses the chat API, unless the model's name says that it needs the
// Responses API and the server has that. A gateway may serve any model over chat.
type eitherAPI struct {
	chat      *openAIChat
	responses *openAIResponses
	// chatless says that the model's name is of one that the chat API does not serve.
	chatless bool
	served   feature
}

func (e *eitherAPI) turn(ctx context.Context, q question) (turn, error) {
	reasons := e.chat.extra["reasoning_effort"] != "none"
	toolsNeedIt := len(q.tools) > 0 && reasons && toolsNeedResponses().MatchString(e.chat.model)
	if !toolsNeedIt && !e.chatless {
		return e.chat.turn(ctx, q)
	}
	return e.served.try(
		func() (turn, error) { return e.responses.turn(ctx, q) },
		func() (turn, error) { return e.chat.turn(ctx, q) },
		func(err error) bool { return fault.Doubtful(err) || noSuchRoute().MatchString(err.Error()) },
	)
}

var noSuchRoute = lazy.Regexp(`^HTTP (404|405|501):`)

// An openAIAccount is where an OpenAI-compatible server is, and how to be let in.
type openAIAccount struct {
	// key is a bearer token. Azure's is in the header instead.
	baseURL, key string
	header       http.Header
	// azure and version are the resource's endpoint and its API's date, as typed.
	azure, version string
	// azureV1 is the base of Azure's v1 API, which has the Responses API whatever baseURL is.
	azureV1 string
}

func (a openAIAccount) responsesURL() string {
	if a.azureV1 != "" {
		return a.azureV1
	}
	return a.baseURL
}

func (a *openAIAccount) fields() node.Fields {
	return node.Fields{
		"base_url":       urlField(&a.baseURL),
		"api_key":        node.Text(&a.key),
		"headers":        headersField(a.header),
		"azure_endpoint": urlField(&a.azure),
		"api_version":    node.Text(&a.version),
	}
}

// completeAccount fills in what the config leaves to the environment.
func (o opening) completeAccount(a openAIAccount) (_ openAIAccount, err error) {
	switch {
	case o.model == "":
		return a, o.errorf("no model is set; add model: beside the provider")
	case a.azure != "":
		return o.azureAccount(a)
	case a.version != "":
		return a, o.errorf("api_version is for Azure; add azure_endpoint, or remove it")
	}
	a.baseURL, err = o.address(a.baseURL, "OPENAI_BASE_URL", openAIURL)
	a.key = o.credential(a.key, openAIKey, a.baseURL)
	if a.key == "" && a.header.Get("Authorization") == "" && httpcall.Join(a.baseURL, "") == openAIURL {
		return a, o.errorf("OPENAI_API_KEY is not set; export it, or set config.base_url to a server that needs no key")
	}
	return a, err
}

// azureAccount takes the model as the name of a deployment.
func (o opening) azureAccount(a openAIAccount) (openAIAccount, error) {
	if a.baseURL != "" {
		return a, o.errorf("base_url and azure_endpoint are both set; keep one")
	}
	setDefault(a.header, "Api-Key", o.credential(a.key, azureKey, a.azure))
	if a.header.Get("Api-Key") == "" && a.header.Get("Authorization") == "" {
		return a, o.missingKey("AZURE_OPENAI_API_KEY is not set; export it, or set config.api_key")
	}
	resource := strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(a.azure, "/"), "/v1"), "/openai")
	a.key = ""
	a.azureV1 = resource + "/openai/v1"
	a.baseURL = a.azureV1
	if a.version != "" {
		deployment := resource + "/openai/deployments/" + url.PathEscape(o.model)
		a.baseURL = deployment + "?api-version=" + url.QueryEscape(a.version)
	}
	return a, nil
}
