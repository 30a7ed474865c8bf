package phrase

import (
	"fmt"

	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
)

// Regraded returns such as "it now passes 40% of 60 approved outputs, and passed 98% when they were approved".
func Regraded(g result.Regrade) string {
	outputs := text.Count(g.Outputs, "approved output")
	if g.Score == "" {
		return fmt.Sprintf("it now passes %s of %s, and passed %s when they were approved",
			WholePercent(g.Value), outputs, WholePercent(g.Approved))
	}
	then, now := Amounts(g.Score, g.Approved, g.Value)
	return fmt.Sprintf("it now gives %s %s for %s, and gave %s when they were approved", outputs, now, g.Score, then)
}
