// Package engines runs real Postgres, ClickHouse and Kafka servers as supervised children, without Docker.
//
// The engines listen on loopback only, keep their ports and passwords from one run to the next, are restarted when
// they die, and end with their parent however it ends. A program that starts ClickHouse must call [RunChild] first.
package engines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"

	"hoplog/internal/engines/child"
)

// Options says which engines to run, and where.
type Options struct {
	Dir                         string // the data folder; created if missing
	Postgres, ClickHouse, Kafka bool
	KafkaProperties             []string     // "key=value" lines that override the broker's configuration
	Log                         *slog.Logger // nil discards
	Progress                    io.Writer    // told of downloads; nil discards

	// ForRedirects makes Start succeed whenever Postgres can run. It waits only briefly for ClickHouse, which is tried
	// again and again in the background, and it keeps some disk space in reserve for Postgres.
	ForRedirects bool
}

// Logins say how to reach a data folder's engines. The fields of an engine that is not there are zero.
type Logins struct {
	PostgresURL   string
	ClickHouseURL string // the application's login, on the native protocol
	BI            BILogin
	KafkaBrokers  []string
}

// Set is a locked data folder and the engines that run on it.
type Set struct {
	Logins

	Postgres, ClickHouse, Kafka *Engine

	// ReplicaURL and Replica are set by StartReplica.
	ReplicaURL string
	Replica    *Engine

	opts  Options
	lock  *os.File
	state *state
}

// BILogin is the read-only ClickHouse login for BI tools.
type BILogin struct {
	URL            string // the native protocol, with user and password
	User, Password string
	Port, HTTPPort int
}

// Start locks the data folder, starts the chosen engines and returns when all answer. The context bounds the start
// only: the engines run until Stop.
func Start(ctx context.Context, opts Options) (*Set, error) {
	dir, err := filepath.Abs(opts.Dir)
	if err != nil {
		return nil, err
	}
	opts.Dir = dir
	opts.Log = cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	s := &Set{opts: opts}
	if s.lock, err = lockDataFolder(dir); err != nil {
		return nil, err
	}
	if s.state, err = loadState(opts); err != nil {
		s.Stop()
		return nil, err
	}
	group, ctx := errgroup.WithContext(ctx)
	start := func(chosen bool, start func(context.Context) error) {
		if chosen {
			group.Go(func() error { return start(ctx) })
		}
	}
	start(opts.Postgres, s.startPostgres)
	start(opts.ClickHouse, s.startClickHouse)
	start(opts.Kafka, s.startKafka)
	if err := group.Wait(); err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

// Stop shuts the engines down cleanly and unlocks the data folder.
func (s *Set) Stop() {
	var stopping sync.WaitGroup
	for _, e := range []*Engine{s.Replica, s.Postgres, s.ClickHouse, s.Kafka} {
		if e != nil {
			stopping.Go(e.Stop)
		}
	}
	stopping.Wait()
	_ = s.lock.Close()
}

// UsersFolder returns the folder where XML files add ClickHouse users. The engine reads them when it starts.
func (s *Set) UsersFolder() string { return filepath.Join(s.opts.Dir, "clickhouse", "users.d") }

// BackupsFolder returns where a data folder's ClickHouse reads and writes the File('name') of a backup.
func BackupsFolder(dir string) string { return filepath.Join(dir, "clickhouse", "backups") }

// Running returns the logins of the engines that some process is running on a data folder.
func Running(dir string) (Logins, error) {
	state, err := readState(dir)
	if err != nil {
		return Logins{}, err
	}
	var logins Logins
	if isLocked(filepath.Join(dir, "postgres")) {
		logins.PostgresURL = state.postgresURL(state.Ports["postgres"], appName)
	}
	if isLocked(filepath.Join(dir, "clickhouse")) {
		logins.ClickHouseURL, logins.BI = state.clickHouseLogins(state.Ports["clickhouse"], state.Ports["clickhouse_http"])
	}
	if isLocked(filepath.Join(dir, "kafka")) {
		logins.KafkaBrokers = []string{child.Addr(state.Ports["kafka"])}
	}
	return logins, nil
}

// ErrInUse means that another process has locked the data folder.
var ErrInUse = errors.New("another Hoplog is using it")

func lockDataFolder(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("create the data folder: %w", err)
	}
	// Files that root left in another user's folder would lock that user out.
	if info, err := os.Stat(filepath.Join(dir, stateFile)); err == nil {
		if owner := info.Sys().(*syscall.Stat_t).Uid; int(owner) != os.Geteuid() {
			return nil, fmt.Errorf("data folder %s belongs to another user: run this with sudo -u '#%d'", dir, owner)
		}
	}
	lock, err := tryLock(dir)
	if errors.Is(err, errLocked) {
		return nil, fmt.Errorf("data folder %s: %w; stop that one, or choose another folder with --data", dir, ErrInUse)
	}
	return lock, err
}
