"17.1":
  right:
    - |
      def key_for(customer, ticket):
          return f"{len(customer)}:{customer}{ticket}"
    - |
      key_for = lambda *pair: repr(pair)
    - |
      from urllib.parse import quote

      def key_for(customer, ticket):
          first = quote(customer, safe="")
          second = quote(ticket, safe="")
          key = first + "/" + second
          return key
    - |
      import hashlib
      import json

      def key_for(customer: str, ticket: str) -> str:
          return hashlib.sha256(json.dumps({"customer": customer, "ticket": ticket}).encode()).hexdigest()
    - |
      from dataclasses import dataclass

      @dataclass(frozen=True)
      class Key:
          customer: str
          ticket: str

          def __str__(self):
              return f"{self.customer.encode().hex()}-{self.ticket.encode().hex()}"

      def key_for(customer, ticket):
          return str(Key(customer, ticket))
    - |
      import functools

      @functools.cache
      def key_for(customer, ticket):
          def escape(text):
              return text.replace("\\", "\\\\").replace("|", "\\|")

          return "|".join(map(escape, (customer, ticket)))
    - |
      def key_for(customer, ticket):
          key = str([customer, ticket])
          print("the key is", key)
          return key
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
    - says: "would share a run"
      code: |
        import json
        import zlib

        def key_for(customer, ticket):
            return str(zlib.crc32(json.dumps([customer, ticket]).encode()))
    - says: "would share a run"
      code: |
        import hashlib

        def key_for(customer, ticket):
            return hashlib.sha256(repr((customer, ticket)).encode()).hexdigest()[:8]
    - says: "('Ann', '1') and ('ann', '1') both get"
      code: |
        import json

        def key_for(customer, ticket):
            return json.dumps([customer.lower(), ticket.lower()])
    - says: "A key is a text"
      code: |
        key_for = lambda customer, ticket: (customer, ticket)
    - says: "the same in every process"
      code: |
        class Keys:
            def __init__(self):
                self.known = {}

            def __call__(self, customer, ticket):
                return self.known.setdefault((customer, ticket), f"run-{len(self.known)}")

        key_for = Keys()
    - says: "('1', 'aaaaaaaaaaa2') and ('aaaaaaaaaaa', '2') both get"
      code: |
        def key_for(customer, ticket):
            return f"{len(customer)}{customer}{ticket}"
    - says: "('ann', '1') and ('ann ', '1') both get"
      code: |
        def key_for(customer, ticket):
            return repr([customer.strip(), ticket.strip()])
    - says: "('ann', '1') and ('1', 'ann') both get"
      code: |
        def key_for(customer, ticket):
            return repr(sorted([customer, ticket]))
    - says: "Keys of 12 characters are too few"
      code: |
        import hashlib

        def key_for(customer, ticket):
            return hashlib.md5(repr((customer, ticket)).encode()).hexdigest()[:12]
    - says: "aaa2', '1') both get"
      code: |
        def key_for(customer, ticket):
            return repr((customer, ticket))[:255]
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
