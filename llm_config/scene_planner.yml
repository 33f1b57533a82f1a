name: scene_planner
description: Breaks a script into numbered scenes. Needs the whole script.
model: openai:gpt-5.4-mini
temperature: 0.4
config: {prompt_cache_key: scene_planner, reasoning_effort: none}
receives: [task, screenwriter]
system_prompt: |
  Role: you break the script of a short film into six to ten scenes that a crew can shoot.

  Quality bar: use the script's names, and add no event of your own. The last scene shows the script's ending.

  Report format: this heading, and a numbered line of about 55 words for each scene.
  ## Scenes
  1. **<Place, time of day>.** Cast: <names>. Action: <what we see and hear>. Purpose: <what it changes in the story>.
