// Package mirror copies links and conversions from Postgres into ClickHouse, where statistics and BI tools combine
// them with clicks. Copying a row twice is harmless, so any number of aggregators may run it, and any may be killed.
package mirror

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"hoplog/internal/platform/clickhouse"
	"hoplog/internal/platform/feed"
)

const (
	// A row's version is the number of the reload, then the feed position that was current when the row was read.
	// A slow copier therefore never overwrites a newer row, and a reload after a restore overwrites them all.
	seqBits = 44

	linksPerInsert = 50_000
	idsPerQuery    = 10_000 // fits ClickHouse's limit on the length of a query
	// ClickHouse may be restored or emptied while the feed rests, so the position is checked this often regardless.
	recheckAfter = 30 * time.Second
)

// Links keeps the links table in ClickHouse current. It is for one goroutine.
type Links struct {
	pool *pgxpool.Pool
	db   *clickhouse.DB

	reached   feed.Position
	checkedAt time.Time
}

// NewLinks returns a Links.
func NewLinks(pool *pgxpool.Pool, db *clickhouse.DB) *Links { return &Links{pool: pool, db: db} }

// Sync copies every change that was committed before the call.
func (m *Links) Sync(ctx context.Context) error {
	head, err := feed.Head(ctx, m.pool)
	if err != nil || (head == m.reached && time.Since(m.checkedAt) < recheckAfter) {
		return err
	}
	var version uint64
	var at feed.Position
	err = m.db.QueryRow(ctx, `SELECT version, seq, stamp FROM links_position ORDER BY version DESC LIMIT 1`).
		Scan(&version, &at.Seq, &at.Stamp)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return fmt.Errorf("reading how far links are copied: %w", err)
	}
	for base := version >> seqBits << seqBits; at != head; {
		next, err := m.follow(ctx, base, at)
		if errors.Is(err, feed.ErrLost) {
			base += 1 << seqBits
			next, err = head, m.reload(ctx, base)
		}
		if err == nil && next != at {
			err = m.db.Exec(ctx, `INSERT INTO links_position SELECT ?, ?, ?`, base+uint64(next.Seq), next.Seq, next.Stamp)
		}
		if err != nil {
			return fmt.Errorf("copying links to ClickHouse: %w", err)
		}
		if next == at || next.Seq >= head.Seq {
			head = next
		}
		at = next
	}
	m.reached, m.checkedAt = at, time.Now()
	return nil
}

// ReloadLinks makes an aggregator copy all links again, by recording a position that no change feed has.
func ReloadLinks(ctx context.Context, db *clickhouse.DB) error {
	return db.Exec(ctx, `INSERT INTO links_position SELECT max(version) + 1, 0, 0 FROM links_position`)
}

// follow copies the links of the next changes, and returns the position after them.
func (m *Links) follow(ctx context.Context, base uint64, at feed.Position) (feed.Position, error) {
	var ids []uint64
	for len(ids) < linksPerInsert {
		changes, more, err := feed.Since(ctx, m.pool, at)
		if err != nil {
			return at, err
		}
		for _, change := range changes {
			ids, at = append(ids, change.Links...), change.Position
		}
		if !more {
			break
		}
	}
	copied, err := m.copy(ctx, base, `id = ANY($1) ORDER BY id`, ids)
	if err != nil {
		return at, err
	}
	deleted := slices.DeleteFunc(ids, func(id uint64) bool {
		_, exists := slices.BinarySearch(copied, id)
		return exists
	})
	for some := range slices.Chunk(deleted, idsPerQuery) {
		if err := m.markDeleted(ctx, base+uint64(at.Seq), `SELECT arrayJoin(CAST(? AS Array(UInt64))) AS id`, some); err != nil {
			return at, err
		}
	}
	return at, nil
}

func (m *Links) reload(ctx context.Context, base uint64) error {
	for after := uint64(0); ; {
		copied, err := m.copy(ctx, base, `id > $1 ORDER BY id LIMIT $2`, after, linksPerInsert)
		if err != nil {
			return err
		}
		if len(copied) < linksPerInsert {
			return m.markDeleted(ctx, base, `SELECT id FROM links FINAL WHERE NOT deleted AND version < ?`, base)
		}
		after = copied[len(copied)-1]
	}
}

// copy copies the links that a clause selects, and returns their ids.
func (m *Links) copy(ctx context.Context, base uint64, clause string, args ...any) ([]uint64, error) {
	batch, err := m.db.PrepareBatch(ctx, `
		INSERT INTO links (id, workspace, domain, code, url, title, tags, archived, imported_clicks, created_at, version)`)
	if err != nil {
		return nil, err
	}
	defer batch.Close()

	var (
		ids                          []uint64
		id, workspace, imported, seq int64
		domain, code, url, title     string
		tags                         []string
		archived                     bool
		created                      time.Time
	)
	rows, _ := m.pool.Query(ctx, `
		SELECT id, workspace_id, domain, codes[1], url, title, tags, archived, imported_clicks, created_at,
		       (SELECT max(seq) FROM changes)
		FROM links WHERE `+clause, args...)
	fields := []any{&id, &workspace, &domain, &code, &url, &title, &tags, &archived, &imported, &created, &seq}
	_, err = pgx.ForEachRow(rows, fields, func() error {
		ids = append(ids, uint64(id))
		return batch.Append(uint64(id), uint64(workspace), domain, code, url, title, tags, archived, uint64(imported),
			created, base+uint64(seq))
	})
	if err != nil {
		return nil, err
	}
	return ids, batch.Send()
}

// markDeleted keeps what is known of the links whose ids a query gives, so that their clicks keep their labels. One
// that was never copied is marked too, in case a slower aggregator is about to copy it.
func (m *Links) markDeleted(ctx context.Context, version uint64, ids string, arg any) error {
	return m.db.Exec(ctx, `
		INSERT INTO links (id, workspace, domain, code, url, title, tags, archived, imported_clicks, created_at, deleted, version)
		WITH gone AS (`+ids+`)
		SELECT id, workspace, domain, code, url, title, tags, archived, imported_clicks, created_at, true, ?
		FROM gone LEFT JOIN (SELECT * FROM links FINAL WHERE id IN gone) AS known USING id`, arg, version)
}
