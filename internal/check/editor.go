package check

import "maps"

// An object is a JSON object.
type object = map[string]any

// Schema returns the JSON Schema of one item of assert or require. It holds no
// reference, so it can be placed anywhere in another schema. Its parts are
// shared: do not change them.
func Schema() map[string]any {
	checks, negatable := object{}, object{}
	for name, k := range kinds {
		checks[name] = described(k.value.schema, k.about)
		if k.traits&impliedByGolden != 0 {
			checks[name] = described(anyOf(k.value.schema, typed("boolean")),
				k.about+" A golden implies it, unless it is false.")
		}
		checks[notPrefix+name] = described(k.value.schema, "The opposite of "+name+".")
		negatable[name] = checks[name]
	}
	for name, modifier := range modifiers {
		checks[name] = described(modifier.schema, modifier.about)
		negatable[name] = checks[name]
	}
	checks[notKey] = described(closed(negatable), "The opposite of the check inside.")
	return closed(checks)
}

func typed(types ...any) object { return object{"type": types} }

func anyOf(schemas ...any) object { return object{"anyOf": schemas} }

// closed describes a map that has some of these keys and no others.
func closed(properties object) object {
	return object{"type": "object", "properties": properties, "additionalProperties": false, "minProperties": 1}
}

func described(schema object, about string) object {
	with := maps.Clone(schema)
	with["description"] = about
	return with
}
