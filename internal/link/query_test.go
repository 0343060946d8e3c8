package link

import (
	"fmt"
	"testing"
)

func TestMergeQueryChangesOnlyTheNamedParameters(t *testing.T) {
	for _, c := range [][3]string{
		{"https://a.test/", "x=1", "https://a.test/?x=1"},
		{"https://a.test/?", "x=1", "https://a.test/?x=1"},
		{"https://a.test/#/p?x=0", "x=1", "https://a.test/?x=1#/p?x=0"},
		{"https://a.test/?b=%2f&&a+b&x=0&x", "x=1&x=2", "https://a.test/?b=%2f&&a+b&x=1&x=2"},
		{"https://a.test/?x=0#", "", "https://a.test/?x=0#"},
	} {
		if got := MergeQuery(c[0], c[1]); got != c[2] {
			t.Errorf("%s with %s: got %s", c[0], c[1], got)
		}
	}
}

func TestOnlyTheFirstValueOfEachUTMFieldIsKeptAndItIsCut(t *testing.T) {
	for query, want := range map[string]string{
		"a=1&utm_source=&utm_source=x&utm_source=y&utm_id=7&utm_Term=z": "utm_source=x&utm_Term=z&",
		"utm_source=abcde&utm_term=abcd":                                "utm_source=abcd&utm_term=abcd&",
		"utm_source=%41%42%43&utm_term=%41%42%43%44%45":                 "utm_source=%41%42%43&utm_term=%41%42%43%44&",
		"utm_source=abc%C3%BC&utm_term=abcü&utm_medium=%zz%4":           "utm_source=abc&utm_term=abc&utm_medium=%zz%&",
	} {
		if got := string(AppendUTM(nil, query, 4)); got != want {
			t.Errorf("%s: got %s", query, got)
		}
	}
}

func TestWords(t *testing.T) {
	for text, want := range map[string]string{
		"https://www.Example.com/a-b_c?q=1&q=1": "[example com a b c q 1]",
		"Zoë's 東京 ☕":                            "[zoë s 東 京 ☕]",
		"a\xffbcd e\xff":                        "[a bcd e]",
		"-- ":                                   "[]",
	} {
		if got := fmt.Sprint(Words(text)); got != want {
			t.Errorf("%q: got %s", text, got)
		}
	}
}
