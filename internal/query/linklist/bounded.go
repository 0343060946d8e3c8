package linklist

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// MaxPageBytes ends a page early. A link may take a megabyte, so a count alone does not bound a page's memory.
const MaxPageBytes = 2 << 20

// readPage collects a query's rows until they take MaxPageBytes, and reports whether it left some out. Scan returns a
// row's value and about how many bytes that takes.
func readPage[T any](
	ctx context.Context, r *Reader, scan func(pgx.CollectableRow) (T, int, error), sql string, args ...any,
) (items []T, cut bool, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	rows, _ := r.pool.Query(ctx, sql, args...)
	defer rows.Close()
	for total := 0; rows.Next(); {
		if total >= MaxPageBytes {
			cancel() // or Close would receive the remaining rows, which may be a gigabyte
			return items, true, nil
		}
		item, size, err := scan(rows)
		if err != nil {
			return nil, false, err
		}
		items, total = append(items, item), total+size
	}
	return items, false, rows.Err()
}
