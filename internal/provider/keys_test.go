package provider

import (
	"fmt"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/internal/call/fault"
)

func TestAKeyGoesUnaskedOnlyToItsOwnService(t *testing.T) {
	t.Setenv("OPENAI_BASE_URL", "http://gateway.test:8080/v1")
	for address, want := range map[string]bool{
		"https://api.openai.com/v1":           true,
		"https://eu.API.openai.com/v1":        true,
		"http://gateway.test:8080/other":      true,
		"http://api.openai.com/v1":            false,
		"https://api.openai.com.other.test":   false,
		"https://notapi.openai.com":           false,
		"https://api.openai.com@other.test/":  false,
		"https://other.test/api.openai.com":   false,
		"http://gateway.test:8081/v1":         false,
		"http://gateway.test:8080.other.test": false,
	} {
		if openAIKey.mayGoTo(address) != want {
			t.Errorf("%s: want %v", address, want)
		}
	}
}

func TestAWithheldKeyIsExplainedAndTheAdviceSendsIt(t *testing.T) {
	for head, key := range map[string]ambientKey{
		openAIHead:                            openAIKey,
		anthropicHead:                         anthropicKey,
		"provider: http\nconfig: {url: '%s'}": httpKey,
		"provider: openai\nmodel: m\nconfig: {azure_endpoint: '%s'}": azureKey,
		"provider: copilot-studio\nconfig: {base_url: '%s'}":         copilotKey,
	} {
		t.Run(key.variable, func(t *testing.T) {
			t.Setenv(key.variable, testKey)
			s := answering(t, 401, `{"error": "no key"}`)
			try := func(head string) (sent bool, err error) {
				target, err := tryOpen(t, t.TempDir(), fmt.Sprintf(head, s.URL))
				if err != nil {
					return false, err
				}
				_, err = target.Draw(t.Context(), ask("Hi"))
				wantFault(t, err, fault.Fatal, "HTTP 401")
				return strings.Contains(fmt.Sprint(s.last().Header), testKey), err
			}
			sent, err := try(head)
			_, advice, explained := strings.Cut(err.Error(), "to send it, add ")
			if sent || !explained {
				t.Fatalf("sent: %v; %v", sent, err)
			}
			advice = strings.TrimSuffix(advice, " to the config")
			if sent, err := try(strings.Replace(head, "{", "{"+advice+", ", 1)); !sent {
				t.Errorf("%s does not send it: %v", advice, err)
			}
			if key.addressVariable != "" {
				t.Setenv(key.addressVariable, s.URL+"/v1")
				if sent, err := try(head); !sent {
					t.Errorf("it is not sent to the address in its own variable: %v", err)
				}
			}
		})
	}
}

func TestAKeyIsWithheldFromAnEmbedderToo(t *testing.T) {
	t.Setenv("DRIFTSTAT_CACHE", t.TempDir())
	t.Setenv("OPENAI_API_KEY", testKey)
	server := answering(t, 401, `{"error": "no key"}`)
	s, err := load(t, t.TempDir(), "embedder: {provider: openai, model: e, config: {base_url: '"+server.URL+"'}}")
	if err != nil {
		t.Fatal(err)
	}
	embedder, err := OpenEmbedder(t.Context(), s, nil)
	if err != nil {
		t.Fatal(err)
	}
	_, err = embedder.Embed(t.Context(), []string{"a"})
	if wantFault(t, err, fault.Fatal, "to send it, add api_key"); strings.Contains(fmt.Sprint(server.last().Header), testKey) {
		t.Error("the key was sent")
	}
}
