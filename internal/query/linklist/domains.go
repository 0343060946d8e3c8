package linklist

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"hoplog/internal/link"
	"hoplog/internal/platform/linkrow"
)

// MaxClaims is the most claims that Claims returns.
const MaxClaims = 1000

// Domains returns a workspace's own domains, live and pending, by name.
func (r *Reader) Domains(ctx context.Context, workspace uint64) ([]link.Domain, error) {
	rows, _ := r.pool.Query(ctx, linkrow.DomainsOf+` ORDER BY host`, workspace)
	domains, err := pgx.CollectRows(rows, linkrow.ScanDomain)
	if err != nil {
		return nil, fmt.Errorf("listing domains: %w", err)
	}
	return domains, nil
}

// Claims is for the operator alone: it returns the pending domains of all workspaces. Each workspace's newest comes
// first, then each one's second newest, so that no workspace can push another off the list.
func (r *Reader) Claims(ctx context.Context) ([]link.Claim, error) {
	return collect[link.Claim](ctx, r, `
		SELECT host, workspace_id, name, c.created_at FROM domain_claims c JOIN workspaces w ON w.id = workspace_id
		ORDER BY row_number() OVER (PARTITION BY workspace_id ORDER BY c.created_at DESC), c.created_at DESC LIMIT $1`,
		MaxClaims)
}
