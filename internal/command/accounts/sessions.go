package accounts

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/jackc/pgx/v5"

	"hoplog/internal/account"
	"hoplog/internal/fault"
)

// SessionLife is how long a sign-in lasts.
const SessionLife = 30 * 24 * time.Hour

// maxSessions is per user. A further sign-in ends the oldest.
const maxSessions = 100

// SignIn checks a password and returns the token of a new session.
func (s *Service) SignIn(ctx context.Context, email, password string, from netip.Addr) (token string, err error) {
	l, err := s.findLogin(ctx, email)
	if err != nil {
		return "", err
	}
	right, err := s.guess(ctx, l, password, from)
	if err != nil {
		return "", err
	}
	if !right {
		return "", wrongLogin()
	}
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		token, err = startSession(ctx, tx, l, 0)
		return err
	})
	return token, err
}

func wrongLogin() error {
	return fault.New(fault.Unauthorized, "the email address or the password is wrong")
}

// startSession opens a session in the given workspace, or with 0 in the one that the user was last in. It fails if
// the password has changed, or the user was disabled, since the check: that was meant to end every session.
func startSession(ctx context.Context, tx pgx.Tx, l login, workspace uint64) (string, error) {
	token := rand.Text()
	tag, err := tx.Exec(ctx, `
		WITH entered AS (
			UPDATE users SET last_workspace = coalesce(nullif($4::bigint, 0), last_workspace)
			WHERE id = $2 AND password_hash = $3 AND disabled_at IS NULL RETURNING id, last_workspace)
		INSERT INTO sessions (hash, user_id, workspace_id, expires_at)
		SELECT $1, id, last_workspace, now() + $5::interval FROM entered`,
		digest(token), l.id, l.hash, workspace, SessionLife)
	if err != nil {
		return "", fmt.Errorf("starting a session: %w", err)
	}
	if tag.RowsAffected() == 0 {
		return "", wrongLogin()
	}
	_, err = tx.Exec(ctx, `DELETE FROM sessions WHERE user_id = $1 AND hash NOT IN (
		SELECT hash FROM sessions WHERE user_id = $1 AND expires_at > now() ORDER BY expires_at DESC LIMIT $2)`, l.id, maxSessions)
	if err != nil {
		return "", fmt.Errorf("deleting old sessions: %w", err)
	}
	return token, nil
}

// Resume returns who is signed in with token, acting in the first of these that the user belongs to: the preferred
// workspace, the session's, any other. Disabled workspaces do not count. For a member of none, the principal has no
// workspace and no role.
func (s *Service) Resume(ctx context.Context, token string, preferred uint64) (account.Principal, error) {
	var who account.Principal
	err := s.pool.QueryRow(ctx, `
		SELECT u.id, u.email, coalesce(m.workspace_id, 0), coalesce(m.role, ''), u.id IN (`+operators+`)
		FROM sessions s JOIN users u ON u.id = s.user_id
			LEFT JOIN members m ON m.user_id = u.id AND has_access(m.workspace_id, NULL)
		WHERE s.hash = $1 AND s.expires_at > now() AND u.disabled_at IS NULL
		ORDER BY m.workspace_id = $2 DESC, m.workspace_id = s.workspace_id DESC, m.workspace_id
		LIMIT 1`, digest(token), preferred).Scan(&who.User, &who.Name, &who.Workspace, &who.Role, &who.Operator)
	if errors.Is(err, pgx.ErrNoRows) {
		return who, fault.New(fault.Unauthorized, "the session has ended")
	}
	if err != nil {
		return who, fmt.Errorf("looking up a session: %w", err)
	}
	return who, nil
}

// Switch moves a session to another of its user's workspaces. The user's next session starts there too.
func (s *Service) Switch(ctx context.Context, token string, workspace uint64) error {
	// The user's row comes first, as in every other transaction that locks both.
	tag, err := s.pool.Exec(ctx, `
		WITH moved AS (
			UPDATE users u SET last_workspace = $2 FROM sessions s JOIN members m USING (user_id)
			WHERE s.hash = $1 AND m.workspace_id = $2 AND u.id = s.user_id AND has_access($2, u.id) RETURNING u.id)
		UPDATE sessions SET workspace_id = $2 WHERE hash = $1 AND user_id IN (SELECT id FROM moved)`,
		digest(token), workspace)
	if err != nil {
		return fmt.Errorf("switching workspace: %w", err)
	}
	if tag.RowsAffected() == 0 {
		return fault.Field(fault.NotFound, "workspace", "is not one of yours")
	}
	return nil
}

// SignOut ends a session. One that has ended already is no error.
func (s *Service) SignOut(ctx context.Context, token string) error {
	if _, err := s.pool.Exec(ctx, `DELETE FROM sessions WHERE hash = $1`, digest(token)); err != nil {
		return fmt.Errorf("ending a session: %w", err)
	}
	return nil
}
