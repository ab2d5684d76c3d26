package netsync

import (
	"errors"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync/internal/codec"
	"github.com/haunt/haunt/netsync/internal/input"
)

// inputSpec is a registered input type.
type inputSpec struct {
	named
	plan *codec.Plan
	from int // the place of its words among those of all inputs
	// set gives a peer's input to the systems. Without words it forgets the peer.
	set func(w *ecs.World, peer components.PeerID, words []uint32)
}

// inputs is the resource that holds this tick's inputs of one type.
type inputs[T any] struct{ byPeer map[components.PeerID]*T }

// Input declares a type of player input: what a player holds down, sampled once a tick. Its
// fields are bools and numbers. Give floats a min and a max, since a client may send any value.
//
// The server applies one input in each tick, the one stamped with it. When that is missing it
// repeats the last for a fifth of a second, then gives the zero value. A bool that was true in
// an input that came late is true in the next tick, so no press is missed.
func Input[T any](g *Game, options ...Option) {
	typ := reflect.TypeFor[T]()
	spec := &inputSpec{named: named{typ, collect(typ, options)}}
	spec.set = func(w *ecs.World, peer components.PeerID, words []uint32) {
		all := ecs.Resource[inputs[T]](w)
		if words == nil {
			delete(all.byPeer, peer)
			return
		}
		if all.byPeer == nil {
			all.byPeer = map[components.PeerID]*T{}
		}
		if all.byPeer[peer] == nil {
			all.byPeer[peer] = new(T)
		}
		spec.plan.Restore(words[spec.from:], unsafe.Pointer(all.byPeer[peer]))
	}
	var err error
	if spec.plan, err = codec.Compile(typ, false); err == nil && spec.plan.HasTail() {
		err = errors.New("an input has only bools and numbers: send strings, slices, maps and entities in a call")
	}
	if spec.options != collect(typ, []Option{Named(spec.name)}) {
		err = errors.New("an input takes only the option Named")
	}
	register(g, "input", &g.inputs, spec, err)
}

func (g *Game) compileInputs() {
	sortByName(g.inputs)
	for _, spec := range g.inputs {
		spec.from, g.inputOf[spec.typ] = len(g.inputWidths), spec
		g.inputWidths = append(g.inputWidths, spec.plan.Widths...)
		g.schema.Inputs = append(g.schema.Inputs, spec.declare(spec.plan))
	}
	if len(g.inputWidths) > input.MaxWords {
		g.fail("the inputs have %d values between them, and %d is the most", len(g.inputWidths), input.MaxWords)
	}
	g.inputWidths = append(g.inputWidths, input.LagBits)
}

// checkInput reports a float that no honest client sends.
func (s *Server) checkInput(e *entry) {
	for _, spec := range s.game.inputs {
		if !spec.plan.Finite(e.words[spec.from:]) {
			s.reportOnce(ecs.Entity{}, "a peer's input "+spec.name+" was not finite, and such values read as zero", e.peer)
		}
	}
}

// setInput gives a world one peer's input words, or with nil forgets the peer.
func (g *Game) setInput(w *ecs.World, peer components.PeerID, words []uint32) {
	for _, spec := range g.inputs {
		spec.set(w, peer, words)
	}
}

// InputReader is a system's handle for the input T.
type InputReader[T any] struct{ all *inputs[T] }

// ReadInput declares that the system reads the input T, which [Input] must declare.
func ReadInput[T any](s *ecs.Setup) InputReader[T] {
	if typ := reflect.TypeFor[T](); gameOf(s).inputOf[typ] == nil {
		panic(fmt.Errorf("netsync: %v is not an input: declare it with netsync.Input", typ))
	}
	return InputReader[T]{ecs.ReadResource[inputs[T]](s)}
}

// Of returns a peer's input for this tick. That of the server, or of an unknown peer, is the zero value.
func (r InputReader[T]) Of(peer components.PeerID) (value T) {
	if held := r.all.byPeer[peer]; held != nil {
		return *held
	}
	return value
}
