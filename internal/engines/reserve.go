package engines

import (
	"os"
	"path/filepath"
	"syscall"
)

const (
	reserveFile = "reserve"
	// reserveSize is room for Postgres to start, for a segment of its log, and for the journal's first files.
	reserveSize = 32 << 20
)

// freeSpace returns the bytes that an ordinary user may still write on a folder's disk.
func freeSpace(dir string) (uint64, error) {
	var disk syscall.Statfs_t
	err := syscall.Statfs(dir, &disk)
	return disk.Bavail * uint64(disk.Bsize), err
}

// manageReserve keeps a file of zeros in the data folder while the disk has room, and deletes it when the disk is
// full. Postgres cannot start without writing a little, and redirects cannot start without Postgres.
func (s *Set) manageReserve(free uint64) {
	path := filepath.Join(s.opts.Dir, reserveFile)
	switch {
	case free < reserveSize:
		s.opts.Log.Error("the disk is full: free some space, or writes will fail and clicks will be lost",
			"folder", s.opts.Dir, "reserve_released", os.Remove(path) == nil)
	case free > 4*reserveSize && !exists(path):
		if err := os.WriteFile(path, make([]byte, reserveSize), 0o600); err != nil {
			s.opts.Log.Warn("no space was reserved for a start on a full disk", "error", err)
			_ = os.Remove(path)
		}
	}
}
