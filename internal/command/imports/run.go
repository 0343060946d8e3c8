package imports

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"hoplog/internal/command/imports/source"
	"hoplog/internal/command/links"
	"hoplog/internal/fault"
	"hoplog/internal/link"
)

// maxBatchBytes keeps a batch of very long rows small.
const maxBatchBytes = 2 << 20

// batch is the rows of one transaction.
type batch struct {
	rows    []row
	percent int
}

// Run imports the file, and calls progress after each batch. The next batch is read while one is stored. If Run fails,
// the batches before the failure stay imported.
func (im *Import) Run(ctx context.Context, progress func(Progress) error) error {
	var layout source.Layout
	batches := make(chan batch, 1)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		defer close(batches)
		layout, err = im.read(ctx, batches)
		return err
	})
	group.Go(func() error {
		for b := range batches {
			if err := im.store(ctx, b.rows); err != nil {
				return err
			}
			if err := progress(Progress{Percent: b.percent, Tally: im.report.Tally}); err != nil {
				return err
			}
		}
		return nil
	})
	if err := group.Wait(); err != nil {
		return err
	}
	return im.report.finish(layout)
}

func (im *Import) read(ctx context.Context, batches chan<- batch) (source.Layout, error) {
	var (
		next batch
		size int
	)
	send := func() bool {
		select {
		case batches <- next:
			next, size = batch{rows: make([]row, 0, len(next.rows))}, 0
		case <-ctx.Done():
		}
		return ctx.Err() == nil
	}
	layout, err := im.file.Read(func(from *source.Row) bool {
		next.rows, next.percent = append(next.rows, im.convert(ctx, from)), from.Percent
		size += from.Size
		return (len(next.rows) < links.MaxBatch && size < maxBatchBytes) || send()
	})
	if err != nil {
		return layout, err
	}
	next.percent = 100
	send()
	return layout, ctx.Err()
}

func (im *Import) store(ctx context.Context, rows []row) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	wanted := make([]link.Link, 0, len(rows))
	for i := range rows {
		if r := &rows[i]; r.err == nil && !r.isDomain {
			wanted = append(wanted, r.link)
		}
	}
	var results []links.Result // of the first of wanted
	for i := range rows {
		r, created := &rows[i], false
		if r.err == nil && !r.isDomain {
			// A call stops once it has read enough bytes of links. It always gets as far as its first one.
			if len(results) == 0 || fault.KindOf(results[0].Err) == fault.TooLarge {
				var err error
				if results, err = im.service.links.Import(ctx, im.who, wanted, im.dryRun); err != nil {
					return err
				}
			}
			created, r.err = im.outcome(r, results[0])
			results, wanted = results[1:], wanted[1:]
		}
		if kind := fault.KindOf(r.err); r.err != nil && (kind == fault.Internal || kind == fault.Unavailable) {
			return r.err
		}
		im.report.add(r, created)
	}
	return nil
}

// outcome reports whether a row made a new link. If it did not and there is no error, its link was there already.
func (im *Import) outcome(r *row, result links.Result) (created bool, err error) {
	l := &r.link
	if refusal, ok := errors.AsType[*fault.Error](result.Err); ok && refusal.Field == "domain" && r.onUnmadeDomain {
		result = links.Result{Link: l, Created: true}
	}
	switch {
	case result.Created:
		l.URL = result.Link.URL
	case fault.KindOf(result.Err) == fault.Conflict:
		l.URL, _ = im.service.links.Policy.Destination("url", l.URL) // it has passed this check
	default:
		return false, result.Err
	}
	if im.dryRun {
		if settled, err := im.plan(l, result); settled {
			return false, err
		}
	}
	if !result.Created && result.Link != nil && serves(result.Link, l) {
		return false, nil
	}
	return result.Created, result.Err
}

// plan holds a dry run's row against the rows before it, which a real run would find in the database. It reports
// whether that settles the row.
func (im *Import) plan(l *link.Link, result links.Result) (settled bool, err error) {
	generated := len(l.Codes) == 0
	if generated && result.Created {
		l.Codes = result.Link.Codes
	}
	switch taken, same, err := im.planned.find(l); {
	case err != nil || same:
		return true, err
	case taken != "" && !generated: // a generated code gives way to another
		return true, links.Taken(im.service.links.Site, l.Domain, taken)
	case result.Created:
		err = im.planned.add(l)
		return err != nil, err
	}
	return false, nil
}

// serves reports whether every code of a wanted link leads to its destination through an existing one.
func serves(existing, wanted *link.Link) bool {
	unreached := func(code string) bool { return !existing.Answers(code) }
	return existing.URL == wanted.URL && !slices.ContainsFunc(wanted.Codes, unreached)
}
