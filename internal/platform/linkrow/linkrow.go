// Package linkrow maps the rows of links and domains to their types, for the sides that read them whole.
package linkrow

import (
	"strings"

	"github.com/jackc/pgx/v5"

	"hoplog/internal/link"
)

// Columns is the select list that Scan reads, for a table called links.
const Columns = `links.id, links.workspace_id, links.domain, links.codes, links.aliases, links.url, links.title,
	links.tags, links.archived, links.options, links.password_hash, links.imported_clicks, links.created_at,
	links.created_by, links.updated_at, links.version,
	coalesce((SELECT spent FROM link_caps WHERE link_id = links.id), 0)`

// Scan reads one link. It suits pgx.CollectRows.
func Scan(row pgx.CollectableRow) (*link.Link, error) {
	var l link.Link
	var options []byte
	err := row.Scan(&l.ID, &l.Workspace, &l.Domain, &l.Codes, &l.Aliases, &l.URL, &l.Title, &l.Tags, &l.Archived,
		&options, &l.PasswordHash, &l.ImportedClicks, &l.CreatedAt, &l.CreatedBy, &l.UpdatedAt, &l.Version,
		&l.CapSpent)
	var unknown error
	l.Options, unknown = link.ParseOptions(options)
	l.Partial = unknown != nil
	l.CreatedAt, l.UpdatedAt = l.CreatedAt.UTC(), l.UpdatedAt.UTC()
	return &l, err
}

// DomainsOf selects the live and pending domains of the workspace $1, for ScanDomain.
const DomainsOf = `
	SELECT host, '' AS token, root_url, not_found_url, created_at FROM domains WHERE workspace_id = $1
	UNION ALL SELECT host, token, root_url, not_found_url, created_at FROM domain_claims WHERE workspace_id = $1`

// ScanDomain reads one domain. It suits pgx.CollectRows.
func ScanDomain(row pgx.CollectableRow) (d link.Domain, err error) {
	var token string
	err = row.Scan(&d.Host, &token, &d.RootURL, &d.NotFoundURL, &d.CreatedAt)
	d.SetToken(token)
	return d, err
}

// TagTerm is the entry of the terms column that stands for a tag. No word starts as it does.
func TagTerm(tag string) string { return "#" + tag }

// DomainTerm is the entry of the terms column that stands for a domain other than the main host.
func DomainTerm(domain string) string { return "@" + domain }

// Quote returns the tsquery that matches exactly one term.
func Quote(term string) string {
	return "'" + strings.NewReplacer(`'`, `''`, `\`, `\\`).Replace(term) + "'"
}

// Terms returns what searches and filters can find a link by, possibly with repeats.
func Terms(l *link.Link) []string {
	terms := link.Words(l.URL)
	terms = append(terms, link.Words(strings.Join(l.Codes, " ")+" "+strings.Join(l.Tags, " ")+" "+l.Title)...)
	for _, tag := range l.Tags {
		terms = append(terms, TagTerm(tag))
	}
	if l.Domain != "" {
		terms = append(terms, DomainTerm(l.Domain))
	}
	return terms
}
