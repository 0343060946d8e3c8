package webhooks

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"

	"hoplog/internal/account"
	"hoplog/internal/fault"
	"hoplog/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const workspace = 1

var owner = account.Principal{Workspace: workspace}

func database(t *testing.T) *pgxpool.Pool {
	t.Helper()
	t.Parallel()
	pool := testenv.Pool(t)
	_, err := pool.Exec(t.Context(), `INSERT INTO workspaces (name) VALUES ('Acme')`)
	testenv.Must(t, err)
	return pool
}

func loopback() Config {
	return Config{Addresses: AddressRule{Allowed: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}}}
}

func running(t *testing.T, pool *pgxpool.Pool, config Config) *Service {
	t.Helper()
	s := New(pool, slog.New(slog.DiscardHandler), prometheus.NewRegistry(), config)
	var run sync.WaitGroup
	run.Go(func() { _ = s.Run(t.Context()) })
	t.Cleanup(run.Wait)
	return s
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// ping creates a webhook and queues a test event for it.
func ping(t *testing.T, s *Service, url string) (hook, delivery uint64) {
	t.Helper()
	w, _, err := s.Create(t.Context(), owner, url, "", []string{LinkCreated})
	testenv.Must(t, err)
	d, err := s.Test(t.Context(), workspace, w.ID)
	testenv.Must(t, err)
	return w.ID, d.ID
}

func await(t *testing.T, s *Service, hook, delivery uint64, done func(Delivery) bool) (d Delivery) {
	t.Helper()
	testenv.Eventually(t, func() (err error) {
		if d, _, err = s.Delivery(t.Context(), workspace, hook, delivery); err == nil && !done(d) {
			err = fmt.Errorf("the delivery is %+v", d)
		}
		return err
	})
	return d
}

func attempted(d Delivery) bool { return d.Attempts > 0 }
func finished(d Delivery) bool  { return d.Status != Pending }

func TestLoopbackIsRefusedByDefaultAlsoBehindAName(t *testing.T) {
	s := running(t, database(t), Config{})
	url := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the receiver was reached") })
	if _, _, err := s.Create(t.Context(), owner, url, "", []string{LinkCreated}); fault.KindOf(err) != fault.Invalid {
		t.Errorf("a literal address: got %v", err)
	}
	hook, delivery := ping(t, s, strings.Replace(url, "127.0.0.1", "localhost", 1))
	if d := await(t, s, hook, delivery, attempted); !strings.Contains(d.Error, "HOPLOG_WEBHOOK_ALLOW") {
		t.Errorf("got %+v", d)
	}
}

func TestARedirectIsAFailureAndIsNotFollowed(t *testing.T) {
	s := running(t, database(t), loopback())
	target := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	hook, delivery := ping(t, s, serve(t, http.RedirectHandler(target, http.StatusTemporaryRedirect).ServeHTTP))
	if d := await(t, s, hook, delivery, attempted); d.Status != Pending || d.ResponseStatus != http.StatusTemporaryRedirect {
		t.Errorf("got %+v", d)
	}
}

func TestADeliveryFailsAfterItsLastAttemptAndCanBeRetried(t *testing.T) {
	s := running(t, database(t), loopback())
	var status atomic.Int64
	status.Store(http.StatusInternalServerError)
	hook, delivery := ping(t, s, serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(int(status.Load())) }))
	testenv.Eventually(t, func() error {
		if w, err := s.Get(t.Context(), workspace, hook); err != nil || w.FailingSince == nil || w.Pending != 1 {
			return fmt.Errorf("the webhook is %+v: %w", w, err)
		}
		return nil
	})
	await(t, s, hook, delivery, func(d Delivery) bool {
		_, err := s.pool.Exec(t.Context(), `UPDATE webhook_deliveries SET attempts = $1 WHERE status = 'pending'`, maxAttempts-1)
		testenv.Must(t, err)
		return d.Status == Failed && d.NextAttemptAt == nil
	})
	status.Store(http.StatusNoContent)
	_, err := s.Retry(t.Context(), workspace, hook, delivery)
	testenv.Must(t, err)
	if d := await(t, s, hook, delivery, finished); d.Status != Delivered || d.Error != "" {
		t.Errorf("got %+v", d)
	}
}

func TestGoneDisablesTheWebhook(t *testing.T) {
	s := running(t, database(t), loopback())
	hook, _ := ping(t, s, serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusGone) }))
	testenv.Eventually(t, func() error {
		if w, err := s.Get(t.Context(), workspace, hook); err != nil || w.Enabled {
			return fmt.Errorf("the webhook is %+v: %w", w, err)
		}
		return nil
	})
}

