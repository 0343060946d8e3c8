// Package accounts_test drives users, sessions, keys and access rules through the real binaries.
package accounts_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const (
	v1       = "/api/v1"
	password = "correct horse battery"
)

type me struct {
	User       struct{ ID, Email, Name string }
	Workspace  *struct{ ID, Name, Role string }
	Workspaces []struct{ ID string }
}

// person is a browser that is signed in.
type person struct {
	rig.Caller
	me
}

// stranger returns a browser with no cookie, at an address of its own.
func stranger(t *testing.T, c *rig.Cluster) rig.Caller {
	t.Helper()
	base, err := url.Parse(c.BaseURL)
	testenv.Must(t, err)
	client := c.Client("")
	client.Headers = []string{"Host", base.Host, "X-Forwarded-For", fmt.Sprintf("2001:db8:%x:%x::1", rand.N(1<<16), rand.N(1<<16))}
	return client.For(t)
}

func cookieOf(t *testing.T, answer rig.Answer) *http.Cookie {
	t.Helper()
	cookie, err := http.ParseSetCookie(answer.Header.Get("Set-Cookie"))
	testenv.Must(t, err)
	return cookie
}

// enter calls a route that signs in, and keeps the cookie.
func enter(t *testing.T, c *rig.Cluster, route string, body rig.JSON) person {
	t.Helper()
	p := person{Caller: stranger(t, c)}
	answer := p.Post(v1+route, body).Want(200)
	answer.Decode(&p.me)
	cookie := cookieOf(t, answer)
	p.Headers = append(p.Headers, "Cookie", cookie.Name+"="+cookie.Value)
	return p
}

func invite(by rig.Caller, fields rig.JSON) (id, token string) {
	var invitation struct{ ID, URL string }
	by.Post(v1+"/invitations", fields).Want(201).Decode(&invitation)
	_, token, _ = strings.Cut(invitation.URL, "/app/join#")
	return invitation.ID, token
}

func newEmail() string { return testenv.Name() + "@example.com" }

func member(t *testing.T, c *rig.Cluster, by rig.Caller, role string) person {
	t.Helper()
	_, token := invite(by, rig.JSON{"role": role})
	return enter(t, c, "/join", rig.JSON{"token": token, "email": newEmail(), "password": password})
}

func signIn(t *testing.T, c *rig.Cluster, p person) person {
	t.Helper()
	return enter(t, c, "/session", rig.JSON{"email": p.User.Email, "password": password})
}

func wantField(t *testing.T, answer rig.Answer, field string) {
	t.Helper()
	if answer.Want(422).JSON()["field"] != field {
		t.Errorf("the field %s is not named in %s", field, answer)
	}
}

func TestAnInvitationAdmitsOnePersonInItsRole(t *testing.T) {
	c := rig.Up(t)
	w, email := c.Workspace(t), newEmail()
	_, token := invite(w.Caller, rig.JSON{"role": "viewer", "email": strings.ToUpper(email)})
	if offer := stranger(t, c).Post(v1+"/join:preview", rig.JSON{"token": token}).Want(200).JSON(); offer["role"] != "viewer" || offer["email"] != email {
		t.Errorf("the offer is %v", offer)
	}
	wantField(t, stranger(t, c).Post(v1+"/join", rig.JSON{"token": token, "email": newEmail(), "password": password}), "email")
	wantField(t, stranger(t, c).Post(v1+"/join", rig.JSON{"token": token, "email": email, "password": "short"}), "password")
	wantField(t, stranger(t, c).Post(v1+"/join", rig.JSON{"token": token, "email": email, "password": password, "name": "a\x00"}), "name")

	join := rig.JSON{"token": token, "email": " " + email, "password": password, "name": "Zoë"}
	viewer := enter(t, c, "/join", join)
	stranger(t, c).Post(v1+"/join", join).Want(404)
	viewer.Get(v1 + "/urls/" + w.Shorten("https://example.com/")).Want(200)
	viewer.Post(v1+"/urls", rig.JSON{"url": "https://example.com/"}).Want(403)

	w.Patch(v1+"/members/"+viewer.User.ID, rig.JSON{"role": "editor"}).Want(200)
	if link := viewer.Post(v1+"/urls", rig.JSON{"url": "https://example.com/"}).Want(201).JSON(); link["created_by"] != email {
		t.Errorf("the link is %v", link)
	}
	viewer.Post(v1+"/invitations", rig.JSON{"role": "owner"}).Want(403)

	id, withdrawn := invite(w.Caller, rig.JSON{"role": "owner"})
	w.Delete(v1 + "/invitations/" + id).Want(204)
	viewer.Post(v1+"/join", rig.JSON{"token": withdrawn}).Want(404)
}

