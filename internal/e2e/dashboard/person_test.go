// Package dashboard_test uses the dashboard in a real Chromium, against a real `hoplog up`.
package dashboard_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"hoplog/internal/e2e/browser"
	"hoplog/internal/e2e/rig"
	"hoplog/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const password = "correct horse battery"

var (
	cluster  = rig.Shared(rig.Options{Env: []string{"HOPLOG_WEBHOOK_ALLOW=127.0.0.1"}})
	chromium = testenv.Shared(func() (*browser.Browser, func() error, error) {
		b, err := browser.Start(context.Background())
		return b, b.Close, err
	})
)

// landingSite serves the only pages that these tests' links lead to. Each shows its own path and query.
func landingSite(t *testing.T) string {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprintf(w, "<!doctype html><main>Landed on %s</main>", r.URL.RequestURI())
	}))
	t.Cleanup(site.Close)
	return site.URL
}

// A person has a browser profile of their own. Their test fails on any console error that it did not announce.
type person struct {
	*browser.Tab
	t         *testing.T
	base      string
	email     string // set by join
	downloads string
	lastFile  string // the name of the latest download
	refusals  []string
}

func newPerson(t *testing.T) *person {
	t.Helper()
	tab, err := chromium(t).NewTab()
	testenv.Must(t, err)
	p := personAt(t, tab, t.TempDir())
	profile := chromedp.FromContext(tab.Context).BrowserContextID
	_, err = chromedp.CallBrowser(tab.Context, cdpbrowser.SetDownloadBehavior,
		cdpbrowser.SetDownloadBehaviorParams{Behavior: "allow", BrowserContextID: profile, DownloadPath: p.downloads})
	testenv.Must(t, err)
	for _, permission := range []string{"clipboard-read", "clipboard-write"} {
		_, err = chromedp.CallBrowser(tab.Context, cdpbrowser.SetPermission, cdpbrowser.SetPermissionParams{
			Permission: &cdpbrowser.PermissionDescriptor{Name: permission}, Setting: "granted", BrowserContextID: profile,
		})
		testenv.Must(t, err)
	}
	return p
}

func personAt(t *testing.T, tab *browser.Tab, downloads string) *person {
	p := &person{Tab: tab, t: t, base: cluster(t).API.URL, downloads: downloads}
	p.refusals = []string{"/api/v1/me?"} // a page asks this every few seconds, also during an outage that a test stages
	t.Cleanup(func() {
		defer tab.Close()
		for _, problem := range tab.ConsoleErrors() {
			if !slices.ContainsFunc(p.refusals, func(refusal string) bool { return strings.Contains(problem, refusal) }) {
				t.Errorf("console error: %s", problem)
			}
		}
	})
	return p
}

// secondTab returns the same person in another tab of the same browser.
func (p *person) secondTab() *person {
	p.t.Helper()
	tab, err := p.NewSibling()
	testenv.Must(p.t, err)
	other := personAt(p.t, tab, p.downloads)
	other.base, other.email, other.refusals = p.base, p.email, slices.Clone(p.refusals)
	return other
}

// newOwner returns a person who is signed in to a new workspace, and an API client of that workspace.
func newOwner(t *testing.T) (*person, rig.Workspace) {
	t.Helper()
	w := cluster(t).Workspace(t)
	return newMember(t, w, "owner"), w
}

func newMember(t *testing.T, w rig.Workspace, role string) *person {
	t.Helper()
	p := newPerson(t)
	p.join(invitation(w.Caller, rig.JSON{"role": role}))
	return p
}

// tokenOf returns the token in the address of an invitation or a share.
func tokenOf(address string) string { return address[strings.IndexByte(address, '#')+1:] }

// invitation returns the address of a new one.
func invitation(by rig.Caller, fields rig.JSON) string {
	return by.Post("/api/v1/invitations", fields).Want(http.StatusCreated).JSON()["url"].(string)
}

func (p *person) join(invitation string) {
	p.t.Helper()
	p.expectRefusal(http.StatusUnauthorized, "/api/v1/me")
	p.open(invitation)
	p.email = testenv.Name() + "@example.com"
	testenv.Must(p.t, p.Join(p.email, password))
}

// expectRefusal announces an answer of 400 or more, which Chromium itself logs as an error.
func (p *person) expectRefusal(status int, path string) {
	p.refusals = append(p.refusals, fmt.Sprintf("status of %d (%s) %s%s", status, http.StatusText(status), p.base, path))
}

func (p *person) open(address string) {
	p.t.Helper()
	if strings.HasPrefix(address, "/") {
		address = p.base + address
	}
	testenv.Must(p.t, p.Open(address))
}

