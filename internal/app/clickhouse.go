package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"hoplog/internal/pipeline/mirror"
	"hoplog/internal/platform/background"
	"hoplog/internal/platform/clickhouse"
	"hoplog/internal/platform/postgres"
)

// The pauses between two inspections of ClickHouse.
const (
	inspectWhileWell    = 15 * time.Second
	inspectWhileFailing = 500 * time.Millisecond
)

// addClickHouse never makes the process wait long or end, since links must work whatever is wrong with ClickHouse.
// The exception is data from a newer release, if it is found before the process serves.
func (p *process) addClickHouse(s ClickHouseSettings) error {
	if err := required("clickhouse-url", s.ClickHouseURL, "clickhouse://user:password@host:9000/hoplog"); err != nil {
		return err
	}
	keeper, err := clickhouse.NewKeeper(s.ClickHouseURL, p.pool, p.log, p.metrics)
	if err != nil {
		return badSetting("clickhouse-url", err)
	}
	p.onStop(keeper.Close)
	p.house, p.houseMigrated = keeper.DB, make(chan struct{})
	p.onStart(func(ctx context.Context) error {
		first := make(chan error, 1)
		p.work(func(ctx context.Context) error {
			p.keepClickHouse(ctx, keeper, first)
			return nil
		})
		select {
		case err := <-first:
			if _, newer := errors.AsType[*postgres.NewerSchemaError](err); newer {
				return badSetting("clickhouse-url", err)
			}
		case <-ctx.Done():
		case <-time.After(quietStart):
		}
		return nil
	})
	return nil
}

// keepClickHouse inspects ClickHouse until ctx ends, and sends the first outcome to first.
func (p *process) keepClickHouse(ctx context.Context, keeper *clickhouse.Keeper, first chan<- error) {
	outage := background.Outage{Log: p.log, What: "using ClickHouse (HOPLOG_CLICKHOUSE_URL)"}
	for pause := time.Duration(0); background.Sleep(ctx, pause); {
		err := keeper.Inspect(ctx)
		outage.Note(ctx, err)
		if err == nil && p.clickHouseMigrated() != nil {
			close(p.houseMigrated)
		}
		if pause == 0 {
			first <- err
		}
		if pause = inspectWhileWell; err != nil {
			pause = inspectWhileFailing
		}
	}
}

// clickHouseMigrated returns nil from the first successful inspection on.
func (p *process) clickHouseMigrated() error {
	select {
	case <-p.houseMigrated:
		return nil
	default:
		return errors.New("starting: waiting for ClickHouse")
	}
}

type acceptLossCommand struct{ Stores }

func (c *acceptLossCommand) Run(ctx context.Context) error {
	if err := c.requireData(); err != nil {
		return err
	}
	p := &process{}
	defer p.close()
	c.useRunning()
	if err := c.startMissing(ctx, p); err != nil {
		return err
	}
	if err := c.connect(p); err != nil {
		return err
	}
	if err := postgres.Migrate(ctx, p.pool); err != nil {
		return err
	}
	if err := p.house.AcceptLoss(ctx, p.pool); err != nil {
		return err
	}
	if err := mirror.ReloadLinks(ctx, p.house); err != nil { // a damaged part may have held links
		return err
	}
	fmt.Println("Hoplog goes on with the clicks that ClickHouse has now. It needs no restart.")
	return nil
}
