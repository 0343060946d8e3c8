package links_test

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/testenv"
)

var formField = regexp.MustCompile(`name="form" value="(\w+)"`)

// filledForm loads a link's password page, and returns what a browser would post from it.
func filledForm(t *testing.T, w rig.Workspace, code, password string) string {
	t.Helper()
	form := "password=" + password
	if field := formField.FindSubmatch(w.Visit(code).Want(200).Body); field != nil {
		form += "&form=" + string(field[1])
	}
	return form
}

func TestAPlusShowsOnlyThePreviewAndWhereALinkLeadsNow(t *testing.T) {
	w := rig.Up(t).Workspace(t)
	tomorrow := time.Now().Add(24 * time.Hour)
	code := w.Create(rig.JSON{
		"url": "https://example.com/page", "title": "a private note",
		"preview": rig.JSON{"title": "<b>Bold</b>", "description": "Two\nlines"},
		"rules": []rig.JSON{
			{"url": secret + "/launch", "starts_at": tomorrow},
			{"url": secret + "/past", "ends_at": "2020-01-01T00:00:00Z"},
			{"url": "https://example.com/teaser", "os": []string{"iOS"}, "ends_at": tomorrow},
			{"url": secret + "/after-the-teaser", "os": []string{"iOS"}},
		},
	})
	page := w.Visit(code + "+").Want(200)
	for _, hidden := range []string{"private note", "secret", "<b>Bold"} {
		hides(t, page, hidden)
	}
	for _, shown := range []string{"example.com/page", "&lt;b&gt;Bold", "Two\nlines"} {
		shows(t, page, shown)
	}
	page = w.Visit(code+"+", "User-Agent", iPhone).Want(200)
	shows(t, page, "example.com/teaser")
	hides(t, page, "secret")

	w.Patch(urls+"/"+code, rig.JSON{"url": secret, "variants": []rig.JSON{
		{"url": "example.com/a", "weight": 1}, {"url": secret + "/later", "weight": 0},
		{"url": "example.com/b", "weight": 1},
	}}).Want(200)
	page = w.Visit(code + "+").Want(200)
	shows(t, page, "example.com/a")
	shows(t, page, "example.com/b")
	hides(t, page, "secret")

	w.Visit(code).Want(302)
	w.AwaitClicks(code, 1)
}

func TestALinkOutOfServiceSaysWhy(t *testing.T) {
	c := rig.Up(t)
	w := c.Workspace(t)
	early := w.Visit(w.Create(rig.JSON{"url": secret, "starts_at": time.Now().Add(time.Hour)})).Want(410)
	shows(t, early, "not active yet")
	hides(t, early, "expired")
	shows(t, w.Visit(w.Create(rig.JSON{"url": secret, "expires_at": time.Now()})).Want(410), "expired")

	code := w.Create(rig.JSON{"url": secret, "max_clicks": 1, "password": "open"})
	visitor, unused := c.Redirectors[0].Visitor().For(t), filledForm(t, w, code, "wrong")
	visitor.Post("/"+code, filledForm(t, w, code, "open")).Want(303)
	for _, answer := range []rig.Answer{
		w.Visit(code), visitor.Post("/"+code, unused), w.Visit(code, "User-Agent", unfurler),
	} {
		shows(t, answer.Want(410), "used up")
		hides(t, answer, "<form")
	}
	w.Patch(urls+"/"+code, rig.JSON{"fallback_url": "https://example.com/over"}).Want(200)
	w.Visit(code).WantRedirect("https://example.com/over")
}

func TestACardWithoutATitleIsNamedAfterAHost(t *testing.T) {
	w := rig.Up(t).Workspace(t)
	code := w.Create(rig.JSON{"url": "shop.example:8443/sale", "preview": rig.JSON{"description": "Half\nprice"}})
	card := w.Visit(code, "User-Agent", unfurler).Want(200)
	shows(t, card, `<title>shop.example</title>`)
	shows(t, card, "content=\"Half\nprice\"")

	w.Patch(urls+"/"+code, rig.JSON{"password": "open"}).Want(200)
	card = w.Visit(code, "User-Agent", unfurler).Want(200)
	shows(t, card, `<title>127.0.0.1</title>`)
	hides(t, card, "shop.example")
}

