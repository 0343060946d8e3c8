package accounts

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"hoplog/internal/account"
	"hoplog/internal/fault"
)

// Links is the part of the link service that acts on a whole workspace.
type Links interface {
	SetWorkspaceDisabled(ctx context.Context, workspace uint64, disabled bool) error
	DeleteWorkspaceLinks(ctx context.Context, workspace uint64) error
}

// SetWorkspaceDisabled suspends a workspace, or lifts that. While it is disabled its links answer 410, its webhooks
// send nothing, and no session, key, invitation or share reaches it. Nothing is deleted, so enabling it restores all.
func (s *Service) SetWorkspaceDisabled(ctx context.Context, links Links, id uint64, disabled bool) error {
	var first, deleting bool
	err := s.pool.QueryRow(ctx, `
		SELECT id = first_workspace, deleting_since IS NOT NULL FROM workspaces, installation WHERE id = $1`, id).
		Scan(&first, &deleting)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return noWorkspace(id)
	case err != nil:
		return fmt.Errorf("reading a workspace: %w", err)
	case first && disabled:
		return fault.New(fault.Conflict, "the first workspace is the operator's, and can be neither disabled nor deleted")
	case deleting && !disabled:
		return fault.New(fault.Conflict, "this workspace is partly deleted: delete it again to finish")
	}
	if err := links.SetWorkspaceDisabled(ctx, id, disabled); err != nil {
		return err
	}
	outlastKeyCaches()
	return nil
}

// DeleteWorkspace deletes a workspace with all that is in it, and asks the aggregator to erase its clicks and
// conversions. Its members keep their accounts. If this is interrupted, the workspace stays disabled and listed, and
// a second call does the rest.
func (s *Service) DeleteWorkspace(ctx context.Context, links Links, by account.Principal, id uint64) error {
	if err := s.SetWorkspaceDisabled(ctx, links, id, true); err != nil {
		return err
	}
	// The webhooks go before the links, or each deleted link would queue a message.
	err := pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		return execAll(ctx, tx, id,
			`UPDATE workspaces SET deleting_since = coalesce(deleting_since, now()) WHERE id = $1`,
			`WITH gone AS (DELETE FROM webhooks WHERE workspace_id = $1 RETURNING id)
			DELETE FROM webhook_deliveries WHERE webhook_id IN (SELECT id FROM gone)`)
	})
	if err != nil {
		return fmt.Errorf("deleting a workspace's webhooks: %w", err)
	}
	if err := links.DeleteWorkspaceLinks(ctx, id); err != nil {
		return err
	}
	// Members, keys, invitations and shares go with the row.
	_, err = s.pool.Exec(ctx, `
		WITH gone AS (DELETE FROM workspaces WHERE id = $1 RETURNING id)
		INSERT INTO erasures (workspace_id, link_id, requested_by) SELECT id, 0, $2 FROM gone`, id, by.Name)
	if err != nil {
		return fmt.Errorf("deleting a workspace: %w", err)
	}
	return nil
}
