package engines

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"hoplog/internal/engines/child"
)

const (
	startTimeout = 10 * time.Minute // recovery after a crash can be long
	stopTimeout  = time.Minute
	// slowStart is how long a start may take before it is mentioned, and before redirects stop waiting for ClickHouse.
	slowStart  = 10 * time.Second
	firstPause = 100 * time.Millisecond
	// reminderPause spaces the log's reports of an engine that keeps failing.
	reminderPause = 30 * time.Second
	maxLogSize    = 10 << 20
)

// errRefused marks an answer of a running engine that waiting will not change.
var errRefused = errors.New("it refuses Hoplog's login")

// Engine is one supervised server. If its process dies, it is started again.
type Engine struct {
	name string
	home string
	log  *slog.Logger

	// prepare, if not nil, runs before every launch.
	prepare func(context.Context) error
	// launch starts the process, which must inherit home: its lock then lasts until the last of the engine's processes
	// has ended, so that a new one never meets what is left of an old one.
	launch     func(home, output *os.File) (*child.Process, error)
	ready      func(context.Context) error
	stopSignal syscall.Signal

	process atomic.Pointer[child.Process]
	mu      sync.Mutex
	release func() // ends the supervision; nil while stopped
}

func (s *Set) newEngine(name string, stopSignal syscall.Signal) *Engine {
	return &Engine{
		name: name, home: filepath.Join(s.opts.Dir, name), log: s.opts.Log.With("engine", name), stopSignal: stopSignal,
	}
}

// awaitVacant waits until no process of an earlier run is left in the engine's folder, and so none holds its ports.
func (e *Engine) awaitVacant(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	home, err := awaitLock(ctx, e.home)
	if err != nil {
		return err
	}
	return home.Close()
}

// Pid returns the id of the engine's latest main process.
func (e *Engine) Pid() int { return e.process.Load().Pid() }

// Start starts a stopped engine again, on the same ports, and returns when it answers.
func (e *Engine) Start(ctx context.Context) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.release != nil {
		return nil
	}
	if err := e.run(ctx); err != nil {
		return fmt.Errorf("start %s: %w", e.name, err)
	}
	e.inBackground(ctx, e.supervise)
	return nil
}

// startInBackground keeps trying to start the engine until Stop. It waits for the first attempt, unless that is slow.
func (e *Engine) startInBackground(ctx context.Context) {
	tried, done := context.WithTimeout(ctx, slowStart)
	defer done()
	e.inBackground(ctx, func(ctx context.Context) {
		if e.insist(ctx, done) {
			e.supervise(ctx)
		}
	})
	<-tried.Done()
}

func (e *Engine) inBackground(ctx context.Context, work func(context.Context)) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var working sync.WaitGroup
	working.Go(func() { work(ctx) })
	e.release = func() { cancel(); working.Wait() }
}

// Stop shuts the engine down cleanly. It stays down until Start.
func (e *Engine) Stop() { e.end(e.stopSignal) }

// Kill ends the engine as a crash would. It stays down until Start.
func (e *Engine) Kill() { e.end(syscall.SIGKILL) }

func (e *Engine) end(sig syscall.Signal) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.release == nil {
		return
	}
	e.release()
	e.release = nil
	if process := e.process.Load(); process != nil {
		_ = process.Stop(sig, stopTimeout)
	}
}

func (e *Engine) supervise(ctx context.Context) {
	for {
		process := e.process.Load()
		select {
		case <-ctx.Done():
			return
		case <-process.Done():
		}
		e.log.Error("engine died; restarting it", "error", process.Wait(), "log", e.logPath())
		if !sleep(ctx, firstPause) || !e.insist(ctx, func() {}) {
			return
		}
		e.log.Info("engine restarted")
	}
}

// insist runs the engine, as often as it takes, and calls tried after each attempt. It reports false if ctx ends first.
func (e *Engine) insist(ctx context.Context, tried func()) bool {
	var logged time.Time
	for pause := firstPause; ; {
		began := time.Now()
		err := e.run(ctx)
		switch {
		case err == nil && !logged.IsZero():
			e.log.Info("engine works again")
		case err != nil && ctx.Err() == nil && time.Since(logged) > reminderPause:
			e.log.Error("engine does not start; trying again until the cause is mended", "error", err)
			logged = time.Now()
		}
		if tried(); err == nil {
			return true
		}
		// A costly attempt, such as a download, is repeated less often.
		pause = min(2*pause, max(10*time.Second, 5*time.Since(began)), 5*time.Minute)
		if !sleep(ctx, pause) {
			return false
		}
	}
}

// run starts the process and waits until it answers. After an error no process is left.
func (e *Engine) run(ctx context.Context) error {
	if e.prepare != nil {
		if err := e.prepare(ctx); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	process, err := e.spawn(ctx)
	if err != nil {
		return err
	}
	e.process.Store(process)
	_ = os.WriteFile(e.home+".pid", fmt.Appendln(nil, process.Pid()), 0o600) // for people and tests only
	for remind := time.After(slowStart); ; {
		attempt, cancel := context.WithTimeout(ctx, 10*time.Second)
		err := e.ready(attempt)
		cancel()
		if err == nil {
			return nil
		}
		if errors.Is(err, errRefused) {
			_ = process.Stop(e.stopSignal, stopTimeout)
			return err
		}
		select {
		case <-remind:
			e.log.Warn("engine does not answer yet", "error", err, "log", e.logPath())
			remind = time.After(reminderPause)
		case <-process.Done():
			return fmt.Errorf("it ended (%v); the end of %s:\n%s", process.Wait(), e.logPath(), e.logTail()) //nolint:errorlint // may be nil
		case <-ctx.Done():
			_ = process.Stop(e.stopSignal, stopTimeout)
			return fmt.Errorf("it does not answer (see %s): %w", e.logPath(), errors.Join(ctx.Err(), err))
		case <-time.After(pollInterval):
		}
	}
}

func (e *Engine) spawn(ctx context.Context) (*child.Process, error) {
	home, err := awaitLock(ctx, e.home)
	if err != nil {
		return nil, err
	}
	defer home.Close()
	if info, err := os.Stat(e.logPath()); err == nil && info.Size() > maxLogSize {
		_ = os.Rename(e.logPath(), e.logPath()+".old")
	}
	output, err := os.OpenFile(e.logPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		e.log.Warn("the engine's log cannot be written, and goes to standard error", "error", err)
		return e.launch(home, os.Stderr)
	}
	defer output.Close()
	return e.launch(home, output)
}

func (e *Engine) logPath() string { return e.home + ".log" }

func (e *Engine) logTail() []byte {
	log, err := os.Open(e.logPath())
	if err != nil {
		return nil
	}
	defer log.Close()
	tail := make([]byte, 2000)
	_, _ = log.Seek(-int64(len(tail)), io.SeekEnd) // fails in a shorter file, which is then read from its start
	n, _ := log.Read(tail)
	return bytes.TrimSpace(tail[:n])
}
