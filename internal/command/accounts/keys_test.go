package accounts

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"hoplog/internal/account"
	"hoplog/internal/fault"
	"hoplog/internal/link"
	"hoplog/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func refused(t *testing.T, what string, err error, want fault.Kind) {
	t.Helper()
	if fault.KindOf(err) != want {
		t.Errorf("%s: got %v, want an error of kind %d", what, err, want)
	}
}

func adminKey(t *testing.T, dir string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(dir, AdminKeyFile))
	testenv.Must(t, err)
	return strings.TrimSpace(string(content))
}

func TestProcessesThatStartAtOnceMakeOneWorkspaceAndOnePrivateKey(t *testing.T) {
	pool, dir := testenv.Pool(t), filepath.Join(t.TempDir(), "data")
	var starts sync.WaitGroup
	for range 8 {
		starts.Go(func() {
			if err := New(pool).Bootstrap(t.Context(), dir); err != nil {
				t.Error(err)
			}
		})
	}
	starts.Wait()
	s := New(pool)
	who, err := s.Authenticate(t.Context(), adminKey(t, dir))
	testenv.Must(t, err)
	all, err := s.AllWorkspaces(t.Context(), link.Site{}, Search{Limit: 10})
	if err != nil || len(all) != 1 || who.Workspace != all[0].ID || who.Role != account.Owner {
		t.Fatalf("%+v in %+v; %v", who, all, err)
	}
	if info, err := os.Stat(filepath.Join(dir, AdminKeyFile)); err != nil || info.Mode() != 0o600 {
		t.Errorf("the key file is %v; %v", info, err)
	}

	testenv.Must(t, s.RevokeKey(t.Context(), who, who.Key))
	testenv.Must(t, s.Bootstrap(t.Context(), dir))
	_, err = s.Authenticate(t.Context(), adminKey(t, dir))
	refused(t, "a revoked key after a restart", err, fault.Unauthorized)
}

func TestAFirstStartThatFailsHalfWayIsFinishedByTheNext(t *testing.T) {
	pool, dir := testenv.Pool(t), t.TempDir()
	s := New(pool)
	testenv.Must(t, os.WriteFile(filepath.Join(dir, AdminKeyFile), []byte("hop_torn"), 0o600))
	_, err := pool.Exec(t.Context(), `ALTER TABLE installation ADD CONSTRAINT fails CHECK (false)`)
	testenv.Must(t, err)
	if s.Bootstrap(t.Context(), dir) == nil {
		t.Fatal("the first start was meant to fail")
	}
	written := adminKey(t, dir)
	_, err = pool.Exec(t.Context(), `ALTER TABLE installation DROP CONSTRAINT fails`)
	testenv.Must(t, err)
	testenv.Must(t, s.Bootstrap(t.Context(), dir))
	_, err = s.Authenticate(t.Context(), written)
	testenv.Must(t, err)
}

func TestARevokedKeyIsRefusedAtOnceByAnotherProcess(t *testing.T) {
	pool := testenv.Pool(t)
	here, there := New(pool), New(pool)
	_, secret, err := here.CreateWorkspaceWithKey(t.Context(), "Acme")
	testenv.Must(t, err)
	who, err := there.Authenticate(t.Context(), secret)
	testenv.Must(t, err)
	var stored string
	testenv.Must(t, pool.QueryRow(t.Context(), `SELECT k::text || encode(hash, 'escape') FROM api_keys k`).Scan(&stored))
	if strings.Contains(stored, secret[4:20]) {
		t.Errorf("the key can be read in %s", stored)
	}

	_, err = there.Authenticate(t.Context(), secret)
	testenv.Must(t, err)
	testenv.Must(t, here.RevokeKey(t.Context(), who, who.Key))
	_, err = there.Authenticate(t.Context(), secret)
	refused(t, "the revoked key", err, fault.Unauthorized)
}

func TestTheKeyCacheSharesQueriesButNeverOneFromBeforeARevocation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var queries atomic.Int64
		var revoked atomic.Bool
		delay := time.Millisecond
		cache := newKeyCache(func(context.Context, []byte) (account.Principal, time.Duration, error) {
			queries.Add(1)
			gone := revoked.Load()
			time.Sleep(delay)
			if gone {
				return account.Principal{}, 0, unknownKey()
			}
			return account.Principal{Key: 1}, time.Hour, nil
		})
		ask := func() {
			if _, err := cache.get(t.Context(), keyHash{}); err != nil {
				t.Error(err)
			}
		}
		var requests sync.WaitGroup
		for range 100 {
			requests.Go(ask)
		}
		requests.Wait()
		ask()
		if queries.Load() != 1 {
			t.Errorf("%d queries, want 1", queries.Load())
		}

		time.Sleep(keyTerm)
		delay = 4 * keyTerm
		requests.Go(ask)
		synctest.Wait()
		revoked.Store(true)
		outlastKeyCaches()
		_, err := cache.get(t.Context(), keyHash{})
		refused(t, "a request that met a slow, older query", err, fault.Unauthorized)
		requests.Wait()
	})
}
