package source_test

import (
	"archive/zip"
	"bytes"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"hoplog/internal/command/imports/source"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func save(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "upload")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func rowsOf(path, charset string) ([]source.Row, error) {
	file, err := source.Open(path, charset)
	if err != nil {
		return nil, err
	}
	var rows []source.Row
	_, err = file.Read(func(row *source.Row) bool {
		rows = append(rows, *row)
		return true
	})
	return rows, err
}

// outline gives each row as "line url code title", or its error.
func outline(t *testing.T, content string) []string {
	t.Helper()
	rows, err := rowsOf(save(t, content), "")
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, r := range rows {
		if r.Err != nil {
			lines = append(lines, fmt.Sprint(r.Line, " error"))
			continue
		}
		lines = append(lines, strings.TrimSpace(fmt.Sprintln(r.Line, r.Cells[source.URL], r.Cells[source.Code], r.Cells[source.Title])))
	}
	return lines
}

func TestAFileGivesTheSameRowsHoweverItWasSaved(t *testing.T) {
	const clean = "url,code,title\na.test/1,one,\"Süß, sauer\"\n"
	for name, content := range map[string]string{
		"clean":              clean,
		"semicolons":         "URL;Alias;Title\r\na.test/1;one;Süß, sauer\r\n;;\r\n",
		"tabs":               "Long URL\tSlug\tName\na.test/1\tone\tSüß, sauer",
		"old Mac":            strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-8 mark":         "\ufeff" + clean,
		"UTF-16":             must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"title and details":  "[Draft] Links, spring\nURL,all of them\n\n" + clean,
		"separator line":     "sep=,\n" + clean,
		"spaces":             "URL , CODE , Title (de) \n a.test/1 , one , \"Süß, sauer\" \n  \n",
		"reversed, and more": "who,title,code,url,\nme,\"Süß, sauer\",one,a.test/1,\n",
		"a remark alone":     "url,code,title,remark\na.test/1,one,\"Süß, sauer\",\n,,,checked\n",
		"fenced":             "```csv\n" + clean + "```\n",
		"two files joined":   clean + "\ufeffurl,code,title\n",
		"JSON list":          `[{"longUrl":"a.test/1","shortCode":"one","title":"Süß, sauer"}]`,
		"nested JSON":        `{"n":[1],"shortUrls":{"data":[{"target":"a.test/1","address":"one","description":"Süß, sauer"}]}}`,
		"NDJSON":             `{"originalURL":"a.test/1","path":"one","title":"Süß, sauer"}` + "\n\n",
	} {
		t.Run(name, func(t *testing.T) {
			got := outline(t, content)
			if len(got) != 1 || !strings.HasSuffix(got[0], " a.test/1 one Süß, sauer") {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestADamagedRowSpoilsNoOther(t *testing.T) {
	long := strings.Repeat("x", 5<<20)
	for name, c := range map[string]struct {
		content string
		want    []string
	}{
		"open quote":     {"url,code,title\na,b,\"oops\nc,d,\"fine\"\n", []string{`2 a b "oops`, "3 c d fine"}},
		"inner quotes":   {"url,code,title\na,b,5\" disk\nc,d,\"Best\" buy\n", []string{`2 a b 5" disk`, `3 c d "Best" buy`}},
		"guarded cell":   {"url, code, title\na, b, '-5%\n", []string{"2 a b -5%"}},
		"line break":     {"url,code,title\na,b,\"x\ny\"\nc,d,e\n", []string{"2 a b x\ny", "4 c d e"}},
		"extra cell":     {"url,code,title\na,b,x,y\nc\n", []string{"2 error", "3 c"}},
		"other encoding": {"url,title\na,Gr\xfc\xdfe\nc,d\n", []string{"2 error", "3 c  d"}},
		"huge row":       {"url,code\na," + long + "\r\nc,d\n", []string{"2 error", "3 c d"}},
		"huge last row":  {"url,code\nc,d\na," + long, []string{"2 c d", "3 error"}},
		"NDJSON":         {"{\"url\":\"a\"}\n{\"url\n" + long + "\n{\"url\":\"c\"}", []string{"1 a", "2 error", "3 error", "4 c"}},
		"cut JSON":       {"[\n{\"url\":\"a\"},\n7,\n\n{\"url\":\"b\"},\n{\"url", []string{"2 a", "3 error", "5 b", "5 error"}},
		"bare list":      {"https://a.test/1,2\n\nhttps://a.test/3\n", []string{"1 https://a.test/1,2", "3 https://a.test/3"}},
	} {
		t.Run(name, func(t *testing.T) {
			if got := outline(t, c.content); !slices.Equal(got, c.want) {
				t.Errorf("got %.200q, want %q", got, c.want)
			}
		})
	}
}

func TestWellFormedCSVIsReadAsItWasWritten(t *testing.T) {
	path := save(t, "")
	rapid.Check(t, func(t *rapid.T) {
		titles := rapid.SliceOfN(rapid.StringMatching(`[a"]([a",;\t \n]{0,8}[a"])?`), 1, 8).Draw(t, "titles")
		var content bytes.Buffer
		w := csv.NewWriter(&content)
		w.Comma = rapid.SampledFrom([]rune(",;\t")).Draw(t, "separator")
		records := [][]string{{"title", "url"}}
		for _, title := range titles {
			records = append(records, []string{title, "a.test"})
		}
		if err := w.WriteAll(records); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, content.Bytes(), 0o600); err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, row := range must(rowsOf(path, "")) {
			got = append(got, row.Cells[source.Title])
		}
		if !slices.Equal(got, titles) {
			t.Fatalf("got %q", got)
		}
	})
}

func TestAnUnreadableFileGetsItsCause(t *testing.T) {
	zipped := func(name, content string, claimedSize uint64) string {
		var packed bytes.Buffer
		archive := zip.NewWriter(&packed)
		header := &zip.FileHeader{Name: name, UncompressedSize64: claimedSize + uint64(len(content)), CompressedSize64: uint64(len(content))}
		must(must(archive.CreateRaw(header)).Write([]byte(content)))
		if err := archive.Close(); err != nil {
			t.Fatal(err)
		}
		return packed.String()
	}
	for content, want := range map[string]string{
		" \n":                      "empty",
		"who,when\nme,now\n":       "no column of destinations",
		"https://a.test,one\n":     "no column of destinations",
		"\xd0\xcf\x11\xe0rest":     "old or password-protected",
		"PK\x03\x04rest":           "damaged",
		"u\x00r\x00l\x00\n\x00":    "not UTF-8",
		`{"error":"unauthorized"}`: "no list of links",
		"{\n\"data\": [\n{oops":    "line 3",

		zipped("xl/workbook.xml", "", 4<<30): "unpacks to more than",
		zipped("links.csv", "url", 0):        "unpack it",
	} {
		if _, err := rowsOf(save(t, content), ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", content, err, want)
		}
	}
}

func TestANamedEncodingIsDecoded(t *testing.T) {
	rows := must(rowsOf(save(t, "url;title\na.test;Gr\xfc\xdfe\n"), "windows-1252"))
	if got := rows[0].Cells[source.Title]; got != "Grüße" {
		t.Errorf("got %q", got)
	}
}

func TestEverySheetWithAHeaderIsRead(t *testing.T) {
	book := excelize.NewFile()
	created := time.Date(2023, 4, 5, 6, 7, 8, 0, time.UTC)
	must(book.NewSheet("Print"))
	must(book.NewSheet("Web"))
	for _, row := range []struct {
		sheet, at string
		cells     []any
	}{
		{"Sheet1", "A1", []any{"Notes"}},
		{"Print", "A1", []any{"Flyers"}},
		{"Print", "B3", []any{"URL", "Created"}},
		{"Print", "B90", []any{"a.test/1", created}},
		{"Web", "A1", []any{"Created", "Link"}},
		{"Web", "A2", []any{created, "a.test/2"}},
	} {
		if err := book.SetSheetRow(row.sheet, row.at, &row.cells); err != nil {
			t.Fatal(err)
		}
	}
	file := must(source.Open(save(t, must(book.WriteToBuffer()).String()), ""))
	dates := file.Dates("", time.UTC)
	var got []string
	layout := must(file.Read(func(row *source.Row) bool {
		got = append(got, fmt.Sprintf("%s %d %s %t", row.Place, row.Line, row.Cells[source.URL],
			must(dates.Read(row, source.Created)).Equal(created)))
		return true
	}))
	if want := []string{`sheet "Print" 90 a.test/1 true`, `sheet "Web" 2 a.test/2 true`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if !slices.Equal(layout.SkippedSheets, []string{"Sheet1"}) {
		t.Errorf("skipped %q", layout.SkippedSheets)
	}
}

func TestAWorkbookTooLargeForMemoryIsReadFromDiskAndLeavesNothingThere(t *testing.T) {
	const rows = 200
	book := excelize.NewFile()
	title := func(line int) string { return fmt.Sprint(line, strings.Repeat("x", 8000)) }
	for line := 1; line <= rows; line++ {
		cells := []any{"a.test", title(line)}
		if line == 1 {
			cells = []any{"URL", "Title"}
		}
		if err := book.SetSheetRow("Sheet1", fmt.Sprint("A", line), &cells); err != nil {
			t.Fatal(err)
		}
	}
	path := save(t, must(book.WriteToBuffer()).String())
	got := must(rowsOf(path, ""))
	if last := got[len(got)-1]; len(got) != rows-1 || last.Cells[source.Title] != title(rows) || last.Percent < 99 {
		t.Errorf("got %d rows, the last on line %d at %d%%", len(got), last.Line, last.Percent)
	}
	if files := must(os.ReadDir(filepath.Dir(path))); len(files) != 1 {
		t.Errorf("the folder has %v", files)
	}
}
