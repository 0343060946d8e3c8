package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// Stats shows clicks.
type Stats struct {
	Link     string            `arg:"" optional:"" help:"A code or a short URL. Without one, the whole workspace."`
	From     string            `env:"-" placeholder:"DATE" help:"The first day, an instant, or all. 30 days ago by default."`
	To       string            `env:"-" placeholder:"DATE" help:"The last day, or an instant. Today by default."`
	TZ       string            `name:"tz" default:"UTC" help:"The IANA time zone whose clocks define the days."`
	Interval string            `env:"-" enum:"minute,hour,day,week,month" default:"day" help:"Of the chart: minute, hour, day, week or month."`
	By       []string          `env:"-" default:"referrer,country" placeholder:"DIMENSION" help:"What to rank: link, tag, country, referrer, channel, device, browser, os and more."`
	Top      int               `env:"-" default:"5" help:"How many to show of each ranking."`
	Filter   map[string]string `env:"-" placeholder:"NAME=VALUE" help:"Count only some clicks, such as country=DE or tag=print."`
	OnDomain
	Common
}

type totals struct {
	Clicks, Visitors, Bots int64
	Conversions            int64
	ImportedClicks         int64     `json:"imported_clicks"`
	AsOf                   time.Time `json:"as_of"`
	URL                    string
}

type series struct {
	Items []struct {
		From   time.Time
		Clicks int64
	}
}

type ranking struct {
	Items []struct {
		Value  string
		Clicks int64
		Link   *shownLink
	}
}

// figures is all that the command has asked for.
type figures struct {
	period   whole[totals]
	allTime  whole[totals] // of a link
	series   whole[series]
	rankings []whole[ranking]
}

// Run prints the totals, a chart and the rankings.
func (c *Stats) Run(ctx context.Context) error {
	return c.run(ctx, func(ctx context.Context, s *session) error {
		f, err := c.ask(ctx, s.client)
		switch {
		case err != nil:
			return err
		case s.json:
			return c.writeJSON(s.out, f)
		}
		c.showTotals(s.out, f)
		c.showChart(s.out, f.series.fields)
		for i, by := range c.By {
			showRanking(s.out, by, f.rankings[i].fields, f.period.fields.Clicks)
		}
		return nil
	})
}

func (c *Stats) ask(ctx context.Context, api *client) (f figures, err error) {
	target := c.ref(c.Link)
	selection := query("code", target.Code, "domain", target.Domain, "from", c.From, "to", c.To, "tz", c.TZ)
	for name, value := range c.Filter {
		selection.Add(name, value)
	}
	with := func(pairs ...string) url.Values {
		parameters := query(pairs...)
		maps.Copy(parameters, selection)
		return parameters
	}
	if c.Link != "" {
		if f.allTime, err = call[whole[totals]](ctx, api, http.MethodGet, target.path()+"/stats", query("domain", target.Domain), nil); err != nil {
			return f, err
		}
	}
	if f.period, err = call[whole[totals]](ctx, api, http.MethodGet, "/stats", selection, nil); err != nil {
		return f, err
	}
	f.series, err = call[whole[series]](ctx, api, http.MethodGet, "/stats/timeseries", with("interval", c.Interval), nil)
	f.rankings = make([]whole[ranking], len(c.By))
	for i := 0; i < len(c.By) && err == nil; i++ {
		f.rankings[i], err = call[whole[ranking]](ctx, api, http.MethodGet, "/stats/breakdown", with("by", c.By[i], "limit", strconv.Itoa(c.Top)), nil)
	}
	return f, err
}

func (c *Stats) writeJSON(out *screen, f figures) error {
	var all map[string]any
	if err := json.Unmarshal(f.period.raw, &all); err != nil {
		return err
	}
	rankings := map[string]json.RawMessage{}
	for i, by := range c.By {
		rankings[by] = f.rankings[i].raw
	}
	all["timeseries"], all["breakdowns"] = f.series.raw, rankings
	if c.Link != "" {
		all["all_time"] = f.allTime.raw
	}
	out.json(all)
	return nil
}

func (c *Stats) showTotals(out *screen, f figures) {
	describe := func(t totals) string {
		text := fmt.Sprintf("%s, %s", out.count(t.Clicks, "click"), out.count(t.Visitors, "visitor"))
		if t.Conversions > 0 {
			text += ", " + out.count(t.Conversions, "conversion")
		}
		return fmt.Sprintf("%s (%s left out)", text, out.count(t.Bots, "automated request"))
	}
	if all := f.allTime.fields; c.Link != "" {
		out.printf("%s → %s", c.Link, all.URL)
		out.printf("All time: %s", describe(all))
		if all.ImportedClicks > 0 {
			out.printf("Before the import: %s", out.count(all.ImportedClicks, "click"))
		}
	}
	period := "Last 30 days"
	if c.From != "" || c.To != "" {
		period = "In the period"
	}
	out.printf("%s: %s", period, describe(f.period.fields))
	out.printf("Complete up to %s", f.period.fields.AsOf.Local().Format("2006-01-02 15:04:05 MST"))
}

func (c *Stats) showChart(out *screen, s series) {
	if len(s.Items) == 0 {
		return
	}
	layout := time.DateOnly
	if c.Interval == "minute" || c.Interval == "hour" {
		layout = "2006-01-02 15:04"
	}
	values := make([]int64, len(s.Items))
	for i, item := range s.Items {
		values[i] = item.Clicks
	}
	out.chart(values, s.Items[0].From.Format(layout), s.Items[len(values)-1].From.Format(layout)+" "+c.TZ, c.Interval)
}

func showRanking(out *screen, by string, r ranking, total int64) {
	if len(r.Items) == 0 {
		return
	}
	var rows [][]string
	for _, item := range r.Items {
		if item.Link != nil {
			item.Value = cmp.Or(item.Link.ShortURL, item.Value)
		}
		share := fmt.Sprintf("%.0f%%", 100*float64(item.Clicks)/float64(max(total, 1)))
		rows = append(rows, []string{cmp.Or(item.Value, "(none)"), out.number(item.Clicks), share})
	}
	out.printf("")
	if !out.isTerminal() {
		out.printf("By %s:", by)
	}
	out.table([]column{{title: strings.ToUpper(by), shrinks: true}, {title: "CLICKS", number: true}, {title: "SHARE", number: true}}, rows)
}
