package etcdraft_test

import (
	"context"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/examples/cluster/etcdraft"
	"github.com/unravel-go/unravel/examples/cluster/internal/clustertest"
	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/model"
)

type (
	input  = model.Input[int64]
	output = model.Output[int64]
)

// subject's system is the source of the identifiers of requests.
func subject(config etcdraft.Config) explore.Subject {
	return explore.Calls[*atomic.Int64, int64, input, output]{
		New: func() (*atomic.Int64, error) {
			for id := range uint64(etcdraft.Servers) {
				disk, err := etcdraft.NewDisk()
				if err != nil {
					return nil, err
				}
				config := config
				config.ID, config.Disk = id+1, disk
				explore.Node(etcdraft.Name(config.ID), func() { clustertest.Must(etcdraft.Run(config)) })
			}
			etcdraft.Add(0, 0) // waits for a leader
			return new(atomic.Int64), nil
		},
		Inputs: rapid.SampledFrom([]input{{Op: model.Read}, {Op: model.Add, Value: 1}}),
		Do: func(_ context.Context, ids *atomic.Int64, in input) (output, error) {
			return output{Value: etcdraft.Add(ids.Add(1), in.Value)}, nil
		},
		Model: model.Counter(0),
	}
}

func TestRetryAppliedTwice(t *testing.T) {
	clustertest.Finds(t, subject(etcdraft.Config{NoSessions: true}), explore.Resets, 1)
}

func TestReadFromALeaderThatIsCutOff(t *testing.T) {
	clustertest.Finds(t, subject(etcdraft.Config{LocalReads: true}), explore.Partitions, 5)
}

func TestRepaired(t *testing.T) { clustertest.Passes(t, subject(etcdraft.Config{})) }
