package redirect

import (
	"context"
	"errors"
	"time"

	"github.com/maypok86/otter/v2"

	"hoplog/internal/platform/feed"
)

// view is what the redirector remembers of one history of the database.
type view struct {
	// cache is by look-up key, and has no targets for a false positive of the filter. An entry does not expire: the feed
	// says when it is out of date, and it may be needed for as long as Postgres is down.
	cache  *otter.Cache[string, []*Target]
	filter filter
}

func newView(cacheBytes uint64) *view {
	return &view{cache: otter.Must(&otter.Options[string, []*Target]{MaximumWeight: cacheBytes, Weigher: weigh})}
}

// catchUp reads the feed to its end.
func (r *Redirector) catchUp(ctx context.Context) error {
	for {
		more, err := r.readPage(ctx)
		if err != nil || !more {
			return err
		}
	}
}

func (r *Redirector) readPage(ctx context.Context) (more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, feedTimeout)
	defer cancel()
	changes, more, err := feed.Since(ctx, r.lease.pool, *r.lease.position.Load())
	if errors.Is(err, feed.ErrLost) {
		return true, r.startAfresh(ctx)
	}
	if err != nil || len(changes) == 0 {
		return false, err
	}
	if names := changedHosts(changes); names != nil {
		if err := r.loadHosts(ctx, names); err != nil {
			return false, err
		}
	}
	// The position moves first. A load that starts after an invalidation then asks a replica for the new position.
	r.lease.position.Store(new(changes[len(changes)-1].Position))
	v := r.view.Load()
	for _, change := range changes {
		if v.filter.add(change.Keys) {
			r.rebuild.Send()
		}
		for _, key := range change.Keys {
			v.cache.Invalidate(key)
		}
	}
	return more, nil
}

// startAfresh forgets everything. Until the new filter is built, every code is looked up.
func (r *Redirector) startAfresh(ctx context.Context) error {
	head, err := feed.Head(ctx, r.lease.pool)
	if err != nil {
		return err
	}
	if err := r.loadHosts(ctx, nil); err != nil {
		return err
	}
	r.lease.position.Store(&head)
	if r.view.Swap(newView(r.CacheBytes)) != nil {
		r.Log.Warn("Postgres has been restored or has failed over: reloading all links")
	}
	r.rebuild.Send()
	return nil
}

// keepFilter builds the filter of each new view and warms its cache, and builds it again whenever it fills up.
func (r *Redirector) keepFilter(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-r.rebuild:
		}
		v := r.view.Load()
		keys, capacity := v.filter.size()
		if keys < capacity {
			continue
		}
		var large []*Target
		var err error
		if capacity == 0 {
			large, err = r.warm(ctx, v)
		}
		if err == nil {
			err = v.filter.build(ctx, r.Primary)
		}
		if err == nil {
			r.ready.Store(true)
			r.warmLarge(ctx, v, large)
		} else if ctx.Err() == nil {
			r.Log.Warn("the filter was not built; trying again", "error", err)
			time.AfterFunc(time.Second, r.rebuild.Send)
		}
	}
}
