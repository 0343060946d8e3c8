package chunk

import (
	"bytes"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/bufbuild/protocompile"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/snappy"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"
	"pgregory.net/rapid"

	"hoplog/internal/click"
)

var sample = click.Event{
	Time: 1800000000123, Workspace: 7, Link: 99, Code: "launch", Visitor: 12345678901234567890,
	Network: netip.MustParseAddr("203.0.113.0"), UserAgent: "Mozilla/5.0", Referrer: "example.com", Language: "de-AT,de",
	UTM: "utm_source=mail", Variant: "b", Nonce: 42, QR: true, Prefetch: true,
}

func build(source, start uint64, events ...click.Event) Chunk {
	c := Chunk{Source: source, Start: start, End: start}
	for _, e := range events {
		frame := make([]byte, MaxFrame)
		n := PutFrame(frame, source, c.End, &e)
		c.Frames, c.End = append(c.Frames, frame[:n]...), c.End+uint64(n)
	}
	return c
}

func clicks(c Chunk) (events []click.Event) {
	for e := range c.Clicks() {
		events = append(events, *e)
	}
	return events
}

func TestARecordIsWhatTheSchemaSays(t *testing.T) {
	compiler := protocompile.Compiler{Resolver: &protocompile.SourceResolver{ImportPaths: []string{"../../../schemas"}}}
	files, err := compiler.Compile(t.Context(), "click.proto")
	if err != nil {
		t.Fatal(err)
	}
	schema := files[0].Messages().ByName("Chunk")
	full := sample
	full.Installation, full.VisitorUTM = 9, 15
	record := build(5, 100, full).Encode()
	message, err := snappy.DecodeStrict(nil, record[1:])
	if err != nil || record[0] != 1 {
		t.Fatalf("version %d, error %v", record[0], err)
	}
	got, want := dynamicpb.NewMessage(schema), dynamicpb.NewMessage(schema)
	if err := proto.Unmarshal(message, got); err != nil {
		t.Fatal(err)
	}
	first := got.Get(schema.Fields().ByName("clicks")).List().Get(0).Message()
	set := 0
	first.Range(func(protoreflect.FieldDescriptor, protoreflect.Value) bool { set++; return true })
	if all := first.Descriptor().Fields().Len(); set != all {
		t.Errorf("%d of the schema's %d fields are written", set, all)
	}
	got.Clear(schema.Fields().ByName("checksum"))
	first.Clear(first.Descriptor().Fields().ByName("checksum"))
	err = prototext.Unmarshal([]byte(`source: 5 start: 100 end: 206 clicks {
		time: 1800000000123 workspace: 7 link: 99 code: "launch" visitor: 12345678901234567890 network: "\xcb\x00\x71"
		user_agent: "Mozilla/5.0" referrer: "example.com" language: "de-AT,de" utm: "utm_source=mail" variant: "b"
		nonce: 42 flags: 5 installation: 9 visitor_utm: 15 }`), want)
	if err != nil || !proto.Equal(got, want) {
		t.Fatalf("got %v\nwant %v\n%v", got, want, err)
	}
}

func TestARecordOfTheFirstReleaseStillOpens(t *testing.T) {
	record, err := os.ReadFile("testdata/v1.record")
	if err != nil {
		t.Fatal(err)
	}
	c, err := Decode(record)
	if err != nil || !slices.Equal(clicks(c), []click.Event{sample}) {
		t.Fatalf("got %+v, %v", clicks(c), err)
	}
}

