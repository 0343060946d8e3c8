// Package exports writes all of a workspace's links as a stream, newest first. It reads a page at a time and holds no
// transaction, so a slow reader costs the database nothing. A link that exists throughout is written exactly once.
package exports

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"hoplog/internal/account"
	"hoplog/internal/fault"
	"hoplog/internal/link"
	"hoplog/internal/platform/fair"
	"hoplog/internal/query/linklist"
	"hoplog/internal/query/stats"
)

const (
	pageSize = 2000
	// Exports in one process. Each holds a page in memory for as long as its reader takes.
	maxAtOnce, tenantAtOnce = 16, 4
)

// Options are the caller's choices.
type Options struct {
	Format string `query:"format" enum:"csv,ndjson" default:"csv" doc:"csv is for spreadsheets. ndjson is a full copy, which an import restores."`
	Clicks bool   `query:"clicks" default:"true" doc:"Include the measured click totals, which need ClickHouse."`
}

// Service is safe for concurrent use.
type Service struct {
	pool  *pgxpool.Pool
	site  link.Site
	links *linklist.Reader
	stats *stats.Service
	slots *fair.Semaphore[fair.Tenant]
	// A workspace's exports read one page at a time. Side by side, they would keep every processor busy.
	readers *fair.Semaphore[uint64]
}

// New returns a Service on a migrated database.
func New(pool *pgxpool.Pool, site link.Site, statistics *stats.Service) *Service {
	return &Service{
		pool: pool, site: site, links: linklist.New(pool, site), stats: statistics,
		slots: fair.New[fair.Tenant](maxAtOnce, tenantAtOnce), readers: fair.New[uint64](maxAtOnce, 1),
	}
}

// Export is ready to be written.
type Export struct {
	*Service
	who     account.Principal
	options Options
	domains []link.Domain
	first   page
	release func()
}

type page struct {
	links   []*link.Link
	tallies []stats.Tally // one for each link
	next    string
}

// Start does all that can be refused before the first byte is written. The caller must then call Write.
func (s *Service) Start(ctx context.Context, who account.Principal, options Options) (*Export, error) {
	release, err := fair.Admit(ctx, s.slots, "exports of links")
	if err != nil {
		return nil, err
	}
	e := &Export{Service: s, who: who, options: options, release: release}
	if err := e.prepare(ctx); err != nil {
		release()
		return nil, err
	}
	return e, nil
}

func (e *Export) prepare(ctx context.Context) (err error) {
	if e.isFullCopy() {
		if err := e.checkPasswords(ctx); err != nil {
			return err
		}
		if e.domains, err = e.links.Domains(ctx, e.who.Workspace); err != nil {
			return err
		}
	}
	e.first, err = e.read(ctx, "")
	return err
}

func (e *Export) isFullCopy() bool { return e.options.Format == "ndjson" }

// errHashes exists because a hash can be guessed at without any limit on attempts.
var errHashes = fault.New(fault.Forbidden,
	"some links have a password, and only an owner may export its hash: use an owner's key, or export CSV")

func (e *Export) mayReadHashes() bool { return e.who.Role.Includes(account.Owner) }

func (e *Export) checkPasswords(ctx context.Context) error {
	if e.mayReadHashes() {
		return nil
	}
	var found bool
	err := e.pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM links WHERE workspace_id = $1 AND password_hash <> '')`,
		e.who.Workspace).Scan(&found)
	if err != nil {
		return fmt.Errorf("looking for passwords: %w", err)
	}
	if found {
		return errHashes
	}
	return nil
}

// Write writes the whole export. After an error, what it has written is incomplete.
func (e *Export) Write(ctx context.Context, w io.Writer) error {
	defer e.release()
	buffered := bufio.NewWriterSize(w, 64<<10)
	start := e.startCSV
	if e.isFullCopy() {
		start = e.startNDJSON
	}
	writePage, err := start(buffered)
	for p := e.first; err == nil; p, err = e.read(ctx, p.next) {
		if err := writePage(p); err != nil {
			return err
		}
		if p.next == "" {
			return buffered.Flush()
		}
	}
	return err
}

func (e *Export) read(ctx context.Context, cursor string) (p page, err error) {
	release, err := e.readers.Acquire(ctx, e.who.Workspace)
	if err != nil {
		return p, err
	}
	defer release()
	if p.links, p.next, err = e.links.Page(ctx, e.who.Workspace, linklist.Filter{Archived: "any"}, cursor, pageSize); err != nil {
		return p, err
	}
	ids := make([]uint64, len(p.links))
	for i, l := range p.links {
		ids[i] = l.ID
	}
	if !e.options.Clicks {
		p.tallies = make([]stats.Tally, len(ids))
		return p, nil
	}
	tallies, err := e.stats.Tallies(ctx, e.who.Workspace, ids, 0, time.UTC)
	if fault.KindOf(err) == fault.Unavailable {
		err = &fault.Error{
			Kind: fault.Unavailable, RetryAfter: 5 * time.Second, Cause: err,
			Message: "click totals are unavailable; try again, or export without them (clicks=false)",
		}
	}
	p.tallies = tallies.Items
	return p, err
}
