package webhooks

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"syscall"
	"time"
)

const (
	attemptTimeout = 15 * time.Second
	maxAnswerBytes = 64 << 10

	// Waits double from a second to an hour, which spreads the attempts over three days.
	maxAttempts = 85
	maxWait     = time.Hour

	goneProblem = "the receiver answered 410, so the webhook was disabled"
)

var errAddress = errors.New("leads to a private or local address, which the operator has not allowed (HOPLOG_WEBHOOK_ALLOW)")

// newClient returns a client that judges the very address it is about to connect to, so that no DNS answer can get
// round the rule. It uses no proxy and follows no redirect, since either would.
func newClient(rule AddressRule) *http.Client {
	dialer := &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		if target, err := netip.ParseAddrPort(address); err != nil || !rule.Permits(target.Addr()) {
			return errAddress
		}
		return nil
	}}
	return &http.Client{
		Timeout:       attemptTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			DialContext:            dialer.DialContext,
			TLSHandshakeTimeout:    attemptTimeout,
			MaxIdleConnsPerHost:    lanes,
			IdleConnTimeout:        30 * time.Second,
			MaxResponseHeaderBytes: maxAnswerBytes,
			DisableCompression:     true,
		},
	}
}

// outcome is how one attempt ended.
type outcome struct {
	status     int    // 0 without an answer
	problem    string // empty if the receiver accepted
	retryAfter time.Duration
}

func (s *Service) post(ctx context.Context, to receiver, m message) outcome {
	release, err := s.encoders.Acquire(ctx, to.Workspace)
	if err != nil {
		return outcome{problem: "Hoplog is stopping"}
	}
	body, err := s.body(to.Workspace, m)
	release()
	if err != nil {
		s.log.ErrorContext(ctx, "cannot build a webhook message", "error", err)
		return outcome{problem: "the message could not be built"}
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, to.URL, bytes.NewReader(body))
	if err != nil {
		return outcome{problem: "the URL cannot be requested"}
	}
	timestamp := strconv.FormatInt(time.Now().Unix(), 10)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "Hoplog-Webhooks")
	req.Header.Set("Webhook-Id", m.ID)
	req.Header.Set("Webhook-Timestamp", timestamp)
	req.Header.Set("Webhook-Signature", sign(to.Keys, m.ID, timestamp, body))
	res, err := s.client.Do(req)
	if err != nil {
		return outcome{problem: explain(err)}
	}
	_, _ = io.CopyN(io.Discard, res.Body, maxAnswerBytes) // so that the connection can be used again
	_ = res.Body.Close()

	o := outcome{status: res.StatusCode}
	switch {
	case res.StatusCode/100 == 2:
	case res.StatusCode/100 == 3:
		o.problem = "the receiver redirected, and redirects are not followed"
	case res.StatusCode == http.StatusGone:
		o.problem = goneProblem
	default:
		o.problem = fmt.Sprintf("the receiver answered %d", res.StatusCode)
	}
	if seconds, err := strconv.ParseUint(res.Header.Get("Retry-After"), 10, 32); err == nil {
		o.retryAfter = time.Duration(seconds) * time.Second
	}
	return o
}

// explain words a failure for the log. The error's own text would show the addresses of the server's network.
func explain(err error) string {
	_, dns := errors.AsType[*net.DNSError](err)
	_, certificate := errors.AsType[*tls.CertificateVerificationError](err)
	network, _ := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, errAddress):
		return "the URL " + errAddress.Error()
	case dns:
		return "the host name could not be resolved"
	case certificate:
		return "the receiver's TLS certificate is not valid"
	case network != nil && network.Timeout():
		return fmt.Sprintf("the receiver did not answer within %v", attemptTimeout)
	case errors.Is(err, syscall.ECONNREFUSED):
		return "the connection was refused"
	}
	return "the connection failed before an HTTP answer came"
}

// backOff returns the wait after a number of failed attempts, with up to a tenth added so that retries spread out.
func backOff(attempts int, asked time.Duration) time.Duration {
	wait := min(max(time.Second<<min(attempts-1, 20), asked), maxWait)
	return wait + rand.N(wait/10)
}
