//go:build measure

package scheduled_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/unravel-go/unravel/bench/measure"
	"github.com/unravel-go/unravel/explore"
)

var hello = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "hello") })

// greets reports whether a server gives its answer.
func greets(url string) bool {
	client := http.Client{Transport: new(http.Transport), Timeout: time.Second}
	defer client.CloseIdleConnections()
	response, err := client.Get(url)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return err == nil && string(text) == "hello"
}

func TestRequests(t *testing.T) {
	explore.Test(t, func(t *testing.T) {
		server := httptest.NewServer(hello)
		defer server.Close()
		var clients sync.WaitGroup
		for range *measure.Size {
			clients.Go(func() {
				if !greets(server.URL) {
					t.Error("no answer")
				}
			})
		}
		clients.Wait()
	})
}

func TestNodes(t *testing.T) {
	explore.Check(t, explore.Func(func(*explore.T) {
		for i := range *measure.Size {
			explore.Node(fmt.Sprint("node", i), func() { _ = http.ListenAndServe(":80", hello) })
		}
		for i := range *measure.Size {
			for !greets(fmt.Sprint("http://node", i)) { // each fault ends
				time.Sleep(time.Second)
			}
		}
	}), explore.Inject(explore.Delays, explore.Resets, explore.Partitions, explore.Pauses, explore.Crashes))
}
