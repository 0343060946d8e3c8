// Package attempts limits guesses at passwords, across all processes. A guess is checked first and counted afterwards,
// so right guesses in progress count against nobody. Its result is revealed only if the limits are still not used up
// at that moment, so parallel guesses learn no more than those sent one by one.
//
// Only a keyed hash of who guessed reaches Postgres, never an address.
package attempts

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"math"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"hoplog/internal/fault"
	"hoplog/internal/platform/fair"
	"hoplog/internal/platform/password"
	"hoplog/internal/platform/postgres"
)

const (
	// How many guesses one Limiter has in progress: in all, and for one subject. Guesses that wait here cost no hash
	// once a limit is used up, and no connection to Postgres meanwhile.
	maxAtOnce     = 8
	maxPerSubject = 2

	queryTimeout = 5 * time.Second
)

// Limit allows Max wrong guesses within Window of the first one.
type Limit struct {
	Subject string // what is counted, such as "sign-in from " + Source(addr)
	Max     int
	Window  time.Duration
}

// Source names an address for a Subject. One IPv6 customer has a whole /64, which therefore counts as one address.
func Source(addr netip.Addr) string {
	if addr = addr.Unmap(); addr.Is6() {
		return netip.PrefixFrom(addr, 64).Masked().String()
	}
	return addr.String()
}

// Limiter counts wrong guesses. It is safe for concurrent use.
type Limiter struct {
	pool   *pgxpool.Pool
	turns  *fair.Semaphore[string]
	secret atomic.Pointer[[]byte]
}

// New returns a Limiter. It makes no query until it is used.
func New(pool *pgxpool.Pool) *Limiter {
	return &Limiter{pool: pool, turns: fair.New[string](maxAtOnce, maxPerSubject)}
}

// Try returns the result of check, or an error of kind fault.TooMany if a limit is used up. Only a check that answers
// false counts against the limits. Waiting guesses take turns by the subject of the first limit.
func (l *Limiter) Try(ctx context.Context, check func() (bool, error), first Limit, others ...Limit) (bool, error) {
	release, err := l.turns.Acquire(ctx, first.Subject)
	if err != nil {
		return false, password.ErrBusy
	}
	defer release()
	c, err := l.admit(ctx, append([]Limit{first}, others...))
	if err != nil {
		return false, err
	}
	right, err := check()
	if err == nil {
		err = l.settle(ctx, c, right)
	}
	return right && err == nil, err
}

// counters are the limits of one guess, as columns for Postgres.
type counters struct {
	keys    [][]byte
	maxima  []int
	windows []time.Duration
}

// admit refuses a guess whose limits are used up already, which spares the work of checking it.
func (l *Limiter) admit(ctx context.Context, limits []Limit) (c counters, err error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	for _, limit := range limits {
		key, err := l.key(ctx, limit.Subject)
		if err != nil {
			return c, err
		}
		c.keys, c.maxima, c.windows = append(c.keys, key), append(c.maxima, limit.Max), append(c.windows, limit.Window)
	}
	return c, refusal(l.pool.QueryRow(ctx, `
		SELECT max(resets_at - now()) FROM attempts JOIN unnest($1::bytea[], $2::int[]) AS limits (key, max) USING (key)
		WHERE resets_at > now() AND count >= max`, c.keys, c.maxima))
}

// settle counts a wrong guess, and fails if a limit has been used up since the guess was admitted. A right guess is
// counted too and then rolled back: it has to queue for the same row locks, or it could overtake the wrong ones.
func (l *Limiter) settle(ctx context.Context, c counters, right bool) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	tx, err := l.pool.Begin(ctx)
	if err != nil {
		return fmt.Errorf("counting an attempt: %w", err)
	}
	defer func() { _ = tx.Rollback(ctx) }()
	err = refusal(tx.QueryRow(ctx, `
		WITH limits AS (
			SELECT * FROM unnest($1::bytea[], $2::int[], $3::interval[]) AS limits (key, max, span)
		), counted AS (
			INSERT INTO attempts AS a (key, count, resets_at) SELECT key, 1, now() + span FROM limits ORDER BY key
			ON CONFLICT (key) DO UPDATE SET
				count = CASE WHEN a.resets_at <= now() THEN 1 ELSE a.count + 1 END,
				resets_at = CASE WHEN a.resets_at <= now() THEN excluded.resets_at ELSE a.resets_at END
			RETURNING key, count, resets_at
		)
		SELECT max(resets_at - now()) FROM counted JOIN limits USING (key) WHERE count > max`,
		c.keys, c.maxima, c.windows))
	if err != nil || right {
		return err
	}
	// This deletes more ended windows than one guess can add, which keeps the table small without a background job.
	_, err = tx.Exec(ctx, `
		DELETE FROM attempts WHERE key IN (
			SELECT key FROM attempts WHERE resets_at <= now() LIMIT 100 FOR UPDATE SKIP LOCKED)`)
	if err == nil {
		err = tx.Commit(ctx)
	}
	if err != nil {
		return fmt.Errorf("counting an attempt: %w", err)
	}
	return nil
}

// refusal reads how long the limits that are used up will last, which is null if none is.
func refusal(row pgx.Row) error {
	var left *time.Duration
	if err := row.Scan(&left); err != nil {
		return fmt.Errorf("reading the limits on attempts: %w", err)
	}
	if left == nil {
		return nil
	}
	wait := max(*left, time.Second)
	tooMany := fault.New(fault.TooMany, "too many wrong passwords; try again in %.0f min", math.Ceil(wait.Minutes()))
	tooMany.RetryAfter = wait
	return tooMany
}

func (l *Limiter) key(ctx context.Context, subject string) ([]byte, error) {
	secret := l.secret.Load()
	if secret == nil {
		loaded, err := postgres.Secret(ctx, l.pool, "attempts")
		if err != nil {
			return nil, err
		}
		secret = &loaded
		l.secret.Store(secret)
	}
	mac := hmac.New(sha256.New, *secret)
	mac.Write([]byte(subject))
	return mac.Sum(nil)[:16], nil
}
