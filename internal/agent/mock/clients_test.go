package mock

import (
	"cmp"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/internal/agent/mock/script"
	"github.com/driftstat/driftstat/internal/testenv"
)

func TestOfficialPythonClients(t *testing.T) {
	testenv.OnlyInCI(t, "Python takes seconds to import the clients")
	python := cmp.Or(os.Getenv("DRIFTSTAT_TEST_PYTHON"), "python3")
	s, err := script.Read("testdata/clients.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for api, client := range map[string]string{"chat": "openai", "responses": "openai", "messages": "anthropic"} {
		t.Run(api, func(t *testing.T) {
			const installed = "import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))"
			if err := exec.Command(python, "-c", installed, client).Run(); err != nil {
				testenv.Missing(t, "%s has no %s package (set DRIFTSTAT_TEST_PYTHON): %v", python, client, err)
			}
			var refusals int
			server := start(t, s, Options{Log: func(line string) { refusals += strings.Count(line, "ran out") }})
			cmd := exec.CommandContext(t.Context(), python, "testdata/clients.py", api)
			// No key, proxy or profile of the developer's reaches the clients.
			cmd.Env = append(server.Env(), "ANTHROPIC_OPEN_TELEMETRY=false", "PATH="+os.Getenv("PATH"), "HOME="+t.TempDir())
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			_ = server.Close()
			if server.Err() == nil || refusals != 1 {
				t.Errorf("Err() = %v after %d refusals; want one refusal, not retried", server.Err(), refusals)
			}
		})
	}
}
