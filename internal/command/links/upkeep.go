package links

import (
	"context"
	"time"

	"hoplog/internal/platform/background"
	"hoplog/internal/platform/feed"
)

// mergeEvery is about how many links' terms a search reads one by one, because they are not yet merged into the index.
const mergeEvery = 5000

func (s *Service) noteWritten(links int) {
	if s.unmerged.Add(int64(links)) >= mergeEvery {
		s.wantMerge.Send()
	}
}

// mergeTerms does, beside the writer, the third of a create's work in Postgres that would otherwise stall it. The
// pause lets a burst of writes be merged at once, which costs less for each.
func (s *Service) mergeTerms(ctx context.Context) {
	outage := background.Outage{Log: s.Log, What: "merging new links into the search index"}
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.wantMerge:
		}
		s.unmerged.Store(0)
		_, err := s.Pool.Exec(ctx, `SELECT gin_clean_pending_list('links_by_term')`)
		outage.Note(ctx, err)
		background.Sleep(ctx, time.Second)
	}
}

// tidy forgets old idempotency keys and changes, and any history that a deleted link has left behind.
func (s *Service) tidy(ctx context.Context) {
	outage := background.Outage{Log: s.Log, What: "removing old changes"}
	for more := true; more; more = background.Sleep(ctx, time.Hour) {
		_, err := s.Pool.Exec(ctx, `DELETE FROM idempotency_keys WHERE created_at < now() - interval '24 hours'`)
		if err == nil {
			_, err = s.Pool.Exec(ctx, `DELETE FROM link_edits WHERE NOT EXISTS (SELECT FROM links WHERE id = link_id)`)
		}
		if err == nil {
			err = feed.Trim(ctx, s.Pool)
		}
		outage.Note(ctx, err)
	}
}
