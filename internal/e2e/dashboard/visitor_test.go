package dashboard_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/testenv"
)

func TestADoubleClickOnThePasswordPageSpendsOnePlace(t *testing.T) {
	// The destination is slow: it never answers the first click, so the password page is still there for the second.
	var arrivals atomic.Int64
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/slow" && arrivals.Add(1) == 1 {
			select {
			case <-r.Context().Done():
			case <-t.Context().Done():
			}
			return
		}
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprint(w, "<!doctype html><main>Landed</main>")
	}))
	t.Cleanup(site.Close)
	w := cluster(t).Workspace(t)
	code := w.Create(rig.JSON{"url": site.URL + "/slow", "password": password, "max_clicks": 2})

	p := newPerson(t)
	open := func() {
		p.open("/" + code)
		p.fill("Password", password)
	}
	open()
	button := await[[2]float64](p, "aim", "Open the link")
	testenv.Must(t, p.Do(chromedp.MouseClickXY(button[0], button[1])))
	testenv.Eventually(t, func() error {
		if arrivals.Load() == 0 {
			return fmt.Errorf("the first click has not reached %s", site.URL)
		}
		return nil
	})
	testenv.Must(t, p.Do(chromedp.MouseClickXY(button[0], button[1])))
	p.see("main", "Landed")

	open()
	p.click("Open the link")
	p.see("main", "Landed")

	p.expectRefusal(http.StatusGone, "/"+code)
	p.open("/" + code)
	p.see("h1", "This link has been used up")
	p.audit("a spent link")
}

func TestOnlyTheOperatorIsToldOfAnUntrustedProxy(t *testing.T) {
	c := cluster(t)
	_, err := c.Pool.Exec(t.Context(), `INSERT INTO untrusted_proxies VALUES ('10.0.3.0/24', now())`)
	testenv.Must(t, err)
	defer func() { _, _ = c.Pool.Exec(t.Context(), `DELETE FROM untrusted_proxies`) }()

	operator := newPerson(t)
	invitation := c.Admin.For(t).Post("/api/v1/invitations", rig.JSON{"role": "owner"}).Want(http.StatusCreated)
	operator.join(invitation.JSON()["url"].(string))
	operator.see(".server-notice", "10.0.3.0/24")
	operator.audit("the notice of a proxy")

	other, _ := newOwner(t)
	other.see("h1", "Links")
	other.seeNo("body", "10.0.3.0/24")
}
