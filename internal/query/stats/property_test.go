package stats_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/query/stats"
	"hoplog/internal/testenv"
)

// The clicks fall in the weeks in which the Americas, Europe and Australia change their clocks.
var (
	firstClick = time.Date(2026, 3, 5, 0, 0, 0, 0, time.UTC)
	zones      = []string{
		"UTC", "America/New_York", "Europe/Berlin", "Asia/Kathmandu", "Australia/Lord_Howe", "Pacific/Chatham",
		"America/Havana", "America/Santiago", "Pacific/Kiritimati", "Pacific/Pago_Pago",
	}
)

// instant favours the edges of quarter hours, where a mistake of one millisecond would show.
func (w *world) instant() time.Time {
	t := firstClick.Add(time.Duration(w.random.Int64N(35*24*3600*1000)) * time.Millisecond)
	return pick(w.random, []time.Time{
		t, t.Truncate(15 * time.Minute), t.Truncate(time.Hour).Add(-time.Millisecond), t.Truncate(24 * time.Hour),
	})
}

// question is a random query, and the same in plain Go.
type question struct {
	stats.Query
	from, to string
	zone     *time.Location
	filters  map[string][]string
}

func (w *world) question() question {
	zone, err := stats.ParseZone(pick(w.random, zones))
	testenv.Must(w.t, err)
	a := w.instant()
	b := a.Add(time.Millisecond + time.Duration(w.random.Int64N(pick(w.random, []int64{4e6, 2e8, 2e9, 3e9})))*time.Millisecond)
	layout := pick(w.random, []string{time.DateOnly, time.RFC3339Nano})
	q := question{from: a.In(zone).Format(layout), to: b.In(zone).Format(layout), zone: zone, filters: map[string][]string{}}
	q.Period, err = stats.ParsePeriod(q.from, q.to, zone, time.Now())
	testenv.Must(w.t, err)
	q.Scope = pick(w.random, []stats.Scope{{Workspace: 1}, {Workspace: 1}, {Workspace: 1}, {Workspace: 2}, {Workspace: 1, Tag: awkward}, {Workspace: 1, Link: 3}})
	q.Scope.HideConversions = w.random.IntN(5) == 0
	q.Link = pick(w.random, []uint64{0, 0, 0, 0, 0, 3, 11})
	q.Traffic, q.Filters = pick(w.random, []stats.Traffic{stats.People, stats.People, stats.Bots, stats.All}), stats.Filters{}
	for range w.random.IntN(3) {
		dimension := pick(w.random, append(stats.Dimensions(), "tag", "tag", "domain", "domain"))
		for range 1 + w.random.IntN(2) {
			value := pick(w.random, pick(w.random, w.clicks).valuesIn(dimension))
			q.filters[dimension] = append(q.filters[dimension], value)
			testenv.Must(w.t, q.Filters.Add(dimension, cmp.Or(value, stats.None)))
		}
	}
	return q
}

func (q question) selects(c testClick) bool {
	for dimension, allowed := range q.filters {
		if !slices.ContainsFunc(c.valuesIn(dimension), func(value string) bool { return slices.Contains(allowed, value) }) {
			return false
		}
	}
	return c.link.workspace == q.Scope.Workspace && cmp.Or(q.Scope.Link, c.link.id) == c.link.id &&
		cmp.Or(q.Link, c.link.id) == c.link.id && (q.Scope.Tag == "" || slices.Contains(c.link.tags, q.Scope.Tag))
}

// visible returns the clicks that a question selects at some times, without the sales that its scope hides.
func (w *world) visible(q question, holds func(time.Time) bool) []testClick {
	clicks := w.where(func(c testClick) bool { return q.selects(c) && holds(c.time) })
	for i := range clicks {
		if q.Scope.HideConversions {
			clicks[i].sales = nil
		}
	}
	return clicks
}

func between(from, to time.Time) func(time.Time) bool {
	return func(t time.Time) bool { return !t.Before(from) && t.Before(to) }
}

// holds reads the zone's calendar itself, so that it shares no arithmetic with the code under test.
func (q question) holds(t time.Time) bool {
	if from, err := time.Parse(time.RFC3339, q.from); err == nil {
		to, _ := time.Parse(time.RFC3339, q.to)
		return !t.Before(from) && t.Before(to)
	}
	date := t.In(q.zone).Format(time.DateOnly)
	return date >= q.from && date <= q.to
}

