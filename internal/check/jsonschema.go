package check

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/input/textfile"
	"github.com/driftstat/driftstat/internal/text"
)

// maxSchemaBytes bounds a file that holds a JSON Schema.
const maxSchemaBytes = 1 << 20

var schemaOrFile = shape{
	read: func(n *node.Node, spec Spec, env Env) ([]Spec, error) {
		err := setSchema(&spec, env)(n)
		return []Spec{spec}, err
	},
	complete: func(s Spec) bool { return len(s.Schema) > 0 },
	schema:   typed("object", "string"),
}

// setSchema takes a map, JSON in a text, or the path of a JSON or YAML file.
func setSchema(spec *Spec, env Env) node.Setter {
	return func(n *node.Node) (err error) {
		tree := n
		switch source := strings.TrimSpace(n.Text); {
		case n.Kind == node.Map:
		case n.Kind != node.Scalar || source == "" || n.Value() == true || n.Value() == false:
			return n.Want("a JSON Schema, or the path of a file that holds one")
		case strings.HasPrefix(source, "{"):
			tree, err = node.ParseJSON(n.Pos, []byte(source))
			if err != nil {
				return err
			}
		default:
			tree, err = readSchema(env, source)
			if err != nil {
				return n.Errorf("%s: %w", n.Key, err)
			}
		}
		spec.Schema, err = json.Marshal(tree.Value())
		return err
	}
}

func readSchema(env Env, file string) (*node.Node, error) {
	file = strings.TrimPrefix(file, "file://")
	if strings.Contains(file, "://") {
		return nil, errors.New("driftstat fetches no schema from a URL; save it beside the suite and give its path")
	}
	if !filepath.IsAbs(file) {
		file = filepath.Join(env.Dir, file)
	}
	read := env.ReadFile
	if read == nil {
		read = textfile.Read
	}
	data, err := read(file, maxSchemaBytes)
	if err != nil {
		return nil, err
	}
	if strings.EqualFold(filepath.Ext(file), ".json") {
		return node.ParseJSON(node.Pos{File: file, Line: 1}, data)
	}
	return node.ParseYAML(file, data)
}

func compileJSONSchema(spec Spec, _ Env) (test, error) {
	fits, err := compileSchema(spec.Schema)
	return onValue("fit the schema", fits), err
}

// A valueTest judges a decoded JSON value.
type valueTest func(context.Context, any) (finding, error)

// onValue makes a test of the output's JSON.
func onValue(want string, holds valueTest) test {
	return test{want, func(ctx context.Context, v *view) (finding, error) { return holds(ctx, v.value) }}
}

// constraints are the keywords that can make a value invalid.
var constraints = strings.Fields(`$ref $dynamicRef $recursiveRef type enum const format allOf anyOf oneOf not if
	required properties patternProperties additionalProperties unevaluatedProperties propertyNames
	minProperties maxProperties dependencies dependentRequired dependentSchemas
	items prefixItems unevaluatedItems contains minItems maxItems uniqueItems
	minLength maxLength pattern minimum maximum exclusiveMinimum exclusiveMaximum multipleOf`)

const schemaURL = "suite:///schema"

func compileSchema(source json.RawMessage) (valueTest, error) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(source))
	if err != nil {
		return nil, fmt.Errorf("the schema is not JSON: %w", err)
	}
	document = withComposedAccents(document)
	keywords, _ := document.(object)
	if !slices.ContainsFunc(constraints, func(keyword string) bool { _, ok := keywords[keyword]; return ok }) {
		return nil, errors.New("the schema has no keyword such as type, properties or required at its top, " +
			"so it checks nothing; add one")
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // knows no scheme, so it loads nothing
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.AssertFormat()
	var schema *jsonschema.Schema
	err = guarded(func() (err error) {
		if err = compiler.AddResource(schemaURL, document); err == nil {
			schema, err = compiler.Compile(schemaURL)
		}
		return err
	})
	if err != nil {
		return nil, schemaFault(err)
	}
	return func(_ context.Context, value any) (finding, error) {
		err := guarded(func() error { return schema.Validate(value) })
		if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
			return finding{got: showJSON(value) + ": " + violations(invalid)}, nil
		}
		return finding{holds: true}, err
	}, nil
}

// guarded turns the validator's panic, as over a number like 1e9999999, into an error.
func guarded(call func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("the schema validator cannot handle this value; look for a number with a huge exponent")
		}
	}()
	return call()
}

func schemaFault(err error) error {
	if load, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return fmt.Errorf("the schema refers to %s, and driftstat follows no reference out of a schema; "+
			"copy that part into $defs",
			text.Quote(strings.TrimPrefix(load.URL, "suite:///")))
	}
	if meta, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if invalid, ok := errors.AsType[*jsonschema.ValidationError](meta.Err); ok {
			return fmt.Errorf("not a valid JSON Schema: %s; correct that keyword", violations(invalid))
		}
	}
	return fmt.Errorf("not a valid JSON Schema: %s", text.Line(strings.ReplaceAll(err.Error(), schemaURL, "")))
}

// violations lists the first few innermost causes, in a fixed order.
func violations(root *jsonschema.ValidationError) string {
	var causes []string
	var collect func(*jsonschema.ValidationError)
	collect = func(e *jsonschema.ValidationError) {
		if len(e.Causes) == 0 {
			causes = append(causes, text.Line(text.Clip(strings.TrimPrefix(e.Error(), "at '': "), 160)))
		}
		for _, cause := range e.Causes {
			collect(cause)
		}
	}
	collect(root)
	slices.Sort(causes)
	return text.Some(slices.Compact(causes), 3)
}
