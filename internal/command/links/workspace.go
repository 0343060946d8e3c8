package links

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"hoplog/internal/account"
	"hoplog/internal/fault"
	"hoplog/internal/link"
	"hoplog/internal/platform/feed"
)

// SetWorkspaceDisabled turns all of a workspace's links off, so that they answer 410, or on again. It needs only the
// Pool of the Config, and works without Run.
func (s *Service) SetWorkspaceDisabled(ctx context.Context, workspace uint64, disabled bool) error {
	return s.write(ctx, func(ctx context.Context, u *unit) error {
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
// Disable the workspace first, so that it adds nothing meanwhile. After a failure, a second call does the rest. It needs
// only the Pool of the Config, and works without Run.
func (s *Service) DeleteWorkspaceLinks(ctx context.Context, workspace uint64) error {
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

// eachLink applies a change to all of a workspace's links, or to those on one domain, a few hundred in each
// transaction. The change must take the link out of that set.
func (s *Service) eachLink(ctx context.Context, workspace uint64, domain *string, apply change) error {
	for {
		rows, _ := s.Pool.Query(ctx, `
			SELECT id FROM links WHERE workspace_id = $1 AND domain = coalesce($2, domain) LIMIT 200`, workspace, domain)
		ids, err := pgx.CollectRows(rows, pgx.RowTo[uint64])
		if err != nil || len(ids) == 0 {
			return err
		}
		_, err = s.transact(ctx, func(ctx context.Context, u *unit) error {
			u.wantLinks(ids...)
			if err := u.flush(ctx); err != nil {
				return err
			}
			for _, id := range ids {
				if l := u.links[id]; l != nil {
					if err := u.load(ctx, keysOf(l)...); err != nil {
						return err
					}
					if _, err := apply(ctx, u, l); err != nil {
						return err
					}
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
}

// announceHost makes redirectors read again what a host name serves. The empty name stands for the main host, and for
// the list of disabled workspaces.
func (u *unit) announceHost(host string) { u.changedKeys = append(u.changedKeys, link.Key(host, "")) }
