package rig

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Root returns the top folder of the checkout.
func Root(ctx context.Context) (string, error) {
	mod, err := exec.CommandContext(ctx, "go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("find the checkout: %w", err)
	}
	return filepath.Dir(strings.TrimSpace(string(mod))), nil
}

// Binaries returns the folder that holds hoplog, api, redirector and aggregator: the one named by TEST_BIN, where
// `make test` has built them with the race detector, or else the checkout's bin, which it brings up to date.
func Binaries(ctx context.Context) (string, error) {
	if dir := os.Getenv("TEST_BIN"); dir != "" {
		return dir, nil
	}
	root, err := Root(ctx)
	if err != nil {
		return "", err
	}
	build := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-ldflags=-w", "-o", "bin/", "./cmd/...")
	build.Dir = root
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build the binaries: %w\n%s", err, output)
	}
	return filepath.Join(root, "bin"), nil
}

// Command prepares one of the cluster's binaries. It sees none of the caller's HOPLOG_ variables.
func (c *Cluster) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(c.Bin, program), args...)
	cmd.Env = Environ()
	return cmd
}

// Environ returns this process's environment without its Hoplog settings, and with the tests' own DNS server.
func Environ() []string {
	env := []string{"GORACE=atexit_sleep_ms=0", "HOPLOG_DNS_RESOLVER=" + nameServer().LocalAddr().String()}
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "HOPLOG_") {
			env = append(env, variable)
		}
	}
	return env
}
