package reasoning

import (
	"strings"
	"testing"
)

var splits = []struct{ output, answer, reasoning string }{
	{"<think>2+2</think>4", "4", "2+2"},
	{"\n<think>\nhm\n</think>\n\n{\"a\": 1}\n", "{\"a\": 1}\n", "hm"},
	{"<thinking> Hm </thinking> Yes", "Yes", "Hm"},
	{"<think>\n\n</think>\n\nYes", "Yes", ""},
	{"<think>a</think><think>b</think>c", "c", "a\n\nb"},
	{"<think>It ends in `</think>`, so</think>No", "No", "It ends in `</think>`, so"},
	{"<think>try `x`</think>```go\nx\n```", "```go\nx\n```", "try `x`"},
	{"<think>hm</think>Wrap it in <think> and </think>.", "Wrap it in <think> and </think>.", "hm"},
	{"Let me see.\n</think>\n\nParis", "Paris", "Let me see."},
	{"so it is Paris</think>Paris", "Paris", "so it is Paris"},
	{"It is Paris. </think> Paris", "Paris", "It is Paris."},
	{"</think>Paris", "Paris", ""},
	{"<think>The answer may be Paris, but", "", "The answer may be Paris, but"},
	{"\ufeff<thought>a</thought>b", "b", "a"},
	{"[THINK]a[/THINK]b", "b", "a"},
	{"a.[/THINK]b", "b", "a."},
	{"◁think▷a◁/think▷b", "b", "a"},
	{"<seed:think>a</seed:think>b", "b", "a"},
	{"<|channel>thought\na<channel|>b", "b", "a"},
	{"<reasoning>a</reasoning>b", "b", "a"},
	{"<|START_THINKING|>a<|END_THINKING|><|START_RESPONSE|>b<|END_RESPONSE|>", "b", "a"},
	{"<|begin_of_thought|>a<|end_of_thought|>\n<|begin_of_solution|>\nb\n<|end_of_solution|>", "b", "a"},
	{"Here is my thought process: a\nHere is my response: b", "b", "a"},
	{"Here are my reasoning steps:\na\n[BEGIN FINAL RESPONSE]\nb\n[END FINAL RESPONSE]", "b", "a"},
	{"<|channel|>analysis<|message|>a<|end|><|start|>assistant<|channel|>final<|message|>b<|return|>", "b", "a"},
	{"a<|end|><|start|>assistant<|channel|>final <|constrain|>json<|message|>{}", "{}", "a"},
	{"<|channel|>analysis<|message|>cut sho", "", "cut sho"},
	{"<|channel|>final<|message|>b", "b", ""},
	{"<reasoning>a</reasoning>\n<answer>b</answer>", "<answer>b</answer>", "a"},
	{"<reasoning>a</reasoning><city>b</city>", "<city>b</city>", "a"},
	{"<answer>b</answer>\n<Rationale>a</Rationale>", "<answer>b</answer>", "a"},
	{"Sure. <scratchpad>a</scratchpad><answer>b</answer>", "Sure. <answer>b</answer>", "a"},
	{"analysisWe need a.assistantfinalb", "b", "We need a."},
}

var mentions = []string{
	"", "  I think so.\n",
	"Models wrap reasoning in <think> tags.",
	"Write <think>this</think> first.",
	"<think> tags hold a model's reasoning.",
	"</think> closes the block.",
	"The block ends with </think>",
	"End it with `</think>` and answer.",
	`End it with "</think>".`,
	"Like so:\n```\nhm\n</think>\n```",
	"Like so:\n<think>\nhm\n</think>\nanswer",
	`{"template": "done.</think>"}`,
	"<thinker>Rodin</thinker>",
	"<analysis>a</analysis> and no answer tag",
	"Write `<analysis>a</analysis><answer>b</answer>`.",
	"<reasoning>a</reasoning>",
	"Here is my thought process: I added them.",
	"analysis shows a fall",
	"The answer follows `<|channel|>final<|message|>`.",
	"Mistral closes with [/THINK] and goes on.",
}

func TestSplit(t *testing.T) {
	for _, c := range splits {
		if answer, reasoning := Split(c.output); answer != c.answer || reasoning != c.reasoning {
			t.Errorf("Split(%q) = %q, %q; want %q, %q", c.output, answer, reasoning, c.answer, c.reasoning)
		}
	}
}

func TestAMentionIsLeftAlone(t *testing.T) {
	for _, output := range mentions {
		if answer, reasoning := Split(output); answer != output || reasoning != "" {
			t.Errorf("Split(%q) = %q, %q", output, answer, reasoning)
		}
	}
}

func FuzzSplit(f *testing.F) {
	for _, c := range splits {
		f.Add(c.output)
	}
	for _, output := range mentions {
		f.Add(output)
	}
	f.Fuzz(func(t *testing.T, output string) {
		answer, _ := Split(output)
		if !strings.Contains(output, answer) && !answerElement().MatchString(answer) {
			t.Errorf("the answer %q is not a part of %q", answer, output)
		}
		// Stored answers are split again when they are replayed.
		if again, _ := Split(answer); again != answer && len(output) <= 5*maxBlocks {
			t.Errorf("%q gives %q, and then %q", output, answer, again)
		}
	})
}
