// Package visit is the redirector's HTTP side: a request for a short link in, a redirect or a page out.
package visit

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/gofiber/fiber/v2/utils"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"hoplog/internal/link"
	"hoplog/internal/platform/password"
	"hoplog/internal/redirect"
	"hoplog/internal/web/pages"
	"hoplog/internal/web/server"
)

const maxFormBytes = 4 << 10

type handler struct {
	redirector *redirect.Redirector
	proxies    server.Proxies
	log        *slog.Logger
	scratch    sync.Pool

	notFound, unavailable, withheld []byte
	gone                            map[redirect.State][]byte
	durations                       map[int]prometheus.Observer // by status
}

// scratch is the memory that one request works in.
type scratch struct {
	visit redirect.Visit
	key   [320]byte
}

// Handler returns the handler for every path that is not one of Hoplog's own routes.
func Handler(redirector *redirect.Redirector, proxies server.Proxies) fiber.Handler {
	return newHandler(redirector, proxies).serve
}

func newHandler(redirector *redirect.Redirector, proxies server.Proxies) *handler {
	h := &handler{
		redirector: redirector, proxies: proxies, log: redirector.Log,
		scratch:  sync.Pool{New: func() any { return new(scratch) }},
		notFound: pages.NotFound(), unavailable: pages.Unavailable(), withheld: pages.Withheld(),
		gone: map[redirect.State][]byte{
			redirect.Disabled: pages.Gone(), redirect.Expired: pages.Gone(),
			redirect.NotStarted: pages.NotStarted(), redirect.Spent: pages.Spent(),
		},
		durations: map[int]prometheus.Observer{},
	}
	durations := promauto.With(redirector.Metrics).NewHistogramVec(prometheus.HistogramOpts{
		Name: "hoplog_visit_duration_seconds", Help: "Time to answer a visit, by class of status.",
		Buckets: []float64{.0001, .001, .005, .025, .1, .5, 2},
	}, []string{"status"})
	for class, label := range map[int]string{2: "2xx", 3: "3xx", 4: "4xx", 5: "5xx"} {
		h.durations[class] = durations.WithLabelValues(label)
	}
	return h
}

func (h *handler) serve(c *fiber.Ctx) error {
	s := h.scratch.Get().(*scratch)
	err := h.answer(c, s)
	s.visit.Password, s.visit.Form = "", ""
	h.scratch.Put(s)
	h.durations[c.Response().StatusCode()/100].Observe(time.Since(c.Context().Time()).Seconds())
	return err
}

func (h *handler) answer(c *fiber.Ctx, s *scratch) error {
	method := c.Method()
	if method != http.MethodGet && method != http.MethodHead && method != http.MethodPost {
		c.Set(fiber.HeaderAllow, "GET, HEAD, POST")
		return server.SendPage(c, http.StatusMethodNotAllowed, pages.Refusal(http.StatusMethodNotAllowed))
	}
	uri, arrival := c.Request().URI(), c.Context().Time()
	host, code := utils.UnsafeString(uri.Host()), codeOf(c.Path())
	found := h.redirector.Find(arrival, host, code, s.key[:])
	if peeked, ok := strings.CutSuffix(code, link.PreviewSuffix); ok && found.Target == nil && !found.Unchecked {
		if found = h.redirector.Find(arrival, host, peeked, s.key[:]); found.Target != nil {
			h.read(c, &s.visit)
			return h.peek(c, found.Target, &s.visit, host+"/"+peeked)
		}
	}
	switch {
	case found.Unchecked:
		c.Set(fiber.HeaderRetryAfter, "5")
		return server.SendPage(c, http.StatusServiceUnavailable, h.unavailable)
	case found.Elsewhere != "":
		return sendRedirect(c, redirect.Answer{Status: http.StatusFound, Location: found.Elsewhere})
	case found.Target == nil:
		return server.SendPage(c, http.StatusNotFound, h.notFound)
	}
	h.read(c, &s.visit)
	answer := h.redirector.Follow(found.Target, &s.visit)
	return h.sendAnswer(c, answer)
}

// codeOf returns the code that a path asks for. A path with a broken escape is taken as it is.
func codeOf(path string) string {
	code := strings.TrimPrefix(path, "/")
	if strings.IndexByte(code, '%') >= 0 {
		if unescaped, err := url.PathUnescape(code); err == nil {
			return unescaped
		}
	}
	return code
}

