package network_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/sim/network"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// once runs f in a few executions, for a test that is not about schedules.
func once(t *testing.T, f func(t *explore.T)) {
	t.Helper()
	explore.Check(t, explore.Func(f), explore.Seed(1), explore.Scenarios(1), explore.Stall(0))
}

// search runs f under many schedules.
func search(t *testing.T, f func(t *explore.T)) {
	t.Helper()
	explore.Check(t, explore.Func(f), explore.Seed(1), explore.Scenarios(2), explore.Stall(0))
}

func wantError(t *explore.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
}

func listen(t *explore.T, kind, address string) net.Listener {
	listener := must(net.Listen(kind, address))
	t.Cleanup(func() { listener.Close() })
	return listener
}

func connect(t *explore.T) (client, server *net.TCPConn) {
	listener := listen(t, "tcp", "127.0.0.1:0")
	client = must(net.Dial("tcp", listener.Addr().String())).(*net.TCPConn)
	server = must(listener.Accept()).(*net.TCPConn)
	t.Cleanup(func() {
		client.Close()
		server.Close()
	})
	return client, server
}

func TestImportsOnlyWhatEveryTestLinks(t *testing.T) {
	dependencies := func(pkg string) []string {
		return strings.Fields(string(must(exec.Command("go", "list", "-deps", pkg).Output())))
	}
	linked := dependencies("testing/internal/testdeps")
	for _, pkg := range dependencies(".") {
		if !slices.Contains(linked, pkg) && !strings.HasPrefix(pkg, "github.com/unravel-go/unravel/") {
			t.Errorf("not every test links %s", pkg)
		}
	}
}

func TestEachExecutionStartsAfresh(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s")
	search(t, func(t *explore.T) {
		// None of these is closed.
		must(net.Listen("tcp", ":80"))
		must(net.Listen("unix", path))
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		client := must(net.Dial("tcp", listener.Addr().String()))
		if got := fmt.Sprint(client.LocalAddr(), client.RemoteAddr()); got != "127.0.0.1:52000 127.0.0.1:43000" {
			t.Error(got)
		}
	})
}

var pooled net.Conn

func TestConnectionToAnEarlierExecutionIsReset(t *testing.T) {
	search(t, func(t *explore.T) {
		if pooled != nil {
			_, err := pooled.Write([]byte("x"))
			wantError(t, err, syscall.ECONNRESET)
		}
		pooled = must(net.Dial("tcp", must(net.Listen("tcp", ":0")).Addr().String()))
	})
}

func TestAddresses(t *testing.T) {
	once(t, func(t *explore.T) {
		for _, c := range []struct {
			kind, listen, dial string
			want               error
		}{
			{"tcp", ":80", "127.0.0.1:80", nil},
			{"tcp", ":80", "[::1]:80", nil},
			{"tcp", ":80", ":80", nil},
			{"tcp", ":http", "localhost:80", nil},
			{"tcp", ":80", must(os.Hostname()) + ":80", nil},
			{"tcp", "[::1]:80", "localhost:80", nil},
			{"tcp4", ":80", "[::1]:80", syscall.ECONNREFUSED},
			{"tcp6", ":80", "127.0.0.1:80", syscall.ECONNREFUSED},
			{"tcp", "127.0.0.2:80", "127.0.0.1:80", syscall.ECONNREFUSED},
		} {
			listener := must(net.Listen(c.kind, c.listen))
			_, err := net.Dial("tcp", c.dial)
			wantError(t, err, c.want)
			_, err = net.Listen("tcp", ":80")
			wantError(t, err, syscall.EADDRINUSE)
			listener.Close()
		}
		for _, address := range must(net.InterfaceAddrs()) {
			listen(t, "tcp", net.JoinHostPort(address.(*net.IPNet).IP.String(), "80"))
		}
		if text := network.Unsimulated(); text != "" {
			t.Error(text)
		}
	})
}

func TestUnixSocketHasAFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s")
	once(t, func(t *explore.T) {
		_, err := net.Dial("unix", path)
		wantError(t, err, os.ErrNotExist)
		listener := listen(t, "unix", path).(*net.UnixListener)
		check(os.Chmod(path, 0o600))
		must(net.Dial("unix", path))
		listener.SetUnlinkOnClose(false)
		listener.Close()
		_, err = net.Dial("unix", path)
		wantError(t, err, syscall.ECONNREFUSED)
		_, err = net.Listen("unix", path)
		wantError(t, err, syscall.EADDRINUSE)
		check(os.Remove(path))
		listen(t, "unix", path)
		must(net.Dial("unix", path))
	})
}

