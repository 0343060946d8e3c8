package api

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"hoplog/internal/account"
	"hoplog/internal/fault"
	"hoplog/internal/link"
	"hoplog/internal/query/linklist"
	"hoplog/internal/query/stats"
)

const (
	// countsPatience is how long a list waits for its counts, before it does without.
	countsPatience = 2 * time.Second
	// unclickedCursor starts the cursors of the links that come after all those with clicks.
	unclickedCursor = "0."
)

type listInput struct {
	linklist.Filter
	IDs    []uint64 `query:"ids" maxItems:"200" doc:"Only the links with these ids, in this order, without counts and whatever the limit. Other filters apply too."`
	Sort   string   `query:"sort" enum:"created_at,clicks" default:"created_at" doc:"Newest first, or most clicks first."`
	Cursor string   `query:"cursor" maxLength:"200" doc:"The next value of the page before."`
	Limit  int      `query:"limit" minimum:"1" maximum:"1000" default:"50"`
}

// LinkFields lets a link be embedded where huma sees it.
type LinkFields = linkBody

type listedLinkBody struct {
	LinkFields
	Clicks *uint64 `json:"clicks,omitzero" doc:"Redirects of people, over all time."`
	Bots   *uint64 `json:"bots,omitzero" doc:"Automated requests, over all time."`
}

type linkListBody struct {
	Items []listedLinkBody `json:"items"`
	Next  *string          `json:"next" doc:"The cursor of the next page. Null after the last."`
	AsOf  time.Time        `json:"as_of,omitzero" doc:"Every click before this instant is counted. Later ones may be."`

	size int // of the links in Items, in bytes
}

func (a *api) listOperations() {
	register(a, account.Viewer, huma.Operation{
		OperationID: "list-links", Method: http.MethodGet, Path: "/urls", Tags: linkTag, Summary: "List and search links",
		Description: "While ClickHouse is down the links come without their counts, and cannot be sorted by clicks.",
	}, a.listLinks)
	register(a, account.Viewer, huma.Operation{
		OperationID: "list-tags", Method: http.MethodGet, Path: "/tags", Tags: linkTag, Summary: "List tags",
		Description: "The first 1,000 by name, of all that the workspace has used.",
	}, func(c *call, in *struct {
		Text string `query:"q" doc:"Only tags that contain this."`
	},
	) (*reply[page[linklist.Tag]], error) {
		tags, err := a.LinkList.Tags(c, c.who.Workspace, in.Text)
		return replyPage(tags, ""), err
	})
}

func (a *api) listLinks(c *call, in *listInput) (*reply[linkListBody], error) {
	body := linkListBody{Items: []listedLinkBody{}}
	list := a.listNewest
	switch {
	case len(in.IDs) > 0:
		list = a.listByID
	case in.Sort == "clicks":
		list = a.listByClicks
	}
	next, err := list(c, in, &body)
	if next != "" {
		body.Next = &next
	}
	return &reply[linkListBody]{body}, err
}

// add appends a link, with its counts unless the tally is nil.
func (b *linkListBody) add(a *api, l *link.Link, tally *stats.Tally) {
	item := listedLinkBody{LinkFields: a.linkBody(l)}
	if tally != nil {
		item.Clicks, item.Bots = &tally.Clicks, &tally.Bots
	}
	b.Items, b.size = append(b.Items, item), b.size+l.Size()
}

func (b *linkListBody) full(limit int) bool {
	return len(b.Items) == limit || b.size >= linklist.MaxPageBytes
}

func (a *api) tally(ctx context.Context, workspace uint64, links []*link.Link) (stats.Tallies, error) {
	ids := make([]uint64, len(links))
	for i, l := range links {
		ids[i] = l.ID
	}
	return a.Stats.Tallies(ctx, workspace, ids, 0, time.UTC)
}

