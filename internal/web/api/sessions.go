package api

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gofiber/fiber/v2"

	"hoplog/internal/account"
	"hoplog/internal/command/accounts"
	"hoplog/internal/fault"
)

type credentials struct {
	Email    string `json:"email"`
	Password string `json:"password" maxLength:"256"`
}

type workspaceChoice struct {
	Workspace rowID `json:"workspace" doc:"The id of one of the user's workspaces."`
}

type setupState struct {
	Needed bool `json:"needed" doc:"There is no user yet."`
}

type invitationToken struct {
	Token string `json:"token" doc:"What follows the # in the link."`
}

type invitationPreview struct {
	Workspace     uint64       `json:"workspace_id,string"`
	WorkspaceName string       `json:"workspace_name"`
	Role          account.Role `json:"role" enum:"viewer,editor,owner"`
	Email         string       `json:"email" doc:"Empty if anyone may use it."`
}

type joinForm struct {
	Token    string `json:"token" doc:"What follows the # in the link."`
	Email    string `json:"email,omitzero" doc:"Leave it out to join as the user who is signed in."`
	Password string `json:"password,omitzero" maxLength:"256" doc:"That of the address's account, or one of 10 characters or more for a new account."`
	Name     string `json:"name,omitzero" doc:"For a new account."`
}

type setupForm struct {
	Token         string `json:"token" doc:"What follows the # in the link."`
	Email         string `json:"email"`
	Password      string `json:"password" doc:"10 to 256 characters."`
	Name          string `json:"name,omitzero"`
	WorkspaceName string `json:"workspace_name,omitzero"`
}

// maxFormBytes bounds what a caller without credentials can make the server parse.
const maxFormBytes = 16 << 10

func (a *api) sessionOperations() {
	a.documentSessions()
	tags := []string{"Sessions"}
	register(a, public, huma.Operation{
		OperationID: "sign-in", Method: http.MethodPost, Path: "/session", Tags: tags, Summary: "Sign in", MaxBodyBytes: maxFormBytes,
		Description: "Sets the cookie that the dashboard uses in place of a key. Wrong passwords are limited.",
	}, func(c *call, in *struct{ Body credentials }) (*reply[me], error) {
		return a.enter(c, func() (string, error) { return a.Accounts.SignIn(c, in.Body.Email, in.Body.Password, c.address) })
	})
	register(a, signedIn, huma.Operation{
		OperationID: "switch-workspace", Method: http.MethodPatch, Path: "/session", Tags: tags, Summary: "Switch workspace",
		Description: "Requests that name no workspace act on this one, and so does the user's next session. A request " +
			"names one in the header " + workspaceHeader + " or in the query parameter " + workspaceQuery + ".",
	}, func(c *call, in *struct{ Body workspaceChoice }) (*reply[me], error) {
		return a.switchTo(c, in.Body.Workspace.number())
	})
	register(a, signedIn, huma.Operation{
		OperationID: "sign-out", Method: http.MethodDelete, Path: "/session", Tags: tags, Summary: "Sign out",
	}, func(c *call, _ *struct{}) (*struct{}, error) {
		err := a.Accounts.SignOut(c, a.sessionToken(c))
		if err == nil {
			c.http.Set(fiber.HeaderSetCookie, a.cookie("").String())
		}
		return nil, err
	})
	register(a, public, huma.Operation{
		OperationID: "get-setup", Method: http.MethodGet, Path: "/setup", Tags: tags, Summary: "Ask whether nobody can sign in yet",
	}, func(c *call, _ *struct{}) (*reply[setupState], error) {
		needed, err := a.Accounts.NeedsSetup(c)
		return &reply[setupState]{setupState{needed}}, err
	})
	register(a, public, huma.Operation{
		OperationID: "set-up", Method: http.MethodPost, Path: "/setup", Tags: tags, Summary: "Create the first owner", MaxBodyBytes: maxFormBytes,
		Description: "Needs the token of the link that Hoplog prints when it starts. Signs the owner in.",
	}, func(c *call, in *struct{ Body setupForm }) (*reply[me], error) {
		form := in.Body
		return a.admit(c, accounts.Newcomer{
			Token: form.Token, Email: form.Email, Password: form.Password, Name: form.Name, WorkspaceName: form.WorkspaceName,
		})
	})
	register(a, public, huma.Operation{
		OperationID: "preview-invitation", Method: http.MethodPost, Path: "/join:preview", Tags: tags, MaxBodyBytes: maxFormBytes,
		Summary: "See what an invitation offers", Description: "A POST, so that the token stays out of logs.",
	}, func(c *call, in *struct{ Body invitationToken }) (*reply[invitationPreview], error) {
		offer, err := a.Accounts.Offer(c, in.Body.Token)
		preview := invitationPreview{offer.Workspace, offer.WorkspaceName, offer.Role, offer.Email}
		return &reply[invitationPreview]{preview}, err
	})
	register(a, public, huma.Operation{
		OperationID: "join", Method: http.MethodPost, Path: "/join", Tags: tags, Summary: "Accept an invitation", MaxBodyBytes: maxFormBytes,
		Description: "Creates the user if the address is new, and signs the user in.",
	}, a.join)
}

