package dashboard_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/testenv"
)

func TestAMarketerDoesTheirWholeJob(t *testing.T) {
	t.Parallel()
	c, site, p := rig.New(t, rig.Options{}), landingSite(t), newPerson(t) // a server that has no owner yet
	p.base = c.API.URL

	// Set up, from the link that `hoplog up` printed.
	setup := regexp.MustCompile(`http\S+/app/setup#\w+`).FindString(c.API.Log())
	if setup == "" {
		t.Fatal("hoplog up printed no set-up link")
	}
	p.open(setup)
	p.audit("set-up")
	p.fill("Email", "mara@example.com")
	p.fill("Password", password)
	p.click("Create account")
	p.see("main", "No links yet")
	p.audit("no links")

	// Create by pasting, with no field in focus.
	p.paste(site + "/spring")
	p.see("#toasts", "is copied")
	short := p.clipboard()
	code, ours := strings.CutPrefix(short, c.BaseURL+"/")
	if !ours {
		t.Fatalf("the clipboard holds %q, want a short link", short)
	}
	name := strings.TrimPrefix(short, "http://")
	p.see(".link", code)

	// Follow it. Others come from a newsletter, and a chat app draws a preview.
	p.open(short)
	p.see("main", "Landed on /spring")
	admin := rig.Workspace{Caller: c.Admin.For(t)}
	visitor := c.Redirectors[0].Visitor().For(t)
	for range 2 {
		visitor.Get("/"+code, "Referer", "https://news.example.org/").WantRedirect(site + "/spring")
	}
	visitor.Get("/"+code, "User-Agent", "WhatsApp/2.24").WantRedirect(site + "/spring")
	testenv.Eventually(t, func() error { return wantFigure(admin, code, "total", 4) })

	// See the clicks, and filter.
	p.open("/app/")
	p.see(".activity", "3 clicks")
	p.click("Actions for "+name, "Analytics")
	p.see(".figure", "Clicks 3")
	p.see(".freshness", "1 automated request left out")
	p.click("news.example.org")
	p.see(".figure", "Clicks 2")
	p.see(".chip", "news.example.org")

	// Export what is on screen.
	if export := p.download("Export"); strings.Count(export, "\n") != 3 || strings.Count(export, "news.example.org") != 2 {
		t.Errorf("want a header and the two filtered clicks, got:\n%s", export)
	}
	eval[bool](p, "history.back(), true")
	p.see(".figure", "Clicks 3")
	p.click("Traffic: People", "Bots")
	p.see(".figure", "Automated requests 1")

	// Edit. The old code goes on working, and leads to the new destination.
	p.click("Edit")
	p.fill("Destination", site+"/summer")
	p.fill("Short link", "summer")
	p.fill("Tags", "launch")
	p.click("UTM parameters")
	p.fill("Source", "poster")
	p.click("Save")
	p.see(".link", "launch")
	visitor.Get("/" + code).WantRedirect(site + "/summer?utm_source=poster")
	p.open("/app/links/edit?code=summer")
	p.see(".timeline", "mara@example.com edited it")

	// Invite a viewer, who sees everything and can change nothing.
	p.click("Settings", "Members", "Invite someone", "Viewer", "Create invitation")
	viewer := newPerson(t)
	viewer.base = p.base
	viewer.join(p.input("Invitation link").Value)
	viewer.see(".link", "summer")
	viewer.seeNo("body", "New link")
	viewer.click("Actions for " + strings.Replace(name, code, "summer", 1))
	viewer.seeNo(".menu", "Delete")
	viewer.click("Details")
	if !viewer.input("Destination").Disabled {
		t.Error("a viewer can type a destination")
	}
	viewer.expectRefusal(http.StatusForbidden, "/api/v1/urls/summer")
	if status := eval[int](viewer, `fetch("/api/v1/urls/summer", {method: "DELETE"}).then(r => r.status)`); status != http.StatusForbidden {
		t.Errorf("a viewer's delete got %d, want 403", status)
	}

	// Sign out, mistype the password, and come back to the same screen.
	p.expectRefusal(http.StatusUnauthorized, "/api/v1/")
	p.click("Done", "Links", "Your account", "Sign out")
	p.see("h1", "Sign in")
	p.open("/app/analytics?period=7d")
	p.fill("Email", "mara@example.com")
	p.fill("Password", "not the password")
	p.press(kb.Enter)
	p.see(".problem", "password")
	p.audit("sign-in")
	p.fill("Password", password)
	testenv.Must(t, p.Do(chromedp.KeyEvent(kb.Enter)))
	p.see(".toolbar", "Last 7 days")
}
