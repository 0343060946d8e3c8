package link

import (
	"slices"
	"strings"
)

// PreviewSuffix after a code asks for the link's preview page instead of its destination.
const PreviewSuffix = "+"

// trimPunctuation drops what a sentence, a chat app or a typist leaves at the end of a link.
func trimPunctuation(code string) string {
	return strings.TrimRight(code, `/.,;:!?)]}>'"* `)
}

// AppendKey appends the look-up key of a code. Every spelling that Match may accept for a code has the code's key,
// so one filter test, one cache entry and one query answer a visit.
func AppendKey(key []byte, domain, code string) []byte {
	key = append(append(key, domain...), '/')
	for _, c := range []byte(trimPunctuation(code)) {
		key = append(key, lower(c))
	}
	return key
}

// Key returns the look-up key of a code. The key of the empty code stands for the domain itself.
func Key(domain, code string) string {
	return string(AppendKey(make([]byte, 0, 64), domain, code))
}

// Code is a code as it is stored.
type Code struct {
	Text  string
	Alias bool // a person chose it, so it matches in any letter case
}

// CodeOf returns one of a link's codes as it is stored.
func (l *Link) CodeOf(text string) Code { return Code{text, l.IsAlias(text)} }

// Answers reports whether a visit is a spelling of the code.
func (c Code) Answers(visited string) bool {
	return c.Text == visited || c.Text == trimPunctuation(visited) || c.Alias && sameKey(c.Text, visited)
}

// Answers reports whether a visit is a spelling of one of the link's codes.
func (l *Link) Answers(visited string) bool {
	return slices.ContainsFunc(l.Codes, func(text string) bool { return l.CodeOf(text).Answers(visited) })
}

// Match picks, among the stored codes that share the visited code's key, the one meant: the exact code, or else one
// that answers it. Match returns an index, or -1.
func Match[T interface {
	Spelling() (code string, alias bool)
}](stored []T, visited string) int {
	found := -1
	for i, s := range stored {
		text, alias := s.Spelling()
		if text == visited {
			return i
		}
		if (Code{text, alias}).Answers(visited) {
			found = i
		}
	}
	return found
}

// Conflict reports whether two codes cannot both exist on one domain. It is the only rule on that.
//
// Between workspaces, no visit may be a spelling of both, or a spelling of one and the preview address of the other.
// One workspace may have both "v1" and "v1.", as other shorteners allow: the exact code wins, and each has its own.
func Conflict(a, b Code, oneWorkspace bool) bool {
	if oneWorkspace {
		return a.Text == b.Text || (a.Alias || b.Alias) && sameKey(a.Text, b.Text)
	}
	return shareSpelling(a, b) || hidesPreview(a, b) || hidesPreview(b, a)
}

// AppendRivalKeys appends the keys of the stored codes that a new code must be checked against, its own key first.
func AppendRivalKeys(keys []string, domain, code string) []string {
	key := Key(domain, code)
	keys = append(keys, key, key+PreviewSuffix)
	if previewed, ok := strings.CutSuffix(trimPunctuation(code), PreviewSuffix); ok {
		keys = append(keys, Key(domain, previewed))
	}
	return keys
}

func shareSpelling(a, b Code) bool {
	return trimPunctuation(a.Text) == trimPunctuation(b.Text) || (a.Alias || b.Alias) && sameKey(a.Text, b.Text)
}

// hidesPreview reports whether a is spelled like the address of b's preview page.
func hidesPreview(a, b Code) bool {
	previewed, ok := strings.CutSuffix(trimPunctuation(a.Text), PreviewSuffix)
	return ok && shareSpelling(Code{previewed, a.Alias}, b)
}

// sameKey compares two codes as their keys would be, without building them.
func sameKey(a, b string) bool {
	a, b = trimPunctuation(a), trimPunctuation(b)
	if len(a) != len(b) {
		return false
	}
	for i := range len(a) {
		if lower(a[i]) != lower(b[i]) {
			return false
		}
	}
	return true
}

// lower folds ASCII only, since stored keys must not change with Unicode's tables.
func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}
