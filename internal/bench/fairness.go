package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/platform/background"
)

type fairness struct {
	Duration time.Duration `default:"20s" help:"Of each row."`
	Webhooks int           `default:"20" help:"How many webhooks the heavy workspace has."`
	Only     []string      `help:"The rows to measure, such as edits or everything. All by default."`
}

// Run measures one workspace, while another sends each kind of costly request, and then all of them at once.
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
		report := newTable("One workspace beside a heavy one (targets: create p99 under 250 ms, no failures)",
			"the heavy one sends", "create p50 ms", "p99 ms", "redirect p99 ms", "failed creates", "redirects",
			"imports", "exports", "hoplog peak MB", "the heavy one's answers")
		turn := func(name string, loads ...*heavyLoad) error {
			if s.Only != nil && !slices.Contains(s.Only, name) {
				return nil
			}
			progress("Measuring beside %s", name)
			row, err := bystander.measureBeside(ctx, loads, s.Duration)
			report.row("%s\t%s", name, row)
			return err
		}
		err = turn("nothing")
		for i := 0; i < len(loads) && err == nil; i++ {
			err = turn(loads[i].name, loads[i])
		}
		if err == nil {
			err = turn("everything", loads...)
		}
		return cmp.Or(err, report.Flush())
	})
}

// measureBeside returns a row of the report.
func (b *bystander) measureBeside(ctx context.Context, loads []*heavyLoad, duration time.Duration) (string, error) {
	processesOf(b.cluster).settle(ctx)
	if err := b.cluster.API.ResetPeakMemory(); err != nil {
		return "", err
	}
	loading, stop := context.WithCancel(ctx)
	var (
		clients sync.WaitGroup
		answers statusCounts
	)
	for _, l := range loads {
		for range l.clients {
			clients.Go(func() { l.repeat(loading, &answers) })
		}
	}
	row, err := b.measure(ctx, duration)
	stop()
	clients.Wait()
	if err != nil {
		return "", err
	}
	peak, err := b.cluster.API.PeakMemory()
	return fmt.Sprintf("%s\t%d\t%v", row, peak/1e6, answers.counts), err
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

// measure returns the figures of the bystander. A creator and a visitor each send a request every 10 ms, and there is
// an import and an export of links and of clicks every second.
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
		milliseconds(quantile(times[0], 0.99)), milliseconds(quantile(times[1], 0.99)),
		creates, visits, imports, exports), nil
}
