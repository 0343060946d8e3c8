package operations

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/engines"
	"hoplog/internal/platform/clickhouse"
	"hoplog/internal/testenv"
)

// troubled is a `hoplog up` with one link, whose data folder a test spoils between starts.
type troubled struct {
	*rig.Cluster
	t      *testing.T
	code   string
	clicks int64
	since  int // the length of the log before the latest start
}

func newTroubled(t *testing.T) *troubled {
	c := rig.New(t, rig.Options{})
	link := c.Admin.For(t).Post("/api/v1/urls", rig.JSON{"url": destination}).Want(http.StatusCreated).JSON()
	return &troubled{Cluster: c, t: t, code: link["code"].(string)}
}

func (u *troubled) path(name string) string { return filepath.Join(u.API.Dir, name) }

func (u *troubled) write(name, text string) {
	testenv.Must(u.t, os.WriteFile(u.path(name), []byte(text), 0o600))
}

// fill makes every write to a file fail as on a full disk.
func (u *troubled) fill(name string) {
	testenv.Must(u.t, os.RemoveAll(u.path(name)))
	testenv.Must(u.t, os.Symlink("/dev/full", u.path(name)))
}

func (u *troubled) command(name string, args ...string) *exec.Cmd {
	return u.Command(u.t.Context(), "hoplog", append([]string{name, "--data", u.API.Dir}, args...)...)
}

// restart calls spoil while Hoplog is stopped, and checks that the link then redirects.
func (u *troubled) restart(spoil func()) {
	u.t.Helper()
	testenv.Must(u.t, u.API.Stop())
	spoil()
	u.since = len(u.API.Log())
	testenv.Must(u.t, u.API.Start(u.t.Context()))
	u.visit()
}

func (u *troubled) visit() {
	u.t.Helper()
	u.API.Visitor().For(u.t).Get("/"+u.code, "X-Forwarded-For", "8.8.8.8").WantRedirect(destination)
	u.clicks++
}

func (u *troubled) awaitClicks() {
	u.t.Helper()
	awaitStat(u.t, u.Admin.For(u.t), u.code, "clicks", u.clicks)
}

func (u *troubled) awaitLog(phrases ...string) {
	u.t.Helper()
	testenv.Eventually(u.t, func() error {
		for _, phrase := range phrases {
			if !strings.Contains(u.API.Log()[u.since:], phrase) {
				return fmt.Errorf("the log does not say %q", phrase)
			}
		}
		return nil
	})
}

func (u *troubled) wantMetric(name string, want float64) {
	u.t.Helper()
	if got, err := u.API.Metric(u.t.Context(), name); err != nil || got != want {
		u.t.Errorf("%s is %v, want %v; %v", name, got, want, err)
	}
}

func TestRedirectsStartWhateverElseIsBroken(t *testing.T) {
	t.Parallel()
	u := newTroubled(t)

	t.Log("a typo in a file of users, and side files that cannot be written")
	u.restart(func() {
		u.write("clickhouse/users.d/typo.xml", "<clickhouse><users></clickhouse>")
		u.fill("address")
		u.fill("bi.password")
		testenv.Must(t, os.Remove(u.path("postgres.log")))
		testenv.Must(t, os.Mkdir(u.path("postgres.log"), 0o700))
	})
	u.awaitLog("engine does not start", "typo.xml", "no space left on device", "log cannot be written")
	u.wantMetric("hoplog_clickhouse_up", 0)
	u.Admin.For(t).Get("/api/v1/stats").Want(http.StatusServiceUnavailable)
	refuse(t, u.command("doctor"), "FAULT ClickHouse")
	testenv.Must(t, os.Remove(u.path("clickhouse/users.d/typo.xml")))
	u.awaitClicks()

	t.Log("a file of users that locks Hoplog out")
	u.restart(func() {
		u.write("clickhouse/users.d/lock.xml", "<clickhouse><users><hoplog><password_sha256_hex>"+
			strings.Repeat("0", 64)+"</password_sha256_hex></hoplog></users></clickhouse>")
	})
	u.awaitLog("engine does not start", "a file in users.d")
	testenv.Must(t, os.Remove(u.path("clickhouse/users.d/lock.xml")))
	u.awaitClicks()

	t.Log("a torn metadata file")
	const metadata = "clickhouse/data/metadata/hoplog.sql"
	whole := read(t, u.path(metadata))
	u.restart(func() { u.write(metadata, whole[:10]) })
	u.awaitLog("engine does not start", "hoplog.sql")
	u.write(metadata, whole)
	u.awaitClicks()

	t.Log("downloads that fail")
	cache, err := os.UserCacheDir()
	testenv.Must(t, err)
	empty := t.TempDir()
	u.restart(func() { u.API.Env = []string{"XDG_CACHE_HOME=" + empty, "PATH=" + t.TempDir()} })
	u.awaitLog("engine does not start", "getting the country database", "npm is not installed")
	for _, pattern := range []string{"*/libchdb.so", "*/dbip-country.mmdb"} {
		files, _ := filepath.Glob(filepath.Join(cache, "hoplog", pattern))
		for _, file := range files {
			link := filepath.Join(empty, strings.TrimPrefix(file, cache))
			testenv.Must(t, os.MkdirAll(filepath.Dir(link), 0o700))
			testenv.Must(t, os.Symlink(file, link))
		}
	}
	u.awaitLog("to a file) works again")
	u.awaitClicks()

	t.Log("a wrong login")
	u.restart(func() {
		u.API.Env = []string{"HOPLOG_CLICKHOUSE_URL=" + strings.Replace(testenv.ClickHouse(t), "@", "wrong@", 1)}
	})
	u.awaitLog("HOPLOG_CLICKHOUSE_URL", "Authentication failed")
	u.visit()
}

