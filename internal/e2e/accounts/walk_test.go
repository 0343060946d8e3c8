package accounts_test

import (
	"bufio"
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/testenv"
)

// need is the least that a route may ask of its caller. The cases state it themselves, to check the API against.
type need string

const (
	nothing    need = "public"
	anyone     need = "authenticated"
	asViewer   need = "viewer"
	asEditor   need = "editor"
	asOwner    need = "owner"
	asPerson   need = "signed-in"
	asOperator need = "operator"
	asReader   need = "a share's token" // which the document counts as public, since it is neither a key nor a session
)

// routeCase is a request that works for the victim, and names the victim's things wherever the route lets it.
type routeCase struct {
	route   string // as the document spells it
	need    need
	path    string // the route's own by default
	body    any
	foreign int // the status that another workspace's owner gets
}

// leak matches the victim's text, and any count above zero: only the victim has clicks.
var leak = regexp.MustCompile(`(?i)` + mark + `|"(clicks|visitors|total|conversions)":\[?(0,)*[1-9]`)

func TestNoRouteLetsThroughWhomItShouldNot(t *testing.T) {
	c := rig.New(t, rig.Options{Env: []string{"HOPLOG_WEBHOOK_ALLOW=127.0.0.1"}})
	v := newVictim(t, c)
	cases := v.cases()
	checkCoverage(t, c, cases)

	outsider := c.Workspace(t)
	outsiders := map[string]rig.Caller{"key": outsider.Caller, "session": member(t, c, outsider.Caller, "owner").Caller}
	forger := stranger(t, c)
	forger.Headers = append(forger.Headers, "Cookie", strings.Split(v.viewer.Headers[len(v.viewer.Headers)-1], "=")[0]+"=forged")
	nobodies := map[string]rig.Caller{
		"no key": stranger(t, c), "a made-up key": c.Client("hop_" + strings.Repeat("a", 26)).For(t),
		"a revoked key": v.revoked, "a made-up cookie": forger,
	}
	tooWeak := map[need]map[string]rig.Caller{
		asEditor: {"a read key": v.keys[asViewer], "a viewer": v.viewer.Caller},
		asOwner:  {"a read key": v.keys[asViewer], "a viewer": v.viewer.Caller, "a write key": v.keys[asEditor]},
		asPerson: {"a read key": v.keys[asViewer], "an admin key": v.keys[asOwner], "a foreign key": outsider.Caller},
		asOperator: {
			"an admin key": v.keys[asOwner], "a foreign key": outsider.Caller, "an owner": outsiders["session"],
			"the operator's write key": v.operatorsWriter, "the operator's editor": v.operatorsEditor,
		},
	}
	_, outsiders["share"] = share(t, c, outsider.Caller, "Outsider")
	before := v.snapshot(t, c)
	for _, rc := range cases {
		expect := func(who string, caller rig.Caller, status int, headers ...string) {
			t.Helper()
			if got, body := rc.send(t, caller, headers...); got != status || leak.MatchString(body) {
				t.Errorf("%s %s with %s: want %d and nothing of the victim's, got %d %.500s", rc.route, rc.path, who, status, got, body)
			}
		}
		for who, caller := range tooWeak[rc.need] {
			expect(who, caller, http.StatusForbidden)
		}
		for who, caller := range nobodies {
			if rc.need == nothing {
				expect(who, caller, rc.foreign)
			} else {
				expect(who, caller, http.StatusUnauthorized)
			}
		}
		if rc.need != nothing && rc.need != asReader {
			expect("the victim's share", v.keys[asReader], http.StatusUnauthorized)
		}
		switch rc.need {
		case asReader:
			expect("a foreign key", outsiders["key"], http.StatusUnauthorized)
			expect("a foreign share", outsiders["share"], rc.foreign)
		case asViewer, asEditor, asOwner:
			expect("a foreign session that names the workspace", outsiders["session"], http.StatusForbidden, "Hoplog-Workspace", fmt.Sprint(v.ID))
			expect("the operator's key that names the workspace", v.keys[asOperator], http.StatusForbidden,
				"Hoplog-Workspace", fmt.Sprint(v.ID))
			fallthrough
		case anyone, nothing:
			expect("a foreign key", outsiders["key"], rc.foreign)
		case asPerson:
			if rc.foreign != 0 {
				expect("a foreign session", outsiders["session"], rc.foreign)
			}
		}
		if after := v.snapshot(t, c); after != before {
			t.Fatalf("%s changed the victim's data from\n%s\nto\n%s", rc.route, before, after)
		}
	}

	// A refusal proves something only if the very same request works for the weakest caller who may make it.
	for _, rc := range cases {
		if rc.need == nothing && rc.foreign >= 400 {
			continue // its token or password is wrong on purpose
		}
		if status, body := rc.send(t, v.keys[rc.need]); status/100 != 2 || strings.Contains(body, `"error":{"type":"about:blank"`) {
			t.Errorf("%s %s fails for %s: %d %.500s", rc.route, rc.path, rc.need, status, body)
		}
	}
}

