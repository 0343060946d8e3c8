package redirect

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// lookup says which links to read.
type lookup struct {
	keys []string
	// wholeCode, if set, reads only the link with that code, and reads its options however large they are.
	wholeCode string
}

// targetsByKey finds one row of codes for each key, and one of links for each code, whatever the tables' statistics
// say. It leaves out large options: those over 2 KB, and those that Postgres has compressed, whose true size it could
// learn only by reading them.
const targetsByKey = `
	SELECT codes.key, codes.code, codes.alias, id, links.workspace_id, url, password_hash, large,
	       CASE WHEN NOT large THEN options END
	FROM codes, LATERAL (
		SELECT id, workspace_id, url, password_hash, options, $2 = '' AND options IS NOT NULL AND
		       (pg_column_size(options) > 2048 OR pg_column_compression(options) IS NOT NULL) AS large
		FROM links WHERE id = codes.link_id OFFSET 0
	) AS links WHERE codes.key = ANY($1) AND $2 IN ('', codes.code)`

// query sends a look-up after what the batch already holds.
func (l *loader) query(
	ctx context.Context, pool *pgxpool.Pool, batch *pgx.Batch, what lookup, timeout time.Duration,
) (map[string][]*Target, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	found := make(map[string][]*Target, len(what.keys))
	batch.Queue(targetsByKey, what.keys, what.wholeCode).Query(func(rows pgx.Rows) error {
		for rows.Next() {
			key, target, err := l.scan(rows)
			if err != nil {
				return err
			}
			found[key] = append(found[key], target)
		}
		return nil
	})
	if err := pool.SendBatch(ctx, batch).Close(); err != nil {
		return nil, fmt.Errorf("looking up links: %w", err)
	}
	return found, nil
}

// scan does not fail on a link whose settings cannot be read. It marks the Target, so that only that link is affected.
func (l *loader) scan(rows pgx.Rows) (key string, t *Target, err error) {
	t = &Target{}
	var url, passwordHash string
	var large bool
	var options []byte
	err = rows.Scan(&key, &t.code, &t.alias, &t.link, &t.workspace, &url, &passwordHash, &large, &options)
	if err != nil {
		return "", nil, err
	}
	if large {
		t.features = &features{large: newLargeLink(key)}
	} else if err := t.read(url, options, passwordHash); err != nil {
		t.features = &features{unreadable: true}
		l.metrics.unreadable.Inc()
		if l.logLimit.Allow() {
			l.log.Error("a link cannot be read, so its visitors get 503; a later release may have written it",
				"link", t.link, "workspace", t.workspace, "code", t.code, "error", err)
		}
	}
	return key, t, nil
}
