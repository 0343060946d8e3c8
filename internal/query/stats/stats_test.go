package stats_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"hoplog/internal/account"
	"hoplog/internal/command/erasures"
	"hoplog/internal/pipeline/erase"
	"hoplog/internal/pipeline/mirror"
	"hoplog/internal/query/stats"
	"hoplog/internal/testenv"
)

func TestUnfilteredQueriesReadRollups(t *testing.T) {
	w := newWorld(t)
	testenv.Must(t, w.db.Exec(t.Context(), `
		INSERT INTO clicks (workspace, link, time, visitor)
		SELECT 1, 1 + number % 10, toDateTime('2026-03-05', 'UTC') + number * 3, cityHash64(number % 120000) FROM numbers(200000)`))
	w.merge()
	// The server refuses a query that cannot use a rollup.
	strict := stats.New(w.pool, w.open("force_optimize_projection=1"), site)
	q := everything(1)
	var err error
	q.Period, err = stats.ParsePeriod("2026-03-01", "2026-03-31", time.UTC, time.Now())
	testenv.Must(t, err)

	totals, err := strict.Totals(t.Context(), q, false)
	testenv.Must(t, err)
	if totals.Total != 200_000 || math.Abs(float64(*totals.Visitors)/120_000-1) > 0.01 {
		t.Errorf("got %d clicks by %d visitors, want 200000 by 120000", totals.Total, *totals.Visitors)
	}
	for _, by := range append(stats.Dimensions(), "link") {
		if _, err := strict.Breakdown(t.Context(), q, stats.Ranking{By: by, Limit: 10}); err != nil {
			t.Errorf("by %s: %v", by, err)
		}
	}
	kathmandu, _ := stats.ParseZone("Asia/Kathmandu")
	q.Period, _ = stats.ParsePeriod("2026-03-01", "2026-03-31", kathmandu, time.Now())
	_, err = strict.Series(t.Context(), q, stats.Hour, false, false)
	testenv.Must(t, err)
}

func TestConversionsComparisonsAndPollingAddNoScanOfTheClicks(t *testing.T) {
	w := newWorld(t)
	ctx := t.Context()
	w.addClicks(500, func() time.Time { return time.Now().AddDate(0, 0, -2) })
	testenv.Must(t, w.db.Exec(ctx, `
		INSERT INTO clicks (workspace, link, time)
		SELECT 1, 1 + number % 10, now() - 86400 - number * 5 FROM numbers(200000)`))
	w.merge()
	strict := stats.New(w.pool, w.open("max_rows_to_read=60000"), site)
	q := stats.Query{Scope: stats.Scope{Workspace: 1}}
	var err error
	q.Period, err = stats.ParsePeriod("", "", time.UTC, time.Now())
	testenv.Must(t, err)
	if _, err := strict.Breakdown(ctx, q, stats.Ranking{By: "country", Limit: 10, Visitors: true}); err == nil {
		t.Fatal("the limit does not stop a scan")
	}

	totals, err := strict.Totals(ctx, q, true)
	if testenv.Must(t, err); totals.ConvertingBots == 0 {
		t.Fatal("the clicks have no converting bot")
	}
	_, err = strict.Series(ctx, q, stats.Week, false, true)
	testenv.Must(t, err)
	for _, by := range []string{"country", "link", "tag", "event"} {
		_, err := strict.Breakdown(ctx, q, stats.Ranking{By: by, Limit: 10, Search: "e"})
		testenv.Must(t, err)
	}
	first, err := w.Recent(ctx, q, "", 8)
	testenv.Must(t, err)
	second, err := strict.Recent(ctx, q, first.Next, 8)
	testenv.Must(t, err)
	same(t, "two polls", []any{len(first.Items), len(second.Items), second.Changed}, []any{8, 0, false})
}

func TestReadingOnGivesEveryClickAndConversionOnce(t *testing.T) {
	w := newWorld(t)
	ctx := t.Context()
	w.addClicks(30, w.instant)
	w.clicks = nil
	clickCursor, err := w.ClicksCursor(ctx)
	testenv.Must(t, err)
	saleCursor, err := w.ConversionsCursor(ctx, 1)
	testenv.Must(t, err)

	seen, sales := map[string]int{}, 0
	for range 3 {
		w.addClicks(80, w.instant) // in no order of time, as late clicks come
		for more := true; more; {
			clicks, next, err := w.ClicksAfter(ctx, everything(1), clickCursor, 25)
			testenv.Must(t, err)
			for _, c := range clicks {
				seen[c.ID]++
			}
			conversions, nextSale, err := w.ConversionsAfter(ctx, 1, saleCursor, 2)
			testenv.Must(t, err)
			clickCursor, saleCursor, sales, more = next, nextSale, sales+len(conversions), len(clicks)+len(conversions) > 0
		}
	}
	want := naive(w.where(func(c testClick) bool { return c.link.workspace == 1 }), stats.All, false)
	same(t, "clicks and conversions", []int{len(seen), sales}, []uint64{want.Total, want.Conversions})
	for id, n := range seen {
		same(t, "deliveries of "+id, n, 1)
	}
}

