package reports

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/driftstat/driftstat/internal/testenv"
)

var keep = flag.String("keep", "", "write the reports that the browser opens to this `folder`")

// A tab is a page in headless Chromium, and all that it asked for or complained of.
type tab struct {
	t   *testing.T
	ctx context.Context

	mutex                sync.Mutex
	requests, complaints []string
}

func startBrowser(t *testing.T) *tab {
	names := []string{"chromium", "chromium-browser", "google-chrome"}
	found := slices.IndexFunc(names, func(name string) bool { _, err := exec.LookPath(name); return err == nil })
	if found < 0 {
		testenv.Missing(t, "chromium is not on the PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(names[found]), chromedp.DisableGPU, chromedp.StartTimeout(time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	b := &tab{t: t, ctx: ctx}
	if err := chromedp.Listen(ctx, b.hear); err != nil {
		t.Fatal(err)
	}
	return b
}

func (b *tab) hear(event any) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		b.requests = append(b.requests, e.Request.URL)
	case *log.EventEntryAdded:
		b.complaints = append(b.complaints, e.Entry.Text)
	case *runtime.EventConsoleAPICalled:
		b.complaints = append(b.complaints, "console."+string(e.Type))
	case *runtime.EventExceptionThrown:
		b.complaints = append(b.complaints, e.ExceptionDetails.Text)
	}
}

// heard returns what has happened since it was last called.
func (b *tab) heard() (requests, complaints []string) {
	b.value("0") // events come before the reply to a later command
	b.mutex.Lock()
	defer b.mutex.Unlock()
	requests, complaints, b.requests, b.complaints = b.requests, b.complaints, nil, nil
	return requests, complaints
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func (b *tab) open(name, page string) {
	dir := *keep
	if dir == "" {
		dir = b.t.TempDir()
	}
	path := filepath.Join(dir, strings.ReplaceAll(name, " ", "-")+".html")
	must(0, os.WriteFile(path, []byte(page), 0o666))
	b.do(chromedp.EmulateViewport(1280, 900), chromedp.Navigate("file:///"+strings.TrimPrefix(filepath.ToSlash(path), "/")))
}

func (b *tab) value(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		b.t.Fatal(expression, err)
	}
	return value
}

func (b *tab) want(expression, want string) {
	b.t.Helper()
	if got := b.value(expression); got != want {
		b.t.Errorf("%s is %q, want %q", expression, got, want)
	}
}

const (
	shownCases = `[...document.querySelector(".cases").querySelectorAll(".case")].filter(c => c.checkVisibility())`
	shownNames = shownCases + `.map(c => c.querySelector(".name b").innerText)`
	openAll    = `document.querySelectorAll("details").forEach(c => c.open = true)`
)

