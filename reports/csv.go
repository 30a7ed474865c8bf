package reports

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/result"
)

// CSV writes a row for each case, in the suite's order; of a ranking, a row for
// each model; and of a history, a row for each night of each case. An unknown
// figure is an empty cell. Text that a spreadsheet would run as a formula starts with '.
func CSV(w io.Writer, result Result) error {
	v, err := viewOf(result, "CSV")
	if err != nil {
		return err
	}
	return csv.NewWriter(w).WriteAll(v.records())
}

// A cell is a value under the name of its column. Released columns keep their places.
type cell struct {
	column string
	value  any
}

// recordsOf returns a header, and a row for each item. cells must take the zero T.
func recordsOf[T any](items []T, cells func(T) []cell) [][]string {
	var zero T
	records := [][]string{mapped(cells(zero), func(c cell) string { return csvText(c.column) })}
	for _, item := range items {
		records = append(records, mapped(cells(item), func(c cell) string { return csvValue(c.value) }))
	}
	return records
}

// runCells say which run a row is of, and how that ended. They are the same in every row.
func runCells(run result.Run, log string, verdict result.Verdict, reason string, spend result.Spend) []cell {
	return []cell{
		{"commit", run.Commit}, {"filter", selection(run)}, {"log", log},
		{"run_suites", strings.Join(run.Suites, " ")}, {"run_served_models", strings.Join(run.ServedModels, " ")},
		{"run_verdict", verdict}, {"run_reason", reason}, {"run_cost_usd", spend.CostUSD},
		{"run_judge_cost_usd", orZero(spend.Judge).CostUSD}, {"run_embedder_cost_usd", orZero(spend.Embedder).CostUSD},
	}
}

// known returns x, or NaN for an empty cell.
func known(isKnown bool, x float64) float64 {
	if !isKnown {
		return math.NaN()
	}
	return x
}

func csvValue(value any) string {
	switch v := value.(type) {
	case *float64:
		return csvValue(orNaN(v))
	case float64:
		return when(!math.IsNaN(v), strconv.FormatFloat(v, 'g', 10, 64))
	case time.Time:
		return when(!v.IsZero(), v.UTC().Format(time.RFC3339))
	case int, bool:
		return fmt.Sprint(v)
	}
	return csvText(fmt.Sprint(value))
}

func csvText(s string) string {
	s = withoutLogCommands(text.Lines(s))
	if strings.HasPrefix(s, "\t") || strings.IndexAny(strings.TrimSpace(s), "=+-@＝＋－＠") == 0 {
		return "'" + s
	}
	return s
}
