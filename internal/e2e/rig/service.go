package rig

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"hoplog/internal/engines/child"
)

const patience = 3 * time.Minute

// Service is one Hoplog process. It keeps its ports and its folder when it is started again.
type Service struct {
	Name       string
	Addr, URL  string
	MetricsURL string
	Dir        string   // its HOPLOG_DATA
	Env        []string // overrides the cluster's settings, from the next start on

	cluster *Cluster
	program string
	args    []string
	own     []string
	process atomic.Pointer[child.Process]
}

// NewService adds a process of "api", "redirector" or "aggregator" to the cluster, without starting it.
func (c *Cluster) NewService(name, program string, env ...string) (*Service, error) {
	port, portErr := child.FreePort()
	metricsPort, metricsErr := child.FreePort()
	if err := errors.Join(portErr, metricsErr); err != nil {
		return nil, err
	}
	addr, metrics := child.Addr(port), child.Addr(metricsPort)
	s := &Service{
		Name: name, Addr: addr, URL: "http://" + addr, MetricsURL: "http://" + metrics + "/metrics",
		Dir: filepath.Join(c.Dir, name), Env: slices.Concat(c.ServiceEnv[name], env),
		cluster: c, program: program,
	}
	s.own = []string{"HOPLOG_LISTEN=" + addr, "HOPLOG_METRICS_LISTEN=" + metrics, "HOPLOG_DATA=" + s.Dir}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.services = append(c.services, s)
	return s, nil
}

func (s *Service) environ() []string { return slices.Concat(s.own, s.cluster.settings(), s.Env) }

func (s *Service) setting(name string) (value string) {
	for _, variable := range s.environ() {
		if rest, ok := strings.CutPrefix(variable, name+"="); ok {
			value = rest
		}
	}
	return value
}

// Launch starts the process, unless it is running, and does not wait for it.
func (s *Service) Launch() error {
	if s.Running() {
		return nil
	}
	output, err := os.OpenFile(s.logPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer output.Close()
	cmd := s.cluster.Command(context.Background(), s.program, s.args...)
	cmd.Env = append(cmd.Env, s.environ()...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.cluster.Dir, output, output
	process, err := child.Start(cmd, syscall.SIGKILL)
	if err != nil {
		return err
	}
	s.process.Store(process)
	return nil
}

// Start launches the process and waits until /readyz says that it is ready. The first start of `hoplog up`
// also waits for the local ClickHouse, which /readyz does not.
func (s *Service) Start(ctx context.Context) error {
	needsClickHouse := s.process.Load() == nil && s.program == "hoplog" && s.setting("HOPLOG_CLICKHOUSE_URL") == ""
	if err := s.Launch(); err != nil {
		return err
	}
	return s.await(ctx, func() error {
		res, err := (&Client{URL: s.URL}).Do(ctx, http.MethodGet, "/readyz", nil)
		if err == nil && res.Status != http.StatusOK {
			err = errors.New(res.String())
		}
		if err != nil || !needsClickHouse {
			return err
		}
		if up, err := s.Metric(ctx, "hoplog_clickhouse_up"); err == nil && up == 0 { // an older release has no such metric
			return errors.New("its ClickHouse is not up")
		}
		return nil
	})
}

// await calls check until it passes, and gives up if the process ends.
func (s *Service) await(ctx context.Context, check func() error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		err := check()
		if err == nil {
			return nil
		}
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-ctx.Done():
		case <-s.process.Load().Done():
			err = errors.Join(errors.New("it ended"), s.Wait())
		}
		return fmt.Errorf("%s is not ready: %w\n%s", s.Name, err, tail(s.Log()))
	}
}

// Running reports whether the process is alive.
func (s *Service) Running() bool {
	process := s.process.Load()
	if process == nil {
		return false
	}
	select {
	case <-process.Done():
		return false
	default:
		return true
	}
}

// Pid returns the id of the latest process.
func (s *Service) Pid() int { return s.process.Load().Pid() }

// Signal sends a signal, such as SIGSTOP.
func (s *Service) Signal(sig syscall.Signal) { s.process.Load().Signal(sig) }

// Wait waits for the process to end, and returns an error unless its status was 0.
func (s *Service) Wait() error { return s.process.Load().Wait() }

// Stop sends SIGTERM and waits. It returns an error unless the process ends with status 0.
func (s *Service) Stop() error { return s.end(syscall.SIGTERM) }

// Kill is kill -9.
func (s *Service) Kill() { _ = s.end(syscall.SIGKILL) }

func (s *Service) end(sig syscall.Signal) error {
	if !s.Running() {
		return nil
	}
	return s.process.Load().Stop(sig, patience)
}

// Restart stops the process gracefully and starts it again.
func (s *Service) Restart(ctx context.Context) error {
	if err := s.Stop(); err != nil {
		return fmt.Errorf("stop %s: %w\n%s", s.Name, err, tail(s.Log()))
	}
	return s.Start(ctx)
}

// Log returns all that the service has printed, over all its starts.
func (s *Service) Log() string {
	text, _ := os.ReadFile(s.logPath())
	return string(text)
}

func (s *Service) logPath() string { return s.Dir + ".log" }

// Metric returns the sum of the samples of a metric whose labels include the given ones, such as `result="hit"`.
func (s *Service) Metric(ctx context.Context, name string, labels ...string) (sum float64, err error) {
	res, err := (&Client{URL: s.MetricsURL}).Do(ctx, http.MethodGet, "", nil)
	if err != nil {
		return 0, err
	}
	err = fmt.Errorf("%s has no metric %s%v", s.Name, name, labels)
	for line := range strings.Lines(string(res.Body)) {
		named := strings.HasPrefix(line, name+" ") || strings.HasPrefix(line, name+"{")
		if !named || slices.ContainsFunc(labels, func(label string) bool { return !strings.Contains(line, label) }) {
			continue
		}
		var value float64
		if value, err = strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64); err != nil {
			return 0, err
		}
		sum += value
	}
	return sum, err
}

func (s *Service) crashReport() error {
	log := "\n" + s.Log()
	for _, mark := range []string{"\nWARNING: DATA RACE", "\npanic: ", "\nfatal error: "} {
		if at := strings.Index(log, mark); at >= 0 {
			return fmt.Errorf("%s reported:%s", s.Name, log[at:min(len(log), at+8000)])
		}
	}
	return nil
}

func tail(log string) string { return log[max(0, len(log)-6000):] }
