package stats

import (
	"context"
	"sync"
	"testing"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"hoplog/internal/link"
	"hoplog/internal/platform/clickhouse"
	"hoplog/internal/platform/fair"
	"hoplog/internal/testenv"
)

func TestAWorkspaceAndItsSharesCannotHoldEveryQuerySlot(t *testing.T) {
	db, err := clickhouse.Open(testenv.ClickHouse(t))
	testenv.Must(t, err)
	defer func() { _ = db.Close() }()
	s := New(nil, db, link.Site{})
	ctx, stop := context.WithCancel(t.Context())
	var queries sync.WaitGroup
	defer queries.Wait()
	defer stop()

	// Each tenant in turn asks for all the slots, and keeps those that it gets.
	for _, tenant := range []fair.Tenant{{Workspace: 1, Public: true}, {Workspace: 1}} {
		ended := make(chan error, 2*maxQueries)
		for range maxQueries {
			queries.Go(func() {
				ended <- s.each(fair.WithTenant(ctx, tenant), `SELECT 1`, nil, func(driver.Rows) error {
					ended <- nil
					<-ctx.Done()
					return nil
				})
			})
		}
		for range tenantQueries {
			testenv.Must(t, <-ended)
		}
	}
	other := fair.WithTenant(ctx, fair.Tenant{Workspace: 2})
	testenv.Must(t, s.each(other, `SELECT 1`, nil, func(driver.Rows) error { return nil }))
}
