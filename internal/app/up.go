package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"hoplog/internal/command/accounts"
	"hoplog/internal/engines"
	"hoplog/internal/platform/kafka"
)

// AddressFile is the file in the data folder that holds the URL that `hoplog up` listens on while it runs.
const AddressFile = "address"

// Up is the command that runs everything in one process.
type Up struct {
	Listen string `default:"127.0.0.1:8080" placeholder:"ADDR" help:"Where to serve short links, the API and the dashboard."`
	ProcessSettings
	SiteSettings
	ClickHouseSettings
	APISettings
	RedirectorSettings
	AggregatorSettings
	GeoSettings
	KafkaSettings
}

// Run serves until ctx ends.
func (c *Up) Run(ctx context.Context) error {
	p, err := newProcess(c.ProcessSettings, c.Listen)
	if err != nil {
		return err
	}
	defer p.close()
	var topic *kafka.Topic
	if len(c.KafkaBrokers) > 0 {
		topic, err = p.openTopic(c.KafkaSettings)
	}
	if err = errors.Join(err, p.useSite(c.SiteSettings, p.localURL())); err != nil {
		return err
	}
	local, err := engines.Start(ctx, engines.Options{
		Dir: c.Data, Postgres: c.PostgresURL == "", ClickHouse: c.ClickHouseURL == "", Log: p.log, Progress: os.Stderr,
		ForRedirects: true,
	})
	if err != nil {
		return err
	}
	p.cleanUp = append([]func(){local.Stop}, p.cleanUp...)
	p.settings.PostgresURL = cmp.Or(c.PostgresURL, local.PostgresURL)
	c.ClickHouseURL = cmp.Or(c.ClickHouseURL, local.ClickHouseURL)
	if err := c.add(ctx, p, topic); err != nil {
		return err
	}

	address := filepath.Join(c.Data, AddressFile)
	if err := os.WriteFile(address, []byte(p.localURL()+"\n"), 0o600); err != nil {
		p.log.Warn("the address was not saved, so the command-line client needs to be given it", "error", err)
	}
	defer func() { _ = os.Remove(address) }()
	return p.run(ctx, func() { p.welcome(ctx, local.BI) })
}

func (c *Up) add(ctx context.Context, p *process, topic *kafka.Topic) error {
	err := errors.Join(p.usePostgres(), p.addClickHouse(c.ClickHouseSettings), p.addPlaces(ctx, c.GeoSettings),
		p.addAPI(c.APISettings))
	if err != nil {
		return err
	}
	clicks, err := p.addJournal(c.JournalSettings, p.addAggregator(c.AggregatorSettings, topic))
	if err != nil {
		return err
	}
	return p.addRedirector(c.RedirectorSettings, clicks)
}

// welcome says how to use a Hoplog that has just started. It prints where secrets are, not the secrets themselves,
// except for the set-up link, which works once.
func (p *process) welcome(ctx context.Context, bi engines.BILogin) {
	fmt.Printf("\nHoplog is running at %s\n\n", p.site.BaseURL())
	switch token, err := accounts.New(p.pool).SetupToken(ctx); {
	case err != nil:
		p.log.Error("no set-up link was made", "error", err)
	case token != "":
		fmt.Printf("Create the owner's account (this link works once):\n  %s/app/setup#%s\n\n", p.site.BaseURL(), token)
	default:
		fmt.Printf("Dashboard:\n  %s/app/\n\n", p.site.BaseURL())
	}
	fmt.Printf("Shorten a URL:\n  curl %s/api/v1/urls -H \"Authorization: Bearer $(cat %s)\" -d '{\"url\": \"https://example.com\"}'\n\n",
		p.localURL(), shellQuote(filepath.Join(p.settings.Data, accounts.AdminKeyFile)))
	if bi.User == "" {
		return
	}
	passwordFile := filepath.Join(p.settings.Data, "bi.password")
	if err := os.WriteFile(passwordFile, []byte(bi.Password+"\n"), 0o600); err != nil {
		p.log.Error("the BI password was not saved", "error", err)
	}
	fmt.Printf("BI tools: ClickHouse at 127.0.0.1, HTTP port %d or native port %d, database hoplog,\n  user %s, password in %s\n\n",
		bi.HTTPPort, bi.Port, bi.User, passwordFile)
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
