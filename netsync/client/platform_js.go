package client

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"syscall/js"
	"time"

	"github.com/haunt/haunt/internal/pipe"
	"github.com/haunt/haunt/netsync/ws"
)

const (
	guestEntry   = "haunt.guest"
	seatEntry    = "haunt.seat"
	seatLifetime = 30 * time.Second
)

// HTTPClient is net/http's Client in a native program. Linking that would double a WebAssembly one.
type HTTPClient struct{}

func fetch(ctx context.Context, _ *HTTPClient, r request) (status int, body []byte, err error) {
	abort := js.Global().Get("AbortController").New()
	defer abort.Call("abort")
	options := map[string]any{"method": r.method, "signal": abort.Get("signal")}
	if r.body != nil {
		options["body"] = string(r.body)
	}
	if r.bearer != "" {
		options["headers"] = map[string]any{"Authorization": "Bearer " + r.bearer}
	}
	response, err := pipe.Await(ctx, js.Global().Call("fetch", r.url, options))
	if err != nil {
		return 0, nil, fmt.Errorf("%s: %w", r.url, err)
	}
	text, err := pipe.Await(ctx, response.Call("text"))
	if err != nil {
		return 0, nil, fmt.Errorf("%s: %w", r.url, err)
	}
	if body = []byte(text.String()); len(body) > maxResponse {
		return 0, nil, errors.New("the answer is too long")
	}
	return response.Get("status").Int(), body, nil
}

func socketConfig(_ *HTTPClient, protocols ...string) ws.DialConfig {
	return ws.DialConfig{Protocols: protocols}
}

func pageOrigin() string {
	if location := js.Global().Get("location"); location.Truthy() {
		return location.Get("origin").String()
	}
	return ""
}

// storage calls a method of localStorage or sessionStorage, which may be missing or forbidden.
// Reflect.get turns a getter's exception into a panic that Try can catch.
func storage(name, method string, args ...any) (result string) {
	_ = pipe.Try(func() {
		store := js.Global().Get("Reflect").Call("get", js.Global(), name)
		if value := store.Call(method, args...); value.Type() == js.TypeString {
			result = value.String()
		}
	})
	return result
}

type keptSeat struct {
	Seat int   `json:"seat"`
	At   int64 `json:"at"`
}

// storedGuest returns the browser's guest key, and the seat that this tab had before a reload.
func storedGuest() (key string, seat int) {
	if key = storage("localStorage", "getItem", guestEntry); key == "" {
		key = rand.Text()
		storage("localStorage", "setItem", guestEntry, key)
	}
	var kept keptSeat
	entry := storage("sessionStorage", "getItem", seatEntry)
	storage("sessionStorage", "removeItem", seatEntry)
	if json.Unmarshal([]byte(entry), &kept) == nil && time.Since(time.UnixMilli(kept.At)) < seatLifetime {
		seat = kept.Seat
	}
	return key, seat
}

// keepSeat stores the seat as the page goes. Any earlier, and a duplicated tab would inherit it.
func keepSeat(seat func() int) (stop func()) {
	if !js.Global().Get("addEventListener").Truthy() {
		return func() {}
	}
	return pipe.Listen(js.Global(), "pagehide", func(js.Value) {
		entry, _ := json.Marshal(keptSeat{seat(), time.Now().UnixMilli()})
		storage("sessionStorage", "setItem", seatEntry, string(entry))
	})
}
