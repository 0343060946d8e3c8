package links_test

import (
	"fmt"
	"testing"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/link"
	"hoplog/internal/testenv"
)

const claims = "/api/v1/operator/domain-claims"

func claim(w rig.Workspace, name string) (d link.Domain) {
	w.Post(domains, rig.JSON{"domain": name, "not_found_url": "https://example.com/claimed"}).Want(201).Decode(&d)
	return d
}

func TestAClaimServesNothingAndBlocksNobody(t *testing.T) {
	c := rig.Up(t) // with no base URL, any name may be the server's
	a, b, name := c.Workspace(t), c.Workspace(t), unique("server")+".test"
	code := a.Shorten("https://example.com/a")

	pending := claim(b, name)
	a.Visit(code, "Host", name).WantRedirect("https://example.com/a")
	b.Visit("missing", "Host", name).Want(404)
	same(t, "status", pending.Status, link.Pending)
	refused(t, b.Post(urls, rig.JSON{"url": "example.com", "domain": name}), 422, "domain")
	refused(t, b.Post(domains, rig.JSON{"domain": name}), 409, "domain")

	a.AddDomain(rig.JSON{"domain": name})
	rig.SetTXT(pending.Proof.Name, pending.Proof.Value)
	refused(t, b.Post(domains+"/"+name+"/verify", nil), 409, "domain")
	b.Delete(domains + "/" + name).Want(204)
	a.Visit(a.Create(rig.JSON{"url": "example.com/own", "domain": name}), "Host", name).WantRedirect("https://example.com/own")
}

func TestOnlyTheWorkspacesOwnProofMakesADomainLive(t *testing.T) {
	rig.Both(t, func(t *testing.T, c *rig.Cluster) {
		w, rival, name := c.Workspace(t), c.Workspace(t), unique("proof")+".test"
		pending, rivals, verify := claim(w, name), claim(rival, name), domains+"/"+name+"/verify"
		refused(t, w.Post(verify, nil), 409, "")
		rig.SetTXT(pending.Proof.Name, "v=spf1 -all", `"`+pending.Proof.Value+`"`)
		same(t, "the name of the record", rivals.Proof.Name, pending.Proof.Name)
		refused(t, rival.Post(verify, nil), 409, "")
		c.Workspace(t).Post(verify, nil).Want(404)

		w.Patch(domains+"/"+name, rig.JSON{"root_url": "example.com/root"}).Want(200)
		for range 2 {
			same(t, "status", w.Post(verify, nil).Want(200).JSON()["status"], link.Live)
		}
		w.Visit("", "Host", name).WantRedirect("https://example.com/root")
		w.Visit("missing", "Host", name).WantRedirect("https://example.com/claimed")

		w.Post(domains+"/"+claim(w, unique("x")+rig.BrokenZone).Host+"/verify", nil).Want(503)
	})
}

func TestTheOperatorAddsAtOnceAndApprovesOrRejects(t *testing.T) {
	c := rig.Up(t)
	operator, w := c.Admin.For(t), c.Workspace(t)
	own, approved, rejected := unique("own")+".test", unique("approved")+".test", unique("rejected")+".test"
	same(t, "status", operator.Post(domains, rig.JSON{"domain": own}).Want(201).JSON()["status"], link.Live)

	claim(w, approved)
	claim(w, rejected)
	path := func(name string) string { return fmt.Sprintf("%s/%d/%s", claims, w.ID, name) }
	waiting := func() (names []string) {
		var page struct{ Items []link.Claim }
		operator.Get(claims).Want(200).Decode(&page)
		for _, claim := range page.Items {
			if claim.Workspace == w.ID {
				names = append(names, claim.Host)
			}
		}
		return names
	}
	same(t, "claims", waiting(), []string{rejected, approved})
	w.Post(path(approved)+"/approve", nil).Want(403)
	operator.Post(path(approved)+"/approve", nil).Want(200)
	operator.Delete(path(approved)).Want(409)
	operator.Delete(path(rejected)).Want(204)
	operator.Post(path(rejected)+"/approve", nil).Want(404)
	same(t, "claims", waiting(), "[]")
	w.Visit("missing", "Host", approved).WantRedirect("https://example.com/claimed")
}

func TestTheNameByWhichTheServerIsReachedCannotBecomeADomain(t *testing.T) {
	c := rig.Up(t)
	operator, w, name := c.Admin.For(t), c.Workspace(t), unique("reached")+".test"
	refused(t, operator.Post(domains, rig.JSON{"domain": name}, "Host", name+":8080"), 409, "domain")
	claim(w, name)
	refused(t, operator.Post(fmt.Sprintf("%s/%d/%s/approve", claims, w.ID, name), nil, "Host", name), 409, "domain")
}

func TestARemovedDomainDoesNotServeTheMainHostsLinks(t *testing.T) {
	c := rig.Up(t)
	w, name, code := c.Workspace(t), unique("removed")+".test", unique("printed")
	w.AddDomain(rig.JSON{"domain": name})
	w.Create(rig.JSON{"url": "example.com", "domain": name, "code": code})
	w.Delete(urls + "/" + code + "?domain=" + name).Want(204)
	w.Delete(domains + "/" + name).Want(204)

	c.Workspace(t).Create(rig.JSON{"url": "example.com/other", "code": code})
	w.Visit(code, "Host", name).Want(404)
}

func TestAWorkspaceHasALimitedNumberOfDomains(t *testing.T) {
	c := rig.Up(t)
	w := c.Workspace(t)
	_, err := c.Pool.Exec(t.Context(), `
		INSERT INTO domain_claims SELECT $1, n || '.many.test', 'token', '', '' FROM generate_series(2, $2) n`, w.ID, link.MaxDomains)
	testenv.Must(t, err)
	claim(w, "1.many.test")
	refused(t, w.Post(domains, rig.JSON{"domain": "0.many.test"}), 409, "domain")
	_, err = c.Pool.Exec(t.Context(), `DELETE FROM domain_claims WHERE workspace_id = $1`, w.ID)
	testenv.Must(t, err)
}
