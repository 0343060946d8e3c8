package api

import (
	"math"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"hoplog/internal/account"
	"hoplog/internal/command/shares"
	"hoplog/internal/fault"
	"hoplog/internal/platform/fair"
	"hoplog/internal/query/stats"
)

const (
	shareHeader = "Hoplog-Share"
	// shareRate is the most requests a second for all the readers of one share. A page of theirs takes about ten.
	shareRate = 100
)

type newShareLink struct {
	Name        string `json:"name" doc:"The report's title." example:"Spring campaign"`
	Code        string `json:"code,omitzero" doc:"Share only this link's statistics."`
	Domain      string `json:"domain,omitzero" doc:"That link's domain. The main host by default."`
	Tag         string `json:"tag,omitzero" doc:"Share only the statistics of links that have this tag, now or later."`
	Conversions bool   `json:"conversions,omitzero" doc:"Let readers see conversions and revenue."`
}

// SharedReport is all that a share's readers learn about the share.
type SharedReport struct {
	Name        string `json:"name"`
	Scope       string `json:"scope" enum:"workspace,tag,link"`
	Conversions bool   `json:"conversions"`
}

// ShareLink is a share as the workspace's members see it.
type ShareLink struct {
	ID uint64 `json:"id,string"`
	SharedReport
	Code      string    `json:"code,omitzero" doc:"Absent once the link is deleted."`
	Tag       string    `json:"tag,omitzero"`
	CreatedBy string    `json:"created_by"`
	CreatedAt time.Time `json:"created_at"`
}

type createdShareLink struct {
	ShareLink
	URL string `json:"url" doc:"Shown only now. What follows its # is the token."`
}

func shareLinkOf(share shares.Share) ShareLink {
	report := SharedReport{Name: share.Name, Scope: "workspace", Conversions: share.Conversions}
	if share.Link != 0 {
		report.Scope = "link"
	} else if share.Tag != "" {
		report.Scope = "tag"
	}
	return ShareLink{share.ID, report, share.Code, share.Tag, share.CreatedBy, share.CreatedAt}
}

func (a *api) shareOperations() {
	tags := []string{"Shared reports"}
	register(a, account.Editor, huma.Operation{
		OperationID: "create-share", Method: http.MethodPost, Path: "/shares", Tags: tags, Summary: "Share a report",
		Description: "With neither code nor tag, it covers the whole workspace.", DefaultStatus: http.StatusCreated,
	}, a.createShare)
	register(a, account.Editor, huma.Operation{
		OperationID: "list-shares", Method: http.MethodGet, Path: "/shares", Tags: tags, Summary: "List shared reports",
	}, func(c *call, _ *struct{}) (*reply[page[ShareLink]], error) {
		all, err := a.Shares.List(c, c.who)
		items := make([]ShareLink, len(all))
		for i, share := range all {
			items[i] = shareLinkOf(share)
		}
		return replyPage(items, ""), err
	})
	register(a, account.Editor, huma.Operation{
		OperationID: "revoke-share", Method: http.MethodDelete, Path: "/shares/{id}", Tags: tags, Summary: "Revoke a shared report",
	}, func(c *call, in *IDRef) (*struct{}, error) {
		return nil, a.Shares.Revoke(c, c.who, in.ID.number())
	})

	read := func(id, path, summary string) huma.Operation {
		return huma.Operation{
			OperationID: id, Method: http.MethodGet, Path: path, Tags: tags, Summary: summary,
			Description: "Needs a share's token, and no key. It gives no destinations, and cannot select by code, tag or domain.",
			Parameters:  []*huma.Param{{Name: shareHeader, In: "header", Required: true, Schema: &huma.Schema{Type: huma.TypeString}}},
		}
	}
	register(a, public, read("get-shared", "/shared", "Describe a shared report"), func(c *call, _ *struct{}) (*reply[SharedReport], error) {
		share, err := a.openShare(c)
		return &reply[SharedReport]{shareLinkOf(share).SharedReport}, err
	})
	register(a, public, read("get-shared-totals", "/shared/stats", "Count a shared report's clicks"), inShare(a, a.totals))
	register(a, public, read("get-shared-timeseries", "/shared/stats/timeseries", "Count a shared report's clicks over time"),
		inShare(a, a.timeseries))
	register(a, public, read("get-shared-breakdown", "/shared/stats/breakdown", "Rank a dimension in a shared report"),
		inShare(a, a.sharedBreakdown))
}

func (a *api) createShare(c *call, in *struct{ Body newShareLink }) (*reply[createdShareLink], error) {
	terms := shares.Terms{Name: in.Body.Name, Tag: in.Body.Tag, Conversions: in.Body.Conversions}
	if in.Body.Code != "" {
		l, err := a.findLink(c, LinkRef{in.Body.Code, in.Body.Domain})
		if err != nil {
			return nil, err
		}
		terms.Link = l.ID
	} else if in.Body.Domain != "" {
		return nil, fault.Field(fault.Invalid, "domain", "goes with a code; a whole domain cannot be shared")
	}
	share, token, err := a.Shares.Create(c, c.who, terms)
	return &reply[createdShareLink]{createdShareLink{shareLinkOf(share), a.Site.ShortURL("", "") + "app/share#" + token}}, err
}

// openShare finds the share whose token the request has.
func (a *api) openShare(c *call) (shares.Share, error) {
	share, err := a.Shares.Open(c, c.http.Get(shareHeader))
	if err != nil {
		return share, err
	}
	readers := account.Principal{Key: share.ID, User: math.MaxUint64} // no real caller has this bucket
	if err := a.rates.take(readers, min(a.Rate, shareRate)); err != nil {
		return share, err
	}
	return share, a.admitTenant(c, fair.Tenant{Workspace: share.Workspace, Public: true})
}

// inShare gives an operation the scope of the request's share. It refuses filters whose effect would tell a reader
// how links are organised.
func inShare[I interface{ selection() *Selection }, O any](
	a *api, handle func(*call, stats.Scope, I) (*O, error),
) func(*call, I) (*O, error) {
	return func(c *call, in I) (*O, error) {
		share, err := a.openShare(c)
		if err != nil {
			return nil, err
		}
		if asked := in.selection(); asked.Code != "" || len(asked.Tag) > 0 || len(asked.Domain) > 0 {
			return nil, fault.New(fault.Forbidden, "a shared report cannot be filtered by code, tag or domain")
		}
		return handle(c, stats.Scope{
			Workspace: share.Workspace, Link: share.Link, Tag: share.Tag,
			HideDestinations: true, HideConversions: !share.Conversions,
		}, in)
	}
}

func (a *api) sharedBreakdown(c *call, scope stats.Scope, in *BreakdownInput) (*reply[stats.Breakdown], error) {
	if in.By == "tag" || in.By == "domain" || (in.By == "event" && scope.HideConversions) {
		return nil, fault.Field(fault.Forbidden, "by", "cannot be %s in this shared report", in.By)
	}
	return a.breakdown(c, scope, in)
}
