package faults

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	kafkago "github.com/segmentio/kafka-go"
	"golang.org/x/sync/errgroup"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/platform/background"
	"hoplog/internal/platform/clickhouse"
	"hoplog/internal/platform/postgres"
	"hoplog/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const (
	steadyLinks = 50
	topic       = "hoplog.clicks"
	group       = "hoplog"
	patience    = 3 * time.Minute

	// keepNumbers lets every visit's own utm_content be stored, which is how the suite finds its click.
	keepNumbers = "HOPLOG_VISITOR_TEXT_KB=0"
)

// world is a running Hoplog, and the suite's record of what it has answered.
type world struct {
	*rig.Cluster
	book
	ctx         context.Context
	workspace   uint64
	api         *rig.Client
	house       *clickhouse.DB
	aggregators []*rig.Service

	// The services reach each engine through a proxy; the suite goes past them. There are none under `hoplog up`.
	toPostgres, toKafka, toClickHouse *proxy
	kafka                             *kafkago.Client
	primary                           atomic.Pointer[pgxpool.Pool]
}

// newWorld starts an API, two redirectors and two aggregators, from the binaries in bin if it is not empty.
func newWorld(t *testing.T, bin string) *world {
	w := &world{}
	for _, p := range []**proxy{&w.toPostgres, &w.toKafka, &w.toClickHouse} {
		var err error
		*p, err = newProxy()
		testenv.Must(t, err)
		t.Cleanup((*p).close)
	}
	w.settle(t, rig.New(t, rig.Options{
		Full: true, Bin: bin, KafkaProperties: []string{"advertised.listeners=PLAINTEXT://" + w.toKafka.addr()},
		BeforeStart: func(c *rig.Cluster) error {
			w.toPostgres.point(host(c.PostgresURL))
			w.toKafka.point(c.KafkaBrokers[0])
			w.toClickHouse.point(host(c.ClickHouseURL))
			c.Env = []string{
				"HOPLOG_POSTGRES_URL=" + w.toPostgres.rewrite(c.PostgresURL),
				"HOPLOG_CLICKHOUSE_URL=" + w.toClickHouse.rewrite(c.ClickHouseURL),
				"HOPLOG_KAFKA_BROKERS=" + w.toKafka.addr(), keepNumbers,
			}
			second, err := c.NewService("aggregator-2", "aggregator")
			w.aggregators = []*rig.Service{c.Aggregator, second}
			return err
		},
	}))
	w.kafka = &kafkago.Client{Addr: kafkago.TCP(w.toKafka.addr()), Transport: &kafkago.Transport{}, Timeout: 10 * time.Second}
	return w
}

// settle moves into a started cluster, and makes the links that never change.
func (w *world) settle(t *testing.T, c *rig.Cluster) {
	workspace := c.Workspace(t)
	w.Cluster, w.ctx, w.workspace, w.api = c, t.Context(), workspace.ID, workspace.Client
	w.primary.Store(c.Pool)
	var err error
	w.house, err = clickhouse.Open(c.ClickHouseURL)
	testenv.Must(t, err)
	t.Cleanup(func() { _ = w.house.Close() })
	for i := range steadyLinks {
		code := steadyCode(i)
		workspace.Put("/api/v1/urls/"+code, rig.JSON{"url": destination(code, 0)}).Want(http.StatusCreated)
	}
}

func steadyCode(i int) string { return fmt.Sprint("steady-", i%steadyLinks) }

func destination(code string, edit int) string {
	return fmt.Sprintf("https://example.com/%s/%d", code, edit)
}

func host(address string) string {
	u, _ := url.Parse(address)
	return u.Host
}

func (p *proxy) rewrite(address string) string {
	return strings.Replace(address, host(address), p.addr(), 1)
}

func (w *world) exec(sql string) error {
	_, err := w.primary.Load().Exec(w.ctx, sql)
	return err
}

func execOn(ctx context.Context, address, sql string) error {
	pool, err := postgres.Open(address)
	if err != nil {
		return err
	}
	defer pool.Close()
	_, err = pool.Exec(ctx, sql)
	return err
}

func (w *world) sleep(d time.Duration) { background.Sleep(w.ctx, d) }

// await is testenv.Eventually for goroutines other than the test's.
func (w *world) await(check func() error) error {
	ctx, cancel := context.WithTimeout(w.ctx, patience)
	defer cancel()
	for {
		err := check()
		if err == nil || !background.Sleep(ctx, 50*time.Millisecond) {
			return err
		}
	}
}

// asOf asks the API how fresh its statistics are.
func (w *world) asOf(ctx context.Context) (time.Time, error) {
	var stats struct {
		AsOf time.Time `json:"as_of"`
	}
	err := w.call(ctx, http.MethodGet, "/api/v1/urls/"+steadyCode(0)+"/stats", nil, &stats)
	return stats.AsOf, err
}

// drain waits until as_of has passed the present. The suite takes no other hint that the pipeline has caught up.
func (w *world) drain() error {
	now := time.Now()
	return w.await(func() error {
		asOf, err := w.asOf(w.ctx)
		if err == nil && !asOf.After(now) {
			err = fmt.Errorf("as_of is stuck %v behind", time.Since(asOf).Round(time.Second))
		}
		return err
	})
}

// each does something to several services at once.
func each(services []*rig.Service, do func(*rig.Service) error) error {
	var group errgroup.Group
	for _, s := range services {
		group.Go(func() error { return do(s) })
	}
	return group.Wait()
}

func (w *world) start(services ...*rig.Service) error {
	return each(services, func(s *rig.Service) error { return s.Start(w.ctx) })
}

func stop(services ...*rig.Service) error {
	return each(services, func(s *rig.Service) error {
		if err := s.Stop(); err != nil {
			return errors.Join(fmt.Errorf("%s did not stop cleanly", s.Name), err)
		}
		return nil
	})
}
