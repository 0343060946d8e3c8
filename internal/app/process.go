package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/errgroup"

	"hoplog/internal/platform/background"
	"hoplog/internal/platform/postgres"
	"hoplog/internal/web/server"
)

const (
	// quietStart is how long connections wait for a process that is starting, before it answers them with 503.
	quietStart   = 2 * time.Second
	drainTimeout = 15 * time.Second
	heapFloor    = 32 << 20
)

// process is one running program. It starts in two steps, so that a wrong setting is reported at once, whichever
// engines are up: services are added, which checks their settings; then run waits for Postgres and starts them.
type process struct {
	shared
	settings ProcessSettings
	log      *slog.Logger
	metrics  *prometheus.Registry
	private  *http.ServeMux // served on the metrics port
	listener net.Listener

	router  *fiber.App
	starts  []func(context.Context) error
	checks  []func() error // all must pass for /readyz
	cleanUp []func()       // run in reverse, after the workers have ended

	workers    *errgroup.Group
	workersCtx context.Context // ends after the last request has been answered
	state      atomic.Pointer[error]
}

var (
	errStarting = errors.New("starting: waiting for Postgres")
	errStopping = errors.New("stopping")
)

func newProcess(settings ProcessSettings, listen string) (*process, error) {
	p := &process{settings: settings, log: settings.logger(), metrics: prometheus.NewRegistry(), private: http.NewServeMux()}
	p.state.Store(&errStarting)
	p.metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	p.private.Handle("/metrics", promhttp.HandlerFor(p.metrics, promhttp.HandlerOpts{}))
	p.private.HandleFunc("/debug/pprof/", pprof.Index)
	p.private.HandleFunc("/debug/pprof/profile", pprof.Profile)

	var err error
	if p.listener, err = net.Listen("tcp", listen); err != nil {
		return nil, badSetting("listen", err)
	}
	if settings.MetricsListen != "" {
		listener, err := net.Listen("tcp", settings.MetricsListen)
		if err != nil {
			return nil, badSetting("metrics-listen", err)
		}
		private := &http.Server{Handler: p.private, ReadHeaderTimeout: 10 * time.Second}
		go func() { _ = private.Serve(listener) }()
		p.onStop(func() { _ = private.Close() })
	}
	return p, nil
}

// onStart queues a step for when Postgres is migrated. It is repeated if Postgres fails meanwhile, so it starts
// workers and registers metrics and routes only after its last query.
func (p *process) onStart(step func(context.Context) error) { p.starts = append(p.starts, step) }

// onStop queues a step for the very end.
func (p *process) onStop(step func()) { p.cleanUp = append(p.cleanUp, step) }

// work runs a worker until the last request has been answered. If one fails, the process stops.
func (p *process) work(run func(context.Context) error) {
	p.workers.Go(func() error { return run(p.workersCtx) })
}

func (p *process) close() {
	for _, step := range slices.Backward(p.cleanUp) {
		step()
	}
}

func (p *process) ready() error {
	if err := *p.state.Load(); err != nil {
		return err
	}
	for _, check := range p.checks {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

// run starts the services and serves until ctx ends or a worker fails. Then it drains: requests first, workers after.
func (p *process) run(ctx context.Context, started func()) error {
	// Go collects garbage each time the heap has doubled, which for a small heap under load is many times a second. These
	// bytes count as heap, but are never touched and so take no memory.
	defer runtime.KeepAlive(make([]byte, heapFloor))

	lifetime, stopWorkers := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWorkers()
	p.workers, p.workersCtx = errgroup.WithContext(lifetime)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	context.AfterFunc(p.workersCtx, stop)

	web := server.New(p.log, p.ready)
	p.router = web.NewRouter()
	quiet, endQuiet := context.WithTimeout(ctx, quietStart)
	defer endQuiet()
	p.workers.Go(func() error {
		<-quiet.Done()
		return web.Serve(server.LimitConnections(p.listener, p.settings.MaxConnections, p.log))
	})

	err := p.start(ctx)
	if err == nil {
		web.Route(p.router)
		p.state.Store(new(error))
		endQuiet()
		p.log.Info("serving", "address", p.listener.Addr().String())
		started()
		<-ctx.Done()
		p.state.Store(&errStopping)
		background.Sleep(p.workersCtx, p.settings.DrainDelay)
	}
	if ctx.Err() != nil {
		err = nil
	}
	endQuiet()
	drain, cancel := context.WithTimeout(lifetime, drainTimeout)
	defer cancel()
	if web.Shutdown(drain) != nil {
		p.log.Warn("stopping with requests still in progress")
	}
	_ = p.listener.Close() // in case Serve had not yet begun
	stopWorkers()
	if failure := p.workers.Wait(); !errors.Is(failure, net.ErrClosed) {
		err = cmp.Or(err, failure)
	}
	return err
}

func (p *process) start(ctx context.Context) error {
	for _, step := range p.starts {
		if err := p.persist(ctx, step); err != nil {
			return fmt.Errorf("starting: %w", err)
		}
	}
	return nil
}

// persist repeats a step while Postgres is down, so that services and engines may start in any order.
// A wrong password or database name is not waited out.
func (p *process) persist(ctx context.Context, step func(context.Context) error) error {
	for attempt := 0; ; attempt++ {
		err := step(ctx)
		if err == nil || !postgres.IsOutage(err) || ctx.Err() != nil {
			return err
		}
		if attempt%50 == 0 {
			p.log.Warn("waiting for Postgres", "error", err)
		}
		background.Sleep(ctx, 200*time.Millisecond)
	}
}
