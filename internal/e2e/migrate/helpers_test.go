package migrate

import (
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"testing"

	"hoplog/internal/command/imports"
	"hoplog/internal/e2e/rig"
	"hoplog/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func importFile(w rig.Workspace, content any, query string) (report imports.Report) {
	w.Post("/api/v1/imports?"+query, content, "Content-Type", "application/x-www-form-urlencoded").Want(http.StatusOK).Decode(&report)
	return report
}

func wantTally(t *testing.T, report imports.Report, created, existing, rejected int64) {
	t.Helper()
	want := imports.Tally{Rows: created + existing + rejected, Created: created, Existing: existing, Rejected: rejected}
	if report.Tally != want {
		t.Fatalf("got %+v, want %+v; rejected: %.500s", report.Tally, want, fmt.Sprint(report.Rejections))
	}
}

func wantEqual(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.2000s", part, text)
		}
	}
}

// ownDomain gives the workspace a domain, on which a test has all codes to itself.
func ownDomain(w rig.Workspace) string {
	host := fmt.Sprintf("w%d.test", w.ID)
	w.AddDomain(rig.JSON{"domain": host})
	return host
}

func getLink(w rig.Workspace, domain, code string) rig.JSON {
	return w.Get("/api/v1/urls/" + url.PathEscape(code) + "?domain=" + domain).Want(http.StatusOK).JSON()
}

// allLinks returns a workspace's links by their first code.
func allLinks(w rig.Workspace) map[string]rig.JSON {
	links := map[string]rig.JSON{}
	for cursor := ""; ; {
		var page struct {
			Items []rig.JSON
			Next  string
		}
		w.Get("/api/v1/urls?archived=any&limit=1000&cursor=" + cursor).Want(http.StatusOK).Decode(&page)
		for _, l := range page.Items {
			links[fmt.Sprint(l["code"])] = l
		}
		if cursor = page.Next; cursor == "" {
			return links
		}
	}
}

// withScope returns the workspace as a key of that scope sees it.
func withScope(t *testing.T, c *rig.Cluster, w rig.Workspace, scope string) rig.Workspace {
	key := w.Post("/api/v1/keys", rig.JSON{"name": scope, "scope": scope}).Want(http.StatusCreated).JSON()["key"]
	w.Caller = c.Client(fmt.Sprint(key)).For(t)
	return w
}

// numbered returns a list of n rows, of which every tenth has no code.
func numbered(n int) string {
	var list strings.Builder
	list.WriteString("url,code\n")
	for i := range n {
		if fmt.Fprintf(&list, "https://example.net/%d,", i); i%10 != 0 {
			fmt.Fprintf(&list, "n%d", i)
		}
		list.WriteString("\n")
	}
	return list.String()
}
