package journal

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"hoplog/internal/pipeline/chunk"
)

// nameFormat holds a file's source, its first position and the format's version. The file itself is only frames
// followed by zeros, so it has no header to lose.
const nameFormat = "%016x-%016x.v1.clicks"

// segment is one file of the journal.
type segment struct {
	file   *os.File
	source uint64
	base   uint64 // the position of the file's first byte
	size   int

	written int // guarded by Journal.mu; the whole size for a file of an earlier run
	shipped int // guarded by Journal.readMu
	synced  int // used by Run alone

	mu     sync.Mutex // keeps the file open and mapped during a sync
	memory []byte     // nil once nothing more will be written
	closed bool
}

func createSegment(dir string, source, base uint64, size int) (*segment, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil { // it may have been deleted under us
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(dir, fmt.Sprintf(nameFormat, source, base)), os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	s := &segment{file: file, source: source, base: base, size: size}
	zeros := make([]byte, 64<<10)
	for n := 0; n < size && err == nil; n += len(zeros) {
		_, err = file.Write(zeros[:min(len(zeros), size-n)])
	}
	if err == nil {
		s.memory, err = unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	}
	if err != nil {
		return nil, errors.Join(err, s.remove())
	}
	return s, nil
}

// findSegments opens the files of earlier runs, oldest first. One that cannot be opened waits for the next start.
func findSegments(dir string, log *slog.Logger) ([]*segment, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var segments []*segment
	started := map[uint64]int64{}
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".clicks") {
			continue
		}
		s, path := &segment{}, filepath.Join(dir, entry.Name())
		if _, err := fmt.Sscanf(entry.Name(), nameFormat, &s.source, &s.base); err != nil {
			return nil, fmt.Errorf("%s is in a format that this release does not know: run the release that wrote it", path)
		}
		info, err := entry.Info()
		if err == nil {
			s.file, err = os.OpenFile(path, os.O_RDWR, 0)
		}
		if err != nil {
			log.Error("the clicks in a journal file are not counted until it can be opened: mend it and restart", "error", err)
			continue
		}
		s.size, s.written = int(info.Size()), int(info.Size())
		started[s.source] = cmp.Or(started[s.source], info.ModTime().UnixNano())
		segments = append(segments, s)
	}
	slices.SortStableFunc(segments, func(a, b *segment) int { return cmp.Compare(started[a.source], started[b.source]) })
	return segments, nil
}

// endsAt reports whether no frame can start at or after an offset. Writer and reader share this rule, so the reader
// knows a file's last frame when it sees it.
func (s *segment) endsAt(offset int) bool {
	return s.size-offset < chunk.MaxFrame
}

func (s *segment) sync() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil
	}
	if s.memory != nil { // macOS does not sync mapped pages with the file
		if err := unix.Msync(s.memory, unix.MS_SYNC); err != nil {
			return fmt.Errorf("sync %s: %w", s.file.Name(), err)
		}
	}
	return s.file.Sync()
}

// unmap keeps a backlog out of the process's memory.
func (s *segment) unmap() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	memory := s.memory
	if memory == nil {
		return nil
	}
	s.memory = nil
	return unix.Munmap(memory)
}

func (s *segment) close() error {
	err := s.unmap()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	return errors.Join(err, s.file.Close())
}

func (s *segment) remove() error {
	err := os.Remove(s.file.Name())
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return errors.Join(err, s.close())
}
