package jinja

import (
	"bytes"
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/nikolalohinski/gonja/v2/builtins"
	"github.com/nikolalohinski/gonja/v2/exec"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/text"
)

// A Var is a variable's value.
type Var struct {
	Value *node.Node
	// Cell, if set, is the text that Value was read from. It has no type of its own, so it counts as the
	// number or truth value that it shows unless the template treats it as text. It is printed as it was typed.
	Cell *string
}

func (v Var) value(asText bool) any {
	if v.Cell == nil || v.Value.Kind == node.List || v.Value.Kind == node.Map {
		return valueOf(v.Value)
	}
	return valueOf(&node.Node{Kind: node.Scalar, Text: *v.Cell, Bare: !asText})
}

// valueOf keeps the order of a map's keys, as Python does.
func valueOf(n *node.Node) any {
	switch {
	case n.Kind == node.List:
		list := make([]any, len(n.Items))
		for i, item := range n.Items {
			list[i] = valueOf(item)
		}
		return list
	// The library takes an empty Dict for true.
	case n.Kind == node.Map && len(n.Items) > 0:
		dict := exec.NewDict()
		for _, item := range n.Items {
			dict.Pairs = append(dict.Pairs, &exec.Pair{Key: exec.AsValue(item.Key), Value: exec.AsValue(valueOf(item))})
		}
		return dict
	}
	value := n.Value()
	if number, ok := value.(json.Number); ok {
		if whole, err := strconv.Atoi(n.Text); err == nil {
			return whole
		} else if fraction, err := number.Float64(); err == nil && strings.ContainsAny(n.Text, ".eE") {
			return fraction
		}
		return n.Text
	}
	return value
}

func functions() map[string]any {
	return map[string]any{"_entered": entered, "range": boundedRange}
}

// entered is called before an expression that a filter below will receive. It returns false, to be passed over by "or".
func entered(e *exec.Evaluator, args *exec.VarArgs) (bool, error) {
	r := renderOf(e.Environment.Context)
	r.depth++
	return false, r.step(args.First().Integer(), 1)
}

func boundedRange(e *exec.Evaluator, args *exec.VarArgs) ([]int, error) {
	bounds := []int{0, 0, 1}
	if len(args.Args) == 0 || len(args.Args) > len(bounds) {
		return nil, errors.New("range takes one to three numbers")
	}
	for i, arg := range args.Args {
		bounds[i] = arg.Integer()
	}
	if len(args.Args) == 1 {
		bounds[0], bounds[1] = 0, bounds[0]
	}
	var numbers []int
	for i, stop, step := bounds[0], bounds[1], bounds[2]; step > 0 && i < stop || step < 0 && i > stop; i += step {
		numbers = append(numbers, i)
		if len(numbers) > maxSteps {
			return nil, renderOf(e.Environment.Context).step(1, len(numbers))
		}
	}
	return numbers, nil
}

// A passage is a value that has come through an instrumented expression.
type passage struct {
	*render
	value      *exec.Value
	expression string
	line       int
}

// after makes a filter of what is to be done with a passage.
func after(act func(passage) (*exec.Value, error)) exec.FilterFunction {
	return func(e *exec.Evaluator, in *exec.Value, args *exec.VarArgs) *exec.Value {
		r := renderOf(e.Environment.Context)
		r.depth--
		if in.IsError() {
			return in
		}
		out, err := act(passage{r, in, args.Args[0].String(), args.Args[1].Integer()})
		if err != nil {
			return exec.AsValue(err)
		}
		return out
	}
}

func filters() *exec.FilterSet {
	toJSON, _ := builtins.Filters.Get("tojson")
	dictSort, _ := builtins.Filters.Get("dictsort")
	return exec.NewFilterSet(map[string]exec.FilterFunction{
		"_printed":  after(passage.printed),
		"_stored":   after(passage.stored),
		"_looped":   after(passage.looped),
		"_repeated": repeated,
		"_required": required,
		"_item":     item,
		// The library's own items and dictsort take only Go's maps.
		"items": func(_ *exec.Evaluator, in *exec.Value, _ *exec.VarArgs) *exec.Value {
			return exec.AsValue(inOrder(in, pair))
		},
		"dictsort": func(e *exec.Evaluator, in *exec.Value, args *exec.VarArgs) *exec.Value {
			return dictSort(e, exec.AsValue(in.ToGoSimpleType(false)), args)
		},
		"dump": toJSON,
		"tojson": func(e *exec.Evaluator, in *exec.Value, args *exec.VarArgs) *exec.Value {
			isPlain := len(args.Args)+len(args.KwArgs) == 0
			return spaced(toJSON(e, in, args), isPlain)
		},
		"random": func(*exec.Evaluator, *exec.Value, *exec.VarArgs) *exec.Value {
			return exec.AsValue(errors.New("random would give each run another prompt"))
		},
	})
}

