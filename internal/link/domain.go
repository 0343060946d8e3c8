package link

import "time"

// MaxDomains is the most domains of one workspace, pending ones included.
const MaxDomains = 1000

// The states of a domain.
const (
	Live    = "live"
	Pending = "pending" // claimed, and neither proven nor approved
)

// Domain is a host for short links, other than the main one. While it is live, it belongs to one workspace.
type Domain struct {
	Host        string    `json:"domain" doc:"In its ASCII form." example:"go.example.com"`
	Status      string    `json:"status" enum:"live,pending" doc:"A pending domain serves nothing and takes no links, until it is proven or the operator approves it."`
	Proof       *Proof    `json:"proof,omitzero" doc:"For a pending domain: the DNS record that proves it."`
	RootURL     string    `json:"root_url" doc:"Where a visit without a code goes. Empty for the 404 page."`
	NotFoundURL string    `json:"not_found_url" doc:"Where a visit with an unknown code goes. Empty for the 404 page."`
	CreatedAt   time.Time `json:"created_at"`
}

// Proof is the DNS record by which a workspace shows that it controls a domain.
type Proof struct {
	Type  string `json:"type" example:"TXT"`
	Name  string `json:"name" example:"_hoplog.go.example.com"`
	Value string `json:"value"`
}

// SetToken makes the domain pending, with the proof for a claim's token. With no token it is live.
func (d *Domain) SetToken(token string) {
	d.Status, d.Proof = Live, nil
	if token != "" {
		d.Status, d.Proof = Pending, &Proof{Type: "TXT", Name: "_hoplog." + d.Host, Value: "hoplog-proof=" + token}
	}
}

// Claim is a pending domain, as the operator sees it.
type Claim struct {
	Host          string    `json:"domain"`
	Workspace     uint64    `json:"workspace,string"`
	WorkspaceName string    `json:"workspace_name"`
	CreatedAt     time.Time `json:"created_at"`
}
