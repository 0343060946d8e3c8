package link

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

// ScanParameter in the query of a short link marks the visit as the scan of a QR code.
const ScanParameter = "qr=1"

// Site is where this Hoplog is reached.
type Site struct {
	Scheme string
	Host   string // the main host, with its port if it has one
	// Guessed means that the operator has not named the main host, so that any name may be it.
	Guessed bool
	// Former holds the other names that the main host has had. The API reads them when it starts.
	Former []string
}

// ParseSite reads a base URL such as https://s.example.com.
func ParseSite(baseURL string) (Site, error) {
	u, err := whatwg.Parse(baseURL)
	if err != nil || (u.Scheme() != "http" && u.Scheme() != "https") || u.Href(false) != u.Protocol()+"//"+u.Host()+"/" {
		return Site{}, fmt.Errorf("%q is not a scheme and a host with no path, such as https://s.example.com", baseURL)
	}
	return Site{Scheme: u.Scheme(), Host: u.Host()}, nil
}

// BaseURL returns the address of the main host, with no trailing slash.
func (s Site) BaseURL() string { return s.Scheme + "://" + s.Host }

// IsMain reports whether a request's Host, unless it is a workspace's domain, means the main host.
func (s Site) IsMain(host string) bool {
	name := Hostname(host)
	return s.Guessed || name == Hostname(s.Host) || IsBareHost(name)
}

// IsFormer reports whether a request's Host is a name that the main host had earlier.
func (s Site) IsFormer(host string) bool { return slices.Contains(s.Former, Hostname(host)) }

// DomainName returns how a link's stored domain is shown.
func (s Site) DomainName(domain string) string { return cmp.Or(domain, s.Host) }

// Domain is the inverse of DomainName, for a host as a user types it. No name means the main host.
func (s Site) Domain(field, name string) (string, error) {
	if name == "" || name == s.Host {
		return "", nil
	}
	host, err := ParseHost(field, name)
	if err != nil || host == Hostname(s.Host) || s.IsFormer(host) {
		return "", err
	}
	return host, nil
}

// Locate checks how an API client has named a link, and returns the stored domain to look in.
func (s Site) Locate(domainName, code string) (string, error) {
	if !Plausible(code) {
		return "", NotFound(code)
	}
	return s.Domain("domain", domainName)
}

// ShortURL returns the address that visitors follow.
func (s Site) ShortURL(domain, code string) string {
	return s.Scheme + "://" + s.DomainName(domain) + "/" + strings.ReplaceAll(url.PathEscape(code), "%2F", "/")
}
