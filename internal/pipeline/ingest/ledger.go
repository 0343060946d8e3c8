package ingest

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"hoplog/internal/pipeline/chunk"
)

// take enters the pieces in the ledger, stores what was new in them as a batch, and counts the pieces that held
// anything old.
func (in *Ingester) take(ctx context.Context, pieces []piece) (b batch, repeats int, err error) {
	ctx, cancel := context.WithTimeout(ctx, postgresTimeout)
	defer cancel()
	// The first setting ends the transaction of a frozen aggregator, which would keep the others from its sources.
	begin := pgx.TxOptions{BeginQuery: `BEGIN ISOLATION LEVEL READ COMMITTED;
		SET LOCAL idle_in_transaction_session_timeout = '5s'; SET LOCAL lock_timeout = '10s'`}
	err = pgx.BeginTxFunc(ctx, in.pool, begin, func(tx pgx.Tx) error {
		ledger, err := lockSources(ctx, tx, pieces)
		if err != nil {
			return err
		}
		var records [][]byte
		for _, p := range pieces {
			fresh := ledger[int64(p.Source)].add(int64(p.Start), int64(p.End))
			if slices.Equal(fresh, spans{int64(p.Start), int64(p.End)}) {
				b.chunks, records = append(b.chunks, p.Chunk), append(records, p.record)
				continue
			}
			repeats++
			for span := range slices.Chunk(fresh, 2) {
				if part := p.Slice(uint64(span[0]), uint64(span[1])); len(part.Frames) > 0 {
					b.chunks, records = append(b.chunks, part), append(records, part.Encode())
				}
			}
		}
		if len(records) == 0 {
			return nil
		}
		var writes pgx.Batch
		for source, taken := range ledger {
			writes.Queue(`UPDATE click_sources SET taken = $2 WHERE source = $1`, source, []int64(*taken))
		}
		writes.Queue(`
			WITH next AS (
				UPDATE last_batch SET id = greatest(id + 1, extract(epoch FROM now()) * 1e6), clicks = clicks + $3::int
				RETURNING id)
			INSERT INTO click_batches (id, records, oldest_click, clicks) SELECT id, $1, $2, $3 FROM next RETURNING id`,
			records, b.oldest(), b.clicks()).
			QueryRow(func(row pgx.Row) error { return row.Scan(&b.id) })
		return tx.SendBatch(ctx, &writes).Close()
	})
	return b, repeats, err
}

// lockSources returns the ledger's rows for the pieces, creating and locking them in an order that cannot deadlock.
func lockSources(ctx context.Context, tx pgx.Tx, pieces []piece) (map[int64]*spans, error) {
	ledger := map[int64]*spans{}
	for _, p := range pieces {
		ledger[int64(p.Source)] = nil
	}
	rows, _ := tx.Query(ctx, `
		INSERT INTO click_sources (source) SELECT unnest($1::bigint[])
		ON CONFLICT (source) DO UPDATE SET taken = click_sources.taken RETURNING source, taken`,
		slices.Sorted(maps.Keys(ledger)))
	var source int64
	var taken []int64
	_, err := pgx.ForEachRow(rows, []any{&source, &taken}, func() error {
		ledger[source] = new(spans(slices.Clone(taken)))
		return nil
	})
	return ledger, err
}

// unfinished lists the batches older than age, and any that a clock set back has left in the future.
func (in *Ingester) unfinished(ctx context.Context, age time.Duration) ([]int64, error) {
	ctx, cancel := context.WithTimeout(ctx, postgresTimeout)
	defer cancel()
	rows, _ := in.pool.Query(ctx, `
		SELECT id FROM click_batches WHERE taken_at NOT BETWEEN now() - $1::interval AND now() ORDER BY id`, age)
	return pgx.CollectRows(rows, pgx.RowTo[int64])
}

func (in *Ingester) load(ctx context.Context, id int64) (batch, error) {
	ctx, cancel := context.WithTimeout(ctx, postgresTimeout)
	defer cancel()
	rows, _ := in.pool.Query(ctx, `SELECT unnest(records) FROM click_batches WHERE id = $1`, id)
	chunks, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (chunk.Chunk, error) {
		var record []byte
		if err := row.Scan(&record); err != nil {
			return chunk.Chunk{}, err
		}
		return chunk.Decode(record)
	})
	return batch{id, chunks}, err
}

func (in *Ingester) isUnfinished(ctx context.Context, id int64) (unfinished bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, postgresTimeout)
	defer cancel()
	err = in.pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM click_batches WHERE id = $1)`, id).Scan(&unfinished)
	return unfinished, err
}

// forget deletes a batch, and reports whether no one else had.
func (in *Ingester) forget(ctx context.Context, id int64) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, postgresTimeout)
	defer cancel()
	tag, err := in.pool.Exec(ctx, `DELETE FROM click_batches WHERE id = $1`, id)
	return tag.RowsAffected() > 0, err
}

// setAside keeps the first 64 kB of a record among the latest thousand or so.
func (in *Ingester) setAside(ctx context.Context, record []byte, reason error) error {
	ctx, cancel := context.WithTimeout(ctx, postgresTimeout)
	defer cancel()
	tag, err := in.pool.Exec(ctx, `
		WITH oldest AS (
			DELETE FROM unreadable_records
			WHERE seen_at < (SELECT seen_at FROM unreadable_records ORDER BY seen_at DESC OFFSET 1000 LIMIT 1))
		INSERT INTO unreadable_records (digest, record, reason) VALUES (sha256($1), substr($1, 1, 65536), $2)
		ON CONFLICT (digest) DO NOTHING`, append([]byte{}, record...), reason.Error())
	if err == nil && tag.RowsAffected() > 0 {
		in.unreadable.Inc()
		in.log.Error("set aside a record of clicks without counting it", "reason", reason, "bytes", len(record))
	}
	return err
}
