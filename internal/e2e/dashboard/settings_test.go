package dashboard_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/testenv"
)

// longName is as long as a name may be, with nowhere to break.
var longName = strings.Repeat("Wolfeschlegel", 8)[:100]

// auditTables is audit for a screen with long names in a table.
func (p *person) auditTables(screen string) {
	p.t.Helper()
	p.audit(screen)
	if words := await[[]string](p, "brokenWords"); len(words) > 0 {
		p.t.Errorf("%s breaks %q across lines", screen, words)
	}
}

// block makes the browser fail its requests to these paths, and to no others.
func (p *person) block(paths ...string) {
	p.t.Helper()
	var patterns []*network.BlockPattern
	for _, path := range paths {
		patterns = append(patterns, &network.BlockPattern{URLPattern: p.base + path, Block: true})
	}
	_, err := chromedp.Call(p.Context, network.SetBlockedURLs, network.SetBlockedURLsParams{URLPatterns: patterns})
	testenv.Must(p.t, err)
	p.refusals = append(p.refusals, "ERR_BLOCKED_BY_CLIENT")
}

func TestAWebhooksPageFollowsItsReceiver(t *testing.T) {
	t.Parallel()
	p, w := newOwner(t)
	var status atomic.Int64
	status.Store(http.StatusFound)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(int(status.Load()))
	}))
	t.Cleanup(receiver.Close)
	endpoint := receiver.URL + "/" + longName
	hook := fmt.Sprint("/api/v1/webhooks/", w.Post("/api/v1/webhooks", rig.JSON{
		"url": endpoint, "description": longName, "events": []string{"link.created", "conversions.recorded"},
	}).Want(http.StatusCreated).JSON()["id"])
	answer := func(code int64) {
		status.Store(code)
		w.Patch(hook, rig.JSON{"url": endpoint}).Want(http.StatusOK) // ends the wait for the next attempt
	}

	p.click("Settings", "Webhooks", "Open "+strings.TrimPrefix(endpoint, "http://"))
	p.see(".badge", "Active")
	p.click("Send a test", "Failed")
	p.see(".badge", "Failing")
	p.see("tr", "Failing The receiver redirected, and redirects are not followed")
	p.auditTables("a failing webhook")
	p.click("Details of webhook.test")
	p.audit("a delivery")
	p.click("Cancel")

	answer(http.StatusGone)
	p.see(".badge", "Disabled")
	p.see(".notice", "The receiver answered 410")
	p.click("All webhooks")
	p.see("tr", "Disabled")
	p.auditTables("webhooks")
	status.Store(http.StatusOK)
	p.click("Open "+strings.TrimPrefix(endpoint, "http://"), "More actions", "Resume")
	p.see("tr", "Delivered")
	p.see(".badge", "Active")
	p.seeNo("main", "Failing")

	p.block("/api/v1/webhooks*")
	p.see(".notice", "What you see may be out of date")
}

func TestAnExportThatFailsSaysWhy(t *testing.T) {
	t.Parallel()
	p, w := newOwner(t)
	code := w.Shorten(landingSite(t))
	p.click("Settings", "Import and export")
	p.block("/api/v1/exports*")
	p.click("CSV")
	p.see("dialog", "The download failed Hoplog cannot be reached")
	p.block()
	if file := p.download("Try again"); !strings.Contains(file, code) {
		t.Errorf("the second try gave %s", file)
	}

	// A proxy in front of the same server passes on the start of the file, and then loses the connection.
	server, err := url.Parse(p.base)
	testenv.Must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(server)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/api/v1/exports" {
			proxy.ServeHTTP(w, r)
			return
		}
		fmt.Fprintln(w, "code,url")
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}))
	t.Cleanup(front.Close)
	p.base, p.refusals = front.URL, append(p.refusals, "ERR_INCOMPLETE_CHUNKED_ENCODING")
	p.open("/app/settings/import")
	p.click("CSV")
	p.see("dialog", "The file was cut short")
	p.click("Cancel")

	p.block("/app/assets/*/views/settings/keys.js")
	p.click("API keys")
	p.see(".failure", "This page could not be loaded")
}

func TestLongNamesFitAndAnOwnerIsAskedBeforeSteppingDown(t *testing.T) {
	t.Parallel()
	w := namedWorkspace(t, longName)
	p := newMember(t, w, "owner")
	for _, role := range []string{"owner", "viewer"} {
		token := tokenOf(invitation(w.Caller, rig.JSON{"role": role}))
		cluster(t).Client("").For(t).Post("/api/v1/join", rig.JSON{
			"token": token, "email": testenv.Name() + longName + "@example.com", "password": password, "name": longName,
		}).Want(http.StatusOK)
	}
	forAnother := invitation(w.Caller, rig.JSON{"role": "viewer", "email": longName + "@example.com"})
	w.Post("/api/v1/keys", rig.JSON{"name": longName, "scope": "write"}).Want(http.StatusCreated)

	p.click("Settings")
	p.click("Erase all clicks")
	p.audit("typing a long name")
	p.click("Cancel", "Import and export")
	sheet := t.TempDir() + "/links.csv"
	rows := "url,created_at," + longName + "\n" + landingSite(t) + ",01/02/2024,x\n"
	testenv.Must(t, os.WriteFile(sheet, []byte(rows), 0o600))
	p.see("main", "Choose a file")
	testenv.Must(t, p.Do(chromedp.SetUploadFiles(chromedp.CSS("[type=file]"), []string{sheet})))
	p.see("tr", "choose above what a date like 01/02/2024 is")
	p.auditTables("an import with long names")
	p.click("API keys")
	p.auditTables("keys with long names")
	p.click("Members")
	p.auditTables("members with long names")
	p.click("Role of "+p.email+": Owner", "Viewer")
	p.see("dialog", "Give up being an owner?")
	p.click("Become a viewer")
	p.seeNo("main", "Invite someone")
	p.see("tr", "You Viewer")
	p.auditTables("members, to a viewer")

	p.open(forAnother)
	p.see("main", "This invitation is for wolfe")
	p.audit("join, as another")
	p.click("Use another account")
	p.see("main", "You are invited as a viewer")
	p.click("Already a member? Sign in")
	p.see("h1", "Sign in")
}
