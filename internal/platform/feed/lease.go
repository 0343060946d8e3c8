package feed

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"hoplog/internal/platform/postgres"
)

// Term is how long a lease lasts, and so the longest that a dead redirector delays a write.
const Term = time.Second

// A Level says which protections a redirector enforces. One of an earlier release ignores those that came after it, so
// a writer checks with Enforced before it stores one.
type Level int

// The levels. The first release has level 1.
const (
	// DisabledWorkspaces is the level that refuses the links of a disabled workspace, and any link with an option that
	// it does not know. New link options therefore need no level above it.
	DisabledWorkspaces Level = 2

	ownLevel = DisabledWorkspaces
)

// Enforced queues the question whether every redirector that holds a lease has reached a level.
func Enforced(batch *pgx.Batch, level Level, enforced *bool) {
	batch.Queue(`SELECT NOT EXISTS (SELECT FROM leases WHERE level < $1 AND expires_at > clock_timestamp())`, level).
		QueryRow(func(row pgx.Row) error { return row.Scan(enforced) })
}

const ackChannel = "hoplog_acks"

// Lease makes writers wait for its holder. A holder that calls Renew and then reads the feed to its end has seen
// every answered write, and will see each further one before it is answered, until one Term after it began to renew.
type Lease struct {
	pool   *pgxpool.Pool
	holder string
}

// NewLease returns a lease that is not yet held.
func NewLease(pool *pgxpool.Pool) *Lease {
	return &Lease{pool: pool, holder: rand.Text()}
}

// Renew takes or extends the lease. A lease that is new has passed nothing until the next Ack.
func (l *Lease) Renew(ctx context.Context) error {
	_, err := l.pool.Exec(ctx, `
		INSERT INTO leases (holder, seq, expires_at, level)
		VALUES ($1, -1, clock_timestamp() + make_interval(secs => $2), $3)
		ON CONFLICT (holder) DO UPDATE SET expires_at = greatest(excluded.expires_at, leases.expires_at)`,
		l.holder, Term.Seconds(), ownLevel)
	if err != nil {
		return fmt.Errorf("renewing the lease: %w", err)
	}
	return nil
}

// Ack tells writers that the holder serves every change up to a position, provided that this database has it; after a
// failover it may not. Ack does not wait for the disk, since a lost acknowledgement only delays a writer.
func (l *Lease) Ack(ctx context.Context, at Position) error {
	batch := &pgx.Batch{}
	postgres.ByIndex(batch)
	batch.Queue(`
		UPDATE leases SET seq = $2 WHERE holder = $1 AND seq <> $2 AND EXISTS (SELECT FROM changes WHERE seq = $2 AND stamp = $3)
		RETURNING set_config('synchronous_commit', 'off', true), pg_notify($4, '')`,
		l.holder, at.Seq, at.Stamp, ackChannel)
	if err := l.pool.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("acknowledging changes: %w", err)
	}
	return nil
}

// Release lets writers go on at once. The holder must have stopped relying on the lease.
func (l *Lease) Release(ctx context.Context) error {
	if _, err := l.pool.Exec(ctx, `DELETE FROM leases WHERE holder = $1`, l.holder); err != nil {
		return fmt.Errorf("releasing the lease: %w", err)
	}
	return nil
}
