package links_test

import (
	"bytes"
	"fmt"
	"image/png"
	"net/http"
	"strings"
	"testing"
	"time"

	qr "github.com/piglig/go-qr"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/testenv"
)

const (
	iPhone   = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.5 Mobile/15E148 Safari/604.1"
	unfurler = "facebookexternalhit/1.1"
	secret   = "https://example.com/secret"
)

func hides(t *testing.T, answer rig.Answer, text string) {
	t.Helper()
	if strings.Contains(string(answer.Body)+answer.Location(), text) {
		t.Fatalf("%q shows in %s", text, answer)
	}
}

func shows(t *testing.T, answer rig.Answer, text string) {
	t.Helper()
	if !strings.Contains(string(answer.Body), text) {
		t.Fatalf("%q is missing from %s", text, answer)
	}
}

func awaitBreakdown(t *testing.T, w rig.Workspace, by, want string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		var breakdown struct {
			Items []struct {
				Value  string
				Clicks int
			}
		}
		w.Get("/api/v1/stats/breakdown?by=" + by).Want(200).Decode(&breakdown)
		if got := fmt.Sprint(breakdown.Items); got != want {
			return fmt.Errorf("by %s: got %s, want %s", by, got, want)
		}
		return nil
	})
}

func TestAnExpiredLinkKeepsItsClicksAndCanBeExtended(t *testing.T) {
	w := rig.Up(t).Workspace(t)
	code := w.Shorten("https://example.com/offer")
	for range 4 {
		w.Visit(code).Want(302)
	}
	w.Patch(urls+"/"+code, rig.JSON{"expires_at": time.Now()}).Want(200)
	w.Visit(code).Want(410)
	w.AwaitClicks(code, 4)
	same(t, "listed", listed(w, ""), []string{code})

	w.Patch(urls+"/"+code, rig.JSON{"fallback_url": "https://example.com/over", "redirect_status": 301}).Want(200)
	w.Visit(code).WantRedirect("https://example.com/over")
	w.Patch(urls+"/"+code, rig.JSON{"expires_at": nil, "redirect_status": nil}).Want(200)
	w.Visit(code).WantRedirect("https://example.com/offer")
}

func TestACachedLinkStartsAndExpiresOnTime(t *testing.T) {
	w := rig.Up(t).Workspace(t)
	start := time.Now().Add(500 * time.Millisecond)
	end := start.Add(500 * time.Millisecond)
	code := w.Create(rig.JSON{"url": "https://example.com/", "starts_at": start, "expires_at": end})
	for sent := time.Now(); sent.Before(end.Add(100 * time.Millisecond)); sent = time.Now() {
		status, answered := w.Visit(code).Status, time.Now()
		if answered.Before(start) || sent.After(end) {
			same(t, "outside the period", status, 410)
		} else if sent.After(start) && answered.Before(end) {
			same(t, "within the period", status, 302)
		}
	}
	refused(t, w.Patch(urls+"/"+code, rig.JSON{"starts_at": end.Add(time.Hour)}), 422, "expires_at")
}

func TestArchivingHidesALinkAndDisablingStopsIt(t *testing.T) {
	w := rig.Up(t).Workspace(t)
	code := w.Create(rig.JSON{"url": "https://example.com/", "archived": true, "fallback_url": "https://example.com/f"})
	w.Visit(code).WantRedirect("https://example.com/")
	same(t, "default list", listed(w, ""), "[]")
	same(t, "archived list", listed(w, "archived=true"), []string{code})
	w.Patch(urls+"/"+code, rig.JSON{"disabled": true}).Want(200)
	w.Visit(code).Want(410)
}

func TestAutomatedRequestsNeitherSpendACapNorLearnTheDestination(t *testing.T) {
	c := rig.Up(t)
	w := c.Workspace(t)
	code := w.Create(rig.JSON{"url": secret, "max_clicks": 1})
	for _, answer := range []rig.Answer{
		w.Visit(code, "User-Agent", unfurler), w.Visit(code, "User-Agent", "curl/8.0"), w.Visit(code, "Sec-Purpose", "prefetch"),
		c.Redirectors[0].Visitor().For(t).Call(http.MethodHead, "/"+code, nil),
	} {
		hides(t, answer.Want(403), "secret")
	}
	hides(t, w.Visit(code+"+").Want(404), "secret")
	w.Visit(code).WantRedirect(secret)
	w.Visit(code).Want(410)
}

