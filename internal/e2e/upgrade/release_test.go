package upgrade

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// firstRelease is the commit of version 0.1.0, whose stored formats are version 1.
const firstRelease = "37c814e"

// The settings that the tests need, and that every release knows.
var settings = []string{"HOPLOG_TRUSTED_PROXIES=127.0.0.1", "HOPLOG_WEBHOOK_ALLOW=127.0.0.1"}

// released returns the folder of the release's programs, built from the repository's own history.
var released = testenv.Shared(func() (string, func() error, error) {
	root, err := rig.Root(context.Background())
	if err != nil {
		return "", nil, err
	}
	source, err := os.MkdirTemp("", "hoplog-release-")
	if err != nil {
		return "", nil, err
	}
	build := exec.Command("sh", "-c", `
		git -C "$1" archive --output "$PWD/source.tar" "$2" && tar -xf source.tar &&
		CGO_ENABLED=0 go build -trimpath -buildvcs=false -ldflags=-w -o bin/ ./cmd/...`, "sh", root, firstRelease)
	build.Dir = source
	if output, err := build.CombinedOutput(); err != nil {
		_ = os.RemoveAll(source)
		return "", nil, fmt.Errorf("build the release %s, which needs a clone with its history: %w\n%s", firstRelease, err, output)
	}
	return filepath.Join(source, "bin"), func() error { return os.RemoveAll(source) }, nil
})

// useToday makes the cluster start today's programs from here on.
func useToday(t *testing.T, c *rig.Cluster) {
	t.Helper()
	var err error
	c.Bin, err = rig.Binaries(t.Context())
	testenv.Must(t, err)
}

// hoplog runs a command of whichever release the cluster is on, and returns its output.
func hoplog(t *testing.T, c *rig.Cluster, args ...string) string {
	t.Helper()
	output, err := c.Command(t.Context(), "hoplog", args...).Output()
	if failed, ok := err.(*exec.ExitError); ok { //nolint:errorlint // Output does not wrap it
		t.Fatalf("hoplog %v: %s", args, failed.Stderr)
	}
	testenv.Must(t, err)
	return string(output)
}
