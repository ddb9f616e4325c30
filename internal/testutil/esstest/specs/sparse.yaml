# A specification that leaves much unsaid: no wrong_state, no existing_instance,
# an update without sets, and identities without a type of their own.
format: ess/22
system: sparse
version: v1
domain: sparse.post
preconditions:
  - command: sparse.post.Register
    input:
      depot_id: 00000000-0000-4000-8000-000000000001
      routes: [{to: Zoë, note: null, tolls: {"字": 9007199254740993, z: -1}}, {to: b, tolls: {}}]
types:
  - name: sparse.post.Route
    kind: struct
    fields: [{name: to, type: String}, {name: note, type: Optional<String>}, {name: tolls, type: "Optional<Map<String, Integer>>"}]
entities:
  - name: sparse.post.Depot
    identity: {name: depot_id, type: Uuid}
    fields: [{name: routes, type: List<sparse.post.Route>}]
    lifecycle: {initial: Open, states: [Open], terminal: [Open], transitions: []}
  - name: sparse.post.Parcel
    identity: {name: parcel_id, type: Uuid}
    fields: [{name: caller, type: String}, {name: zone, type: Integer}, {name: grams, type: Integer}, {name: urgent, type: Boolean}]
    invariants: [zone >= 0]
    lifecycle: {initial: Here, states: [Here, Gone], transitions: [{name: send, from: [Here], to: Gone}]}
errors: [{name: sparse.post.No, fields: []}]
events:
  - {name: sparse.post.Registered, fields: [{name: depot_id, type: Uuid}]}
  - {name: sparse.post.Taken, fields: [{name: parcel_id, type: Uuid}, {name: urgent, type: Boolean}, {name: route, type: Optional<sparse.post.Route>}]}
  - {name: sparse.post.Warned}
commands:
  - name: sparse.post.Register
    input: [{name: depot_id, type: Uuid}, {name: routes, type: List<sparse.post.Route>}]
    outcomes:
      - {name: reserved, when: 'depot_id == "00000000-0000-4000-8000-000000000999"', error: sparse.post.No}
      - name: registered
        creates: sparse.post.Depot
        instance: depot_id
        sets: {routes: input.routes}
        emits: [sparse.post.Registered]
        payload: {sparse.post.Registered: {depot_id: input.depot_id}}
  - name: sparse.post.Take
    input:
      - {name: caller, type: String}
      - {name: zone, type: Integer}
      - {name: grams, type: Integer}
      - {name: urgent, type: Boolean}
      - {name: route, type: Optional<sparse.post.Route>}
    outcomes:
      - name: taken
        when: zone >= 0
        creates: sparse.post.Parcel
        instance: parcel_id
        sets: {caller: input.caller, zone: input.zone, grams: input.grams, urgent: input.urgent}
        emits: [sparse.post.Taken]
        payload: {sparse.post.Taken: {urgent: input.urgent, route: input.route}}
      - {name: refused, error: sparse.post.No}
  - name: sparse.post.Reweigh
    input: [{name: parcel_id, type: Uuid}, {name: grams, type: Integer}]
    outcomes:
      - {name: reweighed, when: grams >= 0, updates: sparse.post.Parcel, instance: parcel_id}
      - {name: refused, error: sparse.post.No}
  - name: sparse.post.Send
    input: [{name: parcel_id, type: Uuid}]
    outcomes: [{name: sent, moves: sparse.post.Parcel.send, instance: parcel_id}]
  - name: sparse.post.Warn
    input: [{name: to, type: String}]
    outcomes:
      - {name: warned, emits: [sparse.post.Warned]}
      - {name: down, external: the line is down, error: sparse.post.No}
bindings:
  - id: warn-of-urgent
    when: {event: sparse.post.Taken, where: [defined(event.route), event.urgent == true]}
    invoke: {command: sparse.post.Warn}
    mapping: {to: event.route.to}
    delivery: at_least_once
    on_failure: retry
views:
  - name: sparse.post.Depots
    source: sparse.post.Depot
    consistency: read_your_writes
    fields: [{name: depot_id, type: Uuid}, {name: routes, type: List<sparse.post.Route>}]
  - name: sparse.post.Parcels
    source: sparse.post.Parcel
    consistency: read_your_writes
    filter: caller != "nobody"
    fields: [{name: parcel_id, type: Uuid}, {name: zone, type: Integer}, {name: grams, type: Integer}]
  - name: sparse.post.Zones
    source: sparse.post.Parcel
    params: [{name: zones, type: List<Integer>}, {name: urgent, type: Optional<Boolean>}]
    filter:
      - any: [param.zones.count == 0, {exists: {in: param.zones, as: z, that: zone == z}}]
      - any: [not defined(param.urgent), urgent == param.urgent]
    group_by: [zone]
    fields:
      - {name: zone, type: Integer}
      - {name: callers, type: Integer, aggregate: {count_distinct: caller}}
