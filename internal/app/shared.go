package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"hoplog/internal/link"
	"hoplog/internal/platform/clickhouse"
	"hoplog/internal/platform/geo"
	"hoplog/internal/platform/password"
	"hoplog/internal/platform/postgres"
	"hoplog/internal/platform/proxylog"
	"hoplog/internal/web/server"
)

// shared is what several services of one process use. A use or add method sets up each part.
type shared struct {
	pool      *pgxpool.Pool
	passwords *password.Hasher

	site     link.Site
	proxies  server.Proxies
	proxyLog *proxylog.Log

	house         *clickhouse.DB
	houseMigrated chan struct{} // closed once it is

	places *geo.DB
}

// usePostgres comes before any service.
func (p *process) usePostgres() (err error) {
	if err := required("postgres-url", p.settings.PostgresURL, "postgres://user:password@host:5432/hoplog"); err != nil {
		return err
	}
	if p.pool, err = p.openPool("postgres-url", p.settings.PostgresURL); err != nil {
		return err
	}
	p.passwords = password.New()
	p.onStart(func(ctx context.Context) error {
		err := postgres.Migrate(ctx, p.pool)
		if _, refused := errors.AsType[*pgconn.ConnectError](err); refused {
			return badSetting("postgres-url", err)
		}
		return err
	})
	p.proxyLog = proxylog.New(p.pool)
	p.onStart(p.watchProxies)
	return nil
}

// watchProxies comes before every route, so that it sees all requests.
func (p *process) watchProxies(ctx context.Context) error {
	if p.site.Host == "" { // the process has no visitors
		return nil
	}
	if err := p.proxyLog.Forget(ctx, p.proxies); err != nil {
		p.log.Warn("a notice of an untrusted proxy may be out of date", "error", err) // no reason not to start
	}
	p.work(func(ctx context.Context) error { return p.proxyLog.Run(ctx, p.log) })
	p.router.Use(p.proxies.Watch(p.proxyLog.Note))
	return nil
}

func (p *process) openPool(flag, url string) (*pgxpool.Pool, error) {
	pool, err := postgres.Open(url)
	if err != nil {
		return nil, badSetting(flag, err)
	}
	p.onStop(pool.Close)
	return pool, nil
}

// localURL returns an address at which this machine reaches the process.
func (p *process) localURL() string {
	address := p.listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		return fmt.Sprintf("http://localhost:%d", address.Port)
	}
	return "http://" + address.String()
}

// useSite falls back on the redirector's own URL.
func (p *process) useSite(s SiteSettings, redirector string) (err error) {
	if p.site, err = link.ParseSite(cmp.Or(s.BaseURL, redirector)); err != nil {
		return badSetting("base-url", err)
	}
	p.site.Guessed = s.BaseURL == ""
	p.proxies, err = server.ParseProxies(s.TrustedProxies)
	return badSetting("trusted-proxies", err)
}

// afterClickHouse holds a worker back until ClickHouse is migrated.
func (p *process) afterClickHouse(run func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		select {
		case <-p.houseMigrated:
			return run(ctx)
		case <-ctx.Done():
			return nil
		}
	}
}
