package lease_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/examples/cluster/internal/clustertest"
	"github.com/unravel-go/unravel/examples/cluster/internal/web"
	"github.com/unravel-go/unravel/examples/cluster/lease"
	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/model"
)

type (
	input  = model.Input[int64]
	output = model.Output[int64]
)

// A counter has one value, so the Key of an input is free to name the worker that is asked.
func do(_ context.Context, _ struct{}, in input) (output, error) {
	for {
		count, err := web.Call(time.Minute, "%s/add?n=%d", in.Key, in.Value)
		if !errors.Is(err, web.ErrRefused) {
			return output{Value: count}, err
		}
		time.Sleep(time.Second)
	}
}

func subject(unfenced bool) explore.Subject {
	return explore.Calls[struct{}, int64, input, output]{
		New: func() (struct{}, error) {
			issued, store := new(atomic.Int64), &lease.Store{Unfenced: unfenced}
			explore.Node("locks", func() { clustertest.Must(lease.RunLocks(issued)) })
			explore.Node("store", func() { clustertest.Must(store.Run()) })
			explore.Node("w1", func() { clustertest.Must(lease.RunWorker()) })
			explore.Node("w2", func() { clustertest.Must(lease.RunWorker()) })
			return struct{}{}, nil
		},
		Inputs: rapid.SampledFrom([]input{
			{Op: model.Read, Key: "w1"}, {Op: model.Add, Key: "w1", Value: 1}, {Op: model.Add, Key: "w2", Value: 2},
		}),
		Do:    do,
		Model: model.Counter(0),
	}
}

func TestPauseOutlastsTheLease(t *testing.T) {
	clustertest.Finds(t, subject(true), explore.Pauses, 6)
}

func TestWriteArrivesAfterTheLease(t *testing.T) {
	clustertest.Finds(t, subject(true), explore.Delays, 6)
}

func TestRepaired(t *testing.T) { clustertest.Passes(t, subject(false)) }
