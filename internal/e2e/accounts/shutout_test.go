package accounts_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/platform/clickhouse"
	"hoplog/internal/testenv"
)

func TestOnlyOperatorsCreateWorkspacesUnlessThatIsOpened(t *testing.T) {
	c := rig.Up(t)
	owner, operator := member(t, c, c.Workspace(t).Caller, "owner"), member(t, c, c.Admin.For(t), "owner")
	name := rig.JSON{"name": "Mine"}
	owner.Post(v1+"/workspaces", name).Want(403)
	if me := owner.Get(v1 + "/me").JSON(); me["operator"] != false || me["can_create_workspaces"] != false {
		t.Errorf("an owner is %v", me)
	}

	var now me
	operator.Post(v1+"/workspaces", name).Want(201).Decode(&now)
	if now.Workspace.Name != "Mine" || now.Workspace.Role != "owner" {
		t.Errorf("the operator is in %+v", now.Workspace)
	}
	operator.Post(v1+"/workspace:leave", nil).Want(409)
	operator.Get(v1 + "/operator/users").Want(200)
	_, key := newKey(t, c, operator.Caller, "admin")
	key.Get(v1 + "/operator/users").Want(403) // its workspace is not the operator's

	open := anotherAPI(t, c, "HOPLOG_OPEN_WORKSPACES=true", "HOPLOG_BASE_URL="+c.BaseURL)
	open.Headers = owner.Headers
	open.For(t).Post(v1+"/workspaces", name).Want(201)
}

// access is all that one owner has, and has given to others. Its key is used on a second API process.
type access struct {
	owner       person
	key, reader rig.Caller
	invitation  rig.JSON
	webhook     string
	streams     []*http.Response
}

func newAccess(t *testing.T, c *rig.Cluster, w rig.Workspace, other rig.Client) access {
	t.Helper()
	a := access{owner: member(t, c, w.Caller, "owner")}
	_, key := newKey(t, c, a.owner.Caller, "admin")
	other.Key = key.Key
	a.key = other.For(t)
	_, a.reader = share(t, c, a.owner.Caller, "Report")
	_, token := invite(a.owner.Caller, rig.JSON{"role": "owner"})
	a.invitation = rig.JSON{"token": token}
	receiver := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(receiver.Close)
	hook := a.key.Post(v1+"/webhooks", rig.JSON{"url": receiver.URL, "events": []string{"conversions.recorded"}})
	a.webhook = fmt.Sprint(v1, "/webhooks/", hook.Want(201).JSON()["id"])
	for _, caller := range []rig.Caller{a.owner.Caller, a.key} {
		a.streams = append(a.streams, openStream(t, caller, v1+"/stats/live", nil)) //nolint:bodyclose // t does
	}
	return a
}

// want checks the statuses that the session, the key, the share and the invitation get.
func (a access) want(t *testing.T, session, key, share, invitation int) {
	t.Helper()
	a.owner.Get(v1 + "/urls").Want(session)
	a.key.Get(v1 + "/urls").Want(key)
	a.reader.Get(v1 + "/shared").Want(share)
	a.reader.Post(v1+"/join:preview", a.invitation).Want(invitation)
}

// wantStreamsEnded reads the live streams to their end, which must come before any click.
func (a access) wantStreamsEnded(t *testing.T) {
	t.Helper()
	for _, stream := range a.streams {
		events, err := io.ReadAll(stream.Body)
		if stream.StatusCode != http.StatusOK || err != nil || strings.Contains(string(events), "short_url") {
			t.Errorf("a stream with status %d gave %q, %v", stream.StatusCode, events, err)
		}
	}
}

// openStream sends a GET request and leaves its answer to be read, for a minute at most.
func openStream(t *testing.T, caller rig.Caller, path string, headers []string) *http.Response {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, caller.URL+path, nil)
	testenv.Must(t, err)
	if caller.Key != "" {
		req.Header.Set("Authorization", "Bearer "+caller.Key)
	}
	for header := range slices.Chunk(slices.Concat(caller.Headers, headers), 2) {
		req.Header.Set(header[0], header[1])
	}
	res, err := new(http.Transport).RoundTrip(req)
	testenv.Must(t, err)
	t.Cleanup(func() { _ = res.Body.Close() })
	return res
}

