# A binding that creates a row whose identity nobody is told, rows that no command
# creates, and guards that read another row through the subject.
format: ess/27
system: ledger
version: v1
domain: ledger.core
types:
  - {name: ledger.core.PlanId, kind: newtype, of: Integer}
  - {name: ledger.core.OrderId, kind: newtype, of: Uuid}
  - {name: ledger.core.EntryId, kind: newtype, of: Uuid}
entities:
  - name: ledger.core.Plan
    identity: {name: plan_id, type: ledger.core.PlanId}
    fields: [{name: ceiling, type: Integer}]
    invariants: [ceiling > 0]
    lifecycle: {initial: Live, states: [Live]}
  - name: ledger.core.Order
    identity: {name: order_id, type: ledger.core.OrderId}
    fields: [{name: plan_id, type: ledger.core.PlanId}, {name: amount, type: Integer}]
    lifecycle: {initial: Placed, states: [Placed, Held], transitions: [{name: hold, from: [Placed], to: Held}]}
  - name: ledger.core.Entry
    identity: {name: entry_id, type: ledger.core.EntryId}
    fields: [{name: amount, type: Integer}]
    lifecycle: {initial: Booked, states: [Booked]}
errors: [{name: ledger.core.No}]
events:
  - {name: ledger.core.Placed, fields: [{name: order_id, type: ledger.core.OrderId}, {name: amount, type: Integer}]}
  - {name: ledger.core.Booked, fields: [{name: entry_id, type: ledger.core.EntryId}]}
commands:
  - name: ledger.core.Place
    input: [{name: plan_id, type: ledger.core.PlanId}, {name: amount, type: Integer}]
    outcomes:
      - {name: signed-out, external: there is no session, before_row: true, error: ledger.core.No}
      - {name: negative, when: amount < 0, error: ledger.core.No}
      - {name: no-plan, when_related: {via: input.plan_id, exists: false}, error: ledger.core.No}
      - {name: too-much, when_related: {via: input.plan_id, predicate: ceiling < input.amount}, error: ledger.core.No}
      - name: placed
        creates: ledger.core.Order
        instance: order_id
        sets: {plan_id: input.plan_id, amount: input.amount}
        emits: [ledger.core.Placed]
        payload: {ledger.core.Placed: {amount: input.amount}}
  - name: ledger.core.Ship
    input: [{name: order_id, type: ledger.core.OrderId}]
    outcomes:
      - {name: no-order, unknown_instance: true, error: ledger.core.No}
      - {name: small-plan, when_related: {via: plan_id, predicate: ceiling < 2}, error: ledger.core.No}
      - {name: declined, external: the carrier declines, compensates: true, error: ledger.core.No, moves: ledger.core.Order.hold, instance: order_id}
      - name: outranked
        when_related: {entity: ledger.core.Order, where: plan_id == subject.plan_id, forall: amount > 1}
        error: ledger.core.No
      - {name: shipped, deletes: ledger.core.Order, instance: order_id}
  - name: ledger.core.Book
    input: [{name: amount, type: Integer}]
    outcomes: [{name: booked, creates: ledger.core.Entry, instance: entry_id, sets: {amount: input.amount}, emits: [ledger.core.Booked]}]
views:
  - {name: ledger.core.Entries, source: ledger.core.Entry, fields: [{name: entry_id, type: ledger.core.EntryId}, {name: amount, type: Integer}]}
  - name: ledger.core.Orders
    source: ledger.core.Order
    consistency: read_your_writes
    fields: [{name: order_id, type: ledger.core.OrderId}, {name: state, type: ledger.core.Order.State}]
bindings:
  - id: book-when-placed
    when: {event: ledger.core.Placed}
    invoke: {command: ledger.core.Book}
    mapping: {amount: event.amount}
    delivery: at_least_once
    on_failure: drop
