package redirect

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"hoplog/internal/fault"
	"hoplog/internal/link"
	"hoplog/internal/platform/password"
	"hoplog/internal/testenv"
)

func TestALinkThatCannotBeReadFailsAlone(t *testing.T) {
	pool := testenv.Pool(t)
	broken := []rows{
		{prefix: "type", options: `{"max_clicks": "one"}`},
		{prefix: "newer", options: `{"only_for_staff": true}`},
		{prefix: "nested", options: `{"rules": [{"url": "https://example.com/", "networks": ["office"]}]}`},
		{prefix: "large", options: `{"only_for_staff": true, "fallback_url": "` + strings.Repeat("x", 8000) + `"}`},
		{prefix: "zone", options: hundredRules(link.Rule{From: "09:00", TZ: "Europe/Atlantis"})},
		{prefix: "hash", passwordHash: "$argon3$"},
	}
	for _, links := range append(broken, rows{prefix: "good"}) {
		links.store(t, pool)
	}
	r := start(t, pool, 1<<20)
	r.wantRedirect(t, "good1")
	for _, links := range broken {
		code := links.prefix + "1"
		if answer := r.visit(code); answer.Outcome != Failed || fault.KindOf(answer.Err) != fault.Unavailable {
			t.Errorf("%s: got %+v", code, answer)
		}
		r.mu.Lock()
		if count := strings.Count(r.logged.String(), "code="+code); count != 1 {
			t.Errorf("the log names %s %d times", code, count)
		}
		r.mu.Unlock()
	}
	families, err := r.registry.Gather()
	testenv.Must(t, err)
	var counted float64
	for _, family := range families {
		if family.GetName() == "hoplog_unreadable_links_total" {
			counted = family.GetMetric()[0].GetCounter().GetValue()
		}
	}
	if counted != float64(len(broken)) {
		t.Errorf("the metric counts %v links", counted)
	}
}

func TestAFloodOnOneCapHoldsUpNoOtherWorkspace(t *testing.T) {
	pool := testenv.Pool(t)
	capped := link.Options{MaxClicks: new(int64(1000))}
	rows{workspace: 1, prefix: "flooded", options: capped}.store(t, pool)
	rows{workspace: 2, prefix: "capped", options: capped}.store(t, pool)
	rows{workspace: 2, prefix: "plain"}.store(t, pool)
	r := start(t, pool, 1<<20)
	r.wantRedirect(t, "flooded1")

	// The lock makes every visit of the flood wait, as a slow disk would.
	tx, err := pool.Begin(t.Context())
	testenv.Must(t, err)
	_, err = tx.Exec(t.Context(), `SELECT FROM link_caps FOR UPDATE`)
	testenv.Must(t, err)
	var flood sync.WaitGroup
	var begun, ended atomic.Int64
	for range 100 {
		flood.Go(func() {
			begun.Add(1)
			r.visit("flooded1")
			ended.Add(1)
		})
	}
	defer func() { _ = tx.Rollback(t.Context()); flood.Wait() }()
	testenv.Eventually(t, func() error {
		if begun.Load() < 100 || pool.Stat().AcquiredConns() < 2 {
			return errors.New("the flood has not reached Postgres")
		}
		return nil
	})
	r.view.Load().cache.InvalidateAll()
	r.wantRedirect(t, "plain1")
	r.wantRedirect(t, "capped1")
	if ended.Load() > 0 {
		t.Error("the other workspace was answered only once the flood had timed out")
	}
}

func TestAFloodOfPasswordsHoldsUpNoOtherWorkspace(t *testing.T) {
	const guesses = 100
	pool := testenv.Pool(t)
	hash, err := password.New().Hash(t.Context(), "open")
	testenv.Must(t, err)
	rows{workspace: 1, prefix: "flooded", passwordHash: hash}.store(t, pool)
	rows{workspace: 2, prefix: "quiet", passwordHash: hash}.store(t, pool)
	r := start(t, pool, 1<<20)
	var flood sync.WaitGroup
	var ended atomic.Int64
	for i := range guesses {
		flood.Go(func() {
			r.request("flooded1", Visit{Posted: true, Address: netip.AddrFrom4([4]byte{192, 0, 2, byte(i)})})
			ended.Add(1)
		})
	}
	defer func() { pool.Close(); flood.Wait() }() // which cuts the flood short
	testenv.Eventually(t, func() error {
		if ended.Load() == 0 {
			return errors.New("the flood has not begun")
		}
		return nil
	})
	before := ended.Load()
	answer := r.request("quiet1", Visit{Posted: true, Password: "open"})
	if passed := ended.Load() - before; answer.Outcome != Redirect || passed > guesses/2 {
		t.Errorf("got %+v after %d of the other workspace's %d guesses", answer, passed, guesses)
	}
}

func TestOneAddressCannotFillAWorkspacesQueueOfPasswords(t *testing.T) {
	const guesses = passwordsQueued + 50
	pool := testenv.Pool(t)
	hash, err := password.New().Hash(t.Context(), "open")
	testenv.Must(t, err)
	rows{prefix: "a", passwordHash: hash}.store(t, pool)
	r := start(t, pool, 1<<20)

	// The lock keeps every guess that is admitted in the queue.
	tx, err := pool.Begin(t.Context())
	testenv.Must(t, err)
	_, err = tx.Exec(t.Context(), `LOCK attempts`)
	testenv.Must(t, err)
	var flood sync.WaitGroup
	defer func() { _ = tx.Rollback(t.Context()); flood.Wait() }()
	var busy atomic.Int64
	for range guesses {
		flood.Go(func() {
			if errors.Is(r.request("a1", Visit{Posted: true}).Err, password.ErrBusy) {
				busy.Add(1)
			}
		})
	}
	testenv.Eventually(t, func() error {
		if queued := guesses - busy.Load(); queued > passwordsPerAddress {
			return fmt.Errorf("%d guesses of one address are queued", queued)
		}
		return nil
	})
	testenv.Must(t, tx.Rollback(t.Context()))
	other := Visit{Posted: true, Password: "open", Address: netip.MustParseAddr("192.0.2.2")}
	if answer := r.request("a1", other); answer.Outcome != Redirect {
		t.Errorf("another visitor got %+v", answer)
	}
}

func TestLargeLinksHoldUpNoOtherWorkspace(t *testing.T) {
	const links = 30
	pool := testenv.Pool(t)
	large := largeOptions()
	rows{workspace: 1, prefix: "flooded", count: links, options: large}.store(t, pool)
	rows{workspace: 2, prefix: "large", options: large}.store(t, pool)
	rows{workspace: 2, prefix: "plain"}.store(t, pool)
	r := start(t, pool, 1) // so nothing stays cached
	var flood sync.WaitGroup
	var ended atomic.Int64
	for i := range links {
		flood.Go(func() {
			r.visit(fmt.Sprint("flooded", i+1))
			ended.Add(1)
		})
	}
	defer flood.Wait()
	r.wantRedirect(t, "plain1")
	r.wantRedirect(t, "large1")
	if passed := ended.Load(); passed > links/2 {
		t.Errorf("the other workspace was answered after %d of %d large links", passed, links)
	}
}
