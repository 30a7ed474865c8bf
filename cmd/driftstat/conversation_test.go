//go:build unix

package main

import (
	"fmt"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/driftstat/driftstat/result"
)

// The third turn needs the number from the first. The fourth does not.
const orderConversation = `provider: openai
model: %s
tests:
  - name: remembers-the-order
    seed: 0
    turns:
      - {prompt: My order is 4417., assert: [contains: "4417"]}
      - {prompt: "Do you ship to Norway?", assert: [contains: Norway]}
      - {prompt: "Which order did I ask about?", assert: [contains: "4417"]}
      - Thank you.
    assert: [contains: Thank]
`

// chatter repeats the last message, and any order number that it can still see.
// The model "forgetful" sees only the last three messages; "unsteady" does so for a third of its seeds.
func chatter(c call) string {
	seen := c.Messages
	if c.Model == "forgetful" || c.Model == "unsteady" && c.Seed%3 == 1 {
		seen = seen[max(0, len(seen)-3):]
	}
	last := fmt.Sprint(seen[len(seen)-1].Content)
	if !strings.HasPrefix(last, "Which order") {
		return "You said: " + last
	}
	return "It was order " + regexp.MustCompile(`\d{4}`).FindString(fmt.Sprint(seen))
}

func TestAConversationFailsOnTheTurnThatNeedsALostFact(t *testing.T) {
	p := newProject(t, newStandIn(chatter))
	p.write("suite.yaml", fmt.Sprintf(orderConversation, "attentive"))
	if r := p.result(0, "eval", "suite.yaml"); r.Verdict != result.Pass {
		t.Fatalf("a model that remembers: %s", r.Reason)
	}

	r := p.result(1, "eval", "suite.yaml", "-m", "forgetful")
	c := r.Cases[0]
	if c.Passes != 0 || len(c.Failures) != 1 || !strings.HasPrefix(c.Failures[0].Check, "turn 3: contains") {
		t.Fatalf("%d passed, and the failures are %+v", c.Passes, c.Failures)
	}
	if table := p.run(1, "report", r.Log).stdout; !strings.Contains(table, "turn 3") {
		t.Errorf("the report names no turn:\n%s", table)
	}
}

func TestARunKilledInsideAConversationResumesToTheSameResult(t *testing.T) {
	const turns = 4
	server := newStandIn(chatter)
	p := newProject(t, server)
	p.write("suite.yaml", fmt.Sprintf(orderConversation, "unsteady"))
	eval := []string{"eval", "suite.yaml", "--json", "-j", "1"}
	unbroken := p.run(1, eval...)
	calls := len(server.received())
	if c := decoded[result.Result](p, unbroken).Cases[0]; c.Passes == 0 || c.Samples <= 3 {
		t.Fatalf("%d of %d passed, which leaves too little to resume", c.Passes, c.Samples)
	}

	// Two conversations end, and the third is killed as this turn is asked.
	for turn := 2; turn <= turns; turn++ {
		log := fmt.Sprintf("killed-%d.jsonl", turn)
		before := len(server.received())
		killed := signalAt(p, server, 2*turns+turn, syscall.SIGKILL, append(eval, "--out", log)...)
		if killed.code != -1 {
			t.Fatalf("turn %d: the run ended by itself, with exit code %d", turn, killed.code)
		}
		sameOutcome(p, p.finish(append(eval, "--resume", log)...), unbroken)
		if repeated := len(server.received()) - before - calls; repeated > 1 {
			t.Errorf("turn %d: %d calls were made again", turn, repeated)
		}
	}
}
