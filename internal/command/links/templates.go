package links

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"hoplog/internal/account"
	"hoplog/internal/fault"
	"hoplog/internal/link"
)

const maxTemplates = 1000 // in one workspace

// Precondition holds a request's If-Match and If-None-Match headers. The zero value always holds.
type Precondition struct{ IfMatch, IfNoneMatch string }

// check takes the ETag of the stored template, which is empty if there is none.
func (p Precondition) check(etag string) error {
	names := func(header string) bool { return etag != "" && (header == "*" || strings.Contains(header, etag)) }
	switch {
	case p.IfMatch != "" && !names(p.IfMatch):
		return fault.New(fault.Stale, "someone has changed or deleted the template since you read it")
	case names(p.IfNoneMatch):
		return fault.Field(fault.Stale, "name", "belongs to another template")
	}
	return nil
}

// SaveTemplate creates or replaces a UTM template. Links copy a template, so those made from it do not change.
func (s *Service) SaveTemplate(ctx context.Context, who account.Principal, t *link.Template, when Precondition) error {
	if err := cmp.Or(link.CheckText("name", &t.Name, link.MaxName), t.UTM.Check()); err != nil {
		return err
	}
	switch {
	case t.Name == "":
		return fault.Field(fault.Invalid, "name", "is required")
	case t.UTM == link.UTM{}:
		return fault.Field(fault.Invalid, "utm", "needs at least one field")
	}
	return pgx.BeginFunc(ctx, s.Pool, func(tx pgx.Tx) error { return storeTemplate(ctx, tx, who.Workspace, t, when) })
}

func storeTemplate(ctx context.Context, tx pgx.Tx, workspace uint64, t *link.Template, when Precondition) error {
	// The workspace's row is the lock, because the template may not have one yet.
	if _, err := tx.Exec(ctx, `SELECT FROM workspaces WHERE id = $1 FOR NO KEY UPDATE`, workspace); err != nil {
		return fmt.Errorf("locking a workspace's UTM templates: %w", err)
	}
	var stored link.Template
	var etag string
	err := tx.QueryRow(ctx, `SELECT utm FROM utm_templates WHERE workspace_id = $1 AND name = $2 FOR UPDATE`,
		workspace, t.Name).Scan(&stored.UTM)
	if err == nil {
		etag = stored.ETag()
	} else if !errors.Is(err, pgx.ErrNoRows) {
		return fmt.Errorf("reading a UTM template: %w", err)
	}
	if err := when.check(etag); err != nil {
		return err
	}
	saved, err := tx.Exec(ctx, `
		INSERT INTO utm_templates (workspace_id, name, utm)
		SELECT $1::bigint, $2::text, $3::jsonb WHERE (SELECT count(*) FROM utm_templates WHERE workspace_id = $1 AND name <> $2) < $4
		ON CONFLICT (workspace_id, name) DO UPDATE SET utm = excluded.utm`,
		workspace, t.Name, string(toJSON(t.UTM)), maxTemplates)
	if err != nil {
		return fmt.Errorf("saving a UTM template: %w", err)
	}
	if saved.RowsAffected() == 0 {
		return fault.New(fault.Conflict, "a workspace can have %d UTM templates; delete one first", maxTemplates)
	}
	return nil
}

// DeleteTemplate removes a UTM template.
func (s *Service) DeleteTemplate(ctx context.Context, who account.Principal, name string) error {
	if err := link.CheckText("name", &name, link.MaxName); err != nil {
		return err
	}
	deleted, err := s.Pool.Exec(ctx, `DELETE FROM utm_templates WHERE workspace_id = $1 AND name = $2`, who.Workspace, name)
	if err != nil {
		return fmt.Errorf("deleting a UTM template: %w", err)
	}
	if deleted.RowsAffected() == 0 {
		return fault.New(fault.NotFound, "this workspace has no UTM template %q", name)
	}
	return nil
}

func (s *Service) template(ctx context.Context, who account.Principal, name string) (utm link.UTM, err error) {
	if err := link.CheckText("utm_template", &name, link.MaxName); err != nil {
		return utm, err
	}
	err = s.Pool.QueryRow(ctx, `SELECT utm FROM utm_templates WHERE workspace_id = $1 AND name = $2`, who.Workspace, name).Scan(&utm)
	if errors.Is(err, pgx.ErrNoRows) {
		return utm, fault.Field(fault.Invalid, "utm_template", "%q is not a saved template", name)
	}
	return utm, err
}