func TestVisitorsAtOneAddressCanAllPostTheRightPasswordAtOnce(t *testing.T) {
	c := rig.Full(t)
	code := c.Workspace(t).Create(rig.JSON{"url": secret, "password": "open"})
	post := func(form string) func(context.Context, int) (*rig.Response, error) {
		return func(ctx context.Context, i int) (*rig.Response, error) {
			return c.Redirectors[i%2].Visitor().Do(ctx, http.MethodPost, "/"+code, form)
		}
	}
	same(t, "nine wrong", tally(parallel(t, 9, post("password=wrong"))), "map[403:9]")
	same(t, "thirty right", tally(parallel(t, 30, post("password=open"))), "map[303:30]")
	same(t, "thirty more wrong", tally(parallel(t, 30, post("password=wrong"))), "map[403:1 429:29]")
}

func TestAFormPostedTwiceSpendsOnePlace(t *testing.T) {
	c := rig.Full(t)
	w := c.Workspace(t)
	code := w.Create(rig.JSON{"url": secret, "max_clicks": 2, "password": "open"})
	load := func() string { return filledForm(t, w, code, "open") }
	first, second, third := load(), load(), load()
	post := func(redirector int, form string, headers ...string) rig.Answer {
		return c.Redirectors[redirector].Visitor().For(t).Post("/"+code, form, headers...)
	}
	same(t, "at once", tally(parallel(t, 2, func(ctx context.Context, i int) (*rig.Response, error) {
		return c.Redirectors[i].Visitor().Do(ctx, http.MethodPost, "/"+code, first)
	})), "map[303:2]")
	post(0, second).Want(303)
	post(1, third).Want(410)
	same(t, "a repeat, with the cap reached", post(1, second).Want(303).Location(), secret)
	w.AwaitClicks(code, 4) // every redirect is a click

	// A form is no ticket: not for another visitor, not without the password, not often and not for long.
	post(0, second, "X-Forwarded-For", "192.0.2.7").Want(410)
	post(0, second, "User-Agent", iPhone).Want(410)
	hides(t, post(0, strings.Replace(second, "=open", "=wrong", 1)).Want(403), "secret")
	for range 3 {
		post(0, second).Want(303)
	}
	post(0, second).Want(410)
	_, err := c.Pool.Exec(t.Context(), `UPDATE cap_forms SET expires_at = now()`)
	testenv.Must(t, err)
	post(0, first).Want(410)
}

func TestAVisitorsLongUTMValuesDoNotCrowdOutTheLinksOwn(t *testing.T) {
	w := rig.Up(t).Workspace(t)
	code := w.Create(rig.JSON{"url": "https://example.com/", "utm": rig.JSON{"medium": "mail"}})
	long := strings.Repeat("%C3%BC", 300)
	w.Visit(code + "?utm_source=" + long + "&utm_term=" + long + "&utm_content=" + long + "&utm_junk=" + long).Want(302)
	awaitBreakdown(t, w, "utm_source", fmt.Sprintf("[{%s 1}]", strings.Repeat("ü", 127)))
	awaitBreakdown(t, w, "utm_medium", "[{mail 1}]")
}

func TestALargeLinkIsServedAsItIsAfterEachWrite(t *testing.T) {
	c := rig.Full(t)
	w := c.Workspace(t)
	rules := slices.Repeat([]rig.JSON{{"url": secret + strings.Repeat("x", 1000), "devices": []string{"tv"}}}, 50)
	code := w.Create(rig.JSON{"url": "example.com/0", "rules": rules})
	for i, patch := range []rig.JSON{
		{"title": "same"}, {"url": "example.com/1"}, {"url": "example.com/2", "rules": nil},
	} {
		w.Patch(urls+"/"+code, patch).Want(200)
		for _, redirector := range c.Redirectors {
			redirector.Visitor().For(t).Get("/" + code).WantRedirect(fmt.Sprint("https://example.com/", i))
		}
	}
	w.Patch(urls+"/"+code, rig.JSON{"rules": rules, "max_clicks": 1}).Want(200)
	w.Visit(code).Want(302)
	w.Visit(code).Want(410)
	w.Delete(urls + "/" + code).Want(204)
	w.Visit(code).Want(404)
}
