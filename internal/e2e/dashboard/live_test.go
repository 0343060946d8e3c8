package dashboard_test

import (
	"net/http"
	"os"
	"testing"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/engines"
	"hoplog/internal/testenv"
)

func TestLiveFollowsClicksAndConversionsOfItsPeriodInAnyNumberOfTabs(t *testing.T) {
	t.Parallel()
	p, w := newOwner(t)
	code := w.Create(rig.JSON{"url": landingSite(t), "track_conversions": true})
	p.open("/app/analytics?live=1")
	p.see(".live", "Clicks appear here")
	_, id := land(t, w, code, 1, "Referer", "https://first.example/")
	p.see(".feed", "first.example")
	p.see(".figure", "Clicks 1")
	p.click("Filter")
	sell(w, id, 5)
	p.see(".figure", "Conversions · 100% 1")
	p.see(".menu:popover-open", "Referrer") // new figures leave an open menu alone

	// A browser opens only six connections to a host.
	for range 5 {
		tab := p.secondTab()
		tab.open("/app/analytics?live=1")
		tab.see(".feed", "first.example")
	}
	seventh := p.secondTab()
	seventh.open("/app/analytics?live=1&from=2025-07-01&to=2025-07-31")
	seventh.see(".live", "This period is over")
	seventh.seeNo(".feed", "first.example")
	seventh.click("Show today")
	seventh.see(".feed", "first.example")
}

func TestAnOpenReportSaysWhenItsFiguresStopComing(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	own, err := engines.Start(ctx, engines.Options{Dir: t.TempDir(), ClickHouse: true, Progress: os.Stderr})
	testenv.Must(t, err)
	t.Cleanup(own.Stop)
	c := rig.New(t, rig.Options{Env: []string{"HOPLOG_CLICKHOUSE_URL=" + own.ClickHouseURL}})
	w, p := c.Workspace(t), newPerson(t)
	code := w.Shorten(landingSite(t))
	w.Visit(code)
	w.AwaitClicks(code, 1)
	p.base = c.API.URL
	p.join(w.Post("/api/v1/invitations", rig.JSON{"role": "viewer"}).Want(http.StatusCreated).JSON()["url"].(string))
	p.expectRefusal(http.StatusServiceUnavailable, "/api/v1/stats")
	p.refusals = append(p.refusals, "net::ERR_")
	p.open("/app/analytics?live=1")
	p.see(".live", "Live Clicks appear here")

	own.ClickHouse.Stop()
	p.see(".live", "Not live Statistics are unavailable")
	p.click("Refresh")
	p.see(".outdated", "These figures could not be updated")
	p.see(".figure", "Clicks 1")
	p.seeNo("main", "ClickHouse")
	p.click("Export")
	p.see("dialog", "The download failed")
	p.click("Cancel")
	p.audit("a report during an outage")

	w.Visit(code)
	testenv.Must(t, own.ClickHouse.Start(ctx))
	p.see(".figure", "Clicks 2")
	p.see(".live", "Live Clicks appear here")
	p.seeNo("main", "could not be updated")

	// A journal that has waited ten minutes is what a stopped aggregator leaves behind.
	_, err = c.Pool.Exec(ctx, `INSERT INTO journals VALUES (1, now() - interval '10 minutes', now() + interval '1 hour')`)
	testenv.Must(t, err)
	p.see(".live", "Not live Counting is delayed")
	p.click("Refresh")
	p.see(".freshness", "Counting is delayed")

	testenv.Must(t, c.API.Stop())
	p.see(".live", "Not live Hoplog cannot be reached")
}
