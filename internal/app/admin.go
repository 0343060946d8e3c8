package app

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/term"

	"hoplog/internal/account"
	"hoplog/internal/command/accounts"
	"hoplog/internal/engines"
	"hoplog/internal/link"
	"hoplog/internal/platform/postgres"
)

// Admin holds the operator's commands. They need the database and no key, so they work when everyone is locked out.
type Admin struct {
	Owner      adminOwner      `cmd:"" help:"Create a user who owns a workspace. The password is asked for, or read from standard input."`
	Password   adminPassword   `cmd:"" help:"Set a user's password and end their sessions."`
	Key        adminKey        `cmd:"" help:"Print a new API key."`
	Invite     adminInvite     `cmd:"" help:"Print an invitation link."`
	Workspace  adminWorkspace  `cmd:"" help:"Create a workspace and print its id."`
	Workspaces adminWorkspaces `cmd:"" help:"List the workspaces."`
	Users      adminUsers      `cmd:"" help:"List the users."`
	Disable    adminDisable    `cmd:"" help:"Shut out a user or a workspace."`
	Enable     adminEnable     `cmd:"" help:"Let a disabled user or workspace back in."`
	Delete     adminDelete     `cmd:"" help:"Delete a user or a workspace."`
	AdminHosts
}

// Database is the setting of the commands that work on Postgres directly.
type Database struct {
	Folder
	PostgresURL string `placeholder:"URL" help:"The Postgres primary. By default, the one that is running on the data folder."`
}

func (d Database) withAccounts(ctx context.Context, work func(*accounts.Service) error) error {
	return d.withPool(ctx, func(pool *pgxpool.Pool) error { return work(accounts.New(pool)) })
}

func (d Database) withPool(ctx context.Context, work func(*pgxpool.Pool) error) error {
	local, _ := engines.Running(d.Data) // a folder that cannot be read has no engine for us
	url := cmp.Or(d.PostgresURL, local.PostgresURL)
	if url == "" {
		return fmt.Errorf("no Hoplog is running on %s: start `hoplog up`, or name its --data folder or a --postgres-url", d.Data)
	}
	pool, err := postgres.Open(url)
	if err != nil {
		return badSetting("postgres-url", err)
	}
	defer pool.Close()
	if err := postgres.Migrate(ctx, pool); err != nil {
		return err
	}
	return work(pool)
}

// InWorkspace is the setting of the operator's commands that act on one workspace.
type InWorkspace struct {
	Database
	Workspace uint64 `env:"-" placeholder:"ID" help:"The first workspace by default."`
}

func (w InWorkspace) asOperator(ctx context.Context, work func(*accounts.Service, account.Principal) error) error {
	return w.withAccounts(ctx, func(s *accounts.Service) (err error) {
		if w.Workspace == 0 {
			if w.Workspace, err = s.FirstWorkspace(ctx); err != nil {
				return err
			}
		}
		return work(s, accounts.Operator(w.Workspace))
	})
}

type adminOwner struct {
	InWorkspace
	Email string `arg:""`
}

func (c *adminOwner) Run(ctx context.Context) error {
	return c.asOperator(ctx, func(s *accounts.Service, who account.Principal) error {
		password, err := readPassword(ctx)
		if err == nil {
			err = s.CreateOwner(ctx, who.Workspace, c.Email, password)
		}
		return printUnless(err, fmt.Sprintf("%s can sign in, as an owner of workspace %d.", c.Email, who.Workspace))
	})
}

type adminPassword struct {
	Database
	Email string `arg:""`
}

func (c *adminPassword) Run(ctx context.Context) error {
	return c.withAccounts(ctx, func(s *accounts.Service) error {
		password, err := readPassword(ctx)
		if err == nil {
			err = s.ResetPassword(ctx, c.Email, password)
		}
		return printUnless(err, c.Email+" has the new password, and is signed out everywhere.")
	})
}

type adminKey struct {
	InWorkspace
	Name    string        `arg:"" help:"What the key is for."`
	Scope   account.Scope `env:"-" default:"write" enum:"read,write,admin" help:"read, write or admin."`
	Expires time.Duration `env:"-" placeholder:"720h" help:"How long it lasts. For ever by default."`
}

func (c *adminKey) Run(ctx context.Context) error {
	return c.asOperator(ctx, func(s *accounts.Service, who account.Principal) error {
		request := accounts.NewKey{Name: c.Name, Scope: c.Scope}
		if c.Expires != 0 {
			request.ExpiresAt = new(time.Now().Add(c.Expires))
		}
		_, secret, err := s.CreateKey(ctx, who, request)
		return printUnless(err, secret)
	})
}

type adminInvite struct {
	InWorkspace
	Role  account.Role `env:"-" default:"editor" enum:"viewer,editor,owner" help:"viewer, editor or owner."`
	Email string       `env:"-" help:"The only address that may use the link. Any by default."`
	MainHost
}

// MainHost is the setting of the operator's commands that need the server's public address.
type MainHost struct {
	BaseURL string `placeholder:"URL" help:"The public address of the main host. By default, that of the Hoplog on the data folder."`
}

func (m MainHost) site(folder string) (link.Site, error) {
	running, _ := os.ReadFile(filepath.Join(folder, AddressFile))
	site, err := link.ParseSite(cmp.Or(m.BaseURL, strings.TrimSpace(string(running))))
	return site, badSetting("base-url", err)
}

func (c *adminInvite) Run(ctx context.Context) error {
	site, err := c.site(c.Data)
	if err != nil {
		return err
	}
	return c.asOperator(ctx, func(s *accounts.Service, who account.Principal) error {
		_, token, err := s.Invite(ctx, who, c.Role, c.Email)
		return printUnless(err, accounts.JoinURL(site, token))
	})
}

type adminWorkspace struct {
	Database
	Name string `arg:""`
}

func (c *adminWorkspace) Run(ctx context.Context) error {
	return c.withAccounts(ctx, func(s *accounts.Service) error {
		id, err := s.CreateWorkspace(ctx, accounts.Operator(0), c.Name)
		return printUnless(err, id)
	})
}

func printUnless(err error, result any) error {
	if err == nil {
		fmt.Println(result)
	}
	return err
}

// readPassword takes a new password from standard input, never from an argument, which other users could see.
func readPassword(ctx context.Context) (string, error) {
	stdin := int(os.Stdin.Fd())
	if !term.IsTerminal(stdin) {
		lines := bufio.NewScanner(os.Stdin)
		lines.Scan()
		return lines.Text(), lines.Err()
	}
	state, err := term.GetState(stdin)
	if err != nil {
		return "", err
	}
	// An interrupt does not end the read, and must not leave the terminal without its echo.
	defer context.AfterFunc(ctx, func() {
		_ = term.Restore(stdin, state)
		fmt.Fprintln(os.Stderr)
		os.Exit(130)
	})()
	var typed [2][]byte
	for i, prompt := range []string{"New password: ", "Once more: "} {
		fmt.Fprint(os.Stderr, prompt)
		typed[i], err = term.ReadPassword(stdin)
		fmt.Fprintln(os.Stderr)
		if err != nil {
			return "", err
		}
	}
	if string(typed[0]) != string(typed[1]) {
		return "", errors.New("the two passwords differ")
	}
	return string(typed[0]), nil
}
