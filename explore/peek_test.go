package explore_test

import (
	"reflect"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/unravel-go/unravel/explore"
)

// afterSend has one goroutine write and then send, and another write once wait has returned.
func afterSend(wait func(c chan int)) explore.Subject {
	return explore.Func(func(*explore.T) {
		v, c := new(int), make(chan int, 1)
		go func() {
			*v = 1
			c <- 1
		}()
		wait(c)
		*v = 2
	})
}

func pollLength(c chan int) {
	for len(c) == 0 {
		runtime.Gosched()
	}
}

func TestLookingAtAChannelOrdersNothing(t *testing.T) {
	fails(t, afterSend(pollLength), explore.DataRace, says("peek_test.go:18", "peek_test.go:22"))
	for name, second := range map[string]func(c chan int) bool{
		"a refused send": func(c chan int) bool { return !channelQueue(c).TryPut(1) },
		"a second close": func(c chan int) (panicked bool) {
			defer func() { panicked = recover() != nil }()
			close(c)
			return false
		},
	} {
		t.Run(name, func(t *testing.T) {
			fails(t, explore.Func(func(*explore.T) {
				v, c := new([2]int), make(chan int, 1)
				claim := func(mine int) func() {
					return func() {
						v[mine] = 1
						if second(c) {
							v[1-mine] = 2
						}
					}
				}
				both(claim(0), claim(1))
			}), explore.DataRace, nil)
		})
	}
}

func TestLookingAtAChannelUndoesNoOrder(t *testing.T) {
	for name, wait := range map[string]func(c chan int){
		"a receive after":  func(c chan int) { pollLength(c); <-c },
		"a receive before": func(c chan int) { <-c; runtime.KeepAlive(len(c)) },
		"synctest.Wait":    func(c chan int) { runtime.Gosched(); synctest.Wait(); pollLength(c) },
	} {
		t.Run(name, func(t *testing.T) { passes(t, afterSend(wait), explore.Scenarios(3)) })
	}
	t.Run("a cache that takes no steps", func(t *testing.T) {
		passes(t, explore.Func(func(t *explore.T) {
			var cache sync.Map
			key, c := reflect.TypeFor[int](), make(chan int, 1)
			go func() {
				v := new(int)
				*v = 1
				cache.Store(key, v)
				c <- 1
			}()
			pollLength(c)
			if v, _ := cache.Load(key); *v.(*int) != 1 {
				t.Error("it was not stored")
			}
		}), explore.Scenarios(3))
	})
}
