package link

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

// MaxURLBytes is the longest destination, as given and as stored.
const MaxURLBytes = 8192

var (
	schemePattern   = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*:`)
	hostPortPattern = regexp.MustCompile(`^(localhost|[^:/]+\.[^:/]+):\d+([/?#]|$)`)
	neverSchemes    = []string{"javascript", "data", "file", "vbscript", "blob"}
)

// Policy is the operator's choice of which destinations are allowed. The zero value allows http and https.
type Policy struct {
	schemes []string
	blocked map[string]bool
	checked map[string]string
}

// Accepting returns a policy that takes some addresses as checked already. Each maps to its stored form.
func (p Policy) Accepting(checked map[string]string) Policy {
	p.checked = checked
	return p
}

// NewPolicy allows the given schemes beside http and https, and refuses the given hosts and their subdomains.
func NewPolicy(extraSchemes, blockedHosts []string) (Policy, error) {
	p := Policy{blocked: map[string]bool{}}
	for _, scheme := range extraSchemes {
		scheme = strings.ToLower(strings.TrimRight(strings.TrimSpace(scheme), ":/"))
		if slices.Contains(neverSchemes, scheme) {
			return Policy{}, fmt.Errorf("the scheme %s: can never be allowed", scheme)
		}
		p.schemes = append(p.schemes, scheme)
	}
	for _, name := range blockedHosts {
		host, err := ParseHost("blocked host", strings.TrimPrefix(strings.TrimSpace(name), "*."))
		if err != nil {
			return Policy{}, err
		}
		p.blocked[host] = true
	}
	return p, nil
}

// Destination returns an address as a browser would read it, or says why no link may lead there.
func (p Policy) Destination(field, raw string) (string, error) {
	if href, ok := p.checked[raw]; ok {
		return href, nil
	}
	raw = strings.TrimSpace(raw)
	switch {
	case raw == "":
		return "", invalid(field, "is required")
	case len(raw) > MaxURLBytes:
		return "", invalid(field, "is longer than %d bytes", MaxURLBytes)
	}
	href := raw
	if !isCanonical(raw) {
		var err error
		if href, err = p.parse(field, raw); err != nil {
			return "", err
		}
	}
	host, _ := Split(href)
	for name := Hostname(host); name != ""; _, name, _ = strings.Cut(name, ".") {
		if p.blocked[name] {
			return "", invalid(field, "leads to %s, which the operator has blocked", name)
		}
	}
	return href, nil
}

func (p Policy) parse(field, raw string) (string, error) {
	if !utf8.ValidString(raw) || strings.ContainsFunc(raw, unicode.IsControl) {
		return "", invalid(field, "contains a control character or is not UTF-8")
	}
	bare := !schemePattern.MatchString(raw) || hostPortPattern.MatchString(raw)
	if bare {
		raw = "https://" + raw
	}
	u, err := whatwg.Parse(raw)
	if err != nil || (bare && !strings.ContainsAny(u.Hostname(), ".[") && u.Hostname() != "localhost") {
		return "", invalid(field, "is not a web address such as https://example.com/page")
	}
	href := u.Href(false)
	switch scheme := u.Scheme(); {
	case scheme != "http" && scheme != "https" && !slices.Contains(p.schemes, scheme):
		return "", invalid(field, "has the scheme %.30s:, which is not allowed", scheme)
	case u.Username() != "" || u.Password() != "":
		return "", invalid(field, "must not contain a user name or password")
	case len(href) > MaxURLBytes:
		return "", invalid(field, "is longer than %d bytes once escaped", MaxURLBytes)
	}
	return href, nil
}

// isCanonical recognises the everyday addresses that the WHATWG parser would return unchanged. The parser costs more
// than storing the link does.
func isCanonical(raw string) bool {
	rest, ok := strings.CutPrefix(raw, "https://")
	slash := strings.IndexByte(rest, '/')
	if !ok || slash < 1 {
		return false
	}
	host, tail := rest[:slash], rest[slash:]
	topLabel := host[strings.LastIndexByte(host, '.')+1:]
	return topLabel != "" && topLabel[0] >= 'a' && !strings.Contains(host, "--") &&
		strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789.-") == "" &&
		!strings.Contains(tail, "/.") && !strings.Contains(tail, "/%2") && !strings.HasSuffix(tail, "#") &&
		strings.Trim(tail, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/.-_~%?&=+,:;@!$*()#") == ""
}

// Split returns the host, with any port, and the path of a stored destination.
func Split(href string) (host, path string) {
	_, rest, ok := strings.Cut(href, "://")
	if !ok {
		return "", ""
	}
	if end := strings.IndexAny(rest, "?#"); end >= 0 {
		rest = rest[:end]
	}
	host, path, _ = strings.Cut(rest, "/")
	return host, path
}

// Hostname returns a host without its port and without the dot of a fully qualified name.
func Hostname(host string) string {
	if colon := strings.LastIndexByte(host, ':'); colon > strings.LastIndexByte(host, ']') {
		host = host[:colon]
	}
	return strings.TrimSuffix(host, ".")
}

// IsBareHost reports whether a host name is an IP address or a single word. Such a name is how probes, proxies and
// people on the same network reach a server, so it always means the main host.
func IsBareHost(name string) bool {
	dot := strings.LastIndexByte(name, '.')
	return dot < 0 || strings.Trim(name[dot+1:], "0123456789]") == ""
}

// ParseHost returns a host name in the form that browsers send: lower case, and ASCII. It accepts a pasted address
// without a path, and drops a port.
func ParseHost(field, raw string) (string, error) {
	address := strings.TrimSpace(raw)
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	if len(address) < 1000 {
		u, err := whatwg.Parse(address)
		if err == nil && u.Pathname() == "/" && u.Username()+u.Search() == "" {
			host := Hostname(u.Host())
			if host != "" && len(host) <= 253 && strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789.-_[]:") == "" {
				return host, nil
			}
		}
	}
	return "", invalid(field, "%.100q is not a host name such as go.example.com", raw)
}
