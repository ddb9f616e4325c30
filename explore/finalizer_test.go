package explore_test

import (
	"io"
	"runtime"
	"testing"
	"time"

	"github.com/unravel-go/unravel/explore"
)

type finalized struct{ done chan struct{} }

func (f *finalized) Close() error {
	close(f.done)
	return nil
}

func TestFinalizersOfEachShape(t *testing.T) {
	finalizer := func(f any) func(*finalized) {
		return func(object *finalized) { runtime.SetFinalizer(object, f) }
	}
	for name, set := range map[string]func(*finalized){
		"pointer":   finalizer(func(f *finalized) { f.Close() }),
		"method":    finalizer((*finalized).Close),
		"any":       finalizer(func(f any) { f.(*finalized).Close() }),
		"interface": finalizer(func(c io.Closer) { c.Close() }),
		"results":   finalizer(func(f *finalized) (big [20]int, err error) { return big, f.Close() }),
		"sleeping":  finalizer(func(f *finalized) { time.Sleep(time.Hour); f.Close() }),
		"clean-up":  func(f *finalized) { runtime.AddCleanup(f, func(c chan struct{}) { close(c) }, f.done) },
	} {
		t.Run(name, func(t *testing.T) {
			passes(t, explore.Func(func(*explore.T) {
				done := make(chan struct{})
				set(&finalized{done})
				runtime.GC()
				<-done
			}), explore.Scenarios(1))
		})
	}
}

func TestFinalizersThatMustNotRun(t *testing.T) {
	passes(t, explore.Func(func(t *explore.T) {
		alive, cleared, stopped := new(finalized), new(finalized), new(finalized)
		runtime.SetFinalizer(alive, func(*finalized) { t.Error("its object is alive") })
		runtime.SetFinalizer(cleared, func(*finalized) { t.Error("it was cleared") })
		runtime.SetFinalizer(cleared, nil)
		runtime.AddCleanup(stopped, func(int) { t.Error("it was stopped") }, 0).Stop()
		runtime.GC()
		time.Sleep(time.Second)
		runtime.KeepAlive(alive)
	}), explore.Scenarios(1))
}

func TestFinalizersAreScheduled(t *testing.T) {
	fails(t, explore.Func(func(*explore.T) {
		closed := new(int)
		runtime.SetFinalizer(new(finalized), func(*finalized) { *closed++ })
		runtime.GC()
		*closed++
	}), explore.DataRace, says("finalizer_test.go:"))
}