func TestHangingReceiversDelayNoOther(t *testing.T) {
	s := running(t, database(t), loopback())
	var hanging atomic.Int64
	slow := serve(t, func(http.ResponseWriter, *http.Request) {
		hanging.Add(1)
		<-t.Context().Done()
	})
	var first [2]uint64
	for range maxWebhooks - 1 { // more than the pool has connections
		first[0], first[1] = ping(t, s, slow)
	}
	await(t, s, first[0], first[1], func(Delivery) bool { return hanging.Load() >= maxWebhooks-1 })
	hook, delivery := ping(t, s, serve(t, func(http.ResponseWriter, *http.Request) {}))
	await(t, s, hook, delivery, finished)
	if d, _, err := s.Delivery(t.Context(), workspace, first[0], first[1]); err != nil || d.Attempts != 0 {
		t.Errorf("the quick receiver was served only after a slow one had timed out: %+v, %v", d, err)
	}
	if _, _, err := s.Create(t.Context(), owner, slow, "", []string{LinkCreated}); fault.KindOf(err) != fault.Conflict {
		t.Errorf("one webhook too many: got %v", err)
	}
}

func TestThreeProcessesSendEachItemOfASourceOnce(t *testing.T) {
	const total = (maxQueued + 10) * batchSize
	pool, config := database(t), loopback()
	config.Sources = map[string]Source{ClicksRecorded: {
		Head: func(context.Context, uint64) (string, error) { return "0", nil },
		After: func(_ context.Context, _ uint64, cursor string, limit int) (items []any, _ string, _ error) {
			n, _ := strconv.Atoi(cursor)
			for ; n < total && len(items) < limit; n++ {
				items = append(items, n)
			}
			return items, strconv.Itoa(n), nil
		},
	}}
	var seen [total]atomic.Int32
	var count atomic.Int64
	url := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		var body struct{ Data struct{ Items []int } }
		if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
			t.Error(err)
		}
		for _, n := range body.Data.Items {
			if seen[n].Add(1) > 1 {
				t.Errorf("item %d came twice", n)
				return
			}
			count.Add(1)
		}
	})
	running(t, pool, config)
	running(t, pool, config)
	_, _, err := running(t, pool, config).Create(t.Context(), owner, url, "", []string{ClicksRecorded})
	testenv.Must(t, err)
	testenv.Eventually(t, func() error {
		if count.Load() != total {
			return fmt.Errorf("%d of %d items", count.Load(), total)
		}
		return nil
	})
}

func TestSweepKeepsWhatIsOwedAndTheRecentLog(t *testing.T) {
	s := New(database(t), slog.New(slog.DiscardHandler), prometheus.NewRegistry(), loopback())
	url := serve(t, func(http.ResponseWriter, *http.Request) {})
	kept, _ := ping(t, s, url)
	deleted, _ := ping(t, s, url)
	testenv.Must(t, s.Delete(t.Context(), workspace, deleted))
	_, err := s.pool.Exec(t.Context(), `
		INSERT INTO webhook_deliveries (webhook_id, event, data, status, created_at)
		SELECT $1, 'link.created', '{}', status, now() - age::interval
		FROM (VALUES ('failed', '31 days', 2), ('failed', '29 days', 3), ('delivered', '1 hour', 1200)) v (status, age, n), generate_series(1, n)`, kept)
	testenv.Must(t, err)
	testenv.Must(t, s.sweep(t.Context()))
	var left string
	testenv.Must(t, s.pool.QueryRow(t.Context(), `SELECT string_agg(status || ' ' || n, ', ' ORDER BY status)
		FROM (SELECT status, count(*) n FROM webhook_deliveries GROUP BY 1) counts`).Scan(&left))
	if want := "delivered 1000, failed 3, pending 1"; left != want {
		t.Errorf("left %s, want %s", left, want)
	}
}

func TestSweepDeletesALargeLinksCopyWithItsLastMessage(t *testing.T) {
	pool := database(t)
	s := New(pool, slog.New(slog.DiscardHandler), prometheus.NewRegistry(), loopback())
	ping(t, s, "http://127.0.0.1:1/") // nothing is sent, since the service does not run
	_, err := pool.Exec(t.Context(), `
		INSERT INTO webhook_payloads VALUES (gen_random_uuid(), 'owed'), (gen_random_uuid(), 'orphan');
		UPDATE webhook_deliveries SET payload_id = (SELECT id FROM webhook_payloads WHERE data = 'owed')`)
	testenv.Must(t, err)
	testenv.Must(t, s.sweep(t.Context()))
	var left string
	testenv.Must(t, pool.QueryRow(t.Context(), `SELECT string_agg(data, ' ') FROM webhook_payloads`).Scan(&left))
	if left != "owed" {
		t.Errorf("left: %s", left)
	}
}