func (h *handler) read(c *fiber.Ctx, v *redirect.Visit) {
	header := &c.Request().Header
	v.Time, v.Address = time.Now(), h.proxies.Client(c)
	v.Query = utils.UnsafeString(c.Request().URI().QueryString())
	v.UserAgent = utils.UnsafeString(header.UserAgent())
	v.Referrer = utils.UnsafeString(header.Referer())
	v.Language = utils.UnsafeString(header.Peek(fiber.HeaderAcceptLanguage))
	v.Head, v.Posted, v.Prefetch = header.IsHead(), header.IsPost(), false
	for _, name := range [...]string{"Sec-Purpose", "Purpose", "X-Purpose", "X-Moz"} {
		// prefetch, prerender or preview
		v.Prefetch = v.Prefetch || bytes.HasPrefix(header.Peek(name), []byte("pre"))
	}
	if body := c.Context().RequestBodyStream(); v.Posted && body != nil {
		text, _ := io.ReadAll(io.LimitReader(body, maxFormBytes))
		form, _ := url.ParseQuery(string(text))
		v.Password, v.Form = form.Get("password"), form.Get("form")
	}
}

func (h *handler) sendAnswer(c *fiber.Ctx, answer redirect.Answer) error {
	switch answer.Outcome {
	case redirect.Redirect:
		return sendRedirect(c, answer)
	case redirect.Gone:
		return server.SendPage(c, http.StatusGone, h.gone[answer.State])
	case redirect.Withheld:
		return server.SendPage(c, http.StatusForbidden, h.withheld)
	case redirect.AskPassword:
		return pages.Password(server.Page(c, http.StatusOK), "")
	case redirect.WrongPassword:
		return pages.Password(server.Page(c, http.StatusForbidden), "That password is not right.")
	case redirect.ShowCard:
		card := answer.Card
		// Hoplog never fetches a destination, so its host is the nearest thing to its title.
		host, _ := link.Split(answer.Location)
		title := cmp.Or(card.Title, link.Hostname(cmp.Or(host, string(c.Request().URI().Host()))))
		return pages.Social(server.Page(c, http.StatusOK), title, card.Description, card.Image, answer.Location)
	default:
		return h.sendError(c, answer.Err)
	}
}

func (h *handler) sendError(c *fiber.Ctx, err error) error {
	problem := server.ProblemFor(err, h.log)
	problem.SetHeaders(c)
	switch {
	case problem.Status == http.StatusTooManyRequests:
		return pages.Password(server.Page(c, problem.Status), "Too many wrong passwords. Try again later.")
	case errors.Is(err, password.ErrBusy):
		return pages.Password(server.Page(c, problem.Status), "Many people are trying at once. Please try again.")
	}
	return server.SendPage(c, problem.Status, pages.Refusal(problem.Status))
}

// peek answers /{code}+.
func (h *handler) peek(c *fiber.Ctx, target *redirect.Target, v *redirect.Visit, shortURL string) error {
	summary, err := h.redirector.Summarize(target, v)
	if err != nil {
		return h.sendError(c, err)
	}
	if summary == nil {
		return server.SendPage(c, http.StatusNotFound, h.notFound)
	}
	return pages.Summary{
		ShortURL: h.redirector.Site.Scheme + "://" + shortURL,
		Title:    summary.Preview.Title, Description: summary.Preview.Description,
		Destinations: summary.Destinations, Varies: summary.Varies,
	}.Write(server.Page(c, http.StatusOK))
}

func sendRedirect(c *fiber.Ctx, answer redirect.Answer) error {
	caching := "no-store"
	if answer.Cacheable {
		caching = "private, max-age=86400"
	}
	if c.Request().Header.IsPost() {
		answer.Status = http.StatusSeeOther // after a 307 or 308, the browser would post the password to the destination
	}
	header := &c.Response().Header
	header.SetStatusCode(answer.Status)
	header.SetCanonical([]byte(fiber.HeaderLocation), utils.UnsafeBytes(answer.Location))
	header.SetCanonical([]byte(fiber.HeaderCacheControl), utils.UnsafeBytes(caching))
	return nil
}
