package redirect

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"hoplog/internal/platform/feed"
	"hoplog/internal/platform/postgres"
)

const (
	renewEvery  = feed.Term / 4
	feedTimeout = time.Second           // for one query
	retryPause  = 10 * time.Millisecond // between readings that fail

	// How long a visit waits for a reading of the feed once the lease has lapsed: while Postgres seems well, and while it
	// refuses connections. While it is silent, visits do not wait at all.
	patienceHealthy = 2 * time.Second
	patienceRefused = 150 * time.Millisecond
)

// lease knows for which visits the view is current. Its times are on the monotonic clock, since start.
type lease struct {
	pool  *pgxpool.Pool // its own, so that look-ups cannot starve it
	held  *feed.Lease
	log   *slog.Logger
	start time.Time
	wake  postgres.Wake

	position atomic.Pointer[feed.Position]
	renewed  atomic.Int64 // when the last renewal that succeeded began
	until    atomic.Int64 // the view has every write that was answered before this
	failed   atomic.Int64 // when the last reading that found Postgres unreachable began
	patience atomic.Int64
	reading  atomic.Pointer[chan struct{}] // closed when the reading in progress ends
}

func newLease(primary *pgxpool.Pool, log *slog.Logger) (*lease, error) {
	pool, err := separatePool(primary, 4)
	if err != nil {
		return nil, err
	}
	l := &lease{pool: pool, held: feed.NewLease(pool), log: log, start: time.Now(), wake: postgres.NewWake()}
	l.position.Store(&feed.Position{})
	l.renewed.Store(-int64(feed.Term))
	l.patience.Store(int64(patienceHealthy))
	l.reading.Store(new(make(chan struct{})))
	return l, nil
}

func (l *lease) clock(t time.Time) int64 { return int64(t.Sub(l.start)) }

// covers reports whether the view has every write that was answered before a visit arrived.
func (l *lease) covers(arrival time.Time) bool { return l.clock(arrival) < l.until.Load() }

// await is for a visit that the lease does not cover. It waits for a reading of the feed, which all such visits share,
// and returns false if Postgres does not answer.
func (l *lease) await(arrival time.Time) bool {
	deadline := time.NewTimer(time.Duration(l.patience.Load()))
	defer deadline.Stop()
	for {
		reading := *l.reading.Load()
		if covered := l.covers(arrival); covered || l.patience.Load() == 0 || l.clock(arrival) < l.failed.Load() {
			return covered
		}
		l.wake.Send()
		select {
		case <-reading:
		case <-deadline.C:
			return l.covers(arrival)
		}
	}
}

// run keeps the lease, and calls catchUp whenever the feed may have moved, until ctx ends.
func (l *lease) run(ctx context.Context, catchUp func(context.Context) error) {
	defer l.pool.Close()
	var helpers sync.WaitGroup
	helpers.Go(func() { postgres.Listen(ctx, l.pool, feed.Channel, l.wake) })
	helpers.Go(func() { l.renew(ctx) })
	for failures := 0; ctx.Err() == nil; {
		select {
		case <-ctx.Done():
		case <-l.wake:
			failures = l.read(ctx, catchUp, failures)
		}
	}
	helpers.Wait()
	l.until.Store(0)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), feedTimeout)
	defer cancel()
	_ = l.held.Release(ctx) // otherwise it runs out
}

// renew does not report failures: the reading that follows each attempt does.
func (l *lease) renew(ctx context.Context) {
	for tick := time.Tick(renewEvery); ; {
		began := l.clock(time.Now())
		attempt, cancel := context.WithTimeout(ctx, feedTimeout)
		if l.held.Renew(attempt) == nil {
			l.renewed.Store(began)
		}
		cancel()
		l.wake.Send()
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
	}
}

// read catches up once, and returns how many readings in a row have failed.
func (l *lease) read(ctx context.Context, catchUp func(context.Context) error, failures int) int {
	renewed, began := l.renewed.Load(), l.clock(time.Now())
	err := catchUp(ctx)
	switch {
	case err == nil:
		// Even with no lease, a reading has every write that was answered before it began.
		l.until.Store(max(began, renewed+int64(feed.Term)))
		l.patience.Store(int64(patienceHealthy))
	case failures == 0:
		// One failure proves nothing: the connections may be stale, or this process may have been frozen.
		l.pool.Reset()
		l.wake.Send()
	case errors.Is(err, context.DeadlineExceeded):
		l.failed.Store(began)
		l.patience.Store(0)
	default:
		l.failed.Store(began)
		l.patience.Store(int64(patienceRefused))
	}
	close(*l.reading.Swap(new(make(chan struct{}))))

	if err != nil {
		if failures == 1 && ctx.Err() == nil {
			l.log.Error("Postgres does not answer: serving cached links only", "error", err)
		}
		time.Sleep(retryPause)
		return failures + 1
	}
	if failures > 1 {
		l.log.Info("Postgres answers again")
	}
	ctx, cancel := context.WithTimeout(ctx, feedTimeout)
	defer cancel()
	_ = l.held.Ack(ctx, *l.position.Load()) // the next reading tries again
	return 0
}
