package faults

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hoplog/internal/testenv"
)

// padding goes into each field that a visitor can fill, and brings a click to about paddedSize bytes.
var padding = strings.Repeat("x", 255)

const paddedSize = 1900

func (w *world) testJournal(t *testing.T) {
	s := w.Redirectors[0]
	folder := filepath.Join(s.Dir, "journal")
	var reported int
	collect := func(reason string) {
		n, err := s.Metric(w.ctx, "hoplog_clicks_lost_total", fmt.Sprintf("reason=%q", reason))
		testenv.Must(t, err)
		if reported += int(n); n == 0 {
			t.Errorf("no click was reported lost with the reason %q", reason)
		}
	}
	restart := func(env ...string) {
		s.Kill()
		s.Env = env
		testenv.Must(t, w.start(s))
	}

	// A flipped bit and a torn tail, in clicks that are nowhere else yet; and the size limit.
	broker := w.toKafka.point("")
	first := w.burst(s, 100, "")
	s.Kill()
	damage(t, folder, first+40, func(rest []byte) { rest[0] ^= 1 })
	damage(t, folder, first+99, func(rest []byte) { clear(rest) })
	backup := filepath.Join(t.TempDir(), "journal")
	testenv.Must(t, os.CopyFS(backup, os.DirFS(folder)))
	restart("HOPLOG_JOURNAL_MB=11") // 8 are taken by the files from before
	w.burst(s, 1600, padding)
	w.toKafka.point(broker)
	testenv.Must(t, w.drain())
	w.burst(s, 10, "")
	collect("damaged")
	collect("full")

	// A full disk.
	restart("HOPLOG_JOURNAL_MB=4")
	free := fillDisk(t, s, 1<<20-1)
	w.burst(s, 1200, padding)
	free()
	testenv.Must(t, w.await(func() error { // a new file can be made again
		before, _ := s.Metric(w.ctx, "hoplog_clicks_lost_total")
		w.burst(s, 1, "")
		if after, err := s.Metric(w.ctx, "hoplog_clicks_lost_total"); after != before || err != nil {
			return fmt.Errorf("clicks are still being lost; %w", err)
		}
		return nil
	}))
	collect("full")

	// A lost folder, and then an old copy of it: neither makes new clicks look old, nor old ones new.
	for _, replace := range []func() error{func() error { return nil }, func() error { return os.CopyFS(folder, os.DirFS(backup)) }} {
		testenv.Must(t, s.Stop())
		testenv.Must(t, os.RemoveAll(folder))
		testenv.Must(t, replace())
		restart()
		w.burst(s, 100, "")
	}

	a := w.compare(t)
	if len(a.count) != 1 || len(a.missing) != reported || !slices.Equal(a.missing[:2], []int{first + 40, first + 99}) {
		t.Errorf("%d clicks were reported lost, and visits %d and %d damaged, but the comparison found:\n%s", reported, first+40, first+99, &a.findings)
	}
	if !strings.Contains(s.Log(), "clicks are being lost") || !strings.Contains(s.Log(), "lost to damage") {
		t.Error("the log is silent about the losses")
	}
}

// damage finds a visit in the journal, and hands its file from there on to change.
func damage(t *testing.T, folder string, number int, change func(rest []byte)) {
	files, err := filepath.Glob(filepath.Join(folder, "*.clicks"))
	testenv.Must(t, err)
	for _, file := range files {
		content, err := os.ReadFile(file)
		testenv.Must(t, err)
		if at := bytes.Index(content, fmt.Appendf(nil, "utm_content=%d&", number)); at >= 0 {
			change(content[at:])
			testenv.Must(t, os.WriteFile(file, content, 0o600))
			return
		}
	}
	t.Fatalf("visit %d is not in the journal", number)
}
