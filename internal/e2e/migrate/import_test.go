package migrate

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"hoplog/internal/command/imports"
	"hoplog/internal/e2e/rig"
	"hoplog/internal/testenv"
)

func TestEachProductsExportIsImportedAndRedirects(t *testing.T) {
	type wanted struct {
		codes, url, title, tags, created string
		clicks                           float64
		state                            string // the flag that is set, if any
	}
	for name, links := range map[string][]wanted{
		"bitly.csv": {
			{"open-day 7hRw2Pq", "https://example.net/visit?utm_medium=poster", "Open day", "", "2022-09-14T07:45:10Z", 3391, ""},
			{"2Zm8uVc", "https://example.net/time%20table.pdf", "Timetable, winter", "", "2023-01-30T23:59:01Z", 40, ""},
		},
		"dub.csv": {
			{"beta", "https://example.net/beta#signup", "", "news q2", "2025-06-03T10:20:00Z", 77, ""},
			{"blog/2024", "https://example.net/blog", "", "+vip", "2024-12-24T18:00:00Z", 5, "archived"},
		},
		"shlink.csv": {
			{"Qr77a", "https://example.net/faq?x=1&y=2", "Questions, answered", "faq shop", "2023-11-03T00:30:00Z", 18, ""},
			{"help", "https://example.net/aide", "Aide à la clientèle", "", "2023-07-08T19:30:00Z", 0, ""},
		},
		"yourls.csv": {
			{"7", "https://example.net/seventh", "Seventh", "", "2016-10-11T12:13:14Z", 802, ""},
			{"kX9", "https://example.net/lower", "Lower", "", "2020-02-29T00:00:01Z", 1, ""},
			{"Kx9", "https://example.net/upper", "Upper", "", "2020-02-29T00:00:02Z", 2, ""},
		},
		"kutt.json": {
			{"jobs", "https://example.net/jobs", "We are hiring", "", "2023-02-03T04:05:06Z", 250, ""},
			{"board", "https://example.net/minutes", "", "", "2023-03-04T05:06:07Z", 9, "disabled"},
		},
		"rebrandly.csv": {{"brochure.v2", "https://example.net/brochure", "Brochure", "", "2021-08-15T06:00:00Z", 12045, ""}},
		"shortio.tsv":   {{"menú", "https://example.net/carte", "Carta", "food", "2022-04-20T11:00:00Z", 63, ""}},
		"sheet.csv":     {{"fest", "https://example.net/fest", "Grüße vom Fest", "plakat post", "2024-06-28T00:00:00Z", 0, ""}},
	} {
		t.Run(name, func(t *testing.T) {
			w := rig.Up(t).Workspace(t)
			domain := ownDomain(w)
			content, err := os.ReadFile("testdata/" + name)
			testenv.Must(t, err)
			wantTally(t, importFile(w, content, "domain="+domain), int64(len(links)), 0, 0)
			for _, want := range links {
				for code := range strings.FieldsSeq(want.codes) {
					l := getLink(w, domain, code)
					words := func(field string) string { return strings.Trim(fmt.Sprint(l[field]), "[]") }
					got := wanted{words("codes"), words("url"), words("title"), words("tags"), words("created_at"), l["imported_clicks"].(float64), ""}
					for _, flag := range []string{"archived", "disabled"} {
						if l[flag] == true {
							got.state += flag
						}
					}
					wantEqual(t, code, got, want)
					if visit := w.Visit((&url.URL{Path: code}).EscapedPath(), "Host", domain); want.state == "disabled" {
						visit.Want(http.StatusGone)
					} else {
						visit.WantRedirect(want.url)
					}
				}
			}
			before := allLinks(w)
			wantTally(t, importFile(w, content, "domain="+domain), 0, int64(len(links)), 0)
			for code, l := range allLinks(w) {
				wantEqual(t, "after a second import", l["etag"], before[code]["etag"])
			}
		})
	}
}

func TestAWorkbookIsImportedInItsTimeZone(t *testing.T) {
	w := rig.Up(t).Workspace(t)
	domain := ownDomain(w)
	book := excelize.NewFile()
	testenv.Must(t, book.SetSheetRow("Sheet1", "A2", &[]any{"Link", "Slug", "Created", "Clicks", "Archived"}))
	testenv.Must(t, book.SetSheetRow("Sheet1", "A3", &[]any{"example.net/x", 2024, time.Date(2024, 7, 1, 9, 30, 0, 0, time.UTC), 1500, true}))
	testenv.Must(t, book.SetSheetRow("Sheet1", "A5", &[]any{"see above"}))
	content, err := book.WriteToBuffer()
	testenv.Must(t, err)
	report := importFile(w, content, "tz=Europe/Berlin&domain="+domain)
	wantTally(t, report, 1, 0, 1)
	wantEqual(t, "rejection", []any{report.Rejections[0].Line, report.Rejections[0].Place}, []any{5, `sheet "Sheet1"`})
	l := getLink(w, domain, "2024")
	wantEqual(t, "link", []any{l["created_at"], l["imported_clicks"], l["archived"]}, []any{"2024-07-01T07:30:00Z", 1500.0, true})
}

