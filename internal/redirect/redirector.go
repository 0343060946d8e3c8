// Package redirect answers visits. It serves from memory only while its lease on the change feed makes that safe, never
// says "not found" for a code that it could not check, and records each click before it gives the destination.
//
// A visit to a cached link without options makes no query and no allocation, and takes no lock here.
package redirect

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/maypok86/otter/v2"
	"github.com/prometheus/client_golang/prometheus"

	"hoplog/internal/click"
	"hoplog/internal/link"
	"hoplog/internal/platform/attempts"
	"hoplog/internal/platform/fair"
	"hoplog/internal/platform/geo"
	"hoplog/internal/platform/password"
	"hoplog/internal/platform/postgres"
)

// Recorder keeps a click from the moment that Append returns. It copies what it keeps.
type Recorder interface {
	Append(event *click.Event)
}

// Config is what a Redirector needs.
type Config struct {
	Primary    *pgxpool.Pool
	Replicas   []*pgxpool.Pool
	Site       link.Site
	Main       link.Domain // where the main host sends visits that reach no link
	CacheBytes uint64
	Clicks     Recorder
	Places     *geo.DB
	Passwords  *password.Hasher
	Log        *slog.Logger
	Metrics    prometheus.Registerer
}

// Redirector is safe for concurrent use while Run runs.
type Redirector struct {
	Config
	visitorKey [2]uint64
	signer     *click.Signer
	agents     *click.Agents
	attempts   *attempts.Limiter
	metrics    *metrics

	passwordChecks, capQueries, largeLoads queue
	posters                                *fair.Semaphore[string] // of passwords, by address

	lease   *lease
	loader  *loader
	view    atomic.Pointer[view] // nil until the feed has been read once
	hosts   atomic.Pointer[hosts]
	rebuild postgres.Wake
	ready   atomic.Bool
}

// New returns a Redirector on a migrated database.
func New(ctx context.Context, config Config) (*Redirector, error) {
	visitorKey, err := postgres.Secret(ctx, config.Primary, "visitor")
	if err != nil {
		return nil, err
	}
	idKey, err := postgres.Secret(ctx, config.Primary, click.IDSecret)
	if err != nil {
		return nil, err
	}
	r := &Redirector{
		Config: config, visitorKey: sipKey(visitorKey),
		signer: click.NewSigner(idKey), agents: click.NewAgents(), attempts: attempts.New(config.Primary),
		passwordChecks: newQueue(passwordChecks, passwordsQueued),
		capQueries:     newQueue(capQueries, capQueriesQueued),
		largeLoads:     newQueue(largeLoads, largeLoadsWaiting),
		posters:        fair.New[string](math.MaxInt, passwordsPerAddress),
		rebuild:        postgres.NewWake(),
	}
	if r.lease, err = newLease(config.Primary, config.Log); err != nil {
		return nil, err
	}
	r.metrics = newMetrics(r)
	if r.loader, err = newLoader(config, &r.lease.position, r.metrics); err != nil {
		return nil, err
	}
	return r, nil
}

// separatePool returns a new pool of a given size on the server of another.
func separatePool(like *pgxpool.Pool, size int32) (*pgxpool.Pool, error) {
	config := like.Config()
	config.MinConns, config.MaxConns = 0, size
	return pgxpool.NewWithConfig(context.Background(), config)
}

// Run follows the change feed until ctx ends, which must not be before the last visit has been answered.
func (r *Redirector) Run(ctx context.Context) error {
	defer r.loader.primary.Close()
	var workers sync.WaitGroup
	workers.Go(func() { r.loader.run(ctx) })
	workers.Go(func() { r.keepFilter(ctx) })
	r.lease.run(ctx, r.catchUp)
	workers.Wait()
	return nil
}

// Ready returns nil once the filter has been built and the cache warmed. It stays so through an outage of Postgres,
// since cached links are still served.
func (r *Redirector) Ready() error {
	if !r.ready.Load() {
		return errors.New("starting: reading the links")
	}
	return nil
}

// targets asks the cache before the filter, which spares a hit the filter's lock.
func (r *Redirector) targets(v *view, key []byte, code string) ([]*Target, error) {
	borrowed := unsafe.String(unsafe.SliceData(key), len(key))
	if targets, ok := v.cache.GetIfPresent(borrowed); ok {
		r.metrics.cacheHits.Inc()
		return targets, nil
	}
	if !v.filter.mayHave(key) || !link.Plausible(code) {
		r.metrics.filtered.Inc()
		return nil, nil
	}
	r.metrics.cacheMisses.Inc()
	return v.cache.Get(context.Background(), strings.Clone(borrowed), otter.LoaderFunc[string, []*Target](r.loader.load))
}
