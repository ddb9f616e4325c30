package orderservice

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"github.com/unravel-go/unravel/examples/services/sqlexecutor"
	"github.com/unravel-go/unravel/explore/executor"
)

// A Client is an executor that asks the [Server] on a host.
type Client struct {
	Host string
	// DeniesLostAnswers is a bug: a request that has no answer is said to have written nothing.
	DeniesLostAnswers bool
}

// Load implements executor.Executor.
func (c Client) Load(ctx context.Context, account, id string) (sqlexecutor.Order, executor.Revision, error) {
	commit, err := c.ask(ctx, "/load?"+url.Values{"account": {account}, "id": {id}}.Encode(), nil)
	return commit.State, commit.Revision, err
}

// Execute implements executor.Executor.
func (c Client) Execute(ctx context.Context, batch sqlexecutor.Batch) (sqlexecutor.Commit, error) {
	if err := batch.CheckScope(); err != nil {
		return sqlexecutor.Commit{}, err
	}
	body, err := json.Marshal(batch)
	if err != nil {
		return sqlexecutor.Commit{}, &executor.StoreError{Kind: executor.StoreSerialization, Err: err}
	}
	return c.ask(ctx, "/execute", body)
}

func (c Client) ask(ctx context.Context, path string, body []byte) (sqlexecutor.Commit, error) {
	a, err := post(ctx, "http://"+c.Host+path, body)
	switch {
	case err != nil && c.DeniesLostAnswers:
		err = &executor.StoreError{Kind: executor.StoreUnavailable, Err: err}
	case err != nil:
		err = fmt.Errorf("%w: %w", executor.ErrOutcomeUnknown, err)
	case a.Conflict != nil:
		err = a.Conflict
	case a.Rejected != nil:
		err = a.Rejected
	case a.Mismatch != nil:
		err = a.Mismatch
	}
	return a.Commit, err
}

func post(ctx context.Context, address string, body []byte) (a answer, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return a, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return a, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return a, fmt.Errorf("the server says %s", response.Status)
	}
	err = json.NewDecoder(response.Body).Decode(&a)
	return a, err
}
