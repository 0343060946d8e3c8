package links

import (
	"context"
	"errors"

	"hoplog/internal/fault"
	"hoplog/internal/link"
)

// A generated code that is taken is tried again in a later transaction. Each round tries twice as many codes as the one
// before, so a space that is 99% full still works and a full one fails soon.
const maxRounds = 10

var errNoFreeCode = fault.Field(fault.Conflict, "code_length",
	"is too small: nearly every code of this length is taken on this domain, so ask for a longer one")

var errShutOut = fault.New(fault.Forbidden, "the operator has disabled or deleted this workspace, or your account")

// createJob returns a job with as many of the creations as fit in one transaction. It proposes new codes for those whose
// last ones were all taken.
func (s *Service) createJob(ctx context.Context, pending []*creation, dryRun bool) (*job, error) {
	j, share := &job{}, s.queue.share()
	for _, c := range pending {
		if errors.Is(c.result.Err, errNoFreeCode) {
			c.rounds++
			if err := s.propose(ctx, c, 1<<c.rounds); err != nil && !isRefusal(err) {
				return nil, err
			}
			*c.result = Result{}
		}
		weight := weightOf(&c.link) + 2*keyWeight*(len(c.proposals)+len(c.link.Codes))
		if len(j.creations) > 0 && j.weight+weight > share {
			break
		}
		j.creations, j.weight = append(j.creations, c), j.weight+weight
	}
	if dryRun {
		j.work = func(ctx context.Context, u *unit) error {
			if err := u.createAll(ctx, j.creations); err != nil {
				return err
			}
			return errRollBack
		}
	}
	return j, nil
}

// createAll adds creations to a unit, and sets the result of each that it gets to.
func (u *unit) createAll(ctx context.Context, creations []*creation) error {
	earlier := wantEarlier(u, column(creations, func(c *creation) idempotency { return c.idempotency }))
	links := column(creations, func(c *creation) *link.Link { return &c.link })
	u.wantWorkspaces(column(links, func(l *link.Link) uint64 { return l.Workspace })...)
	u.wantHostsOf(links...)
	var keys []string
	for _, c := range creations {
		keys = appendRivalKeys(appendRivalKeys(keys, c.link.Domain, c.link.Codes), c.link.Domain, c.proposals)
	}
	if err := u.load(ctx, keys...); err != nil {
		return err
	}
	// One look-up serves the first step of every loop check.
	if err := u.load(ctx, column(u.hopsFrom("", links...), hop.key)...); err != nil {
		return err
	}
	for _, c := range creations {
		*c.result = Result{}
		c.settled = u.within(c.link.Workspace, func() {
			*c.result = earlier.once(ctx, c.idempotency, func() Result { return u.place(ctx, c) })
		})
		if err := c.result.Err; errors.Is(err, errNoFreeCode) {
			c.settled = c.rounds+1 >= maxRounds
		} else if err != nil && !isRefusal(err) {
			return err
		}
	}
	return nil
}

// place gives a creation its link: a new one, or one that is there already and will do.
func (u *unit) place(ctx context.Context, c *creation) Result {
	l := c.link
	if !u.workspaces[l.Workspace].enabled { // since the request was let in
		return Result{Err: errShutOut}
	}
	if err := u.checkDomain(ctx, &l); err != nil {
		return Result{Err: err}
	}
	accepted := func(existing *link.Link) bool {
		return existing != nil && !existing.Partial && c.accepts != nil && c.accepts(existing)
	}
	if existing, err := u.checkCodes(ctx, &l); accepted(existing) {
		return Result{Link: existing}
	} else if err != nil {
		return Result{Link: existing, Err: err}
	}
	for _, code := range c.proposals {
		if u.neverUsed(l.Domain, code) {
			l.Codes = []string{code}
			break
		}
		if c.accepts == nil {
			continue
		}
		if existing, err := u.findOwn(ctx, l.Workspace, l.Domain, code); err != nil || accepted(existing) {
			return Result{Link: existing, Err: err}
		}
	}
	if len(l.Codes) == 0 {
		return Result{Err: errNoFreeCode}
	}
	if err := u.checkLoops(ctx, &l); err != nil {
		return Result{Err: err}
	}
	u.create(&l)
	return Result{Link: &l, Created: true}
}
