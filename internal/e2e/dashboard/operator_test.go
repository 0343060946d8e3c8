package dashboard_test

import (
	"cmp"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"hoplog/internal/e2e/rig"
)

// The operator acts on the whole server, so this test has one of its own.
func TestTheOperator(t *testing.T) {
	t.Parallel()
	c := rig.New(t, rig.Options{Env: []string{"HOPLOG_WEBHOOK_ALLOW=127.0.0.1"}})
	p := newPerson(t)
	p.base = c.API.URL
	p.join(invitation(c.Admin.For(t), rig.JSON{"role": "owner"}))
	manageUsersAndWorkspaces(p, c)
	sendEveryExampleOfTheReference(p, c)
}

func manageUsersAndWorkspaces(p *person, c *rig.Cluster) {
	t := p.t
	w, email := c.Workspace(t), "spammer@example.com"
	w.Patch("/api/v1/workspace", rig.JSON{"name": "Spam Ltd"}).Want(http.StatusOK)
	code := w.Shorten(landingSite(t))
	token := tokenOf(invitation(w.Caller, rig.JSON{"role": "owner"}))
	visitor, login := c.Client("").For(t), rig.JSON{"email": email, "password": password}
	visitor.Post("/api/v1/join", rig.JSON{"token": token, "email": email, "password": password, "name": longName}).
		Want(http.StatusOK)

	p.click("Workspace: My workspace", "New workspace")
	p.press(longName + kb.Enter)
	p.see("header.bar", "Wolfe")

	p.click("Settings", "All users")
	p.auditTables("all users")
	p.click("Actions for "+email, "Disable")
	p.see("dialog", "This leaves 1 workspace without an owner: Spam Ltd.")
	p.audit("disabling a user")
	p.click("Disable")
	p.see("tr", email+" Disabled")
	visitor.Post("/api/v1/session", login).Want(http.StatusForbidden)
	p.click("Actions for "+email, "Enable")
	p.see("tr", email+" Enabled")
	visitor.Post("/api/v1/session", login).Want(http.StatusOK)
	p.click("Actions for "+email, "Delete", "Delete")
	p.seeNo("table", email)

	p.click("All workspaces")
	p.auditTables("all workspaces")
	p.fill("Search", c.BaseURL+"/"+code)
	p.seeNo("table", "My workspace")
	p.see("tr", "no owner")
	p.click("Actions for Spam Ltd", "Disable", "Disable")
	p.see("tr", "Disabled")
	w.Visit(code).Want(http.StatusGone)
	p.click("Actions for Spam Ltd", "Delete")
	p.press("Spam" + kb.Enter)
	p.see("dialog", "That is not its name")
	p.press(" Ltd" + kb.Enter)
	p.see("main", "Nothing matches")
	w.Visit(code).Want(http.StatusNotFound)
}

// sendEveryExampleOfTheReference runs each command as it is shown, with a value for each word in capitals. It must
// succeed, unless it needs a row or a token that the test does not have, and is refused only for that.
func sendEveryExampleOfTheReference(p *person, c *rig.Cluster) {
	t, admin, site := p.t, c.Admin.For(p.t), landingSite(p.t)
	p.click("Workspace: "+longName, "My workspace")
	p.see("header.bar", "My workspace")
	p.click("Settings", "API reference")
	p.see("main", "/urls/{code}")
	eval[bool](p, `document.querySelectorAll(".operation").forEach((row) => { row.open = true; }) ?? true`)
	p.see(".operation:last-child pre", "curl")
	commands := eval[[]string](p,
		`[...document.querySelectorAll(".operation")].map((row) => row.querySelector("pre").textContent)`)
	// Signing in comes first. Deleting and leaving come last, and signing out after them.
	rank := func(command string) int {
		return strings.Count(command, "-X DELETE") + strings.Count(command, "-X DELETE '"+p.base+"/api/v1/session") -
			strings.Count(command, "-c cookies") + strings.Count(command, ":leave")
	}
	slices.SortStableFunc(commands, func(a, b string) int { return rank(a) - rank(b) })

	admin.Post("/api/v1/join", rig.JSON{ // a second owner, so that the first can leave
		"token": tokenOf(invitation(admin, rig.JSON{"role": "owner"})), "email": "bo@example.com", "password": password,
	}).Want(http.StatusOK)
	link := admin.Post("/api/v1/urls", rig.JSON{"url": site + "/pricing", "track_conversions": true}).
		Want(http.StatusCreated).JSON()
	visit := c.Workspace(t).Visit(link["code"].(string)).Want(http.StatusFound)
	_, click, _ := strings.Cut(visit.Location(), "hoplog_id=")
	share := tokenOf(admin.Post("/api/v1/shares", rig.JSON{"name": "All"}).Want(http.StatusCreated).JSON()["url"].(string))
	values := map[string]string{
		"CODE": link["code"].(string), "IDS": link["id"].(string), "CLICK_ID": click, "HOPLOG_SHARE": share,
		"EMAIL": p.email, "PASSWORD": password, "CURRENT_PASSWORD": password, "NEW_PASSWORD": password,
		"DOMAIN": "go.example.com", "URL": site, "NOT_FOUND_URL": site, "FILE": "-",
		"ID": "999999", "DELIVERY": "999999", "WORKSPACE": "999999", "TOKEN": "none",
	}
	words, missing := regexp.MustCompile(`\b[A-Z_]{2,}\b`), regexp.MustCompile(`999999|"none"`)
	folder := t.TempDir()
	for _, shown := range commands {
		command := words.ReplaceAllStringFunc(shown, func(word string) string { return cmp.Or(values[word], word) })
		command = strings.ReplaceAll(command, "https://example.com", site) // so that no webhook leaves this machine
		if strings.Contains(command, "/live") {
			command += " --no-buffer --output /dev/full" // which ends the stream at its first byte
		}
		if strings.Contains(command, ":leave") {
			command += " -H 'Hoplog-Workspace: 1'" // another example has moved the session to a workspace with one owner
		}
		shell := exec.CommandContext(t.Context(), "sh", "-c", command+` --silent --noproxy '*' --write-out '\n%{http_code}'`)
		shell.Dir, shell.Env = folder, append(rig.Environ(), "KEY="+admin.Key)
		shell.Stdin = strings.NewReader("url\n" + site + "\n")
		output, _ := shell.Output() // if curl cannot run, there is no status
		status, _ := strconv.Atoi(string(output[max(len(output)-3, 0):]))
		if status/100 != 2 && (status != http.StatusNotFound || !missing.MatchString(command)) {
			t.Errorf("%s\ngave %.300s", shown, output)
		}
	}
	p.refusals = append(p.refusals, "status of 401") // one example changed the password
}
