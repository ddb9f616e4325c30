package etcd_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/examples/services/etcd"
	"github.com/unravel-go/unravel/examples/services/internal/server"
	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/model"
)

func TestDefaultReadsSurviveCrashes(t *testing.T) {
	cluster := server.Etcd(t, 3)
	subject, unanswered := register(t, cluster, false)

	// Each member in turn, and so the leader too, is down for half a second.
	victim := 0
	crash := func(ctx context.Context) error {
		victim = (victim + 1) % 3
		cluster.Kill(victim)
		time.Sleep(500 * time.Millisecond)
		return cluster.Restart(ctx, victim)
	}
	explore.Check(t, subject, explore.Stress(), explore.Faults(crash), explore.Budget(10*time.Second))
	if unanswered.Load() == 0 {
		t.Error("no call noticed a crash")
	}
}

func TestSerializableReadsAreStale(t *testing.T) {
	subject, _ := register(t, server.Etcd(t, 3), true)
	report := explore.Find(t, subject, explore.Stress(), explore.Budget(time.Minute))
	if report.Failure == nil || report.Failure.Kind != explore.NotLinearizable {
		t.Fatalf("want a stale read, got: %v", report)
	}
	t.Log(report)
}

type (
	input  = model.Input[int]
	output = model.Output[int]
)

// register returns the subject, and a count of its calls that got no answer.
// Each execution has a key of its own.
func register(t *testing.T, cluster *server.EtcdCluster, serializable bool) (explore.Subject, *atomic.Int64) {
	client := connect(t, cluster)
	var keys, unanswered atomic.Int64
	return explore.Calls[string, int, input, output]{
		Model: model.CASRegister(0),
		New:   func() (string, error) { return fmt.Sprint("key-", keys.Add(1)), nil },
		Inputs: rapid.Custom(func(t *rapid.T) input {
			return input{
				Op:    rapid.SampledFrom([]model.Op{model.Read, model.Write, model.CAS}).Draw(t, "op"),
				Old:   rapid.IntRange(0, 3).Draw(t, "old"),
				Value: rapid.IntRange(1, 3).Draw(t, "value"),
			}
		}),
		Do: func(ctx context.Context, key string, in input) (out output, err error) {
			ctx, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
			defer cancel()
			r := etcd.Register{KV: client, Key: key, Serializable: serializable}
			switch in.Op {
			case model.Read:
				out.Value, err = r.Read(ctx)
			case model.Write:
				err = r.Write(ctx, in.Value)
			default:
				out.OK, err = r.CompareAndSwap(ctx, in.Old, in.Value)
			}
			if err != nil {
				// The cluster may yet commit the call.
				unanswered.Add(1)
				return out, fmt.Errorf("%w: %w", explore.ErrUnknown, err)
			}
			return out, nil
		},
	}, &unanswered
}

// connect returns a client that calls the live members in turn, and is prompt
// to find one that has come back.
func connect(t *testing.T, cluster *server.EtcdCluster) *clientv3.Client {
	promptly := grpc.WithConnectParams(grpc.ConnectParams{
		Backoff:           backoff.Config{BaseDelay: 50 * time.Millisecond, Multiplier: 1, MaxDelay: 50 * time.Millisecond},
		MinConnectTimeout: time.Second,
	})
	client, err := clientv3.New(clientv3.Config{Endpoints: cluster.Endpoints, Logger: zap.NewNop(), DialOptions: []grpc.DialOption{promptly}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { client.Close() })
	return client
}
