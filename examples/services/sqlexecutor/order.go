package sqlexecutor

import (
	"encoding/json"
	"maps"

	"github.com/unravel-go/unravel/explore/executor"
)

// An Order is the state of a case.
type Order struct {
	Customer string
	Items    map[string]int // quantity by SKU
}

// A Change adds to the quantity of an item, or takes from it.
type Change struct {
	SKU string
	By  int
}

// Apply is the domain. It knows nothing of storage.
func Apply(order Order, change Change) (Order, []executor.Event, error) {
	quantity := order.Items[change.SKU] + change.By
	if quantity < 0 {
		return order, nil, &executor.RejectedError{Code: "negative_quantity", MessageKey: "order.too_few"}
	}
	payload, err := json.Marshal(change)
	if err != nil {
		return order, nil, err
	}
	items := map[string]int{}
	maps.Copy(items, order.Items)
	items[change.SKU] = quantity
	order.Items = items
	return order, []executor.Event{{Type: "quantity_changed", Payload: payload}}, nil
}
