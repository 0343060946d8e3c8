package clickhouse_test

import (
	"errors"
	"log/slog"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"

	"hoplog/internal/platform/clickhouse"
	"hoplog/internal/testenv"
)

func open(t *testing.T, address string) *clickhouse.DB {
	db, err := clickhouse.Open(address)
	testenv.Must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func inPostgres(t *testing.T, pool *pgxpool.Pool, sql string) {
	t.Helper()
	_, err := pool.Exec(t.Context(), sql)
	testenv.Must(t, err)
}

func TestADatabaseServesOnlyItsOwnInstallation(t *testing.T) {
	ctx, own, other := t.Context(), testenv.Pool(t), testenv.Pool(t)
	address := testenv.ClickHouse(t)
	db := open(t, address)
	want := func(what string, got, want error) {
		t.Helper()
		if !errors.Is(got, want) {
			t.Fatalf("%s: got %v, want %v", what, got, want)
		}
	}
	testenv.Must(t, db.Migrate(ctx, own))
	testenv.Must(t, db.Exec(ctx, `INSERT INTO clicks (workspace, link, time) SELECT 1, 1, now()`))
	inPostgres(t, own, `UPDATE last_batch SET id = 1`)

	want("another Postgres", db.Migrate(ctx, other), clickhouse.ErrForeign)
	want("another Postgres that accepts a loss", db.AcceptLoss(ctx, other), clickhouse.ErrForeign)
	keeper, err := clickhouse.NewKeeper(address, other, slog.New(slog.DiscardHandler), prometheus.NewRegistry())
	testenv.Must(t, err)
	defer keeper.Close()
	want("its keeper", keeper.Inspect(ctx), clickhouse.ErrForeign)
	if keeper.DB.Exec(ctx, `SELECT count() FROM clicks`) == nil {
		t.Error("a service of another installation can read the clicks")
	}

	t.Log("a database of the first release has no owner")
	for _, statement := range []string{
		`DROP VIEW owner`, `DROP TABLE visitor_key`, `DELETE FROM migrations WHERE version > 3`,
	} {
		testenv.Must(t, db.Exec(ctx, statement))
	}
	want("a new Postgres", db.Migrate(ctx, other), clickhouse.ErrForeign)
	inPostgres(t, own, `UPDATE identity SET created_at = NULL`)
	want("a Postgres of the first release", db.Migrate(ctx, own), nil)

	empty := open(t, testenv.ClickHouse(t))
	want("an empty database in its place", empty.Migrate(ctx, own), clickhouse.ErrEmptied)
	want("accepting the loss", empty.AcceptLoss(ctx, own), nil)
	want("afterwards", empty.Migrate(ctx, own), nil)
}
