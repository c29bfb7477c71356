package webtest

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/testkit"
)

const (
	// patience is how long a step may take before the test fails.
	patience = 45 * time.Second
	// ScreenshotsVariable names the environment variable that holds the directory for Look's pictures.
	ScreenshotsVariable = "CADENCE_SCREENSHOTS"
)

// Tab is a browser's tab with cookies of its own. Each step waits for what it needs. A script's
// error, or a breach of the content security policy, fails the test.
type Tab struct {
	t    testing.TB
	ctx  context.Context
	site *Site
}

// NewTab opens a tab in which nobody is signed in.
func (s *Site) NewTab() *Tab {
	s.T.Helper()
	ctx, closeTab := chromedp.NewContext(runningChromium(s.T), chromedp.WithNewBrowserContext())
	messages, read := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(read)
		for message, err := range messages {
			// Chromium also calls each refusal an error.
			if err == nil && (message.Type == chromedp.ConsoleError || message.IsException()) && !strings.HasPrefix(message.Text, "Failed to load resource") {
				s.T.Errorf("the browser's console says: %s (%s:%d)", message.Text, message.URL, message.Line)
			}
		}
	}()
	s.T.Cleanup(func() {
		closeTab()
		<-read
	})
	tab := &Tab{t: s.T, ctx: ctx, site: s}
	tab.emulate(1440, 900, "light")
	return tab
}

// SignIn opens a tab as the person, by a sign-in link, and goes to a path.
func (s *Site) SignIn(person testkit.Actor, path string) *Tab {
	s.T.Helper()
	tab := s.NewTab()
	tab.Run(chromedp.Navigate(person.Do(op.SignInLinksCreate, op.SignInLinkCreate{}).URL))
	tab.Click("button")
	tab.See("#sidebar", "")
	tab.Go(path)
	return tab
}

// Run takes any of chromedp's steps.
func (b *Tab) Run(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	b.run(chromedp.Steps(steps...))
}

func (b *Tab) run[T any](action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	require.NoError(b.t, err)
	return result
}

// Eval gives the value of a JavaScript expression.
func (b *Tab) Eval[T any](expression string) T {
	b.t.Helper()
	return b.run(chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// Until waits for a JavaScript expression to be true. Each %s in it is one of the texts, quoted.
func (b *Tab) Until(expression string, texts ...string) {
	b.t.Helper()
	quoted := make([]any, len(texts))
	for i, text := range texts {
		encoded, _ := json.Marshal(text) // Text always encodes.
		quoted[i] = encoded
	}
	expression = fmt.Sprintf(expression, quoted...)
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(25 * time.Millisecond) {
		// An error is most often a page that is being replaced.
		if met, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+expression+")")); met {
			return
		}
	}
	require.Failf(b.t, "never true: "+expression, "the page says:\n%s", b.Eval[string]("document.body.innerText"))
}

// Go loads a path afresh.
func (b *Tab) Go(path string) {
	b.t.Helper()
	b.Run(chromedp.Navigate(b.site.Origin + path))
}

const shown = `[...document.querySelectorAll(%s)].find((e) => e.checkVisibility() && e.textContent.includes(%s))`

// See waits until an element that matches the CSS selector is on show and has the text in it.
func (b *Tab) See(selector, text string) {
	b.t.Helper()
	b.Until(shown, selector, text)
}

// Gone waits until no element that matches is on show.
func (b *Tab) Gone(selector string) {
	b.t.Helper()
	b.Until("!"+shown, selector, "")
}

// Click clicks, with the mouse, the first element on show that matches.
func (b *Tab) Click(selector string) {
	b.t.Helper()
	b.click(selector, "")
}

// Press clicks the button or link, within what the selector matches, that has the label.
func (b *Tab) Press(within, label string) {
	b.t.Helper()
	b.click(within+" :is(button, a)", label)
}

func (b *Tab) click(selector, text string) {
	b.t.Helper()
	b.Until(`document.readyState === "complete" && (window.aim = `+shown+`)`, selector, text)
	at := b.Eval[[2]float64](`{ aim.scrollIntoView({block: "nearest", inline: "nearest"});
		const box = aim.getBoundingClientRect(); [box.x + box.width / 2, box.y + box.height / 2] }`)
	b.Run(chromedp.MouseClickXY(at[0], at[1]))
}

// Type types over what the field holds.
func (b *Tab) Type(selector, text string) {
	b.t.Helper()
	b.Click(selector)
	b.Eval[bool]("aim.select(), true")
	b.Keys(text)
}

// Keys sends keys to whatever has the focus. Package kb names those that are not characters.
func (b *Tab) Keys(keys string, held ...chromedp.Modifier) {
	b.t.Helper()
	for _, key := range keys {
		events := kb.Encode(key)
		// As on a real keyboard, the text comes with the press, so that a shortcut can stop it.
		if len(events) == 3 {
			events[0].Text = events[1].Text
			events = slices.Delete(events, 1, 2)
		}
		for _, event := range events {
			chromedp.KeyModifiers(held...)(event)
			_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, *event)
			require.NoError(b.t, err)
		}
	}
}

// Choose picks a select's option by its label.
func (b *Tab) Choose(selector, label string) {
	b.t.Helper()
	b.Until(`window.aim = [...`+shown+`.options].find((option) => option.label === %s)`, selector, "", label)
	b.Eval[bool](`aim.selected = true, ["input", "change"].every((type) => aim.closest("select").dispatchEvent(new Event(type, {bubbles: true})))`)
}

// Drag drags one element onto another with the mouse.
func (b *Tab) Drag(from, to string) {
	b.t.Helper()
	b.See(from, "")
	b.Run(chromedp.DragAndDrop(chromedp.CSS(from), chromedp.CSS(to)))
}

// Look checks that nothing spills sideways at a phone's or a desktop's width. If ScreenshotsVariable
// is set, it saves a picture of each, light and dark.
func (b *Tab) Look(name string) {
	b.t.Helper()
	for _, screen := range []struct {
		name          string
		width, height int64
	}{{"phone", 390, 844}, {"desktop", 1440, 900}} {
		for _, theme := range []string{"dark", "light"} {
			b.emulate(screen.width, screen.height, theme)
			assert.Empty(b.t, b.Eval[[]string](`[...document.querySelectorAll("html, main, .content, .drawer-body, dialog[open]")]
				.filter((e) => e.scrollWidth > e.clientWidth + 1).map((e) => e.tagName + "." + e.className)`), "what spills on %s, on a %s", name, screen.name)
			if directory := os.Getenv(ScreenshotsVariable); directory != "" {
				path := filepath.Join(directory, fmt.Sprintf("%s-%s-%s.png", name, screen.name, theme))
				require.NoError(b.t, os.WriteFile(path, b.run(chromedp.CaptureScreenshot()), 0o600))
			}
		}
	}
}

// Phone narrows the tab to a phone's screen, until the next Look.
func (b *Tab) Phone() {
	b.t.Helper()
	b.emulate(390, 844, "light")
}

func (b *Tab) emulate(width, height int64, theme string) {
	b.t.Helper()
	b.Run(chromedp.EmulateViewport(width, height))
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{
		{Name: "prefers-color-scheme", Value: theme}, {Name: "prefers-reduced-motion", Value: "reduce"},
	}})
	require.NoError(b.t, err)
}
