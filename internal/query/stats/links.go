package stats

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/jackc/pgx/v5"
)

// Destinations and titles can take kilobytes each, so a list of over wholeLabels has only cutLabel characters of them.
const (
	wholeLabels = 1000
	cutLabel    = 200
)

// Label is how statistics name a link.
type Label struct {
	ID       uint64 `json:"id,string"`
	Code     string `json:"code"`
	Domain   string `json:"domain"`
	ShortURL string `json:"short_url"`
	URL      string `json:"url" doc:"Among over 1,000 links, only its first 200 characters."`
	Title    string `json:"title" doc:"Among over 1,000 links, only its first 200 characters."`
	Deleted  bool   `json:"deleted" doc:"The link is gone, but its clicks still count in the workspace."`

	storedDomain string
}

// labels returns a label for every id: from Postgres, which is current, or for a deleted link from ClickHouse.
func (s *Service) labels(ctx context.Context, workspace uint64, ids []uint64) (map[uint64]*Label, error) {
	labels := map[uint64]*Label{}
	length := math.MaxInt32
	if len(ids) > wholeLabels {
		length = cutLabel
	}
	var l Label
	fields := []any{&l.ID, &l.storedDomain, &l.Code, &l.URL, &l.Title}
	keep := func() error {
		l.Domain, l.ShortURL = s.site.DomainName(l.storedDomain), s.site.ShortURL(l.storedDomain, l.Code)
		labels[l.ID] = new(l)
		return nil
	}
	rows, _ := s.pool.Query(ctx, `
		SELECT id, domain, codes[1], left(url, $3), left(title, $3) FROM links WHERE workspace_id = $1 AND id = ANY($2)`,
		workspace, ids, length)
	if _, err := pgx.ForEachRow(rows, fields, keep); err != nil {
		return nil, fmt.Errorf("reading the names of links: %w", err)
	}

	deleted := slices.DeleteFunc(slices.Clone(ids), func(id uint64) bool { return labels[id] != nil })
	if len(deleted) == 0 {
		return labels, nil
	}
	for _, id := range deleted {
		labels[id] = &Label{ID: id, Deleted: true} // all there is, if the link was gone before it could be copied
	}
	l.Deleted = true
	return labels, s.each(ctx, `
		SELECT id, domain, code, leftUTF8(url, ?), leftUTF8(title, ?) FROM links FINAL WHERE workspace = ? AND id IN ?`,
		[]any{length, length, workspace, deleted}, func(row driver.Rows) error {
			if err := row.Scan(fields...); err != nil {
				return err
			}
			return keep()
		})
}

// Tally is a link's counts over all time.
type Tally struct {
	ID     uint64   `json:"id,string"`
	Clicks uint64   `json:"clicks"`
	Bots   uint64   `json:"bots"`
	Total  uint64   `json:"total"`
	Days   []uint64 `json:"days,omitempty" doc:"Clicks on each of the last days, ending with today."`
}

// Tallies holds the counts of a page of links.
type Tallies struct {
	AsOf  time.Time `json:"as_of" doc:"Every click before this instant is counted. Later ones may be."`
	Items []Tally   `json:"items" doc:"One for each id, in the same order."`
}

// Tallies counts the clicks of links over all time, and on each of the last days in a zone.
func (s *Service) Tallies(ctx context.Context, workspace uint64, ids []uint64, days int, zone *time.Location) (Tallies, error) {
	now := time.Now().In(zone)
	q := Query{Scope: Scope{Workspace: workspace}, Period: Period{From: addDays(now, 1-days), To: addDays(now, 1)}}
	coverage, err := s.prepare(ctx, &q, false)
	t := Tallies{AsOf: coverage.AsOf, Items: make([]Tally, len(ids))}
	if err != nil || len(ids) == 0 {
		return t, err
	}
	found := map[uint64]*Tally{}
	for _, id := range ids {
		found[id] = &Tally{ID: id, Days: make([]uint64, days)}
	}

	err = s.each(ctx, `SELECT link, count(), sum(automated) FROM clicks WHERE workspace = ? AND link IN ? GROUP BY link`,
		[]any{workspace, ids}, func(row driver.Rows) error {
			var id, total, automated uint64
			if err := row.Scan(&id, &total, &automated); err != nil {
				return err
			}
			found[id].Clicks, found[id].Bots, found[id].Total = total-automated, automated, total
			return nil
		})
	if err == nil && days > 0 {
		err = s.fillDays(ctx, q, ids, found)
	}
	for i, id := range ids {
		t.Items[i] = *found[id]
	}
	return t, err
}

func (s *Service) fillDays(ctx context.Context, q Query, ids []uint64, found map[uint64]*Tally) error {
	starts, err := q.Period.starts(Day)
	if err != nil {
		return err
	}
	key, _ := intervalKey(starts)
	sql := fmt.Sprintf(`
		SELECT link, %s AS start, count() FROM clicks
		WHERE workspace = ? AND link IN ? AND NOT automated AND %s GROUP BY link, start`, key, q.Period.split(byQuarter)[0])
	return s.each(ctx, sql, []any{q.Scope.Workspace, ids}, func(row driver.Rows) error {
		var id, clicks uint64
		var start int64
		if err := row.Scan(&id, &start, &clicks); err != nil {
			return err
		}
		day, _ := slices.BinarySearchFunc(starts, time.UnixMilli(start), time.Time.Compare)
		found[id].Days[day] = clicks
		return nil
	})
}

// Ranked returns the tallies of the links that have clicks, most first and among equals by falling id. It starts
// after a tally of an earlier call, if that is not nil.
func (s *Service) Ranked(ctx context.Context, workspace uint64, after *Tally, limit int) (Tallies, error) {
	coverage, err := s.prepare(ctx, &Query{}, false)
	t := Tallies{AsOf: coverage.AsOf}
	if err != nil {
		return t, err
	}
	having := "people > 0"
	if after != nil {
		having += fmt.Sprintf(" AND (people, link) < (%d, %d)", after.Clicks, after.ID)
	}
	sql := fmt.Sprintf(`
		SELECT link, toUInt64(count() - sum(automated)) AS people, sum(automated), count() FROM clicks WHERE workspace = %d
		GROUP BY link HAVING %s ORDER BY people DESC, link DESC LIMIT %d`, workspace, having, limit)
	err = s.each(ctx, sql, nil, func(row driver.Rows) error {
		var tally Tally
		err := row.Scan(&tally.ID, &tally.Clicks, &tally.Bots, &tally.Total)
		t.Items = append(t.Items, tally)
		return err
	})
	return t, err
}