// spaced gives compact JSON the spaces that Python puts after each comma and colon.
func spaced(compact *exec.Value, wanted bool) *exec.Value {
	var lines bytes.Buffer
	if !wanted || compact.IsError() || json.Indent(&lines, []byte(compact.String()), "", "") != nil {
		return compact
	}
	return exec.AsSafeValue(strings.NewReplacer(",\n", ", ", "\n", "").Replace(lines.String()))
}

func (p passage) missing() error {
	return p.fail(p.line, "%s is missing or null; give it a value, or add | default('') if it may be empty",
		text.Line(p.expression))
}

func (p passage) printed() (*exec.Value, error) {
	if p.value.IsNil() {
		return nil, p.missing()
	}
	if v := p.vars[p.expression]; v.Cell != nil && p.value.EqualValueTo(exec.AsValue(p.values[p.expression])) {
		p.value = exec.AsValue(*v.Cell)
	}
	return p.stored()
}

func (p passage) stored() (*exec.Value, error) {
	const itemSize = 16
	switch {
	case p.value.IsString():
		return p.value, p.count(p.line, len(p.value.String()))
	case p.value.IsList():
		return p.value, p.count(p.line, itemSize*p.value.Len())
	}
	return p.value, nil
}

func (p passage) looped() (*exec.Value, error) {
	switch {
	case p.value.IsNil():
		return nil, p.missing()
	case p.value.IsString() && p.value.String() != "", p.value.IsNumber(), p.value.IsBool():
		return nil, p.fail(p.line, `the loop is over %s, which is %s and no list; write it as ["a", "b"], or split it`,
			text.Line(p.expression), text.Quote(p.value.String()))
	}
	return p.value, p.step(p.line, p.value.Len())
}

func required(e *exec.Evaluator, in *exec.Value, args *exec.VarArgs) *exec.Value {
	if !in.IsNil() {
		return in
	}
	p := passage{renderOf(e.Environment.Context), in, args.Args[0].String(), args.Args[1].Integer()}
	return exec.AsValue(p.missing())
}

// item takes an index as a list of one number.
func item(_ *exec.Evaluator, in *exec.Value, args *exec.VarArgs) *exec.Value {
	index := args.First().Index(0).Integer()
	if in.IsError() {
		return in
	} else if !in.CanSlice() {
		found, _ := in.GetItem(strconv.Itoa(index))
		return found
	}
	if index < 0 {
		index += in.Len()
	}
	if index < 0 || index >= in.Len() {
		return exec.AsValue(nil)
	}
	return in.Index(index)
}

// repeated sees the left side of a product, which the library repeats without bound if it is text.
func repeated(e *exec.Evaluator, in *exec.Value, args *exec.VarArgs) *exec.Value {
	if !in.IsString() {
		return in
	}
	r, times, line := renderOf(e.Environment.Context), args.Args[0].Integer(), args.Args[1].Integer()
	if times < 0 {
		return exec.AsValue(r.fail(line, "text can be repeated only by a number or a name; "+
			"work out the count first, with set, or apply | int if the text is a number"))
	} else if times > maxOutput/max(1, len(in.String())) {
		return exec.AsValue(r.tooLarge(line))
	}
	return in
}

// inOrder returns what pick makes of each entry of a map.
func inOrder(dict *exec.Value, pick func(key, value any) any) []any {
	picked := []any{}
	for _, key := range dict.Keys() {
		value, _ := dict.GetItem(key.Interface())
		picked = append(picked, pick(key.Interface(), value.Interface()))
	}
	return picked
}

func pair(key, value any) any { return []any{key, value} }

// dictMethods replaces those of the library's that would sort a map's keys.
func dictMethods() *exec.MethodSet[map[string]any] {
	method := func(pick func(key, value any) any) exec.Method[map[string]any] {
		return func(_ map[string]any, self *exec.Value, _ *exec.VarArgs) (any, error) {
			return inOrder(self, pick), nil
		}
	}
	get, _ := builtins.Methods.Dict.Get("get")
	return exec.NewMethodSet(map[string]exec.Method[map[string]any]{
		"get":    get,
		"keys":   method(func(key, _ any) any { return key }),
		"values": method(func(_, value any) any { return value }),
		"items":  method(pair),
	})
}
