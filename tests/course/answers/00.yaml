"00.1":
  right:
    - |
      def give_note(agency, run, note):
          agency.run(f"A note: {note}", thread_id=run.thread_id)
    - |
      give_note = lambda agency, run, note: agency.run(note, run.record.thread_id)
  wrong:
    - says: Pass its .thread_id
      code: |
        give_note = lambda agency, run, note: agency.run(note, thread_id=run)
    - says: started a new thread
      code: |
        give_note = lambda agency, run, note: agency.run(note, thread_id=None)
    - says: never sent
      code: |
        give_note = lambda agency, run, note: run
"00.2":
  right:
    - |
      def wordiest(run):
          return sorted((usage.output_tokens, name) for name, usage in run.usage.by_agent.items())[-1][1]
  wrong:
    - says: read the most
      code: |
        wordiest = lambda run: max(run.usage.by_agent.items(), key=lambda pair: pair[1].input_tokens)[0]
    - says: Return the agent's name
      code: |
        wordiest = lambda run: max(usage.output_tokens for usage in run.usage.by_agent.values())
    - says: has the most output_tokens
      code: |
        wordiest = lambda run: max(run.usage.by_agent)
