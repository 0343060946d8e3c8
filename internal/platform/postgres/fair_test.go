package postgres_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"hoplog/internal/platform/fair"
	"hoplog/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestTenantsCannotHoldThePool(t *testing.T) {
	pool := testenv.Pool(t)
	of := func(workspace uint64) context.Context {
		return fair.WithTenant(t.Context(), fair.Tenant{Workspace: workspace})
	}
	hold := func(ctx context.Context) *pgxpool.Conn {
		t.Helper()
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		conn, err := pool.Acquire(ctx)
		testenv.Must(t, err)
		t.Cleanup(conn.Release)
		return conn
	}
	wantWaiting := func(workspace uint64) {
		t.Helper()
		ctx, cancel := context.WithTimeout(of(workspace), 200*time.Millisecond)
		defer cancel()
		if _, err := pool.Exec(ctx, `SELECT`); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("workspace %d did not wait for a connection: %v", workspace, err)
		}
	}
	var last *pgxpool.Conn
	for workspace := range uint64(3) {
		for range 4 {
			last = hold(of(workspace + 1))
		}
		wantWaiting(workspace + 1)
	}
	wantWaiting(4)
	hold(fair.WithTenant(of(1), fair.Tenant{}))
	last.Release()
	hold(of(4))
}
