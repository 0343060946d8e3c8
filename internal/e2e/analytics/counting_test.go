// Package analytics_test checks statistics, conversions, BI access and privacy on the real binaries.
package analytics_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/platform/clickhouse"
	"hoplog/internal/query/stats"
	"hoplog/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const (
	firefox = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"
	iPhone  = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.5 Mobile/15E148 Safari/604.1"
	page    = "https://example.com/"
)

// full is the three-service shape. Tests that stop one of its engines are not parallel, and start it again.
var full = rig.Shared(rig.Options{Full: true, Redirectors: 1, NoReplica: true})

// inBothShapes runs a test in a workspace of its own, in parallel with the others.
func inBothShapes(t *testing.T, test func(*testing.T, *rig.Cluster, rig.Workspace)) {
	t.Parallel()
	for name, shape := range map[string]func(testing.TB) *rig.Cluster{"up": rig.Up, "full": full} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := shape(t)
			test(t, c, c.Workspace(t))
		})
	}
}

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func get[T any](w rig.Workspace, path string) (body T) {
	w.Get("/api/v1" + path).Want(http.StatusOK).Decode(&body)
	return body
}

// settle waits until as_of has passed every visit so far, so that what a test reads next must be complete.
func settle(t *testing.T, w rig.Workspace) {
	now := time.Now()
	testenv.Eventually(t, func() error {
		var totals stats.Totals
		if answer := w.Get("/api/v1/stats"); json.Unmarshal(answer.Body, &totals) != nil || totals.AsOf.Before(now) {
			return fmt.Errorf("as_of is behind: %s", answer)
		}
		return nil
	})
}

// ranking returns a breakdown as "value:clicks:bots …".
func ranking(w rig.Workspace, query string) string {
	var items []string
	for _, item := range get[stats.Breakdown](w, "/stats/breakdown?"+query).Items {
		items = append(items, fmt.Sprintf("%s:%d:%d", item.Value, item.Clicks, item.Bots))
	}
	return strings.Join(items, " ")
}

