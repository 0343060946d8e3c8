package api

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"hoplog/internal/account"
	"hoplog/internal/command/links"
	"hoplog/internal/fault"
	"hoplog/internal/link"
)

type domainList struct {
	Main  string        `json:"main" doc:"The main host, which all workspaces share."`
	Items []link.Domain `json:"items" doc:"The workspace's own domains, pending ones included."`
	Next  *string       `json:"next" doc:"Always null."`
}

type newDomain struct {
	Domain string `json:"domain" example:"go.example.com"`
	links.DomainSettings
}

// DomainRef is the part of a request that names a domain.
type DomainRef struct {
	Domain string `path:"domain"`
}

func (a *api) domainOperations() {
	tags := []string{"Domains"}
	register(a, account.Viewer, huma.Operation{
		OperationID: "list-domains", Method: http.MethodGet, Path: "/domains", Tags: tags, Summary: "List domains",
	}, func(c *call, _ *struct{}) (*reply[domainList], error) {
		domains, err := a.LinkList.Domains(c, c.who.Workspace)
		return &reply[domainList]{domainList{Main: a.Site.Host, Items: orEmpty(domains)}}, err
	})
	register(a, account.Owner, huma.Operation{
		OperationID: "add-domain", Method: http.MethodPost, Path: "/domains", Tags: tags, Summary: "Add a domain",
		Description: "Point its DNS at Hoplog too. The operator's workspace gets it at once. Any other's is pending until it is " +
			"verified, or the operator approves it. A workspace has at most 1,000 domains.",
		DefaultStatus: http.StatusCreated,
	}, func(c *call, in *struct{ Body newDomain }) (*reply[link.Domain], error) {
		if err := a.checkNotServer(c, in.Body.Domain); err != nil {
			return nil, err
		}
		domain, err := a.Links.AddDomain(c, c.who, in.Body.Domain, in.Body.DomainSettings, false)
		return &reply[link.Domain]{domain}, err
	})
	register(a, account.Owner, huma.Operation{
		OperationID: "verify-domain", Method: http.MethodPost, Path: "/domains/{domain}/verify", Tags: tags,
		Summary:     "Verify a pending domain",
		Description: "Looks for the domain's proof in DNS. If it is there, the domain goes live; if not, the answer is 409.",
	}, func(c *call, in *DomainRef) (*reply[link.Domain], error) {
		domain, err := a.Links.VerifyDomain(c, c.who, in.Domain)
		return &reply[link.Domain]{domain}, err
	})
	register(a, account.Owner, huma.Operation{
		OperationID: "edit-domain", Method: http.MethodPatch, Path: "/domains/{domain}", Tags: tags, Summary: "Edit a domain",
	}, func(c *call, in *struct {
		DomainRef
		Body links.DomainSettings
	},
	) (*reply[link.Domain], error) {
		domain, err := a.Links.EditDomain(c, c.who, in.Domain, in.Body)
		return &reply[link.Domain]{domain}, err
	})
	register(a, account.Owner, huma.Operation{
		OperationID: "remove-domain", Method: http.MethodDelete, Path: "/domains/{domain}", Tags: tags, Summary: "Remove a domain",
		Description: "It must have no links.",
	}, func(c *call, in *DomainRef) (*struct{}, error) {
		return nil, a.Links.RemoveDomain(c, c.who, in.Domain)
	})
	a.claimOperations()
}

// ClaimRef is the part of a request that names a workspace's pending domain.
type ClaimRef struct {
	Workspace rowID `path:"workspace" doc:"The id of the workspace that has asked for the domain."`
	DomainRef
}

func (a *api) claimOperations() {
	const claim = "/operator/domain-claims/{workspace}/{domain}"
	tags := []string{"Operator"}
	register(a, operator, huma.Operation{
		OperationID: "list-domain-claims", Method: http.MethodGet, Path: "/operator/domain-claims", Tags: tags,
		Summary: "List the pending domains of all workspaces", Description: "At most 1,000; each workspace's newest come first.",
	}, func(c *call, _ *struct{}) (*reply[page[link.Claim]], error) {
		claims, err := a.LinkList.Claims(c)
		return replyPage(claims, ""), err
	})
	register(a, operator, huma.Operation{
		OperationID: "approve-domain-claim", Method: http.MethodPost, Path: claim + "/approve", Tags: tags,
		Summary: "Make a pending domain live without its proof",
	}, func(c *call, in *ClaimRef) (*reply[link.Domain], error) {
		if err := a.checkNotServer(c, in.Domain); err != nil {
			return nil, err
		}
		domain, err := a.Links.ApproveClaim(c, in.Workspace.number(), in.Domain)
		return &reply[link.Domain]{domain}, err
	})
	register(a, operator, huma.Operation{
		OperationID: "reject-domain-claim", Method: http.MethodDelete, Path: claim, Tags: tags, Summary: "Reject a pending domain",
	}, func(c *call, in *ClaimRef) (*struct{}, error) {
		return nil, a.Links.RejectClaim(c, in.Workspace.number(), in.Domain)
	})
}

// checkNotServer refuses the name by which a request has reached a Hoplog that has no base URL. That name is the main
// host in all but the setting, and as a domain it would stop serving the main host's links.
func (a *api) checkNotServer(c *call, name string) error {
	host, _ := link.ParseHost("domain", name)
	if a.Site.Guessed && !link.IsBareHost(host) && host == link.Hostname(string(c.http.Request().URI().Host())) {
		return fault.Field(fault.Conflict, "domain", "%s is the name of this server itself, which all workspaces share; "+
			"the operator can show it in short links by setting HOPLOG_BASE_URL", host)
	}
	return nil
}
