// Package erasures takes requests to erase clicks. A request is durable once it is taken, also while ClickHouse is
// down; the aggregator carries it out.
package erasures

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"hoplog/internal/account"
	"hoplog/internal/fault"
)

// maxPending bounds the mutations that one workspace can queue in ClickHouse, which refuses all once it has too many.
const maxPending = 50

// Erasure is a request to erase the clicks and conversions that a link or a workspace had until then.
type Erasure struct {
	ID          uint64     `json:"id,string"`
	Link        uint64     `json:"link_id,string,omitzero" doc:"Absent if the whole workspace is erased."`
	RequestedBy string     `json:"requested_by"`
	RequestedAt time.Time  `json:"requested_at" doc:"Clicks until then are erased. Later ones count as usual."`
	DoneAt      *time.Time `json:"done_at,omitzero" doc:"Absent while the erasure is under way."`
}

// Service takes requests and reports on them.
type Service struct{ pool *pgxpool.Pool }

// New returns a Service.
func New(pool *pgxpool.Pool) *Service { return &Service{pool: pool} }

// Request asks for the erasure of a link's clicks or, if link is 0, of the workspace's. It waits at most patience
// for the erasure to be done.
func (s *Service) Request(ctx context.Context, by account.Principal, link uint64, patience time.Duration) (Erasure, error) {
	var id uint64
	err := s.pool.QueryRow(ctx, `
		INSERT INTO erasures (workspace_id, link_id, requested_by) SELECT $1::bigint, $2::bigint, $3::text
		WHERE (SELECT count(*) FROM erasures WHERE workspace_id = $1 AND done_at IS NULL) < $4
		RETURNING id`, by.Workspace, link, by.Name, maxPending).Scan(&id)
	if errors.Is(err, pgx.ErrNoRows) {
		refusal := fault.New(fault.TooMany, "%d erasures of this workspace are under way; try again later", maxPending)
		refusal.RetryAfter = 10 * time.Second
		return Erasure{}, refusal
	}
	if err != nil {
		return Erasure{}, fmt.Errorf("requesting an erasure: %w", err)
	}
	for deadline := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		erasure, err := s.Get(ctx, by.Workspace, id)
		if err != nil || erasure.DoneAt != nil || time.Now().After(deadline) {
			return erasure, err
		}
	}
}

// Get returns one of a workspace's erasures.
func (s *Service) Get(ctx context.Context, workspace, id uint64) (Erasure, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT id, link_id, requested_by, requested_at, done_at FROM erasures WHERE workspace_id = $1 AND id = $2`,
		workspace, id)
	erasure, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[Erasure])
	if errors.Is(err, pgx.ErrNoRows) {
		return Erasure{}, fault.New(fault.NotFound, "there is no such erasure")
	}
	if err != nil {
		return Erasure{}, fmt.Errorf("reading an erasure: %w", err)
	}
	return erasure, nil
}
