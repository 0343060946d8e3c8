package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"hoplog/internal/fault"
	"hoplog/internal/platform/fair"
)

// Admission bounds the memory of the requests in progress. A request holds slots from before its body is read until
// its answer has been sent, so a slow client uses up only its own tenant's. A slot stands for about a megabyte.
const (
	tenantSlots = 64
	laneSlots   = 3 * tenantSlots

	bodyBytesPerSlot = 128 << 10 // a body takes several times its length, while it is decoded, stored and answered
	readingSlots     = 8         // for an operation that loads stored data, whose size the request does not tell
	creatingSlots    = 1         // few, since the creates that are in progress together share a transaction
	batchSlots       = 16

	admissionPatience = 15 * time.Second
)

// lane is a group of operations that share slots. Operations that wait for different things are in different lanes,
// so that statistics which wait for ClickHouse, for one, do not hold up the writing of links.
type lane struct {
	tag  string
	read bool
}

func laneOf(op *huma.Operation) lane { return lane{tag: op.Tags[0], read: op.Method == http.MethodGet} }

// admitTenant charges the rest of a call to a tenant, and waits for its slots. Imports have slots of their own.
func (a *api) admitTenant(c *call, tenant fair.Tenant) error {
	c.Context = fair.WithTenant(c.Context, tenant)
	if isLong(c.op) {
		return nil
	}
	ctx, cancel := context.WithTimeout(c.Context, admissionPatience)
	defer cancel()
	release, err := a.lanes[laneOf(c.op)].AcquireN(ctx, tenant, c.slots())
	if err != nil {
		refusal := fault.New(fault.TooMany, "too many requests are in progress; send fewer at once")
		refusal.RetryAfter = time.Second
		return refusal
	}
	c.release = release
	return nil
}

func (c *call) slots() int {
	slots := readingSlots
	switch {
	case isBatch(c.op):
		slots = batchSlots
	case c.op.DefaultStatus == http.StatusCreated:
		slots = creatingSlots
	}
	return slots + c.longestBody()/bodyBytesPerSlot
}
