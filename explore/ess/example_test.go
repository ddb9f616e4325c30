package ess_test

import (
	"fmt"
	"log"
	"testing"

	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/explore/ess"
	"github.com/unravel-go/unravel/model/spec"
)

// The specification allows two tickets for each show, and this kiosk sells three.
// The example of [Target] has its code.
func ExampleExplore() {
	s, err := spec.Load("testdata/kiosk")
	if err != nil {
		log.Fatal(err)
	}
	generous := func() ess.Target { return &kiosk{limit: 3, sold: map[string]int{}} }
	result, err := ess.Explore(s, generous, ess.ExploreOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, call := range result.Failure.Trace {
		fmt.Println(call)
	}
	fmt.Println(result.Failure.Message)
	// Output:
	// Buy(show: "a") = sold {number: Ticket#1}
	// Buy(show: "a") = sold {number: Ticket#2}
	// Buy(show: "a") = sold {number: Ticket#3}
	// the outcome is "sold", but the specification gives sold-out
}

// Without ConcurrentOptions.T the commands run on real threads.
func ExampleCheckConcurrent() {
	s, err := spec.Load("testdata/kiosk")
	if err != nil {
		log.Fatal(err)
	}
	result, err := ess.ExploreConcurrent(s, newKiosk, ess.ConcurrentOptions{Seeds: 10})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Violations, "violations:", ess.CheckConcurrent(result))
	// Output: 0 violations: <nil>
}

// Each of the rest is the body of a test. TestExamples runs them.
var t *testing.T

func ExampleRun() {
	ess.Run(t, ess.MustLoad(t, "testdata/kiosk"), newKiosk)
}

func ExampleAssertExplored() {
	result, err := ess.Explore(ess.MustLoad(t, "testdata/kiosk"), newKiosk, ess.ExploreOptions{Seeds: 20})
	if err != nil {
		t.Fatal(err)
	}
	ess.AssertExplored(t, result, ess.AssertOptions{})
}

func ExampleSubject() {
	explore.Check(t, ess.Subject(ess.MustLoad(t, "testdata/kiosk"), newKiosk), explore.Scenarios(20))
}

// Four goroutines send a command each, and some of the answers are lost.
func ExampleInject() {
	subject := ess.Subject(ess.MustLoad(t, "testdata/kiosk"), newKiosk, ess.Inject(), ess.Clients(4, 1))
	explore.Check(t, subject, explore.Scenarios(20))
}

func ExampleExploreConcurrent() {
	result, err := ess.ExploreConcurrent(ess.MustLoad(t, "testdata/kiosk"), newKiosk,
		ess.ConcurrentOptions{T: t, Seeds: 20})
	if err != nil {
		t.Fatal(err)
	}
	ess.AssertConcurrent(t, result)
}

func TestExamples(test *testing.T) {
	t = test
	for _, example := range []func(){ExampleRun, ExampleAssertExplored, ExampleSubject, ExampleInject,
		ExampleExploreConcurrent} {
		example()
	}
}
