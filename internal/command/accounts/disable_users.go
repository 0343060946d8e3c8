package accounts

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"hoplog/internal/account"
	"hoplog/internal/fault"
)

// revoke deletes every way in that the user $1 has or has given to others, and pauses the webhooks that they set up.
const revoke = `
	WITH sessions AS (DELETE FROM sessions WHERE user_id = $1),
	     keys AS (DELETE FROM api_keys WHERE user_id = $1),
	     invitations AS (DELETE FROM invitations WHERE user_id = $1),
	     paused AS (UPDATE webhooks SET enabled = false WHERE user_id = $1 RETURNING id),
	     streams AS (DELETE FROM webhook_streams WHERE webhook_id IN (SELECT id FROM paused))
	DELETE FROM shares WHERE user_id = $1`

// DisableUser keeps a user from signing in, and revokes their sessions, keys, invitations and shares for good, since
// the account may have been in the wrong hands. Unless leaveOwnerless is set, it refuses the only owner of a workspace.
func (s *Service) DisableUser(ctx context.Context, by account.Principal, user uint64, leaveOwnerless bool) error {
	return s.shutOut(ctx, by, user, leaveOwnerless,
		`UPDATE users SET disabled_at = coalesce(disabled_at, now()) WHERE id = $1`, revoke)
}

// DeleteUser deletes a user with their memberships and all that DisableUser revokes, and has the same guard. The links
// that they made stay with the workspaces.
func (s *Service) DeleteUser(ctx context.Context, by account.Principal, user uint64, leaveOwnerless bool) error {
	return s.shutOut(ctx, by, user, leaveOwnerless, revoke, `DELETE FROM users WHERE id = $1`)
}

// EnableUser lets a disabled user sign in again, in the roles that they had.
func (s *Service) EnableUser(ctx context.Context, user uint64) error {
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		var disabled bool
		err := tx.QueryRow(ctx, `SELECT disabled_at IS NOT NULL FROM users WHERE id = $1 FOR NO KEY UPDATE`, user).
			Scan(&disabled)
		if errors.Is(err, pgx.ErrNoRows) {
			return noUser()
		}
		if err != nil || !disabled {
			return err
		}
		// A request that was under way when the user was disabled may have stored a key since.
		return execAll(ctx, tx, user, revoke, `UPDATE users SET disabled_at = NULL WHERE id = $1`)
	})
}

func noUser() error { return fault.New(fault.NotFound, "there is no such user") }

// shutOut runs statements that end a user's access, and returns when no process accepts the user's keys.
func (s *Service) shutOut(
	ctx context.Context, by account.Principal, user uint64, leaveOwnerless bool, statements ...string,
) error {
	if by.User != 0 && by.User == user {
		return fault.New(fault.Conflict, "you cannot disable or delete your own account: ask another operator")
	}
	err := pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		if err := checkOwnersRemain(ctx, tx, user, leaveOwnerless); err != nil {
			return err
		}
		return execAll(ctx, tx, user, statements...)
	})
	if err != nil {
		return fmt.Errorf("ending a user's access: %w", err)
	}
	outlastKeyCaches()
	return nil
}

// checkOwnersRemain takes the locks of all the user's workspaces, so that their other owners stay as they are.
func checkOwnersRemain(ctx context.Context, tx pgx.Tx, user uint64, leaveOwnerless bool) error {
	err := execAll(ctx, tx, user, `SELECT FROM workspaces
		WHERE id IN (SELECT workspace_id FROM members WHERE user_id = $1) ORDER BY id FOR NO KEY UPDATE`)
	if err != nil {
		return err
	}
	var (
		disabled, lastOperator bool
		names                  []string
	)
	err = tx.QueryRow(ctx, `
		SELECT disabled_at IS NOT NULL, ARRAY(`+soleOwnerOf+`), EXISTS (
			SELECT FROM members m JOIN installation ON workspace_id = first_workspace
			WHERE m.user_id = u.id AND m.role = 'owner' AND NOT `+anotherOwner+`)
		FROM users u WHERE id = $1`, user).Scan(&disabled, &names, &lastOperator)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return noUser()
	case err != nil || disabled:
		return err
	case lastOperator:
		return fault.New(fault.Conflict, "this is the server's only operator: give its first workspace another owner first")
	case len(names) > 0 && !leaveOwnerless:
		return fault.Field(fault.Conflict, "leave_ownerless", "must be set, because this user is the only owner of %s",
			someOf(names))
	}
	return nil
}

// someOf lists the first few names, and says how many more there are.
func someOf(names []string) string {
	const shown = 5
	text := "“" + strings.Join(names[:min(len(names), shown)], "”, “") + "”"
	if len(names) > shown {
		text += fmt.Sprintf(" and %d more", len(names)-shown)
	}
	return text
}

// execAll runs statements that each take one id.
func execAll(ctx context.Context, tx pgx.Tx, id uint64, statements ...string) error {
	for _, statement := range statements {
		if _, err := tx.Exec(ctx, statement, id); err != nil {
			return err
		}
	}
	return nil
}
