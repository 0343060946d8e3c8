// Package rig runs Hoplog's real binaries on real engines, for the end-to-end tests and the benchmark.
//
// [Start] and what it returns report errors; the functions that take a [testing.TB] fail the test instead. A program
// that uses the rig calls engines.RunChild first; a test package calls testenv.Main.
package rig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"hoplog/internal/command/accounts"
	"hoplog/internal/engines"
)

// Options describe a cluster. The zero value is `hoplog up`.
//
// Unless Env says otherwise, the API has no rate limit. Loopback is a trusted proxy by default, so X-Forwarded-For
// makes a visitor.
type Options struct {
	// Full runs api, redirectors and aggregator as separate processes, with Kafka and a Postgres replica.
	Full        bool
	Redirectors int  // in the full shape; 2 by default
	NoReplica   bool // in the full shape

	KafkaProperties []string // as in engines.Options
	// BeforeStart is called in the full shape when the engines are up and the services exist, but have not started.
	BeforeStart func(*Cluster) error

	Env        []string            // "NAME=value" for every service
	ServiceEnv map[string][]string // by service name: hoplog, api, aggregator, redirector-1, …

	Bin string // the folder of the binaries; by default that of Binaries
	Dir string // by default a temporary folder, removed by Close
}

// Cluster is a running Hoplog. Under `hoplog up`, API, Aggregator and the only redirector are one Service.
type Cluster struct {
	engines.Logins
	Options

	API, Aggregator *Service
	Redirectors     []*Service
	Engines         *engines.Set  // nil under `hoplog up`, whose engines are its own children
	Pool            *pgxpool.Pool // the primary, as a superuser
	BaseURL         string        // of short links: the first redirector's
	Admin           *Client       // holds the key of admin.key

	temporary bool
	mu        sync.Mutex
	services  []*Service
}

// Start starts a cluster and returns when every service is ready.
func Start(ctx context.Context, opts Options) (*Cluster, error) {
	c := &Cluster{Options: opts}
	if err := c.start(ctx); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context) (err error) {
	if c.Bin == "" {
		if c.Bin, err = Binaries(ctx); err != nil {
			return err
		}
	}
	if c.temporary = c.Dir == ""; c.temporary {
		if c.Dir, err = os.MkdirTemp("", "hoplog-rig-"); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return err
	}
	if c.Full {
		err = c.startFull(ctx)
	} else {
		err = c.startUp(ctx)
	}
	if err != nil {
		return err
	}
	if c.Pool, err = openPool(c.PostgresURL); err != nil {
		return err
	}
	return c.API.await(ctx, func() error {
		key, err := os.ReadFile(filepath.Join(c.API.Dir, "admin.key"))
		c.Admin = c.Client(strings.TrimSpace(string(key)))
		return err
	})
}

func (c *Cluster) startUp(ctx context.Context) error {
	up, err := c.NewService("hoplog", "hoplog")
	if err != nil {
		return err
	}
	up.args = []string{"up", "--data", up.Dir, "--listen", up.Addr}
	c.API, c.Aggregator, c.Redirectors, c.BaseURL = up, up, []*Service{up}, up.URL
	if err := up.Start(ctx); err != nil {
		return err
	}
	c.Logins, err = engines.Running(up.Dir)
	c.PostgresURL = cmp.Or(c.PostgresURL, up.setting("HOPLOG_POSTGRES_URL"))
	c.ClickHouseURL = cmp.Or(c.ClickHouseURL, up.setting("HOPLOG_CLICKHOUSE_URL"))
	return err
}

func (c *Cluster) startFull(ctx context.Context) (err error) {
	c.Engines, err = engines.Start(ctx, engines.Options{
		Dir: c.enginesDir(), Postgres: true, ClickHouse: true, Kafka: true,
		KafkaProperties: c.KafkaProperties, Progress: os.Stderr,
	})
	if err != nil {
		return err
	}
	c.Logins = c.Engines.Logins
	if !c.NoReplica {
		if err := c.Engines.StartReplica(ctx); err != nil {
			return err
		}
	}
	for i := range cmp.Or(c.Options.Redirectors, 2) {
		redirector, err := c.NewService(fmt.Sprint("redirector-", i+1), "redirector")
		if err != nil {
			return err
		}
		c.Redirectors = append(c.Redirectors, redirector)
	}
	c.BaseURL = c.Redirectors[0].URL
	if c.API, err = c.NewService("api", "api"); err != nil {
		return err
	}
	if c.Aggregator, err = c.NewService("aggregator", "aggregator"); err != nil {
		return err
	}
	if c.BeforeStart != nil {
		if err := c.BeforeStart(c); err != nil {
			return err
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, service := range c.Services() {
		group.Go(func() error { return service.Start(ctx) })
	}
	return group.Wait()
}

// settings returns the variables that every service gets.
func (c *Cluster) settings() []string {
	env := []string{"HOPLOG_API_RATE=0"}
	if c.Full {
		env = append(env,
			"HOPLOG_BASE_URL="+c.BaseURL,
			"HOPLOG_POSTGRES_URL="+c.PostgresURL,
			"HOPLOG_CLICKHOUSE_URL="+c.ClickHouseURL,
			"HOPLOG_KAFKA_BROKERS="+strings.Join(c.KafkaBrokers, ","))
		if !c.NoReplica {
			env = append(env, "HOPLOG_POSTGRES_REPLICA_URLS="+c.Engines.ReplicaURL)
		}
	}
	return append(env, c.Env...)
}

// Services returns each of the cluster's processes once, running or not.
func (c *Cluster) Services() []*Service {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.services)
}

// EnginePid returns the id of the main process of "postgres", "replica", "clickhouse" or "kafka", in either shape.
func (c *Cluster) EnginePid(name string) (int, error) {
	pid, err := os.ReadFile(filepath.Join(c.enginesDir(), name+".pid"))
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(string(pid)))
}

func (c *Cluster) enginesDir() string {
	if c.Full {
		return filepath.Join(c.Dir, "engines")
	}
	return c.API.Dir
}

// NewWorkspace creates a workspace, and returns its id and a client with an owner's key.
func (c *Cluster) NewWorkspace(ctx context.Context, name string) (uint64, *Client, error) {
	id, key, err := accounts.New(c.Pool).CreateWorkspaceWithKey(ctx, name)
	return id, c.Client(key), err
}

// Close ends every process. It reports a data race or a panic in any of them.
func (c *Cluster) Close() error {
	if c.Pool != nil {
		c.Pool.Close()
	}
	var errs []error
	for _, service := range c.Services() {
		if c.Full {
			service.Kill()
		} else {
			_ = service.Stop() // so that its engines have left the folder
		}
		errs = append(errs, service.crashReport())
	}
	if c.Engines != nil {
		c.Engines.Kafka.Kill()
		c.Engines.Stop()
	}
	if c.temporary {
		_ = os.RemoveAll(c.Dir)
	}
	return errors.Join(errs...)
}

// openPool checks each connection before its use, since tests restart Postgres under it.
func openPool(url string) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	config.MaxConns, config.ShouldPing = 16, func(context.Context, pgxpool.ShouldPingParams) bool { return true }
	return pgxpool.NewWithConfig(context.Background(), config)
}
