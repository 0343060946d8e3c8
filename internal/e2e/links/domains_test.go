package links_test

import (
	"net/url"
	"testing"

	"hoplog/internal/e2e/rig"
)

const domains = "/api/v1/domains"

func TestTheSameCodeOnTwoDomainsIsTwoLinks(t *testing.T) {
	rig.Both(t, func(t *testing.T, c *rig.Cluster) {
		w, a, b := c.Workspace(t), unique("a")+".test", unique("b")+".test"
		for _, domain := range []string{a, b} {
			w.AddDomain(rig.JSON{"domain": domain})
			w.Put(urls+"/go?domain="+domain, rig.JSON{"url": "https://example.com/" + domain}).Want(201)
		}
		w.Visit("go", "Host", b+":443").WantRedirect("https://example.com/" + b)
		w.Visit("go").Want(404)
		awaitBreakdown(t, w, "domain", "[{"+b+" 1}]")
		same(t, "clicks on the other", w.Get(urls + "/go/stats?domain=" + a).Want(200).JSON()["clicks"], 0)
		same(t, "listed on one", listed(w, "domain="+a), "[go]")
		same(t, "listed on the main host", listed(w, "domain="+url.QueryEscape(c.BaseURL)), "[]")
	})
}

func TestAnInternationalDomainIsOneDomainInBothSpellings(t *testing.T) {
	w := configured(t).Workspace(t)
	pending := claim(w, "Bücher.example")
	same(t, "stored", pending.Host, "xn--bcher-kva.example")
	w.Prove(pending)
	refused(t, w.Post(domains, rig.JSON{"domain": "xn--bcher-kva.example"}), 409, "domain")
	code := w.Create(rig.JSON{"url": "https://example.com/", "domain": "bücher.example"})
	w.Visit(code, "Host", "xn--bcher-kva.example").WantRedirect("https://example.com/")

	w.Delete(urls + "/" + code + "?domain=b%C3%BCcher.example").Want(204)
	w.Delete(domains + "/b%C3%BCcher.example").Want(204)
}

func TestADomainBelongsToOneWorkspace(t *testing.T) {
	c := configured(t)
	w, other, domain := c.Workspace(t), c.Workspace(t), unique("own")+".test"
	w.AddDomain(rig.JSON{"domain": domain})
	refused(t, other.Post(domains, rig.JSON{"domain": domain}), 409, "domain")
	refused(t, other.Post(urls, rig.JSON{"url": "example.com", "domain": domain}), 422, "domain")
	refused(t, other.Post(domains, rig.JSON{"domain": "s.test"}), 409, "domain")
	for _, name := range []string{"localhost", "127.0.0.1", "a.test/path", "a b.test", ""} {
		refused(t, other.Post(domains, rig.JSON{"domain": name}), 422, "domain")
	}

	code := w.Create(rig.JSON{"url": "example.com", "domain": domain, "code": "printed"})
	refused(t, w.Delete(domains+"/"+domain), 409, "domain")
	w.Delete(urls + "/" + code + "?domain=" + domain).Want(204)
	w.Delete(domains + "/" + domain).Want(204)
	other.AddDomain(rig.JSON{"domain": domain})
	refused(t, other.Post(urls, rig.JSON{"url": "example.com", "domain": domain, "code": code}), 409, "code")
}

func TestEachDomainHasItsOwnRootAndNotFoundDestination(t *testing.T) {
	w, domain := configured(t).Workspace(t), unique("roots")+".test"
	w.Visit("").WantRedirect("https://example.com/home")
	w.AddDomain(rig.JSON{"domain": domain, "root_url": "example.com/root"})
	w.Visit("", "Host", domain).WantRedirect("https://example.com/root")
	w.Visit("missing", "Host", domain).Want(404)
	w.Visit("app/", "Host", domain).Want(404)

	w.Patch(domains+"/"+domain, rig.JSON{"not_found_url": "example.com/lost"}).Want(200)
	w.Visit("missing", "Host", domain).WantRedirect("https://example.com/lost")
	w.Visit("", "Host", domain).WantRedirect("https://example.com/root")
	refused(t, w.Patch(domains+"/"+domain, rig.JSON{"not_found_url": domain + "/lost"}), 422, "not_found_url")
}

func TestAHostThatNobodyAddedServesNoLinks(t *testing.T) {
	w := configured(t).Workspace(t)
	code := w.Shorten("https://example.com/")
	w.Visit(code, "Host", "stranger.test").Want(404)
	for _, host := range []string{"S.TEST", "s.test.", "localhost:8080", "[::1]:8080", "192.0.2.1"} {
		w.Visit(code, "Host", host).Want(302)
	}
}

func TestForwardedAddressesFromAnUntrustedPeerAreIgnored(t *testing.T) {
	w := configured(t).Workspace(t)
	code := w.Create(rig.JSON{"url": "https://example.com/", "rules": []rig.JSON{{"url": "https://example.com/us", "countries": []string{"US"}}}})
	w.Visit(code, "X-Forwarded-For", "8.8.8.8").WantRedirect("https://example.com/")
}
