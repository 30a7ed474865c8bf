package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/driftstat/driftstat/embed"
)

// benchEmbedding compares the local embedder with its peers, and times a new process's first embedding.
func benchEmbedding(ctx context.Context, out io.Writer, o options) error {
	texts, err := davinciOutputs(o.data)
	if err != nil {
		return err
	}
	texts = everyNth(texts, 6)
	local, err := embed.Local(ctx, embed.LocalConfig{})
	if err != nil {
		return err
	}
	if _, err := local.Embed(ctx, texts[:1]); err != nil {
		return err
	}
	race := modelRace[string]{
		part: "embedding", inputs: texts,
		own:     func() ([][]float32, time.Duration, error) { return embedCold(ctx, local, texts) },
		heading: "texts/s\tlargest error in a cosine", difference: largestCosineDifference, tolerance: 0.001,
	}
	if err := race.run(ctx, out, o.python); err != nil {
		return err
	}
	first, err := timeFirstEmbedding(ctx)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "A new process's first uncached embedding: %.2f s (median of %d; slowest %.2f s)\n\n",
		first[len(first)/2].Seconds(), len(first), slices.Max(first).Seconds())
	return err
}

// largestCosineDifference compares the cosine of every two vectors of a with that of the same two of b.
func largestCosineDifference(a, b [][]float32) (largest float64) {
	for i := range a {
		for j := range i {
			largest = max(largest, math.Abs(embed.Cosine(a[i], a[j])-embed.Cosine(b[i], b[j])))
		}
	}
	return largest
}

func writeAligned(out io.Writer, report string) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	_, err := io.WriteString(table, report)
	return errors.Join(err, table.Flush())
}

// davinciOutputs returns the distinct outputs that are not blank.
func davinciOutputs(data string) ([]string, error) {
	var texts []string
	for version := 1; version <= 3; version++ {
		path := filepath.Join(data, "self-instruct-davinci", fmt.Sprintf("text-davinci-%03d.jsonl", version))
		file, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("%w; give the data sets' folder with -data", err)
		}
		for line := range strings.Lines(string(file)) {
			var sample struct{ Output string }
			if err := json.Unmarshal([]byte(line), &sample); err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			if strings.TrimSpace(sample.Output) != "" && !slices.Contains(texts, sample.Output) {
				texts = append(texts, sample.Output)
			}
		}
	}
	return texts, nil
}

// embedCold times e behind an empty vector cache, which it must fill.
func embedCold(ctx context.Context, e embed.Embedder, texts []string) ([][]float32, time.Duration, error) {
	dir, err := os.MkdirTemp("", "driftstat-bench-")
	if err != nil {
		return nil, 0, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	start := time.Now()
	vectors, err := embed.Cached(e, dir).Embed(ctx, texts)
	return vectors, time.Since(start), err
}

// firstEmbeddingCommand is the argument that makes this program run
// firstEmbedding and exit.
const firstEmbeddingCommand = "first-embedding"

func firstEmbedding(ctx context.Context) error {
	local, err := embed.Local(ctx, embed.LocalConfig{})
	if err != nil {
		return err
	}
	_, _, err = embedCold(ctx, local, []string{"Orders can be returned within 30 days of delivery."})
	return err
}

// timeFirstEmbedding returns several processes' times from start to exit, sorted.
func timeFirstEmbedding(ctx context.Context) ([]time.Duration, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	times := make([]time.Duration, 9)
	for i := range times {
		start := time.Now()
		if output, err := exec.CommandContext(ctx, self, firstEmbeddingCommand).CombinedOutput(); err != nil {
			return nil, fmt.Errorf("%w: %s", err, output)
		}
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	return times, nil
}