func TestLostDataIsReportedAndNeverReplacedInSilence(t *testing.T) {
	t.Parallel()
	u := newTroubled(t)
	house, err := clickhouse.Open(u.ClickHouseURL)
	testenv.Must(t, err)
	defer house.Close()
	testenv.Must(t, house.Exec(t.Context(), `SYSTEM STOP MERGES clicks`))
	for range 3 { // a part for each click
		u.visit()
		u.awaitClicks()
	}
	wantPhrases(t, run(t, u.command("doctor")), "ok    Storage")
	var parts []string
	testenv.Must(t, house.QueryRow(t.Context(), `
		SELECT groupArray(path) FROM system.parts WHERE database = currentDatabase() AND table = 'clicks'`).Scan(&parts))

	t.Log("a part with changed bytes")
	data := filepath.Join(parts[0], "data.bin")
	testenv.Must(t, os.WriteFile(data, make([]byte, len(read(t, data))), 0o600))
	refuse(t, u.command("doctor"), "FAULT Storage", filepath.Base(parts[0])+" is corrupt")

	t.Log("a part that is cut short, and a missing engines.json")
	u.restart(func() {
		testenv.Must(t, os.Truncate(data, 10))
		testenv.Must(t, os.Remove(u.path("engines.json")))
	})
	u.awaitLog("engines.json was missing", "damaged parts", filepath.Base(parts[0]))
	u.wantMetric("hoplog_clickhouse_damaged_parts", 1)
	u.wantMetric("hoplog_clickhouse_missing_clicks", 1)
	refuse(t, u.command("doctor"), "FAULT Storage", "missing from ClickHouse: 1", "damaged parts", "hoplog accept-loss")
	u.clicks--
	u.awaitClicks()
	run(t, u.command("accept-loss"))
	wantPhrases(t, run(t, u.command("doctor")), "ok    Storage")

	t.Log("a missing ClickHouse folder")
	u.restart(func() { testenv.Must(t, os.RemoveAll(u.path("clickhouse"))) })
	u.awaitLog("has stored clicks before")
	u.Admin.For(t).Get("/api/v1/stats").Want(http.StatusServiceUnavailable)
	refuse(t, u.command("doctor"), "FAULT Storage", "hoplog accept-loss")
	run(t, u.command("accept-loss"))
	u.clicks = 1 // the one that waited in the journal
	u.awaitClicks()

	t.Log("a missing Postgres folder")
	testenv.Must(t, u.API.Stop())
	testenv.Must(t, os.RemoveAll(u.path("postgres")))
	refuse(t, u.command("up", "--listen", freeAddr(t)), "postgres/data is missing")
	if _, err := engines.Start(t.Context(), engines.Options{Dir: u.API.Dir, Postgres: true}); err == nil {
		t.Error("the second start made a new Postgres")
	}

	t.Log("a new Postgres elsewhere, beside the old clicks")
	u.API.Env, u.since = []string{"HOPLOG_POSTGRES_URL=" + testenv.Postgres(t)}, len(u.API.Log())
	testenv.Must(t, u.API.Start(t.Context()))
	u.awaitLog("belongs to another installation")
	u.Admin.For(t).Get("/api/v1/urls").Want(http.StatusOK)
	u.Admin.For(t).Get("/api/v1/stats").Want(http.StatusServiceUnavailable)
}
