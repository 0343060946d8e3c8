package app

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"

	"github.com/gofiber/fiber/v2"

	"hoplog/internal/command/accounts"
	"hoplog/internal/command/codes"
	"hoplog/internal/command/imports"
	"hoplog/internal/command/links"
	"hoplog/internal/command/shares"
	"hoplog/internal/fault"
	"hoplog/internal/link"
	"hoplog/internal/query/exports"
	"hoplog/internal/query/linklist"
	"hoplog/internal/web/api"
	"hoplog/internal/web/dashboard"
	"hoplog/internal/web/edge"
	"hoplog/internal/web/server"
)

// API is the program that serves the JSON API and the dashboard.
type API struct {
	Listen string `default:"127.0.0.1:8081" placeholder:"ADDR" help:"Where to serve the API and the dashboard."`
	ProcessSettings
	SiteSettings
	ClickHouseSettings
	APISettings
}

// APISettings are those of the API alone.
type APISettings struct {
	APIRate        uint           `name:"api-rate" default:"1000" help:"Requests a second for each key, on each API process. 0 is no limit."`
	Generator      string         `default:"random" help:"How codes are made unless a request says: random, counter, sequential, hash, snowflake or snowflake-compact."`
	AllowedSchemes []string       `placeholder:"SCHEME" help:"Schemes that destinations may have beside http and https, such as mailto."`
	BlockedHosts   []string       `placeholder:"HOST" help:"Hosts that no new destination may have, subdomains included."`
	BlockList      string         `type:"path" placeholder:"FILE" help:"A file of more blocked hosts, one on each line; # starts a comment. Read at start."`
	DNSResolver    netip.AddrPort `name:"dns-resolver" placeholder:"ADDR" help:"The DNS server to ask for the proofs of domains, such as 9.9.9.9:53. The machine's own by default."`
	AccountSettings
	WebhookSettings
}

// Run serves until ctx ends.
func (c *API) Run(ctx context.Context) error {
	p, err := newProcess(c.ProcessSettings, c.Listen)
	if err != nil {
		return err
	}
	defer p.close()
	err = errors.Join(p.usePostgres(), p.useSite(c.SiteSettings, defaultBaseURL), p.addClickHouse(c.ClickHouseSettings), p.addAPI(c.APISettings))
	if err != nil {
		return err
	}
	return p.run(ctx, func() {})
}

func (p *process) addAPI(s APISettings) error {
	policy, err := s.policy()
	if err != nil {
		return err
	}
	if !slices.Contains(codes.Names(), s.Generator) {
		return badSetting("generator", fmt.Errorf("%q is not one of %s", s.Generator, strings.Join(codes.Names(), ", ")))
	}
	webhookNetworks, err := server.ParseProxies(s.WebhookAllow)
	if err != nil {
		return badSetting("webhook-allow", err)
	}
	p.onStart(func(ctx context.Context) error {
		config := api.Config{
			Proxies: p.proxies, Rate: int(s.APIRate), Log: p.log, Metrics: p.metrics, Accounts: accounts.New(p.pool),
			ProxyLog: p.proxyLog,
		}
		config.Accounts.OpenWorkspaces = s.OpenWorkspaces
		if err := config.Accounts.Bootstrap(ctx, p.settings.Data); err != nil {
			return err
		}
		if err := p.recordMainHost(ctx); err != nil {
			return err
		}
		config.Site, config.LinkList = p.site, linklist.New(p.pool, p.site)
		generators, err := codes.New(ctx, p.pool, p.log)
		if err != nil {
			return err
		}
		config.Links = links.New(links.Config{
			Pool: p.pool, Site: p.site, Policy: policy, Generators: generators, Generator: s.Generator,
			Passwords: p.passwords, Resolver: s.resolver(), Log: p.log,
		})
		if err := p.addStatistics(ctx, &config); err != nil {
			return err
		}
		config.Shares = shares.New(p.pool)
		config.Imports, config.Exports = imports.New(config.Links), exports.New(p.pool, p.site, config.Stats)

		config.Webhooks = p.startWebhooks(webhookNetworks)
		p.work(config.Links.Run)
		p.private.Handle("GET /traefik", edge.Provider(p.pool, p.site))
		api.Mount(p.router, config)
		p.router.All("/app", p.onMainHost)
		p.router.All("/app/+", p.onMainHost)
		return dashboard.Mount(p.router)
	})
	return nil
}

// recordMainHost stores today's name of the main host, and learns its former ones.
func (p *process) recordMainHost(ctx context.Context) error {
	writer := links.New(links.Config{Pool: p.pool, Site: p.site, Log: p.log})
	if err := writer.RecordMainHost(ctx); fault.KindOf(err) == fault.Conflict {
		return badSetting("base-url", err)
	} else if err != nil {
		return err
	}
	names, err := writer.MainHosts(ctx)
	p.site.Former = slices.DeleteFunc(names, func(name string) bool { return name == link.Hostname(p.site.Host) })
	return err
}

// onMainHost keeps the dashboard to the main host. A former name sends the browser there, so that bookmarks,
// invitations and shared reports survive a move.
func (p *process) onMainHost(c *fiber.Ctx) error {
	switch uri := c.Request().URI(); {
	case p.site.IsMain(string(uri.Host())):
		return c.Next()
	case p.site.IsFormer(string(uri.Host())):
		return c.Redirect(p.site.BaseURL() + string(uri.RequestURI()))
	}
	return fiber.ErrNotFound
}

func (s APISettings) resolver() *net.Resolver {
	if !s.DNSResolver.IsValid() {
		return net.DefaultResolver
	}
	return &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, s.DNSResolver.String())
	}}
}

func (s APISettings) policy() (link.Policy, error) {
	blocked := s.BlockedHosts
	if s.BlockList != "" {
		text, err := os.ReadFile(s.BlockList)
		if err != nil {
			return link.Policy{}, badSetting("block-list", err)
		}
		for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
			hosts, _, _ := strings.Cut(line, "#")
			blocked = append(blocked, strings.Fields(hosts)...)
		}
	}
	if _, err := link.NewPolicy(s.AllowedSchemes, nil); err != nil {
		return link.Policy{}, badSetting("allowed-schemes", err)
	}
	policy, err := link.NewPolicy(s.AllowedSchemes, blocked)
	return policy, badSetting("blocked-hosts", err)
}
