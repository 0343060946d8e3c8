package server

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/gofiber/fiber/v2"
	"github.com/gofiber/fiber/v2/utils"
)

// Proxies are the networks whose X-Forwarded-For header is believed.
type Proxies []netip.Prefix

// ParseProxies reads addresses and networks, such as 10.0.0.7 and 10.0.0.0/8. The word none stands for no network.
func ParseProxies(texts []string) (Proxies, error) {
	if len(texts) == 1 && texts[0] == "none" {
		return nil, nil
	}
	var proxies Proxies
	for _, text := range texts {
		text = strings.TrimSpace(text)
		network, err := netip.ParsePrefix(text)
		if address, notAddress := netip.ParseAddr(text); notAddress == nil {
			network, err = address.Prefix(address.BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("%q is not an address or a network such as 10.0.0.0/8", text)
		}
		proxies = append(proxies, network)
	}
	return proxies, nil
}

// Client returns the address that a request came from.
func (p Proxies) Client(c *fiber.Ctx) netip.Addr {
	client, _ := p.trace(c)
	return client
}

// carrierNAT is private in effect: overlay networks and some clusters take their addresses from it.
var carrierNAT = netip.MustParsePrefix("100.64.0.0/10")

func isPrivate(a netip.Addr) bool {
	return a.IsPrivate() || a.IsLoopback() || a.IsLinkLocalUnicast() || carrierNAT.Contains(a)
}

// Watch returns middleware that reports each private address whose X-Forwarded-For is not believed. Such a client is
// probably a proxy that the operator has not named.
func (p Proxies) Watch(report func(netip.Addr)) fiber.Handler {
	return func(c *fiber.Ctx) error {
		client, forwards := p.trace(c)
		if forwards && isPrivate(client) {
			report(client)
		}
		return c.Next()
	}
}

// trace reads X-Forwarded-For from the right, where our own proxies wrote, and stops at the first address that is not
// one of them: whatever stands further left, the visitor may have made up. Forwards is true if anything does.
func (p Proxies) trace(c *fiber.Ctx) (client netip.Addr, forwards bool) {
	peer, ok := c.Context().RemoteAddr().(*net.TCPAddr)
	if !ok {
		return netip.Addr{}, false
	}
	client = peer.AddrPort().Addr().Unmap()
	for _, line := range slices.Backward(c.Request().Header.PeekAll(fiber.HeaderXForwardedFor)) {
		for header := utils.UnsafeString(line); header != ""; {
			if !p.trust(client) {
				return client, true
			}
			comma := strings.LastIndexByte(header, ',')
			hop, ok := parseHop(strings.TrimSpace(header[comma+1:]))
			if !ok {
				return client, false
			}
			client, header = hop, header[:max(comma, 0)]
		}
	}
	return client, false
}

// parseHop accepts the port that some load balancers add.
func parseHop(text string) (netip.Addr, bool) {
	address, err := netip.ParseAddr(text)
	if err != nil {
		withPort, _ := netip.ParseAddrPort(text)
		address = withPort.Addr()
	}
	return address.Unmap().WithZone(""), address.IsValid()
}

func (p Proxies) trust(address netip.Addr) bool {
	for _, network := range p {
		if network.Contains(address) {
			return true
		}
	}
	return false
}
