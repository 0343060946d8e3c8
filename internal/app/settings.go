package app

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/term"
)

// Folder is the setting of every command that works on a data folder.
type Folder struct {
	Data string `default:"${data}" type:"path" placeholder:"DIR" help:"The data folder: the journal, admin.key and any local engines."`
}

// Logging says what a process writes to standard error.
type Logging struct {
	LogLevel  slog.Level `default:"info" help:"debug, info, warn or error."`
	LogFormat string     `default:"auto" enum:"auto,text,json" help:"text or json; auto is text at a terminal."`
}

// ProcessSettings are those of every service.
type ProcessSettings struct {
	Folder
	Logging
	PostgresURL    string        `placeholder:"URL" help:"The Postgres primary, as postgres://user:password@host:5432/hoplog?sslmode=verify-full."`
	MetricsListen  string        `placeholder:"ADDR" help:"Where to serve /metrics and Go's profiles, such as 127.0.0.1:9090. Keep it private. Off by default."`
	MaxConnections int           `default:"4096" help:"The most open connections from clients, of up to 50 KB each. Half the limit on open files is used if that is less. At the limit, idle and slow connections are closed first."`
	DrainDelay     time.Duration `default:"0s" help:"How long to go on serving after a stop signal, with /readyz failing, so that a load balancer notices first."`
}

// Validate is called when the command line has been read.
func (s ProcessSettings) Validate() error {
	if s.MaxConnections < 1 {
		return badSetting("max-connections", errors.New("must be at least 1"))
	}
	return nil
}

// SiteSettings say how Hoplog is reached.
type SiteSettings struct {
	BaseURL        string   `placeholder:"URL" help:"The public address of the main host, such as https://s.example.com. By default, the redirector's own."`
	TrustedProxies []string `default:"127.0.0.0/8,::1" placeholder:"CIDR" help:"Addresses and networks whose X-Forwarded-For is believed, or none. A list replaces the default, which is this machine."`
}

// ClickHouseSettings say where clicks are kept.
type ClickHouseSettings struct {
	ClickHouseURL string `name:"clickhouse-url" placeholder:"URL" help:"ClickHouse, as clickhouse://user:password@host:9440/hoplog?secure=true."`
}

// GeoSettings say how addresses become places.
type GeoSettings struct {
	GeoDatabase string `placeholder:"FILE" help:"An MMDB file; one in MaxMind's city layout adds regions and cities. By default DB-IP's countries are fetched once. off records no places."`
}

// defaultData follows the XDG base directories.
func defaultData() string {
	home, _ := os.UserHomeDir()
	return filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(home, ".local", "share")), "hoplog")
}

func (s Logging) logger() *slog.Logger {
	options := &slog.HandlerOptions{Level: s.LogLevel}
	if s.LogFormat == "text" || (s.LogFormat == "auto" && term.IsTerminal(int(os.Stderr.Fd()))) {
		return slog.New(slog.NewTextHandler(os.Stderr, options))
	}
	return slog.New(slog.NewJSONHandler(os.Stderr, options))
}

// badSetting names the setting to change, in both of its spellings. It returns nil for a nil error.
func badSetting(flag string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("--%s (HOPLOG_%s): %w", flag, strings.ToUpper(strings.ReplaceAll(flag, "-", "_")), err)
}

// required refuses an empty setting.
func required(flag, value, example string) error {
	if value != "" {
		return nil
	}
	return badSetting(flag, fmt.Errorf("set it, to something like %s", example))
}