func export(t *testing.T, w rig.Workspace, query string) (rows []map[string]string) {
	body := w.Get("/api/v1/stats/clicks?" + query).Want(http.StatusOK).Body
	records, err := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(body, []byte("\ufeff")))).ReadAll()
	testenv.Must(t, err)
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, name := range records[0] {
			row[name] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func connect(t *testing.T, url string) *clickhouse.DB {
	db, err := clickhouse.Open(url)
	testenv.Must(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

func count(t *testing.T, db *clickhouse.DB, sql string, args ...any) (n uint64) {
	t.Helper()
	testenv.Must(t, db.QueryRow(t.Context(), sql, args...).Scan(&n))
	return n
}

type listed struct {
	Items []struct {
		ID, Code     string
		Clicks, Bots *int
	}
	Next *string
}

func TestBotsAreCountedApartEverywhere(t *testing.T) {
	inBothShapes(t, func(t *testing.T, c *rig.Cluster, w rig.Workspace) {
		chat, probed := w.Shorten(page), w.Shorten(page)
		for range 5 {
			w.Visit(chat, "User-Agent", "WhatsApp/2.24").WantRedirect(page)
		}
		w.Visit(chat, "User-Agent", firefox).WantRedirect(page)
		for _, method := range []string{http.MethodHead, http.MethodHead, http.MethodHead, http.MethodGet} {
			c.Redirectors[0].Visitor().For(t).Call(method, "/"+probed, nil, "User-Agent", iPhone).WantRedirect(page)
		}
		w.Visit(probed, "Sec-Purpose", "prefetch").WantRedirect(page)
		settle(t, w)

		totals := get[stats.Counts](w, "/urls/"+chat+"/stats")
		same(t, "totals", []uint64{totals.Clicks, *totals.Visitors, totals.Bots, totals.Total}, []int{1, 1, 5, 6})
		item := get[listed](w, "/urls").Items[1]
		same(t, "list", []any{item.Code, *item.Clicks, *item.Bots}, []any{chat, 1, 5})
		var clicks, bots uint64
		for _, point := range get[stats.Series](w, "/stats/timeseries?code="+chat).Items {
			clicks, bots = clicks+point.Clicks, bots+point.Bots
		}
		same(t, "chart", []uint64{clicks, bots}, []int{1, 5})
		tally := get[stats.Tallies](w, "/stats/links?days=2&tz=Asia/Kathmandu&ids="+item.ID).Items[0]
		same(t, "small chart", []uint64{tally.Days[0] + tally.Days[1], tally.Bots}, []int{1, 5})
		same(t, "export", []int{len(export(t, w, "code="+chat)), len(export(t, w, "traffic=bots&code="+chat))}, []int{1, 5})
		bi := connect(t, c.BI.URL)
		same(t, "SQL", []uint64{
			count(t, bi, `SELECT count() FROM bi_clicks WHERE code = ?`, chat),
			count(t, bi, `SELECT count() FROM bi_requests WHERE code = ? AND bot != ''`, chat),
		}, []int{1, 5})

		same(t, "reasons", ranking(w, "by=bot"), "preview:0:5 head:0:3 prefetch:0:1")
		same(t, "the probed link", ranking(w, "by=browser&code="+probed), "Safari:1:3")
	})
}

func TestAClickIsRecordedWithEveryDimension(t *testing.T) {
	inBothShapes(t, func(t *testing.T, c *rig.Cluster, w rig.Workspace) {
		code := w.Create(rig.JSON{
			"url": page, "tags": []string{"spring"}, "utm": rig.JSON{"campaign": "=1+1"},
			"rules": []rig.JSON{{"name": "Apple", "os": []string{"iOS"}, "url": page + "ios"}},
		})
		for range 2 {
			w.Visit(code+"?qr=1&utm_source=Zo%C3%AB&utm_medium=poster&utm_term=a+b&utm_content=%FF", "User-Agent", iPhone,
				"X-Forwarded-For", "8.8.8.8", "Accept-Language", "en;q=0.5,de-AT", "Referer", "https://www.google.de/search?q=secret")
		}
		settle(t, w)

		row := export(t, w, "")[0]
		for name, want := range map[string]string{
			"code": code, "short_url": c.BaseURL + "/" + code, "bot": "", "country": "US", "device": "mobile", "browser": "Safari",
			"os": "iOS", "language": "de", "referrer": "google.de", "channel": "search", "trigger": "qr", "variant": "Apple",
			"utm_source": "Zoë", "utm_medium": "poster", "utm_campaign": "'=1+1", "utm_term": "a b", "utm_content": "\uFFFD",
		} {
			same(t, name, row[name], want)
		}
		var first stats.Click
		testenv.Must(t, json.NewDecoder(bytes.NewReader(w.Get("/api/v1/stats/clicks?format=ndjson").Body)).Decode(&first))
		same(t, "NDJSON", []string{first.ID, first.UTMCampaign}, []string{row["id"], "=1+1"})

		totals := get[stats.Totals](w, "/stats?tag=spring&country=us&country=de&os=ios&referrer=www.Google.de&city=(none)&from=all")
		same(t, "two clicks by one visitor", []uint64{totals.Clicks, *totals.Visitors}, []int{2, 1})
		same(t, "another country", get[stats.Totals](w, "/stats?country=DE").Total, 0)
		w.Patch("/api/v1/urls/"+code, rig.JSON{"tags": []string{"autumn"}}).Want(http.StatusOK)
		same(t, "a new tag, at once", ranking(w, "by=tag"), "autumn:2:0")
	})
}

func TestCountsBelongToTheLinkNotItsCode(t *testing.T) {
	t.Parallel()
	c := rig.Up(t)
	w := c.Workspace(t)
	name := testenv.Name()
	old, renamed, reused, host := name+"-old", name+"-new", name+"-promo", strings.ReplaceAll(name, "_", "-")+".test"
	visit := func(code string, times int, headers ...string) {
		for range times {
			w.Visit(code, headers...).WantRedirect(page)
		}
	}
	w.Create(rig.JSON{"url": page, "code": old})
	visit(old, 3)
	w.Patch("/api/v1/urls/"+old, rig.JSON{"code": renamed}).Want(http.StatusOK)
	visit(old, 1)
	visit(renamed, 1)

	w.Create(rig.JSON{"url": page, "code": reused})
	visit(reused, 2)
	w.Delete("/api/v1/urls/" + reused).Want(http.StatusNoContent)
	w.Create(rig.JSON{"url": page, "code": reused})

	w.AddDomain(rig.JSON{"domain": host})
	w.Create(rig.JSON{"url": page, "code": reused, "domain": host})
	visit(reused, 1, "Host", host)

	expired := w.Shorten(page)
	visit(expired, 4)
	w.Patch("/api/v1/urls/"+expired, rig.JSON{"expires_at": time.Now().Add(-time.Minute)}).Want(http.StatusOK)
	w.Visit(expired).Want(http.StatusGone)
	unvisited := w.Shorten(page)
	settle(t, w)

	for path, want := range map[string]int{
		"/urls/" + old + "/stats": 5, "/urls/" + renamed + "/stats": 5, "/urls/" + expired + "/stats": 4,
		"/urls/" + reused + "/stats": 0, "/urls/" + reused + "/stats?domain=" + host: 1, "/stats?domain=" + host: 1, "/stats": 12,
	} {
		same(t, path, get[stats.Counts](w, path).Clicks, want)
	}
	same(t, "domains", ranking(w, "by=domain"), strings.TrimPrefix(c.BaseURL, "http://")+":11:0 "+host+":1:0")
	same(t, "SQL", count(t, connect(t, c.BI.URL), `SELECT count() FROM bi_clicks WHERE code = ?`, renamed), 5)

	for _, limit := range []int{1, 2, 3, 50} {
		var order []string
		for next := new(""); next != nil; {
			list := get[listed](w, fmt.Sprintf("/urls?sort=clicks&limit=%d&cursor=%s", limit, *next))
			for _, item := range list.Items {
				order = append(order, fmt.Sprint(item.Code, ":", *item.Clicks))
			}
			next = list.Next
		}
		same(t, "by clicks", order, []string{renamed + ":5", expired + ":4", reused + ":1", unvisited + ":0", reused + ":0"})
	}

	stranger := c.Workspace(t)
	id := get[listed](w, "/urls?sort=clicks").Items[0].ID
	stranger.Get("/api/v1/stats?code=" + renamed).Want(http.StatusNotFound)
	same(t, "a stranger's totals", get[stats.Totals](stranger, "/stats?link="+id).Total, 0)
	same(t, "a stranger's tally", get[stats.Tallies](stranger, "/stats/links?ids="+id).Items[0].Total, 0)
}

func TestADayIsTheOneOnTheZonesCalendar(t *testing.T) {
	t.Parallel()
	c := rig.Up(t)
	w := c.Workspace(t)
	testenv.Must(t, connect(t, c.ClickHouseURL).Exec(t.Context(),
		`INSERT INTO clicks (workspace, link, time) SELECT ?, 1, toDateTime('2026-07-02 02:30:00', 'UTC')`, w.ID))
	var days []string
	for _, point := range get[stats.Series](w, "/stats/timeseries?from=2026-07-01&to=2026-07-02&tz=America/New_York").Items {
		days = append(days, fmt.Sprint(point.Start.Format(time.RFC3339), "=", point.Clicks))
	}
	same(t, "days", days, []string{"2026-07-01T00:00:00-04:00=1", "2026-07-02T00:00:00-04:00=0"})
}

func TestABadQuestionNamesItsFault(t *testing.T) {
	t.Parallel()
	w := rig.Up(t).Workspace(t)
	for path, field := range map[string]string{
		"?from=yesterday": "from", "?tz=Mars/Olympus": "tz", "?device=phone": "device", "?contry=DE": "contry",
		"?domain=a%20b": "domain", "?link=x": "link", "?" + strings.Repeat("city=a&", 101): "city",
		"/timeseries?interval=minute": "interval", "/timeseries?from=1970-01-01": "interval", "/timeseries?interval=year": "interval",
		"/breakdown?by=visitor": "by", "/breakdown": "by", "/breakdown?by=os&limit=0": "limit", "/clicks?format=xml": "format",
	} {
		same(t, path, w.Get("/api/v1/stats" + path).Want(http.StatusUnprocessableEntity).JSON()["field"], field)
	}
	for _, path := range []string{
		"?utm_term=%00%FF%5C'", "?tag=%00%5C&event=%FF", "?from=0001-01-01&to=9999-12-31&compare=true", "?link=18446744073709551615",
		"/timeseries?to=1960-01-01&compare=true", "/timeseries?from=all&compare=true", "/links?ids=18446744073709551615,0",
		"/timeseries?from=1970-01-01&to=1970-03-01&interval=week&tz=Africa/Monrovia", "/clicks?from=2200-01-01&to=2200-01-02",
	} {
		w.Get("/api/v1/stats" + path).Want(http.StatusOK)
	}
}

func TestLinksWorkWhileClickHouseIsDown(t *testing.T) {
	c := full(t)
	w := c.Workspace(t)
	code := w.Shorten(page)
	c.Engines.ClickHouse.Kill()
	for _, path := range []string{
		"/urls/" + code + "/stats", "/stats", "/stats/timeseries", "/stats/breakdown?by=os", "/stats/clicks", "/stats/live", "/urls?sort=clicks",
	} {
		same(t, path, w.Get("/api/v1"+path).Status, http.StatusServiceUnavailable)
	}
	w.Patch("/api/v1/urls/"+w.Shorten(page), rig.JSON{"title": "Edited"}).Want(http.StatusOK)
	list := get[listed](w, "/urls")
	same(t, "links, and their counts", []any{len(list.Items), list.Items[0].Clicks}, []any{2, nil})
	w.Visit(code).WantRedirect(page)

	testenv.Must(t, c.Engines.ClickHouse.Start(t.Context()))
	w.AwaitClicks(code, 1)
}
