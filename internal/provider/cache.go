package provider

import (
	"github.com/driftstat/driftstat/internal/provider/price"
	"github.com/driftstat/driftstat/internal/suite"
)

// CachesPrompts reports whether the service is asked to cache prompts. A cached
// prompt can be read only once a reply to it has begun, so one sample of a case
// should then finish before its others start.
func CachesPrompts(service suite.Service) bool {
	return service.WantsPromptCache() && TraitsOf(service).CachesPrompts
}

// CacheSaving returns the US dollars that prompt caching takes off the list price
// of sending one prompt the given number of times, whether or not it is switched on.
// It is 0 if the price is unknown or the prompt is too short to be cached, and
// negative if the prompt is sent too seldom to repay the writing.
func CacheSaving(s *suite.Suite, promptTokens int, samples float64) float64 {
	model, err := s.Target.ModelName()
	if err != nil || samples < 1 || promptTokens < price.ShortestCached(model) || !TraitsOf(s.Target).CachesPrompts {
		return 0
	}
	p, _ := s.Prices.Lookup(model)
	perMillion := samples*p.Input - p.CacheWrite - (samples-1)*p.CacheRead
	return perMillion * float64(promptTokens) / 1e6
}

// cacheEverything is Anthropic's mark for caching a request up to its last block.
var cacheEverything = map[string]string{"type": "ephemeral"}

// cachedText returns a text as content with that mark. Anthropic stores a prefix only
// where it is marked, so a system prompt needs its own mark for other cases to share it.
func cachedText(text string) []any {
	return []any{map[string]any{"type": "text", "text": text, "cache_control": cacheEverything}}
}
