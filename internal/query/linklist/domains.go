package linklist

import (
	"context"

	"hoplog/internal/link"
)

// Domains returns a workspace's own domains, by name.
func (r *Reader) Domains(ctx context.Context, workspace uint64) ([]link.Domain, error) {
	return collect[link.Domain](ctx, r, `
		SELECT host, root_url, not_found_url, created_at FROM domains WHERE workspace_id = $1 ORDER BY host`, workspace)
}
