package redirect

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/maypok86/otter/v2"

	"hoplog/internal/link"
	"hoplog/internal/platform/postgres"
)

const warmLinks = 50_000

// warm loads the newest links, which are the likeliest to be visited, while the cache has room. It returns the large
// ones among them, whose options it has not read.
func (r *Redirector) warm(ctx context.Context, v *view) (large []*Target, err error) {
	rows, _ := r.Primary.Query(ctx, `
		SELECT domain, coalesce(codes[1], '') FROM links ORDER BY id DESC LIMIT $1`, warmLinks)
	keys, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (string, error) {
		var domain, code string
		err := row.Scan(&domain, &code)
		return link.Key(domain, code), err
	})
	if err != nil {
		return nil, fmt.Errorf("listing the newest links: %w", err)
	}
	load := func(ctx context.Context, keys []string) (map[string][]*Target, error) {
		return r.loader.fetch(ctx, lookup{keys: keys})
	}
	for page := range slices.Chunk(keys, maxLoad) {
		if v.room() <= 0 {
			break
		}
		found, err := v.cache.BulkGet(ctx, page, otter.BulkLoaderFunc[string, []*Target](load))
		if err != nil {
			return nil, fmt.Errorf("warming the cache: %w", err)
		}
		for _, key := range page {
			for _, t := range found[key] {
				if t.features != nil && t.features.large != nil {
					large = append(large, t)
				}
			}
		}
	}
	return large, nil
}

// warmLarge completes large links while the cache has room. One that fails is read when it is first visited.
func (r *Redirector) warmLarge(ctx context.Context, v *view, large []*Target) {
	room := v.room()
	for _, t := range large {
		if room <= 0 || ctx.Err() != nil || r.view.Load() != v {
			return
		}
		whole, err := r.complete(t)
		if postgres.IsOutage(err) {
			return
		}
		room -= int64(weigh("", []*Target{whole}))
	}
}

// room returns how many more bytes warming may load. It stops short of the limit, so as not to evict its own work.
func (v *view) room() int64 { return int64(v.cache.GetMaximum()/10*9) - int64(v.cache.WeightedSize()) }
