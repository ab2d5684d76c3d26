package netsync

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync/internal/wire"
	"github.com/haunt/haunt/netsync/packet"
)

// Request is a call that awaits its reply.
type Request struct {
	id       uint64
	spec     *callSpec
	deadline time.Duration
	done     bool
	reply    any
	err      error
	then     []func(reply any, err error)
}

// Done reports whether the request has its reply, or has failed.
func (r *Request) Done() bool { return r.done }

// Result returns the reply, of the type given to [Reply], or the error, usually a [*CallError].
// Both are nil until the request is done.
func (r *Request) Result() (reply any, err error) { return r.reply, r.err }

// Then has f called with the result, at once if there is one already.
func (r *Request) Then(f func(reply any, err error)) {
	if r.done {
		f(r.reply, r.err)
	} else {
		r.then = append(r.then, f)
	}
}

func (r *Request) complete(reply any, err error) {
	r.done, r.reply, r.err = true, reply, err
	for _, f := range r.then {
		f(reply, err)
	}
	r.then = nil
}

// Request is Call for a caller that awaits the server's reply.
func (c *Client) Request(args any) *Request { return c.RequestOn(ecs.Entity{}, args) }

// RequestOn is CallOn for a caller that awaits the server's reply.
func (c *Client) RequestOn(e ecs.Entity, args any) *Request {
	c.lastRequest++
	r := &Request{id: c.lastRequest, deadline: c.now + c.config.RequestTimeout}
	var err error
	if r.spec, err = c.call(c.numberOf(e), !e.IsZero(), args, r.id); err != nil {
		r.complete(nil, err)
	} else {
		c.requests = append(c.requests, r)
	}
	return r
}

// failRequests fails requests from the oldest, for as long as due says so.
func (c *Client) failRequests(due func(*Request) bool, err error, reason string) {
	for len(c.requests) > 0 && due(c.requests[0]) {
		r := c.requests[0]
		c.requests = c.requests[1:]
		r.complete(nil, &CallError{r.spec.name, err, reason})
	}
}

func (c *Client) receiveAnswer(body []byte) error {
	r := packet.NewReader(body)
	index, id, v := r.Uvarint(), r.Uvarint(), verdict(r.Byte())
	if r.Err() != nil || index >= uint64(len(c.game.toServer)) {
		return fmt.Errorf("%w: answer", wire.ErrMalformed)
	}
	spec := c.game.toServer[index]
	var reply any
	var failure error
	switch {
	case v != replied:
		refusal := &CallError{spec.name, v.err(), clip(string(r.Rest()), maxTextBytes)}
		for i := 0; id == 0 && i < len(c.onRefused); i++ {
			c.onRefused[i](refusal)
		}
		failure = refusal
	case spec.reply != nil:
		value := reflect.New(spec.reply)
		if err := c.decoder.Value(spec.replyPlan, r.Rest(), value.UnsafePointer(), c.entityOf); err != nil {
			return fmt.Errorf("the reply to %s: %w", spec.name, err)
		}
		reply = value.Elem().Interface()
	}
	if i, ok := slices.BinarySearchFunc(c.requests, id, func(r *Request, id uint64) int { return cmp.Compare(r.id, id) }); ok {
		request := c.requests[i]
		c.requests = slices.Delete(c.requests, i, i+1)
		request.complete(reply, failure)
	}
	return nil
}
