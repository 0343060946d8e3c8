package redirect

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"net/netip"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"

	"hoplog/internal/click"
	"hoplog/internal/link"
	"hoplog/internal/platform/geo"
	"hoplog/internal/platform/password"
	"hoplog/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const (
	destination = "https://example.com/"
	browser     = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"
)

// rows describes links that are written straight into Postgres, so that they can be what the API would refuse. Their
// codes are the prefix and a number from 1.
type rows struct {
	workspace    int
	prefix       string
	count        int
	options      any // JSON as a string, or a value to encode
	passwordHash string
}

func (r rows) store(t *testing.T, pool *pgxpool.Pool) {
	t.Helper()
	if _, isText := r.options.(string); !isText && r.options != nil {
		encoded, err := json.Marshal(r.options)
		testenv.Must(t, err)
		r.options = string(encoded)
	}
	_, err := pool.Exec(t.Context(), `
		WITH made AS (
			INSERT INTO links (id, workspace_id, imported_clicks, created_at, updated_at, version, archived, domain,
				codes, aliases, url, title, tags, options, password_hash, created_by, terms)
			SELECT (SELECT count(*) FROM links) + n, $1, 0, now(), now(), 1, false, '',
				ARRAY[$2::text || n], '{}', $3, '', '{}', $4::text::jsonb, $5, '', ''
			FROM generate_series(1, $6) AS n RETURNING id, codes[1] AS code
		)
		INSERT INTO codes (workspace_id, link_id, alias, key, code) SELECT $1, id, false, '/' || code, code FROM made`,
		r.workspace, r.prefix, destination, r.options, r.passwordHash, max(r.count, 1))
	testenv.Must(t, err)
}

// running is a Redirector that drops its clicks and keeps its log.
type running struct {
	*Redirector
	registry *prometheus.Registry

	mu     sync.Mutex
	logged bytes.Buffer
}

func (*running) Append(*click.Event) {}

func (r *running) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.logged.Write(p)
}

func start(t *testing.T, pool *pgxpool.Pool, cacheBytes uint64) *running {
	t.Helper()
	places, err := geo.Open("")
	testenv.Must(t, err)
	r := &running{registry: prometheus.NewRegistry()}
	r.Redirector, err = New(t.Context(), Config{
		Primary: pool, Site: link.Site{Scheme: "https", Host: "s.test"}, CacheBytes: cacheBytes, Clicks: r,
		Places: places, Passwords: password.New(), Log: slog.New(slog.NewTextHandler(r, nil)), Metrics: r.registry,
	})
	testenv.Must(t, err)
	var worker sync.WaitGroup
	worker.Go(func() { _ = r.Run(t.Context()) })
	t.Cleanup(worker.Wait)
	testenv.Eventually(t, r.Ready)
	return r
}

func (r *running) visit(code string) Answer { return r.request(code, Visit{}) }

func (r *running) request(code string, v Visit) Answer {
	v.Time, v.UserAgent = time.Now(), browser
	if !v.Address.IsValid() {
		v.Address = netip.MustParseAddr("192.0.2.1")
	}
	found := r.Find(v.Time, "s.test", code, nil)
	if found.Target == nil {
		return Answer{Outcome: Failed}
	}
	return r.Follow(found.Target, &v)
}

func (r *running) wantRedirect(t *testing.T, code string) {
	t.Helper()
	if answer := r.visit(code); answer.Outcome != Redirect {
		t.Fatalf("%s: got %+v", code, answer)
	}
}

// liveHeap returns the bytes of the heap that are in use.
func liveHeap() int {
	runtime.GC()
	runtime.GC() // the second empties the pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}
