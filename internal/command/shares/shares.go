// Package shares keeps the links that let someone without an account read one report. A token says what it covers and
// nothing can widen that; revoking it takes effect with the next request.
package shares

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"hoplog/internal/account"
	"hoplog/internal/fault"
	"hoplog/internal/link"
)

const maxShares = 1000 // in one workspace

// Terms are what a share's maker chooses. With neither Link nor Tag, it covers the workspace.
type Terms struct {
	Name        string
	Link        uint64
	Tag         string
	Conversions bool // whether readers also see conversions and revenue
}

// Share describes a share link, without its token.
type Share struct {
	ID        uint64
	Workspace uint64
	Terms
	Code      string // the Link's present code; empty once it is deleted
	CreatedBy string
	CreatedAt time.Time
}

const columns = `id, workspace_id, name, link_id, tag, conversions,
	coalesce((SELECT codes[1] FROM links WHERE links.id = link_id), ''), created_by, created_at`

// Service is safe for concurrent use.
type Service struct{ pool *pgxpool.Pool }

// New returns a Service on a migrated database.
func New(pool *pgxpool.Pool) *Service { return &Service{pool} }

// Create returns a new share and its token, which cannot be read again. The link, if any, must be the workspace's.
func (s *Service) Create(ctx context.Context, who account.Principal, terms Terms) (share Share, token string, err error) {
	if err := terms.check(); err != nil {
		return Share{}, "", err
	}
	token = rand.Text()
	rows, _ := s.pool.Query(ctx, `
		INSERT INTO shares (workspace_id, user_id, hash, name, link_id, tag, conversions, created_by)
		SELECT $1::bigint, nullif($2::bigint, 0), $3::bytea, $4::text, $5::bigint, $6::text, $7::boolean, $8::text
		WHERE (SELECT count(*) FROM shares WHERE workspace_id = $1) < $9 RETURNING `+columns,
		who.Workspace, who.User, digest(token), terms.Name, terms.Link, terms.Tag, terms.Conversions, who.Name, maxShares)
	share, err = pgx.CollectOneRow(rows, pgx.RowToStructByPos[Share])
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return Share{}, "", fault.New(fault.Conflict, "a workspace can have %d share links; revoke one first", maxShares)
	case err != nil:
		return Share{}, "", fmt.Errorf("storing a share: %w", err)
	}
	return share, token, nil
}

func (t *Terms) check() (err error) {
	if t.Name, err = account.ParseText("name", t.Name, link.MaxTitle); err != nil {
		return err
	}
	tagged := t.Tag != ""
	if err := link.CheckText("tag", &t.Tag, link.MaxTag); err != nil {
		return err
	}
	switch {
	case t.Name == "":
		return fault.Field(fault.Invalid, "name", "must not be empty")
	case tagged && t.Tag == "":
		return fault.Field(fault.Invalid, "tag", "is blank; leave it out to share the whole workspace")
	case tagged && t.Link != 0:
		return fault.Field(fault.Invalid, "tag", "cannot be given together with a code")
	}
	return nil
}

// List returns a workspace's shares, newest first.
func (s *Service) List(ctx context.Context, who account.Principal) ([]Share, error) {
	rows, _ := s.pool.Query(ctx, `SELECT `+columns+` FROM shares WHERE workspace_id = $1 ORDER BY id DESC`, who.Workspace)
	all, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Share])
	if err != nil {
		return nil, fmt.Errorf("listing shares: %w", err)
	}
	return all, nil
}

// Revoke ends a share.
func (s *Service) Revoke(ctx context.Context, who account.Principal, id uint64) error {
	deleted, err := s.pool.Exec(ctx, `DELETE FROM shares WHERE workspace_id = $1 AND id = $2`, who.Workspace, id)
	if err != nil {
		return fmt.Errorf("revoking a share: %w", err)
	}
	if deleted.RowsAffected() == 0 {
		return fault.New(fault.NotFound, "there is no such share link")
	}
	return nil
}

// Open returns the share that a token stands for.
func (s *Service) Open(ctx context.Context, token string) (Share, error) {
	rows, _ := s.pool.Query(ctx, `SELECT `+columns+` FROM shares WHERE hash = $1 AND has_access(workspace_id, user_id)`,
		digest(token))
	share, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[Share])
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return Share{}, fault.New(fault.Unauthorized, "this share link has been revoked, or never existed")
	case err != nil:
		return Share{}, fmt.Errorf("looking up a share: %w", err)
	}
	return share, nil
}

func digest(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}
