"11.1":
  right:
    - |
      def dearest(usage, price):
          return sorted((own.cost(price), name) for name, own in usage.by_agent.items())[-1][1]
  wrong:
    - says: when output is dear
      code: |
        def dearest(usage, price):
            return max(usage.by_agent, key=lambda name: usage.by_agent[name].input_tokens)
    - says: when output is cheap
      code: |
        def dearest(usage, price):
            return max(usage.by_agent, key=lambda name: usage.by_agent[name].output_tokens)
"11.2":
  right:
    - |
      def idle_cast(script):
          names = {line.split("**")[1] for line in section(script, "Cast").splitlines()}
          return {name for name in names if all(name not in section(script, h) for h in ("Story", "Ending"))}
  wrong:
    - says: Look under both headings
      code: |
        def idle_cast(script):
            names = re.findall(r"\*\*(.+?)\*\*", section(script, "Cast"))
            return [name for name in names if name not in section(script, "Story")]
    - says: only in the cast
      code: |
        def idle_cast(script):
            return [name for name in re.findall(r"\*\*(.+?)\*\*", section(script, "Cast")) if name not in script]
    - says: a name in the notes is no appearance
      code: |
        def idle_cast(script):
            names = re.findall(r"\*\*(.+?)\*\*", section(script, "Cast"))
            return [name for name in names if script.count(name) == 1]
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
