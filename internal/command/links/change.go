package links

import (
	"context"
	"fmt"
	"strings"

	"hoplog/internal/account"
	"hoplog/internal/fault"
	"hoplog/internal/link"
)

// Ref names a link as an API client does.
type Ref struct {
	Code    string `json:"code"`
	Domain  string `json:"domain,omitzero" doc:"The main host by default."`
	IfMatch string `json:"if_match,omitzero" doc:"An ETag. If the link has changed since, nothing is done."`

	once idempotency
}

// Delete removes links. Their codes stay with the workspace. Each Result has the link as it was.
func (s *Service) Delete(ctx context.Context, who account.Principal, refs []Ref) ([]Result, error) {
	results, err := s.changeEach(ctx, who, refs, func(int) (change, error) { return deleteLink, nil })
	var deleted []uint64
	for _, result := range results {
		if result.Err == nil {
			deleted = append(deleted, result.Link.ID)
		}
	}
	// A history can be large, so it goes after the lock is released. If this fails, tidy removes it.
	_ = s.forgetHistory(ctx, deleted)
	return results, err
}

func deleteLink(_ context.Context, u *unit, old *link.Link) (*link.Link, error) {
	u.replace(old, nil)
	return old, nil
}

func (s *Service) forgetHistory(ctx context.Context, links []uint64) error {
	if _, err := s.Pool.Exec(ctx, `DELETE FROM link_edits WHERE link_id = ANY($1)`, links); err != nil {
		return fmt.Errorf("deleting the history of links: %w", err)
	}
	return nil
}

// change acts on a link whose keys are loaded, and returns the link to answer with.
type change func(ctx context.Context, u *unit, old *link.Link) (*link.Link, error)

// pendingChange is a change to the link that a Ref names.
type pendingChange struct {
	item
	Ref
	domain string // as stored
	apply  change
}

// changeEach prepares each change before it takes the lock, and applies them in order.
func (s *Service) changeEach(
	ctx context.Context, who account.Principal, refs []Ref, prepare func(int) (change, error),
) ([]Result, error) {
	if err := checkBatch(len(refs)); err != nil {
		return nil, err
	}
	results := make([]Result, len(refs))
	var changes []*pendingChange
	for i, ref := range refs {
		c := &pendingChange{item: item{result: &results[i]}, Ref: ref}
		var err error
		if c.domain, err = s.Site.Locate(ref.Domain, ref.Code); err == nil {
			c.apply, err = prepare(i)
		}
		switch results[i].Err = err; {
		case err == nil:
			changes = append(changes, c)
		case !isRefusal(err):
			return nil, err
		}
	}
	err := settle(ctx, s, who.Workspace, changes, func(pending []*pendingChange) (*job, error) {
		return &job{work: func(ctx context.Context, u *unit) error { return u.changeAll(ctx, who.Workspace, pending) }}, nil
	})
	if err != nil {
		return nil, err
	}
	return results, nil
}

// changeAll applies changes until the workspace has used up its share of the transaction.
func (u *unit) changeAll(ctx context.Context, workspace uint64, changes []*pendingChange) error {
	u.wantWorkspaces(workspace)
	earlier := wantEarlier(u, column(changes, func(c *pendingChange) idempotency { return c.once }))
	var keys []string
	for _, c := range changes {
		keys = link.AppendRivalKeys(keys, c.domain, c.Code)
	}
	if err := u.load(ctx, keys...); err != nil {
		return err
	}
	u.wantForChange(workspace)
	for _, c := range changes {
		c.settled = u.within(workspace, func() {
			*c.result = earlier.once(ctx, c.once, func() Result {
				changed, err := u.changeOne(ctx, workspace, c)
				return Result{Link: changed, Err: err}
			})
		})
		if err := c.result.Err; !c.settled || err != nil && !isRefusal(err) {
			return err
		}
	}
	return nil
}

// wantForChange queues, in one look-up, what changing the workspace's prefetched links will need. The rare link with
// many codes is left to look the rest up in its own share of the transaction.
func (u *unit) wantForChange(workspace uint64) {
	var own []*link.Link
	var keys []string
	for _, l := range u.links {
		if l != nil && l.Workspace == workspace {
			own, keys = append(own, l), appendRivalKeys(keys, l.Domain, l.Codes[:min(len(l.Codes), 5)])
		}
	}
	u.wantCodes(keys...)
	u.wantHostsOf(own...)
}

func (u *unit) changeOne(ctx context.Context, workspace uint64, c *pendingChange) (*link.Link, error) {
	switch old, err := u.findOwn(ctx, workspace, c.domain, c.Code); {
	case err != nil:
		return nil, err
	case old == nil:
		return nil, link.NotFound(c.Code)
	case !matches(c.IfMatch, old):
		return nil, fault.New(fault.Stale, "someone has changed the link since you read it")
	default:
		return u.apply(ctx, c.apply, old)
	}
}

// apply loads a link's keys, and changes it.
func (u *unit) apply(ctx context.Context, apply change, old *link.Link) (*link.Link, error) {
	u.wantCodes(keysOf(old)...)
	if err := u.flush(ctx); err != nil {
		return nil, err
	}
	u.weight += old.Size() // even a change that comes to nothing has to go through the whole link
	return apply(ctx, u, old)
}

// matches also accepts the weak form of the ETag, which is what a compressing proxy passes on.
func matches(ifMatch string, l *link.Link) bool {
	return ifMatch == "" || strings.TrimSpace(ifMatch) == "*" || strings.Contains(ifMatch, l.ETag())
}
