package api

import (
	"bufio"
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gofiber/fiber/v2"

	"hoplog/internal/account"
	"hoplog/internal/fault"
	"hoplog/internal/platform/background"
	"hoplog/internal/platform/sheet"
	"hoplog/internal/query/stats"
)

const (
	ndjson      = "application/x-ndjson"
	eventStream = "text/event-stream"

	livePage = 500
	livePoll = 500 * time.Millisecond
	// liveIdle is the longest silence. Writing is how a stream learns that its client has gone.
	liveIdle = 10 * time.Second
)

// ClicksInput asks for an export of clicks.
type ClicksInput struct {
	Selection
	Format string `query:"format" enum:"csv,ndjson" default:"csv"`
}

func (a *api) exportClicks(c *call, scope stats.Scope, in *ClicksInput) (*huma.StreamResponse, error) {
	q, err := a.statsQuery(c, scope, &in.Selection)
	if err != nil {
		return nil, err
	}
	export, err := a.Stats.Export(c, q)
	if err != nil {
		return nil, err
	}
	c.http.Set("Hoplog-As-Of", export.AsOf.Format(time.RFC3339Nano))
	last := export.To.Add(-time.Millisecond)
	name := fmt.Sprintf("clicks-%s-to-%s.%s", export.From.Format(time.DateOnly), last.Format(time.DateOnly), in.Format)
	if err := a.attach(c, name); err != nil {
		export.Cancel()
		return nil, err
	}

	if in.Format == "ndjson" {
		return a.stream(ndjson, func(ctx context.Context, w *bufio.Writer) error {
			lines := json.NewEncoder(w)
			return export.Each(ctx, func(click *stats.Click) error { return lines.Encode(click) })
		}), nil
	}
	return a.stream("text/csv; charset=utf-8", func(ctx context.Context, w *bufio.Writer) error {
		table := csv.NewWriter(w)
		defer table.Flush()
		// Without the mark, Excel does not read UTF-8. A failure of either write shows again at the next.
		_, _ = w.WriteString("\ufeff")
		_ = table.Write(stats.Columns())
		return export.Each(ctx, func(click *stats.Click) error {
			cells := click.Cells()
			for i, cell := range cells {
				cells[i] = sheet.Guard(cell)
			}
			return table.Write(cells)
		})
	}), nil
}

// LiveInput asks for the live stream of clicks.
type LiveInput struct {
	Selection
	Recent int    `query:"recent" minimum:"0" maximum:"200" doc:"Start with this many of the latest clicks."`
	After  string `header:"Last-Event-ID" doc:"Go on after this event, missing no click. Browsers send it when they reconnect."`
}

// stillAllowed returns a check of the caller's key or session that outlives the call.
func (a *api) stillAllowed(c *call) func(context.Context) error {
	_, key, _ := strings.Cut(strings.Clone(c.http.Get(fiber.HeaderAuthorization)), " ")
	token, first := a.sessionToken(c), c.who
	return func(ctx context.Context) (err error) {
		var who account.Principal
		if first.Key != 0 {
			who, err = a.Accounts.Authenticate(ctx, strings.TrimSpace(key))
		} else {
			who, err = a.Accounts.Resume(ctx, token, first.Workspace)
		}
		if err == nil && who.Workspace != first.Workspace {
			return fault.New(fault.Forbidden, "you are no longer a member of this workspace")
		}
		return err
	}
}

// liveClicks asks allowed before every write, so that revoking access also ends a stream that is open.
func (a *api) liveClicks(c *call, scope stats.Scope, in *LiveInput, allowed func(context.Context) error) (*huma.StreamResponse, error) {
	q, err := a.statsQuery(c, scope, &in.Selection)
	if err != nil {
		return nil, err
	}
	if in.After != "" && !stats.IsCursor(in.After) {
		return nil, fault.Field(fault.Invalid, "Last-Event-ID", "is not the id of an event of this stream")
	}
	cursor, clicks := in.After, []stats.Click(nil)
	if cursor == "" {
		if cursor, err = a.Stats.ClicksCursor(c); err == nil && in.Recent > 0 {
			clicks, err = a.Stats.ClicksUpTo(c, q, cursor, in.Recent)
		}
		if err != nil {
			return nil, err
		}
	}
	done, err := a.Stats.Follow(c)
	if err != nil {
		return nil, err
	}
	c.http.Set("X-Accel-Buffering", "no")
	return a.stream(eventStream, func(ctx context.Context, w *bufio.Writer) error {
		defer done()
		for written := (time.Time{}); ; {
			if len(clicks) > 0 || time.Since(written) > liveIdle {
				if allowed(ctx) != nil {
					return nil
				}
				if err := writeEvents(w, clicks, cursor, !written.IsZero()); err != nil {
					return err
				}
				written = time.Now()
			}
			if len(clicks) < livePage && !background.Sleep(ctx, livePoll) {
				return nil
			}
			// Through an outage the stream waits, and then goes on from the same place.
			clicks, cursor, err = a.Stats.ClicksAfter(ctx, q, cursor, livePage)
			if err != nil && fault.KindOf(err) != fault.Unavailable {
				return err
			}
		}
	}), nil
}

// writeEvents sends clicks, and then the cursor after them. Clicks that come in the order of the cursor are each a
// place to resume from.
func writeEvents(w *bufio.Writer, clicks []stats.Click, cursor string, inOrder bool) error {
	for _, click := range clicks {
		data, err := json.Marshal(click)
		if err != nil {
			return err
		}
		if inOrder {
			fmt.Fprintf(w, "id: %s\n", click.ID)
		}
		fmt.Fprintf(w, "data: %s\n\n", data)
	}
	fmt.Fprintf(w, "id: %s\n\n", cursor)
	return w.Flush()
}
