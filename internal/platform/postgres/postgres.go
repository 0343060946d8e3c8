// Package postgres opens and migrates Hoplog's database. Nothing in it keeps state in a session, except Listen, which
// is only ever a hint; so it works through PgBouncer in transaction mode.
package postgres

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"hoplog/internal/fault"
)

// Querier is a pool, a connection or a transaction.
type Querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

// Open checks the URL and returns a pool. It connects on first use, so the server may still be down.
// The pool is shared fairly between the tenants that contexts name.
func Open(url string) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("not a URL such as postgres://user:password@host:5432/hoplog: %w", err)
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = 16
	}
	config.MaxConnIdleTime = time.Minute
	config.HealthCheckPeriod = 15 * time.Second
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, 5*time.Second)
	// PgBouncer hands notifications to whichever client has the connection; pgx would keep them for ever.
	config.ConnConfig.OnNotification = func(*pgconn.PgConn, *pgconn.Notification) {}
	config.ConnConfig.Tracer = newFairPool(int(config.MaxConns))
	return pgxpool.NewWithConfig(context.Background(), config)
}

// Secret returns the 32 random bytes that all processes share under a name.
func Secret(ctx context.Context, pool *pgxpool.Pool, name string) ([]byte, error) {
	value := make([]byte, 32)
	_, _ = rand.Read(value)
	err := pool.QueryRow(ctx, `
		INSERT INTO secrets (name, value) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET name = excluded.name RETURNING value`, name, value).Scan(&value)
	if err != nil {
		return nil, fmt.Errorf("reading the secret %s: %w", name, err)
	}
	return value, nil
}

// IsOutage reports whether an error means that the server cannot be used now, rather than that the statement is wrong.
func IsOutage(err error) bool {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch e.Code[:2] {
		case "08", "25", "53", "57", "58": // connection, read-only or idle transaction, resources, shutdown, I/O
			return true
		}
		return false
	}
	_, network := errors.AsType[net.Error](err)
	_, connect := errors.AsType[*pgconn.ConnectError](err)
	return network || connect || pgconn.SafeToRetry(err) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
}

// IsRejection reports whether Postgres has answered that a statement is wrong, so that it certainly had no effect.
func IsRejection(err error) bool {
	_, answered := errors.AsType[*pgconn.PgError](err)
	return answered && !IsOutage(err)
}

// Unavailable is how users hear of an outage.
func Unavailable(cause error) *fault.Error {
	return &fault.Error{
		Kind: fault.Unavailable, Message: "the database does not answer; try again", RetryAfter: time.Second, Cause: cause,
	}
}

// ByIndex queues the settings for a transaction, or a batch, that only looks rows up by key. Without them Postgres
// plans each list of keys anew, or keeps scanning a table that was small when it made the plan.
func ByIndex(batch *pgx.Batch) {
	batch.Queue(`
		SELECT set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
		       set_config('plan_cache_mode', 'force_generic_plan', true), set_config('jit', 'off', true)`)
}
