package source

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// DateOrder says which comes first in a date such as 01/02/2024.
type DateOrder string

// The orders. The empty one is "not known".
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
)

// Dates reads the dates of one file. It is not safe for concurrent use.
type Dates struct {
	file  *File
	zone  *time.Location
	given DateOrder

	searched bool
	shown    DateOrder // what the file's other dates show
	mixed    bool      // they show both
}

// Dates returns a reader that takes times with no zone to be in zone. If order is empty, a date that could be
// read two ways is read as the file's other dates are, and is an error if they do not tell.
func (f *File) Dates(order DateOrder, zone *time.Location) *Dates {
	return &Dates{file: f, zone: zone, given: order}
}

// Never is what Read makes of a date in the year 9999 or later, which is how databases write that a time never comes.
var Never = time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC)

// IsNever reports whether a time stands for Never.
func IsNever(t time.Time) bool { return t.Year() >= Never.Year() }

// Read returns the zero time for a missing date.
func (d *Dates) Read(row *Row, field Field) (time.Time, error) {
	t, err := d.read(row, field)
	if IsNever(t) {
		return Never, err
	}
	return t, err
}

func (d *Dates) read(row *Row, field Field) (time.Time, error) {
	cell := row.Cells[field]
	if cell == "" {
		return time.Time{}, nil
	}
	if t, ok := d.readISO(cell); ok {
		return t, nil
	}
	word := Word(cell)
	if missing(word) || word == "0" || strings.HasPrefix(word, "0000-00-00") || strings.HasPrefix(word, "0001-01-01") {
		return time.Time{}, nil
	}
	if word == "infinity" {
		return Never, nil
	}
	if t, ok := d.readNumber(word); ok {
		return t, nil
	}
	date, ok := splitDate(word)
	if ok && date.unordered {
		order := d.orderOf(date)
		if order == "" {
			return time.Time{}, row.Invalid(field, "could be day/month or month/day: set date_order to dmy or mdy")
		}
		if order == MonthFirst {
			date.day, date.month = date.month, date.day
		}
	}
	if t, valid := date.in(d.zone); ok && valid {
		return t, nil
	}
	return time.Time{}, row.Invalid(field, "is not a date that can be read: write it like 2024-01-31 or 2024-01-31T15:04:05+01:00")
}

// readISO is the short way for what products write.
func (d *Dates) readISO(cell string) (time.Time, bool) {
	layout := time.RFC3339
	switch n := len(cell); {
	case n < len(time.DateTime) || cell[4] != '-':
		return time.Time{}, false
	case n == len(time.DateTime):
		layout = time.DateTime
	case cell[n-5] == '+' || cell[n-5] == '-':
		layout = "2006-01-02T15:04:05-0700"
	}
	t, err := time.ParseInLocation(layout, cell, d.zone)
	return t.UTC(), err == nil && plausibleYear(t.Year())
}

func plausibleYear(year int) bool { return year >= 1970 && year <= 10_000 }

// readNumber reads a spreadsheet's day number, or Unix seconds or milliseconds. Their ranges are far apart.
func (d *Dates) readNumber(word string) (time.Time, bool) {
	n, err := strconv.ParseFloat(strings.Replace(word, ",", ".", 1), 64)
	switch {
	case err != nil:
	case n >= 30_000 && n < 110_000:
		days, part := math.Modf(n)
		seconds := int(math.Round(part * 86_400))
		return time.Date(1899, 12, 30+int(days)+d.file.serialDays, 0, 0, seconds, 0, d.zone).UTC(), true
	case n >= 5e8 && n < 1e10:
		return time.UnixMilli(int64(math.Round(n * 1000))).UTC(), true
	case n >= 5e11 && n < 1e13:
		return time.UnixMilli(int64(n)).UTC(), true
	case math.Floor(n)+float64(d.file.serialDays) == lastDayNumber || nearNever(n) || nearNever(n/1000):
		return Never, true
	}
	return time.Time{}, false
}

// lastDayNumber is 31 December 9999 in a spreadsheet.
const lastDayNumber = 2_958_465

// nearNever reports whether Unix seconds fall on the last day of 9999 in some zone.
func nearNever(seconds float64) bool { return math.Abs(seconds-float64(Never.Unix())) < 2*86_400 }

func (d *Dates) orderOf(date spelledDate) DateOrder {
	switch own := date.onlyOrder(); {
	case d.given != "":
		return d.given
	case own != "":
		return own
	case date.day == date.month:
		return DayFirst
	}
	if !d.searched {
		d.searched = true
		_, _ = d.file.Read(d.learn) // the main reading meets and reports the same errors
	}
	switch {
	case d.mixed:
		return ""
	case d.shown == "" && date.dotted: // no country writes month.day.year
		return DayFirst
	}
	return d.shown
}

