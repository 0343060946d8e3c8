package dashboard_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/platform/clickhouse"
	"hoplog/internal/testenv"
)

const pageBudget = 150_000 // bytes

func wantFigure(w rig.Workspace, code, figure string, want int) error {
	if answer := w.Get("/api/v1/urls/" + code + "/stats"); answer.JSON()[figure] != float64(want) {
		return fmt.Errorf("want %s to be %d, got %s", figure, want, answer)
	}
	return nil
}

// markup would add an image to any page that parsed it.
func markup(name string) string { return `<img src=x id="` + name + `">` }

func TestEveryScreenIsLightAccessibleAndShowsMarkupAsText(t *testing.T) {
	t.Parallel()
	p, w := newOwner(t)
	site := landingSite(t)
	for i := range 55 {
		w.Create(rig.JSON{"url": fmt.Sprintf("%s/autumn/catalogue/%d", site, i), "title": fmt.Sprintf("Catalogue, page %d", i)})
	}
	w.Create(rig.JSON{
		"url": site + "/" + strings.Repeat("long", 100), "code": "marked", "title": markup("title"), "tags": []string{markup("tag")},
		"variants": []rig.JSON{{"name": markup("variant"), "url": site, "weight": 1}, {"url": site, "weight": 0}},
	})
	w.Put("/api/v1/utm-templates/Marked", rig.JSON{"source": markup("template")}).Want(http.StatusOK)
	w.Visit("marked?utm_campaign="+url.QueryEscape(markup("utm")), "X-Forwarded-For", "81.2.69.160")
	w.AwaitClicks("marked", 1)
	// Only a referrer's host is recorded, so one with markup has to be put into ClickHouse directly.
	db, err := clickhouse.Open(cluster(t).ClickHouseURL)
	testenv.Must(t, err)
	defer db.Close()
	testenv.Must(t, db.Exec(t.Context(), `INSERT INTO clicks (workspace, link, time, code, referrer)
		SELECT workspace, link, time, code, ? FROM clicks WHERE workspace = ?`, markup("referrer"), w.ID))

	_, err = chromedp.Call(p.Context, network.SetCacheDisabled, network.SetCacheDisabledParams{CacheDisabled: true})
	testenv.Must(t, err)
	for _, screen := range []struct {
		path  string
		texts []string
	}{
		{"links", []string{markup("title"), markup("tag"), "Show more"}},
		{"links/edit?code=marked", []string{markup("tag"), "created the link"}},
		{"analytics?compare=1", []string{markup("title"), markup("utm"), markup("referrer"), "United Kingdom", "DB-IP"}},
		{"analytics?code=marked&utm_campaign=" + url.QueryEscape(markup("utm")), []string{markup("title"), markup("variant")}},
		{"settings/utm", []string{markup("template")}},
		{"settings/api", []string{"/urls/{code}"}},
	} {
		load, err := p.Measure(p.base + "/app/" + screen.path)
		testenv.Must(t, err)
		t.Logf("%s: %d bytes", screen.path, load.Bytes)
		if load.Bytes >= pageBudget {
			t.Errorf("%s takes %d bytes with an empty cache, want under %d", screen.path, load.Bytes, pageBudget)
		}
		for _, text := range screen.texts {
			p.see("main", text)
		}
		if eval[bool](p, "Boolean(document.querySelector('img[src=x]'))") {
			t.Errorf("%s parsed markup", screen.path)
		}
		p.audit(screen.path)
	}

	for _, page := range []string{"Workspace", "Members", "Domains", "Your account"} {
		p.click(page)
		p.see("h1", page)
		p.audit(page)
	}
}

func TestKeysDomainsAndWebhooksAreManaged(t *testing.T) {
	t.Parallel()
	p, w := newOwner(t)
	site := landingSite(t)

	p.click("Settings", "API keys", "Create a key")
	p.fill("Name", "Reports")
	p.audit("a dialog")
	p.click("Create key")
	reader := cluster(t).Client(p.input("Your new key").Value).For(t)
	reader.Get("/api/v1/urls").Want(http.StatusOK)
	p.press(kb.Escape)
	p.audit("API keys")
	p.click("Revoke Reports", "Revoke")
	p.seeNo("table", "Reports")
	reader.Get("/api/v1/urls").Want(http.StatusUnauthorized)

	p.click("Domains", "Add a domain")
	p.fill("Domain", "go.example.test")
	p.click("Add domain")
	p.see("table", "go.example.test")

	p.click("UTM templates", "New template")
	p.fill("Name", "Autumn / print")
	p.fill("Medium", "print")
	p.click("Save template")
	p.see("table", "Autumn / print medium: print")

	p.click("Webhooks", "Add a webhook")
	p.fill("Endpoint", site+"/hook")
	p.click("Add webhook", "Done")
	code := w.Shorten(site)
	p.click("Send a test")
	p.see("tr", "webhook.test")
	p.see("tr", "link.created")
	p.seeNo("tbody", "Pending")
	p.see("tbody", "Delivered HTTP 200")
	p.audit("delivery log")
	p.click("Details of link.created")
	p.see("dialog", code)
}

func TestVisitorsPagesWorkInABrowser(t *testing.T) {
	t.Parallel()
	w, p, site := cluster(t).Workspace(t), newPerson(t), landingSite(t)
	locked := w.Create(rig.JSON{"url": site + "/secret", "password": "open sesame"})
	p.refusals = append(p.refusals, "/"+locked, "/nothing-here", "/switched-off")
	w.Create(rig.JSON{"url": site, "code": "switched-off", "disabled": true})

	for path, text := range map[string]string{
		"/nothing-here": "Link not found", "/switched-off": "no longer active", "/" + w.Shorten(site+"/plain") + "+": site + "/plain",
	} {
		p.open(path)
		p.see("main", text)
		p.audit(text)
	}
	p.open("/" + locked)
	p.press("wrong" + kb.Enter)
	p.see(".problem", "password")
	p.audit("password")
	p.press("open sesame" + kb.Enter)
	p.see("main", "Landed on /secret")
}

func TestLinksStayUsableWhileStatisticsCannotBeReached(t *testing.T) {
	t.Parallel()
	p, w := newOwner(t)
	code := w.Shorten(landingSite(t))
	p.block("/api/v1/stats*")

	p.open("/app/links")
	p.see(".link", code)
	p.see(".freshness", "Clicks cannot be shown right now")
	p.click("Analytics")
	p.see(".overview", "cannot be reached")
	p.audit("analytics that failed")

	p.block()
	p.click("Try again")
	p.see(".figure", "Clicks 0")
	p.seeNo("main", "cannot be reached")
}
