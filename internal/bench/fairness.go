package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/procfs"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/platform/background"
)

type fairness struct {
	Duration time.Duration `default:"60s" help:"Of the measurement under load."`
	Webhooks int           `default:"20" help:"How many webhooks the heavy workspace has."`
	Only     []string      `help:"Names of the loads to apply. All by default."`
}

// Run measures one workspace, first alone and then while another does its worst.
func (s *fairness) Run(ctx context.Context) error {
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
	}))
	defer receiver.Close()
	return withCluster(ctx, rig.Options{Env: []string{"HOPLOG_WEBHOOK_ALLOW=127.0.0.1"}}, func(c *rig.Cluster) error {
		progress("Filling the workspaces")
		bystander, err := newBystander(ctx, c)
		if err != nil {
			return err
		}
		loads, err := heavyLoads(ctx, c, receiver.URL, s.Webhooks)
		if err != nil {
			return err
		}
		loads = slices.DeleteFunc(loads, func(l *heavyLoad) bool { return s.Only != nil && !slices.Contains(s.Only, l.name) })
		alone, err := bystander.measure(ctx, min(s.Duration, 5*time.Second))
		if err != nil {
			return err
		}

		progress("Measuring under load")
		loading, stop := context.WithCancel(ctx)
		var clients sync.WaitGroup
		for _, l := range loads {
			for range l.clients {
				clients.Go(func() { l.repeat(loading) })
			}
		}
		beside, err := bystander.measure(ctx, s.Duration)
		stop()
		clients.Wait()
		if err != nil {
			return err
		}
		return reportFairness(c, loads, alone, beside)
	})
}

func reportFairness(c *rig.Cluster, loads []*heavyLoad, alone, beside string) error {
	process, err := procfs.NewProc(c.API.Pid())
	if err != nil {
		return err
	}
	status, err := process.NewStatus()
	if err != nil {
		return err
	}
	heavy := newTable(fmt.Sprintf("The heavy workspace; hoplog peaked at %d MB", status.VmHWM/1e6),
		"", "clients", "answers by status (0 is none)")
	for _, l := range loads {
		heavy.row("%s\t%d\t%v", l.name, l.clients, l.statuses)
	}
	if err := heavy.Flush(); err != nil {
		return err
	}
	other := newTable("The other workspace; the targets are a p99 under 250 ms, and no failures",
		"", "create p50 ms", "p99 ms", "redirect p99 ms", "failed creates", "redirects", "imports", "exports")
	other.row("alone\t%s", alone)
	other.row("beside the heavy one\t%s", beside)
	return other.Flush()
}

// bystander is a workspace in ordinary use.
type bystander struct {
	cluster *rig.Cluster
	api     *rig.Client
	codes   []string
}

func newBystander(ctx context.Context, c *rig.Cluster) (*bystander, error) {
	_, api, err := c.NewWorkspace(ctx, "Bystander")
	if err != nil {
		return nil, err
	}
	codes, err := createLinks(ctx, api, 1000, plainLink)
	return &bystander{c, api, codes}, err
}

// failures counts the requests of one kind. The first failure is shown.
type failures struct{ failed, all int }

func (f *failures) count(err error) error {
	if f.all++; err != nil {
		if f.failed++; f.failed == 1 {
			progress("failed: %.300v", err)
		}
	}
	return nil
}

func (f failures) String() string { return fmt.Sprintf("%d of %d", f.failed, f.all) }

// measure returns a row of the report. A creator and a visitor each send a request every 10 ms, and there is an import
// and an export of links and of clicks every second.
func (b *bystander) measure(ctx context.Context, duration time.Duration) (string, error) {
	var creates, visits, imports, exports failures
	create := func() error {
		return creates.count(call(ctx, b.api, http.MethodPost, "/api/v1/urls", plainLink(creates.all), nil))
	}
	visit := func() error {
		answer, err := b.cluster.Redirectors[0].Visit(ctx, b.codes[visits.all%len(b.codes)])
		if err == nil && answer.Status != http.StatusFound {
			err = fmt.Errorf("%s", answer)
		}
		return visits.count(err)
	}
	transfer := func() error {
		_ = imports.count(call(ctx, b.api, http.MethodPost, "/api/v1/imports", listOf(100*imports.all, 100), nil))
		_ = exports.count(call(ctx, b.api, http.MethodGet, "/api/v1/exports", nil, nil))
		_ = exports.count(call(ctx, b.api, http.MethodGet, "/api/v1/stats/clicks", nil, nil))
		background.Sleep(ctx, time.Second)
		return nil
	}
	wait := func() error {
		background.Sleep(ctx, duration)
		return ctx.Err()
	}
	_, times, err := meanwhile(ctx, wait, create, visit, transfer)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%.1f\t%.1f\t%.1f\t%s\t%s\t%s\t%s", milliseconds(median(times[0])),
		milliseconds(quantile(times[0], 0.99)), milliseconds(quantile(times[1], 0.99)), creates, visits, imports, exports), nil
}
