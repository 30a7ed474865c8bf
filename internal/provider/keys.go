package provider

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/call/fault"
)

// An ambientKey is a key in the environment. A suite may come from anyone, so the key goes
// unasked only to its own service, or to the address that the environment itself gives.
type ambientKey struct {
	variable, addressVariable string
	// domains are those of its own service, which is reached over https.
	domains []string
	// setting is what a suite types to send the key elsewhere, with %s for its value.
	setting string
}

var (
	openAIKey    = ambientKey{"OPENAI_API_KEY", "OPENAI_BASE_URL", []string{"api.openai.com"}, `api_key: "%s"`}
	anthropicKey = ambientKey{"ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", []string{"api.anthropic.com"}, `api_key: "%s"`}
	azureKey     = ambientKey{"AZURE_OPENAI_API_KEY", "AZURE_OPENAI_ENDPOINT", []string{
		"openai.azure.com", "cognitiveservices.azure.com", "services.ai.azure.com", "api.cognitive.microsoft.com",
		"openai.azure.us", "openai.azure.cn",
	}, `api_key: "%s"`}
	copilotKey = ambientKey{"COPILOT_DIRECT_LINE_SECRET", "", []string{"directline.botframework.com"}, `secret: "%s"`}
	httpKey    = ambientKey{"AGENT_HTTP_API_KEY", "AGENT_HTTP_URL", nil, `headers: {Authorization: "Bearer %s"}`}
)

// mayGoTo reports whether the key may be sent to the address unasked.
func (k ambientKey) mayGoTo(address string) bool {
	to, err := url.Parse(address)
	if err != nil {
		return false
	}
	own, err := url.Parse(strings.TrimSpace(os.Getenv(k.addressVariable)))
	if err == nil && own.Scheme == to.Scheme && strings.EqualFold(own.Host, to.Host) {
		return true
	}
	within := func(domain string) bool { return strings.HasSuffix("."+strings.ToLower(to.Hostname()), "."+domain) }
	return to.Scheme == "https" && slices.ContainsFunc(k.domains, within)
}

// credential returns the config's key, or else the environment's if it may go to the address.
// It notes both as secrets.
func (o opening) credential(configured string, k ambientKey, address string) string {
	configured = strings.TrimSpace(configured)
	ambient := strings.TrimSpace(os.Getenv(k.variable))
	o.secrets.Add(configured)
	o.secrets.Add(ambient)
	switch {
	case configured != "" || ambient == "":
		return configured
	case k.mayGoTo(address):
		return ambient
	}
	*o.withheld = fmt.Sprintf("%s is not sent to an address that only the suite names; "+
		"to send it, add %s to the config",
		k.variable, fmt.Sprintf(k.setting, "${"+k.variable+"}"))
	return ""
}

// missingKey returns the error for a service that needs a key and has none.
func (o opening) missingKey(remedy string) error {
	if *o.withheld != "" {
		return o.errorf("%s", *o.withheld)
	}
	return o.errorf("%s", remedy)
}

// explainRefusal says so if a server turned a call away, and a key was withheld from it.
func (o opening) explainRefusal(err error) error {
	f, ok := errors.AsType[*fault.Fault](err)
	if !ok || *o.withheld == "" || f.Status != http.StatusUnauthorized && f.Status != http.StatusForbidden {
		return err
	}
	explained := *f
	explained.Err = fmt.Errorf("%w; %s", err, *o.withheld)
	return &explained
}
