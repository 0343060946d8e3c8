//go:build linux

package limits

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"golang.org/x/sys/unix"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/testenv"
)

const (
	v1 = "/api/v1"

	memoryCap   = 1 << 30 // past this the process dies, and spares the machine
	memoryLimit = 300e6   // for requests that come one at a time
	crowdLimit  = 400e6   // for hundreds at once, which without admission would take gigabytes
)

func TestMain(m *testing.M) { testenv.Main(m) }

// plain is `hoplog up` built without the race detector, which multiplies memory.
var plain = testenv.Shared(func() (*rig.Cluster, func() error, error) {
	ctx := context.Background()
	bin, err := os.MkdirTemp("", "hoplog-plain-")
	if err != nil {
		return nil, nil, err
	}
	build := exec.CommandContext(ctx, "go", "build", "-race=false", "-buildvcs=false", "-trimpath", "-ldflags=-w",
		"-o", bin, "hoplog/cmd/hoplog")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return nil, nil, errors.Join(fmt.Errorf("build hoplog: %w\n%s", err, output), os.RemoveAll(bin))
	}
	c, err := rig.Start(ctx, rig.Options{Bin: bin, Env: []string{"HOPLOG_WEBHOOK_ALLOW=127.0.0.1"}})
	if err != nil {
		return nil, nil, errors.Join(err, os.RemoveAll(bin))
	}
	stop := func() error { return errors.Join(c.Close(), os.RemoveAll(bin)) }
	// The engines have started, so the cap is Hoplog's alone.
	limit := unix.Rlimit{Cur: memoryCap, Max: memoryCap}
	if err := unix.Prlimit(c.API.Pid(), unix.RLIMIT_DATA, &limit, nil); err != nil {
		return nil, nil, errors.Join(err, stop())
	}
	return c, stop, nil
})

// capped returns the cluster for a test that fails if the process passes crowdLimit.
func capped(t *testing.T) *rig.Cluster {
	t.Helper()
	c := plain(t)
	logged := len(c.API.Log())
	testenv.Must(t, c.API.ResetPeakMemory())
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("hoplog printed:\n%.6000s", c.API.Log()[logged:])
		}
		peak := peakMemory(t, c)
		if t.Logf("the process has peaked at %d MB", peak/1e6); peak > crowdLimit {
			t.Fail()
		}
	})
	return c
}

func peakMemory(t *testing.T, c *rig.Cluster) uint64 {
	t.Helper()
	peak, err := c.API.PeakMemory()
	testenv.Must(t, err)
	return peak
}
