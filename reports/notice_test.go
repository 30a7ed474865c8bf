package reports

import (
	"encoding/json"
	"testing"
)

// slackWords returns the words of a notice's blocks.
func slackWords(t *testing.T, r Result) (words string) {
	var message struct {
		Blocks []struct{ Text struct{ Text string } }
	}
	must(0, json.Unmarshal([]byte(render(t, formats["Slack"], r)), &message))
	for _, block := range message.Blocks {
		words += block.Text.Text + "\n"
	}
	return words
}

func TestANoticeTellsEachKindOfResult(t *testing.T) {
	all := everyResult(t)
	for name, parts := range map[string][]string{
		"red night": {
			"driftstat eval: FAIL", "`refunds` newly failing: 0%", "I could not find that",
			"Still weak (1): tracking.", "Fixed (1): customs.", "Skipped (1): returns.", " UTC",
		},
		"run":          {"driftstat run: FAIL", "`down` error", "the &lt;server&gt; is down"},
		"desk compare": {"driftstat compare: REGRESSED", "`refunds` regressed: 50/50", "0/50"},
		"models":       {"driftstat compare: RANKED", "chosen", "`small` beaten: 75.0%"},
		"approval":     {"driftstat approve: ", "`customs` weak", "below its minimum"},
		"thresholds":   {"driftstat calibrate: ", "`harsh` too high"},
		"history":      {"driftstat history: DECAYED", "`refunds` decayed", "2026-01-31"},
	} {
		inOrder(t, slackWords(t, all[name]), parts...)
	}
}
