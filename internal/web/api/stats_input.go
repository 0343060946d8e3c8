package api

import (
	"cmp"
	"time"

	"hoplog/internal/fault"
	"hoplog/internal/link"
	"hoplog/internal/query/stats"
)

// ClickFilters is the part of a request that narrows clicks by what is known of them. Each may be repeated, to allow
// several values, and (none) stands for the empty value.
type ClickFilters struct {
	Traffic     string   `query:"traffic" enum:"people,bots,all" doc:"Whom rankings, visitors and lists of clicks are about; people by default, or all beside a bot filter. Counts always give both."`
	Bot         []string `query:"bot,explode" doc:"crawler, preview, script, head or prefetch."`
	Country     []string `query:"country,explode" doc:"An ISO 3166-1 code, such as DE. Like every filter it may be repeated, and (none) matches the empty value."`
	Region      []string `query:"region,explode"`
	City        []string `query:"city,explode"`
	Device      []string `query:"device,explode" doc:"desktop, mobile, tablet, tv or other."`
	Browser     []string `query:"browser,explode"`
	OS          []string `query:"os,explode"`
	Language    []string `query:"language,explode" doc:"Without a region, such as de."`
	Referrer    []string `query:"referrer,explode" doc:"A host."`
	Channel     []string `query:"channel,explode" doc:"search, social, email, direct or other."`
	UTMSource   []string `query:"utm_source,explode"`
	UTMMedium   []string `query:"utm_medium,explode"`
	UTMCampaign []string `query:"utm_campaign,explode"`
	UTMTerm     []string `query:"utm_term,explode"`
	UTMContent  []string `query:"utm_content,explode"`
	Trigger     []string `query:"trigger,explode" doc:"link or qr."`
	Variant     []string `query:"variant,explode" doc:"The name of a rule or an A/B variant."`
}

func (in *ClickFilters) query(scope stats.Scope) (stats.Query, error) {
	q := stats.Query{Scope: scope, Filters: stats.Filters{}, Traffic: stats.Traffic(in.Traffic)}
	f := q.Filters
	return q, cmp.Or(
		f.Add("bot", in.Bot...), f.Add("country", in.Country...), f.Add("region", in.Region...), f.Add("city", in.City...),
		f.Add("device", in.Device...), f.Add("browser", in.Browser...), f.Add("os", in.OS...),
		f.Add("language", in.Language...), f.Add("referrer", in.Referrer...), f.Add("channel", in.Channel...),
		f.Add("utm_source", in.UTMSource...), f.Add("utm_medium", in.UTMMedium...), f.Add("utm_campaign", in.UTMCampaign...),
		f.Add("utm_term", in.UTMTerm...), f.Add("utm_content", in.UTMContent...),
		f.Add("trigger", in.Trigger...), f.Add("variant", in.Variant...),
	)
}

// When is the part of a request that names a period.
type When struct {
	From  string `query:"from" doc:"A date, included; an instant; or all, for the day of the first click. 30 days before the end by default." example:"2026-07-01"`
	To    string `query:"to" doc:"A date, included; or an instant, not included. Today by default." example:"2026-07-31"`
	Zone  string `query:"tz" doc:"The IANA time zone whose clocks define dates and intervals. UTC by default." example:"Europe/Berlin"`
	Event string `query:"event" doc:"Count only the conversions of this event."`
}

func (in *When) apply(q *stats.Query) error {
	zone, err := stats.ParseZone(in.Zone)
	if err != nil {
		return err
	}
	q.Event = in.Event
	q.Period, err = stats.ParsePeriod(in.From, in.To, zone, time.Now())
	return err
}

// Selection is the part of a request that selects clicks.
type Selection struct {
	When
	Code   string   `query:"code" doc:"Only the link with this code, on the main host unless domain is given."`
	Link   uint64   `query:"link" doc:"Only the link with this id, which may have been deleted."`
	Tag    []string `query:"tag,explode" doc:"Only links that have this tag now."`
	Domain []string `query:"domain,explode" doc:"Only links on this domain."`
	ClickFilters
}

func (in *Selection) selection() *Selection { return in }

// statsQuery reads a selection. Whatever it asks for, the query stays within the scope.
func (a *api) statsQuery(c *call, scope stats.Scope, in *Selection) (stats.Query, error) {
	q, err := in.query(scope)
	if err = cmp.Or(err, in.apply(&q), q.Filters.Add("tag", in.Tag...)); err != nil {
		return q, err
	}
	q.Link = in.Link
	if in.Code != "" {
		l, err := a.LinkList.Get(c, scope.Workspace, cmp.Or(in.Domain...), in.Code)
		switch {
		case err != nil:
			return q, err
		case !scope.Holds(l):
			return q, link.NotFound(in.Code)
		case in.Link != 0 && in.Link != l.ID:
			return q, fault.Field(fault.Invalid, "link", "and code name different links")
		}
		q.Link = l.ID
		return q, nil
	}
	for _, name := range in.Domain {
		if name == "" {
			continue
		}
		domain, err := a.Site.Domain("domain", name)
		if err != nil {
			return q, err
		}
		q.Filters["domain"] = append(q.Filters["domain"], domain)
	}
	return q, nil
}
