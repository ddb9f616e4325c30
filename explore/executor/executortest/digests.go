package executortest

import (
	"encoding/json"
	"errors"
	"sync"

	"github.com/unravel-go/unravel/explore/executor"
)

// digestLength is how much of a digest a result keeps: 128 bits, in hex.
const digestLength = 32

// digests remembers digests by the text that they were made of. Executions meet
// the same few states and events again and again, and making their JSON
// canonical would take most of the time.
type digests struct {
	mu   sync.Mutex
	memo map[text]string
}

// A text is an event's type and payload, or a value's JSON.
type text struct {
	event      bool
	name, json string
}

func (d *digests) of(v any) (string, error) {
	encoded, err := json.Marshal(v)
	if err != nil {
		return executor.Digest(v) // for its error, which quotes no data
	}
	return d.recall(text{json: string(encoded)}, func() (string, error) {
		return executor.Digest(json.RawMessage(encoded))
	})
}

// ofOutcome returns the digest of state, and those of the events end to end.
func (d *digests) ofOutcome(state any, events []executor.Event) (ofState, ofEvents string, err error) {
	for _, e := range events {
		digest, err := d.recall(text{true, e.Type, string(e.Payload)}, e.Digest)
		if err != nil {
			return "", "", errors.New("an event's payload is not JSON")
		}
		ofEvents += digest
	}
	ofState, err = d.of(state)
	return ofState, ofEvents, err
}

func (d *digests) recall(key text, compute func() (string, error)) (string, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if digest, ok := d.memo[key]; ok {
		return digest, nil
	}
	digest, err := compute()
	if err != nil {
		return "", err
	}
	if d.memo == nil {
		d.memo = map[text]string{}
	}
	d.memo[key] = digest[:digestLength]
	return d.memo[key], nil
}
