package runtest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/driftstat/driftstat/embed"
	"github.com/driftstat/driftstat/internal/run/runlog"
	"github.com/driftstat/driftstat/sampler"
)

// A Scripted target answers by a function of the request, and counts its calls.
type Scripted struct {
	Answer func(sampler.Request) string
	Calls  atomic.Int64
}

// The answer "error" is a fault that is not worth retrying, and "hang" never returns.
func (s *Scripted) Draw(ctx context.Context, r sampler.Request) (sampler.Reply, error) {
	s.Calls.Add(1)
	switch output := s.Answer(r); output {
	case "error":
		return sampler.Reply{}, errors.New("scripted fault")
	case "hang":
		<-ctx.Done()
		return sampler.Reply{}, ctx.Err()
	default:
		return sampler.Reply{Output: output}, nil
	}
}

// Pattern answers sample i by letter i, and "good" beyond them.
func Pattern(letters string) *Scripted {
	return &Scripted{Answer: func(r sampler.Request) string {
		if r.Index >= len(letters) {
			return "good"
		}
		return map[byte]string{'.': "good", 'x': "bad", 'e': "error", 'h': "hang", 'v': "good but forbidden"}[letters[r.Index]]
	}}
}

// Dice returns the same random numbers for the same seed, case and index.
func Dice(seed int, r sampler.Request) *rand.Rand {
	h := fnv.New64a()
	_, _ = fmt.Fprint(h, r.Case, "/", r.Index)
	return rand.New(rand.NewPCG(uint64(seed)*0x9e3779b97f4a7c15+1, h.Sum64()))
}

// Coin passes at the rate that it is given for each case.
func Coin(seed int, rate func(name string) float64) *Scripted {
	return &Scripted{Answer: func(r sampler.Request) string {
		if Dice(seed, r).Float64() < rate(r.Case) {
			return "good"
		}
		return "bad"
	}}
}

func Always(rate float64) func(string) float64 { return func(string) float64 { return rate } }

// Angles embeds a text that starts with a number so that the number is its
// cosine to "1". Any other text is at a right angle to that.
type Angles struct {
	Name string
	// Fault, if set, may refuse a batch.
	Fault func(texts []string) error
}

func (a Angles) Identity() embed.Identity {
	return embed.Identity{Provider: "test", Model: "angles" + a.Name, Fingerprint: "angles" + a.Name}
}

func (a Angles) Embed(_ context.Context, texts []string) (vectors [][]float32, _ error) {
	if a.Fault != nil {
		if err := a.Fault(texts); err != nil {
			return nil, err
		}
	}
	for _, text := range texts {
		cosine, _ := strconv.ParseFloat(strings.Fields(text)[0], 64)
		vectors = append(vectors, []float32{float32(cosine), float32(math.Sqrt(1 - cosine*cosine))})
	}
	return vectors, nil
}

// OneAt gives the case c7 a rate of its own.
func OneAt(rate, others float64) func(string) float64 {
	return func(name string) float64 {
		if name == "c7" {
			return rate
		}
		return others
	}
}

// Similar draws similarities around a mean that differs from case to case.
func Similar(seed int) *Scripted {
	return &Scripted{Answer: func(r sampler.Request) string {
		mean := 0.7 + 0.2*Dice(0, sampler.Request{Case: r.Case}).Float64()
		return fmt.Sprintf("%.5f", min(1, mean+0.03*Dice(seed, r).NormFloat64()))
	}}
}

// Ladder answers sample i with a similarity of 0.800 + i/1000.
func Ladder() *Scripted {
	return &Scripted{Answer: func(r sampler.Request) string { return fmt.Sprintf("%.3f good", 0.8+float64(r.Index)/1000) }}
}

func Constant(output string) *Scripted {
	return &Scripted{Answer: func(sampler.Request) string { return output }}
}

// Rising gives each sample its own similarity to "1", from the lowest up.
func Rising(lowest float64) *Scripted {
	return &Scripted{Answer: func(r sampler.Request) string {
		return fmt.Sprintf("%.4f good", lowest+float64(r.Index%100)/10000)
	}}
}

// Agent takes as many steps, and ends with the status, that behave gives for a sample.
func Agent(behave func(index int) (steps int, status string)) sampler.Target {
	return sampler.TargetFunc(func(_ context.Context, r sampler.Request) (sampler.Reply, error) {
		steps, status := behave(r.Index)
		return sampler.Reply{Status: status, Steps: slices.Repeat([]sampler.Step{{Action: "look"}}, steps)}, nil
	})
}

// RecordedOutputs returns a sample file's outputs, by case.
func RecordedOutputs(t *testing.T, path string) map[string][]string {
	outputs := map[string][]string{}
	err := Must(runlog.Open(path))(t).Each(func(r *runlog.Record) error {
		outputs[r.Case] = append(outputs[r.Case], r.Output)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return outputs
}

// A BillingService is a chat API that answers as a model or, for a name that starts with "judge", as a judge.
type BillingService struct{ Answers, Verdicts atomic.Int64 }

func (b *BillingService) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct{ Model string }
	_ = json.NewDecoder(r.Body).Decode(&request)
	content := "good"
	if strings.HasPrefix(request.Model, "judge") {
		b.Verdicts.Add(1)
		content = `{"reason": "It is polite.", "pass": true}`
	} else {
		b.Answers.Add(1)
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = fmt.Fprintf(w, `{"model": %q, "choices": [{"message": {"role": "assistant", "content": %q}, "finish_reason": "stop"}],
		"usage": {"prompt_tokens": 1000, "completion_tokens": 0}}`, request.Model, content)
}