func (p *person) click(names ...string) {
	p.t.Helper()
	for _, name := range names {
		testenv.Must(p.t, p.Click(name))
	}
}

func (p *person) fill(label, text string) {
	p.t.Helper()
	testenv.Must(p.t, p.Fill(label, text))
}

func (p *person) press(keys string) {
	p.t.Helper()
	testenv.Must(p.t, p.Settle())
	testenv.Must(p.t, p.Do(chromedp.KeyEvent(keys)))
}

// shortcut presses a letter as a keyboard does, so that a page which handles the key keeps it from being typed. With
// press, the letter comes as an event of its own, and lands in any field that has got the focus by then.
func (p *person) shortcut(letter string) {
	p.t.Helper()
	testenv.Must(p.t, p.Settle())
	for _, event := range []input.DispatchKeyEventParams{{Type: "keyDown", Key: letter, Text: letter}, {Type: "keyUp", Key: letter}} {
		_, err := chromedp.Call(p.Context, input.DispatchKeyEvent, event)
		testenv.Must(p.t, err)
	}
}

// paste puts text on the clipboard and pastes it wherever the focus is.
func (p *person) paste(text string) {
	p.t.Helper()
	eval[bool](p, fmt.Sprintf("navigator.clipboard.writeText(%q).then(() => true)", text))
	_, err := chromedp.Call(p.Context, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Commands: []string{"paste"}})
	testenv.Must(p.t, err)
}

func (p *person) clipboard() string {
	p.t.Helper()
	return eval[string](p, "navigator.clipboard.readText()")
}

func (p *person) see(selector, text string) {
	p.t.Helper()
	await[bool](p, "shows", selector, text, true)
}

func (p *person) seeNo(selector, text string) {
	p.t.Helper()
	await[bool](p, "shows", selector, text, false)
}

type inputState struct {
	Value    string `json:"value"`
	Invalid  bool   `json:"invalid"`
	Focused  bool   `json:"focused"`
	Disabled bool   `json:"disabled"`
}

func (p *person) input(label string) inputState {
	p.t.Helper()
	return await[inputState](p, "input", label)
}

// download clicks a control and returns the file that it gave.
func (p *person) download(name string) (content string) {
	p.t.Helper()
	p.click(name)
	testenv.Eventually(p.t, func() error {
		files, err := os.ReadDir(p.downloads)
		if err != nil || len(files) != 1 || strings.HasSuffix(files[0].Name(), ".crdownload") {
			return fmt.Errorf("want one finished download, got %v (%w)", files, err)
		}
		p.lastFile = files[0].Name()
		path := p.downloads + "/" + p.lastFile
		data, err := os.ReadFile(path)
		if content = string(data); err != nil {
			return err
		}
		return os.Remove(path)
	})
	return content
}

// audit fails on a serious axe-core finding or on sideways scrolling: narrow and dark, then wide and light. If
// TEST_SCREENSHOTS names a folder, it saves a picture of each there.
func (p *person) audit(screen string) {
	p.t.Helper()
	testenv.Must(p.t, p.Settle())
	if !eval[bool](p, "'axe' in window") {
		axe, err := os.ReadFile("../../../node_modules/axe-core/axe.min.js")
		if err != nil {
			p.t.Fatalf("%v; run npm ci", err)
		}
		eval[bool](p, string(axe)+";true")
	}
	for _, look := range []struct {
		width  int64
		scheme string
	}{{375, "dark"}, {1280, "light"}} {
		testenv.Must(p.t, p.Do(chromedp.EmulateViewport(look.width, 900)))
		_, err := chromedp.Call(p.Context, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{
			{Name: "prefers-color-scheme", Value: look.scheme}, {Name: "prefers-reduced-motion", Value: "reduce"},
		}})
		testenv.Must(p.t, err)
		for _, finding := range eval[[]string](p, "probe.audit()") {
			p.t.Errorf("%s, %d px, %s: %s", screen, look.width, look.scheme, finding)
		}
		if folder := os.Getenv("TEST_SCREENSHOTS"); folder != "" {
			picture, err := chromedp.Run(p.Context, chromedp.FullScreenshot(100))
			testenv.Must(p.t, err)
			name := fmt.Sprintf("%s/%s-%d.png", folder, url.QueryEscape(screen), look.width)
			testenv.Must(p.t, os.WriteFile(name, picture, 0o600))
		}
	}
}

func eval[T any](p *person, expression string) T {
	p.t.Helper()
	value, err := browser.Eval[T](p.Tab, expression)
	testenv.Must(p.t, err)
	return value
}

func await[T any](p *person, function string, args ...any) T {
	p.t.Helper()
	value, err := browser.Await[T](p.Tab, function, args...)
	testenv.Must(p.t, err)
	return value
}
