package source

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"hoplog/internal/fault"
	"hoplog/internal/platform/sheet"
)

// recognizeText takes the separator under which the file's head shows the fullest header.
func (f *File) recognizeText(head []byte) error {
	if bytes.Count(head, []byte{0}) > len(head)/8 {
		return unreadable("the file is not UTF-8 text: save it as CSV UTF-8, or name its encoding")
	}
	var (
		best  header
		start int
		table splitter
	)
	for _, separator := range []byte("\t,;|") {
		candidate := splitter{separator: separator}
		rows := candidate.firstRows(head)
		h, after := findHeader(rows)
		if h.known == 0 && h.has(URL) && hasMoreColumns(head) {
			continue
		}
		if h.has(URL) && (!best.has(URL) || h.known > best.known || (h.known == best.known && len(h.names) > len(best.names))) {
			best, start, table = h, after, candidate
		}
	}
	if !best.has(URL) {
		return noHeader()
	}
	f.Format = "csv"
	f.read = func(p *pass) error { return f.readTable(p, splitter{separator: table.separator}, &best, start) }
	return nil
}

// hasMoreColumns tells a table with no header from a list of URLs, a few of which have a comma of their own.
func hasMoreColumns(head []byte) bool {
	for _, separator := range []byte(",;|") {
		table := splitter{separator: separator}
		rows := slices.DeleteFunc(table.firstRows(head), func(cells []string) bool {
			return !slices.ContainsFunc(cells, isWebAddress)
		})
		if len(rows) > 0 && !slices.ContainsFunc(rows, func(cells []string) bool { return len(cells) == 1 }) {
			return true
		}
	}
	return false
}

func (f *File) readTable(p *pass, table splitter, h *header, skip int) error {
	text, err := f.openText()
	if err != nil {
		return err
	}
	defer text.close()
	h.describe(&p.Layout)
	var row Row
	line := 1
	return text.split(maxRowBytes, table.cut, func(piece []byte) bool {
		row = Row{Line: line, Percent: text.percent()}
		line += max(1, bytes.Count(piece, []byte("\n")), bytes.Count(piece, []byte("\r")))
		if skip--; skip >= 0 {
			return true
		}
		if piece == nil {
			row.Err = rowTooLong(maxRowBytes)
			return p.yield(&row)
		}
		if len(table.spans) > maxCells {
			row.Err = fault.New(fault.TooLarge, "the row has more than %d cells", maxCells)
			return p.yield(&row)
		}
		cells := table.cells(piece)
		if !h.fill(&row, cells) || h.repeats(&row) || isFence(cells) {
			return true
		}
		row.Size = len(piece) // each cell keeps all of it in memory
		if slices.ContainsFunc(row.Cells[:], func(cell string) bool { return !utf8.ValidString(cell) }) {
			row.Err = notUTF8()
		} else if len(cells) > len(h.names) && !blank(cells[len(h.names):]) {
			row.Err = fault.New(fault.Invalid, "the row has %d cells and the header %d: put quotes around a value that contains %q",
				len(cells), len(h.names), table.separator)
		}
		return p.yield(&row)
	})
}

// isFence recognises the line that ends a table copied from a chat.
func isFence(cells []string) bool { return len(cells) == 1 && cells[0] == "```" }

// splitter cuts text into rows and cells. It differs from encoding/csv where a quote is left open or stands in the
// middle of a cell: here it is then an ordinary character, and cannot swallow the rows that follow.
type splitter struct {
	separator byte
	spans     []span // of the row last cut, up to one more than maxCells
	scratch   []string
}

type span struct {
	from, to int
	quoted   bool
}

func (s *splitter) firstRows(data []byte) [][]string {
	var rows [][]string
	for len(data) > 0 && len(rows) < maxTitleLines {
		n := s.cut(data, true)
		rows = append(rows, slices.Clone(s.cells(data[:n])))
		data = data[n:]
	}
	return rows
}

// cut returns the length of data's first row, or 0 if it needs more data.
func (s *splitter) cut(data []byte, last bool) int {
	s.spans = s.spans[:0]
	for at := 0; ; at++ {
		cell, end := s.quotedCell(data, at)
		if end == len(data) && !last {
			return 0
		}
		if !cell.quoted {
			for end = at; end < len(data) && !s.endsCell(data[end]); {
				end++
			}
			cell = span{from: at, to: end}
		}
		if len(s.spans) <= maxCells {
			s.spans = append(s.spans, cell)
		}
		if at = end; at == len(data) || data[at] != s.separator {
			if n := lineLength(data[at:], last); n > 0 || last {
				return at + n
			}
			return 0
		}
	}
}

// quotedCell reads the cell at data[at:] if it is properly quoted. end is how far it had to look.
func (s *splitter) quotedCell(data []byte, at int) (cell span, end int) {
	open := skipSpaces(data, at)
	if open == len(data) || data[open] != '"' {
		return span{}, open
	}
	for end = open + 1; ; end += 2 {
		i := bytes.IndexByte(data[end:], '"')
		if i < 0 {
			return span{}, len(data)
		}
		if end += i; end+1 == len(data) || data[end+1] != '"' {
			break
		}
	}
	after := skipSpaces(data, end+1)
	return span{from: open + 1, to: end, quoted: after == len(data) || s.endsCell(data[after])}, after
}

func (s *splitter) endsCell(c byte) bool { return c == s.separator || c == '\n' || c == '\r' }

func skipSpaces(data []byte, at int) int {
	for at < len(data) && data[at] == ' ' {
		at++
	}
	return at
}

// cells returns the cells of the row last cut. The slice is valid until the next call.
func (s *splitter) cells(piece []byte) []string {
	text := string(piece)
	s.scratch = s.scratch[:0]
	for _, span := range s.spans {
		cell := text[span.from:span.to]
		if span.quoted {
			cell = strings.ReplaceAll(cell, `""`, `"`)
		}
		s.scratch = append(s.scratch, sheet.Unguard(trim(cell)))
	}
	return s.scratch
}