func (d *Dates) learn(row *Row) bool {
	for _, field := range []Field{Created, Starts, Expires} {
		if date, ok := splitDate(Word(row.Cells[field])); ok && date.unordered && date.onlyOrder() != "" {
			d.mixed = d.mixed || (d.shown != "" && d.shown != date.onlyOrder())
			d.shown = date.onlyOrder()
		}
	}
	return !d.mixed
}

// spelledDate is a date taken apart, not yet checked.
type spelledDate struct {
	year, month, day            int
	hour, minute, second, nanos int
	zone                        *time.Location // nil if it names none
	unordered                   bool           // day and month stand as written, and may be the other way round
	dotted                      bool
}

func (s spelledDate) onlyOrder() DateOrder {
	switch {
	case s.day > 12 && s.month <= 12:
		return DayFirst
	case s.month > 12 && s.day <= 12:
		return MonthFirst
	}
	return ""
}

func (s spelledDate) in(zone *time.Location) (time.Time, bool) {
	if s.zone != nil {
		zone = s.zone
	}
	exists := time.Date(s.year, time.Month(s.month), s.day, 0, 0, 0, 0, time.UTC).Day() == s.day && s.month >= 1 && s.month <= 12
	return time.Date(s.year, time.Month(s.month), s.day, s.hour, s.minute, s.second, s.nanos, zone).UTC(),
		exists && plausibleYear(s.year) && s.hour < 24 && s.minute < 60 && s.second < 60
}

var (
	clockPattern = regexp.MustCompile(`^(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)? ?(?:([ap])\.?m\.?)? ?` +
		`(z|utc|gmt)? ?(?:([+-])(\d\d?):?(\d\d)?(?: [a-z]+| \([^)]*\))?)?$`)
	monthNames = strings.Fields("january february march april may june july august september october november december")
	dayNames   = strings.Fields("monday tuesday wednesday thursday friday saturday sunday at of")
)

// splitDate takes a Word apart.
func splitDate(word string) (date spelledDate, ok bool) {
	if colon := strings.IndexByte(word, ':'); colon >= 0 {
		start := strings.LastIndexFunc(word[:colon], notDigit) + 1
		if !date.setClock(word[start:]) {
			return date, false
		}
		word = strings.TrimSuffix(word[:start], "t")
	}
	if len(word) == len("20240131") && !strings.ContainsFunc(word, notDigit) {
		word = word[:4] + "-" + word[4:6] + "-" + word[6:]
	}
	var numbers []int
	for token := range strings.FieldsFuncSeq(word, func(r rune) bool { return !unicode.IsLetter(r) && notDigit(r) }) {
		if n, err := strconv.Atoi(strings.TrimRight(token, "stndrh")); err == nil {
			numbers = append(numbers, n)
		} else if month := nameIndex(monthNames, token); month >= 0 {
			date.month = month + 1
		} else if nameIndex(dayNames, token) < 0 {
			return date, false
		}
	}
	switch named := date.month != 0; {
	case named && len(numbers) == 2 && numbers[0] > 31:
		date.year, date.day = numbers[0], numbers[1]
	case named && len(numbers) == 2:
		date.day, date.year = numbers[0], numbers[1]
	case named || len(numbers) != 3:
		return date, false
	case numbers[0] > 31:
		date.year, date.month, date.day = numbers[0], numbers[1], numbers[2]
	default:
		date.day, date.month, date.year = numbers[0], numbers[1], numbers[2]
		date.unordered, date.dotted = true, strings.Contains(word, ".")
	}
	if date.year < 100 {
		date.year += 2000
	}
	return date, true
}

// nameIndex finds a name, whole or cut to three letters or more.
func nameIndex(names []string, token string) int {
	for i, name := range names {
		if name == token || (len(token) >= 3 && strings.HasPrefix(name, token)) {
			return i
		}
	}
	return -1
}

func (s *spelledDate) setClock(text string) bool {
	match := clockPattern.FindStringSubmatch(text)
	if match == nil {
		return false
	}
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits) // the pattern lets through digits or nothing
		return n
	}
	s.hour, s.minute, s.second = number(match[1]), number(match[2]), number(match[3])
	s.nanos = number((match[4] + "000000000")[:9])
	switch half := match[5]; {
	case half == "a" && s.hour == 12:
		s.hour = 0
	case half == "p" && s.hour < 12:
		s.hour += 12
	}
	if sign := match[7]; sign != "" {
		s.zone = time.FixedZone("", number(sign+"1")*(number(match[8])*3600+number(match[9])*60))
	} else if match[6] != "" {
		s.zone = time.UTC
	}
	return true
}