func TestRealServerIsOutOfReach(t *testing.T) {
	server, address := realListener(t)
	once(t, func(t *explore.T) {
		_, err := net.Dial("tcp", address)
		wantError(t, err, syscall.ECONNREFUSED)
		if text := network.Unsimulated(); !strings.Contains(text, address) || !strings.Contains(text, "Stress") {
			t.Errorf("the note is %q", text)
		}
		listen(t, "tcp", address)
		if text := network.Unsimulated(); text != "" {
			t.Errorf("the server was only late, but the note is %q", text)
		}
	})
	report := explore.Find(t, explore.Func(func(*explore.T) { must(net.Dial("tcp", address)) }))
	if want := address + ", a server outside the simulation; explore.Stress"; !strings.Contains(report.String(), want) {
		t.Error(report)
	}
	check(server.SetDeadline(time.Now().Add(10 * time.Millisecond)))
	if _, err := server.Accept(); err == nil {
		t.Error("an execution reached the real server")
	}
	explore.Check(t, explore.Func(func(*explore.T) { must(net.Dial("tcp", address)).Close() }),
		explore.Stress(), explore.Scenarios(1), explore.Repeats(1))
}

func TestDroppedConnection(t *testing.T) {
	// serve returns a client, and a channel that is closed once its server has seen it go.
	serve := func() (net.Conn, chan struct{}) {
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		defer listener.Close()
		client := must(net.Dial("tcp", listener.Addr().String()))
		server := must(listener.Accept())
		served := make(chan struct{})
		go func() {
			_, _ = io.Copy(io.Discard, server)
			server.Close()
			close(served)
		}()
		return client, served
	}
	search(t, func(*explore.T) { serve() })

	// A connection that a goroutine still has is not garbage.
	for _, hold := range []func(net.Conn, chan struct{}){
		func(client net.Conn, _ chan struct{}) { _, _ = client.Read(make([]byte, 1)) },
		func(client net.Conn, served chan struct{}) {
			<-served
			client.Close()
		},
	} {
		subject := explore.Func(func(*explore.T) { go hold(serve()) })
		report := explore.Find(t, subject, explore.Seed(1), explore.Scenarios(1))
		if report.Failure == nil || report.Failure.Kind != explore.Leak {
			t.Error(report)
		}
	}
}

func TestFileIsNotSimulated(t *testing.T) {
	once(t, func(t *explore.T) {
		client, _ := connect(t)
		_, err := client.File()
		wantError(t, err, errors.ErrUnsupported)
		if text := network.Unsimulated(); !strings.Contains(text, "File") {
			t.Errorf("the note is %q", text)
		}
	})
}

func TestResolverDialsItsOwnServer(t *testing.T) {
	once(t, func(t *explore.T) {
		server := must(net.ListenPacket("udp", "127.0.0.1:0"))
		defer server.Close()
		go answerAll(server)
		resolver := net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
			return net.Dial("udp", server.LocalAddr().String())
		}}
		if ips := must(resolver.LookupIP(t.Context(), "ip4", "db.test")); fmt.Sprint(ips) != "[127.0.0.7]" {
			t.Error(ips)
		}
	})
}

// answerAll is a name server that gives each name the address 127.0.0.7.
func answerAll(server net.PacketConn) {
	const header = 12
	query := make([]byte, 512)
	for {
		_, client, err := server.ReadFrom(query)
		if err != nil {
			return
		}
		question := query[header : header+bytes.IndexByte(query[header:], 0)+5]
		must(server.WriteTo(slices.Concat(query[:2], []byte{0x81, 0x80, 0, 1, 0, 1, 0, 0, 0, 0}, question,
			[]byte{0xc0, header, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4, 127, 0, 0, 7}), client))
	}
}

func TestBuffersFill(t *testing.T) {
	once(t, func(t *explore.T) {
		client, server := connect(t)
		must(client.Write(make([]byte, 1<<20)))
		must(io.CopyN(io.Discard, server, 1<<20))
		check(client.SetWriteBuffer(4096))
		check(server.SetReadBuffer(2048))
		start := time.Now()
		check(client.SetWriteDeadline(start.Add(time.Hour)))
		n, err := client.Write(make([]byte, 1<<20))
		wantError(t, err, os.ErrDeadlineExceeded)
		if waited := time.Since(start).Round(time.Second); n != 2*(4096+2048) || waited != time.Hour {
			t.Errorf("wrote %d bytes in %v", n, waited)
		}
	})
}

func TestTransferAllocatesNothing(t *testing.T) {
	once(t, func(t *explore.T) {
		client, server := connect(t)
		sim.Mute() // so that what the scheduler records is not counted
		defer sim.Unmute()
		message := make([]byte, 100)
		allocations := testing.AllocsPerRun(100, func() {
			check(client.SetDeadline(time.Now().Add(time.Hour)))
			must(client.Write(message))
			must(server.Read(message))
		})
		if allocations != 0 {
			t.Errorf("%v allocations", allocations)
		}
	})
}

