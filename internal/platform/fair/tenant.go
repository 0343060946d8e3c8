package fair

import (
	"context"
	"net/netip"
	"time"

	"hoplog/internal/fault"
)

// Tenant is whom work is done for. It travels in a context, so that each shared resource can charge the work to it.
// The zero Tenant is Hoplog itself.
type Tenant struct {
	Workspace  uint64
	Public     bool       // the readers of the workspace's shared reports, who must not crowd out its members
	Background bool       // the work that Hoplog does for the workspace unasked, such as sending its webhooks
	Address    netip.Addr // of a caller who has no workspace, or has not been identified yet
}

type tenantKey struct{}

// WithTenant returns a context whose work is charged to a tenant.
func WithTenant(ctx context.Context, tenant Tenant) context.Context {
	return context.WithValue(ctx, tenantKey{}, tenant)
}

// TenantOf returns whom a context's work is charged to.
func TenantOf(ctx context.Context) Tenant {
	tenant, _ := ctx.Value(tenantKey{}).(Tenant)
	return tenant
}

// Admit takes a slot for long work of ctx's tenant, or refuses at once. What names the work, in the plural.
func Admit(ctx context.Context, slots *Semaphore[Tenant], what string) (release func(), err error) {
	release, ok := slots.TryAcquire(TenantOf(ctx))
	if !ok {
		refusal := fault.New(fault.TooMany, "too many %s are running: a workspace may have %d at once, "+
			"and the server %d; try again shortly", what, slots.perKey, slots.size)
		refusal.RetryAfter = 10 * time.Second
		return nil, refusal
	}
	return release, nil
}
