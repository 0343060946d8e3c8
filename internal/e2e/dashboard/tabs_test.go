package dashboard_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/testenv"
)

func namedWorkspace(t *testing.T, name string) rig.Workspace {
	t.Helper()
	w := cluster(t).Workspace(t)
	w.Patch("/api/v1/workspace", rig.JSON{"name": name}).Want(http.StatusOK)
	return w
}

// memberPath returns where the API keeps the person's membership.
func (p *person) memberPath(w rig.Workspace) string {
	p.t.Helper()
	var members struct{ Items []struct{ ID, Email string } }
	w.Get("/api/v1/members").Want(http.StatusOK).Decode(&members)
	i := slices.IndexFunc(members.Items, func(m struct{ ID, Email string }) bool { return m.Email == p.email })
	return "/api/v1/members/" + members.Items[i].ID
}

func (p *person) signIn(email string) {
	p.t.Helper()
	p.see("h1", "Sign in")
	p.fill("Email", email)
	p.fill("Password", password)
	p.click("Sign in")
	p.see("header.bar", "Links")
}

// comeBack tells the page that its tab has the focus again, which a headless browser never takes away.
func (p *person) comeBack() {
	p.t.Helper()
	eval[bool](p, `dispatchEvent(new Event("focus"))`)
}

func TestATabStaysInItsWorkspace(t *testing.T) {
	t.Parallel()
	site, acme, beta := landingSite(t), namedWorkspace(t, "Acme & Söhne"), namedWorkspace(t, "Beta")
	acme.Shorten(site + "/of-acme")
	beta.Shorten(site + "/of-beta")
	first := newMember(t, acme, "owner")
	first.click("Settings", "Import and export")

	second := first.secondTab()
	second.expectRefusal(http.StatusUnauthorized, "/api/v1/") // once the first has signed out
	second.open(invitation(beta.Caller, rig.JSON{"role": "editor"}))
	second.click("Join workspace")
	second.see("main", "of-beta")
	second.open("/app/links") // an address without a workspace opens the one that was used last
	second.see("main", "of-beta")

	file := first.download("CSV")
	if !strings.Contains(file, "of-acme") || !strings.HasPrefix(first.lastFile, "acme-söhne-links-") {
		t.Errorf("the first tab exported %s: %s", first.lastFile, file)
	}
	first.click("Links")
	first.see("main", "of-acme")
	for _, address := range eval[[]string](first, `[location.href, ...[...document.links].map(({href}) => href),
		...performance.getEntriesByType("resource").map(({name}) => name)]
			.filter((url) => /\/(api|app(?!\/assets))\//.test(url))`) {
		if !strings.Contains(address, fmt.Sprint("workspace=", acme.ID)) {
			t.Errorf("%s names no workspace", address)
		}
	}
	first.open(eval[string](first, "location.href"))
	first.see("main", "of-acme")

	first.click("Settings")
	first.fill("Workspace name", "Half a name")
	first.click("Workspace: Acme & Söhne", "Beta")
	first.see("dialog", "Leave without saving?")
	first.click("Cancel")
	if typed := first.input("Workspace name").Value; typed != "Half a name" {
		t.Errorf("after Cancel the field holds %q", typed)
	}
	first.click("Workspace: Acme & Söhne", "Beta", "Leave")
	first.see("main", "of-beta")

	first.click("Your account", "Sign out")
	first.see("h1", "Sign in")
	first.audit("sign in")
	first.signIn(first.email)
	first.see("main", "of-beta")
}

func TestATabNeverActsAsSomeoneElseAndKeepsWhatWasTyped(t *testing.T) {
	t.Parallel()
	ed, w := newOwner(t)
	ed.expectRefusal(http.StatusUnauthorized, "/api/v1/")
	ed.open("/app/settings/account")
	ed.fill("Your name", "Ed Typed")

	bo := ed.secondTab()
	bo.open(invitation(w.Caller, rig.JSON{"role": "owner"}))
	bo.see("h1", "You are already in")
	bo.click("Use another account")
	bo.email = testenv.Name() + "@example.com"
	testenv.Must(t, bo.Join(bo.email, password))

	// By script, since the page may have found out by itself and covered the button.
	eval[bool](ed, `!document.querySelector("main form").requestSubmit()`)
	ed.see("dialog", "Someone else has signed in")
	ed.audit("sign in again")
	if members := w.Get("/api/v1/members"); strings.Contains(string(members.Body), "Ed Typed") {
		t.Fatalf("the name was saved in another's session: %s", members)
	}
	ed.press(kb.Escape + kb.Escape)
	ed.fill("Password", "not the password")
	ed.press(kb.Enter)
	ed.see("dialog", "password is wrong")
	ed.fill("Password", password)
	ed.press(kb.Enter)
	ed.see("#toasts", "Name saved")
	ed.click("Members")
	ed.see("tr", "Ed Typed "+ed.email)

	bo.comeBack()
	bo.see("dialog", "Someone else has signed in")

	ed.click("API keys", "Create a key")
	ed.fill("Name", "Made after a break")
	_, err := cluster(t).Pool.Exec(t.Context(),
		`DELETE FROM sessions USING users u WHERE u.id = user_id AND email = $1`, ed.email)
	testenv.Must(t, err)
	ed.comeBack()
	ed.see("dialog", "The session has ended")
	ed.press(password + kb.Enter)
	ed.seeNo("dialog", "Sign in again")
	ed.click("Create key", "Done")
	ed.see("button:focus", "Create a key") // from where the keyboard can go on
	ed.see("tr", "Made after a break hop_")
	ed.see("tr", "by "+ed.email)
}

func TestANewRoleAndARemovalReachAnOpenTab(t *testing.T) {
	t.Parallel()
	w := cluster(t).Workspace(t)
	p := newMember(t, w, "viewer")
	p.expectRefusal(http.StatusForbidden, "/api/v1/")
	membership := p.memberPath(w)
	p.seeNo("header.bar", "New link")
	w.Patch(membership, rig.JSON{"role": "editor"}).Want(http.StatusOK)
	p.see("header.bar", "New link") // with no help: the tab asks by itself

	p.click("Settings", "Your account")
	p.fill("Your name", "Still here")
	w.Delete(membership).Want(http.StatusNoContent)
	p.comeBack()
	p.see(".ribbon", "You no longer have access")
	p.audit("removed, with unsaved work")
	if typed := p.input("Your name").Value; typed != "Still here" {
		t.Errorf("after the removal the field holds %q", typed)
	}
	p.click("Links", "Leave")
	p.see("h1", "You have no access to this workspace")
	p.seeNo("main", "Create workspace")
	p.audit("no access")
}
