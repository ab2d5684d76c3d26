package cluster_test

import (
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/cluster"
	"github.com/haunt/haunt/netsync/host"
)

func Define(*netsync.Game) {}

func Example() {
	host.Main(Define, host.Cluster(&cluster.Flags{}))
}
