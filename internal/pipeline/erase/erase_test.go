package erase_test

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"hoplog/internal/click"
	"hoplog/internal/pipeline/erase"
	"hoplog/internal/platform/clickhouse"
	"hoplog/internal/query/stats"
	"hoplog/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestRetentionReachesTheWebhookLogAndWhatWasSetAside(t *testing.T) {
	ctx, pool := t.Context(), testenv.Pool(t)
	house, err := clickhouse.Open(testenv.ClickHouse(t))
	testenv.Must(t, err)
	defer house.Close()
	testenv.Must(t, house.Migrate(ctx, pool))
	exec := func(sql string, args ...any) {
		t.Helper()
		_, err := pool.Exec(ctx, sql, args...)
		testenv.Must(t, err)
	}
	queue := func(event, status string, items any) {
		data, err := json.Marshal(items)
		testenv.Must(t, err)
		exec(`INSERT INTO webhook_deliveries (webhook_id, event, status, data) SELECT id, $1, $2, $3 FROM webhooks`,
			event, status, string(data))
	}
	sweep := func(days int, wantLinks ...string) {
		t.Helper()
		testenv.Must(t, erase.New(pool, house).Sweep(ctx, days))
		var links []string
		testenv.Must(t, pool.QueryRow(ctx, `
			SELECT array_agg(found[1] ORDER BY found[1])
			FROM webhook_deliveries, regexp_matches(data, '"link_id":"(\d+)"', 'g') found`).Scan(&links))
		if !slices.Equal(links, wantLinks) {
			t.Errorf("with a retention of %d days the log has links %v, want %v", days, links, wantLinks)
		}
	}
	exec(`INSERT INTO workspaces (name) VALUES ('w');
		INSERT INTO webhooks (workspace_id, url, description, events, secret) SELECT id, '', '', '{}', '' FROM workspaces;
		INSERT INTO unreadable_records VALUES ('old', '', '', now() - interval '10 days'), ('new', '', '', now())`)
	now := time.Now().UTC()
	old, middling := now.AddDate(0, 0, -10), now.AddDate(0, 0, -5)
	const misleading = "\x00" + `"time":"2999-01-01T00:00:00Z"`
	queue("clicks.recorded", "delivered", []stats.Click{{Link: 1, Time: old, UTMTerm: misleading}, {Link: 2, Time: now}})
	queue("clicks.recorded", "pending", []stats.Click{{Link: 3, Time: old}, {Link: 4, Time: middling}})
	queue("conversions.recorded", "failed", []click.Conversion{
		{Link: 5, ClickedAt: old, CreatedAt: now, Report: click.Report{Event: misleading}}, {Link: 6, ClickedAt: now},
	})
	queue("link.created", "pending", map[string]string{"title": "not a list"})

	sweep(0, "1", "2", "3", "4", "5", "6")
	sweep(7, "2", "4", "6")
	sweep(2, "2", "6")
	var aside string
	testenv.Must(t, pool.QueryRow(ctx,
		`SELECT string_agg(encode(digest, 'escape'), ' ') FROM unreadable_records`).Scan(&aside))
	if aside != "new" {
		t.Errorf("the unreadable records are %q", aside)
	}

	t.Log("a click that arrives after its erasure leaves the log too")
	exec(`INSERT INTO erasures (workspace_id, link_id, requested_by, done_at) SELECT id, 2, '', now() FROM workspaces`)
	sweep(0, "6")
}
