package links

import (
	"context"

	"github.com/jackc/pgx/v5"

	"hoplog/internal/account"
	"hoplog/internal/link"
)

// ResetCaps sets the count of clicks against each link's cap back to zero. A reset is an edit: it is a new version,
// with an entry in the history, and the feed makes redirectors forget that the cap was reached.
func (s *Service) ResetCaps(ctx context.Context, who account.Principal, refs []Ref) ([]Result, error) {
	reset := func(ctx context.Context, u *unit, old *link.Link) (*link.Link, error) {
		if err := old.CheckWhole(); err != nil {
			return nil, err
		}
		// Redirectors spend without the write lock, so the count may have grown since the link was read.
		var spent int64
		u.batch.Queue(`
			WITH removed AS (DELETE FROM link_caps WHERE link_id = $1 RETURNING spent)
			SELECT coalesce(max(spent), 0) FROM removed`, old.ID,
		).QueryRow(func(row pgx.Row) error { return row.Scan(&spent) })
		if err := u.flush(ctx); err != nil || spent == 0 {
			return old, err
		}
		edited := *old
		edited.CapSpent = 0
		return u.revise(who.Name, old, &edited, map[string]link.Change{"cap_spent": {From: spent, To: 0}})
	}
	return s.changeEach(ctx, who, refs, func(int) (change, error) { return reset, nil })
}
