generator:
  type: string
  pattern: "[A-Z][a-z]{2,8} (O')?[A-Z][a-z]{2,10}"
