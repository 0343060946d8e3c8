package accounts_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/testenv"
)

var setupLink = regexp.MustCompile(`/app/setup#(\w+)`)

func TestThePrintedLinkCreatesTheFirstOwnerOnce(t *testing.T) {
	c := rig.New(t, rig.Options{})
	var token string
	testenv.Eventually(t, printed(c, "Shorten a URL", 1))
	if found := setupLink.FindStringSubmatch(c.API.Log()); found != nil {
		token = found[1]
	}
	if stranger(t, c).Get(v1 + "/setup").Want(200).JSON()["needed"] != true {
		t.Error("a new installation needs no set-up")
	}
	// Someone who is invited with the admin key can sign in before there is an owner.
	invitation := c.Admin.For(t).Post(v1+"/invitations", rig.JSON{"role": "editor"}).Want(201).JSON()["url"].(string)
	enter(t, c, "/join", rig.JSON{"token": invitation[strings.IndexByte(invitation, '#')+1:], "email": "bo@example.com", "password": password})
	if stranger(t, c).Get(v1 + "/setup").Want(200).JSON()["needed"] != false {
		t.Error("a member is asked to set Hoplog up")
	}
	form := rig.JSON{"token": "guess", "email": "ada@example.com", "password": password, "workspace_name": "Acme"}
	stranger(t, c).Post(v1+"/setup", form).Want(404)
	form["token"] = token
	owner := enter(t, c, "/setup", form)
	if owner.Workspace.Name != "Acme" || owner.Workspace.Role != "owner" {
		t.Errorf("the owner is in %+v", owner.Workspace)
	}
	code := c.Admin.For(t).Post(v1+"/urls", rig.JSON{"url": "https://example.com/"}).Want(201).JSON()["code"].(string)
	form["email"] = "eve@example.com"
	stranger(t, c).Post(v1+"/setup", form).Want(404)

	testenv.Must(t, c.API.Restart(t.Context()))
	testenv.Eventually(t, printed(c, "Shorten a URL", 2))
	owner.Get(v1 + "/urls/" + code).Want(200)
	log := c.API.Log()
	if strings.Count(log, token) != 1 || len(setupLink.FindAllString(log, -1)) != 1 || strings.Contains(log, c.Admin.Key) {
		t.Error("a second link, or a secret, was printed")
	}
}

func printed(c *rig.Cluster, text string, times int) func() error {
	return func() error {
		if n := strings.Count(c.API.Log(), text); n != times {
			return fmt.Errorf("%q was printed %d times", text, n)
		}
		return nil
	}
}

// commands runs `hoplog admin` on a cluster's data folder.
type commands struct {
	t *testing.T
	c *rig.Cluster
}

func (a commands) run(input string, args ...string) (string, error) {
	cmd := a.c.Command(a.t.Context(), "hoplog", append([]string{"admin"}, args...)...)
	cmd.Env, cmd.Stdin = append(cmd.Env, "HOPLOG_DATA="+a.c.API.Dir), strings.NewReader(input)
	output, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(output)), err
}

func (a commands) must(input string, args ...string) string {
	a.t.Helper()
	output, err := a.run(input, args...)
	if err != nil {
		a.t.Fatalf("%v: %v: %s", args, err, output)
	}
	return output
}

func (a commands) refuses(cause string, args ...string) {
	a.t.Helper()
	if output, err := a.run("short\n", args...); err == nil || !strings.Contains(output, cause) {
		a.t.Errorf("%v: got %q, %v; want a failure that says %q", args, output, err, cause)
	}
}

func TestTheOperatorNeedsOnlyTheDataFolderOrTheDatabase(t *testing.T) {
	c, email := rig.Up(t), newEmail()
	admin := commands{t, c}

	id := admin.must("", "workspace", "Second brand")
	if list := admin.must("", "workspaces", "--data", t.TempDir(), "--postgres-url", c.PostgresURL); !strings.Contains(list, id+"\tSecond brand") {
		t.Errorf("the workspaces are %s", list)
	}
	admin.must(password+"\r\n", "owner", email, "--workspace", id)
	owner := enter(t, c, "/session", rig.JSON{"email": email, "password": password})
	if owner.Workspace.ID != id || owner.Workspace.Role != "owner" {
		t.Errorf("the owner is in %+v", owner.Workspace)
	}
	admin.must("new "+password, "password", email)
	owner.Get(v1 + "/me").Want(401)
	enter(t, c, "/session", rig.JSON{"email": email, "password": "new " + password})

	var first, holder me
	c.Admin.For(t).Get(v1 + "/me").Want(200).Decode(&first)
	c.Client(admin.must("", "key", "Reports", "--scope", "read", "--expires", "1h")).For(t).
		Get(v1 + "/me").Want(200).Decode(&holder)
	if holder.Workspace.ID != first.Workspace.ID || holder.Workspace.Role != "viewer" {
		t.Errorf("the key is for %+v", holder.Workspace)
	}
	token := strings.TrimPrefix(admin.must("", "invite", "--role", "viewer"), c.BaseURL+"/app/join#")
	stranger(t, c).Post(v1+"/join:preview", rig.JSON{"token": token}).Want(200)

	for cause, args := range map[string][]string{
		"has an account already": {"owner", email},
		"10 to 256 characters":   {"password", email},
		"no user has":            {"password", newEmail()},
		"no workspace 999999":    {"key", "CI", "--workspace", "999999"},
		"no Hoplog is running":   {"workspaces", "--data", t.TempDir()},
	} {
		admin.refuses(cause, args...)
	}
}

func TestTheOperatorShutsOutUsersAndWorkspacesByCommand(t *testing.T) {
	c := rig.Up(t)
	admin, w := commands{t, c}, c.Workspace(t)
	w.Patch(v1+"/workspace", rig.JSON{"name": "Spam Ltd"}).Want(200)
	ada, id, code := member(t, c, w.Caller, "owner"), fmt.Sprint(w.ID), w.Shorten("https://example.com/")
	email := ada.User.Email

	if found := admin.must("", "workspaces", c.BaseURL+"/"+code); found != id+"\tSpam Ltd\tenabled\t"+email {
		t.Errorf("the short link finds %q", found)
	}
	admin.refuses("--leave-ownerless must be set, because this user is the only owner of “Spam Ltd”",
		"disable", "user", email)
	admin.must("", "disable", "user", email, "--leave-ownerless")
	ada.Get(v1 + "/me").Want(401)
	if found := admin.must("", "users", email); found != email+"\t\tdisabled" {
		t.Errorf("the user is listed as %q", found)
	}
	admin.must("", "enable", "user", email)
	ada = signIn(t, c, ada)

	admin.must("", "disable", "workspace", id)
	w.Visit(code).Want(410)
	admin.refuses("is disabled", "key", "CI", "--workspace", id)
	admin.must("", "enable", "workspace", id)
	w.Visit(code).Want(302)

	admin.refuses(`is named "Spam Ltd"`, "delete", "workspace", id, "--name", "Acme")
	admin.must("", "delete", "workspace", id, "--name", "Spam Ltd")
	w.Visit(code).Want(404)
	admin.refuses("there is no workspace", "enable", "workspace", id)
	admin.must("", "delete", "user", email)
	ada.Get(v1 + "/me").Want(401)
}
