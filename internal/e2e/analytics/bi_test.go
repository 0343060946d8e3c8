package analytics_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"hoplog/internal/command/accounts"
	"hoplog/internal/e2e/rig"
	"hoplog/internal/platform/clickhouse"
	"hoplog/internal/testenv"
)

var views = []string{"bi_clicks", "bi_requests", "bi_conversions", "bi_links"}

// examples returns the manual's blocks of code in one language.
func examples(t *testing.T, language string) (blocks []string) {
	var manual []byte
	for _, page := range []string{"analytics.md", "bi.md", "privacy.md"} {
		text, err := os.ReadFile("../../../docs/" + page)
		testenv.Must(t, err)
		manual = append(manual, text...)
	}
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllSubmatch(manual, -1) {
		blocks = append(blocks, string(match[1]))
	}
	if len(blocks) == 0 {
		t.Fatalf("the manual has no %s", language)
	}
	return blocks
}

// fillSample runs `hoplog demo`, and returns the sample workspace.
func fillSample(t *testing.T, c *rig.Cluster) uint64 {
	args := []string{"demo", "--data", c.API.Dir}
	if c.Full {
		args = append(args, "--postgres-url", c.PostgresURL, "--clickhouse-url", c.ClickHouseURL)
	}
	if output, err := c.Command(t.Context(), "hoplog", args...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	workspace, err := accounts.New(c.Pool).SampleWorkspace(t.Context())
	testenv.Must(t, err)
	return workspace
}

func wantRows(t *testing.T, db *clickhouse.DB, sql string) {
	t.Helper()
	if count(t, db, "SELECT count() FROM ("+sql+"\n) WHERE toString(tuple(*)) != '(0)'") == 0 {
		t.Errorf("nothing found by %s", sql)
	}
}

func TestTheManualAndGrafanaWorkOnTheSampleData(t *testing.T) {
	t.Parallel()
	c := rig.Up(t)
	workspace, bi := fillSample(t, c), connect(t, c.BI.URL)
	const size = `SELECT count() FROM bi_requests WHERE workspace_id = ?`
	first := count(t, bi, size, workspace)
	fillSample(t, c)
	if second := count(t, bi, size, workspace); first < 50_000 || second > first+100 {
		t.Errorf("hoplog demo made %d clicks, and a second run left %d", first, second)
	}
	_, key, err := accounts.New(c.Pool).CreateKey(t.Context(), accounts.Operator(workspace), accounts.NewKey{Name: "manual", Scope: "admin"})
	testenv.Must(t, err)
	owner := c.Client(key).For(t)
	owner.Get("/api/v1/stats?tag=ads").Want(200) // waits for the links to be copied

	for _, sql := range examples(t, "sql") {
		if !strings.HasPrefix(sql, "CREATE") {
			wantRows(t, bi, sql)
			continue
		}
		for statement := range strings.Lines(sql) {
			testenv.Must(t, bi.Exec(t.Context(), "SELECT formatQuery(?)", statement))
		}
	}

	var dashboard struct {
		Templating struct {
			List []struct{ Type, Query string }
		}
		Panels []struct{ Targets []struct{ RawSQL string } }
	}
	text, err := os.ReadFile("../../../deploy/grafana/clicks.json")
	testenv.Must(t, err)
	testenv.Must(t, json.Unmarshal(text, &dashboard))
	macros := strings.NewReplacer("${workspace}", fmt.Sprint(workspace),
		"$__timeFilter(time)", "time >= now() - INTERVAL 30 DAY AND time <= now()",
		"$__timeInterval(time)", "toStartOfInterval(toDateTime(time), INTERVAL 21600 second)")
	wantRows(t, bi, dashboard.Templating.List[1].Query)
	for _, panel := range dashboard.Panels {
		wantRows(t, bi, macros.Replace(panel.Targets[0].RawSQL))
	}

	_, id := clickID(t, c.Workspace(t), "demo-pricing")
	for _, script := range examples(t, "sh") {
		shell := exec.CommandContext(t.Context(), "sh", "-ec", `curl() { command curl -sS --noproxy '*' --fail-with-body "$@"; }`+"\n"+script)
		shell.Env = append(os.Environ(), "HOPLOG="+c.API.URL, "KEY="+key, "HOPLOG_ID="+id)
		if output, err := shell.CombinedOutput(); err != nil {
			t.Errorf("%s: %v: %s", script, err, output[max(0, len(output)-500):])
		}
	}
}

func TestTheBIUserOnlyReadsTheViews(t *testing.T) {
	t.Parallel()
	bi := connect(t, rig.Up(t).BI.URL)
	same(t, "columns without a comment", count(t, bi, `SELECT count() FROM system.columns WHERE table IN ? AND comment = ''`, views), 0)
	same(t, "what it sees", count(t, bi, `SELECT count() FROM system.tables WHERE database = 'hoplog'`), len(views))
	const readOnly, accessDenied = 164, 497
	for _, sql := range []string{
		`SELECT * FROM file('users.xml', LineAsString)`, `SELECT * FROM url('` + rig.Up(t).API.URL + `/healthz', LineAsString)`,
		`SELECT * FROM system.users`, `SELECT * FROM system.processes`, `SELECT * FROM clicks`,
		`INSERT INTO clicks (link) SELECT 1`, `DROP VIEW bi_clicks`, `SET readonly = 0`,
	} {
		if err := bi.Exec(t.Context(), sql); clickhouse.Code(err) != accessDenied && clickhouse.Code(err) != readOnly {
			t.Errorf("%s: got %v, want a refusal", sql, err)
		}
	}
}

func TestTheManualsLoginSeesOneWorkspace(t *testing.T) {
	c := full(t)
	var w rig.Workspace
	for range 2 {
		w = c.Workspace(t)
		_, id := clickID(t, w, w.Create(rig.JSON{"url": page, "track_conversions": true}))
		w.Post("/api/v1/conversions", rig.JSON{"click_id": id, "event": "signup"}).Want(201)
	}
	settle(t, w)
	awaitConversions(t, w, 1)

	users := strings.ReplaceAll(examples(t, "xml")[0], "= 7", fmt.Sprint("= ", w.ID))
	testenv.Must(t, os.MkdirAll(c.Engines.UsersFolder(), 0o700))
	testenv.Must(t, os.WriteFile(filepath.Join(c.Engines.UsersFolder(), "acme.xml"), []byte(users), 0o600))
	c.Engines.ClickHouse.Kill()
	testenv.Must(t, c.Engines.ClickHouse.Start(t.Context()))

	address, err := url.Parse(c.BI.URL)
	testenv.Must(t, err)
	address.User = url.UserPassword("acme", "choose-a-password")
	acme, operator := connect(t, address.String()), connect(t, c.BI.URL)
	for _, view := range views {
		same(t, view, count(t, acme, "SELECT count() FROM "+view), 1)
		// A condition that ran on others' rows would give them away by failing.
		same(t, view, count(t, acme, "SELECT count() FROM "+view+" WHERE NOT throwIf(workspace_id != ?)", w.ID), 1)
		same(t, view, count(t, acme, fmt.Sprintf(`SELECT count(DISTINCT workspace_id) FROM %s
			SETTINGS additional_table_filters = {'%[1]s': 'NOT throwIf(workspace_id != %d)'}`, view, w.ID)), 1)
		if n := count(t, operator, "SELECT count() FROM "+view); n < 2 {
			t.Errorf("the operator sees %d rows of %s", n, view)
		}
	}
	if err := acme.Exec(t.Context(), "SELECT count() FROM clicks"); err == nil {
		t.Error("the login can read the table behind the views")
	}
}
