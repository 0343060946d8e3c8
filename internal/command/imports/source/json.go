package source

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"unicode/utf8"

	"hoplog/internal/fault"
	"hoplog/internal/platform/jsonlimit"
)

// nativeKey marks the objects that Hoplog's own export writes.
const nativeKey = "hoplog"

var nativeStart = []byte(`{"` + nativeKey + `":`)

// maxKeyBytes is the longest key that is taken for a column.
const maxKeyBytes = 1000

// jsonStart does not match a title in brackets above a table.
var jsonStart = regexp.MustCompile(`^(\{\s*["}]|\[\s*[{\]"])`)

// recognizeJSON takes the file as one link a line if one of its first lines is one, else as a document with a list.
func (f *File) recognizeJSON(head []byte) {
	f.Format, f.read = "json", f.readDocument
	if bytes.HasPrefix(head, nativeStart) { // its first line may be longer than the head
		f.Format, f.read = "ndjson", f.readLines
		return
	}
	for _, line := range bytes.SplitN(bytes.ReplaceAll(head, []byte("\r"), []byte("\n")), []byte("\n"), 5) {
		var object map[string]json.RawMessage
		if head[0] == '{' && bytes.HasPrefix(line, []byte("{")) && json.Unmarshal(line, &object) == nil {
			if h := newHeader(slices.Collect(maps.Keys(object))); h.has(URL) || object[nativeKey] != nil {
				f.Format, f.read = "ndjson", f.readLines
			}
		}
	}
}

func (f *File) readLines(p *pass) error {
	text, err := f.openText()
	if err != nil {
		return err
	}
	defer text.close()
	var (
		objects objectReader
		row     Row
		line    int
	)
	defer objects.describe(&p.Layout)
	return text.split(maxLineBytes, lineLength, func(piece []byte) bool {
		line++
		row = Row{Line: line, Percent: text.percent()}
		switch {
		case piece == nil:
			row.Err = rowTooLong(maxLineBytes)
		case len(bytes.TrimSpace(piece)) == 0:
			return true
		default:
			objects.fill(&row, piece)
		}
		return p.yield(&row)
	})
}

// objectReader treats the keys of JSON objects as columns.
type objectReader struct {
	header
	cells []string
}

func (o *objectReader) fill(row *Row, raw []byte) {
	if !utf8.Valid(raw) {
		row.Err = notUTF8()
		return
	}
	if bytes.HasPrefix(raw, nativeStart) {
		row.setNative(raw)
		return
	}
	if len(raw) > maxRowBytes {
		row.Err = rowTooLong(maxRowBytes)
		return
	}
	var object map[string]json.RawMessage
	if err := json.Unmarshal(raw, &object); err != nil {
		row.Err = fault.New(fault.Invalid, "the row is not a JSON object")
		return
	}
	if object[nativeKey] != nil {
		row.setNative(raw)
		return
	}
	names := o.names
	for key := range object {
		if len(names) < maxColumns && len(key) <= maxKeyBytes && !slices.Contains(names, key) {
			names = append(names, key)
		}
	}
	if len(names) > len(o.names) {
		slices.Sort(names)
		o.header, o.cells = newHeader(names), make([]string, len(names))
	}
	for _, column := range o.column {
		if column != 0 {
			o.cells[column-1] = cellOf(object[o.names[column-1]])
		}
	}
	o.header.fill(row, o.cells)
}

func (r *Row) setNative(raw []byte) {
	if r.Size, r.Err = jsonlimit.Weigh(raw); r.Err == nil {
		r.Native = raw
	}
}

// cellOf gives a JSON value as a table would have it. A list stays JSON, which List reads.
func cellOf(raw json.RawMessage) string {
	var text string
	switch {
	case len(raw) == 0 || json.Unmarshal(raw, &text) == nil:
		return text
	case raw[0] == '{': // a tag, a domain or a summary of visits
		var object struct{ Name, FullName, Total json.RawMessage }
		_ = json.Unmarshal(raw, &object)
		for _, value := range []json.RawMessage{object.Name, object.FullName, object.Total} {
			if value != nil && value[0] != '{' {
				return cellOf(value)
			}
		}
		return ""
	}
	return string(raw)
}

