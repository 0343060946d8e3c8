package app

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5/pgxpool"

	"hoplog/internal/backup"
	"hoplog/internal/command/links"
	"hoplog/internal/link"
	"hoplog/internal/query/linklist"
)

// AdminHosts holds the operator's commands on host names, and on what keeps a short link where it is.
type AdminHosts struct {
	Claims        adminClaims        `cmd:"" help:"List the domains that wait for a proof or for approval."`
	ApproveDomain adminApproveDomain `cmd:"" help:"Make a workspace's pending domain live."`
	RejectDomain  adminRejectDomain  `cmd:"" help:"Remove a workspace's pending domain."`
	Hosts         adminListHosts     `cmd:"" help:"List the names that serve the main host's links."`
	AddHost       adminAddHost       `cmd:"" help:"Make one more name serve the main host's links."`
	RemoveHost    adminRemoveHost    `cmd:"" help:"Stop a former name of the main host from serving its links."`
	Restored      adminRestored      `cmd:"" help:"After a restore with other tools, or a failover that lost writes: keep lost codes from being issued again."`
}

func (d Database) withLinks(ctx context.Context, work func(*links.Service) error) error {
	return d.withPool(ctx, func(pool *pgxpool.Pool) error { return work(links.New(links.Config{Pool: pool})) })
}

type adminClaims struct{ Database }

func (c *adminClaims) Run(ctx context.Context) error {
	return c.withPool(ctx, func(pool *pgxpool.Pool) error {
		claims, err := linklist.New(pool, link.Site{}).Claims(ctx)
		for _, claim := range claims {
			fmt.Printf("%s\t%d\t%s\n", claim.Host, claim.Workspace, claim.WorkspaceName)
		}
		return err
	})
}

// ClaimArguments name a pending domain.
type ClaimArguments struct {
	Database
	Domain    string `arg:"" env:"-"`
	Workspace uint64 `arg:"" env:"-" help:"The id of the workspace that has asked for it."`
}

type adminApproveDomain struct{ ClaimArguments }

func (c *adminApproveDomain) Run(ctx context.Context) error {
	return c.withLinks(ctx, func(s *links.Service) error {
		domain, err := s.ApproveClaim(ctx, c.Workspace, c.Domain)
		return printUnless(err, domain.Host+" is live.")
	})
}

type adminRejectDomain struct{ ClaimArguments }

func (c *adminRejectDomain) Run(ctx context.Context) error {
	return c.withLinks(ctx, func(s *links.Service) error {
		return printUnless(s.RejectClaim(ctx, c.Workspace, c.Domain), "The claim is removed.")
	})
}

type adminListHosts struct{ Database }

func (c *adminListHosts) Run(ctx context.Context) error {
	return c.withLinks(ctx, func(s *links.Service) error {
		hosts, err := s.MainHosts(ctx)
		for _, host := range hosts {
			fmt.Println(host)
		}
		return err
	})
}

type adminAddHost struct {
	Database
	Host string `arg:"" env:"-"`
}

func (c *adminAddHost) Run(ctx context.Context) error {
	return c.withLinks(ctx, func(s *links.Service) error {
		return printUnless(s.AddMainHost(ctx, c.Host), c.Host+" serves the main host's links.")
	})
}

type adminRemoveHost struct {
	Database
	Host string `arg:"" env:"-"`
}

func (c *adminRemoveHost) Run(ctx context.Context) error {
	return c.withLinks(ctx, func(s *links.Service) error {
		return printUnless(s.RemoveMainHost(ctx, c.Host),
			c.Host+" no longer serves the main host's links, unless it is the base URL. Restart the API before adding it as a domain.")
	})
}

type adminRestored struct{ Database }

func (c *adminRestored) Run(ctx context.Context) error {
	return c.withPool(ctx, func(pool *pgxpool.Pool) error {
		return printUnless(backup.SkipLostIDs(ctx, pool), "The counters have moved on. Restart any API that is running.")
	})
}