// nameOf returns what the zone's clocks call the interval that holds t.
func nameOf(interval stats.Interval, t time.Time) string {
	if interval == stats.Week {
		return fmt.Sprint(t.ISOWeek())
	}
	return t.Format(map[stats.Interval]string{
		stats.Minute: "2006-01-02 15:04 -0700", stats.Hour: "2006-01-02 15 -0700", stats.Day: time.DateOnly, stats.Month: "2006-01",
	}[interval])
}

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	a, _ := json.Marshal(got)
	b, _ := json.Marshal(want)
	if string(a) != string(b) {
		t.Fatalf("%s:\n got %.1500s\nwant %.1500s", what, a, b)
	}
}

func TestEveryAnswerEqualsANaiveCount(t *testing.T) {
	w := newWorld(t)
	w.addClicks(3500, w.instant)
	w.merge()
	w.addClicks(1000, w.instant) // without rollups, until the merge below
	rows := stats.New(w.pool, w.open("optimize_use_projections=0"), site)
	for round := range rig.Size(60, 400) {
		if round == 30 {
			w.merge()
		}
		q := w.question()
		clicks := w.visible(q, q.holds)
		t.Run(fmt.Sprint(round), func(t *testing.T) {
			t.Logf("%d clicks for %+v", len(clicks), q)
			service := []*stats.Service{w.Service, w.Service, rows}[round%3]
			w.checkTotals(t, service, q, clicks)
			w.checkSeries(t, service, q, clicks)
			w.checkBreakdown(t, service, q, clicks)
			w.checkExportAndViews(t, q, clicks)
		})
	}
}

func (w *world) checkTotals(t *testing.T, service *stats.Service, q question, clicks []testClick) {
	totals, err := service.Totals(t.Context(), q.Query, true)
	testenv.Must(t, err)
	same(t, "totals", totals.Counts, naive(clicks, q.Traffic, true))
	earlier := w.visible(q, between(totals.Previous.From, totals.Previous.To))
	same(t, "previous totals", totals.Previous.Counts, naive(earlier, q.Traffic, true))
}

func (w *world) checkSeries(t *testing.T, service *stats.Service, q question, clicks []testClick) {
	interval, visitors := pick(w.random, []stats.Interval{stats.Hour, stats.Day, stats.Day, stats.Week, stats.Month}), w.random.IntN(3) == 0
	step := 15 * time.Minute
	if q.Period.To.Sub(q.Period.From) < 2*time.Hour {
		interval, step = stats.Minute, time.Minute
	}
	series, err := service.Series(t.Context(), q.Query, interval, visitors, true)
	testenv.Must(t, err)

	var got, want []string
	for at := q.Period.From.Truncate(step); at.Before(q.Period.To); at = at.Add(step) {
		want = append(want, nameOf(interval, at))
	}
	groups := map[string][]testClick{}
	for _, c := range clicks {
		name := nameOf(interval, c.time.In(q.zone))
		groups[name] = append(groups[name], c)
	}
	for _, point := range series.Items {
		name := nameOf(interval, point.Start)
		if got = append(got, name); name == nameOf(interval, point.Start.Add(-time.Millisecond)) {
			t.Fatalf("the %s %s starts before %s", interval, name, point.Start)
		}
		same(t, name, point.Counts, naive(groups[name], q.Traffic, visitors))
	}
	same(t, "intervals", got, slices.Compact(want))
	w.checkParts(t, q, series, visitors)
}

// checkParts checks the time that each point says it covers, and that the point it is compared with covers as much.
func (w *world) checkParts(t *testing.T, q question, series stats.Series, visitors bool) {
	same(t, "earlier points", len(series.Previous), len(series.Items))
	at, earlierAt := q.Period.From, q.Period.Previous().From
	earlier := w.visible(q, between(earlierAt, at))
	for i, point := range series.Items {
		before := series.Previous[i]
		same(t, "the starts of a point and the earlier one", []time.Time{point.From, before.From}, []time.Time{at, earlierAt})
		at, earlierAt = point.To, before.To
		cuts := func(t time.Time) bool {
			return nameOf(series.Interval, t) == nameOf(series.Interval, t.Add(-time.Millisecond))
		}
		same(t, "whether a point is partial", point.State == "partial", cuts(point.From) || cuts(point.To))

		var clockChanges time.Duration
		if len(q.from) == len(time.DateOnly) {
			clockChanges = time.Hour
		}
		if (point.To.Sub(point.From) - before.To.Sub(before.From)).Abs() > clockChanges {
			t.Fatalf("%s to %s is compared with %s to %s", point.From, point.To, before.From, before.To)
		}
		clicks := slices.DeleteFunc(slices.Clone(earlier), func(c testClick) bool { return !between(before.From, before.To)(c.time) })
		same(t, "the earlier point", before.Counts, naive(clicks, q.Traffic, visitors))
	}
	same(t, "the end of the last point", at, q.Period.To)
}

