package explore_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/examples/bank"
	"github.com/unravel-go/unravel/explore"
)

func ExampleMethodSet_Args() {
	keys := rapid.SampledFrom([]string{"left", "right"})
	explore.Check(t, explore.Methods(func() *sync.Map { return new(sync.Map) }, "Load", "Store").
		Args("Load", keys).
		Args("Store", keys, nil)) // values keep their default
}

func ExampleMethodSet_Against() {
	// This account is right as long as it is run sequentially, which is all that a model is.
	explore.Check(t, explore.Methods(bank.NewRepairedAccount).Against(bank.NewAccount))
}

func ExampleMethodSet_Except() {
	explore.Check(t, explore.Methods(func() *sync.Map { return new(sync.Map) }).Except("Clear", "Range"))
}

func ExampleMethodSet_Include() {
	// Range promises no snapshot, and holding it to one shows that.
	subject := explore.Methods(func() *sync.Map { return new(sync.Map) }, "Store", "Delete").Include("Range")
	if report := explore.Find(t, subject, explore.Seed(1), explore.Budget(time.Minute)); report.Failure == nil {
		t.Error("want a Range that no order explains, got", report)
	}
}

// A Dice counts its throws.
type Dice struct{ throws atomic.Int64 }

func (d *Dice) Throws() int64 { return d.throws.Load() }

func (d *Dice) Throw() int {
	d.throws.Add(1)
	return 1 + rand.IntN(6)
}

func ExampleMethodSet_Loose() {
	explore.Check(t, explore.Methods(func() *Dice { return new(Dice) }).Loose("Throw"))
}

func ExampleMethodSet_Invariant() {
	explore.Check(t, explore.Methods(bank.NewRepairedAccount).Invariant(func(a *bank.RepairedAccount) error {
		if a.Balance() < 0 {
			return fmt.Errorf("overdrawn by %d", -a.Balance())
		}
		return nil
	}))
}

func ExampleMethodSet_Cleanup() {
	type sink struct {
		net.Conn
		peer net.Conn
	}
	newSink := func() sink {
		conn, peer := net.Pipe()
		go func() { _, _ = io.Copy(io.Discard, peer) }()
		return sink{conn, peer}
	}
	// The goroutine that copies must have exited after this.
	explore.Check(t, explore.Methods(newSink, "Write").Cleanup(func(e sink) error { return e.peer.Close() }))
}

func ExampleMethodSet_Contract() {
	// By itself Balance is taken to be gradual, since it adds up over deposits. This holds it to be atomic.
	explore.Check(t, explore.Methods(bank.NewRepairedAccount).Contract("Balance"))
}