func TestAPasswordGuardsALinkAndGuessesAreLimited(t *testing.T) {
	c := rig.Up(t)
	w := c.Workspace(t)
	created := w.Post(urls, rig.JSON{"url": secret, "password": "pässword &1", "redirect_status": 308}).Want(201)
	hides(t, created, "ssword &1")
	code := created.JSON()["code"].(string)
	guess := func(form, from string) rig.Answer {
		return c.Redirectors[0].Visitor().For(t).Post("/"+code, form, "X-Forwarded-For", from)
	}
	const right = "password=p%C3%A4ssword+%261"
	hides(t, w.Visit(code).Want(200), "secret")
	hides(t, w.Visit(code+"+").Want(404), "secret")
	same(t, "destination", guess(right, "192.0.2.1").Want(303).Location(), secret)
	for range 10 {
		hides(t, guess("password=wrong", "192.0.2.1").Want(403), "secret")
	}
	if guess(right, "192.0.2.1").Want(429).Header.Get("Retry-After") == "" {
		t.Fatal("no Retry-After")
	}
	guess(right, "192.0.2.2").Want(303)
	w.AwaitClicks(code, 2)

	same(t, "after another edit", w.Patch(urls+"/"+code, rig.JSON{"title": "x"}).Want(200).JSON()["has_password"], true)
	w.Patch(urls+"/"+code, rig.JSON{"password": nil}).Want(200)
	w.Visit(code).Want(308)
}

func TestOnlyPermanentRedirectsOfUnconditionalLinksAreCacheable(t *testing.T) {
	w := rig.Up(t).Workspace(t)
	for status, want := range map[int]string{301: "private, max-age=86400", 302: "no-store", 307: "no-store", 308: "private, max-age=86400"} {
		code := w.Create(rig.JSON{"url": "example.com", "redirect_status": status})
		same(t, "caching", w.Visit(code).Want(status).Header.Get("Cache-Control"), want)
	}
	capped := w.Create(rig.JSON{"url": "example.com", "redirect_status": 301, "max_clicks": 5})
	same(t, "caching", w.Visit(capped).Want(301).Header.Get("Cache-Control"), "no-store")
	refused(t, w.Post(urls, rig.JSON{"url": "example.com", "redirect_status": 303}), 422, "redirect_status")
}

func TestForwardingAndUTMLeaveTheRestOfTheQueryAlone(t *testing.T) {
	w := rig.Up(t).Workspace(t)
	const destination = "https://example.com/?preview#step2"
	w.Visit(w.Shorten(destination) + "?x=1").WantRedirect(destination)
	forwarding := w.Create(rig.JSON{"url": destination, "forward_query": true})
	w.Visit(forwarding + "?x=1").WantRedirect("https://example.com/?preview&x=1#step2")
	w.Visit(forwarding + "?qr=1").WantRedirect(destination)
	w.Visit(forwarding + "?a=%0d%0aX:1&b=ü").WantRedirect("https://example.com/?preview&a=%0d%0aX:1&b=%C3%BC#step2")

	w.Put("/api/v1/utm-templates/Weekly%20mail", rig.JSON{"source": "news letter", "medium": "email"}).Want(200)
	tagged := w.Create(rig.JSON{
		"url": "https://example.com/?sig=a%2fb&utm_source=old#top", "forward_query": true,
		"utm_template": "Weekly mail", "utm": rig.JSON{"medium": "a&b"},
	})
	w.Delete("/api/v1/utm-templates/Weekly%20mail").Want(204)
	w.Visit(tagged).WantRedirect("https://example.com/?sig=a%2fb&utm_source=news+letter&utm_medium=a%26b#top")
	w.Visit(tagged + "?utm_source=friend").WantRedirect("https://example.com/?sig=a%2fb&utm_medium=a%26b&utm_source=friend#top")
	w.Visit(tagged).Want(302)
	awaitBreakdown(t, w, "utm_source&code="+tagged, "[{news letter 2} {friend 1}]")
	refused(t, w.Post(urls, rig.JSON{"url": "example.com", "utm_template": "Weekly mail"}), 422, "utm_template")
}

func TestTheFirstMatchingRuleWins(t *testing.T) {
	w := rig.Up(t).Workspace(t)
	code := w.Create(rig.JSON{"url": "https://example.com/other", "rules": []rig.JSON{
		{"url": "https://example.com/past", "ends_at": "2020-01-01T00:00:00Z"},
		{"url": "https://example.com/ios", "os": []string{"ios"}, "devices": []string{"Mobile"}},
		{"url": "https://example.com/us", "countries": []string{"us"}},
		{"url": "https://example.com/en", "languages": []string{"en"}},
		{"url": "https://example.com/de", "languages": []string{"de"}, "name": "German"},
	}})
	w.Visit(code, "Accept-Language", "de-AT,de;q=0.9,en;q=0.5").WantRedirect("https://example.com/de")
	awaitBreakdown(t, w, "variant", "[{German 1}]")
	w.Visit(code, "Accept-Language", "en-GB").WantRedirect("https://example.com/en")
	w.Visit(code, "Accept-Language", "en-GB", "User-Agent", iPhone).WantRedirect("https://example.com/ios")
	w.Visit(code, "X-Forwarded-For", "8.8.8.8").WantRedirect("https://example.com/us")
	w.Visit(code, "Accept-Language", "fr").WantRedirect("https://example.com/other")

	refused(t, w.Patch(urls+"/"+code, rig.JSON{"rules": []rig.JSON{{"url": "example.com", "os": []string{"BeOS"}}}}), 422, "rules[0].os")
	refused(t, w.Patch(urls+"/"+code, rig.JSON{"rules": []rig.JSON{{"url": "example.com"}}}), 422, "rules[0]")
}

