package rig

import (
	"fmt"
	"os"

	"github.com/prometheus/procfs"
)

// PeakMemory returns the most bytes that the process has had resident. It needs Linux.
func (s *Service) PeakMemory() (uint64, error) {
	process, err := procfs.NewProc(s.Pid())
	if err != nil {
		return 0, err
	}
	status, err := process.NewStatus()
	return status.VmHWM, err
}

// ResetPeakMemory makes PeakMemory start again from what the process has now.
func (s *Service) ResetPeakMemory() error {
	const resetPeak = "5" // see proc_pid_clear_refs(5)
	return os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", s.Pid()), []byte(resetPeak), 0)
}
