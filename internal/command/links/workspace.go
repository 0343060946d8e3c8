package links

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"hoplog/internal/account"
	"hoplog/internal/fault"
	"hoplog/internal/link"
	"hoplog/internal/platform/feed"
)

// SetWorkspaceDisabled turns all of a workspace's links off, so that they answer 410, or on again.
func (s *Service) SetWorkspaceDisabled(ctx context.Context, workspace uint64, disabled bool) error {
	return s.write(ctx, 0, func(ctx context.Context, u *unit) error {
		var enforced, exists bool
		feed.Enforced(u.batch, feed.DisabledWorkspaces, &enforced)
		u.batch.Queue(`
			WITH changed AS (
				UPDATE workspaces SET disabled_at = CASE WHEN $2 THEN coalesce(disabled_at, now()) END
				WHERE id = $1 RETURNING id
			) SELECT EXISTS (SELECT FROM changed)`, workspace, disabled,
		).QueryRow(func(row pgx.Row) error { return row.Scan(&exists) })
		switch err := u.flush(ctx); {
		case err != nil:
			return err
		case !exists:
			return fault.New(fault.NotFound, "there is no workspace %d", workspace)
		case disabled && !enforced:
			return fault.New(fault.Conflict, "a redirector of an earlier release is running, and would go on serving "+
				"this workspace's links; upgrade it first")
		}
		u.announceHost("")
		return nil
	})
}

// DeleteWorkspaceLinks deletes a workspace's links, domains and UTM templates. Its codes never pass to anybody else.
// Disable the workspace first, so that it adds nothing meanwhile. After a failure, a second call does the rest.
func (s *Service) DeleteWorkspaceLinks(ctx context.Context, workspace uint64) error {
	_, err := s.Pool.Exec(ctx, `DELETE FROM link_edits USING links WHERE id = link_id AND workspace_id = $1`, workspace)
	if err != nil {
		return fmt.Errorf("deleting the history of a workspace's links: %w", err)
	}
	if err := s.eachLink(ctx, workspace, nil, deleteLink); err != nil {
		return err
	}
	rows, _ := s.Pool.Query(ctx, `SELECT host FROM domains WHERE workspace_id = $1`, workspace)
	hosts, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return fmt.Errorf("listing a workspace's domains: %w", err)
	}
	for _, host := range hosts {
		if err := s.RemoveDomain(ctx, account.Principal{Workspace: workspace}, host); err != nil {
			return err
		}
	}
	_, err = s.Pool.Exec(ctx, `
		WITH tags AS (DELETE FROM tags WHERE workspace_id = $1),
		     keys AS (DELETE FROM idempotency_keys WHERE workspace_id = $1)
		DELETE FROM utm_templates WHERE workspace_id = $1`, workspace)
	if err != nil {
		return fmt.Errorf("deleting a workspace's tags and templates: %w", err)
	}
	return nil
}

// eachLink applies a change to all of a workspace's links, or to those on one domain, in as many transactions as that
// takes. A link that is created, archived or brought back meanwhile may be missed.
func (s *Service) eachLink(ctx context.Context, workspace uint64, domain *string, apply change) error {
	w := writer{service: s, workspace: workspace}
	defer w.await()
	var last struct {
		archived bool
		created  pgtype.Timestamptz
		id       uint64
	}
	last.created = pgtype.Timestamptz{InfinityModifier: pgtype.NegativeInfinity, Valid: true}
	for {
		var ids []uint64
		rows, _ := s.Pool.Query(ctx, `
			SELECT archived, created_at, id FROM links
			WHERE workspace_id = $1 AND domain = coalesce($2, domain) AND (archived, created_at, id) > ($3, $4, $5)
			ORDER BY archived, created_at, id LIMIT $6`, workspace, domain, last.archived, last.created, last.id, MaxBatch)
		_, err := pgx.ForEachRow(rows, []any{&last.archived, &last.created, &last.id}, func() error {
			ids = append(ids, last.id)
			return nil
		})
		if err != nil || len(ids) == 0 {
			return err
		}
		for len(ids) > 0 {
			err := w.run(ctx, &job{work: func(ctx context.Context, u *unit) (err error) {
				ids, err = u.applyToSome(ctx, workspace, ids, apply)
				return err
			}})
			if err != nil {
				return err
			}
		}
	}
}

// applyToSome changes links until the workspace has used up its share of the transaction, and returns the ids left.
func (u *unit) applyToSome(ctx context.Context, workspace uint64, ids []uint64, apply change) ([]uint64, error) {
	u.wantWorkspaces(workspace)
	err := u.prefetchLinks(ctx, ids...)
	u.wantForChange(workspace)
	for err == nil && len(ids) > 0 && u.within(workspace, func() {
		var l *link.Link
		if l, err = u.link(ctx, ids[0]); l != nil {
			_, err = u.apply(ctx, apply, l)
		}
	}) {
		ids = ids[1:]
	}
	return ids, err
}
