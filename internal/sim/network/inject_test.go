package network_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/model"
)

var allFaults = explore.Inject(explore.Delays, explore.Resets, explore.Partitions, explore.Pauses, explore.Crashes)

// needsFault checks that a bug is found with one fault of a kind, which the report describes, and that
// its repair passes.
func needsFault(t *testing.T, subject func(repaired bool) explore.Subject, kind explore.Fault, text string) {
	t.Helper()
	report := explore.Find(t, subject(false), explore.Inject(kind), explore.Seed(1))
	t.Log(report)
	if f := report.Failure; f == nil || f.Faults != 1 || f.Preemptions > 0 || !strings.Contains(f.Text, text) {
		t.Errorf("want a failure with one fault, and %q", text)
	}
	explore.Check(t, subject(true), explore.Inject(kind), explore.Seed(1), explore.Scenarios(4))
}

func TestDelaySplitsAMessage(t *testing.T) {
	needsFault(t, func(repaired bool) explore.Subject {
		return explore.Func(func(t *explore.T) {
			explore.Node("a", echo)
			conn := must(net.Dial("tcp", "a:7"))
			must(io.WriteString(conn, "hello"))
			got := make([]byte, 5)
			if repaired {
				must(io.ReadFull(conn, got))
			} else {
				must(conn.Read(got))
			}
			if string(got) != "hello" {
				t.Errorf("got %q", got)
			}
		})
	}, explore.Delays, "is 1ms late")
}

func TestDelayDoublesADatagram(t *testing.T) {
	needsFault(t, func(repaired bool) explore.Subject {
		return explore.Func(func(t *explore.T) {
			var count atomic.Int32
			explore.Node("a", func() {
				conn, seen := must(net.ListenPacket("udp", ":9")), map[byte]bool{}
				for id := []byte{0}; ; seen[id[0]] = repaired {
					_, _, _ = conn.ReadFrom(id) // the answer may be lost
					if !seen[id[0]] {
						count.Add(1)
					}
				}
			})
			conn := must(net.Dial("udp", "a:9"))
			must(conn.Write([]byte{1}))
			time.Sleep(time.Hour)
			if count.Load() > 1 {
				t.Error("counted twice")
			}
		})
	}, explore.Delays, "arrives again")
}

// counter is a subject whose client tries until it has an answer. The server runs on node a, in a directory.
func counter(server func(dir string) http.HandlerFunc) explore.Subject {
	type system struct {
		dir   string
		calls atomic.Int32
	}
	return explore.Calls[*system, int64, model.Input[int64], model.Output[int64]]{
		New: func() (*system, error) {
			dir, err := os.MkdirTemp("", "counter")
			explore.Node("a", func() { serve(server(dir)) })
			return &system{dir: dir}, err
		},
		Inputs: rapid.SampledFrom([]model.Input[int64]{{Op: model.Read}, {Op: model.Add, Value: 1}}),
		Do: func(_ context.Context, s *system, in model.Input[int64]) (out model.Output[int64], err error) {
			url := fmt.Sprintf("http://a/?id=%d&add=%d", s.calls.Add(1), in.Value)
			text, err := fetch(url)
			for ; err != nil; text, err = fetch(url) {
				time.Sleep(time.Second)
			}
			out.Value, err = strconv.ParseInt(text, 10, 64)
			return out, err
		},
		Model:   model.Counter(0),
		Cleanup: func(s *system) error { return os.RemoveAll(s.dir) },
	}
}

// logged returns a server that keeps the identifiers of its additions in a file.
func logged(once, durable bool) func(dir string) http.HandlerFunc {
	return func(dir string) http.HandlerFunc {
		file := must(os.OpenFile(filepath.Join(dir, "log"), os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600))
		var mu sync.Mutex
		count, seen := 0, map[string]bool{}
		for lines := bufio.NewScanner(file); lines.Scan(); count++ {
			seen[lines.Text()] = once
		}
		return func(w http.ResponseWriter, r *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			if id := r.FormValue("id"); r.FormValue("add") == "1" && !seen[id] {
				store := func() { fmt.Fprintln(file, id) }
				if durable {
					store()
				} else {
					time.AfterFunc(time.Millisecond, store)
				}
				count, seen[id] = count+1, once
			}
			fmt.Fprint(w, count)
		}
	}
}

func TestResetHasARetryAppliedTwice(t *testing.T) {
	subject := func(repaired bool) explore.Subject { return counter(logged(repaired, true)) }
	needsFault(t, subject, explore.Resets, "the connection is reset")
}

func TestCrashLosesWhatWasAnswered(t *testing.T) {
	subject := func(repaired bool) explore.Subject { return counter(logged(true, repaired)) }
	needsFault(t, subject, explore.Crashes, "a crashes")
}

