package source

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
)

const (
	days1904  = 1462 // the time between the two epochs that Excel counts days from
	maxSheets = 1000
)

// workbook says where a workbook's cells are.
type workbook struct {
	*zipArchive
	sheets   []worksheet
	texts    *zip.File // the shared texts; nil if there are none
	date1904 bool
}

type worksheet struct {
	name     string
	relation string    // empty if the sheet is hidden
	part     *zip.File // nil if it is hidden, or holds a chart
}

// recognizeWorkbook reads each part that matters to its checksum, so that nothing is imported from a damaged file.
func (f *File) recognizeWorkbook() error {
	f.Format = "xlsx"
	f.read = func(p *pass) error {
		return f.withWorkbook(func(b *workbook) error { return f.readWorkbook(b, p) })
	}
	return f.withWorkbook(func(b *workbook) error {
		if b.date1904 {
			f.serialDays = days1904
		}
		for _, sheet := range append(b.sheets, worksheet{part: b.texts}) {
			if sheet.part != nil {
				if err := b.verify(sheet.part); err != nil {
					return damagedWorkbook(err)
				}
			}
		}
		return nil
	})
}

func (f *File) withWorkbook(use func(*workbook) error) error {
	file, err := os.Open(f.path)
	if err != nil {
		return fmt.Errorf("open import file: %w", err)
	}
	defer file.Close()
	archive, err := openArchive(file, f.size)
	if err != nil {
		return err
	}
	b := &workbook{zipArchive: archive}
	if err := b.locate(); err != nil {
		return damagedWorkbook(err)
	}
	return use(b)
}

// locate finds the parts that hold the sheets and their texts.
func (b *workbook) locate() error {
	main := partKey("xl/workbook.xml")
	err := b.relations("/", func(_, kind, target string) {
		if kind == "officeDocument" {
			main = target
		}
	})
	if err == nil && b.parts[main] != nil && path.Ext(main) == ".xml" {
		err = b.walk(b.parts[main], b.note)
	}
	if err != nil {
		return err
	}
	if len(b.sheets) == 0 {
		return unreadable("the file is a zip archive with no Excel rows in it: " +
			"unpack it, or save the list as .xlsx or CSV")
	}
	err = b.relations(main, func(id, kind, target string) {
		i := slices.IndexFunc(b.sheets, func(s worksheet) bool { return s.relation == id && id != "" })
		switch {
		case kind == "sharedStrings":
			b.texts = b.parts[target]
		case i >= 0 && kind == "worksheet":
			b.sheets[i].part = b.parts[target]
		case i >= 0:
			b.sheets[i].relation = ""
		}
	})
	missing := func(s worksheet) bool { return s.relation != "" && s.part == nil }
	if err == nil && slices.ContainsFunc(b.sheets, missing) {
		return errors.New("a sheet is missing")
	}
	return err
}

// note takes in an element of the workbook's main part.
func (b *workbook) note(_ *xmlReader, element xml.StartElement) error {
	switch element.Name.Local {
	case "workbookPr":
		if value := attribute(element, "date1904"); value == "1" || value == "true" {
			b.date1904 = true
		}
	case "sheet":
		if len(b.sheets) == maxSheets {
			return workbookTooLarge("has more than %d sheets", maxSheets)
		}
		sheet := worksheet{name: excerpt(attribute(element, "name"))}
		if state := attribute(element, "state"); state == "" || state == "visible" {
			sheet.relation = excerpt(attribute(element, "id"))
		}
		b.sheets = append(b.sheets, sheet)
	}
	return nil
}

// relations visits the parts that a part refers to.
func (b *workbook) relations(of string, visit func(id, kind, target string)) error {
	folder, name := path.Split(of)
	list := b.parts[folder+"_rels/"+name+".rels"]
	if list == nil {
		return nil
	}
	return b.walk(list, func(_ *xmlReader, element xml.StartElement) error {
		if element.Name.Local == "Relationship" {
			target := attribute(element, "Target")
			if !strings.HasPrefix(target, "/") {
				target = folder + target
			}
			visit(excerpt(attribute(element, "Id")), path.Base(attribute(element, "Type")), partKey(target))
		}
		return nil
	})
}

// readWorkbook reads every visible sheet that has a header.
func (f *File) readWorkbook(b *workbook, p *pass) error {
	texts, err := b.saveTexts(f.path)
	if err != nil {
		return err
	}
	defer texts.close()
	var total, done uint64
	for _, sheet := range b.sheets {
		if sheet.part != nil {
			total += sheet.part.UncompressedSize64
		}
	}
	for _, sheet := range b.sheets {
		table := sheetTable{pass: p, row: Row{Place: fmt.Sprintf("sheet %q", sheet.name)}}
		if sheet.part != nil {
			err = b.readRows(sheet.part, texts, func(row sheetRow) error {
				row.percent = int(min(100, 100*(done+row.offset)/total))
				return table.add(row)
			})
			if err == nil {
				err = table.findHeader()
			}
			done += sheet.part.UncompressedSize64
		}
		switch {
		case errors.Is(err, errStopped):
			return nil
		case err != nil && !errors.Is(err, errNoHeader):
			return damagedWorkbook(err)
		case !table.header.has(URL):
			p.SkippedSheets = append(p.SkippedSheets, sheet.name)
		}
	}
	if len(p.SkippedSheets) == len(b.sheets) {
		return noHeader()
	}
	return nil
}

var errNoHeader = errors.New("the sheet has no header")

// sheetTable turns a sheet's rows into Rows. It keeps the first ones until it has found the header among them.
type sheetTable struct {
	pass      *pass
	header    header
	head      []sheetRow
	headBytes int
	row       Row
}

func (t *sheetTable) add(row sheetRow) error {
	if t.header.has(URL) {
		return t.yield(row)
	}
	row.cells = slices.Clone(row.cells)
	t.head, t.headBytes = append(t.head, row), t.headBytes+row.size
	if len(t.head) < maxTitleLines && t.headBytes < headBytes {
		return nil
	}
	return t.findHeader()
}

func (t *sheetTable) findHeader() error {
	if t.header.has(URL) {
		return nil
	}
	var rows [][]string
	for _, row := range t.head {
		rows = append(rows, row.cells)
	}
	var start int
	if t.header, start = findHeader(rows); !t.header.has(URL) {
		return errNoHeader
	}
	t.header.describe(&t.pass.Layout)
	for _, row := range t.head[start:] {
		if err := t.yield(row); err != nil {
			return err
		}
	}
	return nil
}

func (t *sheetTable) yield(from sheetRow) error {
	t.row.Line, t.row.Percent, t.row.Err = from.line, from.percent, nil
	filled := t.header.fill(&t.row, from.cells) && !t.header.repeats(&t.row)
	if from.size > maxRowBytes {
		t.row.Err = rowTooLong(maxRowBytes)
	}
	if (filled || t.row.Err != nil) && !t.pass.yield(&t.row) {
		return errStopped
	}
	return nil
}