func TestAUserMovesBetweenWorkspacesAndATabStaysInItsOwn(t *testing.T) {
	c := rig.Up(t)
	first, second, foreign := c.Workspace(t), c.Workspace(t), c.Workspace(t)
	inFirst, inForeign := v1+"/urls/"+first.Shorten("https://example.com/"), v1+"/urls/"+foreign.Shorten("https://example.com/")
	ada := member(t, c, first.Caller, "editor")

	_, token := invite(second.Caller, rig.JSON{"role": "viewer"})
	wantField(t, stranger(t, c).Post(v1+"/join", rig.JSON{"token": token, "email": ada.User.Email, "password": "not her password"}), "password")
	ada.Post(v1+"/join", rig.JSON{"token": token}).Want(200)
	ada.Get(inFirst).Want(404)
	ada.Get(inFirst, "Hoplog-Workspace", fmt.Sprint(first.ID)).Want(200)
	ada.Get(fmt.Sprint(inFirst, "?workspace=", first.ID)).Want(200)
	ada.Get(fmt.Sprint(inForeign, "?workspace=", foreign.ID)).Want(403)
	first.Get(fmt.Sprint(inFirst, "?workspace=", second.ID)).Want(403)
	ada.Get(inForeign, "Hoplog-Workspace", fmt.Sprint(foreign.ID)).Want(403)
	ada.Patch(v1+"/session", rig.JSON{"workspace": fmt.Sprint(foreign.ID)}).Want(404)
	ada.Patch(v1+"/session", rig.JSON{"workspace": fmt.Sprint(first.ID)}).Want(200)
	ada.Get(inFirst).Want(200)

	var now me
	ada.Post(v1+"/workspace:leave", nil).Want(200)
	ada.Post(v1+"/workspace:leave", nil).Want(200).Decode(&now)
	if now.Workspace != nil {
		t.Errorf("after leaving both she is in %+v", now.Workspace)
	}
	ada.Get(v1 + "/urls").Want(403)
}

func TestSigningInStartsInTheLastWorkspace(t *testing.T) {
	c := rig.Up(t)
	first, second := c.Workspace(t), c.Workspace(t)
	ada := member(t, c, first.Caller, "editor")
	_, token := invite(second.Caller, rig.JSON{"role": "viewer"})
	ada.Post(v1+"/join", rig.JSON{"token": token}).Want(200)
	ada.Delete(v1 + "/session").Want(204)
	if again := signIn(t, c, ada); again.Workspace.ID != fmt.Sprint(second.ID) {
		t.Errorf("she is in %+v, want workspace %d", again.Workspace, second.ID)
	}
}

func TestARequestForOneUserIsRefusedInAnothersSession(t *testing.T) {
	c := rig.Up(t)
	w := c.Workspace(t)
	ada, bo := member(t, c, w.Caller, "editor"), member(t, c, w.Caller, "editor")
	_, token := invite(c.Workspace(t).Caller, rig.JSON{"role": "viewer"})
	adasTab := []string{"Hoplog-User", ada.User.ID}
	bo.Patch(v1+"/me", rig.JSON{"name": "Ada"}, adasTab...).Want(401)
	bo.Post(v1+"/join", rig.JSON{"token": token}, adasTab...).Want(401)
	bo.Delete(v1+"/session", adasTab...).Want(401)
	bo.Get(v1+"/urls", "Hoplog-User", bo.User.ID).Want(200)
	ada.Post(v1+"/join", rig.JSON{"token": token}, adasTab...).Want(200)
}

func TestAMembersKeysAndInvitationsFollowTheirRole(t *testing.T) {
	c := rig.Up(t)
	w := c.Workspace(t)
	stays, goes := member(t, c, w.Caller, "owner"), member(t, c, w.Caller, "owner")
	_, own := newKey(t, c, goes.Caller, "admin")
	_, derived := newKey(t, c, own, "write")
	_, token := invite(own, rig.JSON{"role": "owner"})
	link := rig.JSON{"url": "https://example.com/"}
	derived.Post(v1+"/urls", link).Want(201)

	stays.Patch(v1+"/members/"+goes.User.ID, rig.JSON{"role": "viewer"}).Want(200)
	own.Get(v1 + "/keys").Want(403)
	derived.Post(v1+"/urls", link).Want(403)
	derived.Get(v1 + "/urls").Want(200)
	stranger(t, c).Post(v1+"/join:preview", rig.JSON{"token": token}).Want(404)

	stays.Delete(v1 + "/members/" + goes.User.ID).Want(204)
	derived.Get(v1 + "/urls").Want(401)
	goes.Get(v1 + "/urls").Want(403)
	w.Patch(v1+"/members/"+stays.User.ID, rig.JSON{"role": "editor"}).Want(409)
}
