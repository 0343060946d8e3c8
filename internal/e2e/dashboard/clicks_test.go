package dashboard_test

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/platform/clickhouse"
	"hoplog/internal/testenv"
)

// storeClicks puts clicks that no visit could make, such as old ones, straight into ClickHouse. The query selects
// the named columns.
func storeClicks(t *testing.T, w rig.Workspace, columns, query string) {
	t.Helper()
	db, err := clickhouse.Open(cluster(t).ClickHouseURL)
	testenv.Must(t, err)
	defer db.Close()
	testenv.Must(t, db.Exec(t.Context(),
		fmt.Sprintf("INSERT INTO clicks (workspace, link, %s) SELECT %d, 1, %s", columns, w.ID, query)))
}

// land visits a link that tracks conversions as the visitor with some number, and returns where they land and their
// click id.
func land(t *testing.T, w rig.Workspace, code string, visitor int, headers ...string) (path, clickID string) {
	t.Helper()
	address := fmt.Sprintf("198.18.%d.%d", visitor/256, visitor%256)
	landed, err := url.Parse(w.Visit(code, append(headers, "X-Forwarded-For", address)...).Location())
	testenv.Must(t, err)
	return landed.Path, landed.Query().Get("hoplog_id")
}

func sell(w rig.Workspace, clickID string, euros float64) {
	sale := rig.JSON{"click_id": clickID, "event": "sale", "amount": euros, "currency": "EUR"}
	w.Post("/api/v1/conversions", sale).Want(http.StatusCreated)
}

func awaitFigure(t *testing.T, w rig.Workspace, code, figure string, want int) {
	t.Helper()
	testenv.Eventually(t, func() error { return wantFigure(w, code, figure, want) })
}

// moveTo puts the browser into a time zone, from its next page on.
func (p *person) moveTo(zone string) {
	p.t.Helper()
	override := emulation.SetTimezoneOverrideParams{TimezoneID: zone}
	_, err := chromedp.Call(p.Context, emulation.SetTimezoneOverride, override)
	testenv.Must(p.t, err)
}

// stopClockAt stops the open page's clock at a local time.
func (p *person) stopClockAt(local string) {
	p.t.Helper()
	eval[bool](p, fmt.Sprintf(`{
		const now = new Date(%q).getTime();
		window.Date = class extends Date {
			constructor(...given) { super(...(given.length ? given : [now])); }
			static now() { return now; }
		};
	} true`, local))
}
