package accounts

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"hoplog/internal/account"
	"hoplog/internal/fault"
)

const maxWorkspacesPerUser = 1000

// Workspace is a workspace as one caller sees it.
type Workspace struct {
	ID     uint64       `json:"id,string"`
	Name   string       `json:"name"`
	Role   account.Role `json:"role" enum:"viewer,editor,owner"`
	Sample bool         `json:"sample" doc:"It holds made-up data."`
	First  bool         `json:"first" doc:"It is the operator's: its owners manage the server."`
}

// workspaceColumns needs workspaces as w, and a role to format in.
const workspaceColumns = `w.id, w.name, %s, EXISTS (SELECT FROM installation WHERE sample_workspace = w.id),
	EXISTS (SELECT FROM installation WHERE first_workspace = w.id)`

// Workspaces lists those that the caller can act in: a user's memberships, or the one workspace of a key.
func (s *Service) Workspaces(ctx context.Context, who account.Principal) ([]Workspace, error) {
	if who.Key != 0 {
		return list[Workspace](ctx, s, "workspaces",
			`SELECT `+fmt.Sprintf(workspaceColumns, "$2::text")+` FROM workspaces w WHERE w.id = $1`, who.Workspace, who.Role)
	}
	return list[Workspace](ctx, s, "workspaces", `SELECT `+fmt.Sprintf(workspaceColumns, "m.role")+`
		FROM members m JOIN workspaces w ON w.id = m.workspace_id
		WHERE m.user_id = $1 AND has_access(w.id, NULL) ORDER BY w.id`, who.User)
}

// WorkspaceName returns the name of a workspace.
func (s *Service) WorkspaceName(ctx context.Context, id uint64) (name string, err error) {
	err = s.pool.QueryRow(ctx, `SELECT name FROM workspaces WHERE id = $1`, id).Scan(&name)
	if errors.Is(err, pgx.ErrNoRows) {
		return "", noWorkspace(id)
	}
	if err != nil {
		return "", fmt.Errorf("reading a workspace's name: %w", err)
	}
	return name, nil
}

// FirstWorkspace returns the workspace that Bootstrap made.
func (s *Service) FirstWorkspace(ctx context.Context) (uint64, error) {
	var id uint64
	err := s.pool.QueryRow(ctx, `SELECT first_workspace FROM installation`).Scan(&id)
	if errors.Is(err, pgx.ErrNoRows) {
		return 0, fault.New(fault.NotFound, "there is no workspace yet: start Hoplog once on this database")
	}
	if err != nil {
		return 0, fmt.Errorf("finding the first workspace: %w", err)
	}
	return id, nil
}

// MayCreateWorkspaces reports whether CreateWorkspace is open to a caller. A workspace can publish on the main host,
// so by default only operators decide who has one.
func (s *Service) MayCreateWorkspaces(who account.Principal) bool {
	return who.Operator || s.OpenWorkspaces
}

// CreateWorkspace makes a workspace that the caller owns. If the caller is no user, it has no members.
func (s *Service) CreateWorkspace(ctx context.Context, who account.Principal, name string) (id uint64, err error) {
	if !s.MayCreateWorkspaces(who) {
		return 0, fault.New(fault.Forbidden, "only the server's operators create workspaces: ask one of them")
	}
	user := who.User
	if name, err = account.ParseName("name", name); err != nil {
		return 0, err
	}
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		err := checkRoom(ctx, tx, "workspaces", maxWorkspacesPerUser, `SELECT count(*) FROM members WHERE user_id = $1`, user)
		if err != nil {
			return err
		}
		if id, err = insertWorkspace(ctx, tx, name); err != nil || user == 0 {
			return err
		}
		return insertMember(ctx, tx, id, user, account.Owner)
	})
	return id, err
}

// CreateWorkspaceWithKey makes a workspace with no members, and returns it with an owner's API key.
func (s *Service) CreateWorkspaceWithKey(ctx context.Context, name string) (id uint64, key string, err error) {
	if id, err = s.CreateWorkspace(ctx, Operator(0), name); err != nil {
		return 0, "", err
	}
	_, key, err = s.CreateKey(ctx, Operator(id), NewKey{Name: "admin", Scope: account.Admin})
	return id, key, err
}

// SampleWorkspace returns the workspace for made-up data, creating it on first use. The owners of the first
// workspace own it too, as does one who is set up later.
func (s *Service) SampleWorkspace(ctx context.Context) (id uint64, err error) {
	first, err := s.FirstWorkspace(ctx)
	if err != nil {
		return 0, err
	}
	err = s.inWorkspace(ctx, first, func(tx pgx.Tx) error {
		if err := tx.QueryRow(ctx, `SELECT coalesce(sample_workspace, 0) FROM installation`).Scan(&id); err != nil {
			return err
		}
		if id == 0 {
			if id, err = insertWorkspace(ctx, tx, "Sample data"); err != nil {
				return err
			}
			if _, err := tx.Exec(ctx, `UPDATE installation SET sample_workspace = $1`, id); err != nil {
				return err
			}
		}
		return shareSample(ctx, tx, first)
	})
	if err != nil {
		return 0, fmt.Errorf("creating the sample workspace: %w", err)
	}
	return id, nil
}

// shareSample makes the owners of a workspace owners of the sample too, if that workspace is the first.
func shareSample(ctx context.Context, tx pgx.Tx, workspace uint64) error {
	_, err := tx.Exec(ctx, `
		INSERT INTO members (workspace_id, user_id, role)
		SELECT i.sample_workspace, m.user_id, m.role FROM installation i JOIN members m ON m.workspace_id = i.first_workspace
		WHERE i.first_workspace = $1 AND i.sample_workspace IS NOT NULL AND m.role = 'owner'
		ON CONFLICT DO NOTHING`, workspace)
	return err
}

// RenameWorkspace changes the name of the caller's workspace.
func (s *Service) RenameWorkspace(ctx context.Context, who account.Principal, name string) error {
	name, err := account.ParseName("name", name)
	if err != nil {
		return err
	}
	if _, err := s.pool.Exec(ctx, `UPDATE workspaces SET name = $2 WHERE id = $1`, who.Workspace, name); err != nil {
		return fmt.Errorf("renaming a workspace: %w", err)
	}
	return nil
}

func insertWorkspace(ctx context.Context, tx pgx.Tx, name string) (id uint64, err error) {
	if err := tx.QueryRow(ctx, `INSERT INTO workspaces (name) VALUES ($1) RETURNING id`, name).Scan(&id); err != nil {
		return 0, fmt.Errorf("creating a workspace: %w", err)
	}
	return id, nil
}
