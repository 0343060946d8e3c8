// Package stats answers questions about clicks, from ClickHouse.
//
// Counts are exact for any period and time zone. Visitors are exact up to 4,096 and within 1% above. Every answer
// says as of when it is complete. Every query is confined to a Scope and has limits on time and memory, and an
// outage of ClickHouse is reported as fault.Unavailable.
package stats

import (
	"context"
	"errors"
	"fmt"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/jackc/pgx/v5/pgxpool"

	"hoplog/internal/fault"
	"hoplog/internal/link"
	"hoplog/internal/platform/clickhouse"
	"hoplog/internal/platform/fair"
	"hoplog/internal/platform/feed"
	"hoplog/internal/platform/watermark"
)

const (
	queryTime   = 20 * time.Second
	queryMemory = 1 << 30
	// Further queries wait their turn, and further exports and followers are refused. The remaining connections are the
	// ingest's. A workspace's members and the readers of its shares are two tenants, who must not be able to take all
	// the queries between them.
	maxQueries, tenantQueries     = 8, 3
	maxExports, tenantExports     = 8, 2
	maxFollowers, tenantFollowers = 200, 50
	// How long a query by tag or domain waits for the latest edits of links to reach ClickHouse.
	linksPatience = 2 * time.Second
)

// Service answers queries. It is safe for concurrent use.
type Service struct {
	pool          *pgxpool.Pool
	db            *clickhouse.DB
	site          link.Site
	queries       *fair.Semaphore[fair.Tenant]
	exportSlots   *fair.Semaphore[fair.Tenant]
	followerSlots *fair.Semaphore[fair.Tenant]
}

// New returns a Service.
func New(pool *pgxpool.Pool, db *clickhouse.DB, site link.Site) *Service {
	return &Service{
		pool: pool, db: db, site: site,
		queries:       fair.New[fair.Tenant](maxQueries, tenantQueries),
		exportSlots:   fair.New[fair.Tenant](maxExports, tenantExports),
		followerSlots: fair.New[fair.Tenant](maxFollowers, tenantFollowers),
	}
}

// Coverage says which clicks an answer is about.
type Coverage struct {
	Period
	AsOf time.Time `json:"as_of" doc:"Every click before this instant is counted. Later ones may be."`
}

// prepare settles the query's period. It reads the watermark first, so that the answer is at least that fresh.
func (s *Service) prepare(ctx context.Context, q *Query, readsLinks bool) (Coverage, error) {
	asOf, err := watermark.Read(ctx, s.pool)
	if err != nil {
		return Coverage{}, err
	}
	if readsLinks || q.readsLinks() {
		if err := s.awaitLinks(ctx); err != nil {
			return Coverage{}, err
		}
	}
	if q.Period.sinceFirst {
		first := q.Period.To.Add(-time.Millisecond)
		var st statement
		sql := "SELECT quarter FROM " + st.over(*q, byQuarter, "quarter", "quarter") + " ORDER BY quarter LIMIT 1"
		if err := s.each(ctx, sql, st.args, func(row driver.Rows) error { return row.Scan(&first) }); err != nil {
			return Coverage{}, err
		}
		q.Period = Period{From: storable(addDays(first.In(q.Period.To.Location()), 0)), To: q.Period.To}
	}
	return Coverage{q.Period, asOf.UTC()}, nil
}

// awaitLinks lets a caller who has just tagged a link see it under that tag. If no aggregator runs, the links are
// as old as the clicks, which as_of tells.
func (s *Service) awaitLinks(ctx context.Context) error {
	head, err := feed.Head(ctx, s.pool)
	if err != nil {
		return err
	}
	for deadline := time.Now().Add(linksPatience); ; time.Sleep(50 * time.Millisecond) {
		var seq int64
		err := s.each(ctx, `SELECT argMax(seq, version) FROM links_position`, nil, func(row driver.Rows) error { return row.Scan(&seq) })
		if err != nil || seq >= head.Seq || time.Now().After(deadline) {
			return err
		}
	}
}

// admitTenant takes one of the slots for long answers. It first checks that clicks can be read, so that a caller learns
// of an outage before it has begun to answer.
func (s *Service) admitTenant(ctx context.Context, slots *fair.Semaphore[fair.Tenant], what string) (func(), error) {
	if err := s.each(ctx, `SELECT 1 FROM clicks LIMIT 0`, nil, nil); err != nil {
		return nil, err
	}
	return fair.Admit(ctx, slots, what)
}

// each runs a query within the usual limits and calls scan for every row.
func (s *Service) each(ctx context.Context, sql string, args []any, scan func(driver.Rows) error) error {
	ctx, cancel := context.WithTimeout(ctx, queryTime)
	defer cancel()
	release, err := s.queries.Acquire(ctx, fair.TenantOf(ctx))
	if err != nil {
		return explain(err)
	}
	defer release()
	return s.run(ctx, sql, args, scan)
}

// run has no limit on time but ctx's deadline, which the driver passes on to the server.
func (s *Service) run(ctx context.Context, sql string, args []any, scan func(driver.Rows) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	rows, err := s.db.Query(ch.Context(ctx, ch.WithSettings(ch.Settings{
		"max_memory_usage":                   queryMemory,
		"max_bytes_before_external_group_by": queryMemory / 2,
		"max_bytes_before_external_sort":     queryMemory / 4,
		"max_query_size":                     4 << 20,
	})), sql, args...)
	if err != nil {
		return explain(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			cancel() // or Close would read the remaining rows
			return err
		}
	}
	return explain(rows.Err())
}

// explain turns a failure of ClickHouse into what the user can do about it. Only the log names the engine.
func explain(err error) error {
	const (
		unknownTable, unknownDatabase, timeout, tooManyQueries = 60, 81, 159, 202
		network, aborted, memory, cancelled, login             = 210, 236, 241, 394, 516
	)
	if err == nil {
		return nil
	}
	message := "statistics are unavailable right now; clicks are still being recorded"
	switch code := clickhouse.Code(err); code {
	case 0, unknownTable, unknownDatabase, tooManyQueries, network, aborted, cancelled, login, timeout:
		if code == timeout || errors.Is(err, context.DeadlineExceeded) {
			message = "the statistics took too long; try again, or choose a shorter period"
		}
	case memory:
		message = "these statistics need too much memory; choose a shorter period, or leave out visitors"
	default:
		return fmt.Errorf("querying ClickHouse: %w", err)
	}
	return &fault.Error{Kind: fault.Unavailable, Message: message, RetryAfter: 5 * time.Second, Cause: err}
}
