# An event for each changed row, trimmed text, calendar windows, a guard on two rows,
# a default row and computed values.
format: ess/30
system: fleet
version: v1
domain: fleet.cars
types:
  - {name: fleet.cars.Plate, kind: newtype, of: String}
entities:
  - name: fleet.cars.Car
    identity: {name: plate, type: fleet.cars.Plate}
    fields: [{name: depot, type: String}, {name: miles, type: Integer}, {name: trips, type: Integer}]
    lifecycle:
      initial: Parked
      states: [Parked, Driven, Retired]
      transitions: [{name: drive, from: [Parked, Driven], to: Driven}, {name: retire, from: [Parked, Driven], to: Retired}]
errors: [{name: fleet.cars.No}]
events:
  - {name: fleet.cars.Added, fields: [&plate {name: plate, type: fleet.cars.Plate}]}
  - {name: fleet.cars.Drove, fields: [*plate, {name: took, type: Duration}]}
  - {name: fleet.cars.DepotClosed, fields: [{name: cars, type: Integer}]}
  - {name: fleet.cars.Recalled, fields: [*plate, {name: miles, type: Integer}, {name: was, type: fleet.cars.Car.State}]}
commands:
  - name: fleet.cars.Add
    input: [*plate, {name: depot, type: String}]
    outcomes:
      - {name: reserved, when: {depot: {trimmed: {in_ignore_case: [none, unknown]}}}, error: fleet.cars.No}
      - {name: taken, existing_instance: true, error: fleet.cars.No}
      - name: added
        creates: fleet.cars.Car
        instance: plate
        sets: {depot: input.depot, miles: 0, trips: 0}
        emits: [fleet.cars.Added]
        payload: {fleet.cars.Added: {plate: input.plate}}
  - name: fleet.cars.Drive
    input: [*plate, {name: miles, type: Integer}, {name: from, type: Timestamp}, {name: to, type: Timestamp}]
    outcomes:
      - name: at-night
        when: {window: {at: from, days: [fri, sat], from: "22:00", to: "02:00", offset: "+01:00"}}
        error: fleet.cars.No
      - name: drove
        moves: fleet.cars.Car.drive
        instance: plate
        sets: {miles: {expr: subject.miles + input.miles}, trips: {increment: 1}}
        emits: [fleet.cars.Drove]
        payload: {fleet.cars.Drove: {plate: input.plate, took: {expr: input.to - input.from}}}
      - {name: retired, wrong_state: true, error: fleet.cars.No}
  - name: fleet.cars.Tow
    input: [{name: front, type: fleet.cars.Plate}, {name: back, type: fleet.cars.Plate}]
    outcomes:
      - {name: no-front, when_related: {via: input.front, exists: false}, error: fleet.cars.No}
      - {name: no-back, when_related: {via: input.back, exists: false}, error: fleet.cars.No}
      - name: towed
        when_related: {all: [{via: input.front, predicate: state == Driven}, {via: input.back, predicate: state == Parked}]}
        accepts: nothing
      - {name: unfit, error: fleet.cars.No}
  - name: fleet.cars.CloseDepot
    input: [{name: depot, type: String}]
    outcomes:
      - name: closed
        moves: fleet.cars.Car.retire
        instances: {where: depot == input.depot}
        emits: [fleet.cars.DepotClosed, {event: fleet.cars.Recalled, each: changed, when_state: Driven}]
        payload:
          fleet.cars.DepotClosed: {cars: {count: changed}}
          fleet.cars.Recalled: {plate: {changed: plate}, miles: {changed: miles}, was: {changed: state}}
views:
  - name: fleet.cars.Cars
    source: fleet.cars.Car
    consistency: read_your_writes
    fields:
      - *plate
      - {name: state, type: fleet.cars.Car.State}
      - {name: mean, type: Optional<Decimal>, expr: "round(miles / trips, 1, half_up)"}
      - {name: label, type: String, expr: "if trips > 0 then upper(depot) else 'new'"}
  - name: fleet.cars.CarByPlate
    source: fleet.cars.Car
    consistency: read_your_writes
    params: [*plate]
    filter: plate == param.plate
    absent: {row: {depot: nowhere, miles: 0}}
    fields: [*plate, {name: depot, type: String}, {name: miles, type: Integer}]
