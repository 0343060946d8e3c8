package links

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"hoplog/internal/fault"
	"hoplog/internal/platform/postgres"
)

// writeTimeout bounds a job's wait in the queue, and then its transaction.
const writeTimeout = 15 * time.Second

// maxResultBytes is about the most that the links of one call's results may take. The items after that fail with
// fault.TooLarge, which no other failure of an item has.
const maxResultBytes = 8 << 20

var (
	errResultsTooLarge = fault.New(fault.TooLarge, "the links before this one come to %d MB, which is the most for "+
		"one batch; send it again in another", maxResultBytes>>20)
	errTooManyWrites = &fault.Error{
		Kind: fault.TooMany, Message: "too many changes of this workspace are waiting; try again", RetryAfter: time.Second,
	}
	errNoTurn = &fault.Error{
		Kind: fault.Unavailable, RetryAfter: time.Second,
		Message: "this change has waited too long for the database, and was not made; try again",
	}
	errRollBack = errors.New("the work asks to be rolled back, and has not failed")
)

// outcome is how a job's transaction ended.
type outcome struct {
	err    error
	served <-chan struct{} // closed once every redirector serves the commit; nil if there was none
}

// writer runs the jobs of one call, one after the other.
type writer struct {
	service   *Service
	workspace uint64
	served    <-chan struct{} // of the latest commit
}

// write commits what work does to a unit in a workspace's turn, and waits until the redirectors serve it. The operator's
// own work takes the turn of workspace 0.
func (s *Service) write(ctx context.Context, workspace uint64, work func(context.Context, *unit) error) error {
	w := writer{service: s, workspace: workspace}
	defer w.await()
	return w.run(ctx, &job{work: work})
}

// run returns when the job's transaction has ended.
func (w *writer) run(ctx context.Context, j *job) error {
	if ctx.Err() != nil {
		return errNoTurn
	}
	j.workspace, j.done = w.workspace, make(chan outcome, 1)
	switch added, idle := w.service.queue.add(j); {
	case !added:
		return errTooManyWrites
	case idle:
		go w.service.drain()
	}
	patience := time.NewTimer(writeTimeout)
	defer patience.Stop()
	select {
	case o := <-j.done:
		return w.note(o)
	case <-ctx.Done():
	case <-patience.C:
	}
	if j.claimed.CompareAndSwap(false, true) {
		return errNoTurn
	}
	return w.note(<-j.done)
}

func (w *writer) note(o outcome) error {
	if o.served != nil {
		w.served = o.served
	}
	return o.err
}

// await returns when every redirector serves all that the writer has committed.
func (w *writer) await() {
	if w.served != nil {
		<-w.served
	}
}

// item is one link of a call.
type item struct {
	result  *Result
	settled bool // its result is final, provided that its transaction commits
}

func (i *item) base() *item { return i }

// settle runs jobs until every item has its result. Each job, made by next, settles at least one of the items given
// or brings one nearer to that. A failure is the call's if nothing has been committed, and otherwise that of the items
// that are left.
func settle[T interface{ base() *item }](
	ctx context.Context, s *Service, workspace uint64, items []T, next func([]T) (*job, error),
) error {
	w := writer{service: s, workspace: workspace}
	defer w.await()
	for resultBytes := 0; len(items) > 0; {
		j, err := next(items)
		switch {
		case resultBytes > maxResultBytes:
			err = errResultsTooLarge
		case err == nil:
			err = w.run(ctx, j)
		}
		if err != nil && w.served == nil && resultBytes <= maxResultBytes {
			return err
		}
		left := items[:0]
		for _, it := range items {
			switch i := it.base(); {
			case err != nil:
				*i.result = Result{Err: err}
			case !i.settled:
				left = append(left, it)
			case i.result.Link != nil:
				resultBytes += i.result.Link.Size()
			}
		}
		items = left
	}
	return nil
}

// drain runs transactions until the queue is empty.
func (s *Service) drain() {
	for group := s.queue.next(); len(group) > 0; group = s.queue.next() {
		s.commit(group)
	}
}

func (s *Service) commit(group []*job) {
	work := group[0].work
	if work == nil {
		var creations []*creation
		for _, j := range group {
			creations = append(creations, j.creations...)
		}
		work = func(ctx context.Context, u *unit) error { return u.createAll(ctx, creations) }
	}
	seq, err := s.transact(work)
	var o outcome
	switch {
	case err == nil:
		served := make(chan struct{})
		o.served = served
		go func() { // the next transaction runs while this one waits for the redirectors
			s.barrier.Wait(seq)
			close(served)
		}()
	case len(group) > 1 && postgres.IsRejection(err):
		// Postgres has refused a value that passed our checks. Only the caller who sent it should fail.
		for _, j := range group {
			s.commit([]*job{j})
		}
		return
	case !errors.Is(err, errRollBack):
		o.err = err
	}
	for _, j := range group {
		j.done <- o
	}
}

// transact commits what work does to a unit, and returns the change to wait for. A unit that changed nothing gives the
// latest change, since its answer may describe a write that is itself still waiting.
func (s *Service) transact(work func(context.Context, *unit) error) (seq int64, err error) {
	defer func() { // this is no request's goroutine, so a panic here would end the process
		if value := recover(); value != nil {
			err = fmt.Errorf("writing links: panic: %v\n%s", value, debug.Stack())
		}
	}()
	ctx, cancel := context.WithTimeout(context.Background(), writeTimeout)
	defer cancel()
	conn, err := s.Pool.Acquire(ctx)
	if err != nil {
		return 0, postgres.Unavailable(err)
	}
	defer conn.Release() // the pool closes a connection that is left in a transaction
	u := begin(conn, s.Site, s.queue.share())
	if err := work(ctx, u); err != nil {
		_, _ = conn.Exec(ctx, `ROLLBACK`)
		return 0, err
	}
	err = u.commit(ctx)
	s.noteWritten(len(u.created) + len(u.changed))
	return u.seq, err
}
