package httpcall

import (
	"slices"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/lazy"
)

// A row of the table says what one sort of complaint calls for.
type row struct {
	// statuses, if set, are the only ones that the row applies to. 3 stands for any 3xx, and 5 for any 5xx.
	statuses []int
	// If labels or words is set, either must match: the first the complaint's
	// type, code and details, and the second its message.
	labels, words lazy.Pattern

	// rejection marks a complaint about what the model wrote; finish is as in [Rejection].
	rejection bool
	finish    string
	kind      fault.Kind
	doubtful  bool
	remedy    string
}

const (
	keyRemedy   = "check the API key and what it may use"
	quotaRemedy = "the quota is spent, so add credit or raise the limit"
	proxyRemedy = "put the proxy's user and password in HTTPS_PROXY or HTTP_PROXY, or the server's name in NO_PROXY"
)

// table classifies the complaints of every provider. The first row that applies decides.
var table = []row{
	// The model's own failures. Groq gives the labels; Ollama, llama.cpp and OpenAI answer 500.
	{
		labels:    lazy.Regexp(`json_validate_failed|tool_use_failed|output_parse_failed|failed_generation`),
		words:     lazy.Regexp(`(?i)error parsing tool call|failed to parse tool call|model produced invalid content`),
		rejection: true,
	},
	// The service stopped the model for what it was doing.
	{labels: lazy.Regexp(`misalignment_policy_violation|bio_policy|cyber_policy`), rejection: true},
	// Replies that were cut short or filtered, which other servers send as successes.
	{words: lazy.Regexp(`max_tokens or model output limit was reached`), rejection: true, finish: "length"},
	{words: lazy.Regexp(`Output blocked by content filtering`), rejection: true, finish: "content_filter"},

	// Faults of every call.
	{statuses: []int{402}, kind: fault.Fatal, remedy: quotaRemedy},
	{
		labels: lazy.Regexp(`insufficient_quota|billing_(error|hard_limit|not_active)|(spend|spending|usage)_limit|` +
			`credit_balance`),
		kind: fault.Fatal, remedy: quotaRemedy,
	},
	{
		statuses: []int{400, 403},
		words: lazy.Regexp(`credit balance is too low|(spend|usage) limits? (has been )?reached|` +
			`reached your .*usage limits|Key limit exceeded`),
		kind: fault.Fatal, remedy: quotaRemedy,
	},
	{
		statuses: []int{429},
		labels:   lazy.Regexp(`PerDay`),
		words:    lazy.Regexp(`free-models-per-day`),
		kind:     fault.Fatal, remedy: "the day's quota is spent, so resume tomorrow or raise the limit",
	},
	{statuses: []int{401}, kind: fault.Fatal, remedy: keyRemedy},
	{
		labels: lazy.Regexp(`invalid_api_key|authentication_error|API_KEY_INVALID|\b401\b`),
		kind:   fault.Fatal, remedy: keyRemedy,
	},
	{
		statuses: []int{400, 403},
		words:    lazy.Regexp(`(?i)API key (not valid|expired)|(incorrect|invalid|pass a valid) API key`),
		kind:     fault.Fatal, remedy: keyRemedy,
	},
	{statuses: []int{407}, kind: fault.Fatal, remedy: proxyRemedy},
	{statuses: []int{3}, kind: fault.Fatal, remedy: "set the URL to the address that it redirects to"},
	{statuses: []int{404, 405}, kind: fault.Fatal, remedy: "check the URL and the model's name"},
	{
		labels: lazy.Regexp(`model_not_found|model_decommissioned|unsupported_(parameter|value)|DeploymentNotFound`),
		kind:   fault.Fatal, remedy: "check the model's name and the settings that it accepts",
	},

	// Faults of one prompt, whatever their status suggests.
	{labels: lazy.Regexp(`flagged_input|content_filter|content_policy|invalid_prompt`), kind: fault.Permanent},
	{
		labels: lazy.Regexp(`context_length|exceed_context_size`),
		words:  lazy.Regexp(`(?i)^request too large|too large to process|maximum context length|prompt is too long`),
		kind:   fault.Permanent, doubtful: true, remedy: "shorten the text, or lower max_tokens",
	},

	// A 403 is a bad key, but also a firewall or a moderator that dislikes one prompt.
	{statuses: []int{403}, kind: fault.Fatal, doubtful: true, remedy: keyRemedy},
	{labels: lazy.Regexp(`permission_error|\b403\b`), kind: fault.Fatal, doubtful: true, remedy: keyRemedy},

	// Faults that pass. 529 is Anthropic's "overloaded", and 498 Groq's "no capacity".
	{statuses: []int{429, 498, 529}, kind: fault.Throttled},
	{labels: lazy.Regexp(`rate_limit|overloaded|\b429\b`), kind: fault.Throttled},
	{statuses: []int{503}, kind: fault.Unavailable},
	{statuses: []int{408, 409, 5}, kind: fault.Transient},
	{statuses: []int{200}, labels: lazy.Regexp(`invalid_request|\b400\b`), kind: fault.Permanent, doubtful: true},
	{statuses: []int{200}, kind: fault.Transient},
}

// ClassifyStatus returns what a bare status calls for, for a provider whose SDK reads the response.
func ClassifyStatus(status int) (kind fault.Kind, doubtful bool) {
	r := classify(complaint{status: status})
	return r.kind, r.doubtful
}

func classify(c complaint) row {
	for _, r := range table {
		if r.appliesTo(c) {
			return r
		}
	}
	return row{kind: fault.Permanent, doubtful: true}
}

func (r row) appliesTo(c complaint) bool {
	if r.statuses != nil && !slices.Contains(r.statuses, c.status) && !slices.Contains(r.statuses, c.status/100) {
		return false
	}
	if r.labels == nil && r.words == nil {
		return true
	}
	return r.labels != nil && r.labels().MatchString(c.labels) || r.words != nil && r.words().MatchString(c.message)
}
