package links

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"hoplog/internal/account"
	"hoplog/internal/fault"
	"hoplog/internal/link"
	"hoplog/internal/platform/linkrow"
)

// DomainSettings says where a domain sends visits that reach no link. Nil leaves a field as it is; an empty string
// means the 404 page.
type DomainSettings struct {
	RootURL     *string `json:"root_url,omitzero" doc:"Where a visit without a code goes. Empty for the 404 page."`
	NotFoundURL *string `json:"not_found_url,omitzero" doc:"Where a visit with an unknown code goes. Empty for the 404 page."`
}

// AddDomain gives a host to the operator's workspace at once. For any other workspace it only records a claim, and the
// domain is pending. A dry run gives the same result and stores nothing.
func (s *Service) AddDomain(
	ctx context.Context, who account.Principal, name string, settings DomainSettings, dryRun bool,
) (d link.Domain, err error) {
	err = s.writeDomain(ctx, who.Workspace, name, func(ctx context.Context, u *unit, host string) error {
		var operators, claimed bool
		var count int
		u.batch.Queue(`
			SELECT EXISTS (SELECT FROM installation WHERE first_workspace = $1), count(*), count(*) FILTER (WHERE host = $2) > 0
			FROM (`+linkrow.DomainsOf+`) AS own`, who.Workspace, host,
		).QueryRow(func(row pgx.Row) error { return row.Scan(&operators, &count, &claimed) })
		switch err := cmp.Or(u.flush(ctx), u.checkFree(host)); {
		case err != nil:
			return err
		case link.IsBareHost(host):
			return fault.Field(fault.Invalid, "domain", "must be a name with a dot, such as go.example.com")
		case claimed:
			return fault.Field(fault.Conflict, "domain", "%s has already been added, and waits for its proof", host)
		case count >= link.MaxDomains:
			return fault.Field(fault.Conflict, "domain", "cannot be added: a workspace has at most %d", link.MaxDomains)
		}
		u.batch.Queue(`
			INSERT INTO domain_claims (workspace_id, host, token, root_url, not_found_url) VALUES ($1, $2, $3, '', '')`,
			who.Workspace, host, strings.ToLower(rand.Text()))
		if operators {
			u.grant(who.Workspace, host)
		}
		if d, err = s.configure(ctx, u, who.Workspace, host, settings); err == nil && dryRun {
			return errRollBack
		}
		return err
	})
	return d, err
}

// EditDomain changes a domain of the caller's workspace, live or pending.
func (s *Service) EditDomain(
	ctx context.Context, who account.Principal, name string, settings DomainSettings,
) (d link.Domain, err error) {
	err = s.writeDomain(ctx, who.Workspace, name, func(ctx context.Context, u *unit, host string) error {
		d, err = s.configure(ctx, u, who.Workspace, host, settings)
		return err
	})
	return d, err
}

// RemoveDomain takes a domain that has no links from the caller's workspace, or withdraws its claim.
func (s *Service) RemoveDomain(ctx context.Context, who account.Principal, name string) error {
	return s.writeDomain(ctx, who.Workspace, name, func(ctx context.Context, u *unit, host string) error {
		d, err := u.domain(ctx, who.Workspace, host)
		if err != nil {
			return err
		}
		if d.Status == link.Pending {
			u.dropClaim(who.Workspace, host)
			return nil
		}
		if inUse, err := u.hasLinks(ctx, host); err != nil || inUse {
			return cmp.Or[error](err,
				fault.Field(fault.Conflict, "domain", "%s still has links, archived ones included; delete them first", host))
		}
		u.batch.Queue(`DELETE FROM domains WHERE host = $1`, host)
		u.batch.Queue(`
			INSERT INTO removed_domains SELECT $1 WHERE EXISTS (SELECT FROM codes WHERE `+keysOnDomain+`)
			ON CONFLICT DO NOTHING`, host)
		u.announceHost(host)
		return nil
	})
}

// keysOnDomain selects the codes of the domain $1. In ASCII, 0 follows the slash.
const keysOnDomain = `key > $1 || '/' AND key < $1 || '0'`

func (u *unit) hasLinks(ctx context.Context, host string) (found bool, err error) {
	u.batch.Queue(`SET LOCAL enable_bitmapscan = on`) // the only way to read the index of terms
	u.batch.Queue(`SELECT EXISTS (SELECT FROM links WHERE terms @@ $1::text::tsquery)`, linkrow.Quote(linkrow.DomainTerm(host))).
		QueryRow(func(row pgx.Row) error { return row.Scan(&found) })
	err = u.flush(ctx)
	return found, err
}

