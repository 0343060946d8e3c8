// Package watermark keeps the time before which every click is in ClickHouse.
//
// Each redirector reports the time before which its journal is empty. An aggregator takes the earliest of these, then
// notes where the queue ends, and publishes the time once the queue has been ingested that far.
package watermark

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"hoplog/internal/platform/background"
)

const (
	// Interval is how often journals report and the watermark moves.
	Interval = time.Second
	// Slack covers the moment between a click getting its time and reaching the journal.
	Slack = time.Second

	// deadAfter is the silence after which a redirector no longer holds the watermark back.
	deadAfter = 30 * time.Second
	// fairHearing is the time that redirectors get to report again after Postgres was out of reach.
	fairHearing = 10 * time.Second
	timeout     = 5 * time.Second

	// unsynced spares a statement its disk flush. Losing the write leaves an earlier time, which is still true.
	unsynced = `set_config('synchronous_commit', 'off', true)`
)

// Read returns the watermark. Call it before the query that it is to describe.
func Read(ctx context.Context, pool *pgxpool.Pool) (time.Time, error) {
	var asOf time.Time
	// A redirector that was given up for dead takes the watermark back as soon as it reports. An unfinished batch holds
	// it back too, since the journal that its clicks came from may be gone.
	err := pool.QueryRow(ctx, `
		SELECT least(as_of, (SELECT min(sent_until) FROM journals), (SELECT min(oldest_click) FROM click_batches))
		FROM watermark`).Scan(&asOf)
	if err != nil {
		return time.Time{}, fmt.Errorf("read the watermark: %w", err)
	}
	return asOf.UTC(), nil
}

// Settled returns a batch id up to which ClickHouse has every batch in full, and will get no other.
func Settled(ctx context.Context, pool *pgxpool.Pool) (uint64, error) {
	var id uint64
	if err := pool.QueryRow(ctx, `SELECT least(id, (SELECT min(id) - 1 FROM click_batches)) FROM last_batch`).Scan(&id); err != nil {
		return 0, fmt.Errorf("read the last settled batch: %w", err)
	}
	return id, nil
}

// Report says that a source has handed on its clicks from before oldest, and those of the sources it replaces.
func Report(ctx context.Context, pool *pgxpool.Pool, source uint64, replaces []uint64, oldest time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	replaced := make([]int64, len(replaces))
	for i, s := range replaces {
		replaced[i] = int64(s)
	}
	_, err := pool.Exec(ctx, `
		WITH replaced AS (DELETE FROM journals WHERE source = ANY ($2))
		INSERT INTO journals (source, sent_until, seen_at) SELECT $1, $3, now() FROM `+unsynced+`
		ON CONFLICT (source) DO UPDATE SET sent_until = excluded.sent_until, seen_at = excluded.seen_at`,
		int64(source), replaced, oldest.Add(-Slack))
	return err
}

// Leave says that a source has handed on all its clicks, and will have no more.
func Leave(ctx context.Context, pool *pgxpool.Pool, source uint64) error {
	_, err := pool.Exec(ctx, `DELETE FROM journals WHERE source = $1`, int64(source))
	return err
}

// Queue is what lies between the journals and ClickHouse.
type Queue interface {
	// Ends returns where each of the queue's partitions ends.
	Ends(ctx context.Context) (map[int]int64, error)
	// Passed reports whether everything before those ends is in ClickHouse.
	Passed(ctx context.Context, ends map[int]int64) (bool, error)
}

// Keeper moves the watermark. Any number may run at once.
type Keeper struct {
	pool  *pgxpool.Pool
	queue Queue
	log   *slog.Logger

	listening time.Time // since when Postgres has answered without a break
	heard     time.Time
	waiting   *sample
}

type sample struct {
	asOf, at time.Time
	ends     map[int]int64
}

// NewKeeper takes a nil queue if journals hand their clicks straight to ingest.
func NewKeeper(pool *pgxpool.Pool, queue Queue, log *slog.Logger) *Keeper {
	return &Keeper{pool: pool, queue: queue, log: log}
}

// Run works until ctx ends.
func (k *Keeper) Run(ctx context.Context) error {
	outage := background.Outage{Log: k.log, What: "moving the statistics' as_of"}
	for {
		outage.Note(ctx, k.step(ctx))
		if !background.Sleep(ctx, Interval) {
			return nil
		}
	}
}

func (k *Keeper) step(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	next, err := k.sample(ctx)
	if err != nil {
		return err
	}
	if k.queue == nil {
		return k.publish(ctx, next)
	}
	if next.ends, err = k.queue.Ends(ctx); err != nil {
		return err
	}
	for _, s := range []*sample{next, k.waiting} {
		if s == nil {
			k.waiting = next
			break
		}
		passed, err := k.queue.Passed(ctx, s.ends)
		if err != nil {
			return err
		}
		if passed {
			k.waiting = next
			return k.publish(ctx, s)
		}
	}
	return nil
}

func (k *Keeper) sample(ctx context.Context) (*sample, error) {
	if time.Since(k.heard) > timeout {
		k.listening = time.Now()
	}
	var s sample
	// A redirector that is only just starting has no row yet, hence the margin.
	err := k.pool.QueryRow(ctx, `
		WITH dead AS (DELETE FROM journals WHERE $1 AND seen_at < now() - $2::interval)
		SELECT least(now() - $3::interval, min(sent_until)), now() FROM journals`,
		time.Since(k.listening) > fairHearing, deadAfter, Slack).Scan(&s.asOf, &s.at)
	if err != nil {
		return nil, err
	}
	k.heard = time.Now()
	return &s, nil
}

func (k *Keeper) publish(ctx context.Context, s *sample) error {
	// The second condition lets the watermark move again after the server's clock was set back.
	_, err := k.pool.Exec(ctx, `
		UPDATE watermark SET as_of = $1, sampled_at = $2 FROM `+unsynced+`
		WHERE sampled_at < $2 OR sampled_at > now()`, s.asOf, s.at)
	return err
}
