// Package journal keeps a redirector's clicks on its disk until they have been handed on.
//
// A click is in the kernel's hands when Append returns, so it outlives the process, and is on the disk within a second.
// Files are filled with zeros ahead of use and mapped into memory, which makes an append a copy with no system call.
//
// Every Open writes under a new random source and never touches what earlier runs wrote, except to read and delete it.
// No position is therefore ever used twice, whatever became of the folder in between.
package journal

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sys/unix"

	"hoplog/internal/click"
	"hoplog/internal/pipeline/chunk"
)

// MinLimit is the smallest size that a journal may be limited to.
const MinLimit = 1 << 20

const (
	maxSegment = 4 << 20
	// retryPause keeps a full disk from costing every redirect a failed system call.
	retryPause = 100 * time.Millisecond
)

var (
	errFull   = errors.New("the journal has reached its size limit")
	errFault  = errors.New("the file system refused a write to the journal")
	errClosed = errors.New("the journal is closed")
)

// Journal is safe for concurrent use. Its locks are taken in the order of their declaration.
type Journal struct {
	dir         string
	lock        *os.File
	source      uint64
	earlier     []uint64
	limit       int64
	segmentSize int
	log         *slog.Logger

	size      atomic.Int64 // of all files
	dropped   atomic.Uint64
	damaged   atomic.Uint64
	cause     atomic.Pointer[error] // of the latest drop
	wantSpare chan struct{}

	readMu sync.Mutex
	buffer []byte

	mu           sync.Mutex
	installation uint32     // marks each click
	segments     []*segment // oldest first
	active       *segment   // the last of segments, or nil
	closed       bool

	growMu  sync.Mutex
	spare   *segment
	next    uint64 // the position at which the next file starts
	retryAt time.Time
}

// Open locks the folder, creating it if need be, and finds what earlier runs left in it. The files will not take more
// than limit bytes. A full disk does not make Open fail.
func Open(dir string, limit int64, log *slog.Logger, metrics prometheus.Registerer) (*Journal, error) {
	if limit < MinLimit {
		return nil, fmt.Errorf("the journal's size limit is %d bytes: raise it to at least %d", limit, MinLimit)
	}
	lock, err := lockFolder(dir)
	if err != nil {
		return nil, err
	}
	var random [8]byte
	_, _ = rand.Read(random[:]) // never fails
	j := &Journal{
		dir: dir, lock: lock, source: binary.LittleEndian.Uint64(random[:]), log: log,
		limit: limit, segmentSize: int(min(maxSegment, limit/4)), wantSpare: make(chan struct{}, 1),
	}
	if j.segments, err = findSegments(dir, log); err != nil {
		return nil, errors.Join(fmt.Errorf("open the journal: %w", err), lock.Close())
	}
	for _, s := range j.segments {
		j.size.Add(int64(s.size))
		if !slices.Contains(j.earlier, s.source) {
			j.earlier = append(j.earlier, s.source)
		}
	}
	j.roll()
	j.register(metrics)
	return j, nil
}

func lockFolder(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("create the journal's folder: %w", err)
	}
	if err := unix.Access(dir, unix.W_OK); err != nil {
		return nil, fmt.Errorf("write to the journal's folder %s: %w", dir, err)
	}
	folder, err := os.Open(dir)
	if err != nil {
		return nil, fmt.Errorf("open the journal's folder: %w", err)
	}
	if err := unix.Flock(int(folder.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		_ = folder.Close()
		if errors.Is(err, unix.EWOULDBLOCK) {
			return nil, fmt.Errorf("another process is using the journal in %s: give each redirector its own data folder", dir)
		}
		return nil, fmt.Errorf("lock the journal in %s: %w", dir, err)
	}
	return folder, nil
}

// Sources returns the source that this run writes under, and those of the earlier runs whose files it took over.
func (j *Journal) Sources() (current uint64, earlier []uint64) {
	return j.source, j.earlier
}

// Append marks a click with the installation and records it. It keeps no reference to it. If there is no room, the
// click is counted as lost.
func (j *Journal) Append(e *click.Event) {
	j.mu.Lock()
	if (j.active == nil && !j.roll()) || !j.put(e) {
		j.dropped.Add(1)
	}
	j.mu.Unlock()
}

// put survives the SIGBUS of a write to a mapped page that has no disk behind it. Filling a file with zeros rules that
// out, except on file systems that copy on write.
func (j *Journal) put(e *click.Event) (ok bool) {
	s := j.active
	e.Installation = j.installation
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if !ok && recover() != nil {
			j.active = nil
			j.growMu.Lock()
			j.pause(errFault)
			j.growMu.Unlock()
		}
	}()
	s.written += chunk.PutFrame(s.memory[s.written:], j.source, s.base+uint64(s.written), e)
	if s.endsAt(s.written) {
		j.active = nil
	}
	return true
}

// roll makes the spare file the active one. Run normally has one ready; if not, waiting for it beats losing a click.
func (j *Journal) roll() bool {
	if j.closed {
		j.blame(errClosed)
		return false
	}
	j.growMu.Lock()
	defer j.growMu.Unlock()
	if j.grow(); j.spare == nil {
		return false
	}
	j.active, j.spare = j.spare, nil
	j.segments = append(j.segments, j.active)
	select {
	case j.wantSpare <- struct{}{}:
	default:
	}
	return true
}

// grow makes a spare file if there is none. The caller holds growMu.
func (j *Journal) grow() {
	if j.spare != nil || time.Now().Before(j.retryAt) {
		return
	}
	if j.size.Load()+int64(j.segmentSize) > j.limit {
		j.cause.Store(&errFull)
		return
	}
	s, err := createSegment(j.dir, j.source, j.next, j.segmentSize)
	if err != nil {
		j.pause(err)
		return
	}
	j.spare = s
	j.next += uint64(s.size)
	j.size.Add(int64(s.size))
}

func (j *Journal) pause(cause error) {
	j.retryAt = time.Now().Add(retryPause)
	j.blame(cause)
}

func (j *Journal) blame(cause error) {
	j.cause.Store(&cause)
}

// Close deletes the files that hold nothing more to hand on, syncs the others and unlocks the folder. Run must have
// returned.
func (j *Journal) Close() error {
	j.readMu.Lock()
	defer j.readMu.Unlock()
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.closed {
		return nil
	}
	if j.spare != nil {
		j.segments = append(j.segments, j.spare)
	}
	var errs []error
	for _, s := range j.segments {
		if s.shipped >= s.written {
			errs = append(errs, s.remove())
		} else {
			errs = append(errs, s.sync(), s.close())
		}
	}
	j.segments, j.active, j.spare, j.closed = nil, nil, nil, true
	return errors.Join(append(errs, j.lock.Sync(), j.lock.Close())...)
}
