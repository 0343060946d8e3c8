package links_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/testenv"
)

// A sh block defines functions. In a console block, each command is followed by its output, in which … is any text.
func TestTheExamplesInTheDocsGiveTheOutputShown(t *testing.T) {
	c := rig.Up(t)
	env := append(rig.Environ(), "HOPLOG="+c.BaseURL, "KEY="+c.Admin.Key)
	var functions []byte
	for _, page := range []string{"api.md", "links.md"} {
		text, err := os.ReadFile("../../../docs/" + page)
		testenv.Must(t, err)
		for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(text, -1) {
			functions = append(functions, block[1]...)
		}
		examples := regexp.MustCompile(`(?m)^\$ (.*)\n(.*)$`).FindAllStringSubmatch(string(text), -1)
		if len(examples) == 0 {
			t.Fatalf("%s has no examples", page)
		}
		for _, example := range examples {
			shell := exec.CommandContext(t.Context(), "bash", "-c", string(functions)+example[1])
			shell.Env = env
			output, err := shell.CombinedOutput()
			want := regexp.MustCompile(`(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(example[2]), "…", ".*") + `\s*$`)
			if err != nil || !want.Match(output) {
				t.Errorf("%s: %s\nwant %s\ngot  %s %v", page, example[1], example[2], output, err)
			}
		}
	}
}
