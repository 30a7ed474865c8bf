package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/driftstat/driftstat/internal/model/contradiction"
)

// benchContradiction compares the inference model with onnxruntime.
func benchContradiction(ctx context.Context, out io.Writer, o options) error {
	pairs, err := contradictionPairs(o.data)
	if err != nil {
		return err
	}
	classifier, err := contradiction.OpenClassifier(ctx, nil)
	if err != nil {
		return err
	}
	if _, err := classifier.Classify(ctx, pairs[:1]); err != nil {
		return err
	}
	classify := func() ([][]float32, time.Duration, error) {
		start := time.Now()
		probabilities, err := classifier.Classify(ctx, pairs)
		took := time.Since(start)
		results := make([][]float32, len(probabilities))
		for i, row := range probabilities {
			for _, p := range row {
				results[i] = append(results[i], float32(p))
			}
		}
		return results, took, err
	}
	race := modelRace[[2]string]{
		part: "contradiction", inputs: pairs, own: classify,
		heading: "passes/s\tlargest error in a probability", difference: largestDifference, tolerance: 0.01,
	}
	return race.run(ctx, out, o.python)
}

// contradictionPairs returns every ninth golden and output of the data set: short
// answers and paragraphs, as the check meets them.
func contradictionPairs(data string) (pairs [][2]string, err error) {
	path := filepath.Join(data, "meaning-pairs", "pairs.jsonl")
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%w; give the data sets' folder with -data", err)
	}
	lines := strings.Split(strings.TrimSpace(string(file)), "\n")
	for _, line := range everyNth(lines, 9) {
		var pair struct{ Golden, Output string }
		if err := json.Unmarshal([]byte(line), &pair); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		pairs = append(pairs, [2]string{pair.Golden, pair.Output})
	}
	return pairs, nil
}

func largestDifference(a, b [][]float32) (largest float64) {
	for i, row := range a {
		for j, x := range row {
			largest = max(largest, math.Abs(float64(x-b[i][j])))
		}
	}
	return largest
}