func TestLinksInClickHouseFollowEditsDeletesAndRestores(t *testing.T) {
	w := newWorld(t)
	ctx := t.Context()
	w.addClicks(100, w.instant)
	w.changeLink(1, `UPDATE links SET title = 'Edited' WHERE id = $1`)
	w.changeLink(2, `DELETE FROM links WHERE id = $1`)
	w.changeLink(99, `DELETE FROM links WHERE id = $1`) // made and deleted between two copies
	testenv.Must(t, w.mirror.Sync(ctx))
	testenv.Must(t, w.db.Exec(ctx, `INSERT INTO links (id, version) SELECT 99, min(version) FROM links`)) // by a slower aggregator
	same(t, "links", w.count(`SELECT count() FROM bi_links`), 11)
	same(t, "edited links", w.count(`SELECT count() FROM bi_links WHERE title = 'Edited'`), 1)
	same(t, "clicks", w.count(`SELECT count() FROM bi_requests WHERE url != ''`), 100)

	q := everything(1)
	q.Link = 2
	b, err := w.Breakdown(ctx, q, stats.Ranking{By: "link", Limit: 10})
	testenv.Must(t, err)
	same(t, "the deleted link", b.Items[0].Link, stats.Label{
		ID: 2, Code: "c2", Domain: "s.test", ShortURL: "https://s.test/c2", URL: "https://example.com/", Deleted: true,
	})

	// Postgres goes back to before the edit, and to before most links were made.
	_, err = w.pool.Exec(ctx, `DELETE FROM changes WHERE seq > 5; DELETE FROM links WHERE id > 5; UPDATE links SET title = ''`)
	testenv.Must(t, err)
	testenv.Must(t, mirror.NewLinks(w.pool, w.db).Sync(ctx))
	same(t, "links after the restore", w.count(`SELECT count() FROM bi_links`), 4)
	same(t, "edited links after the restore", w.count(`SELECT count() FROM bi_links WHERE title = 'Edited'`), 0)
}

func TestErasureAndRetentionLeaveRollupsEqualToRows(t *testing.T) {
	w := newWorld(t)
	ctx := t.Context()
	now := time.Now().Truncate(time.Millisecond)
	past := func() time.Time { return now.Add(-time.Duration(1+w.random.IntN(40*24)) * time.Hour) }
	w.addClicks(1000, past)
	w.merge()
	eraser, requests := erase.New(w.pool, w.db), erasures.New(w.pool)
	remain := func(keep func(testClick) bool, step func() error) {
		t.Helper()
		w.clicks = w.where(keep)
		want := naive(w.clicks, stats.All, false)
		testenv.Eventually(t, func() error {
			if err := step(); err != nil {
				return err
			}
			return equal(w.count(`SELECT count() FROM bi_requests`)+w.count(`SELECT count() FROM bi_conversions`), want.Total+want.Conversions)
		})
		for workspace := uint64(1); workspace <= 2; workspace++ {
			totals, err := w.Totals(ctx, everything(workspace), false)
			testenv.Must(t, err)
			same(t, "totals", totals.Counts, naive(w.where(func(c testClick) bool { return c.link.workspace == workspace }), stats.All, true))
		}
	}

	request, err := requests.Request(ctx, account.Principal{Workspace: 1}, 3, 0)
	testenv.Must(t, err)
	_, err = requests.Request(ctx, account.Principal{Workspace: 1}, 11, 0) // another workspace's link
	testenv.Must(t, err)
	remain(func(c testClick) bool { return c.link.id != 3 }, func() error { return eraser.Requested(ctx) })

	for _, arrived := range []bool{false, true} {
		_, err = w.pool.Exec(ctx, `UPDATE watermark SET as_of = now() WHERE $1`, arrived)
		testenv.Must(t, err)
		testenv.Must(t, eraser.Requested(ctx))
		request, err = requests.Get(ctx, 1, request.ID)
		testenv.Must(t, err)
		same(t, "done only once all earlier clicks have arrived", request.DoneAt != nil, arrived)
	}

	w.addClicks(100, past) // the journal of a redirector that was down
	cutoff := now.UTC().Truncate(24*time.Hour).AddDate(0, 0, -20)
	remain(func(c testClick) bool { return c.link.id != 3 && !c.time.Before(cutoff) }, func() error { return eraser.Sweep(ctx, 20) })

	_, err = requests.Request(ctx, account.Principal{Workspace: 1}, 0, 0)
	testenv.Must(t, err)
	remain(func(c testClick) bool { return c.link.workspace == 2 }, func() error { return eraser.Requested(ctx) })
}

func equal(got, want uint64) error {
	if got != want {
		return fmt.Errorf("got %d, want %d", got, want)
	}
	return nil
}

func TestAViewReadsOnlyTheTimeThatItIsAskedFor(t *testing.T) {
	w := newWorld(t)
	testenv.Must(t, w.db.Exec(t.Context(), `
		INSERT INTO clicks (workspace, link, time) SELECT 1, number % 10, toDateTime('2026-03-01', 'UTC') + number * 8 FROM numbers(300000)`))
	same(t, "the first day", w.count(`SELECT count() FROM bi_clicks WHERE time < '2026-03-02' SETTINGS max_rows_to_read = 100000`), 10800)
}
