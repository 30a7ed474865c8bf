package reports

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftstat/driftstat/internal/testenv"
)

// firefoxPreferences keep Firefox from looking up or calling any host.
const firefoxPreferences = `
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("network.trr.mode", 5);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("app.normandy.enabled", false);
user_pref("datareporting.healthreport.uploadEnabled", false);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("toolkit.telemetry.enabled", false);
user_pref("toolkit.telemetry.unified", false);
user_pref("browser.region.network.url", "");
user_pref("browser.safebrowsing.malware.enabled", false);
user_pref("browser.safebrowsing.phishing.enabled", false);
user_pref("dom.push.connection.enabled", false);
user_pref("extensions.update.enabled", false);
user_pref("media.gmp-manager.updateEnabled", false);
`

// firefoxHarness opens each report in a frame, as wide as a desktop and as a phone, and posts what it finds.
const firefoxHarness = `<!doctype html><body><script type="module">
const found = {};
for (const name of %s) {
  for (const width of [1280, 360]) {
    const frame = Object.assign(document.createElement("iframe"), {width, height: 740});
    frame.src = "/report?name=" + encodeURIComponent(name);
    await new Promise((loaded) => { frame.onload = loaded; document.body.append(frame); });
    const page = frame.contentDocument;
    page.querySelectorAll("details").forEach((fold) => fold.open = true);
    const overflowing = [...page.querySelectorAll("body *")].filter((e) => e.getBoundingClientRect().right > width);
    const search = page.querySelector("[type=search]");
    search.value = "refunds";
    search.dispatchEvent(new Event("input", {bubbles: true}));
    const matching = [...page.querySelector(".cases").querySelectorAll(".case")].filter((c) => c.checkVisibility());
    const background = frame.contentWindow.getComputedStyle(page.body).backgroundColor;
    found[name + " at " + width] = [overflowing.length, matching.length, background].join(" ");
    frame.remove();
  }
}
fetch("/found", {method: "POST", body: JSON.stringify(found)});
</script>`

func TestReportsInFirefox(t *testing.T) {
	testenv.OnlyInCI(t, "starts a browser")
	firefox, err := exec.LookPath("firefox-esr")
	if err != nil {
		testenv.Missing(t, "firefox-esr is not on the PATH")
	}
	pages := map[string]string{}
	for name, result := range everyResult(t) {
		pages[name] = render(t, HTML, result)
	}
	posted := make(chan []byte, 1)
	mux := http.NewServeMux()
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, firefoxHarness, must(json.Marshal(slices.Sorted(maps.Keys(pages)))))
	})
	mux.HandleFunc("/report", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, pages[r.FormValue("name")])
	})
	mux.HandleFunc("POST /found", func(_ http.ResponseWriter, r *http.Request) { posted <- must(io.ReadAll(r.Body)) })
	server := httptest.NewServer(mux)
	defer server.Close()

	var found map[string]string
	select {
	case body := <-posted:
		must(0, json.Unmarshal(body, &found))
	case complaint := <-startFirefox(t, firefox, server.URL):
		t.Fatal("Firefox ended early: ", complaint)
	}
	if len(found) != 2*len(pages) {
		t.Errorf("Firefox opened %d pages, want %d", len(found), 2*len(pages))
	}
	for page, got := range found {
		if want := "0 1 rgb(246, 247, 249)"; got != want {
			t.Errorf("%s: the overflowing parts, matching cases and background are %s, want %s", page, got, want)
		}
	}
}

// startFirefox opens an address until the test ends. If Firefox ends first, the channel says why.
func startFirefox(t *testing.T, program, address string) <-chan string {
	// Its helper processes may outlive it for a moment, which t.TempDir would hold against the test.
	home := must(os.MkdirTemp("", "firefox"))
	must(0, os.WriteFile(filepath.Join(home, "user.js"), []byte(firefoxPreferences), 0o666))
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	cmd := exec.CommandContext(ctx, program, "--headless", "--no-remote", "--profile", home, address)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "MOZ_CRASHREPORTER_DISABLE=1"}
	cmd.WaitDelay = 10 * time.Second
	ended := make(chan string, 1)
	go func() {
		out, err := cmd.CombinedOutput()
		ended <- fmt.Sprint(err, "\n", strings.TrimSpace(string(out)))
		close(ended)
	}()
	t.Cleanup(func() {
		cancel()
		<-ended
		_ = os.RemoveAll(home)
	})
	return ended
}
