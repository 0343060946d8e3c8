package redirect

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"hoplog/internal/link"
	"hoplog/internal/platform/feed"
)

// hosts says whose links each host name serves.
type hosts struct {
	domains map[string]*link.Domain
}

// Found is the outcome of a look-up.
type Found struct {
	Target    *Target // nil if no link has the code
	Elsewhere string  // where the domain sends such a visit, if anywhere
	Unchecked bool    // there is no Target, but that may be only because Postgres does not answer
}

// Find looks a code up. The strings may point into a request's buffers; key is room to work in.
func (r *Redirector) Find(now time.Time, host, code string, key []byte) Found {
	current := r.lease.covers(now) || r.lease.await(now)
	v := r.view.Load()
	if v == nil {
		return Found{Unchecked: true}
	}
	domain := r.domain(host)
	switch {
	case domain == nil:
		return Found{Unchecked: !current}
	case code == "":
		return Found{Elsewhere: domain.RootURL, Unchecked: !current && domain.RootURL == ""}
	}
	targets, err := r.targets(v, link.AppendKey(key[:0], domain.Host, code), code)
	if i := link.Match(targets, code); i >= 0 {
		return Found{Target: targets[i]}
	}
	if err != nil || !current {
		return Found{Unchecked: true}
	}
	return Found{Elsewhere: domain.NotFoundURL}
}

// domain returns nil for a name that nobody has added, which must not serve the main host's links as its own.
func (r *Redirector) domain(host string) *link.Domain {
	if domain := r.hosts.Load().domains[link.Hostname(host)]; domain != nil {
		return domain
	}
	if r.Site.IsMain(host) {
		return &r.Main
	}
	return nil
}

// changesDomains looks for the key of an empty code.
func changesDomains(changes []feed.Change) bool {
	for _, change := range changes {
		if len(change.Keys) == 1 && strings.HasSuffix(change.Keys[0], "/") {
			return true
		}
	}
	return false
}

func (r *Redirector) loadDomains(ctx context.Context) error {
	rows, _ := r.lease.pool.Query(ctx, `SELECT host, root_url, not_found_url, created_at FROM domains`)
	domains, err := pgx.CollectRows(rows, pgx.RowToAddrOfStructByPos[link.Domain])
	if err != nil {
		return fmt.Errorf("reading the domains: %w", err)
	}
	byHost := make(map[string]*link.Domain, len(domains))
	for _, domain := range domains {
		byHost[domain.Host] = domain
	}
	r.hosts.Store(&hosts{domains: byHost})
	return nil
}
