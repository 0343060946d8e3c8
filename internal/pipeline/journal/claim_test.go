package journal

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"hoplog/internal/platform/identity"
	"hoplog/internal/testenv"
)

func TestAnotherInstallationsClicksWaitForTheirOwn(t *testing.T) {
	dir := t.TempDir()
	start := func(installation uint32) *Journal {
		j := open(t, dir, 8*MinLimit)
		j.Claim(identity.Identity{ID: installation})
		return j
	}
	j := start(1)
	fill(j, 1, 11)
	testenv.Must(t, j.Close())

	j = start(2)
	fill(j, 11, 21)
	want(t, j, numbers(11, 21))
	testenv.Must(t, j.Close())

	want(t, start(1), numbers(1, 11))
}

func TestAFileThatCannotBeOpenedStopsNothing(t *testing.T) {
	dir := t.TempDir()
	testenv.Must(t, os.Mkdir(filepath.Join(dir, fmt.Sprintf(nameFormat, 1, 0)), 0o700))
	j := open(t, dir, MinLimit)
	fill(j, 1, 11)
	want(t, j, numbers(1, 11))
}
