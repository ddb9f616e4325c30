package raftkv_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/examples/cluster/internal/clustertest"
	"github.com/unravel-go/unravel/examples/cluster/raftkv"
	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/model"
)

var names = []string{"a", "b", "c"}

// start starts three servers, and returns a client that asks their leader first.
func start(config raftkv.Config) raftkv.Client {
	for _, name := range names {
		config := config
		config.Name, config.Peers, config.Disk = name, names, raftkv.NewDisk()
		explore.Node(name, func() { clustertest.Must(raftkv.Run(config)) })
	}
	time.Sleep(2 * time.Second) // the first election
	client := raftkv.Client(slices.Clone(names))
	client.Get(0)
	return client.LeaderFirst()
}

type (
	input  = model.Input[int64]
	output = model.Output[int64]
)

func subject(config raftkv.Config) explore.Subject {
	return explore.Calls[raftkv.Client, int64, input, output]{
		New: func() (raftkv.Client, error) { return start(config), nil },
		Inputs: rapid.Custom(func(t *rapid.T) input {
			if rapid.Bool().Draw(t, "writes") {
				return input{Op: model.Write, Value: rapid.Int64Range(1, 9).Draw(t, "value")}
			}
			return input{Op: model.Read}
		}),
		Do: func(_ context.Context, client raftkv.Client, in input) (output, error) {
			if in.Op == model.Read {
				return output{Value: client.Get(0)}, nil
			}
			return output{}, client.Put(0, in.Value)
		},
		Model: model.Register[int64](0),
	}
}

func TestReadFromADeposedLeader(t *testing.T) {
	clustertest.Finds(t, subject(raftkv.Config{LocalReads: true}), explore.Pauses, 3)
}

func TestReplyBeforeTheLogIsStored(t *testing.T) {
	clustertest.Finds(t, subject(raftkv.Config{WriteBehind: true}), explore.Crashes, 9)
}

func TestRepaired(t *testing.T) { clustertest.Passes(t, subject(raftkv.Config{})) }
