//go:build linux

package limits

import (
	"io/fs"
	"strings"
	"testing"
	"time"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/testenv"
	"hoplog/schemas"
)

func TestAnImportTakesTheYear9999ForNever(t *testing.T) {
	w := capped(t).Workspace(t)
	const never = "9999-12-31 23:59:59"
	file := "url,title,created_at,starts_at,expires_at\na.test,created," + never + ",,\nb.test,starts,," + never +
		",\nc.test,expires,,," + never
	report := w.Post(v1+"/imports?tz=America/Los_Angeles", file).Want(200).JSON()
	if report["created"] != 3.0 || len(report["notes"].([]any)) != 2 {
		t.Fatalf("the report is %v", report)
	}
	wanted := map[any]int{"created": 302, "starts": 410, "expires": 302}
	for _, link := range pages(t, w, "/urls?") {
		created, err := time.Parse(time.RFC3339, link["created_at"].(string))
		if err != nil || created.Year() > time.Now().Year() || link["expires_at"] != nil {
			t.Errorf("imported %v", link)
		}
		w.Visit(link["code"].(string)).Want(wanted[link["title"]])
	}
}

func TestCreationTimesThatAnEarlierReleaseStoredAreBroughtIntoRange(t *testing.T) {
	c := capped(t)
	w := c.Workspace(t)
	codes := createLinks(w, 3, rig.JSON{"url": "example.com"})
	migration, err := fs.ReadFile(schemas.Postgres, "postgres/015_creation_times.sql")
	testenv.Must(t, err)
	_, err = c.Pool.Exec(t.Context(), `
		ALTER TABLE links DROP CONSTRAINT links_created_at_encodable;
		UPDATE links SET created_at = '10000-01-01 07:59:59+00' WHERE codes[1] IN ('`+codes[0]+`', '`+codes[1]+`');
		UPDATE links SET created_at = '0002-12-31 10:00:00+00 BC' WHERE codes[1] = '`+codes[2]+`';`+string(migration))
	testenv.Must(t, err)
	if listed := pages(t, w, "/urls?limit=1"); len(listed) != 3 {
		t.Errorf("listed %v", listed)
	}
	if export := w.Get(v1 + "/exports?format=ndjson").Want(200); strings.Count(string(export.Body), "\n") != 3 {
		t.Errorf("exported %s", export)
	}
}

func TestABlankPathParameterIsNamed(t *testing.T) {
	w := capped(t).Workspace(t)
	for route, want := range map[string]string{
		"PUT /utm-templates/":    "name is required",
		"PUT /utm-templates/%20": "name is required",
		"DELETE /urls/":          "code is required",
		"GET /urls//history":     "code is required",
	} {
		method, path, _ := strings.Cut(route, " ")
		if got := w.Call(method, v1+path, rig.JSON{"source": "a"}).Want(422).JSON()["detail"]; got != want {
			t.Errorf("%s: got %q, want %q", route, got, want)
		}
	}
}
