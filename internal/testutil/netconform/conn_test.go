package netconform_test

import (
	"net"
	"testing"
	"time"

	"golang.org/x/net/nettest"

	"github.com/unravel-go/unravel/explore"
)

// once runs f in a few executions, for a test that is not about schedules.
func once(t *testing.T, f func(t *explore.T)) {
	t.Helper()
	// Some of nettest's goroutines are busy until a timer goes off, and MaxSteps bounds how long that takes.
	explore.Check(t, explore.Func(f), explore.Seed(1), explore.Scenarios(1), explore.Stall(0),
		explore.MaxSteps(40_000_000), explore.Budget(time.Millisecond))
}

func pipe(kind, address string) nettest.MakePipe {
	return func() (client, server net.Conn, stop func(), err error) {
		listener, err := net.Listen(kind, address)
		if err != nil {
			return nil, nil, nil, err
		}
		defer listener.Close()
		client, err = net.Dial(kind, listener.Addr().String())
		if err != nil {
			return nil, nil, nil, err
		}
		server, err = listener.Accept()
		return client, server, func() {
			client.Close()
			server.Close()
		}, err
	}
}

func conform(t *testing.T, kind, address string) {
	// The suite gets a *testing.T of its own, since the failure of one execution need not be final.
	all := func(_, _ string) (bool, error) { return true, nil }
	once(t, func(t *explore.T) {
		pipes := 0
		counted := func() (client, server net.Conn, stop func(), err error) {
			pipes++
			return pipe(kind, address)()
		}
		suite := []testing.InternalTest{{Name: kind, F: func(t *testing.T) { nettest.TestConn(t, counted) }}}
		if !testing.RunTests(all, suite) || pipes < 11 {
			t.Errorf("nettest.TestConn failed, after %d tests", pipes)
		}
	})
}

func TestTCP(t *testing.T)  { conform(t, "tcp", "127.0.0.1:0") }
func TestUnix(t *testing.T) { conform(t, "unix", "@nettest") }
