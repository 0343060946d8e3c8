package engines

import (
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"github.com/creack/pty"

	"hoplog/internal/engines/child"
)

var (
	//go:embed clickhouse.config.xml
	clickHouseConfig string
	//go:embed clickhouse.users.xml
	clickHouseUsers string
)

// clickHouseLibrary returns the path of the engine, which its makers publish as a shared library.
func clickHouseLibrary(ctx context.Context, progress io.Writer) (string, error) {
	library := npmFile{title: "ClickHouse (about 180 MB)", file: "libchdb.so"}
	switch platform := runtime.GOOS + "/" + runtime.GOARCH; platform {
	case "linux/amd64":
		library.pkg = "linux-x64-gnu"
		library.digest = "XP97mMqnc5tZpKQywR8N7cLTsHNiTmHr30pC5mzo3jWmukjKn2IBa60c2B/gWUNcuFjOMjWoorQICCqBVj5wpw=="
	case "linux/arm64":
		library.pkg = "linux-arm64-gnu"
	case "darwin/amd64":
		library.pkg = "darwin-x64"
	case "darwin/arm64":
		library.pkg = "darwin-arm64"
	default:
		return "", fmt.Errorf("there is no local ClickHouse for %s: set HOPLOG_CLICKHOUSE_URL", platform)
	}
	library.pkg = "@chdb/lib-" + library.pkg + "@26.7.3-stable.1"
	return library.fetch(ctx, progress)
}

func (s *Set) startClickHouse(ctx context.Context) error {
	e := s.newEngine("clickhouse", syscall.SIGTERM)
	choosePort := s.state.port
	if !s.opts.ForRedirects {
		if err := e.awaitVacant(ctx); err != nil {
			return err
		}
	} else if isLocked(e.home) { // an earlier run's engine is still stopping, and will free its ports
		choosePort = s.state.samePort
	}
	port, portErr := choosePort("clickhouse")
	httpPort, httpErr := choosePort("clickhouse_http")
	if err := errors.Join(portErr, httpErr); err != nil {
		return err
	}
	var library string
	e.prepare = func(ctx context.Context) (err error) {
		if library, err = clickHouseLibrary(ctx, s.opts.Progress); err != nil {
			return err
		}
		return s.configureClickHouse(e.home, port, httpPort)
	}
	e.launch = func(home, output *os.File) (*child.Process, error) { return launchClickHouse(library, home, output) }
	e.ready = func(ctx context.Context) error {
		url := loginURL("http", appName, s.state.ClickHousePassword, httpPort, "")
		return postSQL(ctx, url, "CREATE DATABASE IF NOT EXISTS "+appName)
	}
	s.ClickHouse = e
	s.ClickHouseURL, s.BI = s.state.clickHouseLogins(port, httpPort)
	if s.opts.ForRedirects {
		e.startInBackground(ctx)
		return nil
	}
	return e.Start(ctx)
}

func (s *Set) configureClickHouse(home string, port, httpPort int) error {
	if err := os.MkdirAll(s.UsersFolder(), 0o700); err != nil {
		return err
	}
	fill := strings.NewReplacer(
		"{home}", html.EscapeString(home),
		"{port}", strconv.Itoa(port),
		"{http_port}", strconv.Itoa(httpPort),
		"{password}", fmt.Sprintf("%x", sha256.Sum256([]byte(s.state.ClickHousePassword))),
		"{bi_password}", fmt.Sprintf("%x", sha256.Sum256([]byte(s.state.BIPassword))),
	)
	for name, text := range map[string]string{
		"config.xml": fill.Replace(clickHouseConfig),
		"users.xml":  fill.Replace(clickHouseUsers),
		"start.sql":  "SYSTEM START LISTEN TCP; SYSTEM START LISTEN HTTP;",
	} {
		if err := os.WriteFile(filepath.Join(home, name), []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func (s *state) clickHouseLogins(port, httpPort int) (string, BILogin) {
	return loginURL("clickhouse", appName, s.ClickHousePassword, port, appName), BILogin{
		URL:  loginURL("clickhouse", biUser, s.BIPassword, port, appName),
		User: biUser, Password: s.BIPassword, Port: port, HTTPPort: httpPort,
	}
}

// launchClickHouse runs this program again as the engine. The engine gets a terminal, because without one it aborts
// when a client drops its connection in the middle of a request (ClickHouse issue 115666).
func launchClickHouse(library string, home, output *os.File) (*child.Process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	terminal, tty, err := pty.Open()
	if err != nil {
		return nil, fmt.Errorf("open a terminal: %w", err)
	}
	defer tty.Close()
	cmd := exec.Command(self, childCommand, library)
	cmd.Dir = home.Name()
	cmd.Env = []string{"TERM=dumb", "TZ=UTC", "HOME=" + home.Name()}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = tty, tty, output
	cmd.ExtraFiles = []*os.File{home}
	process, err := child.Start(cmd, syscall.SIGTERM)
	if err != nil {
		return nil, errors.Join(err, terminal.Close())
	}
	go func() {
		defer terminal.Close()
		_, _ = io.Copy(io.Discard, terminal) // the prompt; the copy ends with the process
	}()
	return process, nil
}

func postSQL(ctx context.Context, url, sql string) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(sql))
	if err != nil {
		return err
	}
	req.Close = true
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	body, err := io.ReadAll(res.Body)
	switch {
	case err != nil || res.StatusCode == http.StatusOK:
		return err
	case res.StatusCode == http.StatusUnauthorized || res.StatusCode == http.StatusForbidden:
		return fmt.Errorf("%w; look for a file in users.d that changes the user %s: %s",
			errRefused, appName, bytes.TrimSpace(body))
	}
	return fmt.Errorf("%s: %s", res.Status, bytes.TrimSpace(body))
}
