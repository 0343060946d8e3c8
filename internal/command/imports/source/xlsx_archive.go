package source

import (
	"archive/zip"
	"bufio"
	"encoding/xml"
	"errors"
	"io"
	"os"
	"path"
	"strings"

	"golang.org/x/net/html/charset"

	"hoplog/internal/fault"
)

// A workbook is a zip archive of XML parts. The libraries that read one decode most of its parts whole, so that a few
// kilobytes can take gigabytes. Here only the parts that hold cells are opened, and read one XML token at a time.
const (
	maxDirectoryBytes = 2 << 20   // the archive's list of parts
	maxTokenBytes     = 512 << 10 // a tag, or the text between two
	maxUnpackedBytes  = 2 << 30   // counting a shared text once more for each cell that has it
)

func damagedWorkbook(cause error) error {
	if fault.KindOf(cause) != fault.Internal {
		return cause
	}
	return &fault.Error{
		Kind: fault.Invalid, Message: "the workbook is damaged or incomplete: save it again", Cause: cause,
	}
}

func workbookTooLarge(what string, args ...any) error {
	return fault.New(fault.TooLarge, "the workbook "+what+": save the list as CSV", args...)
}

// zipArchive is a workbook's file.
type zipArchive struct {
	file     *os.File
	parts    map[string]*zip.File // by partKey
	listed   int                  // bytes read while parts was nil
	unpacked uint64
}

func openArchive(file *os.File, size int64) (*zipArchive, error) {
	a := &zipArchive{file: file}
	directory, err := zip.NewReader(a, size)
	if err != nil {
		return nil, damagedWorkbook(err)
	}
	a.parts = map[string]*zip.File{}
	for _, part := range directory.File {
		a.parts[partKey(part.Name)] = part
	}
	return a, nil
}

// ReadAt limits what the zip reader takes in while it lists the parts, all of which it keeps in memory.
func (a *zipArchive) ReadAt(p []byte, offset int64) (int, error) {
	if a.parts == nil {
		if a.listed += len(p); a.listed > maxDirectoryBytes {
			return 0, workbookTooLarge("has too many parts")
		}
	}
	return a.file.ReadAt(p, offset)
}

// partKey gives the spellings of a part's name one form.
func partKey(name string) string {
	return path.Clean("/" + strings.ToLower(strings.ReplaceAll(name, `\`, "/")))
}

func (a *zipArchive) spend(bytes uint64) error {
	if a.unpacked += min(bytes, maxUnpackedBytes+1); a.unpacked > maxUnpackedBytes {
		return workbookTooLarge("unpacks to more than %d MiB", maxUnpackedBytes>>20)
	}
	return nil
}

// open unpacks a part. The zip reader fails if the part is longer than the archive says, or its checksum is wrong.
func (a *zipArchive) open(part *zip.File) (io.ReadCloser, error) {
	if part == nil {
		return nil, errors.New("a part is missing")
	}
	if err := a.spend(part.UncompressedSize64); err != nil {
		return nil, err
	}
	return part.Open()
}

// verify reads a part to its checksum.
func (a *zipArchive) verify(part *zip.File) error {
	content, err := a.open(part)
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.Copy(io.Discard, content)
	return err
}

// walk calls visit with each start tag of a part. Visit may read on from it, to the element's end.
func (a *zipArchive) walk(part *zip.File, visit func(*xmlReader, xml.StartElement) error) error {
	content, err := a.open(part)
	if err != nil {
		return err
	}
	defer content.Close()
	x := &xmlReader{content: content}
	x.decoder = xml.NewDecoder(bufio.NewReader(x))
	x.decoder.CharsetReader = x.decode
	for {
		token, err := x.next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if start, ok := token.(xml.StartElement); ok {
			err = visit(x, start)
		}
		if err != nil {
			return err
		}
	}
}

// xmlReader stands between a part and its decoder, to bound what the decoder holds.
type xmlReader struct {
	content io.Reader
	decoder *xml.Decoder
	pending int // bytes read since the latest token
	decoded bool
}

func (x *xmlReader) Read(p []byte) (int, error) {
	if x.pending > maxTokenBytes {
		return 0, workbookTooLarge("has a value of more than %d KiB", maxTokenBytes>>10)
	}
	n, err := x.content.Read(p)
	x.pending += n
	return n, err
}

// decode follows a part's declaration of its encoding. Each further one would add a buffer.
func (x *xmlReader) decode(label string, content io.Reader) (io.Reader, error) {
	if x.decoded {
		return nil, errors.New("a part declares two encodings")
	}
	x.decoded = true
	return charset.NewReaderLabel(label, content)
}

// next returns a raw token, since to match end tags with start tags the decoder would keep a stack of any height.
func (x *xmlReader) next() (xml.Token, error) {
	x.pending = 0
	return x.decoder.RawToken()
}

// within calls visit with each token up to the end tag of an element that has just started.
func (x *xmlReader) within(element xml.StartElement, visit func(xml.Token) error) error {
	for {
		token, err := x.next()
		if errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		}
		if end, ok := token.(xml.EndElement); err != nil || (ok && end.Name == element.Name) {
			return err
		}
		if err := visit(token); err != nil {
			return err
		}
	}
}

func attribute(element xml.StartElement, name string) string {
	for _, attr := range element.Attr {
		if attr.Name.Local == name && attr.Name.Space != "xmlns" {
			return attr.Value
		}
	}
	return ""
}
