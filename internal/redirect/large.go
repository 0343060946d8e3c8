package redirect

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/maypok86/otter/v2"

	"hoplog/internal/fault"
	"hoplog/internal/platform/postgres"
)

const (
	largeLoads        = 2   // at a time, and only one of them for any workspace
	largeLoadsWaiting = 100 // for one workspace
)

// errUnreadable has no cause, because that is logged once, when the link is read, and not at each visit.
var errUnreadable = &fault.Error{Kind: fault.Unavailable, Message: "the link cannot be read", RetryAfter: time.Minute}

// largeLink stands for a link whose options a look-up has left out, because they may take a megabyte. Such links are
// read one at a time, with workspaces taking turns, so that they hold up no other look-up.
type largeLink struct {
	key string // the look-up key
	// cacheKey names the cache's entry for the complete Target. Each look-up makes a new one, so a change to the link
	// need not remove that entry: nothing leads to it any more, and the cache evicts it in time.
	cacheKey string
}

func newLargeLink(key string) *largeLink { return &largeLink{key: key, cacheKey: rand.Text()} }

// complete returns a Target that has all of its link's settings. That is t itself, unless the link is large.
func (r *Redirector) complete(t *Target) (*Target, error) {
	if t.features != nil && t.features.large != nil {
		loaded, err := r.view.Load().cache.Get(context.Background(), t.features.large.cacheKey, r.largeLoader(t))
		if err != nil {
			return nil, postgres.Unavailable(err)
		}
		t = loaded[0]
	}
	if t.features != nil && t.features.unreadable {
		return nil, errUnreadable
	}
	return t, nil
}

// largeLoader reads the whole link again, so that all of its settings are of one version.
func (r *Redirector) largeLoader(t *Target) otter.LoaderFunc[string, []*Target] {
	return func(ctx context.Context, _ string) ([]*Target, error) {
		ctx, cancel := context.WithTimeout(ctx, checkTimeout)
		defer cancel()
		release, err := r.largeLoads.enter(ctx, t.workspace)
		if err != nil {
			return nil, err
		}
		defer release()
		key := t.features.large.key
		found, err := r.loader.fetch(ctx, lookup{keys: []string{key}, wholeCode: t.code})
		if err == nil && len(found[key]) == 0 {
			err = errors.New("a link was deleted while it was being read")
		}
		return found[key], err
	}
}
