package links

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// maxWaiting is the most jobs that one workspace may have in the queue.
const maxWaiting = 4096

// sharedFor is how long transactions stay small after two workspaces have written one after the other.
const sharedFor = 2 * time.Second

// job is work that waits for the write lock.
type job struct {
	workspace uint64

	// A job has either creations, which can share a transaction with other jobs' (group commit), or work of its own.
	creations []*creation
	weight    int // of the creations
	work      func(context.Context, *unit) error

	claimed atomic.Bool // by the queue, to run it; or by its caller, who has given up
	done    chan outcome
}

// queue orders the jobs of one process. Workspaces take turns, so a job waits for at most one transaction of each
// other workspace, however many jobs those have.
type queue struct {
	mu      sync.Mutex
	waiting map[uint64][]*job // has an entry for each workspace in order or in serving
	order   []uint64
	serving []uint64 // those of the running transaction, which go to the back when it ends
	busy    bool     // someone is calling next

	latest      uint64       // the workspace of the latest job
	sharedUntil atomic.Int64 // in Unix nanoseconds
}

// share returns the weight that one workspace may start in a transaction now.
func (q *queue) share() int {
	if time.Now().UnixNano() < q.sharedUntil.Load() {
		return sharedWeight
	}
	return maxWeight
}

// add queues a job, unless its workspace has too many. If it reports idle, the caller must see to it that next is called
// until that returns nothing.
func (q *queue) add(j *job) (added, idle bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	jobs, listed := q.waiting[j.workspace]
	if len(jobs) >= maxWaiting {
		return false, false
	}
	if q.waiting == nil {
		q.waiting, q.latest = map[uint64][]*job{}, j.workspace
	}
	if j.workspace != q.latest {
		q.latest = j.workspace
		q.sharedUntil.Store(time.Now().Add(sharedFor).UnixNano())
	}
	if !listed {
		q.order = append(q.order, j.workspace)
	}
	q.waiting[j.workspace] = append(jobs, j)
	idle, q.busy = !q.busy, true
	return true, idle
}

// next ends the running transaction's turn, and returns the jobs of the next one: the first that is due, and as many
// creates behind it as fit in one share.
func (q *queue) next() (group []*job) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, workspace := range q.serving {
		if len(q.waiting[workspace]) > 0 {
			q.order = append(q.order, workspace)
		} else {
			delete(q.waiting, workspace)
		}
	}
	q.serving = q.serving[:0]

	weight, share := 0, q.share()
	fits := func(j *job) bool {
		return len(group) == 0 || group[0].work == nil && j.work == nil && weight+j.weight <= share
	}
	for len(q.order) > 0 && fits(q.waiting[q.order[0]][0]) {
		workspace := q.order[0]
		jobs := q.waiting[workspace]
		for ; len(jobs) > 0 && fits(jobs[0]); jobs[0], jobs = nil, jobs[1:] {
			if jobs[0].claimed.CompareAndSwap(false, true) {
				group, weight = append(group, jobs[0]), weight+jobs[0].weight
			}
		}
		q.waiting[workspace], q.order, q.serving = jobs, q.order[1:], append(q.serving, workspace)
	}
	q.busy = len(group) > 0
	if !q.busy { // whatever was waiting had been given up
		clear(q.waiting)
		q.serving = q.serving[:0]
	}
	return group
}
