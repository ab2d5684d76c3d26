package netsync

import (
	"github.com/vmihailenco/msgpack/v5"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/netsync/internal/wire"
	"github.com/haunt/haunt/netsync/packet"
)

// hello is a client's first message.
type hello struct {
	Version int               `msgpack:"version"`
	Name    string            `msgpack:"name"`
	Params  map[string]string `msgpack:"params"`
}

// welcome is the server's answer. The peer joins when it acknowledges that without a goodbye.
type welcome struct {
	Version  int               `msgpack:"version"`
	Peer     components.PeerID `msgpack:"peer"`
	Tick     uint64            `msgpack:"tick"`
	TickRate int               `msgpack:"tickRate"`
	// Origin is the NetID from which those in snapshots are counted.
	Origin    components.NetID   `msgpack:"origin"`
	CallBytes int                `msgpack:"callBytes"`
	Schema    msgpack.RawMessage `msgpack:"schema"`
}

func handshakeMessage(op packet.Opcode, body any) []byte {
	data, _ := msgpack.Marshal(body) // neither type holds anything that can fail
	return wire.AppendMessage(nil, op, data)
}
