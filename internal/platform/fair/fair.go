// Package fair shares a limited resource between keys, such as workspaces, so that no key can starve another.
package fair

import (
	"container/list"
	"context"
	"sync"
)

// Semaphore has a number of slots, of which one key may hold only some. Keys that are waiting are served round-robin,
// and the waiters of one key in the order of their arrival. So however many waiters a key has, it delays another key
// by one of them at most. It is safe for concurrent use.
type Semaphore[K comparable] struct {
	size, perKey int

	mu      sync.Mutex
	free    int
	holders map[K]*holder[K] // only the keys that hold slots or wait for them
	waiting list.List        // the holders that have waiters, the next to be served first
}

type holder[K comparable] struct {
	key     K
	held    int
	waiters list.List     // of *waiter
	place   *list.Element // in Semaphore.waiting; nil without waiters
}

type waiter struct {
	slots   int
	granted chan struct{}
}

// New returns a Semaphore with size slots, of which one key may hold perKey. New(1, 1) is a fair lock.
func New[K comparable](size, perKey int) *Semaphore[K] {
	return &Semaphore[K]{size: size, perKey: min(perKey, size), free: size, holders: map[K]*holder[K]{}}
}

// Acquire waits for one slot, or fails with ctx's error. Calling release again does nothing.
func (s *Semaphore[K]) Acquire(ctx context.Context, key K) (release func(), err error) {
	return s.AcquireN(ctx, key, 1)
}

// AcquireN is Acquire for several slots. Asking for more than one key may hold gives all that it may hold.
func (s *Semaphore[K]) AcquireN(ctx context.Context, key K, slots int) (release func(), err error) {
	w := &waiter{slots: min(slots, s.perKey), granted: make(chan struct{})}
	s.mu.Lock()
	h := s.holders[key]
	if h == nil {
		h = &holder[K]{key: key}
		s.holders[key] = h
	}
	queued := h.waiters.PushBack(w)
	if h.place == nil {
		h.place = s.waiting.PushBack(h)
	}
	s.grant()
	s.mu.Unlock()

	select {
	case <-w.granted:
	case <-ctx.Done():
		if s.withdraw(h, queued) {
			return nil, ctx.Err()
		}
	}
	return sync.OnceFunc(func() { s.release(h, w.slots) }), nil
}

// TryAcquire takes one slot if that needs no waiting.
func (s *Semaphore[K]) TryAcquire(key K) (release func(), ok bool) {
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	release, err := s.Acquire(ended, key)
	return release, err == nil
}

// withdraw takes a waiter out of its queue. It reports false if the waiter has been granted its slots already.
func (s *Semaphore[K]) withdraw(h *holder[K], queued *list.Element) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case <-queued.Value.(*waiter).granted:
		return false
	default:
	}
	h.waiters.Remove(queued)
	s.tidy(h)
	s.grant()
	return true
}

func (s *Semaphore[K]) release(h *holder[K], slots int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	h.held -= slots
	s.free += slots
	if h.place != nil {
		s.waiting.MoveToBack(h.place) // keys that arrived while it held the slots go first
	}
	s.tidy(h)
	s.grant()
}

// grant serves waiters until the next one does not fit. Smaller ones do not pass it, or it might wait for ever.
func (s *Semaphore[K]) grant() {
	for place := s.waiting.Front(); place != nil; {
		h := place.Value.(*holder[K])
		first := h.waiters.Front()
		w := first.Value.(*waiter)
		if h.held+w.slots > s.perKey {
			place = place.Next()
			continue
		}
		if w.slots > s.free {
			return
		}
		h.held += w.slots
		s.free -= w.slots
		h.waiters.Remove(first)
		close(w.granted)
		s.waiting.MoveToBack(place)
		s.tidy(h)
		place = s.waiting.Front()
	}
}

// tidy forgets that a holder waits once it has no waiters, and forgets the holder once it has no slots either.
func (s *Semaphore[K]) tidy(h *holder[K]) {
	if h.waiters.Len() > 0 {
		return
	}
	if h.place != nil {
		s.waiting.Remove(h.place)
		h.place = nil
	}
	if h.held == 0 {
		delete(s.holders, h.key)
	}
}
