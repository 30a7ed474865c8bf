package suite

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/drift"
)

type object = map[string]any

func described(description string, schema object) object {
	schema = maps.Clone(schema)
	schema["description"] = description
	return schema
}

func closed(properties object) object {
	return object{"type": "object", "additionalProperties": false, "properties": properties}
}

func listSchema(item object) object { return object{"type": "array", "items": item} }

func oneOrMany(item object) object { return anyOf(item, listSchema(item)) }

func mapTo(value object) object { return object{"type": "object", "additionalProperties": value} }

func whole(least int) object { return object{"type": "integer", "minimum": least} }

func merged(all ...object) object {
	properties := object{}
	for _, some := range all {
		maps.Copy(properties, some)
	}
	return properties
}

func typed(name string) object { return object{"type": name} }

func ofType(names ...string) object { return object{"type": names} }

func anyOf(schemas ...any) object { return object{"anyOf": schemas} }

func requiring(schema object, keys ...string) object { return merged(schema, object{"required": keys}) }

var (
	anyText  = ofType("string", "number", "boolean")
	anyShare = anyOf(
		object{"type": "number", "minimum": 0, "maximum": 1},
		object{"type": "string", "pattern": `^[0-9.,]+ ?%?$`})
	checks = oneOrMany(object{"$ref": "#/$defs/check"})
	// fileOrVariable is text that stands for a list or a map.
	fileOrVariable = object{"type": "string", "pattern": `^(file://.+|\{\{.+\}\})$`}

	toolSchema = requiring(closed(object{
		"name":        object{"type": "string", "pattern": toolName().String()},
		"description": anyText,
		"parameters":  typed("object"),
		"result":      true,
		"results":     oneOrMany(closed(object{"when": typed("object"), "result": true})),
	}), "name")
	tools = described("Tools with canned results, for a chat model to call.", listSchema(toolSchema))

	replySchemas = object{
		"golden":     described("Good answers; the nearest counts.", oneOrMany(anyText)),
		"similarity": described("The least cosine to a golden; calibrate finds one for you.", anyShare),
		"assert":     described("Checks that a passing sample meets.", checks),
		"require":    described("Invariants: one violation fails the case.", checks),
	}
	turnSchemas = merged(replySchemas, object{"prompt": described("What the user says.", anyText)})

	settingSchemas = merged(replySchemas, object{
		"scores":           described("Named numbers for each sample, held to the approved ones.", check.ScoresSchema()),
		"no_contradiction": described("False keeps a golden from implying it.", ofType("boolean", "string")),
		"golden_fields":    described("False keeps a JSON golden from implying it.", typed("boolean")),
		"tools":            tools,
		"max_steps":        described("The most tool calls before the status is timeout (10).", whole(1)),
		"script": described("Replies to serve to a command agent, or the path of a file of them.",
			ofType("array", "string")),
		"step_factor": described("How many times its calibrated steps an agent may take (1.5).",
			object{"type": "number", "minimum": 1}),
		"samples":        described("The most samples that eval draws (50).", whole(1)),
		"min_pass_rate":  described("The least pass rate (0.9).", anyShare),
		"gate":           described("How the rate is judged.", object{"enum": gates}),
		"max_error_rate": described("The share of samples that may end in errors (0.1).", anyShare),
		"timeout": described(`For one call: milliseconds, or such as "15s" (120s).`,
			ofType("integer", "string")),
		"on_timeout": described("What a timeout counts as.", object{"enum": []string{"error", "fail"}}),
		"on_error": described("What becomes of a sample that ends in an error (redraw).",
			object{"enum": []string{"redraw", "fail"}}),
		"temperature":        object{"type": "number", "minimum": 0, "maximum": 2},
		"max_tokens":         whole(1),
		"seed":               described("Sample i sends seed+i.", whole(0)),
		"retry":              described("Further tries that run gives a failing case.", whole(0)),
		"snapshot_tolerance": described("How far numbers in a snapshot may move (0.1).", anyShare),
		"context": described("The retrieved text: one, or a list of texts or documents.",
			ofType("string", "array", "object")),
		"turns": described("A conversation: the model's own reply goes into each next turn.",
			anyOf(fileOrVariable, listSchema(anyOf(anyText, requiring(closed(turnSchemas), "prompt"))))),
	})

	messageSchema = requiring(closed(object{
		"role": object{"enum": roles}, "name": anyText, "tool_call_id": anyText,
		"tool_calls": listSchema(typed("object")),
		"content":    described("A text, or a list of parts such as images.", anyOf(anyText, ofType("array", "null"))),
	}), "role")
	messageList  = merged(listSchema(anyOf(messageSchema, fileOrVariable)), object{"minItems": 1})
	inputSchemas = object{
		"prompt":   described("One user message, or file://PATH.", anyOf(anyText, messageList)),
		"messages": described("A list of messages, or file://PATH.", anyOf(messageList, fileOrVariable)),
	}
	taskSchemas = merged(settingSchemas, inputSchemas)
	testSchemas = merged(taskSchemas, object{
		"name":        anyText,
		"id":          described("Another word for name.", anyText),
		"description": anyText,
		"task":        described("The task whose settings and pooled threshold apply.", anyText),
		"tags":        oneOrMany(anyText),
		"vars":        described("Values for the {{name}}s in templates.", typed("object")),
		"skip":        described("Why the test is not run.", anyText),
		"was":         described("The test's former name, which pairs it with its past.", anyText),
	})
)

