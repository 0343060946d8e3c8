package postgres

import (
	"context"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"hoplog/internal/platform/fair"
)

// fairPool keeps one tenant from holding a pool's connections. All tenants together may use three quarters of them,
// and one tenant a quarter. The rest stays free for Hoplog's own work, such as redirects and the writer of links.
//
// It is a tracer because that is the only hook that pgxpool calls before it hands out a connection.
type fairPool struct {
	slots    *fair.Semaphore[fair.Tenant]
	releases sync.Map // for each connection that a tenant holds, the func that frees its slot
}

type releaseKey struct{}

func newFairPool(connections int) *fairPool {
	return &fairPool{slots: fair.New[fair.Tenant](max(connections*3/4, 1), max(connections/4, 1))}
}

func (f *fairPool) TraceAcquireStart(
	ctx context.Context, _ *pgxpool.Pool, _ pgxpool.TraceAcquireStartData,
) context.Context {
	tenant := fair.TenantOf(ctx)
	if tenant == (fair.Tenant{}) {
		return ctx
	}
	release, err := f.slots.Acquire(ctx, tenant)
	if err != nil {
		return ctx // it has ended, so the pool fails with its error
	}
	return context.WithValue(ctx, releaseKey{}, release)
}

func (f *fairPool) TraceAcquireEnd(ctx context.Context, _ *pgxpool.Pool, data pgxpool.TraceAcquireEndData) {
	release, ok := ctx.Value(releaseKey{}).(func())
	switch {
	case !ok:
	case data.Err != nil:
		release()
	default:
		f.releases.Store(data.Conn, release)
	}
}

func (f *fairPool) TraceRelease(_ *pgxpool.Pool, data pgxpool.TraceReleaseData) {
	if release, ok := f.releases.LoadAndDelete(data.Conn); ok {
		release.(func())()
	}
}

// A pool's tracer must also be a pgx.QueryTracer.

func (*fairPool) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	return ctx
}

func (*fairPool) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}
