// Package ingest writes clicks to ClickHouse exactly once, however often and in whatever chunks they arrive.
//
// One Postgres transaction enters new clicks in the ledger and stores them as a batch. From then on the ledger turns
// away every copy, and the batch, which cannot change, is inserted by whoever finds it until it is known to be in
// ClickHouse. Only then is it deleted.
package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/sync/errgroup"

	"hoplog/internal/pipeline/chunk"
	"hoplog/internal/pipeline/enrich"
	"hoplog/internal/platform/clickhouse"
	"hoplog/internal/platform/identity"
)

const (
	// batchSize bounds the decoded bytes of a batch: about 80,000 clicks. Even of the smallest clicks it holds too few
	// for ClickHouse to split them into several blocks.
	batchSize = 16 << 20
	// lanes is how many batches are under way at once: ClickHouse writes one while the next is enriched.
	lanes = 2
	// abandonedAfter is the age at which a batch is finished by whoever comes next. As no new batch starts before that
	// is done, ClickHouse's deduplication window cannot move past an unfinished one.
	abandonedAfter = 5 * time.Second

	postgresTimeout = 15 * time.Second
)

var errForeign = errors.New("its clicks were recorded for another installation, with a different Postgres database")

// Ingester is safe for concurrent use, and any number of them may work on the same databases.
type Ingester struct {
	pool     *pgxpool.Pool
	house    *clickhouse.DB
	enricher *enrich.Enricher
	log      *slog.Logger
	// patience is how long ClickHouse keeps an insert open for a client that has fallen silent.
	patience  time.Duration
	batchSize int

	clicks, repeats, unreadable prometheus.Counter
}

// New returns an Ingester for databases that are migrated by the time of the first Send.
func New(
	pool *pgxpool.Pool, house *clickhouse.DB, enricher *enrich.Enricher, log *slog.Logger, metrics prometheus.Registerer,
) *Ingester {
	counter := func(name, help string) prometheus.Counter {
		return promauto.With(metrics).NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	return &Ingester{
		pool: pool, house: house, enricher: enricher, log: log, patience: 20 * time.Second, batchSize: batchSize,
		clicks:     counter("hoplog_clicks_ingested_total", "Clicks written to ClickHouse."),
		repeats:    counter("hoplog_chunks_repeated_total", "Chunks that arrived again, in whole or part, and were not counted again."),
		unreadable: counter("hoplog_records_set_aside_total", "Unreadable or foreign records; see unreadable_records."),
	}
}

// piece is a chunk together with its encoding.
type piece struct {
	chunk.Chunk
	record []byte
}

// Send returns nil once every click in the records is in ClickHouse. Records that are unreadable, or belong to another
// installation, are set aside.
func (in *Ingester) Send(ctx context.Context, records [][]byte) error {
	batches, failed := errgroup.WithContext(ctx)
	batches.SetLimit(lanes)
	var err error
	for len(records) > 0 && err == nil && failed.Err() == nil {
		var pieces []piece
		if pieces, records, err = in.decode(ctx, records); len(pieces) > 0 {
			batches.Go(func() error { return in.ingest(ctx, pieces) })
		}
	}
	return cmp.Or(batches.Wait(), err, ctx.Err())
}

// FinishAbandoned inserts the batches that another aggregator, or an earlier run, left unfinished.
func (in *Ingester) FinishAbandoned(ctx context.Context) error {
	return in.finishOlder(ctx, abandonedAfter)
}

// decode reads records until they fill a batch.
func (in *Ingester) decode(ctx context.Context, records [][]byte) (pieces []piece, rest [][]byte, err error) {
	reading, cancel := context.WithTimeout(ctx, postgresTimeout)
	defer cancel()
	self, err := identity.Read(reading, in.pool)
	if err != nil {
		return nil, nil, err
	}
	for size := 0; size < in.batchSize && len(records) > 0; records = records[1:] {
		c, err := chunk.Decode(records[0])
		if err == nil && !self.Owns(c.First()) { // a chunk comes from one run of one redirector
			err = errForeign
		}
		if err == nil {
			pieces, size = append(pieces, piece{c, records[0]}), size+len(c.Frames)
		} else if err := in.setAside(ctx, records[0], err); err != nil {
			return nil, nil, fmt.Errorf("set a record aside in Postgres: %w", err)
		}
	}
	return pieces, records, nil
}

func (in *Ingester) ingest(ctx context.Context, pieces []piece) error {
	if err := in.FinishAbandoned(ctx); err != nil {
		return err
	}
	b, repeats, err := in.take(ctx, pieces)
	if err != nil {
		return fmt.Errorf("enter clicks in Postgres's ledger: %w", err)
	}
	if len(b.chunks) > 0 {
		if err := in.finish(ctx, b, in.insertNew); err != nil {
			return err
		}
	}
	if repeats == 0 {
		return nil
	}
	// What the ledger turned away may still be waiting in someone else's batch.
	in.repeats.Add(float64(repeats))
	return in.finishOlder(ctx, 0)
}

func (in *Ingester) finishOlder(ctx context.Context, age time.Duration) error {
	ids, err := in.unfinished(ctx, age)
	if err != nil {
		return fmt.Errorf("look for unfinished batches in Postgres: %w", err)
	}
	for _, id := range ids {
		b, err := in.load(ctx, id)
		if err != nil {
			return fmt.Errorf("load batch %d from Postgres: %w", id, err)
		}
		if len(b.chunks) == 0 { // finished meanwhile
			continue
		}
		if err := in.finish(ctx, b, in.insertAgain); err != nil {
			return err
		}
	}
	return nil
}

func (in *Ingester) finish(ctx context.Context, b batch, insert func(context.Context, batch) error) error {
	if err := insert(ctx, b); err != nil {
		return fmt.Errorf("insert clicks into ClickHouse: %w", err)
	}
	first, err := in.forget(ctx, b.id)
	if err != nil {
		return fmt.Errorf("delete a finished batch from Postgres: %w", err)
	}
	if first {
		in.clicks.Add(float64(b.clicks()))
	}
	return nil
}