func TestClicksComeBackAsTheyWent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.Map(rapid.SliceOfN(rapid.Byte(), 0, 200), func(b []byte) string { return string(b) })
		events := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) click.Event {
			return click.Event{
				Time: rapid.Int64().Draw(t, "time"), Link: rapid.Uint64().Draw(t, "link"), Visitor: rapid.Uint64().Draw(t, "visitor"),
				UserAgent: text.Draw(t, "agent"), UTM: text.Draw(t, "utm"), Head: rapid.Bool().Draw(t, "head"),
			}
		}), 1, 20).Draw(t, "events")
		c, err := Decode(build(rapid.Uint64().Draw(t, "source"), rapid.Uint64Max(1<<50).Draw(t, "start"), events...).Encode())
		if err != nil || !slices.Equal(clicks(c), events) {
			t.Fatalf("got %+v, %v", clicks(c), err)
		}
		cut := rapid.Uint64Range(c.Start, c.End).Draw(t, "cut")
		before, after := c.Slice(c.Start, cut), c.Slice(cut, c.End)
		if !slices.Equal(append(clicks(before), clicks(after)...), events) || Intact(after.Frames, c.Source, after.Start) != len(after.Frames) {
			t.Fatalf("cut at %d: %+v and %+v", cut, before, after)
		}
	})
}

func TestAFullAddressCannotBeWritten(t *testing.T) {
	for address, want := range map[string]string{
		"203.0.113.77": "203.0.113.0", "::ffff:203.0.113.77": "203.0.113.0", "2001:db8:1:2:3:4:5:6": "2001:db8:1::",
	} {
		if got := clicks(build(1, 0, click.Event{Network: netip.MustParseAddr(address)}))[0].Network; got.String() != want {
			t.Errorf("%s came back as %s", address, got)
		}
	}
}

func TestTheLargestClickFitsAFrame(t *testing.T) {
	long, most := strings.Repeat("x", 10000), ^uint64(0)
	c, err := Decode(build(1, 0, click.Event{
		Time: -1, Workspace: most, Link: most, Nonce: most, Network: netip.MustParseAddr("2001:db8::"), QR: true,
		Code: long, UserAgent: long, Referrer: long, Language: long, UTM: long, Variant: long,
		Installation: uint32(most), VisitorUTM: len(long),
	}).Encode())
	if err != nil || len(clicks(c)[0].UserAgent) != maxUserAgent || clicks(c)[0].VisitorUTM != maxUTM {
		t.Fatal(err)
	}
}

func TestEveryFlippedBitIsNoticedOrHarmless(t *testing.T) {
	record := build(5, 100, sample, sample).Encode()
	for bit := range 8 * len(record) {
		damaged := bytes.Clone(record)
		damaged[bit/8] ^= 1 << (bit % 8)
		if c, err := Decode(damaged); err == nil && (c.Source != 5 || c.Start != 100 || !slices.Equal(clicks(c), []click.Event{sample, sample})) {
			t.Errorf("bit %d: got %+v", bit, c)
		} else if err == nil && c.End != 100+uint64(len(c.Frames)) {
			t.Errorf("bit %d: the chunk claims positions up to %d", bit, c.End)
		}
	}
}

func TestAFieldFromALaterReleaseIsPassedOver(t *testing.T) {
	frame := protowire.AppendString(protowire.AppendTag(build(1, 0, sample).Frames, 99, protowire.BytesType), "new")
	var e click.Event
	if readFrame(frame, &e); e != sample {
		t.Fatalf("got %+v", e)
	}
}

func FuzzDecode(f *testing.F) {
	record := build(5, 100, sample, click.Event{}).Encode()
	message, _ := s2.Decode(nil, record[1:])
	f.Add(record)
	f.Add(message)
	f.Add([]byte{version, 0xff, 0xff, 0xff, 0xff, 0x0f})
	f.Fuzz(func(t *testing.T, data []byte) {
		readFrame(append(make([]byte, headerEnd), data...), &click.Event{}) // as if it had passed its checksum
		for _, record := range [][]byte{data, append([]byte{version}, s2.Encode(nil, data)...)} {
			c, err := Decode(record)
			if err != nil {
				continue
			}
			again, err := Decode(c.Encode())
			if err != nil || again.End != c.End || !slices.Equal(clicks(again), clicks(c)) {
				t.Fatalf("%+v came back as %+v, %v", c, again, err)
			}
		}
	})
}
