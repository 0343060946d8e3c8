package redirect

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/time/rate"

	"hoplog/internal/platform/feed"
	"hoplog/internal/platform/postgres"
)

const (
	loadWorkers    = 2
	maxLoad        = 500 // keys in one query
	primaryTimeout = 2 * time.Second
	replicaTimeout = 500 * time.Millisecond
	replicaRest    = 2 * time.Second // after a failure
)

// loader reads links that are not cached. The keys that are waiting at one moment share a query.
type loader struct {
	primary  *pgxpool.Pool // its own, so that caps and passwords cannot take the connections that it needs
	replicas []*replica
	position *atomic.Pointer[feed.Position]
	metrics  *metrics
	requests chan *request
	log      *slog.Logger
	logLimit *rate.Limiter // during an upgrade, any number of links may be unreadable
}

type replica struct {
	pool    *pgxpool.Pool
	resting atomic.Bool
}

type request struct {
	key     string
	targets []*Target
	err     error
	done    sync.WaitGroup
}

func newLoader(config Config, position *atomic.Pointer[feed.Position], m *metrics) (*loader, error) {
	primary, err := separatePool(config.Primary, loadWorkers+largeLoads+1) // the last is for warming
	if err != nil {
		return nil, err
	}
	l := &loader{
		primary: primary, position: position, metrics: m, requests: make(chan *request, 8*maxLoad),
		log: config.Log, logLimit: rate.NewLimiter(1, 20),
	}
	for _, pool := range config.Replicas {
		l.replicas = append(l.replicas, &replica{pool: pool})
	}
	return l, nil
}

// load is refused at once when more is waiting than Postgres will answer in time.
func (l *loader) load(_ context.Context, key string) ([]*Target, error) {
	r := &request{key: key}
	r.done.Add(1)
	select {
	case l.requests <- r:
		r.done.Wait()
		return r.targets, r.err
	default:
		return nil, context.DeadlineExceeded
	}
}

func (l *loader) run(ctx context.Context) {
	var workers sync.WaitGroup
	for range loadWorkers {
		workers.Go(func() {
			for {
				select {
				case <-ctx.Done():
					return
				case first := <-l.requests:
					l.answer(ctx, first)
				}
			}
		})
	}
	workers.Wait()
}

func (l *loader) answer(ctx context.Context, first *request) {
	group, keys := []*request{first}, []string{first.key}
	for waiting := true; waiting && len(group) < maxLoad; {
		select {
		case r := <-l.requests:
			group, keys = append(group, r), append(keys, r.key)
		default:
			waiting = false
		}
	}
	found, err := l.fetch(ctx, lookup{keys: keys})
	for _, r := range group {
		r.targets, r.err = found[r.key], err
		r.done.Done()
	}
}

// fetch asks a replica, whose answer counts only if it has every change that this redirector has seen; then the primary.
func (l *loader) fetch(ctx context.Context, what lookup) (map[string][]*Target, error) {
	for i, first := 0, rand.IntN(max(len(l.replicas), 1)); i < len(l.replicas); i++ {
		replica := l.replicas[(first+i)%len(l.replicas)]
		if replica.resting.Load() {
			continue
		}
		var current bool
		batch := &pgx.Batch{}
		postgres.ByIndex(batch)
		feed.Reached(batch, *l.position.Load(), &current)
		found, err := l.query(ctx, replica.pool, batch, what, replicaTimeout)
		switch {
		case err != nil:
			l.metrics.replicaFailed.Inc()
			replica.resting.Store(true)
			time.AfterFunc(replicaRest, func() { replica.resting.Store(false) })
		case !current:
			l.metrics.replicaBehind.Inc()
		default:
			l.metrics.replicaAnswered.Inc()
			return found, nil
		}
	}
	batch := &pgx.Batch{}
	postgres.ByIndex(batch)
	found, err := l.query(ctx, l.primary, batch, what, primaryTimeout)
	if err != nil {
		l.metrics.primaryFailed.Inc()
		l.primary.Reset() // after a restart of Postgres, every other connection would fail a visit too
		return nil, err
	}
	l.metrics.primaryAnswered.Inc()
	return found, nil
}
