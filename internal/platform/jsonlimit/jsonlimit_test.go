package jsonlimit_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"hoplog/internal/link"
	"hoplog/internal/platform/jsonlimit"
)

func list(item string, n int) string { return "[" + strings.Repeat(item+",", n-1) + item + "]" }

func TestWhatWouldSwellIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		list("0", 1001): "a list or an object of more than 1000",
		`{"url":"a","rules":` + list("{}", 1001) + `}`:          "rules has far too many",
		`{"rules":[{"os":["tv"]},` + list("0", 1001) + `]}`:     "rules has far too many",
		`{"utm":{` + strings.Repeat(`"a":0,`, 1000) + `"a":0}}`: "utm has far too many",
		list(list("{}", 1000), 40):                              "holds too much",
		list(list("0", 1000), 400):                              "holds too much",
		strings.Repeat("[", 100):                                "nested",
	} {
		if _, err := jsonlimit.Weigh([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", text, err, want)
		}
	}
}

func TestPunctuationInStringsWeighsNothing(t *testing.T) {
	text := `"\"` + strings.Repeat(`[{,\\`, 5000) + `"`
	if weight, err := jsonlimit.Weigh([]byte(text)); weight != len(text) || err != nil {
		t.Errorf("%d bytes weigh %d: %v", len(text), weight, err)
	}
}

func TestTheLargestLinkPasses(t *testing.T) {
	full := func(item string) []string { return slices.Repeat([]string{item}, 300) }
	url := strings.Repeat("x", link.MaxURLBytes)
	var s link.Settings
	s.Variants = slices.Repeat([]link.Variant{{URL: url}}, link.MaxVariants)
	s.Rules = slices.Repeat([]link.Rule{{
		URL: url, Devices: full("desktop"), OS: full("ChromeOS"), Countries: full("DE"), Weekdays: full("mon"),
		Languages: full("abc-12345678-12345678-12345678"),
	}}, link.MaxRules)
	text, _ := json.Marshal(s)
	if _, err := jsonlimit.Weigh(text); err != nil {
		t.Error(err)
	}
}

func FuzzWeigh(f *testing.F) {
	f.Add([]byte(`]}{"a\"":[1,{"b":"\`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if weight, err := jsonlimit.Weigh(data); err == nil && weight < len(data) {
			t.Errorf("%d bytes weigh %d", len(data), weight)
		}
	})
}
