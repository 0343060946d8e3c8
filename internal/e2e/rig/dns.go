package rig

import (
	"net"
	"strings"
	"sync"

	"golang.org/x/net/dns/dnsmessage"
)

// BrokenZone is the end of the names for which the tests' DNS server fails.
const BrokenZone = ".servfail.test"

var txtRecords sync.Map // a name, with its final dot, to its values

// SetTXT replaces a name's TXT records in the DNS server that every process of the rig asks.
func SetTXT(name string, values ...string) { txtRecords.Store(name+".", values) }

// nameServer answers on loopback until the tests end, so that no test asks a server outside.
var nameServer = sync.OnceValue(func() net.PacketConn {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	go func() {
		for packet := make([]byte, 1500); ; {
			n, peer, err := conn.ReadFrom(packet)
			if err != nil {
				return
			}
			var query dnsmessage.Message
			if query.Unpack(packet[:n]) != nil || len(query.Questions) != 1 {
				continue
			}
			if reply, err := answerDNS(query).Pack(); err == nil {
				_, _ = conn.WriteTo(reply, peer)
			}
		}
	}()
	return conn
})

func answerDNS(query dnsmessage.Message) *dnsmessage.Message {
	reply := &dnsmessage.Message{
		Header:    dnsmessage.Header{ID: query.ID, Response: true, Authoritative: true},
		Questions: query.Questions,
	}
	name := query.Questions[0].Name
	values, known := txtRecords.Load(name.String())
	switch {
	case strings.HasSuffix(name.String(), BrokenZone+"."):
		reply.RCode = dnsmessage.RCodeServerFailure
	case !known:
		reply.RCode = dnsmessage.RCodeNameError
	default:
		for _, value := range values.([]string) {
			reply.Answers = append(reply.Answers, dnsmessage.Resource{
				Header: dnsmessage.ResourceHeader{Name: name, Class: dnsmessage.ClassINET},
				Body:   &dnsmessage.TXTResource{TXT: []string{value}},
			})
		}
	}
	return reply
}
