package dashboard_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/testenv"
)

// campaign makes a link tagged "client" with one click and a sale, and an internal one with two clicks.
func campaign(t *testing.T, w rig.Workspace) (shared, private string) {
	t.Helper()
	site := landingSite(t)
	shared = w.Create(rig.JSON{"url": site + "/hush-hush", "title": "For the client", "tags": []string{"client", "hush-tag"}, "track_conversions": true})
	private = w.Create(rig.JSON{"url": site, "title": "hush internal"})
	landed, err := url.Parse(w.Visit(shared, "Referer", "https://seen.example/").Location())
	testenv.Must(t, err)
	w.Visit(private, "Referer", "https://hush.example/")
	w.Visit(private)
	w.AwaitClicks(shared, 1)
	w.AwaitClicks(private, 2)
	w.Post("/api/v1/conversions", rig.JSON{"click_id": landed.Query().Get("hoplog_id"), "event": "hush-sale", "amount": 4321, "currency": "EUR"})
	testenv.Eventually(t, func() error { return wantFigure(w, shared, "conversions", 1) })
	return shared, private
}

func TestAShareShowsNothingBeyondItsScope(t *testing.T) {
	t.Parallel()
	w := cluster(t).Workspace(t)
	shared, private := campaign(t, w)
	privateID := w.Get("/api/v1/urls/" + private).JSON()["id"].(string)
	anyone := cluster(t).Client("").For(t)
	token := func(terms rig.JSON) string {
		terms["name"] = "Report"
		_, secret, _ := strings.Cut(w.Post("/api/v1/shares", terms).Want(http.StatusCreated).JSON()["url"].(string), "#")
		return secret
	}

	for _, secret := range []string{token(rig.JSON{"tag": "client"}), token(rig.JSON{"code": shared})} {
		read := func(path string) rig.Answer { return anyone.Get("/api/v1"+path, "Hoplog-Share", secret) }
		if totals := read("/shared/stats").Want(http.StatusOK).JSON(); totals["clicks"] != 1.0 || totals["conversions"] != 0.0 ||
			totals["converting_visitors"] != 0.0 {
			t.Errorf("want one click and no conversions, got %v", totals)
		}
		if totals := read("/shared/stats?link=" + privateID).Want(http.StatusOK).JSON(); totals["total"] != 0.0 {
			t.Errorf("a filter reached another link: %v", totals)
		}
		for _, path := range []string{"", "/stats?compare=true", "/stats/timeseries?compare=true", "/stats/breakdown?by=link", "/stats/breakdown?by=referrer"} {
			if body := string(read("/shared" + path).Want(http.StatusOK).Body); strings.Contains(body, "hush") || strings.Contains(body, "EUR") {
				t.Errorf("/shared%s gives away too much: %s", path, body)
			}
		}
		for _, path := range []string{"?code=" + private, "?tag=hush-tag", "/breakdown?by=tag", "/breakdown?by=domain", "/breakdown?by=event"} {
			read("/shared/stats" + path).Want(http.StatusForbidden)
		}
		for _, path := range []string{"/stats", "/stats/clicks", "/urls", "/shares"} {
			read(path).Want(http.StatusUnauthorized)
			anyone.Get("/api/v1"+path, "Authorization", "Bearer "+secret).Want(http.StatusUnauthorized)
		}
	}

	whole := anyone.Get("/api/v1/shared/stats", "Hoplog-Share", token(rig.JSON{"conversions": true})).Want(http.StatusOK).JSON()
	if whole["clicks"] != 3.0 || whole["conversions"] != 1.0 {
		t.Errorf("want the workspace's three clicks and its conversion, got %v", whole)
	}
	w.Get("/api/v1/shared/stats").Want(http.StatusUnauthorized)
}

func TestAShareIsNeverWiderThanAskedAndStaysInItsWorkspace(t *testing.T) {
	t.Parallel()
	w, other := cluster(t).Workspace(t), cluster(t).Workspace(t)
	code := w.Shorten(landingSite(t))
	for _, terms := range []rig.JSON{{"name": "R", "tag": " "}, {"name": "R", "domain": "go.example.test"}, {"name": "R", "tag": "a", "code": code}, {"name": " "}} {
		w.Post("/api/v1/shares", terms).Want(http.StatusUnprocessableEntity)
	}
	other.Post("/api/v1/shares", rig.JSON{"name": "R", "code": code}).Want(http.StatusNotFound)

	id := w.Post("/api/v1/shares", rig.JSON{"name": "R"}).Want(http.StatusCreated).JSON()["id"].(string)
	other.Delete("/api/v1/shares/" + id).Want(http.StatusNotFound)
	if items := other.Get("/api/v1/shares").Want(http.StatusOK).JSON()["items"].([]any); len(items) != 0 {
		t.Errorf("another workspace lists %v", items)
	}
}

func TestASharedReportOpensWithoutSigningInUntilRevoked(t *testing.T) {
	t.Parallel()
	p, w := newOwner(t)
	campaign(t, w)
	p.open("/app/analytics?tag=client")
	p.click("Share")
	p.fill("Title", "Client report")
	p.click("Create share link")
	address := p.input("Share link").Value

	reader := newPerson(t)
	reader.open(address)
	reader.see("h1", "Client report")
	reader.click("seen.example")
	reader.see(".chip", "seen.example")
	reader.see(".figure", "Clicks 1")
	reader.seeNo("body", "hush")
	reader.audit("shared report")

	reader.expectRefusal(http.StatusUnauthorized, "/api/v1/shared")
	p.click("Done", "Settings", "Shared reports", "Revoke Client report", "Revoke")
	p.see("main", "Nothing is shared")
	reader.see("h1", "This report is not shared")
	reader.seeNo("body", "seen.example")
}