func TestOldClicksAreShownApartAndCountAgainstACap(t *testing.T) {
	w := rig.Up(t).Workspace(t)
	wantTally(t, importFile(w, "shortCode,longUrl,visits,maxVisits\nnearly-spent,https://example.net/,9,10\n", ""), 1, 0, 0)
	w.Visit("nearly-spent").WantRedirect("https://example.net/")
	w.Visit("nearly-spent").Want(http.StatusGone)
	w.AwaitClicks("nearly-spent", 1)
	wantEqual(t, "imported_clicks", w.Get("/api/v1/urls/nearly-spent/stats").JSON()["imported_clicks"], 9.0)
}

func TestARowGoesToItsOwnDomainOnlyIfTheWorkspaceHasIt(t *testing.T) {
	c := rig.Up(t)
	w, other := c.Workspace(t), c.Workspace(t)
	own, others := ownDomain(w), ownDomain(other)
	w.AddDomain(rig.JSON{"domain": "chosen." + own})
	list := fmt.Sprintf("short url,url\n%s/a,example.net/a\nhttps://%s/b,example.net/b\n", strings.ToUpper(own), others)

	w.Post("/api/v1/imports?domain="+others, list).Want(http.StatusUnprocessableEntity)
	report := importFile(w, list, "domain=chosen."+own)
	w.Visit("a", "Host", own).WantRedirect("https://example.net/a")
	w.Visit("b", "Host", "chosen."+own).WantRedirect("https://example.net/b")
	w.Visit("b", "Host", others).Want(http.StatusNotFound)
	wantText(t, fmt.Sprint(report.Notes), "does not have the domain "+others+" 1 3")
}

func TestBadRowsAreReportedAndChangeNothing(t *testing.T) {
	c := rig.Up(t)
	w, other := c.Workspace(t), c.Workspace(t)
	w.Create(rig.JSON{"url": "https://example.net/mine", "code": "Held"})
	other.Create(rig.JSON{"url": "https://example.net/same", "code": "theirs"})
	report := importFile(w, `url,code,created,clicks
https://example.net/1,first-good,,
javascript:alert(1),r3,,
,r4,,
https://example.net/5,held,,
https://example.net/same,theirs,,
https://example.net/7,api,,
https://example.net/8,r8,03/04/2024,
https://example.net/9,r9,,many
https://example.net/10,first-good,,

https://example.net/12,last-good,,
`, "")
	wantTally(t, report, 2, 0, 8)
	var got []string
	for _, r := range report.Rejections {
		got = append(got, fmt.Sprint(r.Line, " ", r.Field))
	}
	wantEqual(t, "rejections", got, []string{"3 url", "4 url", "5 code", "6 code", "7 code", "8 created_at", "9 clicks", "10 code"})
	wantText(t, report.Rejections[5].Message, "03/04/2024", "date_order")
	w.Visit("held").WantRedirect("https://example.net/mine")
	w.Visit("first-good").WantRedirect("https://example.net/1")
	w.Visit("last-good").WantRedirect("https://example.net/12")

	importFile(w, "url,code,created\nhttps://example.net/8,r8,03/04/2024\n", "date_order=dmy")
	wantEqual(t, "created_at", getLink(w, "", "r8")["created_at"], "2024-04-03T00:00:00Z")
}

func TestEveryRejectedRowIsListed(t *testing.T) {
	const rows = 12_000
	report := importFile(rig.Up(t).Workspace(t), "url,clicks\n"+strings.Repeat("example.net,x\n", rows), "")
	wantEqual(t, "count and last line", []int{len(report.Rejections), report.Rejections[len(report.Rejections)-1].Line}, []int{rows, rows + 1})
}

func TestRowsWithoutACodeAreNotImportedTwice(t *testing.T) {
	w := rig.Up(t).Workspace(t)
	const list = "url,title\nexample.net/fair,Flyer\nexample.net/fair,Poster\nexample.net/fair,Flyer\n"
	wantTally(t, importFile(w, list, ""), 2, 1, 0)
	for code := range allLinks(w) {
		w.Patch("/api/v1/urls/"+code, rig.JSON{"url": "https://example.net/moved"}).Want(http.StatusOK)
	}
	wantTally(t, importFile(w, list, ""), 0, 3, 0)
}

