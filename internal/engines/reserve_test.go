package engines

import (
	"log/slog"
	"path/filepath"
	"testing"
)

func TestTheReserveIsGivenUpOnlyOnAFullDisk(t *testing.T) {
	s := &Set{opts: Options{Dir: t.TempDir(), Log: slog.New(slog.DiscardHandler)}}
	for _, step := range []struct {
		free uint64
		want bool
	}{{10 * reserveSize, true}, {2 * reserveSize, true}, {0, false}, {2 * reserveSize, false}, {10 * reserveSize, true}} {
		if s.manageReserve(step.free); exists(filepath.Join(s.opts.Dir, reserveFile)) != step.want {
			t.Fatalf("with %d bytes free, the reserve should exist: %t", step.free, step.want)
		}
	}
}
