// Package imports brings links in from a file. It never changes a link that exists, a bad row costs no other, and the
// same file can be imported again at any point without making duplicates. Its memory does not grow with the file.
package imports

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"hoplog/internal/account"
	"hoplog/internal/command/imports/source"
	"hoplog/internal/command/links"
	"hoplog/internal/fault"
	"hoplog/internal/platform/fair"
)

// MaxFileBytes is the largest file.
const MaxFileBytes = 1 << 30

const (
	maxAtOnce     = 8 // in one process; each holds a file on disk
	tenantAtOnce  = 2
	folderPattern = "hoplog-import-*"
)

// Options are the caller's choices.
type Options struct {
	DryRun    bool   `query:"dry_run" doc:"Report what would happen, and store nothing."`
	Domain    string `query:"domain" doc:"For rows whose own domain the workspace does not have. The main host by default."`
	DateOrder string `query:"date_order" enum:"dmy,mdy" doc:"How to read 01/02/2024, if the file's other dates do not tell."`
	TZ        string `query:"tz" doc:"The IANA zone of times that name none. UTC by default."`
	Encoding  string `query:"encoding" doc:"Of a text file that is not UTF-8 and has no byte-order mark, such as windows-1252."`
}

// Service is safe for concurrent use.
type Service struct {
	links *links.Service
	slots *fair.Semaphore[fair.Tenant]
}

// New returns a Service, and removes the files that a killed process has left.
func New(writer *links.Service) *Service {
	left, _ := filepath.Glob(filepath.Join(os.TempDir(), folderPattern))
	for _, folder := range left {
		if info, err := os.Lstat(folder); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
			_ = os.RemoveAll(folder) // another user's stays
		}
	}
	return &Service{links: writer, slots: fair.New[fair.Tenant](maxAtOnce, tenantAtOnce)}
}

// Import is one file on its way in. It must be closed.
type Import struct {
	service *Service
	release func()
	who     account.Principal
	dryRun  bool
	folder  string
	file    *source.File
	dates   *source.Dates
	domains *domains
	report  *report
	planned *plannedCodes // nil unless this is a dry run
}

// Receive saves a file to disk and checks that it can be read.
func (s *Service) Receive(ctx context.Context, who account.Principal, body io.Reader, options Options) (*Import, error) {
	release, err := fair.Admit(ctx, s.slots, "imports")
	if err != nil {
		return nil, err
	}
	im := &Import{service: s, release: release, who: who, dryRun: options.DryRun}
	if err := im.open(ctx, body, options); err != nil {
		im.Close()
		return nil, err
	}
	return im, nil
}

func (im *Import) open(ctx context.Context, body io.Reader, options Options) error {
	zone, err := time.LoadLocation(options.TZ)
	if err != nil || zone == time.Local {
		return fault.Field(fault.Invalid, "tz", "must be an IANA time zone such as Europe/Berlin")
	}
	if im.domains, err = im.readDomains(ctx, options.Domain); err != nil {
		return err
	}
	if im.folder, err = os.MkdirTemp("", folderPattern); err != nil {
		return fmt.Errorf("making room for an import: %w", err)
	}
	path := filepath.Join(im.folder, "upload")
	if err := save(path, body); err != nil {
		return err
	}
	if im.file, err = source.Open(path, options.Encoding); err != nil {
		return err
	}
	im.dates = im.file.Dates(source.DateOrder(options.DateOrder), zone)
	if im.report, err = newReport(filepath.Join(im.folder, "rejections")); err != nil {
		return err
	}
	im.report.DryRun, im.report.Format = options.DryRun, im.file.Format
	if options.DryRun {
		im.planned, err = newPlannedCodes(filepath.Join(im.folder, "codes"))
	}
	return err
}

func save(path string, body io.Reader) error {
	file, err := os.Create(path)
	if err != nil {
		return fmt.Errorf("saving an import: %w", err)
	}
	size, err := io.Copy(file, io.LimitReader(body, MaxFileBytes+1))
	if err := cmp.Or(err, file.Close()); err != nil {
		return fmt.Errorf("saving an import: %w", err)
	}
	if size > MaxFileBytes {
		return fault.New(fault.TooLarge, "the file is larger than %d MiB: import it in parts", MaxFileBytes>>20)
	}
	return nil
}

// Close removes the import's files.
func (im *Import) Close() {
	if im.report != nil {
		_ = im.report.file.Close()
	}
	if im.planned != nil {
		im.planned.close()
	}
	_ = os.RemoveAll(im.folder)
	im.release()
}
