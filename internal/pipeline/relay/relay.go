// Package relay hands the journal's clicks on, at least once: it trims only what a sink has acknowledged.
package relay

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"hoplog/internal/pipeline/journal"
	"hoplog/internal/platform/background"
	"hoplog/internal/platform/watermark"
)

const (
	// interval trades the delay of a click against the fixed cost of an insert.
	interval  = 500 * time.Millisecond
	batchSize = 16 << 20
	// drainTime bounds a stop. What is left stays in the journal for the next start.
	drainTime = 5 * time.Second
)

// Sink takes encoded chunks, and returns nil only when all are stored durably. It may be given the same clicks again.
type Sink interface {
	Send(ctx context.Context, records [][]byte) error
}

// SinkFunc is a function that serves as a Sink.
type SinkFunc func(ctx context.Context, records [][]byte) error

// Send calls the function.
func (f SinkFunc) Send(ctx context.Context, records [][]byte) error { return f(ctx, records) }

// Relay connects one journal to one sink.
type Relay struct {
	journal *journal.Journal
	sink    Sink
	pool    *pgxpool.Pool
	log     *slog.Logger
	failing bool
}

// New returns a relay that reports its progress to the watermark in Postgres, but does not depend on it.
func New(j *journal.Journal, sink Sink, pool *pgxpool.Pool, log *slog.Logger) *Relay {
	return &Relay{journal: j, sink: sink, pool: pool, log: log}
}

// Run works until ctx ends, and then drains the journal. End ctx after the last Append.
func (r *Relay) Run(ctx context.Context) error {
	work, cancel := background.Outlast(ctx, drainTime)
	defer cancel()
	var reports sync.WaitGroup
	reports.Go(func() { r.report(ctx, work) })

	outage := background.Outage{Log: r.log, What: "handing on clicks from the journal"}
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		outage.Note(ctx, r.drain(work))
		select {
		case <-ctx.Done():
		case <-ticker.C:
		}
	}
	err := r.drain(work)
	reports.Wait()
	if err != nil {
		r.log.Warn("clicks stay in the journal until the next start: keep its folder", "error", err)
		return nil
	}
	source, _ := r.journal.Sources()
	_ = watermark.Leave(work, r.pool, source) // a row that stays behind expires
	return nil
}

func (r *Relay) drain(ctx context.Context) error {
	for {
		size := batchSize
		if r.failing { // one chunk is enough to find out whether the sink is back
			size = 1
		}
		batch, err := r.journal.Read(size)
		if err != nil {
			return err
		}
		if len(batch.Records) > 0 {
			err := r.sink.Send(ctx, batch.Records)
			if r.failing = err != nil; r.failing {
				return err
			}
		}
		if err := r.journal.Trim(batch); err != nil || !batch.More {
			return err
		}
	}
}

// report runs apart from sending, so that a redirector whose sink hangs is still known to be alive. Its statements are
// not cut short by ctx: one could otherwise land after Leave.
func (r *Relay) report(ctx, work context.Context) {
	outage := background.Outage{Log: r.log, What: "reporting the journal's progress"}
	source, earlier := r.journal.Sources()
	for {
		oldest, err := r.journal.Oldest()
		if err == nil {
			err = watermark.Report(work, r.pool, source, earlier, oldest)
		}
		outage.Note(ctx, err)
		if !background.Sleep(ctx, watermark.Interval) {
			return
		}
	}
}
