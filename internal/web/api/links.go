package api

import (
	"cmp"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"hoplog/internal/account"
	"hoplog/internal/command/links"
	"hoplog/internal/fault"
	"hoplog/internal/link"
)

var linkTag = []string{"Links"}

// linkBody is a link as the API shows it. Every field is present.
type linkBody struct {
	ID               uint64         `json:"id,string" doc:"Stays the same through renames."`
	Code             string         `json:"code"`
	Codes            []string       `json:"codes" doc:"Every code that leads to the link, the one shown first."`
	Domain           string         `json:"domain"`
	ShortURL         string         `json:"short_url"`
	URL              string         `json:"url"`
	Title            string         `json:"title"`
	Tags             []string       `json:"tags"`
	Archived         bool           `json:"archived"`
	Disabled         bool           `json:"disabled"`
	StartsAt         *time.Time     `json:"starts_at"`
	ExpiresAt        *time.Time     `json:"expires_at"`
	MaxClicks        *int64         `json:"max_clicks"`
	CapSpent         int64          `json:"cap_spent" doc:"How many clicks have counted against max_clicks."`
	FallbackURL      string         `json:"fallback_url"`
	HasPassword      bool           `json:"has_password"`
	RedirectStatus   int            `json:"redirect_status"`
	ForwardQuery     bool           `json:"forward_query"`
	UTM              link.UTM       `json:"utm"`
	Rules            []link.Rule    `json:"rules"`
	Variants         []link.Variant `json:"variants"`
	Preview          link.Preview   `json:"preview"`
	TrackConversions bool           `json:"track_conversions"`
	ImportedClicks   uint64         `json:"imported_clicks" doc:"The total that another shortener had counted. Statistics leave it out."`
	CreatedAt        time.Time      `json:"created_at"`
	CreatedBy        string         `json:"created_by"`
	UpdatedAt        time.Time      `json:"updated_at"`
	Version          int            `json:"version" doc:"1 at creation, and one more with each edit."`
	ETag             string         `json:"etag" doc:"For If-Match."`
}

func (a *api) linkBody(l *link.Link) linkBody {
	return linkBody{
		ID: l.ID, Code: l.Code(), Codes: l.Codes, Domain: a.Site.DomainName(l.Domain), ShortURL: a.Site.ShortURL(l.Domain, l.Code()),
		URL: l.URL, Title: l.Title, Tags: orEmpty(l.Tags), Archived: l.Archived, Disabled: l.Disabled,
		StartsAt: l.StartsAt, ExpiresAt: l.ExpiresAt, MaxClicks: l.MaxClicks, CapSpent: l.CapSpent,
		FallbackURL: l.FallbackURL, HasPassword: l.PasswordHash != "",
		RedirectStatus: cmp.Or(l.RedirectStatus, http.StatusFound),
		ForwardQuery:   l.ForwardQuery, UTM: l.UTM, Rules: orEmpty(l.Rules), Variants: orEmpty(l.Variants), Preview: l.Preview,
		TrackConversions: l.TrackConversions, ImportedClicks: l.ImportedClicks,
		CreatedAt: l.CreatedAt, CreatedBy: l.CreatedBy, UpdatedAt: l.UpdatedAt, Version: l.Version, ETag: l.ETag(),
	}
}

type linkReply struct {
	Status int
	ETag   string `header:"ETag"`
	Body   linkBody
}

// replyLink answers a call for one link.
func (a *api) replyLink(results []links.Result, err error) (*linkReply, error) {
	if err != nil {
		return nil, err
	}
	result := results[0]
	if result.Err != nil {
		return nil, result.Err
	}
	return &linkReply{Status: statusOf(result), ETag: result.Link.ETag(), Body: a.linkBody(result.Link)}, nil
}

func statusOf(result links.Result) int {
	if result.Created {
		return http.StatusCreated
	}
	return http.StatusOK
}

// LinkRef is the part of a request that names a link. huma reads embedded structs only if they are exported.
type LinkRef struct {
	Code   string `path:"code" doc:"Any of the link's codes."`
	Domain string `query:"domain" doc:"The main host by default."`
}

// at names the link in the version that a request expects.
func (r LinkRef) at(version Conditional) links.Ref {
	return links.Ref{Code: r.Code, Domain: r.Domain, IfMatch: version.IfMatch}
}

// findLink returns the caller's link that a request names.
func (a *api) findLink(c *call, ref LinkRef) (*link.Link, error) {
	return a.LinkList.Get(c, c.who.Workspace, ref.Domain, ref.Code)
}

// Idempotent is the part of a request that makes it safe to repeat.
type Idempotent struct {
	IdempotencyKey string `header:"Idempotency-Key" maxLength:"200" doc:"Any unique text. Repeating the request with it, within 24 hours, changes nothing more."`
}

// Conditional is the part of a request that guards against a lost update.
type Conditional struct {
	IfMatch string `header:"If-Match" doc:"The link's ETag. If the link has changed since, the answer is 412."`
}

// patchBody is a links.Form in which nothing is required.
type patchBody struct {
	links.Form
	URL string `json:"url,omitzero" doc:"The destination."`
}

// TransformSchema lets every field be null, which in a merge patch restores its default.
func (patchBody) TransformSchema(_ huma.Registry, schema *huma.Schema) *huma.Schema {
	for name, property := range schema.Properties {
		if property.Ref != "" {
			schema.Properties[name] = &huma.Schema{
				Description: property.Description, AnyOf: []*huma.Schema{{Ref: property.Ref}, {Type: "null"}},
			}
		} else {
			property.Nullable = true
		}
	}
	return schema
}

