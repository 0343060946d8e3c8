package link

import (
	"encoding/hex"
	"net/url"
	"strings"
	"unicode/utf8"
)

// MaxUTM is the longest value of a UTM field, in characters.
const MaxUTM = 255

// UTM holds the five campaign fields.
type UTM struct {
	Source   string `json:"source,omitzero"`
	Medium   string `json:"medium,omitzero"`
	Campaign string `json:"campaign,omitzero"`
	Term     string `json:"term,omitzero"`
	Content  string `json:"content,omitzero"`
}

var utmNames = [5]string{"source", "medium", "campaign", "term", "content"}

func (u *UTM) values() [5]*string {
	return [5]*string{&u.Source, &u.Medium, &u.Campaign, &u.Term, &u.Content}
}

// Check trims the fields and applies their limit.
func (u *UTM) Check() error {
	for i, value := range u.values() {
		if *value == "" {
			continue
		}
		if err := CheckText("utm."+utmNames[i], value, MaxUTM); err != nil {
			return err
		}
	}
	return nil
}

// Fill gives each empty field the template's value.
func (u *UTM) Fill(template UTM) {
	for i, value := range u.values() {
		if *value == "" {
			*value = *template.values()[i]
		}
	}
}

// Query returns the fields that are set, as a query string.
func (u *UTM) Query() string {
	var parameters []string
	for i, value := range u.values() {
		if *value != "" {
			parameters = append(parameters, "utm_"+utmNames[i]+"="+url.QueryEscape(*value))
		}
	}
	return strings.Join(parameters, "&")
}

// MergeQuery adds parameters to a destination, in place of any of the same names. Every other byte stays as it is.
func MergeQuery(destination, added string) string {
	if added == "" {
		return destination
	}
	address, fragment, hasFragment := strings.Cut(destination, "#")
	address, query, _ := strings.Cut(address, "?")
	if query != "" {
		replaced := map[string]bool{}
		for parameter := range strings.SplitSeq(added, "&") {
			replaced[parameterName(parameter)] = true
		}
		var kept strings.Builder
		for parameter := range strings.SplitSeq(query, "&") {
			if !replaced[parameterName(parameter)] {
				kept.WriteString(parameter + "&")
			}
		}
		added = kept.String() + added
	}
	if hasFragment {
		return address + "?" + added + "#" + fragment
	}
	return address + "?" + added
}

// AppendUTM appends the five UTM parameters of a query string, each followed by an ampersand. It keeps the first value
// of each, cut to a number of bytes as they are once unescaped.
func AppendUTM(dst []byte, query string, limit int) []byte {
	var seen [len(utmNames)]bool
	for parameter := range strings.SplitSeq(query, "&") {
		rest, ok := strings.CutPrefix(parameter, "utm_")
		if !ok {
			continue
		}
		name, value, _ := strings.Cut(rest, "=")
		for i, known := range utmNames {
			if value != "" && !seen[i] && strings.EqualFold(name, known) {
				seen[i] = true
				dst = append(dst, parameter[:len(parameter)-len(value)]...)
				dst = append(append(dst, cutEscaped(value, limit)...), '&')
			}
		}
	}
	return dst
}

// cutEscaped shortens a value of a query to a number of unescaped bytes, without splitting an escape or a character.
func cutEscaped(value string, limit int) string {
	if len(value) <= limit {
		return value
	}
	end := 0 // of the last whole character within the limit
	for i, count := 0, 0; count <= limit; count++ {
		if i == len(value) {
			return value
		}
		b, width := [1]byte{value[i]}, 1
		if b[0] == '%' && i+2 < len(value) && isHex(value[i+1]) && isHex(value[i+2]) {
			_, _ = hex.Decode(b[:], []byte{value[i+1], value[i+2]})
			width = 3
		}
		if utf8.RuneStart(b[0]) {
			end = i
		}
		i += width
	}
	return value[:end]
}

func isHex(c byte) bool { return strings.IndexByte("0123456789abcdefABCDEF", c) >= 0 }

// QueryOf returns the query string of a destination.
func QueryOf(destination string) string {
	address, _, _ := strings.Cut(destination, "#")
	_, query, _ := strings.Cut(address, "?")
	return query
}

func parameterName(parameter string) string {
	name, _, _ := strings.Cut(parameter, "=")
	return name
}
