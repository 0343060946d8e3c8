package server

import (
	"errors"
	"log/slog"
	"math"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/time/rate"
)

const (
	// grace is how long a client may keep the server waiting before its connection can be closed to make room.
	grace = 250 * time.Millisecond
	// timePerByte is how much waiting each byte from a client makes up for. Below 10 KB a second, it falls behind.
	timePerByte = 100 * time.Microsecond
	acceptPause = 5 * time.Millisecond
	notWaiting  = math.MaxInt64
)

// listener limits the number of open connections. At the limit it makes room for a new one by closing the one whose
// client has kept the server waiting longest, so idle and slow clients cannot lock others out.
type listener struct {
	net.Listener
	limit int
	log   *slog.Logger
	warn  rate.Sometimes
	start time.Time // the zero of its clock

	closed  atomic.Bool
	crowded atomic.Bool // a new connection is waiting, and all others are busy

	mu   sync.Mutex
	open map[*conn]struct{}
}

// LimitConnections returns a listener for Serve that keeps at most limit connections open. It lowers the limit to half
// of the files that the process may open, which leaves the rest to the journal and the engines' clients.
func LimitConnections(inner net.Listener, limit int, log *slog.Logger) net.Listener {
	var files syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files); err == nil {
		limit = int(min(uint64(limit), files.Cur/2))
	}
	return &listener{
		Listener: inner, limit: max(limit, 1), log: log, warn: rate.Sometimes{Interval: time.Minute},
		start: time.Now(), open: map[*conn]struct{}{},
	}
}

func (l *listener) now() int64 { return int64(time.Since(l.start)) }

func (l *listener) Close() error {
	l.closed.Store(true)
	return l.Listener.Close()
}

// Accept fails only once the listener is closed. Any other error, such as a lack of files, would stop fasthttp.
func (l *listener) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	for ; err != nil; accepted, err = l.Listener.Accept() {
		if errors.Is(err, net.ErrClosed) {
			return nil, err
		}
		l.warn.Do(func() { l.log.Warn("a connection could not be accepted; trying again", "error", err) })
		l.closeSlowest()
		time.Sleep(acceptPause)
	}
	c := &conn{Conn: accepted, listener: l}
	c.waitingSince.Store(notWaiting)
	for !l.add(c) {
		if l.closed.Load() {
			return nil, errors.Join(net.ErrClosed, accepted.Close())
		}
		l.warn.Do(func() {
			l.log.Warn("the limit on connections is reached, so idle and slow ones are being closed; "+
				"it is HOPLOG_MAX_CONNECTIONS, or half the limit on open files if that is less", "limit", l.limit)
		})
		if !l.closeSlowest() {
			l.crowded.Store(true)
			time.Sleep(acceptPause)
			l.crowded.Store(false)
		}
	}
	return c, nil
}

func (l *listener) add(c *conn) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.open) >= l.limit {
		return false
	}
	l.open[c] = struct{}{}
	return true
}

// closeSlowest reports whether any client had kept the server waiting for longer than the grace.
func (l *listener) closeSlowest() bool {
	var slowest *conn
	earliest := l.now() - int64(grace)
	l.mu.Lock()
	for c := range l.open {
		if since := c.waitingSince.Load(); since < earliest {
			slowest, earliest = c, since
		}
	}
	l.mu.Unlock()
	if slowest != nil {
		_ = slowest.Close()
	}
	return slowest != nil
}

// conn measures how long its client keeps the server waiting. fasthttp reads and writes it from one goroutine.
type conn struct {
	net.Conn
	listener *listener

	waitingSince atomic.Int64 // during a read or a write; earlier by what the client owes
	owed         int64        // the waiting for this request that its bytes have not made up for

	// The first bytes of this request. They tell what it was for if it cannot be parsed.
	head    [16]byte
	headLen int
}

func (c *conn) Read(p []byte) (int, error) {
	since := c.listener.now() - c.owed
	c.waitingSince.Store(since)
	n, err := c.Conn.Read(p)
	c.waitingSince.Store(notWaiting)
	c.owed = max(c.listener.now()-since-int64(n)*int64(timePerByte), 0)
	c.headLen += copy(c.head[c.headLen:], p[:n])
	return n, err
}

// Write ends a request.
func (c *conn) Write(p []byte) (int, error) {
	c.owed, c.headLen = 0, 0
	c.waitingSince.Store(c.listener.now())
	defer c.waitingSince.Store(notWaiting)
	return c.Conn.Write(p)
}

func (c *conn) Close() error {
	c.listener.mu.Lock()
	delete(c.listener.open, c)
	c.listener.mu.Unlock()
	return c.Conn.Close()
}