func (a *api) linkOperations() {
	existing := func(description string) map[string]*huma.Response {
		return map[string]*huma.Response{"200": {Description: description, Content: map[string]*huma.MediaType{
			"application/json": {Schema: &huma.Schema{Ref: schemaPrefix + "Link"}},
		}}, "default": {Description: "Error", Content: map[string]*huma.MediaType{
			"application/problem+json": {Schema: &huma.Schema{Ref: schemaPrefix + "Problem"}},
		}}}
	}
	register(a, account.Editor, huma.Operation{
		OperationID: "create-link", Method: http.MethodPost, Path: "/urls", Tags: linkTag, Summary: "Create a link",
		DefaultStatus: http.StatusCreated, SkipValidateBody: true,
		Responses: existing("The hash generator had made this link before"),
	}, a.createLink)
	register(a, account.Editor, huma.Operation{
		OperationID: "put-link", Method: http.MethodPut, Path: "/urls/{code}", Tags: linkTag, Summary: "Create a link with this alias",
		Description:   "Never overwrites: if the code leads somewhere else, the answer is 409.",
		DefaultStatus: http.StatusCreated, SkipValidateBody: true,
		Responses: existing("The code already has this URL, and nothing was changed"),
	}, a.putLink)
	register(a, account.Viewer, huma.Operation{
		OperationID: "get-link", Method: http.MethodGet, Path: "/urls/{code}", Tags: linkTag, Summary: "Get a link",
	}, func(c *call, in *LinkRef) (*linkReply, error) {
		l, err := a.findLink(c, *in)
		return a.replyLink([]links.Result{{Link: l}}, err)
	})
	register(a, account.Editor, huma.Operation{
		OperationID: "edit-link", Method: http.MethodPatch, Path: "/urls/{code}", Tags: linkTag, Summary: "Edit a link",
		Description:      "The body is a JSON merge patch: a field left out stays, null restores its default, and a list is replaced whole.",
		SkipValidateBody: true,
	}, a.editLink)
	register(a, account.Editor, huma.Operation{
		OperationID: "delete-link", Method: http.MethodDelete, Path: "/urls/{code}", Tags: linkTag, Summary: "Delete a link",
		Description: "All of its codes stop redirecting. Only this workspace can use them again.",
	}, a.deleteLink)
	register(a, account.Editor, huma.Operation{
		OperationID: "reset-link-cap", Method: http.MethodPost, Path: "/urls/{code}/reset-cap", Tags: linkTag,
		Summary:     "Reset a link's cap",
		Description: "Sets cap_spent to 0, so that max_clicks more people get through. Statistics keep every click.",
	}, a.resetCap)
	register(a, account.Viewer, huma.Operation{
		OperationID: "get-link-history", Method: http.MethodGet, Path: "/urls/{code}/history", Tags: linkTag,
		Summary: "List who changed what", Description: "Newest first. The last entry is the creation.",
	}, func(c *call, in *struct {
		LinkRef
		Cursor string `query:"cursor" maxLength:"200" doc:"The next value of the page before."`
	},
	) (*reply[page[link.Edit]], error) {
		l, err := a.findLink(c, in.LinkRef)
		if err != nil {
			return nil, err
		}
		edits, next, err := a.LinkList.Edits(c, l, in.Cursor)
		return replyPage(edits, next), err
	})
}

func (a *api) createLink(c *call, in *struct {
	Idempotent
	Body strict[links.Draft]
},
) (*linkReply, error) {
	draft, err := in.Body.get(a)
	if err != nil {
		return nil, err
	}
	draft.IdempotencyKey = in.IdempotencyKey
	return a.replyLink(a.Links.Create(c, c.who, []links.Draft{draft}))
}

func (a *api) putLink(c *call, in *struct {
	LinkRef
	Body strict[links.Draft]
},
) (*linkReply, error) {
	draft, err := in.Body.get(a)
	switch {
	case err != nil:
		return nil, err
	case draft.Code != "" && draft.Code != in.Code:
		return nil, fault.Field(fault.Invalid, "code", "differs between the path and the body")
	case draft.Domain != "" && in.Domain != "" && draft.Domain != in.Domain:
		return nil, fault.Field(fault.Invalid, "domain", "differs between the query and the body")
	}
	draft.Code, draft.Domain, draft.Ensure = in.Code, cmp.Or(in.Domain, draft.Domain), true
	return a.replyLink(a.Links.Create(c, c.who, []links.Draft{draft}))
}

func (a *api) editLink(c *call, in *struct {
	LinkRef
	Conditional
	Idempotent
	Body strict[patchBody]
},
) (*linkReply, error) {
	if _, err := in.Body.get(a); err != nil {
		return nil, err
	}
	edit := links.Edit{Ref: in.at(in.Conditional), Patch: in.Body.raw, IdempotencyKey: in.IdempotencyKey}
	return a.replyLink(a.Links.Edit(c, c.who, []links.Edit{edit}))
}

func (a *api) deleteLink(c *call, in *struct {
	LinkRef
	Conditional
},
) (*struct{}, error) {
	_, err := a.replyLink(a.Links.Delete(c, c.who, []links.Ref{in.at(in.Conditional)}))
	return nil, err
}

func (a *api) resetCap(c *call, in *struct {
	LinkRef
	Conditional
},
) (*linkReply, error) {
	return a.replyLink(a.Links.ResetCaps(c, c.who, []links.Ref{in.at(in.Conditional)}))
}
