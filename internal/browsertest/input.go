package browsertest

import (
	"context"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// KeyDown holds a key down. code is a KeyboardEvent.code, such as "KeyW", "ArrowUp" or "Enter".
func (p *Page) KeyDown(code string) {
	p.t.Helper()
	p.key(code, true)
}

// KeyUp releases a key.
func (p *Page) KeyUp(code string) {
	p.t.Helper()
	p.key(code, false)
}

// Press presses a key and releases it.
func (p *Page) Press(code string) {
	p.t.Helper()
	p.KeyDown(code)
	p.KeyUp(code)
}

func (p *Page) key(code string, down bool) {
	p.t.Helper()
	for _, key := range kb.Keys {
		if key.Code != code || key.Shift {
			continue
		}
		event := input.DispatchKeyEventParams{Type: kb.KeyUp, Code: code, Key: key.Key, WindowsVirtualKeyCode: key.Windows}
		if down {
			event.Type, event.Text = kb.KeyDown, key.Text
		}
		p.Do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
			_, err := chromedp.Call(ctx, input.DispatchKeyEvent, event)
			return err
		}))
		return
	}
	p.t.Fatalf("no key has the code %q", code)
}

// Type types text into the focused element.
func (p *Page) Type(text string) {
	p.t.Helper()
	p.Do(chromedp.KeyEvent(text))
}

// Click waits until the element that a CSS selector names is visible, and clicks it.
func (p *Page) Click(selector string) {
	p.t.Helper()
	p.Do(chromedp.Click(chromedp.CSS(selector)))
}

// ClickAt clicks at a point of the viewport, in CSS pixels.
func (p *Page) ClickAt(x, y float64) {
	p.t.Helper()
	p.Do(chromedp.MouseClickXY(x, y))
}