func TestADryRunReportsWhatTheRealRunDoes(t *testing.T) {
	w := rig.Up(t).Workspace(t)
	domain := ownDomain(w)
	w.Create(rig.JSON{"url": "https://example.net/5", "code": "N5", "domain": domain})
	w.Create(rig.JSON{"url": "https://example.net/other", "code": "n6", "domain": domain})
	// The rows at the end meet earlier ones of their own batch and of the first.
	list := numbered(1500) + `example.net/1,n1
https://example.net/elsewhere,n2
https://example.net/case,N3
https://example.net/10,
https://example.net/1499,n1499
https://example.net/elsewhere,n1498
https://example.net/2,n2
not a url,n4
`
	dry := importFile(w, list, "dry_run=true&domain="+domain)
	wantEqual(t, "links after the dry run", len(allLinks(w)), 2)
	done := importFile(w, list, "domain="+domain)
	wantTally(t, done, 1499, 5, 4)
	done.DryRun = true
	wantEqual(t, "the dry run's report", dry, done)
}

func TestProgressComesBeforeTheReport(t *testing.T) {
	w := rig.Up(t).Workspace(t)
	answer := w.Post("/api/v1/imports?dry_run=true&domain="+ownDomain(w), numbered(1200), "Accept", "application/x-ndjson").Want(http.StatusOK)
	lines := strings.Split(strings.TrimSpace(string(answer.Body)), "\n")
	var event struct {
		Progress imports.Progress
		Report   imports.Report
	}
	testenv.Must(t, json.Unmarshal([]byte(lines[0]), &event))
	testenv.Must(t, json.Unmarshal([]byte(lines[len(lines)-1]), &event))
	wantEqual(t, "rows at the first progress", event.Progress.Rows, int64(1000))
	wantTally(t, event.Report, 1200, 0, 0)
}

func TestAFileThatCannotBeUsedIsRefusedWithItsCause(t *testing.T) {
	c := rig.Up(t)
	w := c.Workspace(t)
	for _, refusal := range []struct{ query, body, cause string }{
		{"", "", "empty"},
		{"", "name,age\nAda,36\n", "no column of destinations"},
		{"", `{"data": 3}`, "no list of links"},
		{"", "--b\r\nContent-Disposition: form-data; name=f\r\n\r\nurl\nexample.net\r\n--b--", "--data-binary"},
		{"tz=Mars/Olympus", "url\nexample.net\n", "tz"},
		{"encoding=klingon", "url\nexample.net\n", "encoding"},
	} {
		for range 2 { // more refusals in all than imports may run at once
			wantText(t, string(w.Post("/api/v1/imports?"+refusal.query, refusal.body).Want(http.StatusUnprocessableEntity).Body), refusal.cause)
		}
	}
	wantText(t, sendPart(t, c, w, "Content-Length: 2000000000", strings.Repeat("x", 64<<10)), "413")
	wantEqual(t, "links", len(allLinks(w)), 0)
}

func TestAnUploadThatBreaksOffImportsNothing(t *testing.T) {
	c := rig.Up(t)
	w := c.Workspace(t)
	part := strings.Repeat("https://example.net/whole\n", 2000) + "https://example.net/ha"
	wantText(t, sendPart(t, c, w, "Content-Length: 100000", part), "broke off")
	wantText(t, sendPart(t, c, w, "Transfer-Encoding: chunked", fmt.Sprintf("%x\r\n%s\r\n", len(part), part)), "broke off")
	wantEqual(t, "links", len(allLinks(w)), 0)
	wantTally(t, importFile(w, io.MultiReader(strings.NewReader(part)), ""), 2, 1999, 0) // complete, in chunks
}

// sendPart sends the start of an upload, hangs up its own side, and returns the answer.
func sendPart(t *testing.T, c *rig.Cluster, w rig.Workspace, framing, part string) string {
	t.Helper()
	conn, err := net.Dial("tcp", c.API.Addr)
	testenv.Must(t, err)
	defer conn.Close()
	testenv.Must(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	_, err = fmt.Fprintf(conn, "POST /api/v1/imports HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\n%s\r\n\r\n%s", c.API.Addr, w.Key, framing, part)
	testenv.Must(t, err)
	testenv.Must(t, conn.(*net.TCPConn).CloseWrite())
	answer, _ := io.ReadAll(conn)
	return string(answer)
}
