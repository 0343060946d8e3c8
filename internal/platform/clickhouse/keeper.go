package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

const inspectTimeout = 10 * time.Second

// Keeper lets a service use a database only while it is migrated and belongs to the service's installation.
type Keeper struct {
	// DB is the service's pool. Each connection is checked before it is opened, so a server that comes back with other
	// data is never read or written.
	DB *DB

	direct *DB
	pool   *pgxpool.Pool
	log    *slog.Logger
	owner  atomic.Uint32 // 0 until the first migration has succeeded

	damaged          []Part
	up, damagedParts prometheus.Gauge
}

// NewKeeper takes a URL as Open does, and does not connect either.
func NewKeeper(address string, pool *pgxpool.Pool, log *slog.Logger, metrics prometheus.Registerer) (*Keeper, error) {
	direct, err := Open(address)
	if err != nil {
		return nil, err
	}
	gauge := func(name, help string) prometheus.Gauge {
		return promauto.With(metrics).NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
	}
	k := &Keeper{
		direct: direct, pool: pool, log: log,
		up:           gauge("hoplog_clickhouse_up", "1 if ClickHouse answers, is migrated and is this installation's."),
		damagedParts: gauge("hoplog_clickhouse_damaged_parts", "Parts whose rows ClickHouse leaves out as damaged."),
	}
	options := direct.options
	options.DialStrategy = func(ctx context.Context, id int, options *ch.Options, dial ch.Dial) (ch.DialResult, error) {
		if err := k.admit(ctx); err != nil {
			return ch.DialResult{}, err
		}
		return ch.DefaultDialStrategy(ctx, id, options, dial)
	}
	conn, err := ch.Open(&options)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open ClickHouse: %w", err), direct.Close())
	}
	k.DB = &DB{Conn: conn, options: options}
	return k, nil
}

// Close closes the connections.
func (k *Keeper) Close() { _, _ = k.DB.Close(), k.direct.Close() }

func (k *Keeper) admit(ctx context.Context) error {
	owner := k.owner.Load()
	if owner == 0 {
		return errUnclaimed
	}
	ctx, cancel := context.WithTimeout(ctx, inspectTimeout)
	defer cancel()
	return k.direct.isClaimed(ctx, owner)
}

// Inspect migrates the database if that is needed, and reports damage in the log and the metrics. It returns why the
// database cannot be used, or nil. One goroutine calls it again and again.
func (k *Keeper) Inspect(ctx context.Context) error {
	err := k.admit(ctx)
	if errors.Is(err, errUnclaimed) {
		err = k.migrate(ctx)
	}
	if err != nil {
		k.up.Set(0)
		return err
	}
	k.reportDamage(ctx)
	k.up.Set(1)
	return nil
}

func (k *Keeper) migrate(ctx context.Context) error {
	if err := k.direct.Migrate(ctx, k.pool); err != nil {
		return err
	}
	owner, err := k.direct.owner(ctx)
	if err == nil {
		k.owner.Store(owner)
	}
	return err
}

func (k *Keeper) reportDamage(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, inspectTimeout)
	defer cancel()
	damaged, err := k.direct.DamagedParts(ctx)
	if err != nil { // a managed server may keep its list private; the doctor says so
		k.log.Debug("damage in ClickHouse would go unseen", "error", err)
		return
	}
	if len(damaged) > 0 && !slices.Equal(damaged, k.damaged) {
		k.log.Error("ClickHouse has set damaged parts aside, and statistics lack their rows. "+DamageAdvice,
			"parts", fmt.Sprint(damaged))
	}
	k.damaged = damaged
	k.damagedParts.Set(float64(len(damaged)))
}
