package price

import (
	"cmp"
	"strings"

	"github.com/driftstat/driftstat/internal/lazy"
)

// Date is the day on which the built-in prices were gathered.
const Date = "2026-12-25"

// builtIn holds list prices for the standard tier and a short context: input,
// cache read, cache write, output. A model with no cache price has its input
// price there. Anthropic's cache writes are those kept for five minutes.
var builtIn = Table{
	// developers.openai.com/api/docs/pricing
	"gpt-5.6-terra":          {2, 0.2, 2.5, 12},
	"gpt-5.6-luna":           {0.2, 0.02, 0.25, 1.2},
	"gpt-5.5":                {5, 0.5, 5, 30},
	"gpt-5.4":                {2.5, 0.25, 2.5, 15},
	"gpt-5.4-mini":           {0.75, 0.075, 0.75, 4.5},
	"gpt-5.4-nano":           {0.2, 0.02, 0.2, 1.25},
	"gpt-5.2":                {1.75, 0.175, 1.75, 14},
	"gpt-5.1":                {1.25, 0.125, 1.25, 10},
	"gpt-5":                  {1.25, 0.125, 1.25, 10},
	"gpt-5-mini":             {0.25, 0.025, 0.25, 2},
	"gpt-5-nano":             {0.05, 0.005, 0.05, 0.4},
	"gpt-4.1":                {2, 0.5, 2, 8},
	"gpt-4.1-mini":           {0.4, 0.1, 0.4, 1.6},
	"gpt-4.1-nano":           {0.1, 0.025, 0.1, 0.4},
	"gpt-4o":                 {2.5, 1.25, 2.5, 10},
	"gpt-4o-2024-05-13":      {5, 5, 5, 15},
	"gpt-4o-mini":            {0.15, 0.075, 0.15, 0.6},
	"o1":                     {15, 7.5, 15, 60},
	"o3":                     {2, 0.5, 2, 8},
	"o3-mini":                {1.1, 0.55, 1.1, 4.4},
	"o4-mini":                {1.1, 0.275, 1.1, 4.4},
	"gpt-4-turbo-2024-04-09": {10, 10, 10, 30},
	"gpt-4-0613":             {30, 30, 30, 60},
	"gpt-3.5-turbo":          {0.5, 0.5, 0.5, 1.5},
	"gpt-3.5-turbo-0125":     {0.5, 0.5, 0.5, 1.5},
	"gpt-3.5-turbo-1106":     {1, 1, 1, 2},

	// platform.claude.com/docs/en/about-claude/pricing
	"claude-fable-5-1":  {10, 0.25, 12.5, 50},
	"claude-fable-5":    {10, 1, 12.5, 50},
	"claude-opus-5-5":   {4, 0.2, 5, 20},
	"claude-opus-5":     {5, 0.5, 6.25, 25},
	"claude-opus-4-8":   {5, 0.5, 6.25, 25},
	"claude-opus-4-7":   {5, 0.5, 6.25, 25},
	"claude-opus-4-6":   {5, 0.5, 6.25, 25},
	"claude-opus-4-5":   {5, 0.5, 6.25, 25},
	"claude-opus-4-1":   {15, 1.5, 18.75, 75},
	"claude-opus-4":     {15, 1.5, 18.75, 75},
	"claude-sonnet-5":   {2, 0.2, 2.5, 10},
	"claude-sonnet-4-6": {3, 0.3, 3.75, 15},
	"claude-sonnet-4-5": {3, 0.3, 3.75, 15},
	"claude-sonnet-4":   {3, 0.3, 3.75, 15},
	"claude-haiku-4-5":  {1, 0.1, 1.25, 5},

	// genai-prices 0.4.0, for what is newer than our copies of those pages.
	"gpt-6-astra":       {10, 1, 12.5, 50},
	"gpt-6-sol":         {2, 0.2, 2.5, 10},
	"gpt-6-luna":        {0.1, 0.01, 0.125, 0.5},
	"gpt-5.6-sol":       {5, 0.5, 6.25, 30},
	"claude-sonnet-5-5": {2, 0.1, 2.5, 10},
	"claude-haiku-5-5":  {0.1, 0.01, 0.125, 0.5},

	// LiteLLM 1.114.2, likewise.
	"gpt-6.2-astra":     {8, 0.4, 10, 40},
	"gpt-6.2-sol":       {2, 0.1, 2.5, 10},
	"gpt-6.1-sol":       {2, 0.1, 2.5, 10},
	"gpt-6.1-terra":     {1, 0.05, 1.25, 5},
	"gpt-5.6":           {5, 0.5, 6.25, 30},
	"gpt-5.5-pro":       {30, 30, 30, 180},
	"gpt-5.4-pro":       {30, 30, 30, 180},
	"gpt-5.3-codex":     {1.75, 0.175, 1.75, 14},
	"gpt-5.2-pro":       {21, 21, 21, 168},
	"claude-fable-5-2":  {8, 0.2, 10, 40},
	"claude-mythos-5-2": {8, 0.2, 10, 40},
	"claude-mythos-5-1": {10, 0.25, 12.5, 50},
	"claude-mythos-5":   {10, 1, 12.5, 50},

	// genai-prices 0.4.2 and LiteLLM 1.115.1.
	"gpt-6.3-astra":     {8, 0.4, 10, 40},
	"claude-opus-5-6":   {4, 0.2, 5, 20},
	"claude-sonnet-5-6": {2, 0.1, 2.5, 10},

	"text-embedding-3-small": {0.02, 0.02, 0.02, 0},
	"text-embedding-3-large": {0.13, 0.13, 0.13, 0},
	"text-embedding-ada-002": {0.1, 0.1, 0.1, 0},
}

