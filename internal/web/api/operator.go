package api

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"hoplog/internal/command/accounts"
)

// SearchInput asks for a page of the server's users or workspaces.
type SearchInput struct {
	Text string `query:"q" maxLength:"500"`
	IDPage
}

func (in *SearchInput) search() accounts.Search {
	return accounts.Search{Text: in.Text, Before: in.Cursor.number(), Limit: in.Limit + 1}
}

type userRemoval struct {
	IDRef
	LeaveOwnerless bool `query:"leave_ownerless" doc:"Go ahead even if the user is the only owner of a workspace."`
}

func operatorRoute(id, method, path, summary, description string) huma.Operation {
	return huma.Operation{
		OperationID: id, Method: method, Path: "/operator" + path, Tags: []string{"Operator"},
		Summary: summary, Description: description,
	}
}

func (a *api) serverUserOperations() {
	register(a, operator, operatorRoute("list-users", http.MethodGet, "/users", "List all users",
		"Newest first. q searches addresses and names.",
	), func(c *call, in *SearchInput) (*reply[page[accounts.ServerUser]], error) {
		users, err := a.Accounts.AllUsers(c, in.search())
		return replyIDPage(users, in.IDPage, func(u accounts.ServerUser) uint64 { return u.ID }), err
	})
	register(a, operator, operatorRoute("disable-user", http.MethodPost, "/users/{id}/disable", "Disable a user",
		"The user cannot sign in. Their sessions, keys, invitations and shared reports are revoked for good, and "+
			"the webhooks that they set up are paused.",
	), func(c *call, in *userRemoval) (*struct{}, error) {
		return nil, a.Accounts.DisableUser(c, c.who, in.ID.number(), in.LeaveOwnerless)
	})
	register(a, operator, operatorRoute("enable-user", http.MethodPost, "/users/{id}/enable", "Enable a user",
		"The user can sign in again, in the roles that they had.",
	), func(c *call, in *IDRef) (*struct{}, error) {
		return nil, a.Accounts.EnableUser(c, in.ID.number())
	})
	register(a, operator, operatorRoute("delete-user", http.MethodDelete, "/users/{id}", "Delete a user",
		"The links that the user made stay with their workspaces.",
	), func(c *call, in *userRemoval) (*struct{}, error) {
		return nil, a.Accounts.DeleteUser(c, c.who, in.ID.number(), in.LeaveOwnerless)
	})
}

func (a *api) serverWorkspaceOperations() {
	register(a, operator, operatorRoute("list-workspaces", http.MethodGet, "/workspaces", "List all workspaces",
		"Newest first. q searches their names and their members' addresses, or is a short link.",
	), func(c *call, in *SearchInput) (*reply[page[accounts.ServerWorkspace]], error) {
		found, err := a.Accounts.AllWorkspaces(c, a.Site, in.search())
		return replyIDPage(found, in.IDPage, func(w accounts.ServerWorkspace) uint64 { return w.ID }), err
	})
	register(a, operator, operatorRoute("disable-workspace", http.MethodPost, "/workspaces/{id}/disable",
		"Disable a workspace", "Its links answer 410, and its members, keys, shared reports and webhooks are shut out.",
	), func(c *call, in *IDRef) (*struct{}, error) {
		return nil, a.Accounts.SetWorkspaceDisabled(c, a.Links, in.ID.number(), true)
	})
	register(a, operator, operatorRoute("enable-workspace", http.MethodPost, "/workspaces/{id}/enable",
		"Enable a workspace", "All that disabling it stopped works again.",
	), func(c *call, in *IDRef) (*struct{}, error) {
		return nil, a.Accounts.SetWorkspaceDisabled(c, a.Links, in.ID.number(), false)
	})
	deletion := operatorRoute("delete-workspace", http.MethodDelete, "/workspaces/{id}", "Delete a workspace",
		"Deletes all that is in it, and erases its clicks. If this is interrupted, send it again.")
	deletion.Metadata = long
	register(a, operator, deletion, func(c *call, in *IDRef) (*struct{}, error) {
		return nil, a.Accounts.DeleteWorkspace(c, a.Links, c.who, in.ID.number())
	})
}