// Schema returns the JSON Schema of a suite file, given each provider's config keys.
func Schema(configKeys map[string][]string) []byte {
	providers := slices.Sorted(maps.Keys(configKeys))
	var configs []any
	for _, name := range providers {
		properties := object{}
		for _, key := range configKeys[name] {
			properties[key] = true
		}
		configs = append(configs, object{
			"if":   requiring(object{"properties": object{"provider": object{"const": name}}}, "provider"),
			"then": object{"properties": object{"config": closed(properties)}},
		})
	}
	data, _ := json.MarshalIndent(merged(rootSchema(providers), object{
		"$schema": "https://json-schema.org/draft/2020-12/schema",
		"title":   "driftstat suite",
		"anyOf": []object{
			requiring(object{}, "tests"),
			requiring(object{"properties": object{"provider": object{"const": replay}}}, "provider"),
		},
		"$defs": object{"check": check.Schema(), "config": object{"allOf": configs}},
	}), "", " ")
	return append(data, '\n')
}

func rootSchema(providers []string) object {
	service := object{
		"provider":     object{"enum": providers},
		"model":        anyText,
		"prompt_cache": described("Asks the service to cache the start of each prompt.", typed("boolean")),
		"config":       described("The provider's settings; ${VAR} reads the environment.", typed("object")),
	}
	withConfig := func(properties object) object { return merged(closed(properties), object{"$ref": "#/$defs/config"}) }
	target := withConfig(merged(service, inputSchemas, object{"temperature": settingSchemas["temperature"]}))
	dollars := described("US dollars for a million tokens.", object{"type": "number", "minimum": 0})
	prices := closed(object{"input": dollars, "output": dollars, "cache_read": dollars, "cache_write": dollars})
	return withConfig(merged(service, inputSchemas, object{
		"format":              object{"const": format},
		"suite":               described("The suite's name.", anyText),
		"description":         anyText,
		"tools":               tools,
		"min_suite_pass_rate": described("A floor for the mean of the cases' rates.", anyShare),
		"encoding":            described("Of the files that the suite loads, such as windows-1250.", typed("string")),
		"keep_outputs":        described("Whether the baseline stores the approved outputs.", typed("boolean")),
		"secrets": described("Environment variables whose values are masked.",
			oneOrMany(object{"type": "string", "pattern": variableName().String()})),
		"hold": described(`How much worse than approved each score or measure may be, such as 10%, or "off".`,
			mapTo(anyText)),
		"on_change": described("What a change of wording does. By default it fails a suite that has no check.",
			object{"enum": []drift.Action{drift.Notice, drift.Fail, drift.Ignore}}),
		"ignore":   described("Patterns, such as that of a date, which the test of wording passes over.", oneOrMany(anyText)),
		"defaults": described("Settings for every test.", closed(settingSchemas)),
		"tasks":    described("Settings and a prompt for the tests of each task.", mapTo(closed(taskSchemas))),
		"tests": described("Tests, or paths or globs of CSV, TSV, XLSX, JSONL, YAML or text files of them.",
			oneOrMany(anyOf(typed("string"), closed(testSchemas)))),
		"embedder": closed(merged(service, object{"provider": object{"enum": []string{"local", "openai"}}})),
		"judge":    described("The model that grades rubrics.", withConfig(service)),
		"targets":  described("Named variants, for --target and compare.", mapTo(target)),
		"prices":   mapTo(prices),
	}))
}
