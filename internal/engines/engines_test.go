package engines_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"hoplog/internal/engines"
	"hoplog/internal/engines/child"
	"hoplog/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func start(t *testing.T, opts engines.Options) *engines.Set {
	t.Helper()
	set, err := engines.Start(t.Context(), opts)
	testenv.Must(t, err)
	t.Cleanup(set.Stop)
	return set
}

func postgresSQL(t *testing.T, url, sql string) (string, error) {
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		return "", err
	}
	defer conn.Close(t.Context())
	results, err := conn.PgConn().Exec(t.Context(), sql).ReadAll()
	if err != nil || len(results[0].Rows) == 0 {
		return "", err
	}
	return string(results[0].Rows[0][0]), nil
}

// clickHouseSQL runs a statement over HTTP, as the user of the login URL.
func clickHouseSQL(set *engines.Set, login, sql string) (string, error) {
	u, err := url.Parse(login)
	if err != nil {
		return "", err
	}
	target := url.URL{Scheme: "http", User: u.User, Host: child.Addr(set.BI.HTTPPort)}
	res, err := http.Post(target.String(), "text/plain", strings.NewReader(sql))
	if err != nil {
		return "", err
	}
	defer res.Body.Close()
	body, err := io.ReadAll(res.Body)
	if res.StatusCode != http.StatusOK {
		return "", errors.New(string(body))
	}
	return strings.TrimSpace(string(body)), err
}

func TestDataAndLoginsOutliveCrashesAndRestarts(t *testing.T) {
	private := filepath.Join(t.TempDir(), "home <of> o'brien & co")
	testenv.Must(t, os.Mkdir(private, 0o700))
	opts := engines.Options{Dir: filepath.Join(private, "data"), Postgres: true, ClickHouse: true}
	set := start(t, opts)
	_, err := postgresSQL(t, set.PostgresURL, "CREATE TABLE kept AS SELECT 7 AS n")
	testenv.Must(t, err)
	_, err = clickHouseSQL(set, set.ClickHouseURL, "CREATE TABLE hoplog.bi_kept ENGINE = MergeTree ORDER BY n AS SELECT 8 AS n")
	testenv.Must(t, err)
	dataIsThere := func() error {
		seven, postgresErr := postgresSQL(t, set.PostgresURL, "SELECT n FROM kept")
		eight, clickHouseErr := clickHouseSQL(set, set.BI.URL, "SELECT n FROM bi_kept")
		if seven != "7" || eight != "8" {
			return errors.Join(fmt.Errorf("read %q and %q", seven, eight), postgresErr, clickHouseErr)
		}
		return nil
	}

	for _, engine := range []*engines.Engine{set.Postgres, set.ClickHouse} {
		dead := engine.Pid()
		testenv.Must(t, syscall.Kill(dead, syscall.SIGKILL))
		testenv.Eventually(t, func() error {
			if engine.Pid() == dead {
				return errors.New("the engine has not been restarted")
			}
			return dataIsThere()
		})
	}

	first := set.Logins
	if running, err := engines.Running(opts.Dir); err != nil || !reflect.DeepEqual(running, first) {
		t.Errorf("Running = %v, %v; want %v", running, err, first)
	}
	set.Stop()
	if running, err := engines.Running(opts.Dir); err != nil || !reflect.DeepEqual(running, engines.Logins{}) {
		t.Errorf("after Stop, Running = %v, %v", running, err)
	}
	t.Setenv("npm_config_offline", "true") // nothing can be fetched
	set = start(t, opts)
	if !reflect.DeepEqual(set.Logins, first) {
		t.Errorf("the logins changed from %v to %v", first, set.Logins)
	}
	testenv.Must(t, dataIsThere())

	set.Stop()
	squatter, err := net.Listen("tcp", child.Addr(set.BI.HTTPPort))
	testenv.Must(t, err)
	defer squatter.Close()
	set = start(t, opts)
	testenv.Must(t, dataIsThere())
}

