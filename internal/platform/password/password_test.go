package password

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

func TestOnlyThePasswordMatchesItsHash(t *testing.T) {
	h := New()
	hash, err := h.Hash(t.Context(), "caf\u00e9 au lait")
	if err != nil || !strings.HasPrefix(hash, "$argon2id$v=19$m=19456,t=2,p=1$") {
		t.Fatalf("got %q, %v", hash, err)
	}
	if again, _ := h.Hash(t.Context(), "caf\u00e9 au lait"); again == hash {
		t.Error("two hashes share a salt")
	}
	for guess, want := range map[string]bool{"caf\u00e9 au lait": true, "cafe\u0301 au lait": true, "cafe au lait": false} {
		if got, err := h.Verify(t.Context(), hash, guess); got != want || err != nil {
			t.Errorf("%+q: got %v, %v", guess, got, err)
		}
	}
	if got, err := h.Verify(t.Context(), "", ""); got || err != nil {
		t.Errorf("the empty hash: got %v, %v", got, err)
	}
}

func TestAHashOfAnotherFormOrARuinousCostIsRefused(t *testing.T) {
	tail := "$" + strings.Repeat("A", 22) + "$" + strings.Repeat("A", 43)
	if !Valid(prefix + "m=65536,t=3,p=4" + tail) {
		t.Error("a usual cost is refused")
	}
	for _, hash := range []string{
		"secret", prefix + "m=4194304,t=2,p=1" + tail, prefix + "m=8,t=1000,p=1" + tail, prefix + "m=8,t=0,p=1" + tail,
		prefix + "m=8,t=1,p=0" + tail, prefix + "m=8,t=1,p=1$$", "$argon2i$v=19$m=8,t=1,p=1" + tail,
	} {
		if _, err := New().Verify(t.Context(), hash, "secret"); err == nil || Valid(hash) {
			t.Errorf("%q is accepted", hash)
		}
	}
}

func TestWorkWaitsForAFreeSlot(t *testing.T) {
	h := New()
	if _, err := h.slots.AcquireN(t.Context(), "another party", maxAtOnce); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := h.Hash(ctx, "secret"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAPartyDoesNotWaitBehindAnothersQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const queued = 200
		h := New()
		release, _ := h.slots.AcquireN(t.Context(), "a third party", maxAtOnce)
		flood, stop := context.WithCancel(t.Context())
		var hashed atomic.Int64
		var all sync.WaitGroup
		for range queued {
			all.Go(func() {
				if _, err := h.For("busy").Hash(flood, "secret"); err == nil {
					hashed.Add(1)
				}
			})
		}
		synctest.Wait()
		all.Go(func() {
			defer stop()
			if _, err := h.For("quiet").Hash(t.Context(), "secret"); err != nil || hashed.Load() > queued/2 {
				t.Errorf("it came after %d of the other party's %d hashes: %v", hashed.Load(), queued, err)
			}
		})
		synctest.Wait()
		release()
		all.Wait()
	})
}
