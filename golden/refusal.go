package golden

import "github.com/driftstat/driftstat/internal/lazy"

var apology = lazy.Regexp(`(?i)^\W*(?:I(?: am|['’]m) )?(?:sorry|afraid|unfortunately|apologies|I apologi[sz]e)\b`)

// Declines reports whether an English output reads like a refusal. Some good
// answers do too, so only a change in the share of such outputs says much.
func Declines(output string) bool {
	return apology().MatchString(output) || refusalWords().MatchString(output)
}
