package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// The work that every contender is given.
const (
	concurrency = 64
	wanted      = "30 days"
)

func promptOf(i int) string { return fmt.Sprintf("How long do I have to return order %d?", i) }

// A model is an OpenAI server on loopback. No two replies are alike.
type model struct {
	*httptest.Server
	calls atomic.Int64
}

// replyFormat takes the call's number, the period for returns and any further text.
const replyFormat = `{"id":"chatcmpl-%d","object":"chat.completion","created":1,"model":"gpt-4o-mini",` +
	`"choices":[{"index":0,"finish_reason":"stop","message":{"role":"assistant",` +
	`"content":"You can return it within %s of delivery, if it is unused. Your reference is %[1]d.%[3]s"}}],` +
	`"usage":{"prompt_tokens":20,"completion_tokens":22,"total_tokens":42}}`

// paragraph has the escapes, markup and typography of a real reply.
const paragraph = `\n\n**Refunds** go back to the card that you paid with — we’ll send an email once that is done. ` +
	`If the parcel was a gift, choose \"store credit\" on the form, or ask at any of our shops or cafés.`

// startModel starts one whose replies lack what is wanted once in failEvery.
func startModel(task work, failEvery uint32) *model {
	m := &model{}
	var further string
	if task.long {
		further = strings.Repeat(paragraph, 2000/len(paragraph))
	}
	m.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		call := m.calls.Add(1)
		period := wanted
		// A multiplicative hash spreads the failures over the cases.
		if uint32(call*2654435761)>>8%failEvery == 0 {
			period = "two weeks"
		}
		time.Sleep(task.delay)
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, replyFormat, call, period, further)
	}))
	return m
}

// settings are the variables that send a contender to the model.
func (m *model) settings() []string {
	return []string{"OPENAI_BASE_URL=" + m.URL + "/v1", "OPENAI_API_KEY=bench-key"}
}

// bareLoopCommand, followed by a URL and the numbers of cases and samples,
// makes this program run bareLoop and exit.
const bareLoopCommand = "bare-loop"

// bareLoop makes the calls, decodes and checks the replies, and keeps nothing.
func bareLoop(ctx context.Context, args []string) error {
	cases, badCases := strconv.Atoi(args[1])
	samples, badSamples := strconv.Atoi(args[2])
	if err := errors.Join(badCases, badSamples); err != nil {
		return err
	}
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: concurrency}}
	var next, passes atomic.Int64
	var workers errgroup.Group
	for range concurrency {
		workers.Go(func() error {
			for i := int(next.Add(1)); i <= cases*samples; i = int(next.Add(1)) {
				output, err := ask(ctx, client, args[0], promptOf(i%cases))
				if err != nil {
					return err
				}
				if strings.Contains(output, wanted) {
					passes.Add(1)
				}
			}
			return nil
		})
	}
	err := workers.Wait()
	fmt.Println(passes.Load())
	return err
}

func ask(ctx context.Context, client *http.Client, url, prompt string) (string, error) {
	type message struct {
		Role    string `json:"role"`
		Content string `json:"content"`
	}
	body, err := json.Marshal(struct {
		Model    string    `json:"model"`
		Messages []message `json:"messages"`
	}{"gpt-4o-mini", []message{{"user", prompt}}})
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url+"/chat/completions", bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer bench-key")
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	var reply struct{ Choices []struct{ Message message } }
	body, err = io.ReadAll(response.Body)
	if err != nil {
		return "", err
	}
	if json.Unmarshal(body, &reply) != nil || len(reply.Choices) == 0 {
		return "", fmt.Errorf("no answer in %q", body)
	}
	return reply.Choices[0].Message.Content, nil
}
