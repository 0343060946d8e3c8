package faults

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"hoplog/internal/click"
	"hoplog/internal/e2e/rig"
	"hoplog/internal/pipeline/chunk"
	"hoplog/internal/platform/kafka"
	"hoplog/internal/testenv"
)

// testBacklog leaves in Kafka what 50 quiet redirectors would while no aggregator ran.
func (w *world) testBacklog(t *testing.T) {
	const chunks = 50_000
	testenv.Must(t, stop(w.aggregators...))
	queue, err := kafka.Open(kafka.Config{Brokers: w.KafkaBrokers, Topic: topic})
	testenv.Must(t, err)
	defer queue.Close()
	for range steadyLinks {
		c, frame := chunk.Chunk{Source: rand.Uint64()}, make([]byte, chunk.MaxFrame)
		var records [][]byte
		for range chunks / steadyLinks {
			number := w.begin(0)
			w.end(number, redirected)
			size := chunk.PutFrame(frame, c.Source, c.End, &click.Event{
				Time: time.Now().UnixMilli(), Workspace: w.workspace, Link: 1, Code: linkCode(0),
				UserAgent: rig.Browser, UTM: fmt.Sprint("utm_content=", number),
			})
			c.Start, c.End, c.Frames = c.End, c.End+uint64(size), frame[:size]
			records = append(records, c.Encode())
		}
		producer := queue.Producer()
		testenv.Must(t, w.await(func() error { return producer.Send(w.ctx, records) }))
	}

	began := time.Now()
	testenv.Must(t, w.start(w.aggregators...))
	testenv.Must(t, w.drain())
	took := time.Since(began)
	t.Logf("%d one-click chunks drained in %v", chunks, took.Round(100*time.Millisecond))
	if w.wantClean(t); took > time.Minute {
		t.Error("that is over a minute")
	}
}

// testMemory sends clicks worth several times the allowed growth while each of the engines is out of reach.
func (w *world) testMemory(t *testing.T) {
	const clicks, allowed = 100_000, 48 << 20
	resident := func(s *rig.Service) float64 {
		bytes, err := s.Metric(w.ctx, "process_resident_memory_bytes")
		testenv.Must(t, err)
		return bytes
	}
	for name, engine := range map[string]*proxy{"Kafka": w.toKafka, "ClickHouse": w.toClickHouse, "Postgres": w.toPostgres} {
		w.burst(w.Redirectors[0], steadyLinks, "")
		mend := sync.OnceFunc(engine.cut())
		defer mend()
		w.burst(w.Redirectors[0], clicks/2, padding) // fills the buffers, which have a fixed size
		before := map[*rig.Service]float64{}
		for _, s := range w.Services() {
			before[s] = resident(s)
		}
		w.burst(w.Redirectors[0], clicks, padding)
		var most float64
		for _, s := range w.Services() {
			growth := resident(s) - before[s]
			if most = max(most, growth); growth > allowed {
				t.Errorf("without %s, %s grew by %.0f MB", name, s.Name, growth/(1<<20))
			}
		}
		t.Logf("without %s, %d MB more of clicks grew no service by more than %.0f MB", name, clicks*paddedSize>>20, most/(1<<20))
		mend()
		testenv.Must(t, w.drain())
	}
	w.wantClean(t)
}
