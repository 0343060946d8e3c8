package faults

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/valyala/fasthttp"
	"golang.org/x/time/rate"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/platform/background"
)

// states are the destinations that a link may have. The empty one means that there is no link.
type states []string

// linkCode names the steady links, and after them those that come and go.
func linkCode(link uint32) string {
	if link < steadyLinks {
		return steadyCode(int(link))
	}
	return fmt.Sprint("churn-", link)
}

// visitor has one connection to one redirector. Unlike an HTTP client, it never sends a request twice.
type visitor struct {
	*world
	to      *rig.Service
	host    string
	padding string // makes its clicks larger

	conn     net.Conn
	reader   *bufio.Reader
	lastUsed time.Time
	request  []byte
	response fasthttp.Response
}

func (w *world) visitor(to *rig.Service) *visitor {
	return &visitor{world: w, to: to, host: host(w.BaseURL)}
}

func (v *visitor) hangUp() {
	if v.conn != nil {
		_ = v.conn.Close()
		v.conn = nil
	}
}

func (v *visitor) get(code string, number int) (err error) {
	if time.Since(v.lastUsed) > 5*time.Second { // before the server closes it as idle
		v.hangUp()
	}
	if v.conn == nil {
		v.lastUsed = time.Now()
		if v.conn, err = net.Dial("tcp", v.to.Addr); err != nil {
			return err
		}
		v.reader = bufio.NewReader(v.conn)
	}
	v.request = fmt.Appendf(v.request[:0], "GET /%s?utm_content=%d&utm_term=x%[3]s", code, number, v.padding)
	if v.padding != "" {
		v.request = fmt.Appendf(v.request, "&utm_source=%s&utm_medium=%[1]s&utm_campaign=%[1]s", v.padding)
	}
	v.request = fmt.Appendf(v.request, " HTTP/1.1\r\nHost: %s\r\nUser-Agent: %s%s\r\nAccept-Language: en\r\n"+
		"X-Forwarded-For: 203.0.%d.%d\r\n\r\n", v.host, rig.Browser, strings.Repeat(v.padding, 3), number>>8&255, number&255)
	_ = v.conn.SetDeadline(time.Now().Add(time.Minute))
	if _, err = v.conn.Write(v.request); err == nil {
		err = v.response.Read(v.reader)
	}
	if err != nil || v.response.ConnectionClose() {
		v.hangUp()
	}
	return err
}

// visit follows a link, records the outcome and returns the visit's number. The link is in one of the states now, and
// has been in the former ones.
func (v *visitor) visit(link uint32, now, former states) int {
	code, number, began := linkCode(link), v.begin(link), time.Now()
	if err := v.get(code, number); err != nil {
		// A connection that died with its process is found out at its next use.
		v.suspect(failed, v.lastUsed, v.to.Name+" gave no answer: "+err.Error(), v.to.Name)
		v.sleep(20 * time.Millisecond)
		return number
	}
	v.lastUsed = time.Now()
	status, location := v.response.StatusCode(), string(v.response.Header.Peek("Location"))
	if status == http.StatusFound {
		v.end(number, redirected)
	} else {
		v.end(number, refused)
	}
	known := status == http.StatusFound || status == http.StatusNotFound
	if known && slices.Contains(now, location) {
		return number
	}
	detail := fmt.Sprintf("%s answered /%s with %d %s, want %q", v.to.Name, code, status, location, now)
	switch {
	case status == http.StatusFound && slices.Contains(former, location):
		v.suspect(stale, began, detail, "postgres") // cached links are served while Postgres is out of reach
	case status == http.StatusNotFound && slices.Contains(former, ""):
		v.suspect(stale, began, detail)
	case status != http.StatusServiceUnavailable:
		v.suspect(misdirected, began, detail)
	case link < steadyLinks: // these are cached
		v.suspect(failed, began, detail, v.to.Name)
	default:
		v.suspect(failed, began, detail, v.to.Name, "postgres")
	}
	return number
}

func (v *visitor) visitSteady(i int) int {
	return v.visit(uint32(i%steadyLinks), states{destination(steadyCode(i), 0)}, nil)
}

