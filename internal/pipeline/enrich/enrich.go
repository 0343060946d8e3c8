// Package enrich turns click events into rows of the clicks table. The visitor's network and user agent end here:
// a row holds only the place, device, browser and system that they stand for.
package enrich

import (
	"fmt"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"hoplog/internal/click"
	"hoplog/internal/pipeline/chunk"
	"hoplog/internal/platform/geo"
)

// Insert is the statement whose batch Enricher.Fill fills.
const Insert = `INSERT INTO clicks (workspace, link, time, visitor, nonce, batch, position, code, bot, country, ` +
	`region, city, device, browser, os, language, referrer, channel, utm_source, utm_medium, utm_campaign, ` +
	`utm_term, utm_content, trigger, variant)`

const (
	textColumns = 18
	// step is how many rows are handed to the driver at a time: few enough to stay in the processor's cache.
	step = 512
)

// Enricher is safe for concurrent use.
type Enricher struct {
	places *geo.DB
	agents *click.Agents
	quota  *quota
}

// New returns an Enricher. visitorText is the bytes of new values that a link's visitors may bring in a day, in each
// group of columns; 0 is no limit.
func New(places *geo.DB, visitorText int) *Enricher {
	return &Enricher{places: places, agents: click.NewAgents(), quota: newQuota(visitorText)}
}

// Fill appends the chunks' clicks to a batch prepared with Insert, and marks them with id. It leaves out those for
// whose time wanted is false, and does not send the batch. A click's position does not depend on what is left out.
func (en *Enricher) Fill(batch driver.Batch, id uint64, chunks []chunk.Chunk, wanted func(time int64) bool) error {
	r, position := new(rows), uint32(0)
	for _, c := range chunks {
		for e := range c.Clicks() {
			if r.n == step {
				if err := r.moveTo(batch); err != nil {
					return err
				}
			}
			if wanted(e.Time) {
				r.add(e, id, position, en.describe(e))
			}
			position++
		}
	}
	return r.moveTo(batch)
}

// describe returns a click's text columns, in the order of Insert.
func (en *Enricher) describe(e *click.Event) [textColumns]string {
	agent := en.agents.Parse(e.UserAgent)
	place := en.places.Lookup(e.Network)
	site, language, utm := click.Site(e.Referrer), click.Language(e.Language), click.ParseCampaign(e.UTM)
	channel := click.Channel(site, utm, agent)

	en.limit(e, referrers, [3]*string{&site}, [3]string{})
	if len(language) > 2 { // there are few codes of two letters
		en.limit(e, languages, [3]*string{&language}, [3]string{})
	}
	if e.VisitorUTM > 0 {
		own := click.ParseCampaign(e.UTM[e.VisitorUTM:])
		en.limit(e, campaigns, [3]*string{&utm.Source, &utm.Medium, &utm.Name}, [3]string{own.Source, own.Medium, own.Name})
		en.limit(e, wordings, [3]*string{&utm.Term, &utm.Content}, [3]string{own.Term, own.Content})
	}
	trigger := "link"
	if e.QR {
		trigger = "qr"
	}
	return [...]string{
		e.Code, click.Automated(agent, e.Head, e.Prefetch), place.Country, place.Region, place.City,
		agent.Device, agent.Browser, agent.OS, language, site, channel,
		utm.Source, utm.Medium, utm.Name, utm.Term, utm.Content, trigger, click.Text(e.Variant),
	}
}

// limit replaces the fields of a group that the visitor chose with click.Other, unless the quota admits them. A field
// that has the link's own value stays as it is.
func (en *Enricher) limit(e *click.Event, g group, fields [3]*string, own [3]string) {
	var text [3]string
	chosen := 0
	for i, field := range fields {
		if field != nil {
			text[i] = *field
		}
		if text[i] != own[i] {
			chosen += len(text[i])
		}
	}
	if en.quota.admits(e, g, text, chosen) {
		return
	}
	for i, field := range fields {
		if text[i] != own[i] {
			*field = click.Other
		}
	}
}

// rows holds n rows, column by column.
type rows struct {
	n                                      int
	workspace, link, visitor, nonce, batch [step]uint64
	time                                   [step]int64
	position                               [step]uint32
	text                                   [textColumns][step]string
}

func (r *rows) add(e *click.Event, batch uint64, position uint32, text [textColumns]string) {
	n := r.n
	r.workspace[n], r.link[n], r.time[n], r.visitor[n], r.nonce[n] = e.Workspace, e.Link, e.Time, e.Visitor, e.Nonce
	r.batch[n], r.position[n] = batch, position
	for i, value := range &text {
		r.text[i][n] = value
	}
	r.n++
}

func (r *rows) moveTo(batch driver.Batch) error {
	n := r.n
	columns := []any{r.workspace[:n], r.link[:n], r.time[:n], r.visitor[:n], r.nonce[:n], r.batch[:n], r.position[:n]}
	for i := range r.text {
		columns = append(columns, r.text[i][:n])
	}
	for i, values := range columns {
		if err := batch.Column(i).Append(values); err != nil {
			return fmt.Errorf("fill column %d of the clicks: %w", i, err)
		}
	}
	r.n = 0
	return nil
}
