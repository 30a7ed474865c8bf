package check

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"time"

	"github.com/itchyny/gojq"

	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/text/normal"
)

// jqTimeout bounds one run of a jq expression.
const jqTimeout = 2 * time.Second

var errJQTime = fmt.Errorf("the jq expression ran past the limit of %s; look for an endless loop in it", jqTimeout)

func compileJQ(spec Spec, _ Env) (test, error) {
	holds, err := compileExpression(spec.JQ)
	return onValue("satisfy "+text.Quote(spec.JQ), holds), err
}

// compileExpression returns the test that a jq expression states.
func compileExpression(source string) (valueTest, error) {
	code, err := parseExpression(source)
	return func(ctx context.Context, value any) (finding, error) {
		ctx, stop := context.WithTimeoutCause(ctx, jqTimeout, errJQTime)
		defer stop()
		found := judgeResults(code.RunWithContext(ctx, value), value)
		return found, context.Cause(ctx)
	}, err
}

// parseExpression gives gojq no loader, so the expression sees an empty
// environment, and cannot read input or files.
func parseExpression(source string) (*gojq.Code, error) {
	if len(source) > maxSource {
		return nil, fmt.Errorf("the jq expression is longer than the limit of %d KiB; split it into several checks",
			maxSource>>10)
	}
	query, err := gojq.Parse(normal.Composed(source))
	if err != nil {
		return nil, fmt.Errorf("not a valid jq expression: %s; check its brackets and quotes", text.Line(err.Error()))
	}
	code, err := gojq.Compile(query)
	switch {
	case err != nil:
		return nil, fmt.Errorf("not a usable jq expression: %s; a key needs a dot before it, and a text double quotes",
			text.Line(err.Error()))
	case query.Op == gojq.OpAssign:
		return nil, errors.New("= assigns in jq, so this is never true; compare with ==")
	case isConstant(query):
		return nil, errors.New("this expression does not read the output, so it checks nothing; " +
			"write one such as .count > 0")
	}
	return code, nil
}

func measureByJQ(score Score, _ Env) (meter, error) {
	code, err := parseExpression(score.By.JQ)
	return func(ctx context.Context, v *view) (Reading, error) {
		ctx, stop := context.WithTimeoutCause(ctx, jqTimeout, errJQTime)
		defer stop()
		results := code.RunWithContext(ctx, v.value)
		first, some := results.Next()
		failure, failed := first.(error)
		more := false
		if some && !failed { // gojq cannot go on after an error
			_, more = results.Next()
		}
		switch {
		case ctx.Err() != nil:
			return Reading{}, context.Cause(ctx)
		case failed:
			return Reading{}, fmt.Errorf("on %s jq says: %s", v.shown(), text.Line(text.Clip(failure.Error(), 160)))
		case !some || more:
			return Reading{}, fmt.Errorf("the jq expression must give one result, and does not for %s", v.shown())
		}
		switch first.(type) {
		case int, float64, json.Number, *big.Int:
			value, _ := strconv.ParseFloat(fmt.Sprint(first), 64) // too large a number is infinite, and is refused
			return Reading{Value: value}, nil
		}
		return Reading{}, fmt.Errorf("the jq expression gives %s for %s, which is not a number",
			showJSON(first), v.shown())
	}, err
}

// judgeResults wants one true or more, and nothing else. Taking any value but
// false and null as true, as jq does, would let ".items | length" never fail.
func judgeResults(results gojq.Iter, input any) finding {
	found := unfit("no result for %s", showJSON(input))
	for {
		result, ok := results.Next()
		if !ok {
			return found
		}
		switch result := result.(type) {
		case bool:
			if found.unfit || found.holds && !result {
				found = finding{holds: result, got: fmt.Sprintf("%t for %s", result, showJSON(input))}
			}
		case error:
			// An output of the wrong shape is the model's failure, and must count.
			return unfit("%s, on which jq says: %s", showJSON(input), text.Line(text.Clip(result.Error(), 160)))
		default:
			return unfit("the result %s, which is neither true nor false", text.Line(gojq.Preview(result)))
		}
	}
}

// isConstant reports whether a query is made of literals and operators alone.
func isConstant(q *gojq.Query) bool {
	if q.Term == nil {
		return q.Left == nil || isConstant(q.Left) && isConstant(q.Right)
	}
	switch q.Term.Type {
	case gojq.TermTypeNull, gojq.TermTypeTrue, gojq.TermTypeFalse, gojq.TermTypeNumber:
		return true
	case gojq.TermTypeString:
		return len(q.Term.Str.Queries) == 0
	case gojq.TermTypeQuery:
		return len(q.Term.SuffixList) == 0 && isConstant(q.Term.Query)
	}
	return false
}
