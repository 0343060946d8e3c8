package dashboard_test

import (
	"fmt"
	"net/http"
	"testing"

	"hoplog/internal/e2e/rig"
)

// loseNextWrite makes the page's next write of a link fail as a broken connection does: after the server has done it,
// or before it got there.
func (p *person) loseNextWrite(arrives bool) {
	p.t.Helper()
	eval[bool](p, fmt.Sprintf(`{
		const real = fetch;
		window.fetch = async (url, options) => {
			if (options.method === "GET" || !url.startsWith("/api/v1/urls")) return real(url, options);
			window.fetch = real;
			if (%t) await real(url, options);
			throw new TypeError("Failed to fetch");
		};
		true
	}`, arrives))
}

// failTo presses a form's button and loses the answer.
func (p *person) failTo(button string, arrives bool) {
	p.t.Helper()
	p.loseNextWrite(arrives)
	p.click(button)
	p.see(".problem", "cannot be reached")
}

func wantLinks(t *testing.T, w rig.Workspace, want int) {
	t.Helper()
	if got := w.Get("/api/v1/urls").Want(http.StatusOK).JSON()["items"].([]any); len(got) != want {
		t.Fatalf("want %d links, got %v", want, got)
	}
}

func TestARetryAfterALostAnswerMakesNoSecondLink(t *testing.T) {
	t.Parallel()
	p, w := newOwner(t)
	site := landingSite(t)

	p.fill("Long link", site+"/pasted")
	p.failTo("Shorten", true)
	p.click("Shorten")
	p.see(".link", "/pasted")
	wantLinks(t, w, 1)

	for i, arrives := range []bool{true, false} {
		code := fmt.Sprint("corrected-", i)
		p.click("New link")
		p.fill("Destination", site)
		p.failTo("Create link", arrives)
		p.fill("Destination", site+"/right")
		p.fill("Short link", code)
		p.click("Create link")
		p.see(".link", code)
		w.Visit(code).WantRedirect(site + "/right")
		wantLinks(t, w, 2+i)
	}

	// An empty box means "keep the password", so the person must hear that the first try has set one.
	p.click("New link", "Password")
	p.fill("Destination", site)
	p.fill("Password", "second thoughts")
	p.failTo("Create link", true)
	p.fill("Password", "")
	p.click("Create link")
	p.see(".problem", "with a password. You are now editing that link")
	wantLinks(t, w, 4)
}

func TestARetriedEditIsDoneOnce(t *testing.T) {
	t.Parallel()
	p, w := newOwner(t)
	site := landingSite(t)
	w.Create(rig.JSON{"url": site, "code": "before"})

	p.editing("before")
	p.fill("Short link", "after")
	p.fill("Tags", "kept, regretted")
	p.click("Targeting rules", "Add a rule", "iOS")
	p.fill("Send to", site) // the server adds a slash, and a name
	p.failTo("Save", true)
	p.click("Remove regretted", "Android", "Save")
	p.see("#toasts", "Link saved")
	wantFields(t, w, "before", rig.JSON{
		"codes": []any{"after", "before"}, "tags": []any{"kept"},
		"rules": []any{rig.JSON{"name": "rule 1", "url": site + "/", "os": []any{"iOS", "Android"}}},
	})

	for _, arrives := range []bool{true, false} {
		title := fmt.Sprint("Arrives: ", arrives)
		p.editing("after")
		p.fill("Title", "First try")
		p.failTo("Save", arrives)
		w.Patch("/api/v1/urls/after", rig.JSON{"tags": []string{title}}).Want(http.StatusOK)
		p.fill("Title", title)
		p.click("Save")
		p.see("#toasts", "together with")
		wantFields(t, w, "after", rig.JSON{"title": title, "tags": []any{title}})
	}
}

func TestTheEditorKeepsItsWorkThroughASignInAndASwitch(t *testing.T) {
	t.Parallel()
	p, w := newOwner(t)
	site := landingSite(t)
	other := cluster(t).Workspace(t)
	invitation := other.Post("/api/v1/invitations", rig.JSON{"role": "editor"}).Want(http.StatusCreated)
	p.open(invitation.JSON()["url"].(string))
	p.click("Join workspace")
	p.see("main", "No links yet")
	name := func(of rig.Workspace) string {
		return of.Get("/api/v1/me").JSON()["workspace"].(rig.JSON)["name"].(string)
	}

	p.open(fmt.Sprint("/app/links/new?workspace=", w.ID))
	p.fill("Destination", site+"/typed")
	p.fill("Short link", "survivor")
	p.click("Targeting rules", "Add a rule", "iOS")
	p.fill("Send to", site+"/ios")
	p.click("Workspace: "+name(w), name(other))
	p.see("dialog", "Leave without saving?")
	p.click("Cancel")

	p.expectRefusal(http.StatusUnauthorized, "/api/v1/")
	eval[bool](p, `fetch("/api/v1/session", {method: "DELETE"}).then((answer) => answer.ok)`)
	eval[bool](p, `document.querySelector("main form").requestSubmit(), true`) // the page may be covered already
	p.see("dialog", "Sign in again")
	p.fill("Password", password)
	p.click("Sign in")
	p.see(".link", "survivor")
	wantFields(t, w, "survivor",
		rig.JSON{"rules": []any{rig.JSON{"name": "rule 1", "url": site + "/ios", "os": []any{"iOS"}}}})
	wantLinks(t, other, 0)
}