func TestTheOperatorEndsAccessOnEveryProcess(t *testing.T) {
	c := rig.Up(t)
	other := *anotherAPI(t, c, "HOPLOG_WEBHOOK_ALLOW=127.0.0.1")

	t.Run("of a user", func(t *testing.T) {
		t.Parallel()
		operator, w := c.Admin.For(t), c.Workspace(t)
		a, code := newAccess(t, c, w, other), w.Shorten("https://example.com/")
		user, login := v1+"/operator/users/"+a.owner.User.ID, rig.JSON{"email": a.owner.User.Email, "password": password}
		if field := operator.Post(user+"/disable", nil).Want(409).JSON()["field"]; field != "leave_ownerless" {
			t.Errorf("disabling the only owner is refused for %v", field)
		}
		operator.Delete(user).Want(409)
		a.want(t, 200, 200, 200, 200)

		operator.Post(user+"/disable?leave_ownerless=true", nil).Want(204)
		a.want(t, 401, 401, 401, 404)
		w.Visit(code).Want(302)
		a.wantStreamsEnded(t)
		if state := w.Get(a.webhook).Want(200).JSON()["state"]; state != "paused" {
			t.Errorf("the user's webhook is %v", state)
		}
		stranger(t, c).Post(v1+"/session", login).Want(403)
		_, token := invite(c.Workspace(t).Caller, rig.JSON{"role": "owner"})
		stranger(t, c).Post(v1+"/join", rig.JSON{"token": token, "email": login["email"], "password": password}).Want(403)

		operator.Post(user+"/enable", nil).Want(204)
		a.want(t, 401, 401, 401, 404)
		again := signIn(t, c, a.owner)
		_, key := newKey(t, c, again.Caller, "read")
		key.Get(v1 + "/urls").Want(200)

		member(t, c, w.Caller, "owner")
		operator.Delete(user).Want(204)
		again.Get(v1 + "/me").Want(401)
		key.Get(v1 + "/urls").Want(401)
		stranger(t, c).Post(v1+"/session", login).Want(401)
		operator.Delete(user).Want(404)
	})

	t.Run("to a workspace", func(t *testing.T) {
		t.Parallel()
		operator, w := c.Admin.For(t), c.Workspace(t)
		code := w.Create(rig.JSON{"url": "https://example.com/", "tags": []string{"sale"}, "track_conversions": true})
		target, err := url.Parse(w.Visit(code).Want(302).Location())
		testenv.Must(t, err)
		w.AwaitClicks(code, 1)
		a, workspace := newAccess(t, c, w, other), fmt.Sprint(v1, "/operator/workspaces/", w.ID)

		operator.Post(workspace+"/disable", nil).Want(204)
		a.want(t, 403, 401, 401, 404)
		w.Visit(code).Want(410)
		a.wantStreamsEnded(t)

		operator.Post(workspace+"/enable", nil).Want(204)
		a.want(t, 200, 200, 200, 200)
		w.Visit(code).Want(302)

		w.Patch(a.webhook, rig.JSON{"enabled": false}).Want(200)
		w.Post(v1+"/conversions", rig.JSON{"click_id": target.Query().Get("hoplog_id"), "event": "sale"}).Want(201)
		operator.Delete(workspace).Want(204)
		a.want(t, 403, 401, 401, 404)
		w.Visit(code).Want(404)
		c.Workspace(t).Put(v1+"/urls/"+code, rig.JSON{"url": "https://example.com/"}).Want(409)
		operator.Delete(workspace).Want(404)
		wantNothingLeft(t, c, w.ID)
	})
}

// wantNothingLeft waits until only a workspace's codes and the record of its erasure remain.
func wantNothingLeft(t *testing.T, c *rig.Cluster, workspace uint64) {
	t.Helper()
	rows, _ := c.Pool.Query(t.Context(), `
		SELECT format('SELECT %L FROM %I WHERE workspace_id = $1', table_name, table_name) FROM information_schema.columns
		WHERE table_schema = 'public' AND column_name = 'workspace_id' AND table_name NOT IN ('codes', 'erasures')`)
	queries, err := pgx.CollectRows(rows, pgx.RowTo[string])
	testenv.Must(t, err)
	db, err := clickhouse.Open(c.ClickHouseURL)
	testenv.Must(t, err)
	defer db.Close()
	testenv.Eventually(t, func() error {
		rows, _ := c.Pool.Query(t.Context(), strings.Join(queries, " UNION "), workspace)
		tables, err := pgx.CollectRows(rows, pgx.RowTo[string])
		testenv.Must(t, err)
		var left uint64
		testenv.Must(t, db.QueryRow(t.Context(),
			`SELECT count() FROM merge(currentDatabase(), '^(clicks|conversions|links)$') WHERE workspace = ?`, workspace).
			Scan(&left))
		if len(tables) > 0 || left > 0 {
			return fmt.Errorf("rows are left in %v, and %d in ClickHouse", tables, left)
		}
		return nil
	})
}

func TestTheOperatorsListsPageAndSearch(t *testing.T) {
	c := rig.Up(t)
	operator, word := c.Admin.For(t), testenv.Name()
	for i := range 3 {
		_, _, err := c.NewWorkspace(t.Context(), fmt.Sprint(word, " 100% ", i))
		testenv.Must(t, err)
	}
	var names []string
	query := url.Values{"limit": {"2"}, "q": {strings.ToUpper(word) + " 100%"}}
	for range 2 {
		var page struct {
			Items []struct{ Name string }
			Next  string
		}
		operator.Get(v1 + "/operator/workspaces?" + query.Encode()).Want(200).Decode(&page)
		for _, item := range page.Items {
			names = append(names, item.Name[len(item.Name)-1:])
		}
		query.Set("cursor", page.Next)
	}
	if !slices.Equal(names, []string{"2", "1", "0"}) || query.Get("cursor") != "" {
		t.Errorf("the pages hold %v, and end with the cursor %q", names, query.Get("cursor"))
	}
	wantField(t, operator.Get(v1+"/operator/users?q=a%00"), "q")
}
