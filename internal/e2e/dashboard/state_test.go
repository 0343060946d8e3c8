package dashboard_test

import (
	"net/http"
	"strings"
	"testing"

	"hoplog/internal/e2e/rig"
)

func TestTheListAndTheEditorSayWhereVisitorsGo(t *testing.T) {
	t.Parallel()
	p, w := newOwner(t)
	site := landingSite(t)
	at := strings.TrimPrefix(site, "http://")
	w.Create(rig.JSON{"url": site + "/a", "disabled": true, "fallback_url": site + "/closed"})
	w.Create(rig.JSON{"url": site + "/b", "starts_at": "2999-01-01T00:00:00Z"})
	w.Create(rig.JSON{"url": site + "/c", "expires_at": "2020-01-01T00:00:00Z", "fallback_url": site + "/over"})
	w.Create(rig.JSON{
		"url": site + "/unused", "code": "split", "expires_at": "2999-01-01T00:00:00Z",
		"rules": []rig.JSON{{"url": site + "/de", "countries": []string{"DE"}, "devices": []string{"mobile"}}},
		"variants": []rig.JSON{
			{"url": site + "/x", "weight": 3}, {"url": site + "/y", "weight": 1},
			{"url": site + "/paused", "weight": 0},
		},
	})

	p.open("/app/links")
	p.see(".link", "Off Nowhere (later "+at+"/a)")
	p.see(".link", "Scheduled Nowhere (later "+at+"/b)")
	p.see(".link", "Expired Fallback "+at+"/over (was "+at+"/c)")
	p.see(".link", "1 rule, else 75% "+at+"/x · 25% "+at+"/y")
	p.seeNo(".link", "/unused")

	p.editing("split")
	p.see(".route", "Mobile · Germany "+at+"/de 75% of everyone else "+at+"/x 25% of everyone else "+at+"/y")
	p.seeNo(".route", "/unused")
	p.see(".notice", "Nobody is sent here")

	// Trying takes the form as it is, with a parameter that is not saved.
	p.click("UTM parameters")
	p.fill("Source", "unsaved")
	p.click("Try as…")
	p.see(".tried", "A, 75% "+site+"/x?utm_source=unsaved B, 25%")
	eval[bool](p, `document.querySelector("[name=device]").focus(), true`)
	p.press("M\t\tGermany")
	p.see(".tried", "Rule 1 sends this visitor to: "+site+"/de?utm_source=unsaved")
	p.audit("try as")
	p.setValue("Time", "3000-01-01T12:00")
	p.see(".tried", "The link has expired. This visitor is sent nowhere")
	p.click("Close")

	p.fill("Destination", site+"/still-unused")
	p.click("Save")
	p.see("#toasts", "Nobody gets the new destination")
}

func TestASpentCapIsShownAndCanBeReset(t *testing.T) {
	t.Parallel()
	p, w := newOwner(t)
	site := landingSite(t) + "/"
	w.Create(rig.JSON{"url": site, "code": "capped", "max_clicks": 2})
	w.Visit("capped").WantRedirect(site)
	p.open("/app/links")
	p.see(".link", "1 of 2 used")
	w.Visit("capped").WantRedirect(site)
	w.Visit("capped").Want(http.StatusGone)

	// The list catches up when its tab comes back into view.
	eval[bool](p, `document.dispatchEvent(new Event("visibilitychange"))`)
	p.see(".link", "Used up Nowhere")

	p.editing("capped")
	p.see(".route", "limit of 2 clicks is used up")
	p.fill("Title", "Typed before the reset")
	p.click("Schedule and limit", "Reset the count", "Reset")
	p.see(".section", "0 of 2 clicks used")
	p.seeNo(".route", "used up")
	p.see(".page-head", "0 of 2 used")
	p.see(".timeline", "Clicks used: 2 → 0")
	w.Visit("capped").WantRedirect(site)
	p.click("Save")
	p.see(".link", "1 of 2 used Typed before the reset")
}