func TestReportsInABrowser(t *testing.T) {
	testenv.OnlyInCI(t, "starts a browser")
	b, all := startBrowser(t), everyResult(t)
	check := func(name string, test func(t *testing.T)) {
		t.Run(name, func(sub *testing.T) { b.t = sub; test(sub); b.t = t })
	}
	for name, result := range all {
		check(name, func(t *testing.T) {
			b.heard()
			b.open(name, render(t, HTML, result))
			b.useEveryPart(must(viewOf(result, "HTML")).outline())
			requests, complaints := b.heard()
			if len(requests) != 1 || !strings.HasPrefix(requests[0], "file:") || len(complaints) > 0 {
				t.Errorf("the page asked for %q, and the console says %q", requests, complaints)
			}
		})
	}
	check("outputs stay text", func(t *testing.T) {
		for _, name := range []string{"eval", "run", "compare", "ranking", "bad calibration", "bad approval"} {
			b.open(name, render(t, HTML, all[name]))
			b.value(openAll)
			inOrder(t, b.value("document.body.innerText"),
				`</script><script>window.owned=1</script><img src="http://127.0.0.1:1/x.png"> \x1b[2J`, `\u202e`)
			b.want(`[window.owned, document.scripts.length, document.images.length]`, ",1,0")
			b.want(`[...document.links].filter(a => !a.getAttribute("href").startsWith("#case-")).length`, "0")
		}
	})
	for _, tests := range []map[string]func(*testing.T, *tab, map[string]Result){readerTests, questionTests} {
		for name, test := range tests {
			check(name, func(t *testing.T) {
				b.heard()
				test(t, b, all)
				requests, complaints := b.heard()
				remote := where(requests, func(url string) bool { return !strings.HasPrefix(url, "file:") })
				if len(remote)+len(complaints) > 0 {
					t.Errorf("the pages asked for %q, and the console says %q", remote, complaints)
				}
			})
		}
	}
	check("search finds outputs", func(t *testing.T) {
		b.open("eval", render(t, HTML, all["eval"]))
		// The driver types the slash even though the page has taken the key.
		b.do(chromedp.KeyEvent("/"), chromedp.KeyEvent(kb.Backspace+"SORRY help"))
		b.want(shownNames, "refunds")
	})
	check("light and dark", func(t *testing.T) {
		const background, light, dark = "getComputedStyle(document.body).backgroundColor", "rgb(246, 247, 249)", "rgb(15, 18, 23)"
		for scheme, colors := range map[string][2]string{"light": {light, dark}, "dark": {dark, light}} {
			must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}))
			b.open("eval", render(t, HTML, all["eval"]))
			b.want(background, colors[0])
			b.do(chromedp.Click(chromedp.CSS("#theme")))
			b.want(background, colors[1])
		}
	})
	check("a request or an error would be noticed", func(t *testing.T) {
		b.heard()
		b.open("control", `<img src="absent.png"><script>absent()</script>`)
		if requests, complaints := b.heard(); len(requests) < 2 || len(complaints) == 0 {
			t.Errorf("heard only %q and %q", requests, complaints)
		}
	})
}

// useEveryPart filters and opens cases by keyboard and by mouse, and then shrinks to a phone.
func (b *tab) useEveryPart(o *outline) {
	b.want(`document.querySelector("h1").innerText`, o.Reason)
	b.want(shownNames+"[0]", o.Rows[0].Label)
	total := fmt.Sprint(len(o.Rows))

	const query = "refunds"
	b.value(`document.querySelectorAll(".case").forEach(c => c.open = false)`)
	b.do(chromedp.SendKeys(chromedp.CSS("[type=search]"), query))
	b.want(shownNames, query)
	b.want(`document.querySelector("[role=status]").innerText`, "1 of "+total+" cases match")
	const detailShows = shownCases + `[0].querySelector(".detail").checkVisibility()`
	b.want(detailShows, "false")
	b.do(chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent(kb.Enter))
	b.want(detailShows, "true")
	b.do(chromedp.Click(chromedp.CSS(".case[open] > summary")))
	b.want(detailShows, "false")
	b.do(chromedp.SendKeys(chromedp.CSS("[type=search]"), strings.Repeat(kb.Backspace, len(query))))
	b.want(shownCases+".length", total)

	if filters := filtersOf(o.Rows); len(filters) > 1 {
		b.filter(filters[0].Key())
		b.want(shownCases+".length", fmt.Sprint(filters[0].Count))
		b.do(chromedp.KeyEvent(kb.ArrowLeft))
		b.want(shownCases+".length", total)
	}

	b.value(openAll)
	for _, width := range []int64{1280, 1090, 880, phoneWidth} {
		b.do(chromedp.EmulateViewport(width, 740))
		b.want(`[...document.querySelectorAll("body *")]
			.filter(e => e.checkVisibility() && e.getBoundingClientRect().right > innerWidth).map(e => e.tagName)`, "")
	}
}

const phoneWidth = 360

func (b *tab) filter(status string) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS("[name=status][value=" + status + "]")))
}
