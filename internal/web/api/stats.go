package api

import (
	"cmp"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"hoplog/internal/account"
	"hoplog/internal/query/stats"
)

var statsTag = []string{"Statistics"}

// TotalsInput asks for the figures of a period.
type TotalsInput struct {
	Selection
	Compare bool `query:"compare" doc:"Add the period of the same length before this one."`
}

// SeriesInput asks for a time series.
type SeriesInput struct {
	TotalsInput
	Interval string `query:"interval" enum:"minute,hour,day,week,month" default:"day" doc:"A series has at most 5,000 points. Weeks start on Monday."`
	Visitors bool   `query:"visitors" doc:"Count visitors too, which is slower on many millions of clicks."`
}

// BreakdownInput asks for a ranking.
type BreakdownInput struct {
	Selection
	By       string `query:"by" required:"true" doc:"link, tag, domain, event, or any dimension that is a filter." example:"country"`
	Limit    int    `query:"limit" minimum:"1" maximum:"10000" default:"100"`
	Search   string `query:"search" maxLength:"255" doc:"Only values that contain this text. For a link, its title or short URL."`
	Visitors bool   `query:"visitors" doc:"Count visitors too, which is slower on many millions of clicks."`
}

// RecentInput asks for the latest clicks.
type RecentInput struct {
	Selection
	Limit int    `query:"limit" minimum:"1" maximum:"200" default:"10"`
	After string `query:"after" maxLength:"50" doc:"The next of the previous answer."`
}

type linkStatsBody struct {
	Code           string    `json:"code"`
	URL            string    `json:"url"`
	CreatedAt      time.Time `json:"created_at"`
	ImportedClicks uint64    `json:"imported_clicks" doc:"The total that another shortener had counted. The other figures leave it out."`
	stats.Counts
	AsOf time.Time `json:"as_of" doc:"Every click before this instant is counted. Later ones may be."`
}

func (a *api) statsOperations() {
	get := func(id, path, summary, description string) huma.Operation {
		return huma.Operation{OperationID: id, Method: http.MethodGet, Path: path, Tags: statsTag, Summary: summary, Description: description}
	}
	register(a, account.Viewer, get("get-link-stats", "/urls/{code}/stats", "Count a link's clicks",
		"Over all time, unless from is given."), a.linkStats)
	register(a, account.Viewer, get("get-totals", "/stats", "Count the clicks of a period", ""), inWorkspace(a.totals))
	register(a, account.Viewer, get("get-timeseries", "/stats/timeseries", "Count clicks over time", ""), inWorkspace(a.timeseries))
	register(a, account.Viewer, get("get-breakdown", "/stats/breakdown", "Rank the values of a dimension", ""), inWorkspace(a.breakdown))
	register(a, account.Viewer, get("get-link-tallies", "/stats/links", "Count the clicks of several links",
		"Over all time, and day by day for a small chart."), a.tallies)

	register(a, account.Viewer, get("get-recent-clicks", "/stats/recent", "Get the latest clicks",
		"For polling. To miss no click, use the live stream or a webhook."), inWorkspace(a.recent))

	export := get("export-clicks", "/stats/clicks", "Export clicks",
		"Streamed, oldest first. The Hoplog-As-Of header says up to when they are complete.")
	export.Responses = produces("One row or line for each click", "text/csv", ndjson)
	register(a, account.Viewer, export, inWorkspace(a.exportClicks))

	live := get("stream-clicks", "/stats/live", "Follow clicks as they come",
		"Server-sent events, each holding one click as in an NDJSON export. The period applies only to the recent clicks.")
	live.Responses = produces("A stream of clicks", eventStream)
	register(a, account.Viewer, live, func(c *call, in *LiveInput) (*huma.StreamResponse, error) {
		return a.liveClicks(c, stats.Scope{Workspace: c.who.Workspace}, in, a.stillAllowed(c))
	})
}

// inWorkspace gives an operation the whole of its caller's workspace as its scope.
func inWorkspace[I, O any](handle func(*call, stats.Scope, *I) (*O, error)) func(*call, *I) (*O, error) {
	return func(c *call, in *I) (*O, error) { return handle(c, stats.Scope{Workspace: c.who.Workspace}, in) }
}

func (a *api) linkStats(c *call, in *struct {
	LinkRef
	When
	ClickFilters
},
) (*reply[linkStatsBody], error) {
	l, err := a.findLink(c, in.LinkRef)
	if err != nil {
		return nil, err
	}
	q, err := in.query(stats.Scope{Workspace: l.Workspace, Link: l.ID})
	if err = cmp.Or(err, in.apply(&q)); err != nil {
		return nil, err
	}
	if always := stats.AllTime(); in.From == "" && in.To == "" {
		q.Period = always
	} else if in.From == "" {
		q.Period.From = always.From
	}
	totals, err := a.Stats.Totals(c, q, false)
	return &reply[linkStatsBody]{linkStatsBody{l.Code(), l.URL, l.CreatedAt, l.ImportedClicks, totals.Counts, totals.AsOf}}, err
}

func (a *api) totals(c *call, scope stats.Scope, in *TotalsInput) (*reply[stats.Totals], error) {
	q, err := a.statsQuery(c, scope, &in.Selection)
	if err != nil {
		return nil, err
	}
	totals, err := a.Stats.Totals(c, q, in.Compare)
	return &reply[stats.Totals]{totals}, err
}

func (a *api) timeseries(c *call, scope stats.Scope, in *SeriesInput) (*reply[stats.Series], error) {
	q, err := a.statsQuery(c, scope, &in.Selection)
	if err != nil {
		return nil, err
	}
	series, err := a.Stats.Series(c, q, stats.Interval(in.Interval), in.Visitors, in.Compare)
	return &reply[stats.Series]{series}, err
}

func (a *api) breakdown(c *call, scope stats.Scope, in *BreakdownInput) (*reply[stats.Breakdown], error) {
	q, err := a.statsQuery(c, scope, &in.Selection)
	if err != nil {
		return nil, err
	}
	breakdown, err := a.Stats.Breakdown(c, q, stats.Ranking{
		By: in.By, Limit: in.Limit, Search: in.Search, Visitors: in.Visitors,
	})
	return &reply[stats.Breakdown]{breakdown}, err
}

func (a *api) recent(c *call, scope stats.Scope, in *RecentInput) (*reply[stats.Recent], error) {
	q, err := a.statsQuery(c, scope, &in.Selection)
	if err != nil {
		return nil, err
	}
	recent, err := a.Stats.Recent(c, q, in.After, in.Limit)
	return &reply[stats.Recent]{recent}, err
}

func (a *api) tallies(c *call, in *struct {
	IDs  []uint64 `query:"ids" required:"true" maxItems:"200" doc:"The ids of the links, separated by commas."`
	Days int      `query:"days" minimum:"0" maximum:"366" default:"14" doc:"How many days to give, ending with today."`
	Zone string   `query:"tz" doc:"The IANA time zone whose clocks define the days. UTC by default."`
},
) (*reply[stats.Tallies], error) {
	zone, err := stats.ParseZone(in.Zone)
	if err != nil {
		return nil, err
	}
	tallies, err := a.Stats.Tallies(c, c.who.Workspace, in.IDs, in.Days, zone)
	return &reply[stats.Tallies]{tallies}, err
}
