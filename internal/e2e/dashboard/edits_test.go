package dashboard_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"hoplog/internal/e2e/rig"
)

// editing opens a link's editor. A save that comes too late is refused before it is merged, which is no fault.
func (p *person) editing(code string) {
	p.t.Helper()
	p.expectRefusal(http.StatusPreconditionFailed, "/api/v1/urls/")
	p.expectRefusal(http.StatusNotFound, "/api/v1/urls/")
	p.open("/app/links/edit?code=" + code)
}

func TestTwoPeopleEditOneLinkAndBothKeepTheirWork(t *testing.T) {
	t.Parallel()
	bob, w := newOwner(t)
	ann, site := newMember(t, w, "editor"), landingSite(t)
	w.Create(rig.JSON{"url": site + "/", "code": "shared", "tags": []string{"old", "stale"}})
	bob.editing("shared")
	ann.editing("shared")

	for _, edit := range []struct {
		*person
		tag, system, utm string
	}{{ann, "anns", "iOS", "Source"}, {bob, "bobs", "Android", "Medium"}} {
		edit.fill("Tags", edit.tag)
		edit.click("UTM parameters", "Targeting rules", "Add a rule", edit.system)
		edit.fill("Send to", site+"/"+edit.tag)
		edit.fill(edit.utm, edit.tag)
	}
	ann.fill("Short link", "renamed")
	ann.click("Remove stale", "Save")
	ann.see("#toasts", "Link saved")
	bob.click("Advanced")
	bob.fill("Other codes", "extra")
	bob.click("Save")
	bob.see("#toasts", "together with the changes by "+ann.email)

	wantFields(t, w, "shared", rig.JSON{
		"codes": []any{"renamed", "shared", "extra"}, "tags": []any{"old", "anns", "bobs"},
		"utm": rig.JSON{"source": "anns", "medium": "bobs"},
		"rules": []any{
			rig.JSON{"name": "rule 1", "url": site + "/anns", "os": []any{"iOS"}},
			rig.JSON{"name": "rule 2", "url": site + "/bobs", "os": []any{"Android"}},
		},
	})
}

func TestAConflictIsShownSideBySideEveryTime(t *testing.T) {
	t.Parallel()
	p, w := newOwner(t)
	site := landingSite(t)
	w.Create(rig.JSON{"url": site + "/", "code": "disputed", "password": "first"})
	theirs := func(patch rig.JSON) { w.Patch("/api/v1/urls/disputed", patch).Want(http.StatusOK) }
	p.editing("disputed")
	p.fill("Destination", site+"/mine")
	p.fill("Title", "Mine")
	p.click("Password", "Remove the password")
	theirs(rig.JSON{"title": "Theirs"})

	p.click("Save")
	p.see(".sides", "Keep yours Mine Keep theirs Theirs")
	p.audit("a conflict")
	p.click("Save with these")
	p.see("dialog .problem", "Choose one")
	p.click("Cancel", "Save", "Keep yours")

	// The answer to one conflict gives no leave to overwrite what comes after it.
	theirs(rig.JSON{"url": site + "/theirs", "tags": []string{"later"}})
	p.click("Save with these")
	p.see(".sides", "/mine Keep theirs "+site+"/theirs")
	p.click("Keep theirs")
	theirs(rig.JSON{"password": "second"})
	p.click("Save with these")
	p.see(".sides", "Keep yours Removed Keep theirs A new password")
	p.press(kb.ArrowRight + kb.Enter) // the focus is on the first choice
	p.see("#toasts", "Link saved")
	wantFields(t, w, "disputed",
		rig.JSON{"title": "Mine", "url": site + "/theirs", "tags": []any{"later"}, "has_password": true})
}

func TestAnEditFollowsItsLinkAndNotItsCode(t *testing.T) {
	t.Parallel()
	p, w := newOwner(t)
	site := landingSite(t)
	w.Create(rig.JSON{"url": site, "code": "moving"})
	p.editing("moving")
	p.fill("Title", "Followed")
	w.Patch("/api/v1/urls/moving", rig.JSON{"codes": []string{"moved"}}).Want(http.StatusOK)
	w.Create(rig.JSON{"url": site, "code": "moving", "title": "Newcomer"})
	p.click("Save")
	p.see("#toasts", "Link saved")
	wantFields(t, w, "moved", rig.JSON{"title": "Followed"})

	p.editing("moved")
	p.fill("Title", "Rescued")
	w.Delete("/api/v1/urls/moved").Want(http.StatusNoContent)
	w.Create(rig.JSON{"url": site, "code": "moved", "title": "Newcomer"})
	p.click("Save")
	p.see("dialog", "This link has been deleted")
	p.expectRefusal(http.StatusConflict, "/api/v1/urls")
	p.click("Go on as a new link", "Create link")
	p.see(".problem", "taken")
	p.fill("Short link", "rescued")
	p.click("Create link")
	p.see(".link", "Rescued")
	wantFields(t, w, "moving", rig.JSON{"title": "Newcomer"})
	wantFields(t, w, "moved", rig.JSON{"title": "Newcomer"})
}

func TestBulkActionsWorkOnLinksAsTheyAreNow(t *testing.T) {
	t.Parallel()
	p, w := newOwner(t)
	site, host := landingSite(t), strings.TrimPrefix(p.base, "http://")
	for _, code := range []string{"plain", "shelved", "reused"} {
		w.Create(rig.JSON{"url": site, "code": code, "archived": code == "shelved"})
	}
	p.open("/app/links?archived=any")
	p.click("Select "+host+"/plain", "Select all shown")
	w.Patch("/api/v1/urls/plain", rig.JSON{"tags": []string{"theirs"}}).Want(http.StatusOK)
	p.click("Tag")
	p.fill("Add tags", "mine")
	p.click("Apply")
	p.see("#toasts", "3 links tagged")
	wantFields(t, w, "plain", rig.JSON{"tags": []any{"theirs", "mine"}})

	p.click("Select "+host+"/plain", "Select all shown")
	w.Delete("/api/v1/urls/reused").Want(http.StatusNoContent)
	w.Create(rig.JSON{"url": site, "code": "reused"})
	p.click("Archive")
	p.see("#toasts", "1 link archived; 1 needed no change; 1 had been deleted")
	wantFields(t, w, "reused", rig.JSON{"archived": false})
	p.click("Undo")
	p.see("#toasts", "1 link restored")
	wantFields(t, w, "plain", rig.JSON{"archived": false})
	wantFields(t, w, "shelved", rig.JSON{"archived": true})

	p.click("Select " + host + "/plain")
	w.Patch("/api/v1/urls/plain", rig.JSON{"title": "In use again"}).Want(http.StatusOK)
	eval[bool](p, `[1, 2].forEach(() => document.querySelector(".bulk > :last-child").click()), true`)
	p.see("dialog", "edited since this page was loaded")
	if dialogs := eval[int](p, `document.querySelectorAll("dialog").length`); dialogs != 1 {
		t.Errorf("a double click on Delete opened %d dialogs", dialogs)
	}
	w.Patch("/api/v1/urls/plain", rig.JSON{"title": "And again"}).Want(http.StatusOK)
	p.click("Delete")
	p.see("dialog", "Not deleted")
	wantFields(t, w, "plain", rig.JSON{"title": "And again"})

	p.click("Cancel", "Select all shown", "Archive")
	p.see("#toasts", "archived")
	p.open("/app/links")
	p.see("main", "All links are archived")
}
