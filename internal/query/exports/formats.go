package exports

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"hoplog/internal/link"
	"hoplog/internal/platform/archive"
	"hoplog/internal/platform/sheet"
	"hoplog/internal/query/stats"
)

func (e *Export) startNDJSON(w io.Writer) (writePage func(page) error, err error) {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	for _, d := range e.domains {
		head := archive.Head{Version: archive.Version, Kind: archive.KindDomain}
		if err := encoder.Encode(archive.Domain{Head: head, Host: d.Host, RootURL: d.RootURL, NotFoundURL: d.NotFoundURL}); err != nil {
			return nil, err
		}
	}
	return func(p page) error {
		for i, l := range p.links {
			if err := l.CheckWhole(); err != nil {
				return err
			}
			if l.PasswordHash != "" && !e.mayReadHashes() { // it was set after Start
				return errHashes
			}
			err := encoder.Encode(&archive.Link{
				Head:           archive.Head{Version: archive.Version, Kind: archive.KindLink},
				ShortURL:       e.site.ShortURL(l.Domain, l.Code()),
				Domain:         l.Domain,
				Codes:          l.Codes,
				Aliases:        l.Aliases,
				Settings:       l.Settings,
				PasswordHash:   l.PasswordHash,
				Clicks:         p.tallies[i].Clicks,
				ImportedClicks: l.ImportedClicks,
				CapSpent:       l.CapSpent,
				CreatedAt:      l.CreatedAt,
				CreatedBy:      l.CreatedBy,
			})
			if err != nil {
				return err
			}
		}
		return nil
	}, nil
}

var csvHeader = []string{
	"short_url", "url", "title", "tags", "clicks", "bots", "imported_clicks", "created_at", "code", "domain",
	"other_short_urls", "starts_at", "expires_at", "max_clicks", "archived", "disabled", "has_password",
}

func (e *Export) startCSV(w io.Writer) (writePage func(page) error, err error) {
	if _, err := io.WriteString(w, "\ufeff"); err != nil { // without the mark, Excel does not read UTF-8
		return nil, err
	}
	table := csv.NewWriter(w)
	return func(p page) error {
		for i, l := range p.links {
			if err := table.Write(e.csvRow(l, p.tallies[i])); err != nil {
				return err
			}
		}
		table.Flush()
		return table.Error()
	}, table.Write(csvHeader)
}

func (e *Export) csvRow(l *link.Link, tally stats.Tally) []string {
	var (
		others              []string
		clicks, bots, limit string
	)
	for _, code := range l.Codes[1:] {
		others = append(others, e.site.ShortURL(l.Domain, code))
	}
	if e.options.Clicks {
		clicks, bots = strconv.FormatUint(tally.Clicks, 10), strconv.FormatUint(tally.Bots, 10)
	}
	if l.MaxClicks != nil {
		limit = strconv.FormatInt(*l.MaxClicks, 10)
	}
	row := []string{
		e.site.ShortURL(l.Domain, l.Code()), l.URL, l.Title, listCell(l.Tags), clicks, bots,
		strconv.FormatUint(l.ImportedClicks, 10), timeCell(&l.CreatedAt), l.Code(), e.site.DomainName(l.Domain),
		listCell(others), timeCell(l.StartsAt), timeCell(l.ExpiresAt), limit,
		strconv.FormatBool(l.Archived), strconv.FormatBool(l.Disabled), strconv.FormatBool(l.PasswordHash != ""),
	}
	for i, cell := range row {
		row[i] = sheet.Guard(cell)
	}
	return row
}

// listCell writes JSON where commas would not tell the items apart.
func listCell(items []string) string {
	if !slices.ContainsFunc(items, func(item string) bool { return strings.ContainsAny(item, ",;|[") }) {
		return strings.Join(items, ", ")
	}
	encoded, _ := json.Marshal(items)
	return string(encoded)
}

func timeCell(t *time.Time) string {
	if t == nil {
		return ""
	}
	return t.UTC().Format(time.RFC3339Nano)
}