// listKeys are where products put their list of links, also one inside another.
var listKeys = []string{"data", "links", "items", "shortUrls", "urls", "results"}

func (f *File) readDocument(p *pass) error {
	text, err := f.openText()
	if err != nil {
		return err
	}
	defer text.close()
	d := &document{text: text, line: 1, pass: p}
	d.decoder = json.NewDecoder(d)
	defer d.objects.describe(&p.Layout)
	for err == nil { // pages of an API's answer may follow one another
		if err = d.readValue(len(listKeys)); errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		} else if err == nil && !d.decoder.More() {
			break
		}
	}
	switch {
	case errors.Is(err, errStopped):
	case err != nil && d.items == 0:
		return d.explain(err)
	case err != nil:
		cause := d.explain(err)
		p.yield(&Row{Line: d.line, Percent: 100, Err: cause})
	case !d.foundList:
		return unreadable(`the JSON has no list of links: it must be a list, or have one under "data", "links" or "items"`)
	}
	return nil
}

var (
	errStopped     = errors.New("stopped")
	errValueTooBig = fmt.Errorf("a value is longer than %d bytes", maxRowBytes)
)

// document walks a JSON document, one list item at a time. It stands between the text and the decoder to count
// lines and to bound what the decoder holds.
type document struct {
	text      *textReader
	decoder   *json.Decoder
	pass      *pass
	objects   objectReader
	items     int
	foundList bool

	pending []byte // given to the decoder, from offset on
	offset  int64
	line    int // at offset
}

func (d *document) Read(p []byte) (int, error) {
	if len(d.pending) > 2*maxRowBytes {
		return 0, errValueTooBig
	}
	n, err := d.text.Read(p[:min(len(p), 32<<10)])
	d.pending = append(d.pending, p[:n]...)
	return n, err
}

// advance moves the count of lines to a place that the decoder has reached.
func (d *document) advance(offset int64) {
	passed := d.pending[:offset-d.offset]
	d.line += bytes.Count(passed, []byte("\n"))
	d.pending, d.offset = d.pending[len(passed):], offset
}

func (d *document) explain(err error) error {
	d.advance(d.decoder.InputOffset())
	return unreadable("the JSON cannot be read from line %d on: %v", d.line, err)
}

func (d *document) readValue(depth int) error {
	token, err := d.decoder.Token()
	if err != nil || (token != json.Delim('[') && token != json.Delim('{')) {
		return err
	}
	d.foundList = d.foundList || token == json.Delim('[')
	for d.decoder.More() {
		if token == json.Delim('[') {
			err = d.readItem()
		} else {
			err = d.readMember(depth)
		}
		if err != nil {
			return err
		}
	}
	_, err = d.decoder.Token()
	return err
}

func (d *document) readMember(depth int) error {
	d.advance(d.decoder.InputOffset())
	key, err := d.decoder.Token()
	if err != nil {
		return err
	}
	if name, _ := key.(string); depth > 0 && slices.Contains(listKeys, name) {
		return d.readValue(depth - 1)
	}
	return d.decoder.Decode(new(json.RawMessage))
}

func (d *document) readItem() error {
	var raw json.RawMessage
	if err := d.decoder.Decode(&raw); err != nil {
		return err
	}
	d.advance(d.decoder.InputOffset() - int64(len(raw)))
	d.items++
	row := Row{Line: d.line, Place: "item " + strconv.Itoa(d.items), Percent: d.text.percent()}
	if raw[0] == '"' {
		row.Cells[URL], row.Size = trim(cellOf(raw)), len(raw)
	} else {
		d.objects.fill(&row, raw)
	}
	if !d.pass.yield(&row) {
		return errStopped
	}
	return nil
}
