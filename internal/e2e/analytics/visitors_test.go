package analytics_test

import (
	"encoding/binary"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/dchest/siphash"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/link"
	"hoplog/internal/query/stats"
	"hoplog/internal/testenv"
)

func visitorKey(t *testing.T, c *rig.Cluster) (k0, k1 uint64) {
	var key []byte
	testenv.Must(t, c.Pool.QueryRow(t.Context(), `SELECT value FROM secrets WHERE name = 'visitor-id'`).Scan(&key))
	return binary.LittleEndian.Uint64(key), binary.LittleEndian.Uint64(key[8:])
}

func TestAVisitorHasAnotherIDInEachWorkspace(t *testing.T) {
	t.Parallel()
	c := rig.Up(t)
	tables, bi := connect(t, c.ClickHouseURL), connect(t, c.BI.URL)
	k0, k1 := visitorKey(t, c)
	ids := map[string]bool{}
	for range 2 {
		w := c.Workspace(t)
		_, click := clickID(t, w, w.Create(rig.JSON{"url": page, "track_conversions": true}))
		w.Post("/api/v1/conversions", rig.JSON{"click_id": click, "event": "signup"}).Want(http.StatusCreated)
		w.Visit(w.Shorten(page))
		settle(t, w)
		awaitConversions(t, w, 1)
		same(t, "visitors", *get[stats.Totals](w, "/stats").Visitors, 1)

		stored := count(t, tables, `SELECT any(visitor) FROM clicks WHERE workspace = ?`, w.ID)
		id := siphash.Hash(k0, k1, binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, w.ID), stored))
		for _, row := range export(t, w, "") {
			same(t, "in the export", row["visitor"], fmt.Sprint("v", id))
			ids[row["visitor"]] = true
		}
		// The live stream and the webhooks read clicks in this way.
		query := stats.Query{Scope: stats.Scope{Workspace: w.ID}}
		tail, _, err := stats.New(c.Pool, tables, link.Site{}).ClicksAfter(t.Context(), query, "0_0", 1)
		testenv.Must(t, err)
		same(t, "in the stream", tail[0].Visitor, fmt.Sprint("v", id))
		for _, view := range []string{"bi_clicks", "bi_requests", "bi_conversions"} {
			same(t, view, count(t, bi, `SELECT any(visitor) FROM `+view+` WHERE workspace_id = ?`, w.ID), id)
		}
	}
	same(t, "different ids", len(ids), 2)
}

func TestABILoginCannotGetAtWhatIsBeneathTheViews(t *testing.T) {
	t.Parallel()
	c := rig.Up(t)
	w := c.Workspace(t)
	_, click := clickID(t, w, w.Create(rig.JSON{"url": page, "track_conversions": true}))
	w.Post("/api/v1/conversions", rig.JSON{"click_id": click, "event": "signup"}).Want(http.StatusCreated)
	awaitConversions(t, w, 1)
	w.Get("/api/v1/stats?tag=any").Want(http.StatusOK) // waits for the link to be copied
	bi := connect(t, c.BI.URL)
	k0, _ := visitorKey(t, c)

	if bi.Exec(t.Context(), `SELECT * FROM visitor_key`) == nil {
		t.Error("the login can read the key")
	}
	for _, view := range views {
		var plan []struct {
			Line string `ch:"explain"`
		}
		testenv.Must(t, bi.Select(t.Context(), &plan, `EXPLAIN actions = 1, header = 1 SELECT * FROM `+view))
		if strings.Contains(fmt.Sprint(plan), fmt.Sprint(k0)) {
			t.Errorf("the plan of %s shows the key", view)
		}
		// A condition that reached a table beneath would tell, bit by bit, what the table holds.
		for _, table := range []string{"visitor_key", "clicks", "conversions", "links", "bi_requests"} {
			sql := fmt.Sprintf(`SELECT count() FROM %s
				SETTINGS additional_table_filters = {'hoplog.%s': 'rand() < 0'}`, view, table)
			if table != view && count(t, bi, sql) == 0 {
				t.Errorf("a reader of %s can put a condition on %s", view, table)
			}
		}
	}
}
