package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"hoplog/internal/command/accounts"
	"hoplog/internal/command/links"
	"hoplog/internal/fault"
)

// AccountSettings say what users may do on this server.
type AccountSettings struct {
	OpenWorkspaces bool `help:"Let every user create workspaces. By default only the owners of the first workspace do."`
}

type adminUsers struct {
	Database
	Search string `arg:"" optional:"" help:"Part of an address or a name."`
}

func (c *adminUsers) Run(ctx context.Context) error {
	return c.withAccounts(ctx, func(s *accounts.Service) error {
		users, err := s.AllUsers(ctx, accounts.Search{Text: c.Search, Limit: math.MaxInt32})
		for _, u := range slices.Backward(users) {
			status := "enabled"
			if u.Disabled {
				status = "disabled"
			} else if u.Operator {
				status = "operator"
			}
			fmt.Printf("%s\t%s\t%s\n", u.Email, u.Name, status)
		}
		return err
	})
}

type adminWorkspaces struct {
	Database
	MainHost
	Search string `arg:"" optional:"" help:"Part of a name or of a member's address, or a short link."`
}

func (c *adminWorkspaces) Run(ctx context.Context) error {
	site, err := c.site(c.Data)
	if err != nil && strings.Contains(c.Search, "/") { // only a short link needs the main host's name
		return err
	}
	return c.withAccounts(ctx, func(s *accounts.Service) error {
		workspaces, err := s.AllWorkspaces(ctx, site, accounts.Search{Text: c.Search, Limit: math.MaxInt32})
		for _, w := range slices.Backward(workspaces) {
			fmt.Printf("%d\t%s\t%s\t%s\n", w.ID, w.Name, w.Status, cmp.Or(strings.Join(w.Owners, ", "), "no owner"))
		}
		return err
	})
}

// OneUser is the setting of the operator's commands that act on a user.
type OneUser struct {
	Database
	Email string `arg:""`
}

func (u OneUser) change(ctx context.Context, done string, work func(*accounts.Service, uint64) error) error {
	return u.withAccounts(ctx, func(s *accounts.Service) error {
		id, err := s.UserID(ctx, u.Email)
		if err == nil {
			err = work(s, id)
		}
		if refusal, ok := errors.AsType[*fault.Error](err); ok && refusal.Field == "leave_ownerless" {
			return errors.New("--leave-ownerless " + refusal.Message)
		}
		return printUnless(err, u.Email+" "+done)
	})
}

// Ownerless is the setting of the operator's commands that can take a workspace's last owner away.
type Ownerless struct {
	LeaveOwnerless bool `env:"-" help:"Go ahead even if the user is the only owner of a workspace."`
}

// OneWorkspace is the setting of the operator's commands that shut a workspace out or let it back in.
type OneWorkspace struct {
	Database
	ID uint64 `arg:"" help:"As listed by hoplog admin workspaces."`
}

func (w OneWorkspace) change(
	ctx context.Context, done string, work func(*accounts.Service, *links.Service) error,
) error {
	return w.withPool(ctx, func(pool *pgxpool.Pool) error {
		err := work(accounts.New(pool), links.New(links.Config{Pool: pool}))
		return printUnless(err, fmt.Sprintf("Workspace %d %s", w.ID, done))
	})
}

type adminDisable struct {
	User      disableUser      `cmd:"" help:"Keep a user from signing in, and revoke their sessions, keys, invitations and shared reports."`
	Workspace disableWorkspace `cmd:"" help:"Stop a workspace's links, members, keys, shared reports and webhooks."`
}

type disableUser struct {
	OneUser
	Ownerless
}

func (c *disableUser) Run(ctx context.Context) error {
	return c.change(ctx, "is disabled, and signed out everywhere.", func(s *accounts.Service, id uint64) error {
		return s.DisableUser(ctx, accounts.Operator(0), id, c.LeaveOwnerless)
	})
}

type disableWorkspace struct{ OneWorkspace }

func (c *disableWorkspace) Run(ctx context.Context) error {
	return c.change(ctx, "is disabled, and its links answer 410.", func(s *accounts.Service, l *links.Service) error {
		return s.SetWorkspaceDisabled(ctx, l, c.ID, true)
	})
}

type adminEnable struct {
	User      enableUser      `cmd:"" help:"Let a user sign in again."`
	Workspace enableWorkspace `cmd:"" help:"Restore all that disabling a workspace stopped."`
}

type enableUser struct{ OneUser }

func (c *enableUser) Run(ctx context.Context) error {
	return c.change(ctx, "can sign in.", func(s *accounts.Service, id uint64) error { return s.EnableUser(ctx, id) })
}

type enableWorkspace struct{ OneWorkspace }

func (c *enableWorkspace) Run(ctx context.Context) error {
	return c.change(ctx, "is enabled.", func(s *accounts.Service, l *links.Service) error {
		return s.SetWorkspaceDisabled(ctx, l, c.ID, false)
	})
}

type adminDelete struct {
	User      deleteUser      `cmd:"" help:"Delete a user. The links that they made stay."`
	Workspace deleteWorkspace `cmd:"" help:"Delete a workspace with its links and clicks. If this is interrupted, run it again."`
}

type deleteUser struct {
	OneUser
	Ownerless
}

func (c *deleteUser) Run(ctx context.Context) error {
	return c.change(ctx, "is deleted.", func(s *accounts.Service, id uint64) error {
		return s.DeleteUser(ctx, accounts.Operator(0), id, c.LeaveOwnerless)
	})
}

type deleteWorkspace struct {
	OneWorkspace
	Name string `required:"" env:"-" help:"The workspace's name, as a guard against a mistyped id."`
}

func (c *deleteWorkspace) Run(ctx context.Context) error {
	return c.change(ctx, "is deleted; its clicks are being erased.", func(s *accounts.Service, l *links.Service) error {
		name, err := s.WorkspaceName(ctx, c.ID)
		if err != nil {
			return err
		}
		if name != c.Name {
			return fmt.Errorf("workspace %d is named %q, not %q; nothing was deleted", c.ID, name, c.Name)
		}
		return s.DeleteWorkspace(ctx, l, accounts.Operator(0), c.ID)
	})
}
