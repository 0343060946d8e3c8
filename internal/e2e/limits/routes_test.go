//go:build linux

package limits

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/testenv"
)

// The OpenAPI document drives this test, so it covers a new route by itself.
func TestEveryRouteTakesItsLargestRequestAndRefusesWrongOnesCheaply(t *testing.T) {
	c := capped(t)
	w := newWorld(t, c)
	tried := map[string]bool{}
	for _, op := range w.operations() {
		r := w.request(op, 0)
		r.sendWrongBodies()
		r.sendUnusualParameters(tried)
		w.request(op, 1).sendLargest()
		if peak := peakMemory(t, c); peak > memoryLimit {
			t.Fatalf("the process has taken %d MB after %s", peak/1e6, op.ID)
		}
	}
}

// request is a legal request for an operation, but for its body. Its resources are as small as can be, or as large.
type request struct {
	*world
	op      *operation
	caller  rig.Caller
	path    string
	query   url.Values
	headers []string
}

func (w *world) request(op *operation, share float64) request {
	r := request{world: w, op: op, caller: w.caller(op), path: w.address(op, share), query: url.Values{}}
	for _, p := range op.Parameters {
		if p.In != "path" && (p.Required || p.Schema.Maximum != nil) {
			value := builder{w, op, 1}.value(p.Name, p.Schema)
			if list, ok := value.([]any); ok {
				value = list[0]
			}
			r = r.with(p, fmt.Sprint(value))
		}
	}
	return r
}

func (r request) with(p parameter, value string) request {
	switch p.In {
	case "query":
		r.query = maps.Clone(r.query)
		r.query.Set(p.Name, value)
	case "header":
		r.headers = append(r.headers[:len(r.headers):len(r.headers)], p.Name, value)
	case "path":
		segments := strings.Split(r.path, "/")
		before, _, _ := strings.Cut(r.op.path, "{"+p.Name+"}")
		segments[strings.Count(before, "/")] = url.PathEscape(value)
		r.path = strings.Join(segments, "/")
	}
	return r
}

var itemFailure = regexp.MustCompile(`\{"status":([45]\d\d),"error":.*`)

// send fails the test on an error of the server, and reports whether the request or an item of it was refused.
func (r request) send(what string, body any) (refused bool, answer string) {
	r.t.Helper()
	address := r.path + "?" + r.query.Encode()
	var status int
	if strings.HasSuffix(r.op.path, "/live") {
		var stream io.Closer
		status, stream = open(r.t, r.caller.Client, address, r.headers...)
		answer = fmt.Sprint(status)
		_ = stream.Close()
	} else {
		got := r.caller.Call(r.op.method, address, body, r.headers...)
		status, answer = got.Status, fmt.Sprintf("%d %.400s", got.Status, got.Body)
		if isBatch := strings.HasSuffix(r.op.path, ":batch"); isBatch && bytes.Contains(got.Body, []byte(`"error":`)) {
			if item := itemFailure.FindSubmatch(got.Body); item != nil {
				_, _ = fmt.Sscan(string(item[1]), &status)
				answer = fmt.Sprintf("%.400s", item[0])
			}
		}
	}
	if status >= 500 {
		r.t.Errorf("%s, %.100s: %s", r.op.ID, what, answer)
	}
	return status >= 400, answer
}

func (r request) sendLargest() {
	var body any
	if r.op.body() != nil {
		body = r.legal(r.op, 1)
	} else if r.op.MaxBodyBytes > 0 {
		body = r.largestFile()
	}
	if refused, answer := r.send("the largest legal request", body); refused {
		r.t.Errorf("%s refuses its largest legal request: %s", r.op.ID, answer)
	}
}

// largestFile is made of the longest rows, with a link in each and a column that is ignored.
func (r request) largestFile() io.Reader {
	const rowBytes = 1 << 20
	remark := strings.Repeat("x", rowBytes-100)
	file := []io.Reader{strings.NewReader("url,remark")}
	for i := range rig.Size(32<<20, r.op.MaxBodyBytes) / rowBytes {
		file = append(file, strings.NewReader(fmt.Sprintf("\nexample.com/%d,", i)), strings.NewReader(remark))
	}
	return io.MultiReader(file...)
}

func (r request) sendWrongBodies() {
	if r.op.body() == nil {
		return
	}
	want := func(what string, body any, mayPass bool) {
		if refused, answer := r.send(what, body); !refused && !mayPass {
			r.t.Errorf("%s accepts %s: %s", r.op.ID, what, answer)
		}
	}
	r.wrongValues(r.op, "body", r.op.body(), r.op.MaxBodyBytes-2000, func(bad wrong) {
		want(bad.name, bad.body, bad.mayPass)
	})
	chunked := func(body string) io.Reader { return io.MultiReader(strings.NewReader(body)) }
	padded := string(r.legal(r.op, 0)) + strings.Repeat(" ", r.op.MaxBodyBytes)
	want("too long a body", padded, false)
	want("too long a body, in chunks", chunked(padded), false)
	want("zeros, in chunks", chunked(`{"items":`+repeated("0", r.op.MaxBodyBytes-20)+"}"), false)
}

// sendUnusualParameters tries times and numbers on every route, and each other parameter once in each group of routes.
func (r request) sendUnusualParameters(tried map[string]bool) {
	for _, p := range r.op.Parameters {
		values, key := []string{"\x00", "\xff", "9223372036854775808"}, r.op.Tags[0]+" "+p.Name
		switch s := p.Schema; {
		case s.Format == "date-time" || p.Name == "from" || p.Name == "to":
			values = append([]string{"9999-12-31", "0000-01-01"}, extremeTimes...)
		case s.is("integer") || (s.Items != nil && s.Items.is("integer")):
			values = extremeNumbers
		case p.Name == "cursor":
			values = append(values, "7fffffffffffffff_1", "-7fffffffffffffff_1", "1.18446744073709551615")
		case p.In == "header":
			values = values[1:] // HTTP forbids the first
		case p.In == "query" && tried[key]:
			continue
		}
		tried[key] = true
		for _, value := range values {
			var body any
			if r.op.body() != nil {
				body = r.legal(r.op, 0)
			} else if r.op.MaxBodyBytes > 0 {
				body = "url\nexample.com"
			}
			r.with(p, value).send(fmt.Sprintf("%s=%q", p.Name, value), body)
		}
	}
}

// open sends a GET, and returns the status and the body as soon as the answer has begun. The body is
// closed when the test ends.
func open(t *testing.T, client *rig.Client, path string, headers ...string) (int, io.ReadCloser) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, client.URL+path, nil)
	testenv.Must(t, err)
	request.Header.Set("Authorization", "Bearer "+client.Key)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := (&http.Transport{DisableCompression: true, DisableKeepAlives: true}).RoundTrip(request)
	testenv.Must(t, err)
	t.Cleanup(func() { _ = response.Body.Close() })
	return response.StatusCode, response.Body
}
