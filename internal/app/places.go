package app

import (
	"context"
	"os"
	"sync"
	"time"

	"hoplog/internal/engines"
	"hoplog/internal/platform/background"
	"hoplog/internal/platform/geo"
)

const (
	// placesPatience is how long a start waits for the first download of the country database.
	placesPatience = 10 * time.Second
	placesMaxPause = 10 * time.Minute
)

// addPlaces opens the file that the settings name. Without one it fetches the country database, in the background if
// that is slow or fails; until then visits have no country.
func (p *process) addPlaces(ctx context.Context, s GeoSettings) (err error) {
	path := s.GeoDatabase
	if path == "off" {
		path = ""
	}
	if p.places, err = geo.Open(path); s.GeoDatabase != "" {
		return badSetting("geo-database", err)
	}
	tried, done := context.WithTimeout(ctx, placesPatience)
	defer done()
	ctx, stop := context.WithCancel(ctx)
	var fetching sync.WaitGroup
	fetching.Go(func() { p.fetchPlaces(ctx, done) })
	p.onStop(func() { stop(); fetching.Wait() })
	<-tried.Done()
	return nil
}

func (p *process) fetchPlaces(ctx context.Context, tried func()) {
	outage := background.Outage{Log: p.log, What: "getting the country database (or set HOPLOG_GEO_DATABASE to a file)"}
	for pause := time.Second; ; pause = min(2*pause, placesMaxPause) {
		path, err := engines.CountryDatabase(ctx, os.Stderr)
		if err == nil {
			err = p.places.Load(path)
		}
		outage.Note(ctx, err)
		if tried(); err == nil || !background.Sleep(ctx, pause) {
			return
		}
	}
}
