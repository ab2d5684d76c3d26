package packet_test

import (
	"fmt"

	"github.com/haunt/haunt/netsync/packet"
)

func Example() {
	var w packet.Writer
	w.PutShortString("wave")
	w.PutUint16(3)

	r := packet.NewReader(w.Bytes())
	emote, repeats, volume := r.ShortString(), r.Uint16(), float32(1)
	if r.More() { // Older senders leave the volume out.
		volume = r.Float32()
	}
	fmt.Println(emote, repeats, volume, r.Err())
	// Output: wave 3 1 <nil>
}
