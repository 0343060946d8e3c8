package clickhouse

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5/pgxpool"
)

// A tally compares the rows in ClickHouse with the number of clicks that Postgres has handed to it. This finds rows
// that have gone without a trace, as when a part's folder is deleted or an older copy of the files is put back.
//
// Erasure and retention delete rows too, always through a mutation. After each mutation, the new difference becomes
// the baseline.
type tally struct {
	epoch    string // changes with every mutation, and with the table; empty during a mutation
	baseline int64  // the clicks handed over, less the rows that ClickHouse should have
	missing  int64
}

// MissingClicks returns how many clicks ClickHouse has lost. It saves the tally, from which the next call goes on.
func (db *DB) MissingClicks(ctx context.Context, pool *pgxpool.Pool) (int64, error) {
	var last tally
	var finished int64
	err := pool.QueryRow(ctx, `
		SELECT epoch, baseline, missing, clicks - (SELECT coalesce(sum(clicks), 0) FROM click_batches)
		FROM click_tally, last_batch`).Scan(&last.epoch, &last.baseline, &last.missing, &finished)
	next := last
	if err == nil {
		next, err = db.recount(ctx, pool, last, finished)
	}
	if err == nil && next != last { // another process may have saved a later tally meanwhile
		_, err = pool.Exec(ctx, `
			UPDATE click_tally SET epoch = $1, baseline = $2, missing = $3 WHERE (epoch, baseline, missing) = ($4, $5, $6)`,
			next.epoch, next.baseline, next.missing, last.epoch, last.baseline, last.missing)
	}
	if err != nil {
		return 0, fmt.Errorf("compare the clicks in ClickHouse with the ledger: %w", err)
	}
	return next.missing, nil
}

// recount needs no lock. The finished clicks were read before the rows, and the taken ones are read after them, so a
// batch that is on its way can never look like a loss.
func (db *DB) recount(ctx context.Context, pool *pgxpool.Pool, last tally, finished int64) (tally, error) {
	var rows, taken int64
	before, err := db.epoch(ctx)
	if err != nil {
		return last, err
	}
	if err := db.QueryRow(ctx, `SELECT toInt64(count()) FROM clicks`).Scan(&rows); err != nil {
		return last, err
	}
	if err := pool.QueryRow(ctx, `SELECT clicks FROM last_batch`).Scan(&taken); err != nil {
		return last, err
	}
	switch epoch, err := db.epoch(ctx); {
	case err != nil || epoch == "" || epoch != before:
		return tally{missing: last.missing}, err
	case epoch != last.epoch:
		return tally{epoch, taken - rows - last.missing, last.missing}, nil
	}
	baseline := min(last.baseline, taken-rows)
	return tally{last.epoch, baseline, max(0, finished-baseline-rows)}, nil
}

func (db *DB) epoch(ctx context.Context) (epoch string, err error) {
	err = db.QueryRow(ctx, `
		WITH (SELECT any(uuid) FROM system.tables WHERE database = currentDatabase() AND name = 'clicks') AS id
		SELECT if(countIf(NOT is_done) > 0, '', toString((id, max(block_numbers.number[1]))))
		FROM system.mutations WHERE database = currentDatabase() AND table = 'clicks'`).Scan(&epoch)
	return epoch, err
}

// forgetMissing makes the present number of rows the right one.
func (db *DB) forgetMissing(ctx context.Context, pool *pgxpool.Pool) error {
	if _, err := pool.Exec(ctx, `UPDATE click_tally SET epoch = '', baseline = 0, missing = 0`); err != nil {
		return fmt.Errorf("reset the tally of clicks: %w", err)
	}
	_, err := db.MissingClicks(ctx, pool)
	return err
}