// traffic sends steady visits at a rate, changes links and watches as_of, until the returned function is called.
func (w *world) traffic(perSecond float64) (stop func()) {
	const connections, burst = 4, 25
	for _, redirector := range w.Redirectors { // fills the cache
		w.burst(redirector, steadyLinks, "")
	}
	ctx, cancel := context.WithCancel(w.ctx)
	var workers sync.WaitGroup
	pace := rate.NewLimiter(rate.Limit(perSecond), 2*burst+int(perSecond/4))
	for _, redirector := range w.Redirectors {
		for range connections {
			workers.Go(func() {
				v := w.visitor(redirector)
				defer v.hangUp()
				for i := 0; pace.WaitN(ctx, burst) == nil; {
					for range burst {
						v.visitSteady(i)
						i++
					}
				}
			})
		}
	}
	for seed := range uint64(2) {
		workers.Go(func() { w.churn(ctx, rand.New(rand.NewPCG(seed, 0))) })
	}
	workers.Go(func() { w.watchAsOf(ctx) })
	return func() { cancel(); workers.Wait() }
}

// burst makes n visits one after the other, and returns the first one's number.
func (w *world) burst(to *rig.Service, n int, padding string) int {
	v := w.visitor(to)
	defer v.hangUp()
	v.padding = padding
	first := v.visitSteady(0)
	for i := 1; i < n; i++ {
		v.visitSteady(i)
	}
	return first
}

// churn takes link after link through some of create, edit and delete. It visits each on every redirector during each
// write, and again at once after the answer.
func (w *world) churn(ctx context.Context, random *rand.Rand) {
	var visitors []*visitor
	for _, redirector := range w.Redirectors {
		v := w.visitor(redirector)
		defer v.hangUp()
		visitors = append(visitors, v)
	}
	for background.Sleep(ctx, 100*time.Millisecond) {
		var link uint32
		w.locked(func() { link, w.churned = steadyLinks+w.churned, w.churned+1 })
		code, history := linkCode(link), states{""}
		visitAll := func(now states) {
			var visits sync.WaitGroup
			for _, v := range visitors {
				visits.Go(func() { v.visit(link, now, history) })
			}
			visits.Wait()
		}
		for _, next := range (states{destination(code, 1), destination(code, 2), ""})[:1+random.IntN(3)] {
			either := states{history[len(history)-1], next}
			var meanwhile sync.WaitGroup
			meanwhile.Go(func() { visitAll(either) })
			acknowledged := w.write(code, either)
			meanwhile.Wait()
			if !acknowledged { // it may yet happen, at any time
				break
			}
			visitAll(either[1:])
			history = append(history, next)
		}
	}
}

// write takes a link from the first state to the second, and reports whether the API acknowledged that.
func (w *world) write(code string, change states) bool {
	method, body := http.MethodPatch, any(rig.JSON{"url": change[1]})
	if change[0] == "" {
		method = http.MethodPut
	} else if change[1] == "" {
		method, body = http.MethodDelete, nil
	}
	began := time.Now()
	err := w.call(w.ctx, method, "/api/v1/urls/"+code, body, nil)
	w.locked(func() {
		if w.links == nil {
			w.links = map[string]states{}
		}
		if w.links[code] = change; err == nil {
			w.links[code] = change[1:]
			w.writes++
		}
		if method == http.MethodPut {
			w.creates = append(w.creates, period{code, began, time.Now()})
		}
	})
	if err != nil {
		w.suspect(failedWrite, began, err.Error(), w.API.Name, "postgres")
	}
	return err == nil
}

// call uses the API, and fails unless it answers with success.
func (w *world) call(ctx context.Context, method, path string, body, into any) error {
	res, err := w.api.Do(ctx, method, path, body)
	switch {
	case err != nil:
		return err
	case res.Status >= http.StatusMultipleChoices:
		return fmt.Errorf("%s", res)
	case into != nil:
		return json.Unmarshal(res.Body, into)
	}
	return nil
}

// watchAsOf notes for each new as_of how many earlier clicks ClickHouse has. That number must never grow.
func (w *world) watchAsOf(ctx context.Context) {
	var last time.Time
	for background.Sleep(ctx, 500*time.Millisecond) {
		asOf, err := w.asOf(ctx)
		if err != nil || asOf.Equal(last) {
			continue
		}
		if n, err := w.clicksBefore(ctx, asOf); err == nil {
			last = asOf
			w.locked(func() { w.claims = append(w.claims, claim{asOf, n}) })
		}
	}
}

func (w *world) clicksBefore(ctx context.Context, t time.Time) (n uint64, err error) {
	err = w.house.QueryRow(ctx, `SELECT count() FROM clicks WHERE time < fromUnixTimestamp64Milli(?)`, t.UnixMilli()).Scan(&n)
	return n, err
}
