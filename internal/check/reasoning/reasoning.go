// Package reasoning separates a model's thinking aloud from its answer. It is pure.
package reasoning

import (
	"encoding/json"
	"strings"

	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/internal/text"
)

// maxBlocks bounds the work on a model that is stuck repeating a tag.
const maxBlocks = 64

// A marking is one way in which models set their reasoning off.
type marking struct {
	opening, closing string
	// answerStart and answerEnd, if the model has them, enclose the answer that follows.
	answerStart, answerEnd string
	// ordinary marks words that an answer may use for ends of its own. They count only where
	// both are there, with an answer after them.
	ordinary bool
}

var markings = []marking{
	{opening: "<think>", closing: "</think>"},
	{opening: "<thinking>", closing: "</thinking>"},
	{opening: "<thought>", closing: "</thought>"},
	{opening: "<Thought>", closing: "</Thought>"},
	{opening: "<seed:think>", closing: "</seed:think>"},
	{opening: "<mm:think>", closing: "</mm:think>"},
	{opening: "[THINK]", closing: "[/THINK]"},
	{opening: "◁think▷", closing: "◁/think▷"},
	{opening: "<|channel>thought", closing: "<channel|>"},
	{
		opening: "<|START_THINKING|>", closing: "<|END_THINKING|>",
		answerStart: "<|START_RESPONSE|>", answerEnd: "<|END_RESPONSE|>",
	},
	{
		opening: "<|begin_of_thought|>", closing: "<|end_of_thought|>",
		answerStart: "<|begin_of_solution|>", answerEnd: "<|end_of_solution|>",
	},
	{opening: "<reasoning>", closing: "</reasoning>", ordinary: true},
	{opening: "Here is my thought process:", closing: "Here is my response:", ordinary: true},
	{
		opening: "Here are my reasoning steps:", closing: "[BEGIN FINAL RESPONSE]",
		answerEnd: "[END FINAL RESPONSE]", ordinary: true,
	},
}

// spokenOf is what follows a tag that is the subject of a sentence.
var spokenOf = lazy.Regexp(`^ (tags?|blocks?|tokens?|elements?|is|and|marks|opens|closes|starts|ends)\b`)

// Split takes the reasoning off the start of an output: a marked block, all before
// a lone closing tag, or all after a tag that never closes.
// An output that only mentions a tag is returned as it is.
func Split(output string) (answer, reasoning string) {
	var thoughts []string
	for range maxBlocks {
		thought, rest, ok := cutBlock(output)
		if !ok {
			break
		}
		if !text.Blank(thought) {
			thoughts = append(thoughts, strings.TrimSpace(thought))
		}
		output = strings.TrimLeft(rest, " \t\r\n")
	}
	output, aside := SplitTagged(output)
	if aside != "" {
		thoughts = append(thoughts, aside)
	}
	return output, strings.Join(thoughts, "\n\n")
}

func cutBlock(s string) (thought, rest string, ok bool) {
	start := strings.TrimLeftFunc(s, text.Unseen)
	for _, m := range markings {
		if body, opens := strings.CutPrefix(start, m.opening); opens {
			return m.cut(body)
		}
	}
	thought, rest, ok = cutHarmony(start)
	if ok {
		return thought, rest, true
	}
	return cutAtLoneClosing(s)
}

// cut divides what follows the opening mark.
func (m marking) cut(body string) (thought, rest string, ok bool) {
	if spokenOf().MatchString(body) {
		return "", "", false
	}
	for from := 0; ; {
		at := strings.Index(body[from:], m.closing)
		if at < 0 {
			return body, "", !m.ordinary
		}
		thought, rest = body[:from+at], body[from+at+len(m.closing):]
		quoted := strings.HasSuffix(thought, "`") && strings.HasPrefix(rest, "`") && !strings.HasPrefix(rest, "```")
		if !quoted {
			break
		}
		from += at + len(m.closing)
	}
	if m.ordinary && text.Blank(rest) {
		return "", "", false
	}
	return thought, m.unwrap(rest), true
}

// unwrap takes the marks off an answer.
func (m marking) unwrap(answer string) string {
	if m.answerEnd == "" {
		return answer
	}
	answer, _, _ = strings.Cut(answer, m.answerEnd)
	return strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(answer), m.answerStart))
}

// cutAtLoneClosing serves models whose chat template writes the opening tag.
func cutAtLoneClosing(s string) (thought, rest string, ok bool) {
	// Most outputs have no tag, and one character is searched for far faster than any of a set.
	if !strings.Contains(s, "<") && !strings.Contains(s, "[") && !strings.Contains(s, "◁") {
		return "", "", false
	}
	for _, m := range markings {
		thought, rest, ok = strings.Cut(s, m.closing)
		if !ok || m.ordinary || strings.Contains(thought, m.opening) {
			continue
		}
		inCode := strings.Count(thought, "```")%2 == 1
		if endsThought(thought) && !inCode && !spokenOf().MatchString(rest) && !json.Valid([]byte(s)) {
			return thought, m.unwrap(rest), true
		}
	}
	return "", "", false
}

// endsThought reports whether a tag after s starts a line, follows a sentence
// or is glued to a word, rather than standing in a sentence or in quotes.
func endsThought(s string) bool {
	line := s[strings.LastIndexByte(s, '\n')+1:]
	words := strings.TrimRight(line, " \t")
	switch {
	case words == "" || strings.HasSuffix(line, "```"):
		return true
	case words != line:
		return strings.ContainsAny(words[len(words)-1:], ".!?")
	}
	return !strings.ContainsAny(line[len(line)-1:], "`'\"([*") && !strings.HasSuffix(line, "“")
}
