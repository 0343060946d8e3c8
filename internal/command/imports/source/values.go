package source

import (
	"encoding/json"
	"iter"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"hoplog/internal/fault"
)

func notUTF8() error {
	return fault.New(fault.Invalid, "the row is not UTF-8 text: save the file as CSV UTF-8, "+
		"or set encoding, such as to windows-1252")
}

// trim also removes the invisible characters that copying and joining files leave around a value.
func trim(cell string) string {
	return strings.TrimFunc(cell, func(r rune) bool {
		return unicode.IsSpace(r) || r == 0 || r == '\ufeff' || r == '\u200b'
	})
}

var colourCodes = regexp.MustCompile(`\x1b\[[0-9;]*m`)

// Text returns a cell as one line of plain text, with its accents composed.
func Text(cell string) string {
	if strings.Contains(cell, "\x1b") {
		cell = colourCodes.ReplaceAllString(cell, "")
	}
	return trim(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == '\u00a0' {
			return ' '
		}
		return r
	}, norm.NFC.String(strings.ReplaceAll(cell, "\r\n", "\n"))))
}

// maxListItems is more than a link may have of anything, so a list that is cut there is still refused.
const maxListItems = 100

// List splits a cell that is a JSON list, or is joined by bars, commas or semicolons. It leaves out repeated items.
func List(cell string) (items []string) {
	if cell == "" {
		return nil
	}
	for item := range split(cell) {
		if item = Text(item); !isEmpty(item) && !slices.Contains(items, item) {
			if items = append(items, item); len(items) == maxListItems {
				break
			}
		}
	}
	return items
}

func split(cell string) iter.Seq[string] {
	switch {
	case strings.HasPrefix(cell, "[") && json.Valid([]byte(cell)):
		return func(yield func(string) bool) {
			decoder := json.NewDecoder(strings.NewReader(cell))
			_, _ = decoder.Token()
			for raw := json.RawMessage(nil); decoder.More(); {
				if decoder.Decode(&raw) != nil || !yield(cellOf(raw)) {
					return
				}
			}
		}
	case strings.Contains(cell, "|"):
		return strings.SplitSeq(cell, "|")
	case strings.Contains(cell, ","):
		return strings.SplitSeq(cell, ",")
	}
	return strings.SplitSeq(cell, ";")
}

// Word returns a cell in the form in which keywords are compared.
func Word(cell string) string {
	return strings.TrimSuffix(strings.ToLower(norm.NFKC.String(cell)), ".")
}

// missing reports whether a cell's Word is a way of writing that there is no value.
func missing(word string) bool {
	switch word {
	case "na", "#n/a", "nan", "null", `\n`, "none", "never":
		return true
	}
	return Placeholder(word)
}

// Placeholder reports whether a cell that should hold a code only says that there is none. A word such as "none"
// could be a real code.
func Placeholder(cell string) bool {
	switch cell {
	case "", "-", "–", "—", "n/a", "N/A", "#N/A", `\N`:
		return true
	}
	return false
}

// Flag reads a yes or a no.
func (r *Row) Flag(field Field) (bool, error) {
	switch word := Word(r.Cells[field]); word {
	case "yes", "y", "true", "t", "1", "1.0", "x", "wahr", "ja", "vrai", "oui", "verdadero", "sí":
		return true, nil
	case "no", "n", "false", "f", "0", "0.0", "falsch", "nein", "faux", "non", "falso":
		return false, nil
	default:
		if missing(word) {
			return false, nil
		}
		return false, r.Invalid(field, "must be yes or no")
	}
}

// MaxCount is the highest count, far below what a float or a sum of two would get wrong.
const MaxCount = 1e15

// groupedNumber matches thousands in groups, and decimals that are zero. A count is whole, so 1.204 has one reading.
var groupedNumber = regexp.MustCompile(`^([1-9]\d{0,2}(?:(?:,\d\d)*(?:,\d{3})+|(?:\.\d{3})+|(?:[ '’]\d{3})+)|\d+)(?:[.,]0+)?$`)

// Count reads a whole number that is not negative. A missing one is 0.
func (r *Row) Count(field Field) (int64, error) {
	word := Word(r.Cells[field])
	if missing(word) {
		return 0, nil
	}
	if strings.ContainsFunc(word, notDigit) {
		if match := groupedNumber.FindStringSubmatch(word); match != nil {
			word = strings.Join(strings.FieldsFunc(match[1], notDigit), "")
		}
	}
	n, err := strconv.ParseFloat(strings.Replace(word, ",", ".", 1), 64)
	if err != nil || n < 0 || n > MaxCount || n != math.Trunc(n) {
		return 0, r.Invalid(field, "must be a whole number, 0 or more")
	}
	return int64(n), nil
}

func notDigit(r rune) bool { return r < '0' || r > '9' }

// Invalid returns an error that quotes one of the row's cells.
func (r *Row) Invalid(field Field, rule string) error {
	return fault.Field(fault.Invalid, field.String(), "%q %s", excerpt(r.Cells[field]), rule)
}

// excerpt shortens a value for a message.
func excerpt(value string) string {
	const keep = 60
	if len(value) <= keep {
		return value
	}
	return strings.ToValidUTF8(value[:keep], "") + "…"
}
