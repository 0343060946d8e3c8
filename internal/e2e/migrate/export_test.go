package migrate

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/link"
	"hoplog/internal/testenv"
)

// second is another server, for exports to go to and for killing.
var second = rig.Shared(rig.Options{})

func export(w rig.Workspace, query string) []byte {
	return w.Get("/api/v1/exports?" + query).Want(http.StatusOK).Body
}

// portable returns a workspace's links without what belongs to one server.
func portable(w rig.Workspace) map[string]rig.JSON {
	links := allLinks(w)
	for _, l := range links {
		for _, field := range []string{"id", "version", "etag", "updated_at", "short_url", "bots"} {
			delete(l, field)
		}
		l["imported_clicks"], l["clicks"] = l["imported_clicks"].(float64)+l["clicks"].(float64), nil
		if strings.HasPrefix(fmt.Sprint(l["domain"]), "127.0.0.1") {
			l["domain"] = "main"
		}
	}
	return links
}

func TestNDJSONReproducesEveryLinkOnAnEmptyServer(t *testing.T) {
	from, to := rig.Up(t).Workspace(t), second(t).Workspace(t)
	const domain = "round.trip.test"
	from.AddDomain(rig.JSON{"domain": domain, "root_url": "https://example.net/home"})
	from.Create(rig.JSON{"url": "https://example.net/a%2fb?c+d#e", "title": `Say "hi", Zoë`, "tags": []string{"a, b", "=c"}})
	from.Create(rig.JSON{
		"url": "https://example.net/all", "code": "everything", "domain": domain, "archived": true, "redirect_status": 308,
		"starts_at": "2020-01-01T00:00:00Z", "expires_at": "2090-01-01T00:00:00Z", "fallback_url": "https://example.net/later",
		"forward_query": true, "track_conversions": true, "utm": rig.JSON{"source": "print"}, "preview": rig.JSON{"title": "Card"},
		"rules":    []rig.JSON{{"url": "https://example.net/de", "languages": []string{"de"}, "from": "09:00", "tz": "Europe/Berlin"}},
		"variants": []rig.JSON{{"url": "https://example.net/A", "weight": 1}, {"url": "https://example.net/B", "weight": 3}},
	})
	from.Create(rig.JSON{"url": "https://example.net/secret", "code": "locked", "password": "open sesame"})
	from.Create(rig.JSON{"url": "https://example.net/off", "disabled": true})
	from.Create(rig.JSON{"url": "https://example.net/renamed", "code": "old-name"})
	from.Patch("/api/v1/urls/old-name", rig.JSON{"code": "new-name"}).Want(http.StatusOK)
	from.Create(rig.JSON{"url": "https://example.net/once", "code": "once", "max_clicks": 1})
	from.Visit("once").WantRedirect("https://example.net/once")
	from.AwaitClicks("once", 1)
	importFile(from, "url,code,clicks\nexample.net/1,zZ1,5\nexample.net/2,Zz1,6\n", "")

	copied := export(from, "format=ndjson")
	dry := importFile(to, copied, "dry_run=true")
	wantEqual(t, "domains after the dry run", to.Get("/api/v1/domains").JSON()["items"], []any{})
	report := importFile(to, copied, "")
	wantTally(t, report, 7, 0, 1) // the link on the domain waits for the proof
	wantText(t, fmt.Sprint(report.Notes, report.Rejections), "is added as pending", "is not live yet")
	report.DryRun = true
	wantEqual(t, "the dry run's report", dry, report)
	var added struct{ Items []link.Domain }
	to.Get("/api/v1/domains").Decode(&added)
	to.Prove(added.Items[0])
	wantTally(t, importFile(to, copied, ""), 1, 7, 0)
	wantEqual(t, "the links", portable(to), portable(from))
	before := allLinks(to)
	wantTally(t, importFile(to, copied, ""), 0, 8, 0)
	wantEqual(t, "the links after a second import", allLinks(to), before)

	to.Visit("", "Host", domain).WantRedirect("https://example.net/home")
	to.Visit("OLD-NAME").WantRedirect("https://example.net/renamed")
	to.Visit("Zz1").WantRedirect("https://example.net/2")
	to.Visit("once").Want(http.StatusGone)
	visitor := second(t).API.Visitor().For(t)
	visitor.Post("/locked", "password=guess", "Content-Type", "application/x-www-form-urlencoded").Want(http.StatusForbidden)
	unlocked := visitor.Post("/locked", "password=open+sesame", "Content-Type", "application/x-www-form-urlencoded")
	wantEqual(t, "where the password leads", unlocked.Location(), "https://example.net/secret")
}

func TestTheOperatorsImportAddsItsDomainsAtOnce(t *testing.T) {
	w := rig.Workspace{Caller: second(t).Admin.For(t)}
	const file = `{"hoplog":1,"kind":"domain","domain":"operators.test"}
{"hoplog":1,"kind":"link","domain":"operators.test","codes":["a"],"url":"https://example.net/"}`
	wantTally(t, importFile(w, file, "dry_run=true"), 1, 0, 0)
	wantTally(t, importFile(w, file, ""), 1, 0, 0)
	second(t).API.Visitor().For(t).Get("/a", "Host", "operators.test").WantRedirect("https://example.net/")
}

