package accounts

import (
	"cmp"
	"context"
	"math"
	"strings"
	"time"

	"hoplog/internal/account"
	"hoplog/internal/link"
)

const maxSearch = 500 // characters

// Search selects a page of all users or all workspaces, newest first.
type Search struct {
	Text   string // empty matches everything
	Before uint64 // the last id of the page before; 0 for the first page
	Limit  int
}

// ServerUser is a user as the operator sees them.
type ServerUser struct {
	User
	CreatedAt   time.Time `json:"created_at"`
	Disabled    bool      `json:"disabled"`
	Operator    bool      `json:"operator"`
	Workspaces  int       `json:"workspaces" doc:"How many the user is a member of."`
	SoleOwnerOf []string  `json:"sole_owner_of" doc:"The names of the enabled workspaces that have no other owner who can sign in."`
}

// ServerWorkspace is a workspace as the operator sees it.
type ServerWorkspace struct {
	ID        uint64    `json:"id,string"`
	Name      string    `json:"name"`
	CreatedAt time.Time `json:"created_at"`
	Status    string    `json:"status" enum:"enabled,disabled,deleting" doc:"If it stays at deleting, delete it again."`
	First     bool      `json:"first" doc:"It is the operator's, and can be neither disabled nor deleted."`
	Owners    []string  `json:"owners" doc:"The addresses of its first three owners who can sign in."`
	Members   int       `json:"members"`
	Links     int       `json:"links" doc:"Counted up to 10,000."`
}

// soleOwnerOf selects the names of the enabled workspaces whose only owner is the user u.
const soleOwnerOf = `SELECT w.name FROM members m JOIN workspaces w ON w.id = m.workspace_id
	WHERE m.user_id = u.id AND m.role = 'owner' AND w.disabled_at IS NULL AND NOT ` + anotherOwner + ` ORDER BY w.id`

// AllUsers lists the users whose address or name contains the text.
func (s *Service) AllUsers(ctx context.Context, search Search) ([]ServerUser, error) {
	text, err := account.ParseText("q", search.Text, maxSearch)
	if err != nil {
		return nil, err
	}
	return list[ServerUser](ctx, s, "users", `
		SELECT id, email, name, created_at, disabled_at IS NOT NULL, id IN (`+operators+`),
			(SELECT count(*) FROM members WHERE user_id = u.id), ARRAY(`+soleOwnerOf+`)
		FROM users u WHERE id < $1 AND strpos(lower(email || ' ' || name), lower($3)) > 0
		ORDER BY id DESC LIMIT $2`, cmp.Or(search.Before, math.MaxInt64), search.Limit, text)
}

// AllWorkspaces lists the workspaces whose name, or the address of one of whose members, contains the text. A short
// link as the text finds the workspace that it belongs to, which is where a report of abuse starts.
func (s *Service) AllWorkspaces(ctx context.Context, site link.Site, search Search) ([]ServerWorkspace, error) {
	text, err := account.ParseText("q", search.Text, maxSearch)
	if err != nil {
		return nil, err
	}
	return list[ServerWorkspace](ctx, s, "workspaces", `
		SELECT id, name, created_at,
			CASE WHEN deleting_since IS NOT NULL THEN 'deleting' WHEN disabled_at IS NOT NULL THEN 'disabled' ELSE 'enabled' END,
			id = (SELECT first_workspace FROM installation),
			ARRAY(SELECT email FROM members m JOIN users u ON u.id = m.user_id
				WHERE m.workspace_id = w.id AND m.role = 'owner' AND u.disabled_at IS NULL ORDER BY m.joined_at LIMIT 3),
			(SELECT count(*) FROM members WHERE workspace_id = w.id),
			(SELECT count(*) FROM (SELECT FROM links WHERE workspace_id = w.id LIMIT 10000) counted)
		FROM workspaces w WHERE id < $1 AND (strpos(lower(name), lower($3)) > 0
			OR id IN (SELECT workspace_id FROM members JOIN users u ON u.id = user_id WHERE strpos(u.email, lower($3)) > 0)
			OR id IN (SELECT workspace_id FROM codes WHERE key = $4))
		ORDER BY id DESC LIMIT $2`, cmp.Or(search.Before, math.MaxInt64), search.Limit, text, keyOf(site, text))
}

// keyOf returns the key of a short link that is written with or without its scheme, or "" for other text.
func keyOf(site link.Site, text string) string {
	if _, rest, found := strings.Cut(text, "://"); found {
		text = rest
	}
	text, _, _ = strings.Cut(text, "?")
	host, code, found := strings.Cut(text, "/")
	domain, err := site.Domain("q", host)
	if !found || err != nil {
		return ""
	}
	return link.Key(domain, code)
}
