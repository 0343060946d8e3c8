// Package doctor examines an installation and says what to do about each fault. It changes no link and no click.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"hoplog/internal/platform/clickhouse"
	"hoplog/internal/platform/kafka"
	"hoplog/internal/web/server"
)

const (
	checkTimeout = 10 * time.Second
	minFreeDisk  = 1 << 30
)

// Patient is what there is to examine. An engine that is not in use, or not running, is nil.
type Patient struct {
	Data     string
	Pool     *pgxpool.Pool
	Replicas []*pgxpool.Pool
	House    *clickhouse.DB
	Topic    *kafka.Topic

	BaseURL string // empty if it is not set
	Proxies server.Proxies
}

// finding is the outcome of one check. One with advice is a warning, unless it is grave.
type finding struct {
	state, advice string
	grave         bool
}

func well(format string, args ...any) finding { return finding{state: fmt.Sprintf(format, args...)} }
func warn(state, advice string) finding       { return finding{state: state, advice: advice} }
func fail(state, advice string) finding       { return finding{state: state, advice: advice, grave: true} }

type check struct {
	name string
	run  func(context.Context) finding
}

// Examine writes a line for each check, and returns an error if any found a fault.
func (p Patient) Examine(ctx context.Context, out io.Writer) error {
	checks := []check{{"Disk", p.disk}, {"Postgres", p.postgres}}
	for i, replica := range p.Replicas {
		checks = append(checks, check{fmt.Sprint("Replica ", i+1), func(ctx context.Context) finding { return p.replica(ctx, replica) }})
	}
	checks = append(checks, check{"ClickHouse", p.clickHouse})
	if p.Pool != nil && p.House != nil {
		checks = append(checks, check{"Storage", p.storage})
	}
	if p.Topic != nil {
		checks = append(checks, check{"Kafka", p.kafka})
	}
	if p.Pool != nil {
		checks = append(checks, check{"Clicks", p.clicks})
	}
	checks = append(checks, check{"Address", p.address}, check{"Proxy", p.proxy})
	if p.Pool != nil {
		checks = append(checks, check{"Forwarding", p.forwarding})
	}

	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	findings := make([]finding, len(checks))
	var running sync.WaitGroup
	for i, c := range checks {
		running.Go(func() { findings[i] = c.run(ctx) })
	}
	running.Wait()

	faults := 0
	for i, f := range findings {
		mark := "ok"
		if f.grave {
			mark = "FAULT"
			faults++
		} else if f.advice != "" {
			mark = "warn"
		}
		fmt.Fprintf(out, "%-6s%-12s%s\n", mark, checks[i].name, f.state)
		if f.advice != "" {
			fmt.Fprintf(out, "%18s%s\n", "", f.advice)
		}
	}
	if faults > 0 {
		return fmt.Errorf("%d of %d checks found a fault", faults, len(checks))
	}
	return nil
}

func (p Patient) disk(context.Context) finding {
	dir := p.Data
	_, err := os.ReadDir(dir)
	for ; errors.Is(err, fs.ErrNotExist); _, err = os.Stat(dir) { // the disk that it would be on
		dir = filepath.Dir(dir)
	}
	var disk syscall.Statfs_t
	if err == nil {
		err = syscall.Statfs(dir, &disk)
	}
	if err != nil {
		return fail(err.Error(), "Run this as the user that Hoplog runs as, with its --data folder.")
	}
	return room(p.Data, disk.Bavail*uint64(disk.Bsize), disk.Blocks*uint64(disk.Bsize))
}

func room(where string, free, total uint64) finding {
	state := fmt.Sprintf("%.1f of %.1f GB free for %s", float64(free)/1e9, float64(total)/1e9, where)
	const advice = "Free some space, enlarge the disk, or set HOPLOG_RETENTION_DAYS. A full disk stops writes and loses clicks."
	switch {
	case free < minFreeDisk:
		return fail(state, advice)
	case free < total/10:
		return warn(state, advice)
	}
	return well("%s", state)
}

func (p Patient) address(ctx context.Context) finding {
	if p.BaseURL == "" {
		return warn("HOPLOG_BASE_URL is not set, so short links carry the address that Hoplog listens on",
			"Set it to the public address before you hand out links.")
	}
	const advice = "Check that a redirector is running, and the name's DNS record, its certificate and the proxy's route."
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, p.BaseURL+"/readyz", nil)
	if err != nil {
		return fail(err.Error(), advice)
	}
	res, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return fail(fmt.Sprintf("%s does not answer: %v", p.BaseURL, err), advice)
	}
	defer res.Body.Close()
	if res.StatusCode != http.StatusOK {
		return fail(fmt.Sprintf("%s answers %s", req.URL, res.Status), advice)
	}
	return well("%s is ready", p.BaseURL)
}

func (p Patient) proxy(context.Context) finding {
	base, err := url.Parse(p.BaseURL)
	if err != nil {
		return fail(err.Error(), "Correct HOPLOG_BASE_URL.")
	}
	local := slices.Contains([]string{"", "localhost", "127.0.0.1", "::1"}, base.Hostname())
	for _, network := range p.Proxies {
		if network.Bits() == 0 {
			return fail(fmt.Sprintf("%s is trusted, so any visitor can claim any address", network),
				"Set HOPLOG_TRUSTED_PROXIES to your proxy's address alone.")
		}
	}
	switch {
	case base.Scheme == "https" && len(p.Proxies) == 0:
		return fail("HTTPS means that there is a proxy, but none is trusted: all visitors have its address and country",
			"Set HOPLOG_TRUSTED_PROXIES to the proxy's address.")
	case base.Scheme == "http" && !local:
		return warn("passwords and API keys travel unencrypted", "Put an HTTPS proxy in front: see docs/operations.md.")
	case len(p.Proxies) == 0:
		return well("none is trusted")
	}
	return well("X-Forwarded-For is believed from %v", p.Proxies)
}
