package accounts

import (
	"context"
	"errors"
	"fmt"
	"net/netip"

	"github.com/jackc/pgx/v5"

	"hoplog/internal/account"
	"hoplog/internal/fault"
	"hoplog/internal/platform/attempts"
)

// Offer is what the holder of an invitation or set-up link may learn before using it.
type Offer struct {
	Workspace     uint64
	WorkspaceName string
	Role          account.Role
	Email         string

	setup bool
}

// Newcomer is someone who uses an invitation or a set-up link without being signed in.
type Newcomer struct {
	Token         string
	Email         string
	Password      string // of the account with that address, or for a new one
	Name          string // for a new account
	WorkspaceName string // renames the workspace, with a set-up link only
	From          netip.Addr
}

func spentToken() error {
	return fault.New(fault.NotFound, "this link has been used, withdrawn or has expired: ask for a new one")
}

// Offer returns what a token invites to.
func (s *Service) Offer(ctx context.Context, token string) (Offer, error) {
	var o Offer
	err := s.pool.QueryRow(ctx, `
		SELECT w.name, i.role, i.email, w.id, i.setup FROM invitations i JOIN workspaces w ON w.id = i.workspace_id
		WHERE i.hash = $1 AND i.expires_at > now() AND has_access(w.id, i.user_id)`, digest(token)).
		Scan(&o.WorkspaceName, &o.Role, &o.Email, &o.Workspace, &o.setup)
	if errors.Is(err, pgx.ErrNoRows) {
		return Offer{}, spentToken()
	}
	if err != nil {
		return Offer{}, fmt.Errorf("looking up an invitation: %w", err)
	}
	return o, nil
}

func (o Offer) admits(email string) error {
	if o.Email != "" && o.Email != email {
		return fault.Field(fault.Invalid, "email", "must be %s, for whom the invitation was made", o.Email)
	}
	return nil
}

// Join uses up a token, creating the user if the address is new, and returns the token of a session in the
// workspace. After a refusal the token can still be used.
func (s *Service) Join(ctx context.Context, n Newcomer) (session string, err error) {
	offer, err := s.Offer(ctx, n.Token)
	if err != nil {
		return "", err
	}
	if n.Name, err = account.ParseText("name", n.Name, account.MaxName); err != nil {
		return "", err
	}
	if n.WorkspaceName, err = account.ParseText("workspace_name", n.WorkspaceName, account.MaxName); err != nil {
		return "", err
	}
	l, err := s.identify(ctx, offer, n)
	if err != nil {
		return "", err
	}
	err = s.inWorkspace(ctx, offer.Workspace, func(tx pgx.Tx) error {
		if err := insertUser(ctx, tx, &l, n.Name); err != nil {
			return err
		}
		if err := offer.accept(ctx, tx, n.Token, l.id); err != nil {
			return err
		}
		if offer.setup && n.WorkspaceName != "" {
			if _, err := tx.Exec(ctx, `UPDATE workspaces SET name = $2 WHERE id = $1`, offer.Workspace, n.WorkspaceName); err != nil {
				return fmt.Errorf("naming the workspace: %w", err)
			}
		}
		session, err = startSession(ctx, tx, l, offer.Workspace)
		return err
	})
	return session, err
}

// identify returns the newcomer's account if the password is right, or one that is ready to be stored.
func (s *Service) identify(ctx context.Context, offer Offer, n Newcomer) (login, error) {
	l, err := s.findLogin(ctx, n.Email)
	if err != nil {
		return login{}, err
	}
	if err := offer.admits(l.email); err != nil {
		return login{}, err
	}
	if l.id == 0 {
		l.hash, err = s.hashNew(ctx, attempts.Source(n.From), "password", n.Password)
		return l, err
	}
	right, err := s.guess(ctx, l, n.Password, n.From)
	if err == nil && !right {
		err = fault.Field(fault.Invalid, "password", "must be that of the account which this address already has")
	}
	return l, err
}

// JoinSignedIn uses up a token for a user who is signed in, and returns the workspace that it was for.
func (s *Service) JoinSignedIn(ctx context.Context, who account.Principal, token string) (workspace uint64, err error) {
	offer, err := s.Offer(ctx, token)
	if err != nil {
		return 0, err
	}
	if err := offer.admits(who.Name); err != nil {
		return 0, err
	}
	return offer.Workspace, s.inWorkspace(ctx, offer.Workspace, func(tx pgx.Tx) error {
		return offer.accept(ctx, tx, token, who.User)
	})
}

func (o Offer) accept(ctx context.Context, tx pgx.Tx, token string, user uint64) error {
	tag, err := tx.Exec(ctx, `DELETE FROM invitations WHERE hash = $1`, digest(token))
	if err != nil {
		return fmt.Errorf("using an invitation: %w", err)
	}
	if tag.RowsAffected() == 0 {
		return spentToken()
	}
	if err := insertMember(ctx, tx, o.Workspace, user, o.Role); err != nil || !o.setup {
		return err
	}
	return shareSample(ctx, tx, o.Workspace)
}