func TestWritesStayWhole(t *testing.T) {
	const size = 20_000
	search(t, func(t *explore.T) {
		client, server := connect(t)
		check(client.SetWriteBuffer(1))
		check(server.SetReadBuffer(1))
		for _, letter := range []string{"a", "b"} {
			go func() { must(io.WriteString(client, strings.Repeat(letter, size))) }()
		}
		for range 2 {
			got := make([]byte, size)
			must(io.ReadFull(server, got))
			if bytes.Count(got, got[:1]) != size {
				t.Error("two writes are mixed")
			}
		}
	})
}

func TestBlockedCallsAreInterrupted(t *testing.T) {
	search(t, func(t *explore.T) {
		client, server := connect(t)
		listener := listen(t, "tcp", ":0")
		var calls sync.WaitGroup
		calls.Go(func() {
			_, err := listener.Accept()
			wantError(t, err, net.ErrClosed)
		})
		calls.Go(func() {
			_, err := client.Read(make([]byte, 1))
			wantError(t, err, os.ErrDeadlineExceeded)
			server.Close()
		})
		calls.Go(func() {
			err := must(server.SyscallConn()).Read(func(uintptr) bool { return false })
			wantError(t, err, net.ErrClosed)
		})
		listener.Close()
		check(client.SetReadDeadline(time.Unix(1, 0)))
		calls.Wait()
	})
}

// The first timer of a process reads a setting under a sync.Once, where the writer can be held.
func TestReadWithDeadlineMissesNoWrite(t *testing.T) {
	search(t, func(t *explore.T) {
		client, server := connect(t)
		check(server.SetReadDeadline(time.Now().Add(time.Hour)))
		var reader sync.WaitGroup
		reader.Go(func() {
			_, err := server.Read(make([]byte, 1))
			wantError(t, err, nil)
		})
		time.NewTimer(time.Hour).Stop()
		must(client.Write([]byte{1}))
		reader.Wait()
	})
}

func TestSearchReordersOperations(t *testing.T) {
	report := explore.Find(t, explore.Func(func(t *explore.T) {
		client, server := connect(t)
		go func() {
			must(client.Write([]byte("a")))
			_, _ = client.Write([]byte("b"))
		}()
		if must(server.Read(make([]byte, 2))) != 2 {
			t.Error("a short read")
		}
	}), explore.Seed(1))
	if !strings.Contains(report.String(), "a short read") {
		t.Error(report)
	}
}

func TestControlCanRefuse(t *testing.T) {
	refusal := errors.New("refused by Control")
	once(t, func(t *explore.T) {
		var calls []string
		control := func(kind, address string, _ syscall.RawConn) error {
			calls = append(calls, kind, address)
			return refusal
		}
		_, err := (&net.ListenConfig{Control: control}).Listen(t.Context(), "tcp", "127.0.0.1:80")
		wantError(t, err, refusal)
		_, err = (&net.Dialer{Control: control}).Dial("udp", "[::1]:80")
		wantError(t, err, refusal)
		if got := strings.Join(calls, " "); got != "tcp4 127.0.0.1:80 udp6 [::1]:80" {
			t.Error(got)
		}
	})
}

func TestCopiesThatTheKernelWouldMake(t *testing.T) {
	dir := t.TempDir()
	once(t, func(t *explore.T) {
		from, to := must(os.CreateTemp(dir, "")), must(os.CreateTemp(dir, ""))
		defer from.Close()
		defer to.Close()
		must(from.WriteAt([]byte("text"), 0))
		a, b := connect(t)
		c, d := connect(t)
		must(io.Copy(a, from))
		a.Close()
		must(io.Copy(c, b))
		c.Close()
		must(io.Copy(to, d))
		if got := string(must(os.ReadFile(to.Name()))); got != "text" {
			t.Error(got)
		}
	})
}

func TestHTTP(t *testing.T) {
	once(t, func(t *explore.T) {
		for _, protocol := range []string{"HTTP/1.1", "HTTP/1.1 with TLS", "HTTP/2.0 with TLS"} {
			var requests atomic.Int32
			server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				requests.Add(1)
				fmt.Fprint(w, r.Proto)
				if r.TLS != nil {
					fmt.Fprint(w, " with TLS")
				}
			}))
			server.EnableHTTP2 = strings.HasPrefix(protocol, "HTTP/2")
			if strings.HasSuffix(protocol, "TLS") {
				server.StartTLS()
			} else {
				server.Start()
			}
			response := must(server.Client().Get(server.URL))
			if got := string(must(io.ReadAll(response.Body))); got != protocol || requests.Load() != 1 {
				t.Errorf("got %q, want %q", got, protocol)
			}
			response.Body.Close()
			server.Close()
		}
	})
}
