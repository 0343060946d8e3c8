package redirect

import (
	"context"
	"errors"
	"math"

	"hoplog/internal/platform/fair"
)

var errQueueFull = errors.New("too many visits to one workspace's links are waiting")

// queue lets workspaces take turns at some work that visits wait for. Each waiting visit holds one of the server's
// connections, so the number of them is limited too.
type queue struct {
	admitted, working *fair.Semaphore[uint64]
}

// newQueue returns a queue with a number of slots, of which one workspace may use half. The last argument is how many
// visits of one workspace may be waiting or working.
func newQueue(slots, waiting int) queue {
	return queue{admitted: fair.New[uint64](math.MaxInt, waiting), working: fair.New[uint64](slots, slots/2)}
}

// enter waits for a slot.
func (q queue) enter(ctx context.Context, workspace uint64) (release func(), err error) {
	leave, ok := q.admitted.TryAcquire(workspace)
	if !ok {
		return nil, errQueueFull
	}
	finish, err := q.working.Acquire(ctx, workspace)
	if err != nil {
		leave()
		return nil, err
	}
	return func() { finish(); leave() }, nil
}
