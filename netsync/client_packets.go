package netsync

import (
	"github.com/haunt/haunt/netsync/internal/wire"
	"github.com/haunt/haunt/netsync/packet"
)

// OnPacket sets the handler for an opcode from [packet.FirstUser] up. It panics on a lower one.
func (c *Client) OnPacket(opcode packet.Opcode, handler PacketHandler) {
	if err := checkOpcode(opcode); err != nil {
		panic(err)
	}
	if c.packetHandlers == nil {
		c.packetHandlers = map[packet.Opcode]PacketHandler{}
	}
	c.packetHandlers[opcode] = handler
}

// SendPacket copies a packet into the send buffer.
func (c *Client) SendPacket(mode Mode, opcode packet.Opcode, body []byte) error {
	if err := checkPacket(mode, opcode); err != nil {
		return err
	}
	return c.queue("packet", mode, len(body), wire.AppendMessage(nil, opcode, body))
}

func (c *Client) receivePacket(op packet.Opcode, body []byte, reliable bool) {
	handler := c.packetHandlers[op]
	if handler == nil {
		c.stats.Dropped++
	} else if reliable || !c.packet.abandoned {
		c.packet.Reset(body)
		if handler(&c.packet); c.packet.Err() != nil {
			c.stats.Dropped++
		}
	}
}
