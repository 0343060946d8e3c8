package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"time"

	"github.com/alecthomas/kong"

	"hoplog/internal/backup"
	"hoplog/internal/command/accounts"
	"hoplog/internal/doctor"
	"hoplog/internal/engines"
	"hoplog/internal/platform/clickhouse"
)

//go:generate go test -run=TestConfigurationReference . -update

// Operations are the commands that look after an installation.
type Operations struct {
	Doctor  doctorCommand  `cmd:"" group:"Operate" help:"Check the engines, the disk, the lag and the proxy settings, and say what to do."`
	Backup  backupCommand  `cmd:"" group:"Operate" help:"Copy all links, accounts and clicks into a new folder, while serving."`
	Restore restoreCommand `cmd:"" group:"Operate" help:"Fill a new data folder, or empty databases, from a backup."`

	AcceptLoss acceptLossCommand `cmd:"" group:"Operate" help:"Go on without clicks that are lost: use an empty ClickHouse in place of the old one, and delete damaged parts."`
}

type versionFlag struct {
	Version kong.VersionFlag `env:"-" help:"Print the version."`
}

// version is what Go stamps from Git: the tag, or else the commit.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "(unknown)"
}

// Stores are the settings of the commands that work on both databases.
type Stores struct {
	Database
	ClickHouseSettings
}

// useRunning takes the data folder's running engines for those that have no setting.
func (s *Stores) useRunning() {
	running, _ := engines.Running(s.Data) // a folder that cannot be read has no engine for us
	s.use(running)
}

func (s *Stores) use(local engines.Logins) {
	s.PostgresURL, s.ClickHouseURL = cmp.Or(s.PostgresURL, local.PostgresURL), cmp.Or(s.ClickHouseURL, local.ClickHouseURL)
}

// requireData keeps a command from making new engines in a mistyped folder.
func (s *Stores) requireData() error {
	if _, err := engines.Running(s.Data); err != nil && (s.PostgresURL == "" || s.ClickHouseURL == "") {
		return badSetting("data", fmt.Errorf("found no Hoplog there: %w", err))
	}
	return nil
}

// startMissing runs the data folder's engines for those that have no URL yet, until p closes.
func (s *Stores) startMissing(ctx context.Context, p *process) error {
	if s.PostgresURL != "" && s.ClickHouseURL != "" {
		return nil
	}
	local, err := engines.Start(ctx, engines.Options{
		Dir: s.Data, Postgres: s.PostgresURL == "", ClickHouse: s.ClickHouseURL == "", Progress: os.Stderr,
	})
	if err != nil {
		return err
	}
	p.onStop(local.Stop)
	s.use(local.Logins)
	return nil
}

// connect opens the databases that have a URL, without migrating them, until p closes.
func (s *Stores) connect(p *process) (err error) {
	if s.PostgresURL != "" {
		if p.pool, err = p.openPool("postgres-url", s.PostgresURL); err != nil {
			return err
		}
	}
	if s.ClickHouseURL != "" {
		if p.house, err = clickhouse.Open(s.ClickHouseURL); err != nil {
			return badSetting("clickhouse-url", err)
		}
		p.onStop(func() { _ = p.house.Close() })
	}
	return nil
}

type doctorCommand struct {
	Stores
	PostgresReplicaURLs []string `name:"postgres-replica-urls" placeholder:"URL" help:"Replicas to check."`
	SiteSettings
	KafkaSettings
}

func (c *doctorCommand) Run(ctx context.Context) error {
	p := &process{}
	defer p.close()
	c.useRunning()
	if err := errors.Join(c.connect(p), p.useSite(c.SiteSettings, defaultBaseURL)); err != nil {
		return err
	}
	patient := doctor.Patient{Data: c.Data, Pool: p.pool, House: p.house, Proxies: p.proxies}
	if !p.site.Guessed {
		patient.BaseURL = p.site.BaseURL()
	}
	for _, url := range c.PostgresReplicaURLs {
		replica, err := p.openPool("postgres-replica-urls", url)
		if err != nil {
			return err
		}
		patient.Replicas = append(patient.Replicas, replica)
	}
	if len(c.KafkaBrokers) > 0 {
		var err error
		if patient.Topic, err = p.openTopic(c.KafkaSettings); err != nil {
			return err
		}
	}
	return patient.Examine(ctx, os.Stdout)
}

// BackupSettings are those of backup and restore.
type BackupSettings struct {
	Stores
	ClickHousePlace string `name:"clickhouse-place" placeholder:"SQL" help:"With --clickhouse-url: where that server keeps its part of the backup, such as File('monday') or S3('https://…/monday')."`
}

func (s *BackupSettings) checkPlace() error {
	if (s.ClickHouseURL == "") != (s.ClickHousePlace == "") {
		return badSetting("clickhouse-place", errors.New("it goes together with --clickhouse-url, since that server writes and reads its part itself; an example is File('monday')"))
	}
	return nil
}

func (s *BackupSettings) site(ctx context.Context, p *process) (backup.Site, error) {
	if err := s.startMissing(ctx, p); err != nil {
		return backup.Site{}, err
	}
	err := s.connect(p)
	return backup.Site{
		PostgresURL: s.PostgresURL, Pool: p.pool, House: p.house, Place: s.ClickHousePlace,
		Data: s.Data, Files: []string{accounts.AdminKeyFile, "clickhouse/users.d/*.xml"},
	}, err
}

type backupCommand struct {
	BackupSettings
	To string `arg:"" env:"-" type:"path" name:"folder" help:"A new folder."`
}

func (c *backupCommand) Run(ctx context.Context) error {
	if err := c.checkPlace(); err != nil {
		return err
	}
	if err := c.requireData(); err != nil {
		return err
	}
	p := &process{}
	defer p.close()
	c.useRunning()
	site, err := c.site(ctx, p)
	if err == nil {
		err = site.Create(ctx, c.To)
	}
	return printUnless(err, "The backup is in "+c.To+". It holds secrets: keep it private.")
}

type restoreCommand struct {
	BackupSettings
	From string `arg:"" env:"-" type:"path" name:"folder" help:"A backup's folder."`
}

func (c *restoreCommand) Run(ctx context.Context) error {
	from, err := backup.Open(c.From)
	if err = errors.Join(err, c.checkPlace()); err != nil {
		return err
	}
	p := &process{}
	defer p.close()
	site, err := c.site(ctx, p)
	if err == nil {
		err = site.Restore(ctx, from)
	}
	return printUnless(err, "Restored the backup of "+from.Time().Format(time.RFC3339)+". Hoplog can be started now.")
}
