// Package identity tells one installation of Hoplog from another. Every installation numbers its workspaces from 1, so
// a click means something only beside the Postgres database that it was recorded for. A restored backup has the
// identity of its original.
package identity

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"hoplog/internal/click"
)

// Identity is that of one Postgres database.
type Identity struct {
	ID        uint32
	CreatedAt *time.Time // nil if the first release made the database
}

// Read returns the identity of a migrated database.
func Read(ctx context.Context, pool *pgxpool.Pool) (i Identity, err error) {
	if err := pool.QueryRow(ctx, `SELECT id, created_at FROM identity`).Scan(&i.ID, &i.CreatedAt); err != nil {
		return i, fmt.Errorf("read the installation's id in Postgres: %w", err)
	}
	return i, nil
}

// Owns reports whether a click was recorded for this installation. A click of the first release carries no id, and is
// accepted unless it is older than the installation.
func (i Identity) Owns(e *click.Event) bool {
	if e.Installation != 0 {
		return e.Installation == i.ID
	}
	return i.CreatedAt == nil || e.Time >= i.CreatedAt.UnixMilli()
}
