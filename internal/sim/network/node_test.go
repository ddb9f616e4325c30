package network_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/unravel-go/unravel/explore"
)

// echo answers each connection to port 7 with what it sends.
func echo() {
	listener := must(net.Listen("tcp", ":7"))
	for {
		conn := must(listener.Accept())
		go func() { _, _ = io.Copy(conn, conn) }()
	}
}

// roundTrip returns how long a byte takes to come back.
func roundTrip(conn net.Conn) (time.Duration, error) {
	began := time.Now()
	if _, err := conn.Write([]byte{1}); err != nil {
		return 0, err
	}
	_, err := conn.Read(make([]byte, 1))
	return time.Since(began), err
}

func fetch(url string) (string, error) {
	response, err := http.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func serve(handler http.HandlerFunc) { check(http.ListenAndServe(":80", handler)) }

func TestNodesHaveTheirOwnNamesAndPorts(t *testing.T) {
	search(t, func(t *explore.T) {
		for _, name := range []string{"a", "db-1.internal"} {
			explore.Node(name, func() {
				serve(func(w http.ResponseWriter, r *http.Request) {
					from, _, _ := net.SplitHostPort(r.RemoteAddr)
					fmt.Fprint(w, must(os.Hostname()), " ", from)
				})
			})
		}
		if got := must(fetch("http://A/")); got != "a 10.117.0.1" {
			t.Error(got)
		}
		if got := must(fetch("http://db-1.internal/")); got != "db-1.internal 10.117.0.1" {
			t.Error(got)
		}
		if _, err := net.Dial("tcp", "localhost:80"); !errors.Is(err, syscall.ECONNREFUSED) {
			t.Errorf("the test's own port 80 gives %v", err)
		}
		// It shares DefaultTransport with the test, but not the connection that is idle there.
		answer := make(chan string, 1)
		explore.Node("c", func() { answer <- must(fetch("http://a/")) })
		if got := <-answer; got != "a 10.117.0.4" {
			t.Error(got)
		}
	})
}

func TestCrashEndsAllOfANode(t *testing.T) {
	once(t, func(t *explore.T) {
		var starts, deferred, late atomic.Int32
		var held sync.Mutex
		a := explore.Node("a", func() {
			defer deferred.Add(1)
			held.Lock()
			if starts.Add(1) == 1 {
				time.AfterFunc(time.Minute, func() { late.Add(1) })
				go func() {
					time.Sleep(time.Minute)
					late.Add(1)
				}()
				go func() {
					for range time.Tick(time.Minute) {
						late.Add(1)
					}
				}()
				go held.Lock()
			}
			echo()
		})
		conn := must(net.Dial("tcp", "a:7"))
		must(roundTrip(conn))
		a.Crash(time.Second)
		if _, err := roundTrip(conn); !errors.Is(err, syscall.ECONNRESET) {
			t.Errorf("the connection gives %v", err)
		}
		if _, err := net.Dial("tcp", "a:7"); !errors.Is(err, syscall.ECONNREFUSED) {
			t.Errorf("a node that is down gives %v", err)
		}
		time.Sleep(time.Hour)
		must(roundTrip(must(net.Dial("tcp", "a:7"))))
		if starts.Load() != 2 || deferred.Load() != 0 || late.Load() != 0 {
			t.Errorf("%d starts, %d deferred calls and %d timers", starts.Load(), deferred.Load(), late.Load())
		}
	})
}

func TestStopFreesTheName(t *testing.T) {
	once(t, func(t *explore.T) {
		first := explore.Node("a", echo)
		first.Crash(time.Second)
		first.Stop()
		explore.Node("a", func() {})
		time.Sleep(time.Minute)
		if _, err := net.Dial("tcp", "a:7"); !errors.Is(err, syscall.ECONNREFUSED) {
			t.Errorf("the second node, which does not listen, gives %v", err)
		}
	})
}

func TestPauseStopsANode(t *testing.T) {
	once(t, func(t *explore.T) {
		var ticks atomic.Int32
		a := explore.Node("a", func() {
			time.AfterFunc(time.Second, func() { ticks.Add(1) })
			echo()
		})
		a.Pause(time.Minute)
		time.Sleep(10 * time.Second)
		if ticks.Load() != 0 {
			t.Error("a timer ran")
		}
		if took := must(roundTrip(must(net.Dial("tcp", "a:7")))); took != 50*time.Second {
			t.Errorf("the answer took %v", took)
		}
	})
}

func TestPartitionHoldsBytesUntilItHeals(t *testing.T) {
	once(t, func(t *explore.T) {
		a := explore.Node("a", echo)
		conn := must(net.Dial("tcp", "a:7"))
		a.Partition(time.Minute)
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		if _, err := new(net.Dialer).DialContext(ctx, "tcp", "a:7"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a dial gives %v", err)
		}
		must(io.WriteString(conn, "one "))
		must(io.WriteString(conn, "two"))
		check(conn.(*net.TCPConn).CloseWrite())
		began, got := time.Now(), make([]byte, 7)
		must(io.ReadFull(conn, got))
		if string(got) != "one two" || time.Since(began) != 50*time.Second {
			t.Errorf("got %q after %v", got, time.Since(began))
		}
	})
}

func TestPartitionOfNodesSparesTheTest(t *testing.T) {
	once(t, func(t *explore.T) {
		a := explore.Node("a", echo)
		explore.Node("b", func() {
			serve(func(w http.ResponseWriter, _ *http.Request) {
				began := time.Now()
				must(net.Dial("tcp", "a:7")).Close()
				fmt.Fprint(w, time.Since(began))
			})
		})
		a.Partition(2500 * time.Millisecond)
		conn := must(net.Dial("tcp", "a:7"))
		if took := must(roundTrip(conn)); took != 0 {
			t.Errorf("the test waited for %v", took)
		}
		if took := must(fetch("http://b/")); took != "3s" {
			t.Errorf("the dial from b took %v", took)
		}
		a.Reset()
		if _, err := roundTrip(conn); !errors.Is(err, syscall.ECONNRESET) {
			t.Errorf("after a reset the connection gives %v", err)
		}
	})
}

func TestClientsOfNodesCanStillLeak(t *testing.T) {
	report := explore.Find(t, explore.Func(func(*explore.T) {
		explore.Node("a", echo)
		go func() { select {} }()
	}), explore.Seed(1))
	if f := report.Failure; f == nil || !strings.Contains(f.Message, "1 goroutine left") {
		t.Error(report)
	}
}

// A fatalT turns Fatalf into a panic.
type fatalT struct{ *testing.T }

func (fatalT) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

func wantPanic(t *testing.T, text string) {
	t.Helper()
	if cause := fmt.Sprint(recover()); !strings.Contains(cause, text) {
		t.Errorf("got %s, want %s", cause, text)
	}
}

func TestWrongSetUpOfNodes(t *testing.T) {
	idle, crashes := func() {}, explore.Inject(explore.Crashes)
	for _, c := range []struct {
		name, want string
		test       func()
		options    []explore.Option
	}{
		{"twice", `Node("A"): the execution has a node of that name`, func() {
			explore.Node("a", idle)
			explore.Node("A", idle)
		}, nil},
		{"port", `Node("a:80"): that is not a host name`, func() { explore.Node("a:80", idle) }, nil},
		{"nil", "needs a function", func() { explore.Node("a", nil) }, nil},
		{"nested", "only the test may start nodes", func() {
			explore.Node("a", func() { explore.Node("b", idle) })
		}, nil},
		{"stranger", "this execution did not start", func() { explore.Node("a", idle).Partition(1, nil) }, nil},
		{"no node", "no moment for any crash", idle, []explore.Option{crashes, explore.Scenarios(1)}},
		{"no kind", "needs a kind of fault", idle, []explore.Option{explore.Inject()}},
		{"stress", "Inject needs the scheduler", idle, []explore.Option{crashes, explore.Stress()}},
	} {
		t.Run(c.name, func(t *testing.T) {
			defer wantPanic(t, c.want)
			explore.Find(fatalT{t}, explore.Func(func(*explore.T) { c.test() }), c.options...)
		})
	}
}

func TestNodeOutsideAnExecution(t *testing.T) {
	defer wantPanic(t, `Node("a") was called outside an execution`)
	explore.Node("a", func() {})
}
