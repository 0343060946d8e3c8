// Package account says who is acting and what they may do. It does no I/O.
package account

// Role is a level of access to one workspace. Each role includes those before it.
type Role string

// The roles, weakest first.
const (
	Viewer Role = "viewer"
	Editor Role = "editor"
	Owner  Role = "owner"
)

// Includes reports whether r may do all that other may.
func (r Role) Includes(other Role) bool {
	return r == other || r == Owner || (r == Editor && other == Viewer)
}

// Principal is an authenticated caller, confined to one workspace.
type Principal struct {
	Workspace uint64
	Role      Role
	Name      string // how histories name the caller: an email address, or a key's name
	User      uint64 // the person signed in, or the one who made the key; 0 for a key of the operator
	Key       uint64 // the API key in use; 0 in a session

	// Operator is true for an owner of the operator's workspace, whichever workspace they are acting in, and for that
	// workspace's admin keys. Operators manage the whole server.
	Operator bool
}
