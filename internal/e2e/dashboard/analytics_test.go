package dashboard_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"hoplog/internal/e2e/rig"
)

// readChart moves along the chart with the keyboard, from its last point.
func (p *person) readChart(keys string) {
	p.t.Helper()
	p.see(".chart", "")
	eval[bool](p, `document.querySelector(".plot").focus(), true`)
	p.press(keys)
}

func TestDaysAreThoseOfTheBrowsersTimeZone(t *testing.T) {
	t.Parallel()
	p, w := newOwner(t)
	storeClicks(t, w, "time", "toDateTime('2025-07-02 02:30:00', 'UTC')")

	for zone, want := range map[string]string{"America/New_York": "Clicks 1", "Asia/Kathmandu": "Clicks 0"} {
		p.moveTo(zone)
		p.open("/app/analytics")
		p.click("Period: Last 30 days", "Choose dates…")
		eval[bool](p, `document.querySelectorAll("dialog input").forEach((input) => { input.value = "2025-07-01" }), true`)
		p.click("Show")
		p.see(".toolbar", "Jul 1, 2025")
		p.see(".figure", want)
	}
}

func TestTheReportAndItsExportNameTheTimeThatTheyCover(t *testing.T) {
	t.Parallel()
	p, w := newOwner(t)
	p.moveTo("UTC")
	// One click at noon of each day from May to July, and a second one on the last day.
	storeClicks(t, w, "time", "toDateTime('2025-05-01 12:00:00', 'UTC') + least(number, 91) * 86400 FROM numbers(93)")

	// July 2025 starts on a Tuesday and ends on a Thursday.
	p.open("/app/analytics?from=2025-07-01&to=2025-07-31&interval=week&compare=1")
	p.readChart(kb.Home)
	p.see(".tip", "part of the week Jul 1 – 6, 2025 6 May 31 – Jun 5, 2025 6")
	p.readChart(kb.End)
	p.see(".tip", "part of the week Jul 28 – 31, 2025 5 Jun 27 – 30, 2025 4")
	p.open("/app/analytics?from=2025-01-01&to=2025-07-10&interval=month")
	p.readChart(kb.End)
	p.see(".tip", "part of the month Jul 1 – 10, 2025 10")
	p.press(kb.ArrowLeft)
	p.see(".tip", "Clicks June 2025 30")

	p.open("/app/analytics?period=7d&compare=1")
	p.readChart(kb.End)
	p.see(".tip", "so far")
	p.see(".tip .before", ", until ")

	p.open("/app/analytics?period=today")
	p.stopClockAt("2025-07-30T23:59:59")
	p.see(".figure", "Clicks 1")
	p.stopClockAt("2025-07-31T00:00:01")
	p.see(".figure", "Clicks 2")
	if export := p.download("Export"); strings.Count(export, "2025-07-31T12") != 2 || strings.Count(export, "\n") != 3 {
		t.Errorf("after midnight, want the two clicks on screen, got:\n%s", export)
	}
}

func TestAPrefetchThatConvertsCountsOnBothSidesOfTheRate(t *testing.T) {
	t.Parallel()
	p, w := newOwner(t)
	code := w.Create(rig.JSON{"url": landingSite(t), "track_conversions": true})
	land(t, w, code, 1, "Referer", "https://plain.example/")
	_, id := land(t, w, code, 2, "Referer", "https://eager.example/", "Sec-Purpose", "prefetch")
	sell(w, id, 1234.5)
	awaitFigure(t, w, code, "total", 2)
	awaitFigure(t, w, code, "conversions", 1)

	p.open("/app/analytics")
	p.see(".figure", "Conversions · 50% 1")
	p.see(".figure", "Visitors 2")
	p.see(".ranking", "eager.example 1 conversion")
	p.see(".figure", "€1,234.50")

	// The chart follows when the figure that it shows goes away.
	p.click("Revenue, EUR")
	p.readChart(kb.End)
	p.see(".tip", "€1,234.50")
	p.click("plain.example")
	p.see(".figure[aria-pressed=true]", "Clicks 1")
	p.readChart(kb.End)
	p.see(".tip", "Clicks")
}

func TestFiguresAndExportAgreeUnderAFilterByBot(t *testing.T) {
	t.Parallel()
	p, w := newOwner(t)
	storeClicks(t, w, "time, visitor, bot", "now(), number % 7, if(number < 160, 'crawler', '') FROM numbers(163)")
	agree := func(figure, visitors string, rows int) {
		t.Helper()
		p.see(".figure", figure)
		p.see(".figure", visitors)
		if got := strings.Count(p.download("Export"), "\n") - 1; got != rows {
			t.Errorf("beside %q, the export has %d rows", figure, got)
		}
	}

	p.open("/app/analytics?bot=crawler&traffic=people")
	agree("Clicks 0", "Visitors 0", 0)
	p.open("/app/analytics?bot=crawler")
	agree("All requests 160", "Visitors 7", 160)
	p.click("Traffic: People and bots", "People")
	agree("Clicks 3", "Visitors 3", 3)
}

func TestAFiltersSearchReachesEveryValue(t *testing.T) {
	t.Parallel()
	p, w := newOwner(t)
	storeClicks(t, w, "time, country, utm_term",
		"now(), 'DE', if(number = 0, 'Zebra', concat('term ', toString(number % 600))) FROM numbers(1201)")

	p.open("/app/analytics")
	p.click("Filter", "UTM term")
	p.see("dialog", "These are the first 500")
	p.fill("Search the list", "zeb")
	p.click("Zebra")
	p.see(".figure", "Clicks 1 ")
	p.see(":focus", "Filter")

	// The same with the keyboard alone, and by a name that only the browser knows.
	p.shortcut("f")
	p.see(".menu:focus-within", "Country")
	p.fill("Search the choices", "Country")
	p.press(kb.ArrowDown + kb.Enter)
	p.see("dialog", "Germany")
	p.press("germx")
	p.see("dialog", "Nothing matches")
	p.press(kb.Backspace)
	p.see("dialog", "Germany")
	p.press(kb.Tab + kb.Enter)
	p.see(".chip", "Germany")
}

func TestALinkFilterKeepsItsNameAndLongValuesFitAPhone(t *testing.T) {
	t.Parallel()
	p, w := newOwner(t)
	long := strings.Repeat("M", 255)
	code := w.Create(rig.JSON{"url": landingSite(t), "code": long[:30]})
	id := w.Get("/api/v1/urls/" + code).JSON()["id"].(string)
	w.Visit(code + "?utm_campaign=" + long)
	w.AwaitClicks(code, 1)
	share := w.Post("/api/v1/shares", rig.JSON{"name": long}).Want(http.StatusCreated).JSON()["url"].(string)

	filters := "?link=" + id + "&utm_campaign=" + url.QueryEscape(long)
	for _, address := range []string{"/app/analytics" + filters, strings.Replace(share, "#", filters+"#", 1)} {
		p.open(address)
		p.see(".chip", "/"+code)
		p.audit("a long filter")
	}
	p.click("Filter", "UTM campaign")
	p.audit("a list with a long value")

	p.open("/app/analytics?compare=1&code=" + code)
	p.readChart(kb.Home)
	p.audit("the chart's tooltip")
	p.click("Share")
	p.audit("sharing a link with a long code")

	p.expectRefusal(http.StatusUnprocessableEntity, "/api/v1/stats")
	p.open("/app/analytics?link=" + id + "x")
	p.see(".overview", "The filter “Link” is not valid")
}