func (w *world) checkBreakdown(t *testing.T, service *stats.Service, q question, clicks []testClick) {
	by, visitors := pick(w.random, append(stats.Dimensions(), "link", "link", "tag", "tag", "domain")), w.random.IntN(3) == 0
	search := pick(w.random, []string{"", "", "", "", "a", "S.TEST", "/C1", `"@V0" ? $1 {a:string} Ü`})
	breakdown, err := service.Breakdown(t.Context(), q.Query, stats.Ranking{By: by, Limit: 100, Search: search, Visitors: visitors})
	testenv.Must(t, err)

	groups, rank := map[string][]testClick{}, map[string]int{}
	for _, c := range clicks {
		for _, value := range c.valuesIn(by) {
			if by == "domain" {
				value = site.DomainName(value)
			}
			text := value
			if by == "link" {
				text = site.DomainName(c.link.domain) + "/c" + value
			}
			if !strings.Contains(strings.ToLower(text), strings.ToLower(search)) {
				continue
			}
			if groups[value] = append(groups[value], c); c.is(q.Traffic) {
				rank[value]++
			} else if c.ranks(q.Traffic) {
				rank[value] += 0 // listed, but ranked by its clicks alone
			}
		}
	}
	same(t, "values of "+by, len(breakdown.Items), len(rank))
	for i, item := range breakdown.Items {
		same(t, by+" "+item.Value, item.Counts, naive(groups[item.Value], q.Traffic, visitors))
		if i > 0 && rank[item.Value] > rank[breakdown.Items[i-1].Value] {
			t.Fatalf("%s %s is ranked too low", by, item.Value)
		}
		if by == "link" {
			same(t, "label", item.Link.Code, "c"+item.Value)
		}
	}
}

func (w *world) checkExportAndViews(t *testing.T, q question, clicks []testClick) {
	var got, want []string
	for _, c := range clicks {
		if c.is(q.Traffic) {
			cells := []string{site.ShortURL(c.link.domain, fmt.Sprint("c", c.link.id))}
			for _, dimension := range stats.Dimensions() {
				cells = append(cells, c.values[dimension])
			}
			want = append(want, fmt.Sprint(c.time.UnixMilli(), cells))
		}
	}
	export, err := w.Export(t.Context(), q.Query)
	testenv.Must(t, err)
	var last time.Time
	testenv.Must(t, export.Each(t.Context(), func(c *stats.Click) error {
		if c.Time.Before(last) {
			return fmt.Errorf("the export goes back from %s to %s", last, c.Time)
		}
		got, last = append(got, fmt.Sprint(c.Time.UnixMilli(), slices.Delete(c.Cells()[5:], 1, 2))), c.Time
		return nil
	}))
	slices.Sort(got)
	slices.Sort(want)
	same(t, "export", got, want)

	if len(q.filters["bot"]) > 0 {
		return // only one of the views has that column
	}
	conditions := []string{"workspace_id = ?", "toUnixTimestamp64Milli(time) >= ?", "toUnixTimestamp64Milli(time) < ?",
		"? IN (0, link_id)", "? IN (0, link_id)", "(? = '' OR has(tags, ?))"}
	args := []any{q.Scope.Workspace, q.Period.From.UnixMilli(), q.Period.To.UnixMilli(), q.Scope.Link, q.Link, q.Scope.Tag, q.Scope.Tag}
	for dimension, values := range q.filters {
		condition := dimension + " IN ?"
		if dimension == "tag" {
			condition = "hasAny(emptyArrayToSingle(tags), ?)"
		}
		conditions, args = append(conditions, condition), append(args, values)
	}
	q.Scope.HideConversions = false // the views are the operator's
	counts := naive(w.visible(q, q.holds), q.Traffic, false)
	for view, want := range map[string]uint64{"bi_clicks": counts.Clicks, "bi_requests": counts.Total, "bi_conversions": counts.Conversions} {
		same(t, view, w.count("SELECT count() FROM "+view+" WHERE "+strings.Join(conditions, " AND "), args...), want)
	}
}
