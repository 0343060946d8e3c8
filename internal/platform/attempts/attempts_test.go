package attempts_test

import (
	"errors"
	"net/netip"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"hoplog/internal/fault"
	"hoplog/internal/platform/attempts"
	"hoplog/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func right() (bool, error) { return true, nil }
func wrong() (bool, error) { return false, nil }

func TestParallelGuessesFromTwoProcessesStopAtTheLimit(t *testing.T) {
	pool := testenv.Pool(t)
	limit := attempts.Limit{Subject: "from 203.0.113.9", Max: 5, Window: time.Hour}
	var revealed atomic.Int64
	var guessers sync.WaitGroup
	for _, limiter := range []*attempts.Limiter{attempts.New(pool), attempts.New(pool)} {
		for range 20 {
			guessers.Go(func() {
				if _, err := limiter.Try(t.Context(), wrong, limit); err == nil {
					revealed.Add(1)
				}
			})
		}
	}
	guessers.Wait()
	if revealed.Load() != 5 {
		t.Errorf("%d guesses got their result, want 5", revealed.Load())
	}
	unwanted := func() (bool, error) { return true, errors.New("a guess was checked past the limit") }
	_, err := attempts.New(pool).Try(t.Context(), unwanted, limit)
	if refusal, ok := errors.AsType[*fault.Error](err); !ok || refusal.Kind != fault.TooMany || refusal.RetryAfter < 50*time.Minute {
		t.Errorf("the right password past the limit: got %#v", err)
	}
	var rows, readable int
	err = pool.QueryRow(t.Context(), `SELECT count(*), count(*) FILTER (WHERE encode(key, 'escape') LIKE '%113%.9%') FROM attempts`).
		Scan(&rows, &readable)
	if err != nil || rows != 1 || readable != 0 {
		t.Errorf("%d rows, of which %d show the address; %v", rows, readable, err)
	}
}

func TestAGuessInProgressBlocksNobodyAndCannotOutliveTheLimit(t *testing.T) {
	pool := testenv.Pool(t)
	limit := attempts.Limit{Subject: "from 203.0.113.9", Max: 1, Window: time.Hour}
	// during makes a right guess, and another from a second process while the first is being checked.
	during := func(other func() (bool, error)) (bool, error) {
		return attempts.New(pool).Try(t.Context(), func() (bool, error) {
			if _, err := attempts.New(pool).Try(t.Context(), other, limit); err != nil {
				t.Errorf("the other guess: %v", err)
			}
			return true, nil
		}, limit)
	}
	if ok, err := during(right); !ok || err != nil {
		t.Errorf("beside a right guess: got %v, %v", ok, err)
	}
	if ok, err := during(wrong); ok || fault.KindOf(err) != fault.TooMany {
		t.Errorf("beside the last wrong guess allowed: got %v, %v", ok, err)
	}
}

func TestOnlyWrongGuessesCountAndOnlyWithinTheWindow(t *testing.T) {
	pool := testenv.Pool(t)
	limiter := attempts.New(pool)
	a, b := attempts.Limit{Subject: "a", Max: 1, Window: time.Hour}, attempts.Limit{Subject: "b", Max: 1, Window: time.Hour}
	try := func(what string, check func() (bool, error), refused bool, limits ...attempts.Limit) {
		t.Helper()
		_, err := limiter.Try(t.Context(), check, limits[0], limits[1:]...)
		if (fault.KindOf(err) == fault.TooMany) != refused {
			t.Fatalf("%s: got %v", what, err)
		}
	}
	try("a right guess", right, false, a, b)
	try("a check that fails", func() (bool, error) { return false, errors.New("busy") }, false, a, b)
	try("the first wrong guess", wrong, false, b)
	try("a guess past the second limit", wrong, true, a, b)
	try("the first limit, which that did not use", wrong, false, a)
	if _, err := pool.Exec(t.Context(), `UPDATE attempts SET resets_at = now()`); err != nil {
		t.Fatal(err)
	}
	try("a new window", wrong, false, a)
	try("its second guess", wrong, true, a)
	var rows int
	if err := pool.QueryRow(t.Context(), `SELECT count(*) FROM attempts`).Scan(&rows); err != nil || rows != 1 {
		t.Errorf("%d rows are left, want 1; %v", rows, err)
	}
}

func TestOneCustomersAddressesAreOneSource(t *testing.T) {
	for pair, same := range map[[2]string]bool{
		{"2001:db8:0:1::1", "2001:db8:0:1:ffff::2"}: true,
		{"2001:db8:0:1::1", "2001:db8:0:2::1"}:      false,
		{"192.0.2.1", "::ffff:192.0.2.1"}:           true,
		{"192.0.2.1", "192.0.2.2"}:                  false,
	} {
		if got := attempts.Source(netip.MustParseAddr(pair[0])) == attempts.Source(netip.MustParseAddr(pair[1])); got != same {
			t.Errorf("%v: same is %v", pair, got)
		}
	}
}
