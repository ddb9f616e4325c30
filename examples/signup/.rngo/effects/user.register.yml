trigger: hz(2, day)
channel: db
metadata:
  table: users
generator:
  type: object
  properties:
    email:
      type: string
      pattern: (ana|bo|cy)@example\.(com|org) # few, so that registrations collide
    name:
      type: name
    plan:
      type: select
      options:
        - weight: 4
          generator: {type: constant, value: free}
        - generator: {type: constant, value: team}