// serversStarted is like a library's generator of identifiers, which goes on from one execution to the next.
var serversStarted atomic.Int32

func TestFaultIsFoundAgainWhereAFreshProcessSendsOtherMessages(t *testing.T) {
	subject := counter(func(dir string) http.HandlerFunc {
		handler, padding := logged(false, true)(dir), strings.Repeat("four", int(serversStarted.Add(1)))
		return func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Padding", padding)
			handler(w, r)
		}
	})
	report := explore.Find(t, subject, explore.Inject(explore.Resets), explore.Seed(1), explore.Size(1, 1))
	if f := report.Failure; f == nil || f.Faults == 0 {
		t.Error(report)
	}
}

func TestRepairSurvivesAllFaults(t *testing.T) {
	report := explore.Find(t, counter(logged(true, true)), allFaults, explore.Seed(1), explore.Scenarios(16))
	text := report.String()
	if report.Failure != nil || report.Unjudged > 0 || strings.Contains(text, "never injected") {
		t.Error(text)
	}
}

// A node that is down as the test ends must not start again in a directory that has gone.
func TestNodeStaysDownAfterTheTest(t *testing.T) {
	explore.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		explore.Node("a", func() {
			must(os.Stat(dir))
			serve(func(http.ResponseWriter, *http.Request) {})
		})
		_, _ = fetch("http://a/")
	}, allFaults, explore.Seed(1), explore.Scenarios(4))
}

// A parallel subtest runs after the function of its test has returned, which is not yet the end of the test.
func TestNodeStartsAgainForAParallelSubtest(t *testing.T) {
	explore.Test(t, func(t *testing.T) {
		var starts atomic.Int32
		a := explore.Node("a", func() { starts.Add(1) })
		t.Run("parallel", func(t *testing.T) {
			t.Parallel()
			a.Crash(0)
			if starts.Load() != 2 {
				t.Error("it has not started again")
			}
		})
	}, explore.Seed(1), explore.Scenarios(1))
}

func TestCrashDropsTheCleanupsOfANode(t *testing.T) {
	explore.Test(t, func(t *testing.T) {
		const variable = "UNRAVEL_SET_BY_A_NODE"
		var cleaned atomic.Int32
		t.Cleanup(func() {
			if _, set := os.LookupEnv(variable); set || cleaned.Load() != 1 {
				t.Errorf("%d clean-ups ran, and the variable is set: %v", cleaned.Load(), set)
			}
		})
		explore.Node("a", func() {
			server := &http.Server{Addr: ":80"}
			t.Setenv(variable, "1")
			t.Cleanup(func() {
				_ = server.Shutdown(context.Background()) // it waits for ListenAndServe
				cleaned.Add(1)
			})
			_ = server.ListenAndServe()
		}).Crash(0)
	}, explore.Seed(1), explore.Scenarios(1))
}

// The check is an error if it finds no moment for a fault.
func TestFaultsBefallAParallelSubtest(t *testing.T) {
	explore.Test(t, func(t *testing.T) {
		explore.Node("a", echo)
		t.Run("parallel", func(t *testing.T) {
			t.Parallel()
			conn := must(net.Dial("tcp", "a:7"))
			defer conn.Close()
			_, _ = roundTrip(conn) // it may be reset
		})
	}, explore.Inject(explore.Resets), explore.Seed(1), explore.Scenarios(1))
}

// removesItsDirectory is a test whose node fails if it starts or serves without its directory.
func removesItsDirectory(*explore.T) {
	defer time.Sleep(time.Hour)
	dir := must(os.MkdirTemp("", "node"))
	defer os.RemoveAll(dir)
	explore.Node("a", func() {
		check(os.WriteFile(filepath.Join(dir, "pid"), nil, 0o600))
		conn := must(net.ListenPacket("udp", ":9"))
		for {
			if _, _, err := conn.ReadFrom(make([]byte, 1)); err == nil {
				check(os.WriteFile(filepath.Join(dir, "log"), nil, 0o600))
			}
		}
	})
	conn := must(net.Dial("udp", "a:9"))
	_, _ = conn.Write([]byte{1}) // the node may be down
	time.Sleep(time.Millisecond)
}

func TestFaultsDoNotRaceWithTheRemovalOfADirectory(t *testing.T) {
	explore.Check(t, explore.Func(removesItsDirectory), allFaults, explore.Seed(1), explore.Scenarios(4))
}