func TestTheDataFolderIsPrivateAndHasOneUser(t *testing.T) {
	opts := engines.Options{Dir: filepath.Join(t.TempDir(), "data")}
	first := start(t, opts)
	for _, path := range []string{opts.Dir, filepath.Join(opts.Dir, "engines.json")} {
		info, err := os.Stat(path)
		testenv.Must(t, err)
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}
	if _, err := engines.Start(t.Context(), opts); !errors.Is(err, engines.ErrInUse) {
		t.Errorf("a second start gave %v", err)
	}
	first.Stop()
	start(t, opts)
}

func TestAFailedStartShowsWhatTheEngineSaid(t *testing.T) {
	opts := engines.Options{Dir: t.TempDir(), Postgres: true}
	start(t, opts).Stop()
	state := filepath.Join(opts.Dir, "engines.json")
	for _, wrong := range []string{`{"version": 1, "postgres_password": "another folder's"}`, `{"vers`} {
		testenv.Must(t, os.WriteFile(state, []byte(wrong), 0o600))
		if _, err := engines.Start(t.Context(), opts); err == nil || !strings.Contains(err.Error(), "delete it to get new") {
			t.Errorf("with %s in engines.json: %v", wrong, err)
		}
	}
	testenv.Must(t, os.Remove(state))
	start(t, opts).Stop()

	testenv.Must(t, os.WriteFile(filepath.Join(opts.Dir, "postgres", "data", "postgresql.conf"), []byte("no_such_setting = 1\n"), 0o600))
	if _, err := engines.Start(t.Context(), opts); err == nil || !strings.Contains(err.Error(), "no_such_setting") {
		t.Errorf("got %v", err)
	}
}

func TestClickHouseAdmitsOnlyWhatItShould(t *testing.T) {
	set := testenv.ClickHouseServer(t)
	for _, refused := range []struct{ login, sql, want string }{
		{"//default@", "SELECT 1", "USER_SESSION_LIMIT_EXCEEDED"},
		{"//hoplog:wrong@", "SELECT 1", "AUTHENTICATION_FAILED"},
		{set.BI.URL, "SELECT * FROM file('users.xml', LineAsString)", "ACCESS_DENIED"},
		{set.BI.URL, fmt.Sprintf("SELECT * FROM url('http://%s/ping', LineAsString)", child.Addr(set.BI.HTTPPort)), "ACCESS_DENIED"},
		{set.BI.URL, "SELECT * FROM system.users", "ACCESS_DENIED"},
		{set.BI.URL, "CREATE TABLE t (n UInt8) ENGINE = Memory", "ACCESS_DENIED"},
	} {
		if _, err := clickHouseSQL(set, refused.login, refused.sql); err == nil || !strings.Contains(err.Error(), refused.want) {
			t.Errorf("%s: got %v, want %s", refused.sql, err, refused.want)
		}
	}
	native, err := open(t, "clickhouse://default@"+child.Addr(set.BI.Port))
	if err == nil || !strings.Contains(err.Error(), "session") {
		t.Errorf("the default user's native login gave %v, %v", native, err)
	}
}

func TestClickHouseSurvivesDroppedConnections(t *testing.T) {
	set := testenv.ClickHouseServer(t)
	pid := set.ClickHouse.Pid()
	login := "user=bi&password=" + set.BI.Password
	for i := range 100 {
		port, request := set.BI.HTTPPort, "POST /?"+login+" HTTP/1.1\r\nHost: x\r\nContent-Length: 999\r\n\r\nSELECT "
		switch i % 3 {
		case 1:
			request = "GET /?" + login + "&query=SELECT+*+FROM+numbers(10000000) HTTP/1.1\r\nHost: x\r\n\r\n"
		case 2:
			port, request = set.BI.Port, "\x00\x05hel" // half a greeting
		}
		conn, err := net.Dial("tcp", child.Addr(port))
		testenv.Must(t, err)
		_, err = io.WriteString(conn, request)
		testenv.Must(t, err)
		if i%3 == 1 {
			_, err = conn.Read(make([]byte, 1))
			testenv.Must(t, err)
		}
		testenv.Must(t, conn.Close())
	}
	if _, err := clickHouseSQL(set, set.BI.URL, "SELECT 1"); err != nil || set.ClickHouse.Pid() != pid {
		t.Errorf("the engine is now process %d, not %d, and answers %v", set.ClickHouse.Pid(), pid, err)
	}
}