// The multiples of the standard price that faster tiers cost, where that is not the usual one. From LiteLLM 1.114.2.
var (
	priorityFactors = map[string]float64{
		"gpt-5.5": 2.5, "gpt-5-mini": 1.8, "gpt-4.1": 1.75, "gpt-4.1-mini": 1.75,
		"gpt-4o": 1.7, "gpt-4o-mini": 5.0 / 3, "o3": 1.75, "o4-mini": 20.0 / 11,
	}
	ultrafastFactors = map[string]float64{"gpt-6.2-astra": 3, "gpt-6.2-sol": 3}
)

// tierFactor returns the multiple of a built-in price that a service tier costs.
// Capacity that is paid for in advance, such as Anthropic's priority tier, counts at the list price.
func tierFactor(model, tier string) float64 {
	switch {
	case tier == "flex" || tier == "batch":
		return 0.5
	case tier == "fast" || tier == "priority" && !strings.HasPrefix(model, "claude"):
		return cmp.Or(priorityFactors[model], 2)
	case tier == "ultrafast":
		return cmp.Or(ultrafastFactors[model], 6)
	default:
		return 1
	}
}

// forPrompt returns a model's built-in price for a call whose prompt has so many tokens.
// Past the model's limit, the whole call costs more.
func forPrompt(model string, tokens int) Price {
	input, output := 1.0, 1.0
	switch {
	case model == "claude-haiku-5-5" && tokens > 100_000:
		input, output = 5, 5
	case tokens > 272_000 && fromGPT54().MatchString(model) && !smallGPT().MatchString(model):
		input, output = 2, 1.5
	}
	p := builtIn[model]
	return Price{p.Input * input, p.CacheRead * input, p.CacheWrite * input, p.Output * output}
}

var (
	fromGPT54 = lazy.Regexp(`^gpt-(5\.[4-9]|[6-9])`)
	smallGPT  = lazy.Regexp(`-(mini|nano)$`)
)

// ShortestCached returns the fewest tokens that a prompt needs for the model's service to cache it.
func ShortestCached(model string) int {
	name := family(model)
	switch {
	case name == "claude-haiku-4-5" || name == "claude-opus-4-5" || name == "claude-opus-4-6":
		return 4096
	case name == "claude-opus-4-7":
		return 2048
	case cachesShortPrompts().MatchString(name):
		return 512
	default:
		return 1024
	}
}

var cachesShortPrompts = lazy.Regexp(`^claude-(opus-5|fable|mythos|\w+-5-5)`)

var snapshotDate = lazy.Regexp(`-20\d\d(-[01]\d-[0-3]\d|[01]\d[0-3]\d)$`)

// family returns the model that a dated snapshot takes its price from. Only a
// date is ever dropped: gpt-4o-audio is not gpt-4o.
func family(model string) string {
	// Azure's names have no dot in this one.
	model = strings.Replace(model, "gpt-35-", "gpt-3.5-", 1)
	if _, pricedApart := builtIn[model]; pricedApart {
		return model
	}
	return snapshotDate().ReplaceAllString(model, "")
}
