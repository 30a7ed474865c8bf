package main

import (
	"context"
	_ "embed" // for go:embed
	"fmt"
	"log"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
)

//go:embed engine_inspect.py
var inspectScript string

// peerSettings keeps the peers' files in dir, and their telemetry off.
func peerSettings(dir string) []string {
	return []string{
		"PROMPTFOO_DISABLE_TELEMETRY=1", "PROMPTFOO_DISABLE_UPDATE=1", "PROMPTFOO_DISABLE_SHARING=1",
		"PROMPTFOO_FAILED_TEST_EXIT_CODE=0", "PROMPTFOO_CONFIG_DIR=" + dir, "XDG_DATA_HOME=" + dir,
		// promptfoo can crash while it closes a long debug log.
		"PROMPTFOO_DISABLE_DEBUG_LOG=1",
	}
}

// enginePeers returns the tools that are installed. promptfoo reports its use
// even when told not to, so they run only where there is no network but loopback.
func enginePeers(ctx context.Context, o options) (peers []contender) {
	if hasNetwork() {
		log.Print("promptfoo and Inspect AI are left out, as this machine has a network; see docs/performance.md")
		return nil
	}
	if _, err := exec.LookPath("promptfoo"); err == nil {
		peers = append(peers, contender{"promptfoo", 1, promptfoo})
	}
	if _, err := measure(ctx, ".", nil, o.python, "-c", "import inspect_ai, openai"); err == nil {
		peers = append(peers, contender{"Inspect AI", 1, func(_, _ string, w work) ([]string, error) {
			command := []string{o.python, "-c", inspectScript, fmt.Sprint(w.samples), fmt.Sprint(concurrency), wanted}
			for i := range w.cases {
				command = append(command, promptOf(i))
			}
			return command, nil
		}})
	}
	return peers
}

// hasNetwork reports whether any interface but loopback is up, or may be.
func hasNetwork() bool {
	links, err := net.Interfaces()
	return err != nil || slices.ContainsFunc(links, func(link net.Interface) bool {
		return link.Flags&net.FlagUp != 0 && link.Flags&net.FlagLoopback == 0
	})
}

func promptfoo(dir, url string, w work) ([]string, error) {
	var tests []any
	for i := range w.cases {
		checks := []object{{"type": "contains", "value": wanted}}
		tests = append(tests, object{"vars": object{"prompt": promptOf(i)}, "assert": checks})
	}
	err := writeJSON(filepath.Join(dir, "config.json"), object{
		"prompts": []string{"{{prompt}}"}, "tests": tests,
		"providers": []any{object{"id": "openai:chat:gpt-4o-mini", "config": object{"apiBaseUrl": url}}},
	})
	return []string{
		"promptfoo", "eval", "-c", "config.json", "--repeat", fmt.Sprint(w.samples), "-j", fmt.Sprint(concurrency),
		"--no-cache", "--no-table", "--no-progress-bar",
	}, err
}
