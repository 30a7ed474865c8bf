package check

import (
	"maps"
	"slices"
)

// A kind is one row of the table of checks.
type kind struct {
	value   shape
	compile func(Spec, Env) (test, error)
	// subject names what the check looks at, if that is not the output. Such a
	// check takes no field.
	subject string
	letters letterCase
	traits  trait
	// files, if set, returns the paths that may hold the check's code, from the suite's folder.
	files func(Spec, Env) []string
	// measure, if set, lets the kind give a score.
	measure func(Score, Env) (meter, error)
	// about says in an editor what the check asks for.
	about string
}

// A letterCase says how a kind treats upper and lower case unless it is told.
type letterCase int

const (
	irrelevant letterCase = iota
	ignored
	heeded
)

const agent = "the agent"

// kinds is filled by init, as the functions that it lists also read it.
var kinds map[string]kind

func init() {
	kinds = map[string]kind{
		"not_empty": {
			value: onlyTrue, compile: compileNotEmpty,
			about: "The output is not blank.",
		},
		"contains": {
			value: oneText, compile: compileContainsAll, letters: ignored, traits: partial,
			about: "The output contains this text, in any case.",
		},
		"contains_all": {
			value: someTexts, compile: compileContainsAll, letters: ignored, traits: partial,
			about: "The output contains each of these texts, in any case.",
		},
		"contains_any": {
			value: someTexts, compile: compileContainsAny, letters: ignored, traits: partial,
			about: "The output contains at least one of these texts, in any case.",
		},
		"contains_none": {
			value: someTexts, compile: compileContainsNone, letters: ignored, traits: partial | banning,
			about: "The output contains none of these texts, in any case.",
		},
		"starts_with": {
			value: oneText, compile: compileStartsWith, letters: ignored, traits: partial,
			about: "The output starts with this text, apart from case and outer spaces.",
		},
		"ends_with": {
			value: oneText, compile: compileEndsWith, letters: ignored, traits: partial,
			about: "The output ends with this text, apart from case and outer spaces.",
		},
		"one_of": {
			value: someTexts, compile: compileOneOf, letters: ignored,
			about: "The output is one of these texts, apart from case and outer spaces.",
		},
		"equals": {
			value: oneText, compile: compileEquals, letters: heeded,
			about: "The output is exactly this text.",
		},
		"matches": {
			value: oneText, compile: compileMatches, letters: heeded,
			about: "Some part of the output matches this regular expression.",
		},

		"min_length": {
			value: leastCount, compile: compileLength,
			about: "The output has at least this many characters, or a list as many items.",
		},
		"max_length": {
			value: mostCount, compile: compileLength,
			about: "The output has at most this many characters, or a list as many items.",
		},
		"min_words": {
			value: leastCount, compile: compileWords,
			about: "The output has at least this many words.",
		},
		"max_words": {
			value: mostCount, compile: compileWords,
			about: "The output has at most this many words.",
		},
		"shorter_than_input": {
			value: onlyTrue, compile: compileShorterThanInput,
			about: "The output has fewer characters than the last user message.",
		},
		"numbers_grounded": {
			value: onlyTrue, compile: compileNumbersGrounded, traits: seesContext,
			about: "Each number in the output is in a message, the context or a tool's result.",
		},
		"golden_numbers": {
			value: onlyTrue, compile: compileGoldenNumbers, traits: needsGolden,
			about: "Each number in the golden is in the output.",
		},

		"golden_fields": {
			value: onlyTrue, compile: compileGoldenFields,
			traits: readsJSON | needsGolden | impliedByGolden | comparesFields,
			about:  "The output is JSON with the golden's values: prose by similarity, and all else exactly.",
		},
		"no_contradiction": {
			value: trueOrText, compile: compileNoContradiction,
			traits: needsGolden | impliedByGolden | findsContradictions,
			about:  "The output does not contradict the golden, or this text. English only.",
		},
		"context_contains": {
			value: someTexts, compile: compileContextContains, subject: "the context", letters: ignored,
			traits: partial | seesContext | checksRetrieval,
			about:  "The retrieved context contains each of these texts, in any case.",
		},

		"is_json": {
			value: onlyTrue, compile: compileIsJSON, traits: takesStrict,
			about: "The output is one JSON value.",
		},
		"json_schema": {
			value: schemaOrFile, compile: compileJSONSchema, traits: readsJSON,
			about: "The output fits this JSON Schema, given inline or as a file's path.",
		},
		"required_keys": {
			value: someTexts, compile: compileRequiredKeys, traits: readsJSON,
			about: "The output is a JSON object with each of these keys.",
		},
		"jq": {
			value: expression, compile: compileJQ, measure: measureByJQ, traits: readsJSON,
			about: "This jq expression gives true for the output.",
		},
		"range": {
			value: minAndMax, compile: compileRange, traits: readsJSON | takesPlain,
			about: "The output is a number from min to max.",
		},

		"latency_ms": {
			value: latencyLimit, compile: compileLatency, subject: "the latency", traits: needsLatency,
			about: `The reply came within this limit, such as "<5000" or {p95: "<5000"}.`,
		},
		"cost_usd": {
			value: costLimit, compile: compileCost, subject: "the cost", traits: needsCost,
			about: `The reply's cost is within this limit, such as "<0.01" or {p95: "<0.01"}.`,
		},

		"command": {
			value: commandLine, compile: compileCommand, measure: measureByCommand, files: commandFiles,
			traits: runsProgram | seesContext,
			about:  "This program, given the output on standard input, exits 0.",
		},
		"python": {
			value: oneText, compile: compileFunction, measure: measureByFunction, files: functionFiles,
			traits: runsProgram | seesContext,
			about:  "This Python function, such as checks.py:is_polite, returns true or passes its asserts.",
		},
		"node": {
			value: oneText, compile: compileFunction, measure: measureByFunction, files: functionFiles,
			traits: runsProgram | seesContext,
			about:  "This JavaScript or TypeScript function, such as ./checks.mjs:isPolite, returns true.",
		},
		"rubric": {
			value: oneText, compile: compileRubric, measure: measureByRubric, traits: needsJudge | seesContext,
			about: "A model judges that the output meets this description.",
		},
		"faithful": {
			value: onlyTrue, compile: compileFaithful, traits: needsJudge | seesContext,
			about: "A model judges that the retrieved context supports each claim in the output.",
		},

		"status": {
			value: someTexts, compile: compileStatus, subject: "the status", traits: needsStatus,
			about: "The agent ended with this status, or with one of these.",
		},
		"uses_tool": {
			value: someTexts, compile: compileUsesTool, subject: agent, traits: needsSteps | passesForGood,
			about: "The agent called each of these tools.",
		},
		"never_uses_tool": {
			value: someTexts, compile: compileNeverUsesTool, subject: agent,
			traits: needsSteps | banning | failsForGood,
			about:  "The agent called none of these tools.",
		},
		"tool_order": {
			value: someTexts, compile: compileToolOrder, subject: agent, traits: needsSteps,
			about: "The agent called these tools in this order, perhaps with others between.",
		},
		"tool_sequence": {
			value: anyTexts, compile: compileToolSequence, subject: agent, traits: needsSteps,
			about: "The agent called exactly these tools, in this order.",
		},
		"tool_arguments": {
			value: toolAndRule, compile: compileToolArguments, subject: agent, traits: needsSteps,
			about: "The agent called this tool, always with arguments that fit a schema or a jq expression.",
		},
		"max_steps": {
			value: mostCount, compile: compileMaxSteps, subject: agent, traits: needsSteps | failsForGood,
			about: "The agent took at most this many steps.",
		},
		"no_loops": {
			value: repeatLimit, compile: compileNoLoops, subject: agent, traits: needsSteps | failsForGood,
			about: "The agent did not take the same steps three times running, or more often than max_repeats.",
		},
		"action_grammar": {
			value: someTexts, compile: compileActionGrammar, subject: agent, traits: needsSteps,
			about: "Each of the agent's decisions matches one of these regular expressions in full.",
		},
	}
}

// Kinds returns the names of the checks, in order, without their not_ forms.
func Kinds() []string { return slices.Sorted(maps.Keys(kinds)) }
