package fair

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestAKeyCannotTakeEverySlot(t *testing.T) {
	s := New[string](3, 2)
	for i, want := range []struct {
		key string
		ok  bool
	}{{"a", true}, {"a", true}, {"a", false}, {"b", true}, {"c", false}} {
		if _, ok := s.TryAcquire(want.key); ok != want.ok {
			t.Errorf("try %d, of %s, gave %v", i, want.key, ok)
		}
	}
}

func TestKeysAreServedRoundRobin(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New[rune](1, 1)
		release, _ := s.TryAcquire('a')
		var order strings.Builder
		for _, key := range "aaaabbc" {
			go func() {
				release, _ := s.Acquire(t.Context(), key)
				order.WriteRune(key)
				release()
			}()
			synctest.Wait()
		}
		release()
		synctest.Wait()
		if order.String() != "bcabaaa" {
			t.Errorf("served in the order %s", &order)
		}
	})
}

func TestALargeRequestIsNotPassedAndBlocksNobodyOnceWithdrawn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New[string](4, 4)
		s.TryAcquire("a")
		ctx, cancel := context.WithCancel(t.Context())
		var err error
		go func() { _, err = s.AcquireN(ctx, "b", 100) }()
		synctest.Wait()
		if _, ok := s.TryAcquire("c"); ok {
			t.Error("a small request passed a large one")
		}
		cancel()
		synctest.Wait()
		if _, ok := s.TryAcquire("c"); !ok || !errors.Is(err, context.Canceled) {
			t.Errorf("the large request gave %v, and then the small one %v", err, ok)
		}
	})
}

func TestLimitsHoldAndNoSlotIsLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size, perKey = 10, 4
		var (
			s      = New[int](size, perKey)
			random = rand.New(rand.NewPCG(1, 2))
			mu     sync.Mutex
			held   [5]int
			total  int
			all    sync.WaitGroup
		)
		count := func(key, slots int) {
			mu.Lock()
			defer mu.Unlock()
			held[key] += slots
			if total += slots; total > size || held[key] > perKey {
				t.Errorf("%v slots are held", held)
			}
		}
		for range 500 {
			key, slots, patience := random.IntN(len(held)), 1+random.IntN(perKey), random.IntN(100)
			all.Go(func() {
				ctx, cancel := context.WithTimeout(t.Context(), time.Duration(patience)*time.Second)
				defer cancel()
				if release, err := s.AcquireN(ctx, key, slots); err == nil {
					count(key, slots)
					time.Sleep(time.Second)
					count(key, -slots)
					release()
					release()
				}
			})
		}
		all.Wait()
		if s.free != size || len(s.holders) != 0 || s.waiting.Len() != 0 {
			t.Errorf("%d slots are free, and %d keys remembered", s.free, len(s.holders))
		}
	})
}
