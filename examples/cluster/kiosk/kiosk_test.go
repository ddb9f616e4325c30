package kiosk_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/unravel-go/unravel/examples/cluster/internal/clustertest"
	"github.com/unravel-go/unravel/examples/cluster/kiosk"
	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/explore/ess"
)

// A target starts the server as a node, and sends each purchase until it has an answer.
type target struct {
	ess.Base
	config kiosk.Config
}

func (t *target) BeginScenario(ess.ScenarioContext) error {
	dir, err := os.MkdirTemp("", "kiosk")
	if err != nil {
		return err
	}
	t.config.Journal = filepath.Join(dir, "journal")
	explore.Node("kiosk", func() { clustertest.Must(kiosk.Run(t.config)) })
	return nil
}

func (t *target) EndScenario(ess.ScenarioContext) error {
	return os.RemoveAll(filepath.Dir(t.config.Journal))
}

func (t *target) ExecuteCommand(r ess.CommandRequest) (ess.CommandResult, error) {
	form := url.Values{"key": {r.Correlation}, "show": {r.Input["show"].(string)}}
	ticket, err := buy(form)
	for ; err != nil; ticket, err = buy(form) {
		time.Sleep(100 * time.Millisecond)
	}
	if ticket.Number == 0 {
		return ess.CommandResult{Outcome: "sold-out", Error: "kiosk.sales.SoldOut"}, nil
	}
	sold := ess.ObservedEvent{Event: "kiosk.sales.Sold", Payload: map[string]ess.Node{"number": ticket.Number}}
	return ess.CommandResult{Outcome: "sold", DirectEvents: []ess.ObservedEvent{sold}}, nil
}

func buy(form url.Values) (ticket kiosk.Ticket, err error) {
	response, err := http.PostForm("http://kiosk/", form)
	if err != nil {
		return ticket, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&ticket)
	return ticket, err
}

func subject(t *testing.T, config kiosk.Config) explore.Subject {
	specification := ess.MustLoad(t, "../../../explore/ess/testdata/kiosk")
	return ess.Subject(specification, func() ess.Target { return &target{config: config} })
}

func TestRetryCommitsTwice(t *testing.T) {
	clustertest.Finds(t, subject(t, kiosk.Config{NoKeys: true}), explore.Resets, 1)
}

func TestRestartLosesACommit(t *testing.T) {
	clustertest.Finds(t, subject(t, kiosk.Config{WriteBehind: true}), explore.Crashes, 1)
}

func TestRepaired(t *testing.T) { clustertest.Passes(t, subject(t, kiosk.Config{})) }