func TestWipingADiskLeavesTheNodeDown(t *testing.T) {
	explore.Check(t, explore.Func(func(t *explore.T) {
		dir := must(os.MkdirTemp("", "node"))
		defer os.RemoveAll(dir)
		var starts atomic.Int32
		a := explore.Node("a", func() {
			check(os.MkdirAll(dir, 0o700))
			starts.Add(1)
			echo()
		})
		_, _ = roundTrip(must(net.Dial("tcp", "a:7"))) // it may be reset
		a.Crash(time.Second)
		check(os.RemoveAll(dir))
		if starts.Load() != 1 {
			t.Error("it has started again already")
		}
	}), explore.Inject(explore.Resets), explore.Seed(1), explore.Scenarios(1))
}

func TestNodeThatIsStoppedLaterGetsFaults(t *testing.T) {
	report := explore.Find(t, explore.Func(func(t *explore.T) {
		var starts atomic.Int32
		a := explore.Node("a", func() {
			starts.Add(1)
			serve(func(http.ResponseWriter, *http.Request) {})
		})
		defer a.Stop()
		_, _ = fetch("http://a/") // the node may be down
		time.Sleep(time.Hour)
		if starts.Load() > 1 {
			t.Error("it has crashed")
		}
	}), explore.Inject(explore.Crashes), explore.Seed(1))
	if f := report.Failure; f == nil || f.Faults != 1 {
		t.Error(report)
	}
}

// A remoteCounter is a client of node a, for [explore.Methods].
type remoteCounter struct {
	// redials is false for a bug: it keeps using a connection that has broken.
	redials bool
	mu      sync.Mutex
	conn    net.Conn
	count   int
}

func (c *remoteCounter) Next() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, err := roundTrip(c.conn); err != nil; _, err = roundTrip(c.conn) {
		time.Sleep(time.Second)
		c.count++ // the model, which suffers no fault, never skips a number
		if c.redials {
			c.conn = must(net.Dial("tcp", "a:7"))
		}
	}
	c.count++
	return c.count
}

func TestMethodsAfterAFault(t *testing.T) {
	find := func(redials bool) explore.Report {
		subject := explore.Methods(func() *remoteCounter {
			explore.Node("a", echo)
			return &remoteCounter{redials: redials, conn: must(net.Dial("tcp", "a:7"))}
		})
		return explore.Find(t, subject, explore.Inject(explore.Resets), explore.Seed(1), explore.Scenarios(4))
	}
	if report := find(true); report.Failure != nil || !strings.Contains(report.String(), "followed a fault") {
		t.Errorf("want a pass that says what it could not judge, got %v", report)
	}
	if f := find(false).Failure; f == nil || f.Faults != 1 || !strings.Contains(f.Message, "never returned") {
		t.Errorf("want a call that never returns after one fault, got %v", f)
	}
}

// A client whose connection has broken must dial again.
func TestCallThatNeverRecovers(t *testing.T) {
	needsFault(t, func(repaired bool) explore.Subject {
		return explore.Func(func(*explore.T) {
			explore.Node("a", echo)
			conn := must(net.Dial("tcp", "a:7"))
			for _, err := roundTrip(conn); err != nil; _, err = roundTrip(conn) {
				time.Sleep(time.Second)
				if repaired {
					conn = must(net.Dial("tcp", "a:7"))
				}
			}
		})
	}, explore.Resets, "never returned")
}

// With no nodes, any goroutine of the subject may pause.
func TestPauseOutlastsALease(t *testing.T) {
	needsFault(t, func(repaired bool) explore.Subject {
		return explore.Func(func(t *explore.T) {
			var owner atomic.Int32
			var holders sync.WaitGroup
			holders.Go(func() {
				if lease := time.NewTimer(time.Second); !repaired && lease.Stop() {
					owner.Store(1)
				}
				owner.CompareAndSwap(0, 1)
			})
			time.Sleep(2 * time.Second)
			owner.Store(2)
			holders.Wait()
			if owner.Load() != 2 {
				t.Error("the old holder wrote last")
			}
		})
	}, explore.Pauses, "a goroutine pauses for 2s")
}

// A primary that answers although its backup is silent leaves that one stale.
func TestPartitionLeavesABackupBehind(t *testing.T) {
	needsFault(t, func(repaired bool) explore.Subject {
		return explore.Func(func(t *explore.T) {
			var backedUp atomic.Bool
			explore.Node("backup", func() { serve(func(http.ResponseWriter, *http.Request) { backedUp.Store(true) }) })
			explore.Node("primary", func() {
				client := &http.Client{Timeout: time.Second}
				serve(func(w http.ResponseWriter, _ *http.Request) {
					response, err := client.Get("http://backup/")
					if err == nil {
						response.Body.Close()
					}
					fmt.Fprint(w, err == nil || !repaired)
				})
			})
			if stored, _ := fetch("http://primary/"); stored == "true" && !backedUp.Load() {
				t.Error("the backup lacks what was stored")
			}
		})
	}, explore.Partitions, "nothing passes")
}
