package ingest

import (
	"context"
	"fmt"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"

	"hoplog/internal/pipeline/enrich"
)

const (
	insertTimeout = time.Minute
	// tokens is how many deduplication tokens a batch may use up in each month; see insertAgain.
	tokens = 10
)

// insertNew inserts a batch that was taken just now.
//
// ClickHouse stores an insert as one part for each month, and a crash can keep some of those and lose others. So each
// month of a batch is inserted, and later looked for, by itself.
func (in *Ingester) insertNew(ctx context.Context, b batch) error {
	for i, m := range b.months() {
		if _, err := in.insert(ctx, b, m, token(b, i, 0)); err != nil {
			return err
		}
	}
	return nil
}

// insertAgain inserts a batch that may have been inserted before, or may be on its way.
//
// The token settles a race between inserts, but it is not enough after a crash of ClickHouse. A power cut can keep the
// rows and lose the token; a kill can keep the token and lose the rows. So it looks for the rows themselves, and tries
// one token after another until they are there. If they never are, it fails, and the batch stays in Postgres.
func (in *Ingester) insertAgain(ctx context.Context, b batch) error {
	for i, m := range b.months() {
		for attempt := 0; ; attempt++ {
			stored, err := in.isStored(ctx, b.id, m)
			if err != nil {
				return err
			}
			if stored {
				break
			}
			if attempt == tokens {
				return fmt.Errorf("ClickHouse acknowledged batch %d %d times and shows none of its rows: "+
					"remove any TTL or row policy from the table clicks", b.id, tokens)
			}
			if sent, err := in.insert(ctx, b, m, token(b, i, attempt)); err != nil || !sent {
				return err
			}
		}
	}
	return nil
}

// token is the same in every aggregator. For a batch within one month it is also that of the first release, whose
// aggregators may be running during an upgrade.
func token(b batch, month, attempt int) string {
	return fmt.Sprintf("%d/%d", b.id, month*tokens+attempt)
}

// isStored needs to find only one row. A part is stored whole or not at all, so any that are missing were erased.
func (in *Ingester) isStored(ctx context.Context, id int64, m month) (stored bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, insertTimeout)
	defer cancel()
	err = in.house.QueryRow(ctx, `
		SELECT count() > 0 FROM clicks
		WHERE batch = ? AND toUnixTimestamp64Milli(time) >= ? AND toUnixTimestamp64Milli(time) < ?
		SETTINGS select_sequential_consistency = 1`, id, m.start, m.end).Scan(&stored)
	return stored, err
}

// insert sends a batch's clicks of one month, unless another aggregator has finished the batch.
//
// It is safe in a process that may be frozen at any point, for any time. It opens the insert first, and then checks
// that the batch is still unfinished. Frozen before the check, it learns that it is too late. Frozen after it, it finds
// that ClickHouse has hung up, long before the deduplication window has forgotten the token.
func (in *Ingester) insert(ctx context.Context, b batch, m month, token string) (sent bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, insertTimeout)
	defer cancel()
	insert, err := in.house.PrepareBatch(ch.Context(ctx, ch.WithSettings(ch.Settings{
		"insert_deduplicate":         1,
		"insert_deduplication_token": token,
		"receive_timeout":            int(in.patience.Seconds()),
	})), enrich.Insert)
	if err != nil {
		return false, err
	}
	defer func() { _ = insert.Abort() }() // does nothing after Send
	if err := in.enricher.Fill(insert, uint64(b.id), b.chunks, m.holds); err != nil {
		return false, err
	}
	if unfinished, err := in.isUnfinished(ctx, b.id); err != nil || !unfinished {
		return false, err
	}
	return true, insert.Send()
}
