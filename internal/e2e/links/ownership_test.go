package links_test

import (
	"fmt"
	"strings"
	"testing"

	"hoplog/internal/command/imports"
	"hoplog/internal/e2e/rig"
	"hoplog/internal/link"
	"hoplog/internal/testenv"
)

func importCode(w rig.Workspace, code, query string) (report imports.Report) {
	w.Post("/api/v1/imports?"+query, "code,url\n"+code+",https://example.com/imported\n").Want(200).Decode(&report)
	return report
}

func TestAnotherWorkspaceCannotImportASpellingOfACode(t *testing.T) {
	c := rig.Up(t)
	a, b := c.Workspace(t), c.Workspace(t)
	generated, alias := a.Shorten("https://example.com/a"), a.Create(rig.JSON{"url": "example.com/a", "code": unique("promo")})
	for _, code := range []string{generated + ".", generated + ")", generated + "/", generated + "+", generated + ".+",
		alias + "+", strings.ToUpper(alias) + "+", alias + "!"} {
		for _, query := range []string{"dry_run=true", ""} {
			same(t, "rows rejected for "+code, importCode(b, code, query).Rejected, 1)
		}
		if answer := a.Visit(code); !strings.Contains(answer.Location()+string(answer.Body), "example.com/a") {
			t.Fatalf("%s leads elsewhere: %s", code, answer)
		}
	}
	same(t, "rows created by the owner", importCode(a, generated+".", "").Created, 1)

	early := unique("early")
	same(t, "rows created", importCode(b, early+"+", "").Created, 1)
	refused(t, a.Post(urls, rig.JSON{"url": "example.com", "code": early}), 409, "code")
}

func TestOneKeyHasALimitedNumberOfSpellings(t *testing.T) {
	w, stem, file := rig.Up(t).Workspace(t), unique("crowd"), "code,url\n"
	for i := range link.MaxSpellings + 3 {
		file += stem + strings.Repeat("!", i) + ",https://example.com/\n"
	}
	var report imports.Report
	w.Post("/api/v1/imports", file).Want(200).Decode(&report)
	same(t, "rows created and rejected", []int64{report.Created, report.Rejected}, []int{link.MaxSpellings, 3})
	w.Patch(urls+"/"+stem, rig.JSON{"title": "Still editable"}).Want(200)
}

func TestPutNeverPassesOffALinkThatLacksAProtection(t *testing.T) {
	w, path := rig.Up(t).Workspace(t), urls+"/"+unique("open")
	with := func(name string, value any) rig.JSON { return rig.JSON{"url": "https://example.com/", name: value} }
	w.Put(path, with("title", "Open")).Want(201)
	for name, value := range (rig.JSON{"password": "sesame", "max_clicks": 1, "expires_at": "2090-01-01T00:00:00Z", "disabled": true}) {
		refused(t, w.Put(path, with(name, value)), 409, name)
	}

	w.Patch(path, rig.JSON{"password": "sesame", "max_clicks": 1}).Want(200)
	w.Put(path, with("password", "sesame")).Want(200)
	w.Put(path, with("max_clicks", 1)).Want(200)
	w.Put(path, with("title", "Any")).Want(200)
	refused(t, w.Put(path, with("password", "another")), 409, "password")

	w.Post(urls, with("password", "first"), "Idempotency-Key", "k").Want(201)
	w.Post(urls, with("password", "first"), "Idempotency-Key", "k").Want(201)
	refused(t, w.Post(urls, with("password", "second"), "Idempotency-Key", "k"), 422, "Idempotency-Key")
}

func TestAnEditNeverDropsAnOptionOfALaterRelease(t *testing.T) {
	c := rig.Up(t)
	w := c.Workspace(t)
	for _, options := range []string{`{"only_from": ["10.0.0.0/8"]}`, `{"rules": [{"url": "https://example.com/", "networks": [1]}]}`} {
		code := w.Create(rig.JSON{"url": "https://example.com/", "code": unique("later")})
		_, err := c.Pool.Exec(t.Context(), `UPDATE links SET options = $1 WHERE workspace_id = $2`, options, w.ID)
		testenv.Must(t, err)

		refused(t, w.Patch(urls+"/"+code, rig.JSON{"title": "New"}), 409, "")
		refused(t, w.Post(urls+"/"+code+"/reset-cap", nil), 409, "")
		refused(t, w.Put(urls+"/"+code, rig.JSON{"url": "https://example.com/"}), 409, "code")
		same(t, "links", listed(w, ""), []string{code})
		w.Delete(urls + "/" + code).Want(204)
	}
}

func TestALinkWhoseHostWasBlockedLaterCanStillBeTurnedOff(t *testing.T) {
	c := configured(t)
	w := c.Workspace(t)
	path := urls + "/" + w.Shorten("https://example.com/")
	_, err := c.Pool.Exec(t.Context(), `UPDATE links SET url = 'https://bad.example/' WHERE workspace_id = $1`, w.ID)
	testenv.Must(t, err)
	w.Patch(path, rig.JSON{"disabled": true}).Want(200)
	refused(t, w.Patch(path, rig.JSON{"url": "https://bad.example/other"}), 422, "url")
}

func TestAChainOfShortLinksHasLimits(t *testing.T) {
	c := rig.Up(t)
	w, next := c.Workspace(t), "https://example.com/"
	first := w.Shorten(next)
	for next = c.BaseURL + "/" + first; ; {
		answer := w.Post(urls, rig.JSON{"url": next})
		if answer.Status != 201 {
			refused(t, answer, 422, "url")
			break
		}
		if next = answer.JSON()["short_url"].(string); len(listed(w, "")) > 20 {
			t.Fatal("a chain of more than 20 redirects was accepted")
		}
	}
	same(t, "links in the chain", len(listed(w, "")), 20)
	if detail := refused(t, w.Patch(urls+"/"+first, rig.JSON{"fallback_url": next}), 422, "fallback_url"); !strings.Contains(detail, "loop") {
		t.Fatal(detail)
	}

	wide := func(name string) rig.JSON {
		var rules []rig.JSON
		for i := range 100 {
			rules = append(rules, rig.JSON{"url": fmt.Sprintf("%s/%s-%d", c.BaseURL, name, i), "devices": []string{"tv"}})
		}
		return rig.JSON{"url": "https://example.com/", "rules": rules}
	}
	both := wide("one")
	both["url"] = c.BaseURL + "/" + w.Create(wide("two"))
	refused(t, w.Post(urls, both), 422, "url")
}
