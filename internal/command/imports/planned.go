package imports

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"os"

	"hoplog/internal/link"
)

// plannedCodes remembers the codes that a dry run would have taken, since the database does not. It is a hash table in
// a file, beside a file of the codes themselves. When the table is half full, one eight times its size is started
// behind it, and look-ups try each.
type plannedCodes struct {
	file, records *os.File
	unwritten     *bufio.Writer // of records
	size          uint64        // of records
	seed          maphash.Seed
	tables        []table
	used          uint64 // slots of the last table
	links         uint64
	buffer        [slotsPerRead * slotBytes]byte
}

type table struct{ first, slots uint64 }

// slot points to a planned code. An empty one has a zero key.
type slot struct {
	key    uint64 // a hash of the code's key
	record uint64 // where its plannedCode starts in the file of records
}

// plannedCode is a code that the dry run would have taken.
type plannedCode struct {
	link.Code
	URL  uint64 // a hash
	Link uint64 // counts from 1
}

const (
	slotBytes    = 16
	slotsPerRead = 8
	firstSlots   = 1 << 16
)

func newPlannedCodes(path string) (*plannedCodes, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, fmt.Errorf("starting a dry run: %w", err)
	}
	records, err := os.Create(path + ".json")
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting a dry run: %w", err), file.Close())
	}
	return &plannedCodes{
		file: file, records: records, unwritten: bufio.NewWriter(records),
		seed: maphash.MakeSeed(), tables: []table{{slots: firstSlots}},
	}, nil
}

func (p *plannedCodes) close() { _, _ = p.file.Close(), p.records.Close() }

func (p *plannedCodes) keyOf(domain, code string) uint64 {
	return maphash.String(p.seed, link.Key(domain, code)) | 1<<63
}

// add takes a link's codes.
func (p *plannedCodes) add(l *link.Link) error {
	p.links++
	for _, code := range l.Codes {
		last := p.tables[len(p.tables)-1]
		if p.used++; p.used > last.slots/2 {
			last = table{first: last.first + 2*last.slots, slots: 8 * last.slots}
			p.tables, p.used = append(p.tables, last), 1
		}
		key := p.keyOf(l.Domain, code)
		free, err := p.probe(last, key, func(slot) {})
		if err != nil {
			return err
		}
		encoded := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(p.buffer[:0], key), p.size)
		_, slotErr := p.file.WriteAt(encoded, int64(free*slotBytes))
		record, _ := json.Marshal(plannedCode{l.CodeOf(code), maphash.String(p.seed, l.URL), p.links})
		n, recordErr := p.unwritten.Write(record)
		if err := errors.Join(slotErr, recordErr); err != nil {
			return fmt.Errorf("noting a dry run's codes: %w", err)
		}
		p.size += uint64(n)
	}
	return nil
}

// find returns the first of a link's codes that is taken, if any, and whether one planned link has all of them and
// the same destination.
func (p *plannedCodes) find(l *link.Link) (taken string, same bool, err error) {
	var holder uint64
	same = true
	for _, code := range l.Codes {
		rival, err := p.rival(l.Domain, l.CodeOf(code))
		if err != nil {
			return "", false, err
		}
		if rival.Link != 0 && taken == "" {
			taken, holder = code, rival.Link
		}
		same = same && rival.Link != 0 && rival.Link == holder && rival.Answers(code) &&
			rival.URL == maphash.String(p.seed, l.URL)
	}
	return taken, same && taken != "", nil
}

// rival returns the planned code that conflicts with a code, or the zero value.
func (p *plannedCodes) rival(domain string, code link.Code) (plannedCode, error) {
	var slots []slot
	for _, t := range p.tables {
		if _, err := p.probe(t, p.keyOf(domain, code.Text), func(s slot) { slots = append(slots, s) }); err != nil {
			return plannedCode{}, err
		}
	}
	for _, s := range slots {
		var planned plannedCode
		record := io.NewSectionReader(p.records, int64(s.record), int64(p.size-s.record))
		if err := errors.Join(p.unwritten.Flush(), json.NewDecoder(record).Decode(&planned)); err != nil {
			return plannedCode{}, fmt.Errorf("reading a dry run's codes: %w", err)
		}
		if link.Conflict(planned.Code, code, true) {
			return planned, nil
		}
	}
	return plannedCode{}, nil
}

// probe visits the slots that have a key, and returns the place of the empty slot after them. A run of slots does not
// wrap round: each table has as much room again behind it.
func (p *plannedCodes) probe(t table, key uint64, visit func(slot)) (uint64, error) {
	for at := t.first + key%t.slots; ; {
		clear(p.buffer[:])
		if _, err := p.file.ReadAt(p.buffer[:], int64(at*slotBytes)); err != nil && !errors.Is(err, io.EOF) {
			return 0, fmt.Errorf("reading a dry run's codes: %w", err)
		}
		for b := p.buffer[:]; len(b) > 0; b, at = b[slotBytes:], at+1 {
			order := binary.LittleEndian
			switch s := (slot{order.Uint64(b), order.Uint64(b[8:])}); s.key {
			case 0:
				return at, nil
			case key:
				visit(s)
			}
		}
	}
}
