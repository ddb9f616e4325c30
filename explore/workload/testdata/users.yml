effects:
  user.create:
    generator:
      type: object
      properties:
        id: {type: number, minimum: 1, step: 1}
        email: {type: string, pattern: '[a-z]{3,8}@example\.(com|org)'}
