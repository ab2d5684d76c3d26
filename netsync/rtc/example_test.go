//go:build !js

package rtc_test

import (
	"context"
	"fmt"
	"log"

	"github.com/haunt/haunt/netsync/rtc"
)

// Packages host and client do this over HTTP. Here the offer and the answer travel by function call.
func Example() {
	ctx := context.Background()
	listener, err := rtc.Listen(rtc.ListenConfig{})
	if err != nil {
		log.Fatal(err)
	}
	defer listener.Close()

	var pending *rtc.Pending
	client, err := rtc.Dial(ctx, rtc.DialConfig{}, func(ctx context.Context, offer string) (answer string, err error) {
		answer, pending, err = listener.Answer(ctx, offer)
		return answer, err
	})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	server, err := pending.Wait(ctx)
	if err != nil {
		log.Fatal(err)
	}

	if err := client.Send([]byte("hello")); err != nil {
		log.Fatal(err)
	}
	buf := make([]byte, rtc.MaxDatagram)
	n, err := server.Receive(buf) // The datagram may be lost.
	fmt.Println(string(buf[:n]), err)
}
