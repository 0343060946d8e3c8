package engines

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
)

// cluster runs Postgres's programs on one folder. They refuse to run as root, so root runs them as another user.
type cluster struct {
	dir  string
	bin  string
	user *syscall.Credential // nil unless we are root
}

func openCluster(dir string) (c cluster, err error) {
	c.dir = dir
	version, _ := os.ReadFile(filepath.Join(dir, "data", "PG_VERSION"))
	major, _ := strconv.Atoi(strings.TrimSpace(string(version)))
	if c.bin, err = postgresBin(major); err != nil || os.Geteuid() != 0 {
		return c, err
	}
	if c.user, err = Unprivileged(); err != nil {
		return c, err
	}
	return c, c.own(dir)
}

// Unprivileged returns the account under which root runs programs that refuse root.
func Unprivileged() (*syscall.Credential, error) {
	account, err := user.Lookup("postgres")
	if err != nil {
		if account, err = user.Lookup("nobody"); err != nil {
			return nil, fmt.Errorf("find a user other than root to run Postgres: %w", err)
		}
	}
	uid, uidErr := strconv.ParseUint(account.Uid, 10, 32)
	gid, gidErr := strconv.ParseUint(account.Gid, 10, 32)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
}

func (c cluster) own(path string) error {
	if c.user == nil {
		return nil
	}
	return os.Chown(path, int(c.user.Uid), int(c.user.Gid))
}

// path names a file of the folder as the programs can reach it. The other user may not pass through the private
// folders above, such as root's home, but may start from the open folder that it inherits.
func (c cluster) path(name string) string {
	if c.user != nil && runtime.GOOS == "linux" {
		return "/proc/self/fd/3/" + name
	}
	return filepath.Join(c.dir, name)
}

func (c cluster) command(ctx context.Context, home *os.File, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(c.bin, program), args...)
	cmd.Dir = "/"
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C", "TZ=UTC"} // no PG* variable of the user's applies
	cmd.ExtraFiles = []*os.File{home}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: c.user}
	return cmd
}

func (c cluster) run(ctx context.Context, input, program string, args ...string) error {
	home, err := awaitLock(ctx, c.dir)
	if err != nil {
		return err
	}
	defer home.Close()
	cmd := c.command(ctx, home, program, args...)
	cmd.Stdin = strings.NewReader(input)
	return runCommand(cmd)
}

// setPassword changes the application's password while the server is stopped, which needs no login.
func (c cluster) setPassword(ctx context.Context, password string) error {
	return c.run(ctx, fmt.Sprintf("ALTER ROLE %s PASSWORD '%s'\n", appName, password),
		"postgres", "--single", "-D", c.path("data"),
		"-c", "exit_on_error=on", "-c", "log_min_error_statement=panic", "postgres")
}
