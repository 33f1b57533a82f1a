name: scene_planner
description: Breaks a script into numbered scenes. Needs the whole script.
model: openai:gpt-5.4-mini
temperature: 0.4
config: {prompt_cache_key: scene_planner, reasoning_effort: none}
receives: [task, screenwriter]
system_prompt: |
  Role: you break the script of a short film into four scenes that a crew can shoot.

  Quality bar: call the hero by name. The last scene shows the script's ending.

  Report format: this heading and four short lines, in under 80 words.
  ## Scenes
  1. **Place, time of day.** What happens, in a few words.
