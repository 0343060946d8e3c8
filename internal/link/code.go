package link

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"hoplog/internal/fault"
)

// Limits on codes.
const (
	MaxCodeBytes = 255
	MaxCodes     = 50 // on one link
	// MaxSpellings is the most codes with one key, which a visit loads together. It fits all codes of five characters.
	MaxSpellings = 32
)

var (
	aliasPattern = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9_-]{1,29}$`)
	routes       = []string{"api", "app", "healthz", "readyz", "metrics", "favicon.ico", "robots.txt", ".well-known"}
	reserved     = []string{
		"admin", "login", "logout", "signup", "settings", "www", "mail", "help", "support", "about", "terms", "privacy",
	}
)

// Reserved reports whether a code may be neither chosen nor generated.
func Reserved(code string) bool {
	code = strings.ToLower(code)
	return slices.Contains(routes, code) || slices.Contains(reserved, code)
}

// CheckAlias applies the rules for a code that a person chooses.
func CheckAlias(field, alias string) error {
	switch {
	case !aliasPattern.MatchString(alias):
		return invalid(field, "must be 2 to 30 letters, digits, hyphens or underscores, and start with a letter or digit")
	case strings.Trim(alias, "0123456789") == "":
		return invalid(field, "must not be all digits")
	case Reserved(alias):
		return invalid(field, "%q is reserved", alias)
	}
	return nil
}

// CheckImportedCode accepts any code that a visitor's request can reach, because such a code is already in print.
func CheckImportedCode(field, code string) error {
	first, _, _ := strings.Cut(code, "/")
	switch {
	case len(code) > MaxCodeBytes:
		return invalid(field, "is longer than %d bytes", MaxCodeBytes)
	case !utf8.ValidString(code) || strings.ContainsFunc(code, unicode.IsControl):
		return invalid(field, "contains a control character or is not UTF-8")
	case first == "" || trimPunctuation(code) == "":
		return invalid(field, "%q cannot be reached as a path", code)
	case slices.Contains(routes, first):
		return invalid(field, "%q is one of Hoplog's own routes", first)
	}
	return nil
}

// Plausible reports whether text can be looked up as a code at all.
func Plausible(code string) bool {
	return len(code) <= 2*MaxCodeBytes && utf8.ValidString(code) && strings.IndexByte(code, 0) < 0
}

// NotFound is the answer for a code that the caller's workspace does not have, whether or not another has it.
func NotFound(code string) error {
	return fault.New(fault.NotFound, "this workspace has no link with the code %.100q on that domain", code)
}

func invalid(field, format string, args ...any) error {
	return fault.Field(fault.Invalid, field, format, args...)
}
