package dashboard_test

import (
	"net/http"
	"strings"
	"testing"

	"hoplog/internal/e2e/rig"
)

func TestADomainGoesLiveByItsProofOrByApproval(t *testing.T) {
	t.Parallel()
	p, w := newOwner(t)
	p.click("Settings", "Domains", "Add a domain")
	p.fill("Domain", "proven.example.test")
	p.click("Add domain")
	p.see("table", "proven.example.test Pending")

	p.expectRefusal(http.StatusConflict, "/api/v1/domains/proven.example.test/verify")
	p.click("Check DNS")
	p.see("form", "no TXT record at _hoplog.proven.example.test")
	p.audit("a pending domain")
	rig.SetTXT(p.input("Record name").Value, p.input("Record value").Value)
	p.click("Check DNS")
	p.see("table", "proven.example.test Live")
	p.seeNo("main", "Check DNS")

	long := strings.Repeat("approved", 7) + ".example.test"
	for _, name := range []string{long, "rejected.example.test"} {
		w.Post("/api/v1/domains", rig.JSON{"domain": name}).Want(http.StatusCreated)
	}
	operator := newPerson(t)
	operator.join(invitation(cluster(t).Admin.For(t), rig.JSON{"role": "owner"}))
	operator.click("Settings", "Domain requests")
	operator.see("table", long)
	operator.audit("domain requests")
	operator.click("Approve "+long, "Approve domain")
	operator.seeNo("main", long)
	operator.click("Reject rejected.example.test", "Reject")
	operator.seeNo("main", "rejected.example.test")

	p.click("Members", "Domains")
	p.see("table", long+" Live")
	p.seeNo("main", "rejected.example.test")
	p.audit("domains")
}
