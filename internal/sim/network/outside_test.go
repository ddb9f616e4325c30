package network_test

// This file tests the sockets that a worker makes outside any execution.

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/internal/sim/network"
)

var listenerFromInit = must(net.Listen("tcp", "127.0.0.1:0"))

func TestListenerFromInitServesExecutions(t *testing.T) {
	search(t, func(t *explore.T) {
		client := must(net.Dial("tcp", listenerFromInit.Addr().String()))
		defer client.Close()
		server := must(listenerFromInit.Accept())
		defer server.Close()
		must(client.Write([]byte("x")))
		if must(server.Read(make([]byte, 2))) != 1 {
			t.Error("the connection is that of an earlier execution")
		}
		must(net.Dial("tcp", listenerFromInit.Addr().String())) // and never accepted
	})
}

func TestServerOutlastsExecutions(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		must(io.WriteString(w, "hello"))
	}))
	defer server.Close()
	get := func() string {
		response := must(server.Client().Get(server.URL))
		defer response.Body.Close()
		return string(must(io.ReadAll(response.Body)))
	}
	get() // leaves a connection in the client's pool
	search(t, func(t *explore.T) {
		if got := get(); got != "hello" {
			t.Error(got)
		}
	})
}

// realListener starts a listener in the test's own process, and returns its address to workers too.
func realListener(t *testing.T) (listener *net.TCPListener, address string) {
	const variable = "NETWORK_TEST_SERVER"
	if !explore.InWorker() {
		listener = must(net.Listen("tcp", "127.0.0.1:0")).(*net.TCPListener)
		t.Cleanup(func() { listener.Close() })
		t.Setenv(variable, listener.Addr().String())
	}
	return listener, os.Getenv(variable)
}

func TestSetUpReachesARealServer(t *testing.T) {
	_, address := realListener(t)
	client := must(net.Dial("tcp", address))
	defer client.Close()
	must(client.Write([]byte("x")))
	once(t, func(t *explore.T) {
		_, err := client.Write([]byte("x"))
		wantError(t, err, errors.ErrUnsupported)
		if text := network.Unsimulated(); !strings.Contains(text, "a real socket") {
			t.Errorf("the note is %q", text)
		}
	})
}
