package network_test

// This file runs seeded random programs on simulated sockets and on real ones, which must agree.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/internal/sim"
)

const (
	programs = 200
	// transcriptsVariable names the file in which workers leave what the simulation did.
	transcriptsVariable = "NETWORK_TEST_TRANSCRIPTS"
	timedOut            = "i/o timeout"
)

func TestAgreesWithRealSockets(t *testing.T) {
	kinds := []string{"tcp", "unix", "unixpacket", "udp", "unixgram"}
	if !explore.InWorker() {
		t.Setenv(transcriptsVariable, filepath.Join(t.TempDir(), "transcripts.json"))
	}
	path := os.Getenv(transcriptsVariable)
	once(t, func(*explore.T) {
		// The scheduler would let deadlines pass during so long a run of steps.
		sim.Mute()
		defer sim.Unmute()
		transcripts := map[string][][]string{}
		for _, kind := range kinds {
			for seed := range uint64(programs) {
				transcripts[kind] = append(transcripts[kind], runProgram(kind, seed, nil))
			}
		}
		draft := fmt.Sprint(path, os.Getpid())
		check(os.WriteFile(draft, must(json.Marshal(transcripts)), 0o666))
		check(os.Rename(draft, path))
	})

	var transcripts map[string][][]string
	check(json.Unmarshal(must(os.ReadFile(path)), &transcripts))
	for _, kind := range kinds {
		if len(transcripts[kind]) != programs {
			t.Fatalf("%d transcripts for %s", len(transcripts[kind]), kind)
		}
		for seed, simulated := range transcripts[kind] {
			// The kernel nearly always delivers on loopback before a call returns, but need not.
			var kernel []string
			for try := 0; try < 3 && !slices.Equal(kernel, simulated); try++ {
				kernel = runProgram(kind, uint64(seed), simulated)
			}
			if !slices.Equal(kernel, simulated) {
				differing := simulated[len(kernel)-1]
				t.Errorf("%s, seed %d:\n%s\nbut simulated:\n%s", kind, seed, strings.Join(kernel, "\n"), differing)
				break
			}
		}
	}
}

// An end is what all of package net's connections can do.
type end interface {
	net.Conn
	syscall.Conn
}

// runProgram returns a line for each call of a random program. If lines are expected, it
// stops at the first that differs, and waits long only where no timeout is expected.
func runProgram(kind string, seed uint64, expected []string) []string {
	random := rand.New(rand.NewPCG(seed, 0))
	ends := pair(kind, random.IntN(2) == 0)
	defer ends[0].Close()
	defer ends[1].Close()
	var lines []string
	for i := range 14 {
		wait := time.Second
		if expected != nil && strings.Contains(expected[i], timedOut) {
			wait = 100 * time.Microsecond
		}
		who := random.IntN(2)
		_ = ends[who].SetDeadline(time.Now().Add(wait)) // if it is closed, the call says so
		line := fmt.Sprintf("%d %s", who, randomCall(random, ends[who], ends[1-who].LocalAddr()))
		lines = append(lines, varying.ReplaceAllString(line, "$1"))
		if expected != nil && lines[i] != expected[i] {
			break
		}
	}
	return lines
}

// varying matches ports and abstract names.
var varying = regexp.MustCompile(`(:|@)[0-9a-f]{5}\b`)

// pair returns two ends that lead to each other. Only the first is connected, if they are for datagrams.
func pair(kind string, ipv6 bool) [2]end {
	address := "127.0.0.1:0"
	switch {
	case strings.HasPrefix(kind, "unix"):
		address = "" // any abstract name
	case ipv6:
		address = "[::1]:0"
	}
	if kind == "udp" || kind == "unixgram" {
		server := must(net.ListenPacket(kind, address))
		return [2]end{must(net.Dial(kind, server.LocalAddr().String())).(end), server.(end)}
	}
	var config net.ListenConfig
	config.SetMultipathTCP(false)
	listener := must(config.Listen(context.Background(), kind, address))
	defer listener.Close()
	client := must(net.Dial(kind, listener.Addr().String()))
	return [2]end{client.(end), must(listener.Accept()).(end)}
}

func randomCall(random *rand.Rand, c end, peer net.Addr) string {
	p := make([]byte, []int{0, 1, 5, 40, 300}[random.IntN(5)])
	if len(p) == 0 && c.LocalAddr().Network() == "unixpacket" {
		p = []byte{0} // releases of Linux differ on whether an empty packet counts as unread
	}
	for i := range p {
		p[i] = byte(random.Uint32())
	}
	result := func(call string, n int, err error) string {
		return fmt.Sprintf("%s(%d) = %d %x, %v", call, len(p), n, crc32.ChecksumIEEE(p), describe(err))
	}
	raw := func(call string, f func(fd int) (int, error)) string {
		n, inner := 0, error(nil)
		err := must(c.SyscallConn()).Control(func(fd uintptr) { n, inner = f(int(fd)) })
		return result(call, n, errors.Join(err, inner))
	}
	packets, _ := c.(net.PacketConn)
	tcp, _ := c.(*net.TCPConn)
	datagrams := c.LocalAddr().Network() == "udp" || c.LocalAddr().Network() == "unixgram"
	halves, _ := c.(interface {
		CloseRead() error
		CloseWrite() error
	})

	switch choice := random.IntN(24); {
	case choice < 4 && datagrams:
		n, err := packets.WriteTo(p, peer)
		return result("WriteTo", n, err)
	case choice < 8:
		n, err := c.Write(p)
		return result("Write", n, err)
	case choice < 10 && datagrams:
		n, from, err := packets.ReadFrom(p)
		return result(fmt.Sprint("ReadFrom ", from), n, err)
	case choice < 14:
		n, err := c.Read(p)
		return result("Read", n, err)
	case choice == 14 && len(p) > 0:
		n, err := (&net.Buffers{p[:1], p[1:]}).WriteTo(c)
		return result("Buffers", int(n), err)
	case choice == 15 && len(p) > 0:
		return raw("read", func(fd int) (int, error) { return syscall.Read(fd, p) })
	case choice == 16 && len(p) > 0:
		return raw("peek", func(fd int) (int, error) {
			n, _, err := syscall.Recvfrom(fd, p, syscall.MSG_PEEK|syscall.MSG_DONTWAIT)
			return n, err
		})
	case choice == 17:
		return raw("write", func(fd int) (int, error) { return syscall.Write(fd, p) })
	case choice == 18 && tcp != nil:
		return result("SetLinger", 0, tcp.SetLinger(0))
	case choice == 19 && !datagrams:
		return result("CloseRead", 0, halves.CloseRead())
	case choice <= 21 && !datagrams:
		return result("CloseWrite", 0, halves.CloseWrite())
	case choice == 22:
		return result("Close", 0, c.Close())
	}
	return raw("SO_ERROR", func(fd int) (int, error) {
		return syscall.GetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_ERROR)
	})
}

// describe returns the text of an error, and the types that it wraps.
func describe(err error) string {
	text := fmt.Sprint(err)
	for ; err != nil && err != io.EOF; err = errors.Unwrap(err) { //nolint:errorlint // callers compare with io.EOF
		text += fmt.Sprintf(" %T", err)
	}
	return text
}