// documentSessions shows the cookie as the way into the operations that refuse a key.
func (a *api) documentSessions() {
	document := a.huma.OpenAPI()
	document.Components.SecuritySchemes["session"] = &huma.SecurityScheme{
		Type: "apiKey", In: "cookie", Name: "__Host-hoplog_session",
		Description: "Set by signing in, and accepted wherever a key is. Its name has no prefix over http, and ends in any port.",
	}
	document.OnAddOperation = append(document.OnAddOperation, func(_ *huma.OpenAPI, op *huma.Operation) {
		if op.Extensions["x-role"] == signedIn {
			op.Security = []map[string][]string{{"session": {}}}
		}
	})
}

func (a *api) join(c *call, in *struct{ Body joinForm }) (*reply[me], error) {
	form, session := in.Body, a.sessionToken(c)
	if form.Email != "" || (session == "" && c.http.Get(userHeader) == "") {
		return a.admit(c, accounts.Newcomer{Token: form.Token, Email: form.Email, Password: form.Password, Name: form.Name})
	}
	if err := a.resume(c); err != nil {
		return nil, err
	}
	workspace, err := a.Accounts.JoinSignedIn(c, c.who, form.Token)
	if err != nil {
		return nil, err
	}
	return a.switchTo(c, workspace)
}

func (a *api) admit(c *call, newcomer accounts.Newcomer) (*reply[me], error) {
	newcomer.From = c.address
	return a.enter(c, func() (string, error) { return a.Accounts.Join(c, newcomer) })
}

// enter gives the browser the session that open returns. Another site must not sign a visitor in either, or the
// visitor's links would go to that site's account.
func (a *api) enter(c *call, open func() (token string, err error)) (*reply[me], error) {
	if !a.onMainHost(c) {
		return nil, fault.New(fault.Forbidden, "sign in at %s", a.Site.BaseURL())
	}
	if err := checkOrigin(c); err != nil {
		return nil, err
	}
	token, err := open()
	if err != nil {
		return nil, err
	}
	c.http.Set(fiber.HeaderSetCookie, a.cookie(token).String())
	return a.replySession(c, token)
}

func (a *api) switchTo(c *call, workspace uint64) (*reply[me], error) {
	token := a.sessionToken(c)
	if err := a.Accounts.Switch(c, token, workspace); err != nil {
		return nil, err
	}
	return a.replySession(c, token)
}

// replySession answers with a session as it is after a change.
func (a *api) replySession(c *call, token string) (_ *reply[me], err error) {
	if c.who, err = a.Accounts.Resume(c, token, 0); err != nil {
		return nil, err
	}
	return a.replyMe(c)
}