func (a *api) listNewest(c *call, in *listInput, body *linkListBody) (next string, err error) {
	found, next, err := a.LinkList.Page(c, c.who.Workspace, in.Filter, in.Cursor, in.Limit)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(c, countsPatience)
	defer cancel()
	tallies, err := a.tally(ctx, c.who.Workspace, found)
	if err != nil {
		a.Log.Debug("links are listed without their counts", "error", err)
		for _, l := range found {
			body.add(a, l, nil)
		}
		return next, nil
	}
	body.AsOf = tallies.AsOf
	for i, l := range found {
		body.add(a, l, &tallies.Items[i])
	}
	return next, nil
}

// listByID finds links whatever their codes have become. Its cursor is the number of ids that have been dealt with.
func (a *api) listByID(c *call, in *listInput, body *linkListBody) (next string, err error) {
	if slices.Max(in.IDs) > math.MaxInt64 {
		return "", fault.Field(fault.Invalid, "ids", "has a number that is not a link's id")
	}
	done, err := strconv.Atoi(cmp.Or(in.Cursor, "0"))
	if err != nil || done < 0 || done > len(in.IDs) {
		return "", linklist.ErrCursor
	}
	found, cut, err := a.LinkList.PageByID(c, c.who.Workspace, in.IDs[done:], &in.Filter)
	for _, l := range found {
		body.add(a, l, nil)
	}
	if cut {
		next = strconv.Itoa(done + slices.Index(in.IDs[done:], found[len(found)-1].ID) + 1)
	}
	return next, err
}

// listByClicks takes the order from ClickHouse, in ever longer runs until the filter has let a page through.
func (a *api) listByClicks(c *call, in *listInput, body *linkListBody) (next string, err error) {
	if cursor, ok := strings.CutPrefix(in.Cursor, unclickedCursor); ok {
		return a.listUnclicked(c, in, cursor, body)
	}
	var after *stats.Tally
	if in.Cursor != "" {
		after = &stats.Tally{}
		if _, err := fmt.Sscanf(in.Cursor, "%d.%d", &after.Clicks, &after.ID); err != nil {
			return "", linklist.ErrCursor
		}
	}
	for run := 2 * in.Limit; ; run = min(20*run, 100_000) {
		ranked, err := a.Stats.Ranked(c, c.who.Workspace, after, run)
		if err != nil {
			return "", err
		}
		if body.AsOf.IsZero() {
			body.AsOf = ranked.AsOf
		}
		ids, tallies := make([]uint64, len(ranked.Items)), map[uint64]stats.Tally{}
		for i, tally := range ranked.Items {
			ids[i], tallies[tally.ID] = tally.ID, tally
		}
		found, cut, err := a.LinkList.PageByID(c, c.who.Workspace, ids, &in.Filter)
		if err != nil {
			return "", err
		}
		for _, l := range found {
			if body.full(in.Limit) {
				cut = true
				break
			}
			body.add(a, l, new(tallies[l.ID]))
		}
		if cut {
			last := body.Items[len(body.Items)-1]
			return fmt.Sprintf("%d.%d", *last.Clicks, last.ID), nil
		}
		if len(ids) < run {
			return a.listUnclicked(c, in, "", body)
		}
		after = &ranked.Items[run-1]
	}
}

// listUnclicked fills a page with links that have no clicks, newest first.
func (a *api) listUnclicked(c *call, in *listInput, cursor string, body *linkListBody) (next string, err error) {
	for run := in.Limit + 1; ; run = min(4*run, 5000) {
		found, more, err := a.LinkList.Page(c, c.who.Workspace, in.Filter, cursor, run)
		if err != nil {
			return "", err
		}
		tallies, err := a.tally(c, c.who.Workspace, found)
		if err != nil {
			return "", err
		}
		if body.AsOf.IsZero() {
			body.AsOf = tallies.AsOf
		}
		for i, l := range found {
			switch {
			case tallies.Items[i].Clicks > 0:
			case !body.full(in.Limit):
				body.add(a, l, &tallies.Items[i])
			case i == 0:
				return unclickedCursor + cursor, nil
			default:
				_, cursor, err = a.LinkList.Page(c, c.who.Workspace, in.Filter, cursor, i) // the cursor just before l
				return unclickedCursor + cursor, err
			}
		}
		if cursor = more; cursor == "" {
			return "", nil
		}
	}
}
