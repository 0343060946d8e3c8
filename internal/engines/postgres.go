package engines

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"hoplog/internal/engines/child"
)

// postgresSettings suit a small server with up to some ten million links. Durability stays at its defaults. They are
// written once, into postgresql.conf, where an operator may change them.
const postgresSettings = `
# Hoplog's choices
shared_preload_libraries = 'pg_stat_statements'
shared_buffers = 256MB
maintenance_work_mem = 128MB
max_connections = 200
max_wal_size = 2GB
random_page_cost = 1.1
jit = off
log_checkpoints = off
`

func (s *Set) startPostgres(ctx context.Context) (err error) {
	s.Postgres, s.PostgresURL, err = s.startCluster(ctx, "postgres", func(c cluster, target string) error {
		locale := "C.UTF-8"
		if runtime.GOOS == "darwin" {
			locale = "en_US.UTF-8"
		}
		password := filepath.Join(c.dir, "password")
		defer os.Remove(password)
		if err := errors.Join(os.WriteFile(password, []byte(s.state.PostgresPassword), 0o600), c.own(password)); err != nil {
			return err
		}
		err := c.run(ctx, "", "initdb", "--pgdata", c.path(target), "--username", appName, "--pwfile", c.path("password"),
			"--auth=scram-sha-256", "--encoding=UTF8", "--locale", locale, "--data-checksums")
		if err != nil {
			return err
		}
		conf, err := os.OpenFile(filepath.Join(c.dir, target, "postgresql.conf"), os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		_, err = conf.WriteString(postgresSettings)
		return errors.Join(err, conf.Close())
	})
	return err
}

// StartReplica starts a streaming replica of the set's Postgres, and sets Replica and ReplicaURL.
func (s *Set) StartReplica(ctx context.Context) (err error) {
	s.Replica, s.ReplicaURL, err = s.startCluster(ctx, "replica", func(c cluster, target string) error {
		return c.run(ctx, "", "pg_basebackup", "--pgdata", c.path(target), "--dbname", s.PostgresURL,
			"--write-recovery-conf", "--checkpoint=fast", "--no-sync", "--slot=replica", "--create-slot")
	})
	return err
}

// startCluster starts a Postgres server. If it has no data yet, create makes the data in the subfolder target.
func (s *Set) startCluster(ctx context.Context, name string, create func(c cluster, target string) error) (*Engine, string, error) {
	e := s.newEngine(name, syscall.SIGINT) // "fast shutdown"
	if err := e.awaitVacant(ctx); err != nil {
		return nil, "", err
	}
	c, err := openCluster(e.home)
	if err != nil {
		return nil, "", err
	}
	if data := filepath.Join(c.dir, "data"); !exists(data) {
		if err := errors.Join(os.RemoveAll(data+".new"), create(c, "data.new")); err != nil {
			return nil, "", fmt.Errorf("create the Postgres data: %w", err)
		}
		if err := os.Rename(data+".new", data); err != nil {
			return nil, "", err
		}
	} else if s.state.isNew && name == "postgres" {
		e.log.Warn(stateFile + " was missing, so the engines have new ports and passwords: update your BI tools")
		if err := c.setPassword(ctx, s.state.PostgresPassword); err != nil {
			return nil, "", fmt.Errorf("set a new password in Postgres: %w", err)
		}
	}
	port, err := s.state.port(name)
	if err != nil {
		return nil, "", err
	}
	e.prepare = func(context.Context) error {
		if free, err := freeSpace(s.opts.Dir); err == nil && s.opts.ForRedirects {
			s.manageReserve(free)
		}
		return nil
	}
	e.launch = func(home, output *os.File) (*child.Process, error) {
		cmd := c.command(context.WithoutCancel(ctx), home, "postgres", "-D", c.path("data"), "-p", strconv.Itoa(port),
			"-c", "listen_addresses=127.0.0.1", "-c", "unix_socket_directories=")
		cmd.Stdout, cmd.Stderr = output, output
		return child.Start(cmd, e.stopSignal)
	}
	e.ready = func(ctx context.Context) error { return ensureDatabase(ctx, s.state.postgresURL(port, "postgres")) }
	return e, s.state.postgresURL(port, appName), e.Start(ctx)
}

func (s *state) postgresURL(port int, database string) string {
	return loginURL("postgres", appName, s.PostgresPassword, port, database) + "?sslmode=disable"
}

func ensureDatabase(ctx context.Context, url string) error {
	conn, err := pgx.Connect(ctx, url)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && strings.HasPrefix(refusal.Code, "28") { // authorization
		return fmt.Errorf("%w; if %s is not this folder's own, delete it to get new passwords: %w",
			errRefused, stateFile, err)
	}
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	var found bool
	err = conn.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_database WHERE datname = $1)", appName).Scan(&found)
	if err == nil && !found {
		_, err = conn.Exec(ctx, "CREATE DATABASE "+appName)
	}
	return err
}

// PostgresClient returns the path of a program such as pg_dump: that on PATH, or else the newest server's.
func PostgresClient(name string) (string, error) {
	path, err := lookTool(name, "postgresql-client")
	if err != nil {
		if bin, missing := postgresBin(0); missing == nil {
			return filepath.Join(bin, name), nil
		}
	}
	return path, err
}

// postgresBin finds the programs of one major version, or with 0 the newest from 15 on.
func postgresBin(major int) (string, error) {
	var candidates []string
	for _, pattern := range []string{"/usr/lib/postgresql/*", "/usr/pgsql-*", "/opt/homebrew/opt/postgresql@*", "/usr/local/opt/postgresql@*"} {
		found, _ := filepath.Glob(pattern + "/bin/postgres")
		candidates = append(candidates, found...)
	}
	if path, err := exec.LookPath("postgres"); err == nil {
		if path, err = filepath.EvalSymlinks(path); err == nil {
			candidates = append(candidates, path)
		}
	}
	best, bestMajor := "", 14
	for _, path := range candidates {
		var found int
		output, _ := exec.Command(path, "--version").Output()
		_, _ = fmt.Sscanf(strings.TrimPrefix(string(output), "postgres (PostgreSQL) "), "%d", &found)
		if found > bestMajor && (major == 0 || found == major) {
			best, bestMajor = filepath.Dir(path), found
		}
	}
	switch {
	case best != "":
		return best, nil
	case major != 0:
		return "", fmt.Errorf("the data folder needs Postgres %d, which is not installed; on Debian or Ubuntu, run: sudo apt-get install postgresql-%[1]d", major)
	default:
		return "", errors.New("found no Postgres 15 or later; on Debian or Ubuntu, run: sudo apt-get install postgresql")
	}
}
