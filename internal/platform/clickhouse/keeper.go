package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"hoplog/internal/platform/background"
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

	damage                          string // as it was last logged
	checking                        background.Outage
	up, damagedParts, missingClicks prometheus.Gauge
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
		checking:      background.Outage{Log: log, What: "checking ClickHouse for lost clicks"},
		up:            gauge("hoplog_clickhouse_up", "1 if ClickHouse answers, is migrated and is this installation's."),
		damagedParts:  gauge("hoplog_clickhouse_damaged_parts", "Parts whose rows ClickHouse leaves out as damaged."),
		missingClicks: gauge("hoplog_clickhouse_missing_clicks", "Clicks that ClickHouse has stored and no longer has."),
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
	limited, cancel := context.WithTimeout(ctx, inspectTimeout)
	defer cancel()
	damage, err := k.direct.FindDamage(limited, k.pool)
	if k.checking.Note(ctx, err); err != nil {
		return
	}
	k.damagedParts.Set(float64(len(damage.Parts)))
	k.missingClicks.Set(float64(damage.MissingClicks))
	if text := damage.String(); text != "" && text != k.damage {
		k.log.Error("ClickHouse has lost data. "+DamageAdvice, "loss", text)
	}
	k.damage = damage.String()
}
