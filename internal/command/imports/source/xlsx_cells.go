package source

import (
	"archive/zip"
	"bufio"
	"cmp"
	"encoding/binary"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

const maxTexts = 5_000_000

// sheetRow is a row as a sheet has it. Its cells are valid until the next row is read.
type sheetRow struct {
	line    int
	cells   []string // those past maxRowBytes are left out
	size    int
	offset  uint64 // of its end, in the sheet's XML
	percent int
}

// readRows calls use with each row of a sheet that has a value.
func (b *workbook) readRows(sheet *zip.File, texts *sharedTexts, use func(sheetRow) error) error {
	var row sheetRow
	return b.walk(sheet, func(x *xmlReader, element xml.StartElement) error {
		if element.Name.Local != "row" {
			return nil
		}
		line, _ := strconv.Atoi(attribute(element, "r")) // without a number, it follows the row before
		row = sheetRow{line: max(line, row.line+1), cells: row.cells[:0]}
		column := -1
		err := x.within(element, func(token xml.Token) error {
			cell, ok := token.(xml.StartElement)
			if !ok || cell.Name.Local != "c" {
				return nil
			}
			if column = cmp.Or(columnNumber(attribute(cell, "r")), column+2) - 1; column >= maxCells {
				return errors.New("a cell lies beyond the last column")
			}
			value, err := x.text(cell)
			if err == nil && value != "" && attribute(cell, "t") == "s" {
				value, err = texts.get(value)
				err = cmp.Or(err, b.spend(uint64(len(value))))
			}
			row.set(column, value)
			return err
		})
		if err = cmp.Or(err, b.spend(uint64(len(row.cells)))); err != nil || row.size == 0 {
			return err
		}
		row.offset = uint64(x.decoder.InputOffset())
		return use(row)
	})
}

func (r *sheetRow) set(column int, value string) {
	if r.size += len(value); value != "" && r.size <= maxRowBytes {
		r.cells = append(r.cells, make([]string, max(0, column+1-len(r.cells)))...)
		r.cells[column] = value
	}
}

// columnNumber returns 1 for a reference such as A7, and 0 for one with no letters.
func columnNumber(reference string) (number int) {
	for _, letter := range strings.ToUpper(reference) {
		if letter >= 'A' && letter <= 'Z' && number <= maxCells {
			number = 26*number + int(letter-'A') + 1
		}
	}
	return number
}

// escapedCharacter is how a workbook writes a character that XML cannot hold.
var escapedCharacter = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

// text reads the value of a cell or a shared text that has just started: all its runs, without a formula or a guide to
// pronunciation. It stops collecting past maxRowBytes.
func (x *xmlReader) text(element xml.StartElement) (string, error) {
	var (
		value  []byte
		inside bool
	)
	err := x.within(element, func(token xml.Token) error {
		switch token := token.(type) {
		case xml.StartElement:
			if inside = token.Name.Local == "v" || token.Name.Local == "t"; token.Name.Local == "rPh" {
				return x.within(token, func(xml.Token) error { return nil })
			}
		case xml.EndElement:
			inside = false
		case xml.CharData:
			if inside && len(value) <= maxRowBytes {
				value = append(value, token...)
			}
		}
		return nil
	})
	text := string(value)
	if len(text) <= maxRowBytes && strings.Contains(text, "_x") {
		text = escapedCharacter.ReplaceAllStringFunc(text, func(escaped string) string {
			code, _ := strconv.ParseUint(escaped[2:6], 16, 16)
			return string(rune(code))
		})
	}
	return text, err
}

// sharedTexts keeps a workbook's table of texts on disk: the texts end to end in one file, and where each starts and
// ends in another.
type sharedTexts struct{ texts, bounds *os.File }

const boundBytes = 8

// saveTexts puts its files beside another, and unlinks them at once, so that closing them is all the cleaning up.
func (b *workbook) saveTexts(beside string) (*sharedTexts, error) {
	var s sharedTexts
	for _, file := range []**os.File{&s.texts, &s.bounds} {
		var err error
		if *file, err = os.CreateTemp(filepath.Dir(beside), ""); err != nil {
			s.close()
			return nil, fmt.Errorf("saving a workbook's texts: %w", err)
		}
		_ = os.Remove((*file).Name())
	}
	if b.texts != nil {
		if err := s.fill(b); err != nil {
			s.close()
			return nil, err
		}
	}
	return &s, nil
}

func (s *sharedTexts) fill(b *workbook) error {
	texts, bounds := bufio.NewWriter(s.texts), bufio.NewWriter(s.bounds) // each keeps its first error for Flush
	var count, end uint64
	_, _ = bounds.Write(make([]byte, boundBytes))
	err := b.walk(b.texts, func(x *xmlReader, element xml.StartElement) error {
		if element.Name.Local != "si" {
			return nil
		}
		if count++; count > maxTexts {
			return workbookTooLarge("has more than %d different texts", maxTexts)
		}
		text, err := x.text(element)
		end += uint64(len(text))
		_, _ = texts.WriteString(text)
		_, _ = bounds.Write(binary.LittleEndian.AppendUint64(bounds.AvailableBuffer(), end))
		return err
	})
	if err != nil {
		return damagedWorkbook(err)
	}
	if err := errors.Join(texts.Flush(), bounds.Flush()); err != nil {
		return fmt.Errorf("saving a workbook's texts: %w", err)
	}
	return nil
}

func (s *sharedTexts) get(index string) (string, error) {
	i, err := strconv.ParseUint(strings.TrimSpace(index), 10, 32)
	var bounds [2 * boundBytes]byte
	if err == nil {
		_, err = s.bounds.ReadAt(bounds[:], int64(i*boundBytes))
	}
	if err != nil {
		return "", fmt.Errorf("a cell has the text %.20q, which the workbook lacks: %w", index, err)
	}
	start, end := binary.LittleEndian.Uint64(bounds[:]), binary.LittleEndian.Uint64(bounds[boundBytes:])
	text := make([]byte, end-start)
	_, err = s.texts.ReadAt(text, int64(start))
	return string(text), err
}

func (s *sharedTexts) close() { _, _ = s.texts.Close(), s.bounds.Close() }
