"17.1":
  right:
    - |
      def key_for(customer, ticket):
          return f"{len(customer)}:{customer}{ticket}"
  wrong:
    - says: "would share a run"
      code: |
        def key_for(customer, ticket):
            return customer.replace("/", "%2F") + "/" + ticket.replace("/", "%2F")
    - says: "would share a run"
      code: |
        def key_for(customer, ticket):
            return f"{customer}<|#|>{ticket}"
    - says: would share a run
      code: |
        def key_for(customer, ticket):
            return f"{customer}/{ticket}"
    - says: got two keys
      code: |
        import uuid

        def key_for(customer, ticket):
            return uuid.uuid4().hex
    - says: another number in each process
      code: |
        def key_for(customer, ticket):
            return str(hash((customer, ticket)))
"17.2":
  right:
    - |
      import re

      def last_id(received):
          found = re.findall(r"(?m)^id: (\d+)\n(?:.+\n)*\n", received)
          return found[-1] if found else None
  wrong:
    - says: "That is one whole event"
      code: |
        def last_id(received):
            whole = received.strip().split("\n\n")[:-1]
            return int(whole[-1].split()[1]) if whole else None
    - says: was cut off
      code: |
        def last_id(received):
            ids = [line[4:] for line in received.splitlines() if line.startswith("id: ")]
            return ids[-1] if ids else None
    - says: only a first line holds an id
      code: |
        def last_id(received):
            return received.rpartition("id: ")[2].partition("\n")[0] or None
