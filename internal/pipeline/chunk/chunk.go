// Package chunk reads and writes the format in schemas/click.proto, which clicks have in the journal and in Kafka.
// Whatever it decodes has passed a checksum, and an address cannot be written with more than its first 24 or 48 bits.
package chunk

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"iter"
	"math"

	"github.com/klauspost/compress/s2"
	"google.golang.org/protobuf/encoding/protowire"

	"hoplog/internal/click"
)

// MaxFrames bounds the bytes of frames in a chunk, so that a record stays below Kafka's default limit of 1 MB.
const MaxFrames = 512 << 10

const (
	version    = 1
	fieldSize  = 9
	headerSize = 4 * fieldSize
)

// Chunk is a stretch of one journal. A click is identified by its source and the position of its frame.
type Chunk struct {
	Source uint64
	Start  uint64 // the position of the first frame
	End    uint64 // where the source's next frame starts; past the frames if a journal file ends with them
	Frames []byte // intact frames
}

// Encode returns the chunk as a record that shares no memory with it.
func (c Chunk) Encode() []byte {
	message := append(c.header(), c.Frames...)
	record := make([]byte, 1+s2.MaxEncodedLen(len(message)))
	record[0] = version
	return record[:1+len(s2.EncodeSnappy(record[1:], message))]
}

func (c Chunk) header() []byte {
	var b []byte
	for i, value := range []uint64{c.Source, c.Start, c.End} {
		b = protowire.AppendFixed64(append(b, tag(protowire.Number(i+1), protowire.Fixed64Type)), value)
	}
	return protowire.AppendFixed64(append(b, tag(4, protowire.Fixed64Type)), uint64(crc32.Checksum(b, castagnoli)))
}

// Decode reads a record and checks every frame in it.
func Decode(record []byte) (Chunk, error) {
	if len(record) == 0 || record[0] != version {
		return Chunk{}, fmt.Errorf("not a chunk of version %d", version)
	}
	if size, err := s2.DecodedLen(record[1:]); err != nil || size < headerSize || size > headerSize+MaxFrames {
		return Chunk{}, errors.New("the chunk's size is out of bounds")
	}
	message, err := s2.Decode(nil, record[1:])
	if err != nil {
		return Chunk{}, fmt.Errorf("decompress the chunk: %w", err)
	}
	c := Chunk{Frames: message[headerSize:]}
	for i, value := range []*uint64{&c.Source, &c.Start, &c.End} {
		*value = binary.LittleEndian.Uint64(message[i*fieldSize+1:])
	}
	if !bytes.HasPrefix(message, c.header()) {
		return Chunk{}, errors.New("the chunk's header fails its checksum")
	}
	if padding := c.End - c.Start - uint64(len(c.Frames)); c.Start >= c.End || c.End > math.MaxInt64 || padding >= MaxFrame {
		return Chunk{}, errors.New("the chunk's positions do not match its clicks")
	}
	if len(c.Frames) == 0 || Intact(c.Frames, c.Source, c.Start) != len(c.Frames) {
		return Chunk{}, errors.New("a click in the chunk fails its checksum")
	}
	return c, nil
}

// Clicks yields the chunk's clicks in one reused Event, whose strings point into Frames.
func (c Chunk) Clicks() iter.Seq[*click.Event] {
	return func(yield func(*click.Event) bool) {
		var e click.Event
		for rest := c.Frames; len(rest) > 0; {
			size := frameSize(rest)
			readFrame(rest[:size], &e)
			if !yield(&e) {
				return
			}
			rest = rest[size:]
		}
	}
}

// Times yields the time of each click. It is several times faster than Clicks.
func (c Chunk) Times() iter.Seq[int64] {
	return func(yield func(int64) bool) {
		const timeEnd = headerEnd + 1 + binary.MaxVarintLen64 // the time is the first field
		var e click.Event
		for rest := c.Frames; len(rest) > 0; rest = rest[frameSize(rest):] {
			if readFrame(rest[:min(frameSize(rest), timeEnd)], &e); !yield(e.Time) {
				return
			}
		}
	}
}

// First returns the first click of a chunk that has one.
func (c Chunk) First() *click.Event {
	e := new(click.Event)
	readFrame(c.Frames[:frameSize(c.Frames)], e)
	return e
}

// Len counts the chunk's clicks.
func (c Chunk) Len() (n int) {
	for rest := c.Frames; len(rest) > 0; rest = rest[frameSize(rest):] {
		n++
	}
	return n
}

// Slice returns the part of the chunk whose frames start at from or later, and before to. It may have no frames.
func (c Chunk) Slice(from, to uint64) Chunk {
	first, last := c.seek(from), c.seek(to)
	return Chunk{Source: c.Source, Start: c.Start + uint64(first), End: c.Start + uint64(last), Frames: c.Frames[first:last]}
}

// seek returns the offset in Frames of the first frame at or after a position.
func (c Chunk) seek(position uint64) int {
	n := 0
	for n < len(c.Frames) && c.Start+uint64(n) < position {
		n += frameSize(c.Frames[n:])
	}
	return n
}
