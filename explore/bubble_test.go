package explore_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/unravel-go/unravel/examples/bank"
	"github.com/unravel-go/unravel/explore"
)

func TestBubbleWithinAFunction(t *testing.T) {
	passesAndFindsAfter(t, func(e *explore.T) {
		synctest.Test(t, func(*testing.T) {
			start := time.Now()
			if !start.Equal(time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)) {
				e.Error("the bubble began at", start)
			}
			woken := false
			go func() {
				time.Sleep(time.Millisecond)
				woken = true
			}()
			time.Sleep(time.Millisecond)
			synctest.Wait()
			if passed := time.Since(start); !woken || passed != time.Millisecond {
				e.Errorf("after %v, woken is %t", passed, woken)
			}
		})
	})
}

func TestBugsWithinABubble(t *testing.T) {
	fails(t, explore.Func(func(e *explore.T) {
		synctest.Test(t, func(*testing.T) { loseAnUpdate(e) })
	}), explore.Assertion, says("lost an update"))
	fails(t, explore.Func(func(*explore.T) {
		synctest.Test(t, func(*testing.T) { go func() { select {} }() })
	}), explore.Panic, says("blocked goroutines remain"))
}

func TestCheckWithinABubble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		passesAndFindsAfter(t, func(*explore.T) { time.Sleep(time.Hour) })
		fails(t, explore.Methods(bank.NewAccount), explore.NotLinearizable, nil)
	})
}
