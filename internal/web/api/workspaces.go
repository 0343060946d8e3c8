package api

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"hoplog/internal/account"
	"hoplog/internal/command/accounts"
)

type me struct {
	User       *accounts.User       `json:"user" doc:"Null for an API key."`
	Workspace  *accounts.Workspace  `json:"workspace" doc:"The one that requests act on. Null for a member of none."`
	Workspaces []accounts.Workspace `json:"workspaces"`
	Operator   bool                 `json:"operator" doc:"The caller manages the server: an owner of its first workspace, or an admin key of it."`

	CanCreateWorkspaces bool `json:"can_create_workspaces"`
}

// TransformSchema says which fields may be null, which huma cannot do for an object.
func (me) TransformSchema(_ huma.Registry, schema *huma.Schema) *huma.Schema {
	for _, name := range []string{"user", "workspace"} {
		if property := schema.Properties[name]; property.Ref != "" {
			schema.Properties[name] = &huma.Schema{
				Description: property.Description, AnyOf: []*huma.Schema{{Ref: property.Ref}, {Type: "null"}},
			}
		}
	}
	return schema
}

type naming struct {
	Name string `json:"name" doc:"At most 100 characters." example:"Acme"`
}

type passwordChange struct {
	Current string `json:"current_password" maxLength:"256"`
	New     string `json:"new_password" doc:"10 to 256 characters."`
}

func (a *api) workspaceOperations() {
	a.serverUserOperations()
	a.serverWorkspaceOperations()
	tags := []string{"Accounts"}
	register(a, authenticated, huma.Operation{
		OperationID: "get-me", Method: http.MethodGet, Path: "/me", Tags: tags, Summary: "Get the caller's workspace and role",
	}, func(c *call, _ *struct{}) (*reply[me], error) { return a.replyMe(c) })
	register(a, signedIn, huma.Operation{
		OperationID: "rename-me", Method: http.MethodPatch, Path: "/me", Tags: tags, Summary: "Change the user's name",
	}, func(c *call, in *struct{ Body naming }) (*reply[me], error) {
		if err := a.Accounts.RenameUser(c, c.who.User, in.Body.Name); err != nil {
			return nil, err
		}
		return a.replyMe(c)
	})
	register(a, signedIn, huma.Operation{
		OperationID: "change-password", Method: http.MethodPut, Path: "/me/password", Tags: tags, Summary: "Change the user's password",
		Description: "Ends the user's other sessions.",
	}, func(c *call, in *struct{ Body passwordChange }) (*struct{}, error) {
		return nil, a.Accounts.ChangePassword(c, a.sessionToken(c), in.Body.Current, in.Body.New, c.address)
	})
	register(a, signedIn, huma.Operation{
		OperationID: "create-workspace", Method: http.MethodPost, Path: "/workspaces", Tags: tags, Summary: "Create a workspace",
		Description:   "For operators, unless HOPLOG_OPEN_WORKSPACES is set. The user owns it, and the session moves to it.",
		DefaultStatus: http.StatusCreated,
	}, func(c *call, in *struct{ Body naming }) (*reply[me], error) {
		id, err := a.Accounts.CreateWorkspace(c, c.who, in.Body.Name)
		if err != nil {
			return nil, err
		}
		return a.switchTo(c, id)
	})
	register(a, account.Owner, huma.Operation{
		OperationID: "rename-workspace", Method: http.MethodPatch, Path: "/workspace", Tags: tags, Summary: "Rename the workspace",
	}, func(c *call, in *struct{ Body naming }) (*reply[me], error) {
		if err := a.Accounts.RenameWorkspace(c, c.who, in.Body.Name); err != nil {
			return nil, err
		}
		return a.replyMe(c)
	})
	register(a, signedIn, huma.Operation{
		OperationID: "leave-workspace", Method: http.MethodPost, Path: "/workspace:leave", Tags: tags, Summary: "Leave the workspace",
		Description: "The keys that the user made in it are revoked. Its last owner cannot leave.",
	}, func(c *call, _ *struct{}) (*reply[me], error) {
		if err := checkRole(c, account.Viewer); err != nil {
			return nil, err
		}
		if err := a.Accounts.RemoveMember(c, c.who, c.who.User); err != nil {
			return nil, err
		}
		return a.replySession(c, a.sessionToken(c))
	})
}

func (a *api) replyMe(c *call) (*reply[me], error) {
	workspaces, err := a.Accounts.Workspaces(c, c.who)
	if err != nil {
		return nil, err
	}
	body := me{Workspaces: orEmpty(workspaces), Operator: c.who.Operator}
	for _, workspace := range workspaces {
		if workspace.ID == c.who.Workspace {
			body.Workspace = &workspace
		}
	}
	if c.who.Key == 0 {
		body.CanCreateWorkspaces = a.Accounts.MayCreateWorkspaces(c.who)
		body.User, err = a.Accounts.User(c, c.who.User)
	}
	return &reply[me]{body}, err
}
