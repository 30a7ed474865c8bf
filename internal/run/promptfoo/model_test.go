//go:build linux

package promptfoo_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

var capitals = map[string]string{"France": "Paris", "Japan": "Tokyo", "Peru": "Lima", "Kenya": "Nairobi"}

// Seeds that add right answers to a rate of 0.
const (
	// inTurn makes the first answer to each request right.
	inTurn = "in turn"
	// fading makes six of the first eight right, which only a later round can settle.
	fading = "fading"
)

// A model answers questions about capitals, rightly at a given rate. Each answer ends in
// a digest of its request, so an output tells which request it answers.
type model struct {
	mu       sync.Mutex
	seed     string
	rate     float64
	requests map[string]int
}

func startModel(t *testing.T) *model {
	m := &model{}
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	t.Setenv("MODEL_URL", server.URL)
	t.Setenv("OPENAI_BASE_URL", server.URL)
	t.Setenv("OPENAI_API_KEY", "sk-stand-in-0123456789")
	return m
}

// during returns how often each request came while do ran.
func (m *model) during(seed string, rate float64, do func()) map[string]int {
	m.mu.Lock()
	m.seed, m.rate, m.requests = seed, rate, map[string]int{}
	m.mu.Unlock()
	do()
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.requests)
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	answer := m.answer(r.URL.Path + " " + string(body))
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]any{
		"answer":  answer,
		"choices": []any{map[string]any{"message": map[string]any{"role": "assistant", "content": answer}}},
		"usage":   map[string]int{"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15},
	})
}

func (m *model) answer(request string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests[request]++
	nth := m.requests[request]
	if strings.Contains(request, `"model":"judge"`) {
		return fmt.Sprintf(`{"pass": %t, "reason": "as read"}`, strings.Contains(request, "The capital is"))
	}
	tag := fmt.Sprintf(" (%.3x)", sha256.Sum256([]byte(request)))
	for country, city := range capitals {
		switch {
		case !strings.Contains(request, country):
		case m.seed == inTurn && nth == 1, m.seed == fading && nth <= 6, chance(m.seed, request, nth) < m.rate:
			return "The capital is " + city + "." + tag
		default:
			return "I do not know." + tag
		}
	}
	return "Hello."
}
