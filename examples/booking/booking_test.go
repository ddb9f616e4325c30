package booking_test

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/unravel-go/unravel/examples/booking"
	"github.com/unravel-go/unravel/explore"
)

// oneSeatOneWinner is an ordinary test, on an ordinary test server.
func oneSeatOneWinner(t *testing.T, service http.Handler) {
	server := httptest.NewServer(service)
	defer server.Close()
	var winners atomic.Int32
	var clients sync.WaitGroup
	for _, who := range []string{"first", "second"} {
		clients.Go(func() {
			response, err := server.Client().Post(server.URL+"/12A?who="+who, "", nil)
			if err != nil {
				t.Error(err)
				return
			}
			defer response.Body.Close()
			if response.StatusCode == http.StatusOK {
				winners.Add(1)
			}
		})
	}
	clients.Wait()
	if n := winners.Load(); n != 1 {
		t.Errorf("%d people got the seat", n)
	}
}

// explore.Test keeps one test under many schedules in every go test.
func TestRepairedService(t *testing.T) {
	explore.Test(t, func(t *testing.T) { oneSeatOneWinner(t, booking.NewRepaired()) })
}
