// Package browser drives a real, headless Chromium for the dashboard's tests and the benchmark. It finds controls by
// the names that a person sees, uses them with real mouse and key events, and can reach no host but 127.0.0.1.
package browser

import (
	"context"
	_ "embed" // for probe.js
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"hoplog/internal/e2e/rig"
)

//go:embed probe.js
var probe string

const patience = 60 * time.Second

// Browser is a running Chromium, found on the PATH.
type Browser struct {
	ctx  context.Context
	stop context.CancelFunc
}

// Start starts Chromium. It passes for an ordinary browser, so that its visits count as clicks.
func Start(ctx context.Context) (*Browser, error) {
	ctx, stop := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.DisableGPU,
		chromedp.UserAgent(rig.Browser),
		chromedp.StartTimeout(patience),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("lang", "en-US"),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)...)
	ctx, _ = chromedp.NewContext(ctx)
	if err := chromedp.Do(ctx); err != nil {
		stop()
		return nil, fmt.Errorf("starting Chromium: %w", err)
	}
	return &Browser{ctx, stop}, nil
}

// Close stops Chromium.
func (b *Browser) Close() error {
	defer b.stop()
	return chromedp.Cancel(b.ctx)
}

// Tab is one page. It answers yes when the browser itself asks whether to leave.
type Tab struct {
	Context context.Context // for chromedp's own functions
	Close   context.CancelFunc

	mu       sync.Mutex
	problems []string
}

// NewTab opens a blank tab, 1280 by 900, with cookies, storage and a cache of its own.
func (b *Browser) NewTab() (*Tab, error) { return newTab(b.ctx, chromedp.WithNewBrowserContext()) }

// NewSibling opens a blank tab that shares this one's cookies, and is closed with it.
func (t *Tab) NewSibling() (*Tab, error) { return newTab(t.Context, chromedp.WithNewWindow(true)) }

func newTab(parent context.Context, option chromedp.ContextOption) (*Tab, error) {
	t := &Tab{}
	t.Context, t.Close = chromedp.NewContext(parent, option)
	questions := chromedp.Events(t.Context, page.JavascriptDialogOpening)
	go func() {
		for _, err := range questions {
			if err != nil {
				return
			}
			_, _ = chromedp.Call(t.Context, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true})
		}
	}()
	messages := chromedp.Console(t.Context)
	go func() {
		for message, err := range messages {
			if err == nil && (message.Type == chromedp.ConsoleError || message.Type == chromedp.ConsoleException) {
				t.mu.Lock()
				t.problems = append(t.problems, message.Text+" "+message.URL)
				t.mu.Unlock()
			}
		}
	}()
	_, scripted := chromedp.Call(t.Context, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: probe})
	_, focused := chromedp.Call(t.Context, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	if err := errors.Join(scripted, focused, t.Do(chromedp.EmulateViewport(1280, 900))); err != nil {
		t.Close()
		return nil, fmt.Errorf("opening a tab: %w", err)
	}
	return t, nil
}

// ConsoleErrors returns the errors and uncaught exceptions that the console has shown.
func (t *Tab) ConsoleErrors() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.problems)
}

// Do runs chromedp's actions, within a deadline.
func (t *Tab) Do(actions ...chromedp.Action[chromedp.Void]) error {
	ctx, cancel := context.WithTimeout(t.Context, patience)
	defer cancel()
	return chromedp.Do(ctx, actions...)
}

// Open loads an address afresh, even if only its fragment differs, and waits for its content.
func (t *Tab) Open(address string) error {
	if err := t.Do(chromedp.Navigate("about:blank"), chromedp.Navigate(address)); err != nil {
		return fmt.Errorf("opening %s: %w", address, err)
	}
	return t.Settle()
}

// Settle waits until nothing on the page is loading.
func (t *Tab) Settle() error {
	_, err := Await[float64](t, "settled")
	return err
}

// Eval returns the value of an expression, or of the promise that it gives.
func Eval[T any](t *Tab, expression string) (T, error) {
	ctx, cancel := context.WithTimeout(t.Context, patience)
	defer cancel()
	return chromedp.Run(ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// Await calls one of probe.js's functions until it stops throwing, which also outlasts a navigation.
func Await[T any](t *Tab, function string, args ...any) (T, error) {
	list, err := json.Marshal(append([]any{}, args...))
	if err != nil {
		return *new(T), err
	}
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		value, err := Eval[T](t, fmt.Sprintf("probe.%s(...%s)", function, list))
		if err == nil {
			return value, nil
		}
		if time.Now().After(deadline) || t.Context.Err() != nil {
			return value, fmt.Errorf("%s%s: %w", function, list, err)
		}
	}
}

// Click clicks the control that has this text or label, once it can be reached.
func (t *Tab) Click(name string) error {
	at, err := Await[[2]float64](t, "aim", name)
	if err != nil {
		return err
	}
	return t.Do(chromedp.MouseClickXY(at[0], at[1]))
}

// Fill replaces the text of the input that has this label.
func (t *Tab) Fill(label, text string) error {
	if _, err := Await[bool](t, "select", label); err != nil {
		return err
	}
	_, err := chromedp.Call(t.Context, input.InsertText, input.InsertTextParams{Text: text})
	return err
}

// Join accepts the invitation that is on screen, with a new account, and waits for the workspace.
func (t *Tab) Join(email, password string) error {
	if err := errors.Join(t.Fill("Email", email), t.Fill("Password", password), t.Click("Join workspace")); err != nil {
		return err
	}
	_, err := Await[bool](t, "shows", "h1", "Links", true)
	return err
}

// Load is what it took to show a page in full, with all of its data.
type Load struct {
	Milliseconds float64
	Bytes        int // as sent, headers included
}

// Measure opens an address and reports the cost. It fails if any part of the page does.
func (t *Tab) Measure(address string) (Load, error) {
	if err := t.Open(address); err != nil {
		return Load{}, err
	}
	return Eval[Load](t, "probe.cost()")
}
