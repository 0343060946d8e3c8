package links_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/testenv"
)

func TestDestinationsKeepTheirBytes(t *testing.T) {
	rig.Both(t, func(t *testing.T, c *rig.Cluster) {
		w := c.Workspace(t)
		for _, destination := range []string{
			"https://example.com/q3%20plan.pdf", "https://example.com/c%2B%2B/a%2fb?sig=x%2By%3D",
			"https://example.com/find?red+shoes", "https://example.com/?b=2&a=1&&a#/route?x=1",
			"https://example.com/" + strings.Repeat("x", 8192-20),
		} {
			w.Visit(w.Shorten(destination)).WantRedirect(destination)
		}
	})
}

func TestTheOperatorChoosesSchemesAndBlockedHosts(t *testing.T) {
	w, strict := configured(t).Workspace(t), rig.Up(t).Workspace(t)
	for _, destination := range []string{"mailto:hi@example.com", "shopapp://item/7"} {
		w.Visit(w.Shorten(destination)).WantRedirect(destination)
		refused(t, strict.Post(urls, rig.JSON{"url": destination}), 422, "url")
	}
	refused(t, w.Post(urls, rig.JSON{"url": "https://WWW.Bad.Example./x"}), 422, "url")
	refused(t, w.Post(urls, rig.JSON{"url": "https://notbad.example/", "fallback_url": "bad.example"}), 422, "fallback_url")
}

func TestBadAliasesAreRefusedAndNothingIsStored(t *testing.T) {
	rig.Both(t, func(t *testing.T, c *rig.Cluster) {
		w := c.Workspace(t)
		for _, alias := range []string{"why?", "no#1", "/", "☕", "a", "123", "-x", "Admin", "healthz", "app", strings.Repeat("a", 31), "a\x00b"} {
			body := rig.JSON{"url": "https://example.com/"}
			refused(t, w.Put(urls+"/"+url.PathEscape(alias), body), 422, "code")
			body["code"] = alias
			refused(t, w.Post(urls, body), 422, "code")
		}
		same(t, "links", listed(w, ""), "[]")
	})
}

func TestAnAliasMatchesInAnyCaseAndWithTrailingPunctuation(t *testing.T) {
	rig.Both(t, func(t *testing.T, c *rig.Cluster) {
		w := c.Workspace(t)
		alias := w.Create(rig.JSON{"url": "https://example.com/menu", "code": unique("menu")})
		for _, visited := range []string{strings.ToUpper(alias), alias + "/", alias + ".", alias + ")", "M" + alias[1:] + ").", alias + "%29"} {
			w.Visit(visited).WantRedirect("https://example.com/menu")
		}
		refused(t, w.Post(urls, rig.JSON{"url": "https://example.com/", "code": strings.ToUpper(alias)}), 409, "code")

		generated := w.Create(rig.JSON{"url": "https://example.com/exact", "code_length": 30})
		w.Visit(generated + ".").WantRedirect("https://example.com/exact")
		w.Visit(strings.ToLower(generated)).Want(404)
	})
}

func TestPutNeverOverwrites(t *testing.T) {
	rig.Both(t, func(t *testing.T, c *rig.Cluster) {
		w, other, alias := c.Workspace(t), c.Workspace(t), unique("put")
		id := w.Put(urls+"/"+alias, rig.JSON{"url": "https://example.com/a"}).Want(201).JSON()["id"]
		same(t, "id", w.Put(urls+"/"+alias, rig.JSON{"url": "example.com/a"}).Want(200).JSON()["id"], id)
		refused(t, w.Put(urls+"/"+alias, rig.JSON{"url": "https://example.com/b"}), 409, "code")
		refused(t, other.Put(urls+"/"+alias, rig.JSON{"url": "https://example.com/a"}), 409, "code")
		w.Visit(alias).WantRedirect("https://example.com/a")
	})
}

func TestOneOfTwentyParallelCreatesGetsTheAlias(t *testing.T) {
	rig.Both(t, func(t *testing.T, c *rig.Cluster) {
		create := posting(c.Workspace(t), rig.JSON{"url": "https://example.com/", "code": unique("launch")})
		same(t, "statuses", tally(parallel(t, 20, create)), "map[201:1 409:19]")
	})
}

func TestADeletedAliasStaysWithItsWorkspaceAndStartsWithNoClicks(t *testing.T) {
	rig.Both(t, func(t *testing.T, c *rig.Cluster) {
		w, body := c.Workspace(t), rig.JSON{"url": "https://example.com/", "code": unique("promo")}
		alias := w.Create(body)
		w.Visit(alias).Want(302)
		w.AwaitClicks(alias, 1)
		w.Delete(urls + "/" + alias).Want(204)

		refused(t, c.Workspace(t).Post(urls, body), 409, "code")
		refused(t, c.Workspace(t).Put(urls+"/"+strings.ToUpper(alias), rig.JSON{"url": "https://example.com/"}), 409, "code")
		w.Create(body)
		same(t, "clicks", w.Get(urls + "/" + alias + "/stats").Want(200).JSON()["clicks"], 0)
	})
}

