package source_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"hoplog/internal/command/imports/source"
)

// firstDate reads the first of a file's dates, and returns it in UTC, or the error's text.
func firstDate(t *testing.T, order source.DateOrder, zone *time.Location, cells ...string) string {
	t.Helper()
	file := must(source.Open(save(t, "url\tcreated\na.test\t"+strings.Join(cells, "\na.test\t")), ""))
	var result string
	must(file.Read(func(row *source.Row) bool {
		date, err := file.Dates(order, zone).Read(row, source.Created)
		if result = date.Format(time.DateTime); err != nil {
			result = err.Error()
		}
		return false
	}))
	return result
}

func TestDatesAreReadInTheirUsualSpellings(t *testing.T) {
	for want, cells := range map[string][]string{
		"2023-10-27 16:05:09": {
			"2023-10-27T16:05:09Z", "2023-10-27t16:05:09.250z", "2023-10-27T18:05:09+0200", "2023-10-27 21:35:09+05:30",
			"2023-10-27 16:05:09", "2023-10-27T16:05:09", "2023-10-27 11:05:09-05", "2023-10-27 16:05:09 +0000 UTC",
			"2023/10/27 16:05:09 UTC", "27.10.2023 16:05:09", "27/10/23 16:05:09", "10/27/2023, 4:05:09\u202fPM",
			"Fri, 27 Oct 2023 16:05:09 GMT", "October 27th, 2023 at 4:05:09 p.m.", "27-Oct-23 16:05:09",
			"Fri Oct 27 2023 18:05:09 GMT+0200 (Central European Summer Time)",
			"1698422709", "1698422709000", "45226.67024305556", "45226,67024305556",
		},
		"2023-10-27 00:00:00": {"2023-10-27", "20231027", "27 Oct 2023", "45226", "10/27/2023 12:00 AM"},
		"2023-04-04 00:00:00": {"4/4/2023"},
		"2023-04-03 00:00:00": {"03.04.2023"},
		"0001-01-01 00:00:00": {"", "n/a", "NULL", "0000-00-00 00:00:00", "0001-01-01T00:00:00Z"},
		"9999-12-31 23:59:59": {
			"9999-12-31", "9999-12-31T23:59:59-08:00", "12/31/9999", "10000-01-01T07:59:59Z", "infinity", "2958465",
			"253402300799", "253402300799999",
		},
		"is not a date":  {"2023-02-30", "31/31/2023", "soon", "2023-10-27 25:00", "2023-10-27 10:00 EST", "12", "Oct 2023"},
		"set date_order": {"03/04/2023", "3-4-23 10:00"},
	} {
		for _, cell := range cells {
			if got := firstDate(t, "", time.UTC, cell); !strings.Contains(got, want) {
				t.Errorf("%q: got %q, want %q", cell, got, want)
			}
		}
	}
}

func TestADateWithTwoReadingsFollowsTheFileOrTheOption(t *testing.T) {
	for _, c := range []struct {
		order source.DateOrder
		cells []string
		want  string
	}{
		{"", []string{"03/04/2023", "25/04/2023"}, "2023-04-03"},
		{"", []string{"03/04/2023", "04/25/2023"}, "2023-03-04"},
		{"", []string{"03/04/2023", "04/25/2023", "25/04/2023"}, "set date_order"},
		{"", []string{"03/04/2023", "2023-04-25"}, "set date_order"},
		{source.MonthFirst, []string{"03/04/2023"}, "2023-03-04"},
		{source.DayFirst, []string{"03/04/2023"}, "2023-04-03"},
		{source.DayFirst, []string{"04/25/2023"}, "is not a date"},
	} {
		if got := firstDate(t, c.order, time.UTC, c.cells...); !strings.Contains(got, c.want) {
			t.Errorf("%q %q: got %q, want %q", c.order, c.cells, got, c.want)
		}
	}
}

func TestTheZoneAppliesOnlyToTimesThatNameNone(t *testing.T) {
	zone := time.FixedZone("", 2*3600)
	for _, cell := range []string{"2023-10-27 14:00:00", "27.10.2023 14:00", "2023-10-27T12:00:00Z", "27 Oct 2023 12:00 UTC"} {
		if got := firstDate(t, "", zone, cell); got != "2023-10-27 12:00:00" {
			t.Errorf("%q: got %q", cell, got)
		}
	}
}

func TestCountsAreWholeNumbersInAnyGrouping(t *testing.T) {
	const refused = -1
	for want, cells := range map[int64][]string{
		4070:    {"4070", "4,070", "4.070", "4\u00a0070", "4'070", "4070.0", "4.070,00", "4,070.00", "4.07E+03", "4,07E+03", "４０７０"},
		1234567: {"1,234,567", "12,34,567"},
		0:       {"", "0", "n/a", "NaN", "-"},
		refused: {"-3", "1.5", "4,07", "about 12", "Infinity", "#REF!", "1e30"},
	} {
		for _, cell := range cells {
			var row source.Row
			row.Cells[source.Clicks] = cell
			got, err := row.Count(source.Clicks)
			if err != nil {
				got = refused
			}
			if got != want {
				t.Errorf("%q: got %d, want %d", cell, got, want)
			}
		}
	}
}

func TestListsAreSplitOnOneKindOfSeparator(t *testing.T) {
	for cell, want := range map[string][]string{
		"a, b":                  {"a", "b"},
		"a;b;":                  {"a", "b"},
		"a, b|c":                {"a, b", "c"},
		`["a|b",{"name":"c"}]`:  {"a|b", "c"},
		"\x1b[31ma, b\x1b[0m":   {"a", "b"},
		"[draft]":               {"[draft]"},
		"cafe\u0301,\u00a0x\ty": {"café", "x y"},
	} {
		if got := source.List(cell); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", cell, got, want)
		}
	}
}
