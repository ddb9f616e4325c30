package ess_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/explore/ess"
)

// A remote is a target that reaches another over HTTP.
type remote struct {
	ess.Base
	server *httptest.Server
}

func behindHTTP(newTarget func() ess.Target) func() ess.Target {
	return func() ess.Target {
		target, mux := newTarget(), http.NewServeMux()
		mux.Handle("/command", handlerOf(target.ExecuteCommand))
		mux.Handle("/view", handlerOf(target.QueryView))
		return remote{server: httptest.NewServer(mux)}
	}
}

func handlerOf[Request, Result any](serve func(Request) (Result, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var request Request
		decoder := json.NewDecoder(r.Body)
		decoder.UseNumber()
		if err := decoder.Decode(&request); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		result, err := serve(request)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		_ = json.NewEncoder(w).Encode(result) // the client fails to decode it
	}
}

func post[Result, Request any](server *httptest.Server, path string, request Request) (result Result, err error) {
	body, err := json.Marshal(request)
	if err != nil {
		return result, err
	}
	response, err := server.Client().Post(server.URL+path, "application/json", bytes.NewReader(body))
	if err != nil {
		return result, err
	}
	defer response.Body.Close()
	decoder := json.NewDecoder(response.Body)
	decoder.UseNumber()
	err = decoder.Decode(&result)
	return result, err
}

func (r remote) ExecuteCommand(request ess.CommandRequest) (ess.CommandResult, error) {
	return post[ess.CommandResult](r.server, "/command", request)
}

func (r remote) QueryView(request ess.ViewRequest) (ess.ViewResult, error) {
	return post[ess.ViewResult](r.server, "/view", request)
}

func (r remote) EndScenario(ess.ScenarioContext) error {
	r.server.Close()
	return nil
}

func TestRaceBehindHTTPIsFound(t *testing.T) {
	subject := ess.Subject(load(t, "stock"), behindHTTP(stockWith("loses a hold")))
	report := explore.Find(t, subject, explore.Seed(1))
	if f := report.Failure; f == nil || f.Kind != explore.NotLinearizable || f.Preemptions == 0 {
		t.Errorf("got %v", report)
	}
}

func TestCorrectTargetBehindHTTPPasses(t *testing.T) {
	explore.Check(t, ess.Subject(load(t, "stock"), behindHTTP(stockWith(""))), explore.Seed(1), explore.Scenarios(10))
}
