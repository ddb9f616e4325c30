//go:build measure

package rate_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"github.com/unravel-go/unravel/bench/measure"
	"github.com/unravel-go/unravel/explore"
)

const perSecond, burst = 1000, 2

type limiter struct {
	limiter *rate.Limiter
	start   time.Time
	granted atomic.Int64
}

func newLimiter() *limiter {
	return &limiter{limiter: rate.NewLimiter(perSecond, burst), start: time.Now()}
}

func (l *limiter) Allow() {
	if l.limiter.Allow() {
		l.granted.Add(1)
	}
}

func (l *limiter) withinRate() error {
	if granted, elapsed := l.granted.Load(), time.Since(l.start); float64(granted) > burst+perSecond*elapsed.Seconds()+0.001 {
		return fmt.Errorf("%d granted in %v", granted, elapsed)
	}
	return nil
}

func TestStaleNow(t *testing.T) {
	measure.Search(t, explore.Methods(newLimiter).Invariant((*limiter).withinRate))
}