func TestARenameKeepsOldCodesAndCounts(t *testing.T) {
	w := rig.Up(t).Workspace(t)
	old, renamed := w.Shorten("https://example.com/"), unique("renamed")
	for range 3 {
		w.Visit(old).Want(302)
	}
	same(t, "codes", w.Patch(urls+"/"+old, rig.JSON{"code": renamed}).Want(200).JSON()["codes"], []string{renamed, old})
	w.Visit(old).Want(302)
	w.Visit(renamed).Want(302)
	w.AwaitClicks(old, 5)
	w.AwaitClicks(renamed, 5)

	respelled := strings.ToUpper(renamed)
	same(t, "codes", w.Patch(urls+"/"+old, rig.JSON{"code": respelled}).Want(200).JSON()["codes"], []string{respelled, old})
	w.Visit(renamed).Want(302)
	w.Patch(urls+"/"+old, rig.JSON{"codes": []string{respelled}}).Want(200)
	w.Visit(old).Want(404)

	refused(t, w.Patch(urls+"/"+renamed, rig.JSON{"code": w.Create(rig.JSON{"url": "example.com", "code": unique("taken")})}), 409, "code")
	refused(t, w.Patch(urls+"/"+renamed, rig.JSON{"codes": []string{}}), 422, "codes")
	refused(t, w.Patch(urls+"/"+renamed, rig.JSON{"codes": []string{"twice", "TWICE"}}), 422, "codes")
}

func TestTheHashGeneratorGivesOneLinkForOneURL(t *testing.T) {
	c := rig.Up(t)
	w, body := c.Workspace(t), rig.JSON{"url": "https://example.com/hashed", "generator": "hash"}
	same(t, "statuses", tally(parallel(t, 20, posting(w, body))), "map[200:19 201:1]")
	first := listed(w, "")
	same(t, "links", len(first), 1)

	if c.Workspace(t).Create(body) == first[0] {
		t.Fatal("two workspaces share a link")
	}
	if w.Create(rig.JSON{"url": body["url"], "generator": "hash", "max_clicks": 1}) == first[0] {
		t.Fatal("a link without the cap was passed off as the capped one")
	}
	w.Delete(urls + "/" + first[0]).Want(204)
	second := w.Create(body)
	if second == first[0] {
		t.Fatal("a generated code was issued again")
	}
	same(t, "code", w.Post(urls, body).Want(200).JSON()["code"], second)
}

func TestMaxLengthShrinksTheCodeOrSaysWhatIsPossible(t *testing.T) {
	w := configured(t).Workspace(t)
	prefix := len("https://s.test/")
	for limit, want := range map[int]int{prefix + 4: 4, prefix + 6: 6, 100: 7} {
		same(t, "code length", len(w.Create(rig.JSON{"url": "example.com", "max_length": limit})), want)
	}
	for _, limit := range []int{prefix + 3, prefix, 1, -1} {
		if detail := refused(t, w.Post(urls, rig.JSON{"url": "example.com", "max_length": limit}), 422, "max_length"); !strings.Contains(detail, fmt.Sprint(prefix+4)) {
			t.Fatalf("%q does not give the shortest length", detail)
		}
	}
	refused(t, w.Post(urls, rig.JSON{"url": "example.com", "code": "too-long", "max_length": prefix + 4}), 422, "max_length")
}

func TestAFullCodeSpaceIsAClearError(t *testing.T) {
	c := rig.Up(t)
	w, domain := c.Workspace(t), unique("full")+".test"
	w.AddDomain(rig.JSON{"domain": domain})
	// Aliases take every spelling of their letters, so these rows take all 62^4 codes.
	_, err := c.Pool.Exec(t.Context(), `
		WITH letters AS (SELECT regexp_split_to_table('0123456789abcdefghijklmnopqrstuvwxyz', '') AS l)
		INSERT INTO codes SELECT $1, NULL, true, $2 || '/' || a.l || b.l || c.l || d.l, a.l || b.l || c.l || d.l
		FROM letters a, letters b, letters c, letters d ORDER BY (a.l || b.l || c.l || d.l) COLLATE "C"`, w.ID, domain)
	testenv.Must(t, err)
	refused(t, w.Post(urls, rig.JSON{"url": "example.com", "domain": domain, "code_length": 4}), 409, "code_length")

	_, err = c.Pool.Exec(t.Context(), `DELETE FROM codes WHERE key >= $1 || '/x' AND key < $1 || '/{'`, domain)
	testenv.Must(t, err)
	var link struct{ Code string }
	testenv.Must(t, json.Unmarshal(w.Post(urls, rig.JSON{"url": "example.com", "domain": domain, "code_length": 4}).Want(201).Body, &link))
	if strings.ToLower(link.Code) < "x" {
		t.Fatalf("the code %s was taken", link.Code)
	}
}
