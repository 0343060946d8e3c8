package click

import "net/netip"

// NetworkOf cuts an address to /24 or /48, which is the most that may be kept of a visitor's.
func NetworkOf(address netip.Addr) netip.Prefix {
	bits := 48
	if address.Is4() {
		bits = 24
	}
	network, _ := address.Prefix(bits)
	return network
}
