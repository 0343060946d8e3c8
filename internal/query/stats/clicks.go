package stats

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

const (
	exportTime  = time.Hour
	exportPage  = 5000
	exportLinks = 500_000 // how many links' domains an export remembers
)

// Click is one redirect as it was recorded.
type Click struct {
	ID          string    `json:"id" doc:"Identifies the click within its workspace."`
	Time        time.Time `json:"time"`
	Link        uint64    `json:"link_id,string"`
	Code        string    `json:"code" doc:"The code that the visitor used."`
	Domain      string    `json:"domain"`
	ShortURL    string    `json:"short_url"`
	Visitor     string    `json:"visitor" doc:"A keyed hash of address, user agent and workspace."`
	Bot         string    `json:"bot" doc:"Why the request is automated. Empty for a person."`
	Country     string    `json:"country"`
	Region      string    `json:"region"`
	City        string    `json:"city"`
	Device      string    `json:"device"`
	Browser     string    `json:"browser"`
	OS          string    `json:"os"`
	Language    string    `json:"language"`
	Referrer    string    `json:"referrer"`
	Channel     string    `json:"channel"`
	UTMSource   string    `json:"utm_source"`
	UTMMedium   string    `json:"utm_medium"`
	UTMCampaign string    `json:"utm_campaign"`
	UTMTerm     string    `json:"utm_term"`
	UTMContent  string    `json:"utm_content"`
	Trigger     string    `json:"trigger"`
	Variant     string    `json:"variant"`
}

// dimensions is in the order of Dimensions.
func (c *Click) dimensions() []*string {
	return []*string{
		&c.Bot, &c.Country, &c.Region, &c.City, &c.Device, &c.Browser, &c.OS, &c.Language, &c.Referrer, &c.Channel,
		&c.UTMSource, &c.UTMMedium, &c.UTMCampaign, &c.UTMTerm, &c.UTMContent, &c.Trigger, &c.Variant,
	}
}

// Columns returns the header of a table of clicks.
func Columns() []string {
	return append([]string{"id", "time", "link_id", "code", "domain", "short_url", "visitor"}, Dimensions()...)
}

// Cells returns the click as a row under Columns.
func (c *Click) Cells() []string {
	cells := []string{
		c.ID, c.Time.Format("2006-01-02T15:04:05.000Z07:00"), strconv.FormatUint(c.Link, 10), c.Code, c.Domain,
		c.ShortURL, c.Visitor,
	}
	for _, value := range c.dimensions() {
		cells = append(cells, *value)
	}
	return cells
}

// visitorID is the visitor as a workspace sees it. The stored hash is the same in all workspaces, and must never leave
// ClickHouse. The BI views show the same number; schemas/clickhouse/004_visitor_ids.sql describes it.
const visitorID = `sipHash64Keyed(assumeNotNull((SELECT k0, k1 FROM visitor_key)),
	concat(reinterpretAsFixedString(workspace), reinterpretAsFixedString(visitor)))`

// selectClicks returns a query for the clicks that also meet a condition. The caller adds their order.
func (s *statement) selectClicks(q Query, condition string) string {
	// The visitor starts with a letter, or a spreadsheet would take it for a number and round it.
	return fmt.Sprintf(`
		SELECT batch, position, time, link, code, concat('v', toString(%s)), %s
		FROM clicks WHERE %s AND %s AND %s`,
		visitorID, strings.Join(Dimensions(), ", "), s.where(q), q.who(), condition)
}

func scanClick(row driver.Rows, clicks *[]Click) error {
	var c Click
	var at cursor
	fields := []any{&at.batch, &at.position, &c.Time, &c.Link, &c.Code, &c.Visitor}
	for _, value := range c.dimensions() {
		fields = append(fields, value)
	}
	if err := row.Scan(fields...); err != nil {
		return err
	}
	c.ID = at.String()
	*clicks = append(*clicks, c)
	return nil
}

// address fills in the short URL of each click. It adds the links that it looks up to domains.
func (s *Service) address(ctx context.Context, workspace uint64, clicks []Click, domains map[uint64]string) error {
	var unknown []uint64
	for i := range clicks {
		id := clicks[i].Link
		if _, known := domains[id]; !known {
			domains[id], unknown = "", append(unknown, id)
		}
	}
	if len(unknown) > 0 {
		labels, err := s.labels(ctx, workspace, unknown)
		if err != nil {
			return err
		}
		for id, label := range labels {
			domains[id] = label.storedDomain
		}
	}
	for i := range clicks {
		c := &clicks[i]
		c.Domain, c.ShortURL = s.site.DomainName(domains[c.Link]), s.site.ShortURL(domains[c.Link], c.Code)
	}
	return nil
}

// Export is a query's clicks, ready to be read once.
type Export struct {
	Coverage
	service *Service
	query   Query
	release func()
}

// Export starts an export, or says why none can be made now. The caller must call Each or Cancel.
func (s *Service) Export(ctx context.Context, q Query) (*Export, error) {
	coverage, err := s.prepare(ctx, &q, false)
	if err != nil {
		return nil, err
	}
	release, err := s.admitTenant(ctx, s.exportSlots, "exports of clicks")
	if err != nil {
		return nil, err
	}
	return &Export{coverage, s, q, release}, nil
}

// Cancel ends an export that will not be read.
func (e *Export) Cancel() { e.release() }

// Each passes the clicks to emit oldest first, with times in the period's zone.
func (e *Export) Each(ctx context.Context, emit func(*Click) error) error {
	s, q := e.service, e.query
	defer e.release()
	ctx, cancel := context.WithTimeout(ctx, exportTime)
	defer cancel()

	var page []Click
	domains := map[uint64]string{}
	flush := func() error {
		if len(domains) > exportLinks {
			clear(domains)
		}
		if err := s.address(ctx, q.Scope.Workspace, page, domains); err != nil {
			return err
		}
		for i := range page {
			page[i].Time = page[i].Time.In(q.Period.From.Location())
			if err := emit(&page[i]); err != nil {
				return err
			}
		}
		page = page[:0]
		return nil
	}
	var st statement
	sql := st.selectClicks(q, rowsBetween(q.Period.From, q.Period.To)) + " ORDER BY day, stretch, time"
	err := s.run(ctx, sql, st.args, func(row driver.Rows) error {
		if err := scanClick(row, &page); err != nil || len(page) < exportPage {
			return err
		}
		return flush()
	})
	if err != nil {
		return err
	}
	return flush()
}
