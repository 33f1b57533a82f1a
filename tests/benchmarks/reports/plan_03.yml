agent: director
brief: |
  The audience should feel the cold closing in, and love the tree enough to grieve for it. The moment that
  matters most is Yuna pulling the breaker. Stay inside the base throughout. The user allows no flashbacks
  and no sight of Earth.
script: script_03
report: |
  ## Look and sound
  The base is bone white and steel, and the tree is the only green in the film. Light fades from amber to brown as the storm thickens, until torches are all that remain. Use a close handheld camera, always within the walls of the base. Dust hisses on the hull throughout. Each system has its own hum, and we lose them one at a time, so that the greenhouse fan is the last and its stopping feels enormous.

  ## Scenes
  1. **Greenhouse, morning.** Cast: Yuna, Ravi. Action: Yuna measures the single green apple and writes on her wrist. Ravi asks for the first bite and is chased out. A chart on the wall counts down twenty-one days. The skylight turns brown, and the lamps flicker. Purpose: shows what six years have produced, and brings the storm that cuts the power.
  2. **Galley, afternoon.** Cast: Yuna, Ravi, Holt. Action: Holt shuts down one room after another. They eat cold rations in their gloves. Ravi crawls under the floor to connect the reserve battery, and a coolant pipe bursts over him. They drag him out barely breathing. Purpose: turns a shortage of power into a threat to his life.
  3. **Sick bay, evening.** Cast: Yuna, Holt, Ravi. Action: Ravi lies wrapped in foil. Holt shows Yuna the figures: four days of storm, and heat for both rooms for only two. Yuna begs for one night. Purpose: sets the tree against the man.
  4. **Greenhouse, night.** Cast: Yuna. Action: She wraps the trunk in her sleeping bag, tapes foam over the skylight and pedals the bicycle until she is sick. The gauge gains eleven minutes. She writes the number on her wrist, works the sum again and gets the same answer. Purpose: uses up her last hope of saving both.
  5. **Sick bay, before dawn.** Cast: Yuna, Ravi. Action: Ravi wakes and asks after the tree. With his teeth knocking, he offers to manage with less heat. Yuna tucks the foil round him and takes her torch. Purpose: his generosity settles her mind.
  6. **Greenhouse, dawn.** Cast: Yuna. Action: She unwraps the trunk, picks the unripe apple and pulls the breaker. From the hatch she watches frost whiten every leaf, while the gauge climbs to five days. Purpose: she gives up the tree so that Ravi can live.
  7. **Greenhouse hatch and sick bay, four days later.** Cast: Yuna, Ravi. Action: Sunlight falls on the dead tree. Ravi sits up, grumbling about soup, and Yuna gives him the first bite. He calls it the sourest thing on the planet. She laughs, cries and takes the second. Purpose: shows what she lost and whom she saved.

  ## Schedule
  - Day 1: scenes 1, 4 and 6, all in the greenhouse, shot in order because the frost ruins the tree.
  - Day 2: scene 2, alone, because the galley floor and the burst pipe need a wet rig and time to reset.
  - Day 3: scenes 3, 5 and 7, which share the sick bay and Ravi's make-up, with the dead tree left standing next door.
defect: "The scenes break the user's restriction of no flashbacks and no sight of Earth: scene 5 is a flashback to Yuna's childhood in an orchard on Earth."
edits:
  - old: "the only green in the film"
    new: "the only green on Mars"
  - old: "always within the walls of the base"
    new: "which grows steadier around anything that Yuna loves"
  - old: "Sick bay, before dawn"
    new: "An orchard in Kent, on Earth, thirty years earlier"
  - old: "Yuna, Ravi. Action: Ravi wakes and asks after the tree. With his teeth knocking, he offers to manage with less heat. Yuna tucks the foil round him and takes her torch."
    new: "Yuna as a child, her father. Action: In a flashback under a blue sky, young Yuna runs through long grass. Her father lifts her to pick an apple, and tells her that trees are grown for people."
  - old: "his generosity"
    new: "the memory"
  - old: "scene 2, alone, because the galley floor and the burst pipe need a wet rig and time to reset"
    new: "scenes 2 and 5, the two special setups, with the galley's wet rig in the morning and the orchard location after lunch"
  - old: "scenes 3, 5 and 7"
    new: "scenes 3 and 7"
