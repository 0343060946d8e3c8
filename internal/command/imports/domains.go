package imports

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"hoplog/internal/account"
	"hoplog/internal/command/links"
	"hoplog/internal/fault"
	"hoplog/internal/link"
	"hoplog/internal/platform/archive"
	"hoplog/internal/platform/linkrow"
)

// domains decides where each row goes.
type domains struct {
	site   link.Site
	chosen string
	status map[string]string // of the workspace's domains, as stored, so the main host is ""
	unmade map[string]bool   // those that a dry run has only pretended to add
	named  map[string]string // remembers Site.Domain, which is slow
}

// noDomain stands for a name that is no host.
const noDomain = "?"

// readDomains reads the workspace's domains, and checks the one chosen for rows that have none of them.
func (im *Import) readDomains(ctx context.Context, chosen string) (*domains, error) {
	writer := im.service.links
	d := &domains{
		site: writer.Site, status: map[string]string{"": link.Live}, unmade: map[string]bool{}, named: map[string]string{},
	}
	rows, _ := writer.Pool.Query(ctx, linkrow.DomainsOf, im.who.Workspace)
	own, err := pgx.CollectRows(rows, linkrow.ScanDomain)
	if err != nil {
		return nil, fmt.Errorf("listing domains: %w", err)
	}
	for _, domain := range own {
		d.status[domain.Host] = domain.Status
	}
	switch d.chosen, err = d.site.Domain("domain", chosen); {
	case err != nil:
		return nil, err
	case d.status[d.chosen] == "":
		return nil, links.NotOwned(d.chosen)
	case d.status[d.chosen] == link.Pending:
		return nil, links.NotLive(d.chosen)
	}
	return d, nil
}

// place puts a row on the first of its own hosts that the workspace has, or else on the chosen domain. A row for a
// pending domain is refused, so that importing the file again after the proof puts it where it belongs, once.
func (d *domains) place(r *row, hosts ...string) error {
	var missed string
	for _, host := range hosts {
		if host == "" {
			continue
		}
		domain := d.stored(host)
		if d.status[domain] == link.Pending {
			return links.NotLive(domain)
		}
		if d.status[domain] == link.Live {
			r.link.Domain, r.onUnmadeDomain = domain, d.unmade[domain]
			return nil
		}
		if missed == "" && domain != noDomain {
			missed = domain
		}
	}
	r.link.Domain = d.chosen
	if missed != "" {
		r.notes = append(r.notes, "placed on "+d.site.DomainName(d.chosen)+", because this workspace does not have the domain "+missed)
	}
	return nil
}

func (d *domains) stored(host string) string {
	domain, ok := d.named[host]
	if !ok {
		var err error
		if domain, err = d.site.Domain("domain", host); err != nil {
			return noDomain
		}
		if len(d.named) > 1000 {
			clear(d.named)
		}
		d.named[host] = domain
	}
	return domain
}

// restoreDomain adds an exported domain that the workspace lacks, and returns a note on what came of it.
func (im *Import) restoreDomain(ctx context.Context, exported archive.Domain) (string, error) {
	d, writer := im.domains, im.service.links
	host := d.stored(exported.Host)
	switch {
	case d.status[host] != "":
		return "", nil
	case host == noDomain:
		return "", fault.Field(fault.Invalid, "domain", "%.100q is not a host name", exported.Host)
	case !im.who.Role.Includes(account.Owner):
		return "the domain " + host + " is not added, because only an owner may add one", nil
	}
	settings := links.DomainSettings{RootURL: &exported.RootURL, NotFoundURL: &exported.NotFoundURL}
	added, err := writer.AddDomain(ctx, im.who, host, settings, im.dryRun)
	switch {
	case fault.KindOf(err) == fault.Conflict:
		return "the domain " + host + " is not added: " + err.Error(), nil
	case err != nil:
		return "", err
	}
	d.status[host], d.unmade[host] = added.Status, im.dryRun
	if added.Status == link.Pending {
		return "the domain " + host + " is added as pending; prove it, then import this file again for its links", nil
	}
	return "the domain " + host + " is added to the workspace", nil
}
