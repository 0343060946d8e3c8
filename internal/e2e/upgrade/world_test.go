package upgrade

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/testenv"
)

const (
	v1       = "/api/v1"
	password = "a long enough password"
	iPhone   = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 Version/18.0 Mobile/15E148 Safari/604.1"
)

// world is one of every kind of thing that a release can store, made through that release's own API.
type world struct {
	t         *testing.T
	workspace string // not the operator's
	key       string
	cookie    string
	share     string // its token
	invite    string // its token
	clickID   string // of a click that has not converted yet
	webhook   string // its path
	receiver  *receiver
	counted   int // the redirects of the link "plain"
}

// receiver refuses a webhook's messages until it is opened.
type receiver struct {
	sync.Mutex
	open   bool
	bodies string
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	r.Lock()
	defer r.Unlock()
	if !r.open {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	r.bodies += string(body)
}

func fill(t *testing.T, c *rig.Cluster) *world {
	w := &world{t: t, receiver: &receiver{}}
	database := []string{"--postgres-url", c.PostgresURL}
	w.workspace = strings.TrimSpace(hoplog(t, c, append([]string{"admin", "workspace", "Second"}, database...)...))
	w.key = strings.TrimSpace(hoplog(t, c,
		append([]string{"admin", "key", "Second's", "--scope", "admin", "--workspace", w.workspace}, database...)...))
	api := w.api(c.API)
	token := func(made rig.Answer) string {
		_, secret, _ := strings.Cut(made.Want(http.StatusCreated).JSON()["url"].(string), "#")
		return secret
	}

	join := rig.JSON{"token": token(api.Post(v1+"/invitations", rig.JSON{"role": "owner"})), "email": "ann@example.com", "password": password}
	w.cookie, _, _ = strings.Cut(c.Client("").For(t).Post(v1+"/join", join).Want(http.StatusOK).Header.Get("Set-Cookie"), ";")
	w.invite = token(api.Post(v1+"/invitations", rig.JSON{"role": "viewer", "email": "bob@example.com"}))
	api.Post(v1+"/keys", rig.JSON{"name": "Reader", "scope": "read", "expires_at": "2090-01-01T00:00:00Z"}).Want(http.StatusCreated)

	server := httptest.NewServer(w.receiver)
	t.Cleanup(server.Close)
	events := []string{"link.created", "link.updated", "link.deleted", "clicks.recorded", "conversions.recorded"}
	w.webhook = "/webhooks/" + api.Post(v1+"/webhooks", rig.JSON{"url": server.URL, "events": events}).Want(http.StatusCreated).JSON()["id"].(string)

	w.fillLinks(api)
	w.share = token(api.Post(v1+"/shares", rig.JSON{"name": "Report", "tag": "spring", "conversions": true}))

	visitor := c.Redirectors[0].Visitor().For(t)
	visitor.Get("/once").Want(http.StatusFound)
	visitor.Get("/plain?utm_campaign=mail&qr=1", "User-Agent", "Googlebot/2.1").Want(http.StatusFound)
	w.visit(c.Redirectors[0], 12)
	for _, convert := range []bool{true, false} {
		landed, err := url.Parse(visitor.Get("/shop").Want(http.StatusFound).Location())
		testenv.Must(t, err)
		if w.clickID = landed.Query().Get("hoplog_id"); convert {
			w.convert(api)
		}
	}
	w.await(api, "/urls/shop/stats", "conversions", 1)
	w.await(api, "/urls/shop/stats", "clicks", 2)
	w.await(api, "/urls/plain/stats", "clicks", w.counted)
	return w
}

func (w *world) fillLinks(api rig.Caller) {
	for _, name := range []string{"go.example.test", "gone.example.test"} {
		api.Post(v1+"/domains", rig.JSON{"domain": name, "root_url": "example.com/root", "not_found_url": "example.com/lost"}).Want(http.StatusCreated)
	}
	api.Put(v1+"/utm-templates/news", rig.JSON{"source": "news", "medium": "email"}).Want(http.StatusOK)
	for _, l := range []rig.JSON{
		{"code": "plain", "title": "Grüße", "tags": []string{"spring", "Spring"}},
		{"code": "shop", "tags": []string{"spring"}, "track_conversions": true},
		{"code": "branded", "domain": "go.example.test", "archived": true, "redirect_status": 308},
		{"code": "plain", "domain": "gone.example.test"},
		{"code": "locked", "password": password, "preview": rig.JSON{"title": "Card", "description": "Text", "image": "example.com/i.png"}},
		{"code": "once", "max_clicks": 1, "fallback_url": "example.com/late"},
		{"code": "off", "disabled": true},
		{"code": "over", "starts_at": "2020-01-01T00:00:00Z", "expires_at": "2021-01-01T00:00:00+02:00"},
		{"code": "tagged", "utm_template": "news", "forward_query": true},
		{"code": "before"},
		{"code": "deleted"},
		{"code": "routed", "rules": []rig.JSON{
			{"url": "example.com/ios", "os": []string{"iOS"}, "devices": []string{"mobile"}},
			{"url": "example.com/de", "languages": []string{"de"}, "from": "00:00", "tz": "Europe/Berlin"},
		}, "variants": []rig.JSON{{"url": "example.com/A", "weight": 1}, {"url": "example.com/B", "weight": 1}}},
		{"generator": "counter"}, {"generator": "sequential"}, {"generator": "hash"}, {"generator": "snowflake-compact"},
	} {
		l["url"] = fmt.Sprint("https://example.com/", l["code"], l["generator"])
		api.Post(v1+"/urls", l).Want(http.StatusCreated)
	}
	api.Post(v1+"/urls", rig.JSON{"url": "example.com/retried"}, "Idempotency-Key", "retried").Want(http.StatusCreated)
	api.Patch(v1+"/urls/before", rig.JSON{"code": "after", "title": "Renamed"}).Want(http.StatusOK)
	api.Delete(v1 + "/urls/deleted").Want(http.StatusNoContent)
	api.Delete(v1 + "/urls/plain?domain=gone.example.test").Want(http.StatusNoContent)
	api.Delete(v1 + "/domains/gone.example.test").Want(http.StatusNoContent)
	api.Post(v1+"/imports", "code,url,clicks,created\nv1.,example.com/dot,7,2019-05-01\nv1,example.com/v1,0,2019-05-02\n").Want(http.StatusOK)
}

func (w *world) api(s *rig.Service) rig.Caller { return (&rig.Client{URL: s.URL, Key: w.key}).For(w.t) }

// visit sends people to the link "plain". They are the same four each time.
func (w *world) visit(s *rig.Service, n int) {
	w.t.Helper()
	for i := range n {
		s.Visitor().For(w.t).Get("/plain", "X-Forwarded-For", fmt.Sprint("8.8.8.", i%4), "Referer", "https://t.co/").Want(http.StatusFound)
		w.counted++
	}
}

func (w *world) convert(api rig.Caller) {
	w.t.Helper()
	api.Post(v1+"/conversions", rig.JSON{"click_id": w.clickID, "event": "sale", "amount": 12.5, "currency": "EUR"}).Want(http.StatusCreated)
}

func (w *world) await(api rig.Caller, path, field string, want int) {
	w.t.Helper()
	testenv.Eventually(w.t, func() error {
		if answer := api.Get(v1 + path); answer.JSON()[field] != float64(want) {
			return fmt.Errorf("want %d %s, got %s", want, field, answer)
		}
		return nil
	})
}
