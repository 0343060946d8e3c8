package source_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"

	"hoplog/internal/command/imports/source"
)

const (
	relation   = `<Relationship Id="%s" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/%s" Target="%s"/>`
	headerRow  = `<row><c t="inlineStr"><is><t>URL</t></is></c><c t="inlineStr"><is><t>Title</t></is></c></row>`
	oneLink    = `<row><c t="s"><v>0</v></c></row>`
	sheetPart  = "xl/worksheets/sheet1.xml"
	textsPart  = "xl/sharedStrings.xml"
	firstSheet = `<sheet name="Links" r:id="one"/>`
)

// workbookWith returns a workbook of one link, with some of its parts replaced or added.
func workbookWith(replaced map[string]string) string {
	parts := map[string]string{
		"_rels/.rels":     fmt.Sprintf(relation, "main", "officeDocument", "xl/workbook.xml"),
		"xl/workbook.xml": firstSheet,
		"xl/_rels/workbook.xml.rels": fmt.Sprintf(relation, "one", "worksheet", "worksheets/sheet1.xml") +
			fmt.Sprintf(relation, "texts", "sharedStrings", "/xl/sharedStrings.xml"),
		sheetPart: headerRow + oneLink,
		textsPart: `<si><t>a.test</t></si>`,
	}
	maps.Copy(parts, replaced)
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for name, content := range parts {
		method := zip.Store
		if len(content) > 1000 {
			method = zip.Deflate
		}
		must(must(archive.CreateHeader(&zip.FileHeader{Name: name, Method: method})).Write([]byte(content)))
	}
	must(0, archive.Close())
	return packed.String()
}

func TestCellsAreReadHoweverAWorkbookWritesThem(t *testing.T) {
	got := outline(t, workbookWith(map[string]string{
		"xl/workbook.xml": `<x:sheet name="Old" state="hidden" r:id="none"/>` + firstSheet,
		textsPart: `<?xml version="1.0" encoding="windows-1252"?><sst><si><t>a.test</t></si><si/>` +
			"<si><r><rPr><b/></rPr><t>Gr\xfc\xdfe </t></r> <r><t>&amp; more</t></r><rPh><t>guide</t></rPh></si></sst>",
		sheetPart: headerRow + `<row r="7"><c r="B7" t="s"><v>2</v></c><c r="A7" t="s"><v>0</v></c></row><row/>` +
			`<x:row><x:c t="str"><x:f>A1&amp;"x"</x:f><x:v>b.test</x:v></x:c><x:c><x:v>12</x:v></x:c></x:row>` +
			`<row><c t="inlineStr"><is><t>c.test/a_x005F_x0041_</t></is></c><c t="s"><v>1</v></c></row>`,
	}))
	if want := []string{"7 a.test  Grüße & more", "9 b.test  12", "10 c.test/a_x0041_"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNothingIsReadFromAWorkbookWithADamagedPart(t *testing.T) {
	damaged := strings.Replace(workbookWith(nil), "a.test", "b.test", 1)
	if _, err := source.Open(save(t, damaged), ""); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("got %v", err)
	}
}

// Each file is small, and made to swell in a reader that keeps what it has read.
func TestNoFileSwellsInMemory(t *testing.T) {
	const many = 200_000
	part := func(name, content string) string { return workbookWith(map[string]string{name: content}) }
	manyParts, longKeys := map[string]string{}, ""
	for i := range 45_000 {
		manyParts[fmt.Sprint("xl/media/", i)] = ""
	}
	for i := range 20 {
		longKeys += fmt.Sprintf(`{"url":"a.test","%d%s":0}`+"\n", i, strings.Repeat("k", 900_000))
	}
	for name, c := range map[string]struct{ content, want string }{
		"styles":      {part("xl/styles.xml", strings.Repeat("<xf/>", 10*many)), "a.test"},
		"names":       {part("xl/workbook.xml", firstSheet+strings.Repeat("<definedName/>", many)), "a.test"},
		"nesting":     {part(sheetPart, strings.Repeat("<a>", many)+headerRow+oneLink), "a.test"},
		"empty texts": {part(textsPart, `<si><t>a.test</t></si>`+strings.Repeat("<si/>", many)), "a.test"},
		"sheets":      {part("xl/workbook.xml", strings.Repeat(firstSheet, many)), "more than 1000 sheets"},
		"parts":       {workbookWith(manyParts), "too many parts"},
		"attributes":  {part(sheetPart, "<row "+strings.Repeat(`a="" `, many)+"/>"), "a value of more than"},
		"cells":       {part(sheetPart, "<row>"+strings.Repeat("<c/>", many)+"</row>"), "damaged"},
		"encodings":   {part(sheetPart, strings.Repeat(`<?xml encoding="latin1"?>`, many)), "damaged"},
		"one text in every cell": {workbookWith(map[string]string{
			textsPart: "<si><t>" + strings.Repeat("x", 30_000) + "</t></si>",
			sheetPart: headerRow + "<row>" + strings.Repeat(`<c t="s"><v>0</v></c>`, 2000) + "</row>",
		}), "the row is longer than"},
		"commas in CSV":      {"url,title\na.test" + strings.Repeat(",", 1_000_000), "more than 16384 cells"},
		"keys in NDJSON":     {`{"url":"a.test"}` + "\n" + longKeys, "a.test"},
		"rules in an export": {`{"hoplog":1,"rules":[` + strings.Repeat("{},", many) + "{}]}", "rules has far too many"},
	} {
		t.Run(name, func(t *testing.T) {
			path, before := save(t, c.content), liveBytes()
			var got string
			file, err := source.Open(path, "")
			if err == nil {
				_, err = file.Read(func(row *source.Row) bool {
					if held := liveBytes() - before; held > 12<<20 {
						t.Errorf("%d MB are held at line %d", held>>20, row.Line)
					}
					got = fmt.Sprint(row.Err, excerptOf(row.Cells[source.URL]))
					return true
				})
			}
			if got = fmt.Sprint(err, got); !strings.Contains(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func excerptOf(cell string) string { return cell[:min(len(cell), 20)] }

func liveBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}
