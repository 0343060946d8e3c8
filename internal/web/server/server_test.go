package server

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/gofiber/fiber/v2"
)

const patience = 20 * time.Second

// failingListener runs out of files a few times before it works.
type failingListener struct {
	net.Listener
	failures int
}

func (l *failingListener) Accept() (net.Conn, error) {
	if l.failures--; l.failures >= 0 {
		return nil, syscall.EMFILE
	}
	return l.Listener.Accept()
}

// serve starts a server on loopback, and returns its address. Without routes, it stays in the state of starting.
func serve(t *testing.T, connections int, routes func(*fiber.App)) string {
	t.Helper()
	inner, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	log := slog.New(slog.DiscardHandler)
	s := New(log, func() error { return nil })
	if routes != nil {
		app := s.NewRouter()
		routes(app)
		s.Route(app)
	}
	listener := LimitConnections(&failingListener{inner, 3}, connections, log)
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := s.Serve(listener); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(func() { _ = listener.Close(); serving.Wait() })
	return inner.Addr().String()
}

type client struct {
	net.Conn
	answers *bufio.Reader
}

func dial(t *testing.T, address string) client {
	t.Helper()
	c, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	_ = c.SetDeadline(time.Now().Add(patience))
	return client{c, bufio.NewReaderSize(c, 512)}
}

// ask sends a request line, with any headers, and returns the answer's status and type.
func (c client) ask(line string, headers ...string) (string, error) {
	fmt.Fprintf(c, "%s HTTP/1.1\r\nHost: s.test\r\n%s\r\n", line, strings.Join(append(headers, ""), "\r\n"))
	answer, err := http.ReadResponse(c.answers, nil)
	if err != nil {
		return "", err
	}
	defer answer.Body.Close()
	_, err = io.Copy(io.Discard, answer.Body)
	mediaType, _, _ := strings.Cut(answer.Header.Get("Content-Type"), ";")
	return fmt.Sprint(answer.StatusCode, " ", mediaType), err
}

func (c client) want(t *testing.T, want, line string, headers ...string) {
	t.Helper()
	if got, err := c.ask(line, headers...); got != want || err != nil {
		t.Fatalf("%.40s: got %q and %v, want %q", line, got, err, want)
	}
}

func TestARefusalIsAPageUnlessItIsForTheAPI(t *testing.T) {
	starting := serve(t, 100, nil)
	running := serve(t, 100, func(app *fiber.App) {
		app.Get("+/panic", func(*fiber.Ctx) error { panic("a bug") })
		app.Get("+/error", func(*fiber.Ctx) error { return errors.New("a bug") })
	})
	long, many := "Cookie: "+strings.Repeat("x", MaxHeaderBytes), "Cookie: "+strings.Repeat("a;", maxFields)
	for path, mediaType := range map[string]string{"/code": "text/html", "/api/v1/urls": problemType} {
		as := func(status int) string { return fmt.Sprint(status, " ", mediaType) }
		dial(t, starting).want(t, as(503), "GET "+path)
		dial(t, running).want(t, as(404), "GET "+path)
		dial(t, running).want(t, as(501), "PROPFIND "+path)
		dial(t, running).want(t, as(500), "GET "+path+"/panic")
		dial(t, running).want(t, as(500), "GET "+path+"/error")
		dial(t, running).want(t, as(400), "POST "+path, "Content-Length: many")
		dial(t, running).want(t, as(431), "POST "+path, many, "Content-Length: 100")
		dial(t, running).want(t, as(431), "OPTIONS "+path+"?"+long[8:])

		reused := dial(t, running)
		reused.want(t, "404 "+problemType, "GET /api/first")
		reused.want(t, "404 text/html", "GET /")
		reused.want(t, as(431), "GET "+path, long)
	}
}

func TestNoKindOfClientCanKeepEveryConnection(t *testing.T) {
	const limit = 4
	for name, hold := range map[string]func(c client) error{
		"silent": func(c client) error {
			_, err := c.answers.ReadByte()
			return err
		},
		"idle after a request": func(c client) error {
			_, _ = c.ask("GET /healthz")
			_, err := c.answers.ReadByte()
			return err
		},
		"trickling": func(c client) error {
			time.Sleep(grace / 10)
			_, err := c.Write([]byte("x"))
			return err
		},
		"not reading": func(c client) error {
			_, err := io.WriteString(c, "GET /large HTTP/1.1\r\nHost: s.test\r\n\r\n")
			time.Sleep(grace / 10)
			return err
		},
		"always busy": func(c client) error {
			_, err := c.ask("GET /slow")
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			large := make([]byte, 4<<20)
			address := serve(t, limit, func(app *fiber.App) {
				app.Get("/large", func(c *fiber.Ctx) error { return c.Send(large) })
				app.Get("/slow", func(*fiber.Ctx) error { time.Sleep(grace / 10); return nil })
			})
			ended := make(chan error, limit)
			for range limit {
				c := dial(t, address)
				go func() {
					err := hold(c)
					for err == nil {
						err = hold(c)
					}
					ended <- err
				}()
			}
			dial(t, address).want(t, "200 text/plain", "GET /healthz")
			if timeout, ok := errors.AsType[net.Error](<-ended); ok && timeout.Timeout() {
				t.Error("no connection was closed to make room")
			}
		})
	}
}

func TestIdleConnectionsDoNotKeepTheirLastAnswers(t *testing.T) {
	const connections, size = 50, 1 << 20
	address := serve(t, connections, func(app *fiber.App) {
		app.Get("/large", func(c *fiber.Ctx) error {
			_, err := c.Write(make([]byte, size))
			return err
		})
	})
	heap := func() int64 {
		runtime.GC()
		runtime.GC() // the second empties the pools
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := heap()
	for range connections {
		dial(t, address).want(t, "200 ", "GET /large")
	}
	if each := (heap() - before) / connections; each > size/8 {
		t.Errorf("each connection holds %d bytes", each)
	}
}
