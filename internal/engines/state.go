package engines

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"sync"

	"hoplog/internal/engines/child"
)

// state is what a data folder remembers from run to run.
type state struct {
	Version            int            `json:"version"`
	PostgresPassword   string         `json:"postgres_password"`
	ClickHousePassword string         `json:"clickhouse_password"`
	BIPassword         string         `json:"bi_password"`
	Ports              map[string]int `json:"ports"`

	mu    sync.Mutex
	path  string
	isNew bool // this run has made the passwords
	log   *slog.Logger
}

const (
	stateFile    = "engines.json"
	stateVersion = 1

	// appName names the application's user and its database, in both engines.
	appName = "hoplog"
	biUser  = "bi"
)

func readState(dir string) (*state, error) {
	s := &state{path: filepath.Join(dir, stateFile), Ports: map[string]int{}}
	data, err := os.ReadFile(s.path)
	if err != nil {
		return s, err
	}
	if err := json.Unmarshal(data, s); err != nil {
		return nil, fmt.Errorf("%s is damaged; mend it, or delete it to get new ports and passwords: %w", s.path, err)
	}
	if s.Version > stateVersion {
		return nil, fmt.Errorf("%s was written by a newer Hoplog: upgrade this one", s.path)
	}
	return s, nil
}

// loadState makes new passwords if the folder has none. It refuses a folder that has lost its Postgres data: a new
// database in its place would answer 404 to every link, and give the old codes to new ones.
func loadState(opts Options) (*state, error) {
	s, err := readState(opts.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	s.isNew, s.log = err != nil, opts.Log
	// Postgres gets its port once its data exists.
	hadPostgres := s.Ports["postgres"] != 0 || (s.isNew && exists(filepath.Join(opts.Dir, "clickhouse", "data")))
	if data := filepath.Join(opts.Dir, "postgres", "data"); opts.Postgres && hadPostgres && !exists(data) {
		return nil, fmt.Errorf("%s is missing, and with it all links and accounts: put it back, "+
			"or restore a backup into a new --data folder, or name a new --data folder to start afresh", data)
	}
	if !s.isNew {
		return s, nil
	}
	s.Version = stateVersion
	s.PostgresPassword, s.ClickHousePassword, s.BIPassword = rand.Text(), rand.Text(), rand.Text()
	return s, s.save()
}

// port returns the port remembered under name, or a new one if there is none or another program has taken it.
func (s *state) port(name string) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if port := s.Ports[name]; port != 0 && child.PortFree(port) {
		return port, nil
	}
	port, err := child.FreePort()
	if err != nil {
		return 0, err
	}
	s.Ports[name] = port
	if err := s.save(); err != nil {
		s.log.Warn("a new port was not saved, so hoplog's other commands will not find the engine", "error", err)
	}
	return port, nil
}

// samePort is port for an engine that may itself be holding the remembered one.
func (s *state) samePort(name string) (int, error) {
	s.mu.Lock()
	port := s.Ports[name]
	s.mu.Unlock()
	if port != 0 {
		return port, nil
	}
	return s.port(name)
}

// save replaces the file in one step and syncs it: without the passwords the data is out of reach.
func (s *state) save() error {
	f, err := os.OpenFile(s.path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(f)
	encoder.SetIndent("", "  ")
	if err := errors.Join(encoder.Encode(s), f.Sync(), f.Close()); err != nil {
		return fmt.Errorf("write %s: %w", s.path, err)
	}
	return os.Rename(f.Name(), s.path)
}

func loginURL(scheme, user, password string, port int, database string) string {
	u := url.URL{Scheme: scheme, User: url.UserPassword(user, password), Host: child.Addr(port), Path: database}
	return u.String()
}
