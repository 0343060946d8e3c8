package app

import (
	"cmp"
	"context"
	"errors"

	"github.com/jackc/pgx/v5/pgxpool"

	"hoplog/internal/link"
	"hoplog/internal/redirect"
	"hoplog/internal/web/visit"
)

// defaultBaseURL is where short links are served unless a setting says otherwise.
const defaultBaseURL = "http://127.0.0.1:8080"

// Redirector is the program that answers visits.
type Redirector struct {
	Listen string `default:"127.0.0.1:8080" placeholder:"ADDR" help:"Where to serve short links."`
	ProcessSettings
	SiteSettings
	RedirectorSettings
	GeoSettings
	KafkaSettings
}

// RedirectorSettings are those of the redirector alone.
type RedirectorSettings struct {
	PostgresReplicaURLs []string `name:"postgres-replica-urls" placeholder:"URL" help:"Replicas to look links up in before the primary."`
	CacheMB             uint     `name:"cache-mb" default:"96" help:"Memory for cached links, of about 400 bytes each."`
	RootURL             string   `placeholder:"URL" help:"Where the main host sends a visit without a code. The dashboard by default."`
	NotFoundURL         string   `placeholder:"URL" help:"Where the main host sends a visit with an unknown code. The 404 page by default."`
	JournalSettings
}

// Run serves until ctx ends.
func (c *Redirector) Run(ctx context.Context) error {
	p, err := newProcess(c.ProcessSettings, c.Listen)
	if err != nil {
		return err
	}
	defer p.close()
	topic, err := p.openTopic(c.KafkaSettings)
	if err = errors.Join(err, p.usePostgres(), p.useSite(c.SiteSettings, p.localURL())); err != nil {
		return err
	}
	if err := p.addPlaces(ctx, c.GeoSettings); err != nil {
		return err
	}
	clicks, err := p.addJournal(c.JournalSettings, topic.Producer())
	if err != nil {
		return err
	}
	if err := p.addRedirector(c.RedirectorSettings, clicks); err != nil {
		return err
	}
	return p.run(ctx, func() {})
}

// addRedirector comes after every other service, because it takes all the paths that are left.
func (p *process) addRedirector(s RedirectorSettings, clicks redirect.Recorder) error {
	rootURL, err := optionalURL("root-url", s.RootURL)
	if err != nil {
		return err
	}
	notFoundURL, err := optionalURL("not-found-url", s.NotFoundURL)
	if err != nil {
		return err
	}
	if s.CacheMB == 0 {
		return badSetting("cache-mb", errors.New("must be at least 1"))
	}
	var replicas []*pgxpool.Pool
	for _, url := range s.PostgresReplicaURLs {
		replica, err := p.openPool("postgres-replica-urls", url)
		if err != nil {
			return err
		}
		replicas = append(replicas, replica)
	}
	// A pool of its own, so that no load on the API can hold up a visit.
	primary, err := p.openPool("postgres-url", p.settings.PostgresURL)
	if err != nil {
		return err
	}
	p.onStart(func(ctx context.Context) error {
		redirector, err := redirect.New(ctx, redirect.Config{
			Primary: primary, Replicas: replicas, Site: p.site,
			Main:       link.Domain{RootURL: cmp.Or(rootURL, "/app/"), NotFoundURL: notFoundURL},
			CacheBytes: uint64(s.CacheMB) << 20, Clicks: clicks, Places: p.places, Passwords: p.passwords,
			Log: p.log, Metrics: p.metrics,
		})
		if err != nil {
			return err
		}
		p.work(redirector.Run)
		p.checks = append(p.checks, redirector.Ready)
		p.router.Use(visit.Handler(redirector, p.proxies))
		return nil
	})
	return nil
}

func optionalURL(flag, raw string) (string, error) {
	if raw == "" {
		return "", nil
	}
	url, err := link.Policy{}.Destination("it", raw)
	return url, badSetting(flag, err)
}
