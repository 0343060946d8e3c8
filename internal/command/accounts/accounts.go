// Package accounts keeps users, workspaces, members, invitations, sessions and API keys. No secret is stored in a
// form that could be used to sign in, and access that has been taken away is gone on every API process by the time
// the call returns.
//
// Methods that take a Principal act on its workspace alone. Checking its role is the caller's job.
package accounts

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"hoplog/internal/fault"
	"hoplog/internal/platform/attempts"
	"hoplog/internal/platform/password"
)

// operator is how lists name whoever has the server's command line.
const operator = "the operator"

// operators selects the ids of the users who manage the server: the owners of the first workspace.
const operators = `SELECT user_id FROM members JOIN installation ON workspace_id = first_workspace WHERE role = 'owner'`

// Service is safe for concurrent use, also from several processes.
type Service struct {
	// OpenWorkspaces lets every user create workspaces, and not only the operators. Set it before the first call.
	OpenWorkspaces bool

	pool     *pgxpool.Pool
	hasher   *password.Hasher
	attempts *attempts.Limiter
	keys     *keyCache
}

// New returns a Service on a migrated database.
func New(pool *pgxpool.Pool) *Service {
	s := &Service{pool: pool, hasher: password.New(), attempts: attempts.New(pool)}
	s.keys = newKeyCache(s.lookUpKey)
	return s
}

// digest is the stored form of a token. Tokens are 130 random bits, so they need no salt and no slow hash.
func digest(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

// inWorkspace runs a transaction that takes turns with the others that change who may enter the workspace, so that
// rules about several rows hold: a last owner, a limit on keys. Link writes do not wait for it. It refuses a workspace
// that is disabled.
func (s *Service) inWorkspace(ctx context.Context, workspace uint64, work func(pgx.Tx) error) error {
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		var enabled bool
		err := tx.QueryRow(ctx, `SELECT disabled_at IS NULL FROM workspaces WHERE id = $1 FOR NO KEY UPDATE`, workspace).
			Scan(&enabled)
		switch {
		case errors.Is(err, pgx.ErrNoRows):
			return noWorkspace(workspace)
		case err != nil:
			return fmt.Errorf("locking the workspace: %w", err)
		case !enabled:
			return fault.New(fault.Conflict, "workspace %d is disabled", workspace)
		}
		return work(tx)
	})
}

func noWorkspace(id uint64) error { return fault.New(fault.NotFound, "there is no workspace %d", id) }

// checkRoom refuses one more of something when the count that query gives for id has reached limit.
func checkRoom(ctx context.Context, tx pgx.Tx, what string, limit int, query string, id uint64) error {
	var count int
	if err := tx.QueryRow(ctx, query, id).Scan(&count); err != nil {
		return fmt.Errorf("counting %s: %w", what, err)
	}
	if count >= limit {
		return fault.New(fault.Conflict, "the limit of %d %s is reached", limit, what)
	}
	return nil
}

// list reads all rows of a query into structs whose fields are in the order of its columns.
func list[T any](ctx context.Context, s *Service, what, query string, args ...any) ([]T, error) {
	rows, _ := s.pool.Query(ctx, query, args...) // its error comes out of CollectRows
	items, err := pgx.CollectRows(rows, pgx.RowToStructByPos[T])
	if err != nil {
		return nil, fmt.Errorf("listing %s: %w", what, err)
	}
	return items, nil
}

// one is list for a statement that returns one row.
func one[T any](ctx context.Context, tx pgx.Tx, query string, args ...any) (T, error) {
	rows, _ := tx.Query(ctx, query, args...)
	return pgx.CollectOneRow(rows, pgx.RowToStructByPos[T])
}
