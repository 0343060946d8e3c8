package chunk

import (
	"encoding/binary"
	"hash/crc32"
	"net/netip"
	"unsafe"

	"google.golang.org/protobuf/encoding/protowire"

	"hoplog/internal/click"
)

// A frame is one entry of Chunk.clicks: its tag, a two-byte length, the checksum field, and the click's other fields.
const (
	// MaxFrame bounds the size of a frame.
	MaxFrame = 4096
	// FrameTag is the first byte of every frame.
	FrameTag = 5<<3 | byte(protowire.BytesType)

	checksumTag = 1<<3 | byte(protowire.Fixed32Type)
	lengthEnd   = 3
	headerEnd   = 8
)

// The fields of Click.
const (
	fieldTime protowire.Number = iota + 2
	fieldWorkspace
	fieldLink
	fieldVisitor
	fieldNetwork
	fieldNonce
	fieldCode
	fieldUserAgent
	fieldReferrer
	fieldLanguage
	fieldUTM
	fieldVariant
	fieldFlags
	fieldInstallation
	fieldVisitorUTM
)

const (
	flagQR = 1 << iota
	flagHead
	flagPrefetch
)

// Longer text is cut. With the other fields, these limits add up to less than MaxFrame.
const (
	maxName      = 256
	maxUserAgent = 768
	maxUTM       = 2048
)

// The bytes of an address that a frame has room for.
const (
	network4 = 3
	network6 = 6
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// checksum depends on where the frame belongs, so that neither stale bytes on a disk nor a frame spelled out in a
// visitor's user agent pass for a click.
func checksum(fields []byte, source, position uint64) uint32 {
	place := source + position
	return crc32.Checksum(fields, castagnoli) ^ uint32(place) ^ uint32(place>>32)
}

// PutFrame writes e at the start of dst, which must hold MaxFrame bytes, and returns the frame's size. It does not
// allocate. The first byte is written last: a frame that starts with zero was never finished.
func PutFrame(dst []byte, source, position uint64, e *click.Event) int {
	b := dst[:headerEnd:MaxFrame]
	b = appendNumber(b, fieldTime, uint64(e.Time))
	b = appendNumber(b, fieldWorkspace, e.Workspace)
	b = appendNumber(b, fieldLink, e.Link)
	b = protowire.AppendFixed64(append(b, tag(fieldVisitor, protowire.Fixed64Type)), e.Visitor)
	if address := e.Network.Unmap(); address.Is4() {
		a := address.As4()
		b = append(append(b, tag(fieldNetwork, protowire.BytesType), network4), a[:network4]...)
	} else if address.Is6() {
		a := address.As16()
		b = append(append(b, tag(fieldNetwork, protowire.BytesType), network6), a[:network6]...)
	}
	b = appendNumber(b, fieldNonce, e.Nonce)
	b = appendText(b, fieldCode, e.Code, maxName)
	b = appendText(b, fieldUserAgent, e.UserAgent, maxUserAgent)
	b = appendText(b, fieldReferrer, e.Referrer, maxName)
	b = appendText(b, fieldLanguage, e.Language, maxName)
	b = appendText(b, fieldUTM, e.UTM, maxUTM)
	b = appendText(b, fieldVariant, e.Variant, maxName)
	b = appendNumber(b, fieldFlags, flag(e.QR, flagQR)|flag(e.Head, flagHead)|flag(e.Prefetch, flagPrefetch))
	b = appendNumber(b, fieldInstallation, uint64(e.Installation))
	b = appendNumber(b, fieldVisitorUTM, uint64(e.VisitorUTM))

	length := len(b) - lengthEnd
	b[1], b[2], b[3] = byte(length)|0x80, byte(length>>7), checksumTag
	binary.LittleEndian.PutUint32(b[4:], checksum(b[headerEnd:], source, position))
	b[0] = FrameTag
	return len(b)
}

func tag(field protowire.Number, kind protowire.Type) byte {
	return byte(protowire.EncodeTag(field, kind))
}

func flag(set bool, bit uint64) uint64 {
	if set {
		return bit
	}
	return 0
}

func appendNumber(b []byte, field protowire.Number, n uint64) []byte {
	if n == 0 {
		return b
	}
	return protowire.AppendVarint(protowire.AppendTag(b, field, protowire.VarintType), n)
}

func appendText(b []byte, field protowire.Number, text string, limit int) []byte {
	if text == "" {
		return b
	}
	return protowire.AppendString(append(b, tag(field, protowire.BytesType)), text[:min(len(text), limit)])
}

// Intact returns how many bytes at the start of b are whole frames that were written at this source and position.
func Intact(b []byte, source, position uint64) int {
	n := 0
	for len(b)-n >= headerEnd {
		frame := b[n:]
		size := frameSize(frame)
		if frame[0] != FrameTag || frame[1] < 0x80 || frame[3] != checksumTag ||
			size < headerEnd || size > min(len(frame), MaxFrame) ||
			binary.LittleEndian.Uint32(frame[4:]) != checksum(frame[headerEnd:size], source, position+uint64(n)) {
			break
		}
		n += size
	}
	return n
}

func frameSize(frame []byte) int {
	return lengthEnd + (int(frame[1]&0x7f) | int(frame[2])<<7)
}

// readFrame fills e, whose strings then point into frame. It passes over fields that a later release added.
func readFrame(frame []byte, e *click.Event) {
	*e = click.Event{}
	for b := frame[headerEnd:]; len(b) > 0; {
		field, kind, n := protowire.ConsumeTag(b)
		if n < 0 {
			return
		}
		b = b[n:]
		var number uint64
		var text []byte
		switch kind {
		case protowire.VarintType:
			number, n = protowire.ConsumeVarint(b)
		case protowire.Fixed64Type:
			number, n = protowire.ConsumeFixed64(b)
		case protowire.BytesType:
			text, n = protowire.ConsumeBytes(b)
		default:
			n = protowire.ConsumeFieldValue(field, kind, b)
		}
		if n < 0 {
			return
		}
		b = b[n:]
		setField(e, field, number, unsafe.String(unsafe.SliceData(text), len(text)))
	}
}

func setField(e *click.Event, field protowire.Number, number uint64, text string) {
	switch field {
	case fieldTime:
		e.Time = int64(number)
	case fieldWorkspace:
		e.Workspace = number
	case fieldLink:
		e.Link = number
	case fieldVisitor:
		e.Visitor = number
	case fieldNetwork:
		e.Network = network(text)
	case fieldNonce:
		e.Nonce = number
	case fieldCode:
		e.Code = text
	case fieldUserAgent:
		e.UserAgent = text
	case fieldReferrer:
		e.Referrer = text
	case fieldLanguage:
		e.Language = text
	case fieldUTM:
		e.UTM = text
	case fieldVariant:
		e.Variant = text
	case fieldFlags:
		e.QR, e.Head, e.Prefetch = number&flagQR != 0, number&flagHead != 0, number&flagPrefetch != 0
	case fieldInstallation:
		e.Installation = uint32(number)
	case fieldVisitorUTM: // UTM comes before it, and may have been cut
		e.VisitorUTM = int(min(number, uint64(len(e.UTM))))
	}
}

func network(prefix string) netip.Addr {
	var a [16]byte
	copy(a[:], prefix)
	switch len(prefix) {
	case network4:
		return netip.AddrFrom4([4]byte(a[:4]))
	case network6:
		return netip.AddrFrom16(a)
	}
	return netip.Addr{}
}