func TestASplitFollowsItsWeightsAndIsSteadyOnEveryRedirector(t *testing.T) {
	c := rig.Full(t)
	code := c.Workspace(t).Create(rig.JSON{"url": "example.com", "variants": []rig.JSON{
		{"url": "https://example.com/a", "weight": 3}, {"url": "https://example.com/never", "weight": 0}, {"url": "https://example.com/b", "weight": 1},
	}})
	served := map[string]int{}
	for i := range 1000 {
		visit := func(redirector int) string {
			return c.Redirectors[redirector].Visitor().For(t).Get("/"+code, "X-Forwarded-For", fmt.Sprintf("198.51.%d.%d", i/250, i%250)).Want(302).Location()
		}
		first := visit(0)
		same(t, "second visit", visit(1), first)
		served[first]++
	}
	if a := served["https://example.com/a"]; len(served) != 2 || a < 660 || a > 840 { // over six standard deviations
		t.Fatalf("served %v", served)
	}
}

func TestPreviewBotsGetTheCustomCardAsText(t *testing.T) {
	w := rig.Up(t).Workspace(t)
	code := w.Create(rig.JSON{"url": secret, "preview": rig.JSON{"title": `"><script>x</script>`, "image": "https://example.com/card.png"}})
	card := w.Visit(code, "User-Agent", unfurler).Want(200)
	shows(t, card, "https://example.com/card.png")
	shows(t, card, secret)
	hides(t, card, "<script>")
	w.Visit(code).WantRedirect(secret)

	w.Patch(urls+"/"+code, rig.JSON{"max_clicks": 1}).Want(200)
	hides(t, w.Visit(code, "User-Agent", unfurler).Want(200), "secret")
}

func TestQRCodesScanAndAreCountedApart(t *testing.T) {
	c := rig.Up(t)
	w := c.Workspace(t)
	code := w.Shorten("https://example.com/")
	picture, err := png.Decode(bytes.NewReader(w.Get(urls + "/" + code + "/qr?size=300").Want(200).Body))
	testenv.Must(t, err)
	scanned, err := qr.Decode(picture)
	testenv.Must(t, err)
	same(t, "content", scanned, c.BaseURL+"/"+code+"?qr=1")

	svg := w.Get(urls + "/" + code + "/qr?size=300&format=svg").Want(200)
	shows(t, svg, fmt.Sprintf(`viewBox="0 0 %[1]d %[1]d"`, picture.Bounds().Dx()))
	same(t, "unsaved preview", string(w.Get("/api/v1/qr?size=300&format=svg&code="+code).Want(200).Body), string(svg.Body))

	for _, visited := range []string{code + "?qr=1", code + "?qr=1", code} {
		w.Visit(visited).WantRedirect("https://example.com/")
	}
	awaitBreakdown(t, w, "trigger", "[{qr 2} {link 1}]")
}

func TestLoopsAreRefused(t *testing.T) {
	w := configured(t).Workspace(t)
	a, b := unique("loop"), unique("loop")
	w.Create(rig.JSON{"code": a, "url": "https://s.test/" + b})
	refused(t, w.Post(urls, rig.JSON{"code": b, "url": "s.test/" + a}), 422, "url")
	w.Create(rig.JSON{"code": b, "url": "https://example.com/"})
	back := "http://S.test./" + strings.ToUpper(a) + ".?x=1"
	for field, patch := range map[string]rig.JSON{
		"url":             {"url": back},
		"fallback_url":    {"fallback_url": back},
		"rules[0].url":    {"rules": []rig.JSON{{"url": back, "devices": []string{"tv"}}}},
		"variants[1].url": {"variants": []rig.JSON{{"url": "example.com", "weight": 1}, {"url": back, "weight": 1}}},
	} {
		refused(t, w.Patch(urls+"/"+b, patch), 422, field)
	}
	w.Visit(b).WantRedirect("https://example.com/")

	ahead := unique("loop")
	w.Patch(urls+"/"+b, rig.JSON{"url": "s.test/" + ahead}).Want(200)
	refused(t, w.Patch(urls+"/"+a, rig.JSON{"code": ahead}), 422, "url")
}
