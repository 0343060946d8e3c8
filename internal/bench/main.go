// Command bench measures Hoplog's real binaries beside its peers. Machines are noisy, so contenders take turns within
// one run, and only the ratios between them mean much. All load goes to loopback. It needs Linux, wrk and nginx.
package main

import (
	"context"
	"errors"
	"time"

	"hoplog/internal/app"
	"hoplog/internal/e2e/rig"
)

type scenarios struct {
	Redirects redirects  `cmd:"" default:"withargs" help:"Redirects and unknown codes, beside nginx, bare Fiber and the textbook design."`
	Creates   creates    `cmd:"" help:"Creates, one by one and in batches, beside the textbook design."`
	Pipeline  pipeline   `cmd:"" help:"The aggregator's rate, and the time from a click to its statistics."`
	Scale     scale      `cmd:"" help:"A redirector with millions of links."`
	Search    search     `cmd:"" help:"Lists and searches among a million links."`
	Features  features   `cmd:"" help:"Each feature of a link, at its usual size and at ten times that."`
	Rest      rest       `cmd:"" help:"Start-up time, and the memory and CPU of hoplog up with nothing to do."`
	Stats     statistics `cmd:"" help:"Statistics on 100 million clicks, and their size on disk."`
	Dashboard dashboard  `cmd:"" help:"The dashboard's pages in Chromium, on the same 100 million clicks."`
	Transfer  transfer   `cmd:"" help:"Import and export of a million links, while redirects and creates go on."`
	Fairness  fairness   `cmd:"" help:"One workspace's creates, redirects, imports and exports, while another does its worst."`

	Peer peer `cmd:"" hidden:""`
}

// Turns says how long contenders are measured.
type Turns struct {
	Rounds   int           `default:"5" help:"Turns for each contender."`
	Duration time.Duration `default:"5s" help:"Of one turn."`
}

func main() {
	app.Main("bench", "Measures Hoplog beside its peers.", &scenarios{})
}

// withCluster runs a scenario on a Hoplog of its own.
func withCluster(ctx context.Context, options rig.Options, scenario func(*rig.Cluster) error) error {
	c, err := rig.Start(ctx, options)
	if err != nil {
		return err
	}
	return errors.Join(scenario(c), c.Close())
}

// withKafka is the separate services, with no more processes than one site needs.
var withKafka = rig.Options{Full: true, Redirectors: 1, NoReplica: true}