// configure stores a domain's settings, and returns the domain.
func (s *Service) configure(
	ctx context.Context, u *unit, workspace uint64, host string, settings DomainSettings,
) (link.Domain, error) {
	err := cmp.Or(
		s.checkDomainURL(ctx, u, host, "root_url", settings.RootURL),
		s.checkDomainURL(ctx, u, host, "not_found_url", settings.NotFoundURL))
	if err != nil {
		return link.Domain{}, err
	}
	for _, table := range []string{"domains", "domain_claims"} {
		u.batch.Queue(`
			UPDATE `+table+` SET root_url = coalesce($3, root_url), not_found_url = coalesce($4, not_found_url)
			WHERE workspace_id = $1 AND host = $2`, workspace, host, settings.RootURL, settings.NotFoundURL)
	}
	d, err := u.domain(ctx, workspace, host)
	if d.Status == link.Live {
		u.announceHost(host)
	}
	return d, err
}

// checkDomainURL refuses short links altogether: deleting a link could otherwise close a loop through not_found_url.
func (s *Service) checkDomainURL(ctx context.Context, u *unit, own, field string, address *string) (err error) {
	if address == nil || *address == "" {
		return nil
	}
	if *address, err = s.Policy.Destination(field, *address); err != nil {
		return err
	}
	host, _ := link.Split(*address)
	u.wantHosts(link.Hostname(host))
	if err := u.flush(ctx); err != nil {
		return err
	}
	if _, _, ours := u.shortLink(*address); ours || link.Hostname(host) == own {
		return fault.Field(fault.Invalid, field, "is on a short domain, which could make a redirect loop")
	}
	return nil
}

// writeDomain runs work on a host name that is loaded, and is not the main host's.
func (s *Service) writeDomain(
	ctx context.Context, workspace uint64, name string, work func(ctx context.Context, u *unit, host string) error,
) error {
	host, err := link.ParseHost("domain", name)
	if err != nil {
		return err
	}
	return s.write(ctx, workspace, func(ctx context.Context, u *unit) error {
		u.wantHosts(host)
		if err := u.flush(ctx); err != nil {
			return err
		}
		if u.hosts[host].main || host == link.Hostname(s.Site.Host) {
			return fault.Field(fault.Conflict, "domain",
				"%s is a name of the main host, which all workspaces share and the operator sets up", host)
		}
		return work(ctx, u, host)
	})
}

// domain returns a workspace's domain, live or pending.
func (u *unit) domain(ctx context.Context, workspace uint64, host string) (d link.Domain, err error) {
	u.batch.Queue(`SELECT * FROM (`+linkrow.DomainsOf+`) AS own WHERE host = $2`, workspace, host).
		Query(func(rows pgx.Rows) (err error) {
			if d, err = pgx.CollectOneRow(rows, linkrow.ScanDomain); errors.Is(err, pgx.ErrNoRows) {
				return nil
			}
			return err
		})
	if err := u.flush(ctx); err != nil || d.Host != "" {
		return d, err
	}
	return d, fault.New(fault.NotFound, "this workspace has no domain %s", host)
}

// checkDomain refuses a new link unless it is on the main host or on a live domain of its workspace.
func (u *unit) checkDomain(ctx context.Context, l *link.Link) error {
	if l.Domain == "" || u.hosts[l.Domain] == (hostRow{workspace: l.Workspace}) {
		return nil
	}
	switch d, err := u.domain(ctx, l.Workspace, l.Domain); {
	case err != nil && !isRefusal(err):
		return err
	case d.Status == link.Pending:
		return NotLive(l.Domain)
	}
	return NotOwned(l.Domain)
}

// NotOwned is the refusal of a link on a host that its workspace has not added.
func NotOwned(host string) error {
	return fault.Field(fault.Invalid, "domain", "%s is not a domain of this workspace; add it first", host)
}

// NotLive is the refusal of a link on a pending domain.
func NotLive(host string) error {
	return fault.Field(fault.Invalid, "domain",
		"%s is not live yet; prove it with its DNS record, or ask the operator to approve it", host)
}

// announceHost makes redirectors read again what a host name serves. The empty name stands for the main host, and for
// the list of disabled workspaces.
func (u *unit) announceHost(host string) {
	if key := link.Key(host, ""); !slices.Contains(u.changedKeys, key) { // the first release expects it once, alone
		u.changedKeys = append(u.changedKeys, key)
	}
}
