package faults

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/testenv"
)

const (
	soakClicks = 5_000_000
	soakFaults = 200
	shortRate  = 300 // visits a second
)

// plan is what the environment asks for.
type plan struct {
	seed uint64
	soak time.Duration // zero for the short run
}

func readPlan(t *testing.T) (p plan) {
	var err error
	p.seed, err = strconv.ParseUint(cmp.Or(os.Getenv("SEED"), "1"), 10, 64)
	testenv.Must(t, err)
	p.soak, err = time.ParseDuration(cmp.Or(os.Getenv("SOAK"), "0"))
	testenv.Must(t, err)
	return p
}

func (p plan) size(short, soak int) int {
	if p.soak > 0 {
		return soak
	}
	return short
}

// tally counts the faults that have been injected.
type tally struct {
	mu     sync.Mutex
	byName map[string]int
	total  int
}

func (c *tally) inject(t *testing.T, f fault, random *rand.Rand) error {
	began := time.Now()
	if err := f.inject(random); err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	t.Logf("%s  %s (%v)", began.Format("15:04:05.000"), f.name, time.Since(began).Round(100*time.Millisecond))
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byName == nil {
		c.byName = map[string]int{}
	}
	c.byName[f.name]++
	c.total++
	return nil
}

// storm runs the lanes side by side. Each goes through its faults once, in a random order, and then draws them by
// weight for as long as more says so.
func (w *world) storm(t *testing.T, seed uint64, faults *tally, more func() bool, lanes ...[]fault) error {
	group, ctx := errgroup.WithContext(context.Background())
	for i, lane := range lanes {
		group.Go(func() error {
			random, deck := rand.New(rand.NewPCG(seed, uint64(i))), slices.Clone(lane)
			for first := true; first || more(); first = false {
				random.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
				for _, f := range deck {
					if ctx.Err() != nil || (!first && !more()) {
						return nil
					}
					w.sleep(time.Duration(200+random.IntN(800)) * time.Millisecond)
					if err := faults.inject(t, f, random); err != nil {
						return err
					}
				}
				deck = nil
				for _, f := range lane {
					deck = append(deck, slices.Repeat([]fault{f}, f.weight)...)
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func once() bool { return false }

func only(faults []fault, names ...string) []fault {
	return slices.DeleteFunc(faults, func(f fault) bool { return !slices.Contains(names, f.name) })
}

func TestSoak(t *testing.T) {
	t.Parallel()
	p, w := readPlan(t), newWorld(t, "")
	t.Run("a backlog of one-click chunks drains", w.testBacklog)
	t.Run("a journal loses only what it says", w.testJournal)
	t.Run("PgBouncer in transaction mode changes nothing", func(t *testing.T) {
		w.throughPgBouncer(t)
		stop := w.traffic(shortRate)
		err := w.storm(t, p.seed, &tally{}, once,
			only(w.frontFaults(), "freeze a redirector past its lease"), only(w.backFaults(), "lose ClickHouse's acknowledgement"))
		stop()
		testenv.Must(t, err)
		w.wantClean(t)
	})
	if p.soak > 0 {
		t.Run("memory stays flat through an outage", w.testMemory)
	}
	t.Run("random faults break no promise", func(t *testing.T) { w.testStorm(t, p) })
}

func (w *world) testStorm(t *testing.T, p plan) {
	began, faults, rate := time.Now(), &tally{}, float64(shortRate)
	more := once
	if p.soak > 0 {
		rate = 1.15 * soakClicks / p.soak.Seconds()
		more = func() bool {
			faults.mu.Lock()
			defer faults.mu.Unlock()
			return (faults.total < soakFaults || w.received() < soakClicks) && time.Since(began) < 3*p.soak
		}
	}
	stop := w.traffic(rate)
	var lanes errgroup.Group
	lanes.Go(func() error { return w.storm(t, p.seed+1, faults, more, w.backFaults()) })
	lanes.Go(func() error {
		if err := w.storm(t, p.seed, faults, more, w.frontFaults()); err != nil {
			return err
		}
		w.sleep(postgresGrace)
		times := p.size(1, 10)
		grow := func(*rand.Rand) error { return w.growFilter(float64(times)) }
		return faults.inject(t, fault{name: fmt.Sprintf("fill the Bloom filter to %d00%%", times), inject: grow}, nil)
	})
	err := lanes.Wait()
	for _, last := range []fault{
		{name: "promote the replica", inject: w.upsetting(w.failOver)},
		{name: "reset the group to offset zero", inject: w.replay},
	} {
		if err == nil {
			err = faults.inject(t, last, nil)
		}
	}
	if err == nil {
		err = w.drain() // under traffic, on the new primary
	}
	stop()
	testenv.Must(t, err)
	took := time.Since(began)

	a := w.wantClean(t)
	verdict := map[string]int{}
	for _, kind := range kinds {
		verdict[kind] = a.count[kind]
	}
	t.Logf("\nSeed %d, %v, %d faults:\n%s\nChecked:\n%s\nFound:\n%s\nSlowest create while a redirector was down: %v",
		p.seed, took.Round(time.Second), faults.total, table(faults.byName), table(a.checked), table(verdict),
		a.slowestCreate.Round(time.Millisecond))
	if a.checked["as_of values checked"] == 0 || a.checked["writes acknowledged"] == 0 {
		t.Error("the run checked too little")
	}
	if p.soak > 0 && (a.checked["redirects received"] < soakClicks || faults.total < soakFaults) {
		t.Errorf("this machine did not manage %d clicks and %d faults in three times SOAK", soakClicks, soakFaults)
	}
	if p.soak > 0 && a.slowestCreate > 2*time.Second {
		t.Error("a dead redirector held up a create for over 2 s")
	}
}

// received counts the redirects since the last comparison.
func (b *book) received() (n int) {
	b.locked(func() {
		for _, v := range b.visits[b.compared:] {
			if v.outcome == redirected {
				n++
			}
		}
	})
	return n
}

func TestSoakOfHoplogUp(t *testing.T) {
	t.Parallel()
	p, w, faults := readPlan(t), &world{}, &tally{}
	w.settle(t, rig.New(t, rig.Options{Env: []string{keepNumbers}}))
	killEngine := func(name string) func(*rand.Rand) error {
		return func(r *rand.Rand) error {
			w.aim(r)
			pid, err := w.EnginePid(name)
			if err != nil {
				return err
			}
			return errors.Join(syscall.Kill(pid, syscall.SIGKILL), w.drain())
		}
	}
	stop := w.traffic(shortRate)
	err := w.storm(t, p.seed, faults, func() bool { return faults.total < p.size(0, 15) }, []fault{
		{"kill -9 hoplog up", 4, func(r *rand.Rand) error {
			w.aim(r)
			return w.kill(r, w.API)
		}},
		{"kill -9 its Postgres", 1, w.upsetting(killEngine("postgres"))},
		{"kill -9 its ClickHouse", 1, killEngine("clickhouse")},
	})
	stop()
	testenv.Must(t, err)
	t.Logf("\n%s%s", table(faults.byName), table(w.wantClean(t).checked))
}
