package old_test

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// This file holds the model that the frozen logs were drawn from. A reply depends only on the model's name, the
// prompt and the seed. An unfinished log resumes to its recorded result only while those replies stay the same.

type object = map[string]any

// A request is a call in OpenAI's format or in that of the http provider.
type request struct {
	Model    string
	Seed     int
	Messages []struct{ Content string }
	Input    []string
}

func (r request) prompt() string {
	return r.Messages[len(r.Messages)-1].Content
}

// chance is a number from 0 to 1 that the request decides.
func (r request) chance() float64 {
	return float64((hash(fmt.Sprint(r.Model, "/", r.prompt(), "/", r.Seed))*0x9e3779b97f4a7c15)>>11) / (1 << 53)
}

func hash(text string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(text))
	return h.Sum64()
}

var (
	passRates  = map[string]float64{"good": 0.97, "borderline": 0.9, "weak": 0.7, "broken": 0.2}
	errorRates = map[string]float64{"few-errors": 0.06, "many-errors": 0.4, "only-errors": 1}
	subjects   = map[string]string{"perfect": "apples", "good": "quick foxes", "borderline": "lazy zebras"}
	endings    = strings.Fields("today again indeed briefly mostly perhaps somehow exactly only truly")
)

func (r request) passRate() float64 {
	rate, listed := passRates[r.prompt()]
	switch {
	case r.Model == "broken":
		return 0
	case r.prompt() == "second-try":
		rate = float64(r.Seed % 2)
	case r.prompt() == "fading" && r.Seed >= 300:
		rate = 0.7
	case !listed:
		rate = 1
	}
	if r.Model == "gpt-4o-mini" {
		rate -= 0.2
	}
	return rate
}

// answer holds the word "good" at the request's pass rate. Two models say "good" and are wrong in another way.
func (r request) answer() string {
	subject := subjects[r.prompt()]
	switch r.Model {
	case "gpt-4o-mini":
		subject += " or such"
	case "off-topic":
		return "Nothing good will come of this weather."
	case "contrary":
		return "This is not a good answer, and it is not about apples."
	}
	quality := "bad"
	if r.chance() < r.passRate() {
		quality = "good"
	}
	return fmt.Sprintf("A %s answer about %s, %s %s.", quality, subject, endings[r.Seed%10], endings[r.Seed/10%10])
}

func (r request) chatReply() object {
	return object{
		"model":   r.Model,
		"usage":   object{"prompt_tokens": 1000, "completion_tokens": 100},
		"choices": []object{{"message": object{"role": "assistant", "content": r.answer()}, "finish_reason": "stop"}},
	}
}

// agentReply takes two steps, unless the model is "wandering".
func (r request) agentReply() object {
	steps := []string{"SEARCH apples", "READ result"}
	if r.Model == "wandering" {
		steps = append(steps, "BACK", "SEARCH pears", "BACK", "READ result")
	}
	return object{"output": r.answer(), "status": "success", "steps": steps}
}

// vectors counts a text's letters for the model "letters", and otherwise its words.
func (r request) vectors() object {
	var data []object
	for i, text := range r.Input {
		vector := make([]float32, 32)
		if r.Model == "letters" {
			for _, letter := range []byte(text) {
				vector[letter%32]++
			}
		} else {
			vector = make([]float32, 251)
			for word := range strings.FieldsSeq(text) {
				vector[hash(strings.Trim(word, ".,"))%251]++
			}
		}
		data = append(data, object{"index": i, "embedding": vector})
	}
	return object{"data": data}
}

func serveModel(w http.ResponseWriter, call *http.Request) {
	var r request
	if err := json.NewDecoder(call.Body).Decode(&r); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	var reply object
	switch {
	case call.URL.Path == "/v1/embeddings":
		reply = r.vectors()
	case call.URL.Path == "/agent":
		reply = r.agentReply()
	case r.chance() < errorRates[r.prompt()]:
		http.Error(w, `{"error": {"message": "this request is refused"}}`, http.StatusBadRequest)
		return
	default:
		reply = r.chatReply()
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(reply)
}

// startModel serves the model on loopback, and points the providers at it.
func startModel(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(serveModel))
	t.Cleanup(server.Close)
	t.Setenv("OPENAI_BASE_URL", server.URL+"/v1")
	t.Setenv("OPENAI_API_KEY", "")
	t.Setenv("AGENT_HTTP_URL", server.URL+"/agent")
	t.Setenv("DRIFTSTAT_CACHE", t.TempDir())
}
