package accounts

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"hoplog/internal/account"
	"hoplog/internal/fault"
)

const (
	maxMembers = 10_000

	memberColumns = `u.id, u.email, u.name, m.role, m.joined_at, u.disabled_at IS NOT NULL`

	// anotherOwner is true if the workspace of the member m has a further owner who can sign in.
	anotherOwner = `EXISTS (SELECT FROM members o JOIN users ON users.id = o.user_id
		WHERE o.workspace_id = m.workspace_id AND o.user_id <> m.user_id AND o.role = 'owner' AND users.disabled_at IS NULL)`
)

// Member is a user's place in one workspace. Its ID is the user's.
type Member struct {
	ID       uint64       `json:"id,string"`
	Email    string       `json:"email"`
	Name     string       `json:"name"`
	Role     account.Role `json:"role" enum:"viewer,editor,owner"`
	JoinedAt time.Time    `json:"joined_at"`
	Disabled bool         `json:"disabled" doc:"The server's operator has disabled the user."`
}

// Members lists the workspace's members in the order in which they joined.
func (s *Service) Members(ctx context.Context, who account.Principal) ([]Member, error) {
	return list[Member](ctx, s, "members", `SELECT `+memberColumns+` FROM members m JOIN users u ON u.id = m.user_id
		WHERE m.workspace_id = $1 ORDER BY m.joined_at, u.id`, who.Workspace)
}

// SetRole changes a member's role, and with it what the member's keys may do.
func (s *Service) SetRole(ctx context.Context, who account.Principal, user uint64, role account.Role) (Member, error) {
	if err := role.Check(); err != nil {
		return Member{}, err
	}
	return s.changeMember(ctx, who.Workspace, user, role, `UPDATE members SET role = $3 WHERE workspace_id = $1 AND user_id = $2`, role)
}

// RemoveMember takes a user out of the workspace, along with the keys and invitations that the user made there.
func (s *Service) RemoveMember(ctx context.Context, who account.Principal, user uint64) error {
	_, err := s.changeMember(ctx, who.Workspace, user, "", `DELETE FROM members WHERE workspace_id = $1 AND user_id = $2`)
	return err
}

// changeMember runs a statement that leaves a member with the given role, or with none.
func (s *Service) changeMember(
	ctx context.Context, workspace, user uint64, role account.Role, statement string, args ...any,
) (member Member, err error) {
	err = s.inWorkspace(ctx, workspace, func(tx pgx.Tx) error {
		member, err = one[Member](ctx, tx, `SELECT `+memberColumns+` FROM members m JOIN users u ON u.id = m.user_id
			WHERE m.workspace_id = $1 AND m.user_id = $2`, workspace, user)
		if errors.Is(err, pgx.ErrNoRows) {
			return fault.New(fault.NotFound, "there is no such member")
		}
		if err != nil {
			return err
		}
		if member.Role == account.Owner && role != account.Owner {
			if err := stepDown(ctx, tx, workspace, member); err != nil {
				return err
			}
		}
		_, err := tx.Exec(ctx, statement, append([]any{workspace, user}, args...)...)
		return err
	})
	if err != nil {
		return Member{}, fmt.Errorf("changing a member: %w", err)
	}
	outlastKeyCaches()
	member.Role = role
	return member, nil
}

// stepDown checks that another owner remains, and withdraws the invitations by which this one could come back. An
// operator also leaves the sample workspace, which came with the role and can publish links like any other.
func stepDown(ctx context.Context, tx pgx.Tx, workspace uint64, owner Member) error {
	var others bool
	err := tx.QueryRow(ctx, `SELECT `+anotherOwner+` FROM members m WHERE workspace_id = $1 AND user_id = $2`,
		workspace, owner.ID).Scan(&others)
	if err != nil {
		return err
	}
	if !others && !owner.Disabled {
		return fault.New(fault.Conflict, "a workspace needs an owner: make another member one first")
	}
	if err := shareSample(ctx, tx, workspace); err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `
		WITH withdrawn AS (DELETE FROM invitations WHERE workspace_id = $1 AND user_id = $2)
		DELETE FROM members USING installation
		WHERE first_workspace = $1 AND workspace_id = sample_workspace AND user_id = $2`, workspace, owner.ID)
	return err
}

// insertMember adds a user to a workspace. The first owner ends the set-up links, however that owner came.
func insertMember(ctx context.Context, tx pgx.Tx, workspace, user uint64, role account.Role) error {
	err := checkRoom(ctx, tx, "members", maxMembers, `SELECT count(*) FROM members WHERE workspace_id = $1`, workspace)
	if err != nil {
		return err
	}
	tag, err := tx.Exec(ctx, `INSERT INTO members (workspace_id, user_id, role) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
		workspace, user, role)
	if err != nil {
		return fmt.Errorf("adding a member: %w", err)
	}
	if tag.RowsAffected() == 0 {
		return fault.Field(fault.Conflict, "email", "belongs to someone who is already a member of this workspace")
	}
	if role == account.Owner {
		if _, err := tx.Exec(ctx, `DELETE FROM invitations WHERE workspace_id = $1 AND setup`, workspace); err != nil {
			return fmt.Errorf("ending the set-up: %w", err)
		}
	}
	return nil
}
