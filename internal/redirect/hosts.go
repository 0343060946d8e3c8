package redirect

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"hoplog/internal/link"
	"hoplog/internal/platform/feed"
)

// hosts says whose links each host name serves. It is replaced whole, and never changed.
type hosts struct {
	byName   map[string]*hostEntry
	disabled map[uint64]bool // workspaces
}

// hostEntry is what Postgres knows of a name. One that is neither main nor a workspace's is a removed domain.
type hostEntry struct {
	link.Domain
	workspace uint64
	main      bool // it is, or once was, the name of the main host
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
	h := r.hosts.Load()
	domain, merging := r.domain(h, host)
	switch {
	case domain == nil:
		return Found{Unchecked: !current}
	case code == "":
		return Found{Elsewhere: domain.RootURL, Unchecked: !current && domain.RootURL == ""}
	}
	// A merge moves links from the domain to the main host, so looking in this order cannot miss one.
	var unmerged *Target
	if merging != nil {
		var err error
		if unmerged, err = r.match(v, merging, code, key); err != nil {
			current = false
		}
	}
	target, err := r.match(v, domain, code, key)
	if target == nil && err == nil {
		target = unmerged
	}
	switch {
	case target != nil && len(h.disabled) > 0 && h.disabled[target.workspace]:
		return Found{Target: &Target{features: &features{Options: link.Options{Disabled: true}}}}
	case target != nil:
		return Found{Target: target}
	case err != nil || !current:
		return Found{Unchecked: true}
	}
	return Found{Elsewhere: domain.NotFoundURL}
}

func (r *Redirector) match(v *view, domain *link.Domain, code string, key []byte) (*Target, error) {
	targets, err := r.targets(v, link.AppendKey(key[:0], domain.Host, code), code)
	if i := link.Match(targets, code); i >= 0 {
		return targets[i], nil
	}
	return nil, err
}

// domain returns what a request's Host serves, or nil for nothing. The main host always wins: if a workspace's domain
// has become the main host, and the API has not yet moved all of its links there, that domain is returned as merging.
func (r *Redirector) domain(h *hosts, host string) (domain, merging *link.Domain) {
	name := link.Hostname(host)
	switch entry := h.byName[name]; {
	case entry == nil && r.Site.IsMain(host):
		return &r.Main, nil
	case entry == nil:
		return nil, nil
	case entry.main || name == link.Hostname(r.Site.Host):
		if entry.workspace != 0 {
			merging = &entry.Domain
		}
		return &r.Main, merging
	case entry.workspace == 0:
		return nil, nil
	case h.disabled[entry.workspace]:
		return &link.Domain{Host: entry.Host}, nil // without its root and not-found addresses
	default:
		return &entry.Domain, nil
	}
}

// changedHosts returns the names whose key, that of an empty code, is among the changes.
func changedHosts(changes []feed.Change) (names []string) {
	for _, change := range changes {
		for _, key := range change.Keys {
			if name, ok := strings.CutSuffix(key, "/"); ok {
				names = append(names, name)
			}
		}
	}
	return names
}

// loadHosts reads some names again, or all if names is nil, and the disabled workspaces.
func (r *Redirector) loadHosts(ctx context.Context, names []string) error {
	h := &hosts{byName: map[string]*hostEntry{}, disabled: map[uint64]bool{}}
	if names != nil {
		h.byName = maps.Clone(r.hosts.Load().byName)
		for _, name := range names {
			delete(h.byName, name)
		}
	}
	batch := &pgx.Batch{}
	batch.Queue(`
		WITH known AS (
			SELECT host FROM (
				SELECT host FROM domains UNION ALL SELECT host FROM main_hosts UNION ALL SELECT host FROM removed_domains
			) AS every WHERE $1::text[] IS NULL UNION SELECT unnest($1)
		)
		SELECT host, coalesce(workspace_id, 0), coalesce(root_url, ''), coalesce(not_found_url, ''), m.host IS NOT NULL
		FROM known LEFT JOIN domains d USING (host) LEFT JOIN main_hosts m USING (host)
		LEFT JOIN removed_domains r USING (host) WHERE coalesce(d.host, m.host, r.host) IS NOT NULL`, names,
	).Query(func(rows pgx.Rows) error {
		var e hostEntry
		_, err := pgx.ForEachRow(rows, []any{&e.Host, &e.workspace, &e.RootURL, &e.NotFoundURL, &e.main}, func() error {
			h.byName[e.Host] = new(e)
			return nil
		})
		return err
	})
	batch.Queue(`SELECT id FROM workspaces WHERE disabled_at IS NOT NULL`).Query(func(rows pgx.Rows) error {
		var id uint64
		_, err := pgx.ForEachRow(rows, []any{&id}, func() error {
			h.disabled[id] = true
			return nil
		})
		return err
	})
	if err := r.lease.pool.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("reading the domains: %w", err)
	}
	r.hosts.Store(h)
	return nil
}
