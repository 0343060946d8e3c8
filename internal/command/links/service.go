// Package links makes every change to links and domains. Changes take turns under the feed's lock, so each one is
// checked against all that came before it. A call returns only when its change is on disk and every redirector that
// can reach Postgres serves it.
//
// No workspace can keep the others waiting for long: workspaces take turns for the lock, and a large call is cut into
// transactions of bounded weight.
package links

import (
	"context"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgxpool"

	"hoplog/internal/account"
	"hoplog/internal/command/codes"
	"hoplog/internal/fault"
	"hoplog/internal/link"
	"hoplog/internal/platform/fair"
	"hoplog/internal/platform/feed"
	"hoplog/internal/platform/password"
	"hoplog/internal/platform/postgres"
)

// MaxBatch is the most links that one call may change.
const MaxBatch = 1000

// Config is what a Service needs. The operator's calls, on workspaces, claims and former hosts, need only Pool.
type Config struct {
	Pool       *pgxpool.Pool
	Site       link.Site
	Policy     link.Policy
	Generators *codes.Generators
	Generator  string // used when a request names none
	Passwords  *password.Hasher
	Resolver   *net.Resolver // for the proofs of domains
	Log        *slog.Logger
}

// Service is safe for concurrent use.
type Service struct {
	Config
	barrier *feed.Barrier
	queue   queue
	lookups *fair.Semaphore[uint64] // in DNS, by workspace

	unmerged  atomic.Int64 // links written since their terms were last merged
	wantMerge postgres.Wake
}

// Result is the outcome for one link of a call. One link's failure does not affect the others.
type Result struct {
	Link    *link.Link // with an Err of kind Conflict, the workspace's own link that is in the way, if any
	Created bool       // false if an earlier request had made the link
	Err     error
}

// New returns a Service on a migrated database.
func New(config Config) *Service {
	return &Service{
		Config: config, barrier: feed.NewBarrier(config.Pool), lookups: fair.New[uint64](16, 4), wantMerge: postgres.NewWake(),
	}
}

// Run listens for the redirectors' acknowledgements and tidies up until ctx ends. Without it, each call waits out a
// whole lease, which is good enough for an operator's command.
func (s *Service) Run(ctx context.Context) error {
	var workers sync.WaitGroup
	workers.Go(func() { s.barrier.Run(ctx) })
	workers.Go(func() { s.mergeTerms(ctx) })
	s.tidy(ctx)
	workers.Wait()
	return nil
}

func checkBatch(size int) error {
	if size > MaxBatch {
		return fault.Field(fault.Invalid, "items", "has more than %d items", MaxBatch)
	}
	return nil
}

// isRefusal reports whether an error concerns one link, so that the transaction can go on with the next.
func isRefusal(err error) bool {
	kind := fault.KindOf(err)
	return kind != fault.Internal && kind != fault.Unavailable
}

// Command is the shape of Create, Edit and Delete.
type Command[T any] func(ctx context.Context, who account.Principal, items []T) ([]Result, error)