func TestCSVRunsNoFormulaAndImportsAsItWas(t *testing.T) {
	from, to := rig.Up(t).Workspace(t), second(t).Workspace(t)
	from.Create(rig.JSON{"url": "https://example.net/", "title": `Say "hi", Zoë`, "tags": []string{"one", "two"}, "expires_at": "2090-01-01T00:00:00Z"})
	from.Create(rig.JSON{"url": "https://example.net/", "title": "=1+1;@SUM(A1)", "tags": []string{"-20%", "x|y, z"}, "archived": true})
	importFile(from, "url,code,custom link,title,clicks\nexample.net/a,-dash,b.test/plus,'+44,12\n", "")
	from.Visit("-dash").WantRedirect("https://example.net/a")
	from.Visit("-dash", "User-Agent", "WhatsApp/2.24").WantRedirect("https://example.net/a")

	var content []byte
	testenv.Eventually(t, func() error {
		if content = export(from, ""); !bytes.Contains(content, []byte(",1,1,12,")) {
			return fmt.Errorf("no row has one click, one bot and twelve imported clicks: %s", content)
		}
		return nil
	})
	rows, err := csv.NewReader(bytes.NewReader(content)).ReadAll()
	testenv.Must(t, err)
	wantEqual(t, "rows", len(rows), 4)
	for _, row := range rows {
		for cell := range strings.SplitSeq(strings.Join(row, ";"), ";") {
			if strings.IndexAny(cell, "=+-@") == 0 {
				t.Errorf("%q would run as a formula", cell)
			}
		}
	}
	wantTally(t, importFile(to, content, ""), 3, 0, 0)
	wantTally(t, importFile(to, content, ""), 0, 3, 0)
	wantEqual(t, "the links", portable(to), portable(from))
}

func TestOnlyAnOwnerExportsPasswordsOrRestoresDomains(t *testing.T) {
	c := rig.Up(t)
	w := c.Workspace(t)
	editor := withScope(t, c, w, "write")
	c.Workspace(t).Shorten("https://example.net/another-workspace")
	wantEqual(t, "an empty workspace's export", string(export(editor, "format=ndjson")), "")

	code := w.Create(rig.JSON{"url": "https://example.net/", "password": "open sesame"})
	editor.Get("/api/v1/exports?format=ndjson").Want(http.StatusForbidden)
	table := export(editor, "")
	if bytes.Contains(table, []byte("argon2")) {
		t.Errorf("the CSV has a hash: %s", table)
	}
	to := second(t).Workspace(t)
	importFile(to, table, "")
	to.Visit(code).Want(http.StatusGone)

	report := importFile(editor, `{"hoplog":1,"kind":"domain","domain":"not.an.owner.test"}`, "")
	wantText(t, fmt.Sprint(report.Notes), "only an owner")
	wantEqual(t, "domains", w.Get("/api/v1/domains").JSON()["items"], []any{})
}

func TestLinesThatAreNotOursAreRejectedOneByOne(t *testing.T) {
	report := importFile(rig.Up(t).Workspace(t), `{"hoplog":2,"kind":"link","url":"https://example.net/"}
{"hoplog":1,"kind":"link","url":"https://example.net/","password_hash":"plain"}
{"hoplog":1,"kind":"link","url":"https://example.net/","tags":"one"}
{"hoplog":1,"kind":"link","url":"https://example.net/","rules":[{"url":"javascript:1","os":["iOS"]}]}
{"hoplog":1,"kind":"link","url":"https://exam
{"url":"https://example.net/","kind":"link","hoplog":1}
`, "")
	wantTally(t, report, 1, 0, 5)
	for i, cause := range []string{"newer Hoplog", "password_hash", "tags", "rules[0].url", "damaged"} {
		wantText(t, report.Rejections[i].Message, cause)
	}
}

func TestAnImportThatWasKilledIsFinishedByRepeatingIt(t *testing.T) {
	const rows = 10_000
	c := second(t)
	c.API.Env = append(c.API.Env, "TMPDIR="+c.API.Dir) // for the file that the kill leaves behind
	testenv.Must(t, c.API.Restart(t.Context()))
	w := c.Workspace(t)
	path, list := "/api/v1/imports?domain="+ownDomain(w), numbered(rows)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, c.API.URL+path, strings.NewReader(list))
	testenv.Must(t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + w.Key}, "Accept": {"application/x-ndjson"}}
	response, err := http.DefaultTransport.RoundTrip(request)
	testenv.Must(t, err)
	defer response.Body.Close()
	testenv.Must(t, json.NewDecoder(response.Body).Decode(new(any))) // the first batch is in
	c.API.Kill()
	testenv.Must(t, c.API.Start(t.Context()))

	report := importFile(w, list, strings.TrimPrefix(path, "/api/v1/imports?"))
	if report.Existing < 1000 || report.Created+report.Existing != rows {
		t.Errorf("the second import reports %+v", report.Tally)
	}
	destinations := map[string]bool{}
	lines := strings.Split(strings.TrimSpace(string(export(w, "clicks=false"))), "\n")[1:]
	for _, line := range lines {
		destinations[strings.Split(line, ",")[1]] = true
	}
	wantEqual(t, "links and destinations", []int{len(lines), len(destinations)}, []int{rows, rows})
}