func checkCoverage(t *testing.T, c *rig.Cluster, cases []routeCase) {
	t.Helper()
	var document struct {
		Paths map[string]map[string]struct {
			Role     need `json:"x-role"`
			Security []any
		}
	}
	stranger(t, c).Get(v1 + "/openapi.json").Want(200).Decode(&document)
	served := map[string]bool{}
	for path, operations := range document.Paths {
		for method, operation := range operations {
			route := strings.ToUpper(method) + " " + strings.TrimPrefix(path, v1)
			served[route] = true
			i := slices.IndexFunc(cases, func(rc routeCase) bool { return rc.route == route })
			if i < 0 {
				t.Errorf("%s has no case: add one to routes_test.go", route)
				continue
			}
			need := cases[i].need
			if need == asReader {
				need = nothing
			}
			if need != operation.Role || (need == nothing) != (len(operation.Security) == 0) {
				t.Errorf("%s is documented for %s with the security %v, want %s", route, operation.Role, operation.Security, need)
			}
		}
	}
	for _, rc := range cases {
		_, template, _ := strings.Cut(rc.route, " ")
		pattern := "^" + regexp.MustCompile(`\{\w+\}`).ReplaceAllString(template, `[^/?{]+`) + `(\?|$)`
		if !served[rc.route] || !regexp.MustCompile(pattern).MatchString(cmp.Or(rc.path, template)) {
			t.Errorf("the case of %s at %q is for no such route", rc.route, rc.path)
		}
	}
}

func (rc routeCase) send(t *testing.T, caller rig.Caller, headers ...string) (status int, body string) {
	t.Helper()
	method, template, _ := strings.Cut(rc.route, " ")
	path := v1 + cmp.Or(rc.path, template)
	if strings.HasSuffix(template, "/live") {
		return firstEvents(t, caller, path, headers)
	}
	answer := caller.Call(method, path, rc.body, headers...)
	return answer.Status, string(answer.Body)
}

// firstEvents reads a stream that never ends up to its first cursor, which follows the recent clicks.
func firstEvents(t *testing.T, caller rig.Caller, path string, headers []string) (status int, body string) {
	t.Helper()
	res := openStream(t, caller, path, headers)
	defer res.Body.Close()
	for lines := bufio.NewScanner(res.Body); lines.Scan() && !strings.HasPrefix(lines.Text(), "id: "); {
		body += lines.Text()
	}
	return res.StatusCode, body
}

// snapshot returns the victim's rows of every table that has a workspace, without what mere use changes, and its
// statistics.
func (v victim) snapshot(t *testing.T, c *rig.Cluster) string {
	t.Helper()
	rows, _ := c.Pool.Query(t.Context(), `
		SELECT format('SELECT to_jsonb(r) FROM %I r WHERE workspace_id = $1', table_name) FROM information_schema.columns
		WHERE table_schema = 'public' AND column_name = 'workspace_id'`)
	queries, err := pgx.CollectRows(rows, pgx.RowTo[string])
	testenv.Must(t, err)
	var data string
	testenv.Must(t, c.Pool.QueryRow(t.Context(), `
		SELECT string_agg((r - '{last_used_at,busy_until}'::text[])::text, E'\n' ORDER BY r - '{last_used_at,busy_until}'::text[]) FROM (
			SELECT to_jsonb(w) AS r FROM workspaces w WHERE id = $1
			UNION ALL SELECT jsonb_build_array(d.id, d.status, d.attempts) FROM webhook_deliveries d
				JOIN webhooks w ON w.id = d.webhook_id WHERE w.workspace_id = $1
			UNION ALL `+strings.Join(queries, " UNION ALL ")+`) everything`, v.ID).Scan(&data))
	return fmt.Sprint(data, "\nclicks: ", v.Get(v1 + "/urls/" + v.code + "/stats").Want(200).JSON()["clicks"])
}
