package api

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/gofiber/fiber/v2"

	"hoplog/internal/account"
	"hoplog/internal/command/accounts"
	"hoplog/internal/fault"
	"hoplog/internal/link"
)

// The access of an operation that needs no role in a workspace.
const (
	public        account.Role = "public"        // needs no credentials
	authenticated account.Role = "authenticated" // needs any key or session
	signedIn      account.Role = "signed-in"     // is about a person, so it needs a session
	operator      account.Role = "operator"      // is about the whole server; see account.Principal.Operator
)

// All the tabs of a browser share one cookie, so each request of the dashboard says whom and what its tab shows. It is
// refused if the session is another user's by now, or if the caller cannot act in that workspace.
const (
	userHeader      = "Hoplog-User"
	workspaceHeader = "Hoplog-Workspace"
	workspaceQuery  = "workspace" // the same as the header, for addresses such as that of a picture
)

// authorize finds out who is calling, and refuses a caller who lacks the access or is past the rate limit.
func (a *api) authorize(c *call, access account.Role) error {
	moveWorkspaceToHeader(c)
	if access == public {
		return nil
	}
	if err := a.authenticate(c); err != nil {
		return err
	}
	if err := a.rates.take(c.who, a.Rate); err != nil {
		return err
	}
	switch {
	case access == signedIn && c.who.Key != 0:
		return fault.New(fault.Forbidden, "this is for a user who is signed in, not for an API key")
	case access == operator && !c.who.Operator:
		return fault.New(fault.Forbidden, "this is for the server's operators: the owners of its first workspace")
	case access == signedIn || access == authenticated || access == operator:
		return nil
	}
	return checkRole(c, access)
}

// moveWorkspaceToHeader takes the workspace out of the query, where operations would refuse it as unknown.
func moveWorkspaceToHeader(c *call) {
	request := c.http.Request()
	if query := request.URI().QueryArgs(); query.Has(workspaceQuery) {
		request.Header.SetBytesV(workspaceHeader, query.Peek(workspaceQuery))
		query.Del(workspaceQuery)
		request.URI().SetQueryStringBytes(query.QueryString())
	}
}

func (a *api) authenticate(c *call) (err error) {
	// Any other scheme is meant for a proxy in front of Hoplog.
	if scheme, key, _ := strings.Cut(c.http.Get(fiber.HeaderAuthorization), " "); strings.EqualFold(scheme, "Bearer") {
		c.who, err = a.Accounts.Authenticate(c, strings.TrimSpace(key))
		return err
	}
	if a.sessionToken(c) == "" && c.http.Get(userHeader) == "" {
		return fault.New(fault.Unauthorized, "send an API key, as Authorization: Bearer KEY")
	}
	return a.resume(c)
}

// resume identifies the caller by the session cookie.
func (a *api) resume(c *call) (err error) {
	if err := checkOrigin(c); err != nil {
		return err
	}
	c.who, err = a.Accounts.Resume(c, a.sessionToken(c), rowID(c.http.Get(workspaceHeader)).number())
	if meant := c.http.Get(userHeader); err == nil && meant != "" && rowID(meant).number() != c.who.User {
		return fault.New(fault.Unauthorized, "someone else has signed in with this browser")
	}
	return err
}

func checkRole(c *call, role account.Role) error {
	meant := c.http.Get(workspaceHeader)
	switch {
	case c.who.Workspace == 0 || (meant != "" && rowID(meant).number() != c.who.Workspace):
		return fault.New(fault.Forbidden, "you have no access to this workspace")
	case c.who.Role.Includes(role):
		return nil
	case c.who.Key != 0:
		return fault.New(fault.Forbidden, "this needs the role %s, and the key acts as %s", role, c.who.Role)
	}
	return fault.New(fault.Forbidden, "this needs the role %s, and yours is %s", role, c.who.Role)
}

// checkOrigin refuses a change that another site's page has made a browser send. Browsers put one of these headers on
// every such request, and let no page alter them; a request with neither is not a browser's.
func checkOrigin(c *call) error {
	if method := c.http.Method(); method == http.MethodGet || method == http.MethodHead {
		return nil
	}
	site, origin := c.http.Get("Sec-Fetch-Site"), c.http.Get(fiber.HeaderOrigin)
	ours := site == "same-origin"
	if site == "" {
		from, err := url.Parse(origin)
		ours = origin == "" || (err == nil && strings.EqualFold(from.Host, string(c.http.Request().Host())))
	}
	if !ours {
		return fault.New(fault.Forbidden, "a page of another site cannot make this request")
	}
	return nil
}

func (a *api) onMainHost(c *call) bool { return a.Site.IsMain(string(c.http.Request().URI().Host())) }

// sessionToken returns the request's session cookie. On a workspace's own domain, whose DNS is not ours, there is none.
func (a *api) sessionToken(c *call) string {
	if !a.onMainHost(c) {
		return ""
	}
	return strings.Clone(c.http.Cookies(a.cookie("").Name))
}

// cookie returns the cookie that holds a session's token, or with no token the one that removes it.
func (a *api) cookie(token string) *http.Cookie {
	// Browsers share cookies between ports, so the name tells apart several Hoplogs on one machine.
	port := strings.TrimPrefix(a.Site.Host, link.Hostname(a.Site.Host))
	cookie := &http.Cookie{
		Name: "hoplog_session" + strings.ReplaceAll(port, ":", "_"), Value: token, Path: "/",
		MaxAge: int(accounts.SessionLife.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
	}
	if a.Site.Scheme == "https" {
		cookie.Name, cookie.Secure = "__Host-"+cookie.Name, true // the prefix keeps sibling domains from setting it
	}
	if token == "" {
		cookie.MaxAge = -1
	}
	return cookie
}
