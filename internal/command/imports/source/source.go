// Package source reads the files that people bring (CSV, TSV, xlsx, JSON, NDJSON) as rows with named fields,
// and the dates, numbers and lists in them. It holds one row at a time, and a damaged row spoils no other.
package source

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"hoplog/internal/fault"
)

const (
	maxRowBytes  = 1 << 20   // of one row of a table, or item of a JSON list
	maxLineBytes = 4 << 20   // of one line of NDJSON, which must hold the largest link that Hoplog can export
	maxCells     = 16_384    // in one row, as in Excel
	headBytes    = 256 << 10 // how much of a file is searched for its format and its header
)

// Row is one link as the file has it.
type Row struct {
	Line    int    // where it starts, from 1
	Place   string // the sheet or list item, where the line alone would not find it
	Size    int    // about how many bytes of memory it takes
	Percent int    // how much of the file has been read
	Cells   [fieldCount]string
	Native  []byte // the whole JSON object, in place of Cells, if Hoplog wrote it
	Err     error  // why the row cannot be read
}

// File is an opened file. It can be read several times, also at once.
type File struct {
	Format string // csv, xlsx, json or ndjson

	path       string
	size       int64
	encoding   encoding.Encoding
	serialDays int // to add to a spreadsheet's day numbers
	read       func(*pass) error
}

// Layout says how a file was understood.
type Layout struct {
	Columns       []Column
	SkippedSheets []string
}

// pass is one reading of a file. yield returns false to stop it.
type pass struct {
	Layout
	yield func(*Row) bool
}

// Open finds out what kind of file is at path. Text is UTF-8, unless it has a byte-order mark or charset
// names another encoding.
func Open(path, charset string) (*File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("open import file: %w", err)
	}
	f := &File{path: path, size: info.Size(), encoding: encoding.Nop}
	if charset != "" {
		if f.encoding, err = htmlindex.Get(charset); err != nil {
			return nil, fault.Field(fault.Invalid, "encoding", "must be a name such as windows-1252 or shift_jis")
		}
	}
	text, err := f.openText()
	if err != nil {
		return nil, err
	}
	defer text.close()
	head, err := text.Peek(text.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("read import file: %w", err)
	}
	if err := f.recognize(bytes.TrimSpace(head)); err != nil {
		return nil, err
	}
	return f, nil
}

func (f *File) recognize(head []byte) error {
	switch {
	case len(head) == 0:
		return unreadable("the file is empty")
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		return f.recognizeWorkbook()
	case bytes.HasPrefix(head, []byte("\xd0\xcf\x11\xe0")):
		return unreadable("the file is an old or password-protected Excel workbook: save it as plain .xlsx or as CSV")
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		return unreadable("the file is compressed: unpack it first")
	case bytes.HasPrefix(head, []byte("--")) && bytes.Contains(head, []byte("Content-Disposition: form-data")):
		return unreadable("send the file itself as the request's body, not in a form (curl --data-binary @FILE)")
	case jsonStart.Match(head):
		f.recognizeJSON(head)
		return nil
	default:
		return f.recognizeText(head)
	}
}

// Read calls yield with each row that is not empty, until it returns false. The row is valid during the call.
// An error concerns the file as a whole.
func (f *File) Read(yield func(*Row) bool) (Layout, error) {
	p := pass{yield: yield}
	err := f.read(&p)
	return p.Layout, err
}

func unreadable(format string, args ...any) error {
	return fault.New(fault.Invalid, format, args...)
}

func rowTooLong(limit int) error {
	return fault.New(fault.TooLarge, "the row is longer than %d bytes", limit)
}

// textReader reads a file as UTF-8.
type textReader struct {
	*bufio.Reader
	file       *os.File
	size, done int64
}

func (f *File) openText() (*textReader, error) {
	file, err := os.Open(f.path)
	if err != nil {
		return nil, fmt.Errorf("open import file: %w", err)
	}
	t := &textReader{file: file, size: f.size}
	counted := io.TeeReader(file, (*byteCounter)(&t.done))
	t.Reader = bufio.NewReaderSize(transform.NewReader(counted, unicode.BOMOverride(f.encoding.NewDecoder())), headBytes)
	return t, nil
}

// Read fills p if it can, so that a long row is not cut again after every few kilobytes.
func (t *textReader) Read(p []byte) (int, error) {
	n, err := io.ReadFull(t.Reader, p)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil
	}
	return n, err
}

func (t *textReader) percent() int { return int(100 * t.done / max(t.size, 1)) }

func (t *textReader) close() { _ = t.file.Close() }

// split cuts the text into pieces. cut returns the length of the piece that data starts with, or 0 if it needs
// more data to tell. A piece longer than limit is skipped to the end of its line, and use gets nil for it.
func (t *textReader) split(limit int, cut func(data []byte, last bool) int, use func(piece []byte) bool) error {
	var skipping bool
	scanner := bufio.NewScanner(t)
	scanner.Buffer(make([]byte, 64<<10), 2*limit)
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if len(data) == 0 {
			return 0, nil, nil
		}
		if !skipping {
			switch n := cut(data[:min(len(data), limit+1)], atEOF || len(data) > limit); {
			case n == 0:
				return 0, nil, nil
			case n <= limit:
				return n, data[:n], nil
			}
		}
		n := lineLength(data, atEOF)
		if skipping = n == 0; skipping {
			return len(data) - 1, nil, nil
		}
		return n, []byte{}, nil
	})
	for scanner.Scan() {
		piece := scanner.Bytes()
		if len(piece) == 0 {
			piece = nil
		}
		if !use(piece) {
			return nil
		}
	}
	if err := scanner.Err(); err != nil {
		return fmt.Errorf("read import file: %w", err)
	}
	return nil
}

// lineLength returns the length of data's first line with its end (LF, CRLF or CR), or 0 if more data is needed.
func lineLength(data []byte, last bool) int {
	end := bytes.IndexAny(data, "\r\n")
	switch {
	case end >= 0 && data[end] == '\n':
		return end + 1
	case end >= 0 && end+1 < len(data):
		if data[end+1] == '\n' {
			return end + 2
		}
		return end + 1
	case last:
		return len(data)
	}
	return 0
}

type byteCounter int64

func (c *byteCounter) Write(p []byte) (int, error) {
	*c += byteCounter(len(p))
	return len(p), nil
}
