package links

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"time"

	"hoplog/internal/account"
	"hoplog/internal/fault"
	"hoplog/internal/link"
)

const dnsTimeout = 8 * time.Second

// VerifyDomain looks for a pending domain's proof in DNS, and makes the domain live if it is there. A domain that is
// live already is returned as it is.
func (s *Service) VerifyDomain(ctx context.Context, who account.Principal, name string) (d link.Domain, err error) {
	err = s.writeDomain(ctx, who.Workspace, name, func(ctx context.Context, u *unit, host string) error {
		d, err = u.domain(ctx, who.Workspace, host)
		return err
	})
	if err != nil || d.Status == link.Live {
		return d, err
	}
	if err := s.lookUpProof(ctx, who.Workspace, d.Proof); err != nil {
		return d, err
	}
	return s.ApproveClaim(ctx, who.Workspace, d.Host)
}

func (s *Service) lookUpProof(ctx context.Context, workspace uint64, proof *link.Proof) error {
	ctx, cancel := context.WithTimeout(ctx, dnsTimeout)
	defer cancel()
	release, err := s.lookups.Acquire(ctx, workspace)
	var records []string
	if err == nil {
		defer release()
		records, err = s.Resolver.LookupTXT(ctx, proof.Name+".") // the dot keeps the machine's search domains out
	}
	if answer, ok := errors.AsType[*net.DNSError](err); err != nil && (!ok || !answer.IsNotFound) {
		return &fault.Error{
			Kind: fault.Unavailable, Message: "DNS has given no answer for " + proof.Name + "; try again", Cause: err,
		}
	}
	// Some providers' forms keep the quotes or spaces that come with a pasted value.
	if slices.ContainsFunc(records, func(record string) bool { return strings.Trim(record, `" `) == proof.Value }) {
		return nil
	}
	if len(records) > 0 {
		return fault.New(fault.Conflict, "DNS has a TXT record at %s, but not with the value %s", proof.Name, proof.Value)
	}
	return fault.New(fault.Conflict, "DNS has no TXT record at %s yet; a new one can take some minutes to appear", proof.Name)
}

// ApproveClaim makes a workspace's pending domain live. A domain that is live already is returned as it is.
func (s *Service) ApproveClaim(ctx context.Context, workspace uint64, name string) (d link.Domain, err error) {
	err = s.writeDomain(ctx, workspace, name, func(ctx context.Context, u *unit, host string) error {
		if d, err = u.domain(ctx, workspace, host); err != nil || d.Status == link.Live {
			return err
		}
		if err := u.checkFree(host); err != nil {
			return err
		}
		u.grant(workspace, host)
		d.SetToken("")
		return nil
	})
	return d, err
}

// RejectClaim removes a workspace's pending domain.
func (s *Service) RejectClaim(ctx context.Context, workspace uint64, name string) error {
	return s.writeDomain(ctx, workspace, name, func(ctx context.Context, u *unit, host string) error {
		switch d, err := u.domain(ctx, workspace, host); {
		case err != nil:
			return err
		case d.Status == link.Live:
			return fault.Field(fault.Conflict, "domain", "%s is live already", host)
		}
		u.dropClaim(workspace, host)
		return nil
	})
}

func (u *unit) checkFree(host string) error {
	if u.hosts[host].workspace != 0 {
		return fault.Field(fault.Conflict, "domain", "%s is already in use on this server", host)
	}
	return nil
}

// grant turns a claim into a live domain.
func (u *unit) grant(workspace uint64, host string) {
	u.batch.Queue(`
		WITH claim AS (DELETE FROM domain_claims WHERE workspace_id = $1 AND host = $2 RETURNING *)
		INSERT INTO domains (host, workspace_id, root_url, not_found_url, created_at)
		SELECT host, workspace_id, root_url, not_found_url, created_at FROM claim`, workspace, host)
	u.announceHost(host)
}

func (u *unit) dropClaim(workspace uint64, host string) {
	u.batch.Queue(`DELETE FROM domain_claims WHERE workspace_id = $1 AND host = $2`, workspace, host)
}
