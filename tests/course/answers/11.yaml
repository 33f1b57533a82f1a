"11.1":
  right:
    - |
      def dearest(usage, price):
          return sorted((own.cost(price), name) for name, own in usage.by_agent.items())[-1][1]
    - |
      def dearest(usage, price):
          def bill(u):
              return (u.input_tokens - u.cached_tokens) * price.input + u.cached_tokens * price.cached + u.output_tokens * price.output
          return sorted((bill(u), n) for n, u in usage.by_agent.items())[-1][1]
  wrong:
    - says: when output is dear
      code: |
        def dearest(usage, price):
            return max(usage.by_agent, key=lambda name: usage.by_agent[name].input_tokens)
    - says: when output is cheap
      code: |
        def dearest(usage, price):
            return max(usage.by_agent, key=lambda name: usage.by_agent[name].output_tokens)
    - says: cached input is cheap
      code: |
        def dearest(usage, price):
            return max(usage.by_agent, key=lambda n: usage.by_agent[n].input_tokens * price.input + usage.by_agent[n].output_tokens * price.output)
"11.2":
  right:
    - |
      def idle_cast(script):
          names = {line.split("**")[1] for line in section(script, "Cast").splitlines()}
          return {name for name in names if all(name not in section(script, h) for h in ("Story", "Ending"))}
  wrong:
    - says: Old Bo appears under Ending
      code: |
        def idle_cast(script):
            names = re.findall(r"\*\*(.+?)\*\*", section(script, "Cast"))
            return [name for name in names if name not in section(script, "Story")]
    - says: only in the cast
      code: |
        def idle_cast(script):
            return [name for name in re.findall(r"\*\*(.+?)\*\*", section(script, "Cast")) if name not in script]
    - says: only in the cast and the script notes
      code: |
        def idle_cast(script):
            names = re.findall(r"\*\*(.+?)\*\*", section(script, "Cast"))
            return [name for name in names if script.count(name) == 1]
    - says: one of the two is enough
      code: |
        def idle_cast(script):
            return [n for n in re.findall(r"\*\*(.+?)\*\*", section(script, "Cast")) if n not in section(script, "Story") or n not in section(script, "Ending")]
"11.3":
  right:
    - |
      def test_expand(expand):
          a, b = report_from("a", "One"), report_from("b", "See {{report:a}}")
          assert expand("{{report:a}}", [a, report_from("a", "Two")]).endswith("Two")
          assert "Thread id" not in expand("{{report:a}}", [a])
          assert "One" not in expand("{{report:b}}", [a, b])
  wrong:
    - says: first report
      code: |
        def test_expand(expand):
            assert expand("{{report:a}}", [report_from("a", "One")]) == "One"
    - says: inside a report
      code: |
        def test_expand(expand):
            assert expand("{{report:a}}", [report_from("a", "One"), report_from("a", "{{task}}")]) == "{{task}}"
    - says: fails on the right version
      code: |
        def test_expand(expand):
            assert expand("{{report:a}}", [report_from("a", "One"), report_from("a", "Two")]) == "One"
