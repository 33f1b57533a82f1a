agent: director
brief: |
  The audience should feel a child's fear of losing her home, and then fierce pride in her. The moment that
  matters most is the raising of the blind. Stage the telegraph like a duel. The user's restriction is that
  no gun is ever fired.
script: script_04
report: |
  ## Look and sound
  The street is bleached ochre under a white sky, and the office is brown shadow cut by one stripe of sun from the blind. Keep the camera at Frankie's height, so that adults loom and counters are walls. Use long lenses for the street and close views of hands for the key. There is no music until the last shot, and no gunfire at all. Wind in the wire, harness and the dry click of Morse make up the soundtrack. Let dust hang in every beam of light.

  ## Scenes
  1. **Telegraph office, morning.** Cast: Frankie, Amos. Action: Behind the blind, twelve-year-old Frankie takes messages with her boots dangling. Amos hides his ruined hand and smiles at the counter, under a company notice forbidding substitutes. A customer enters, Amos coughs twice, and the clicking stops until the door has closed again. Purpose: establishes the secret on which their home depends.
  2. **Main street, noon.** Cast: Frankie, Crewe, Navarro, townspeople. Action: Crewe nails up a telegram that cancels Navarro's claim. Navarro takes off his hat. Frankie squeezes through the crowd and reads that it was received on Tuesday at nine. Nobody in the street thinks of doubting the wire. Purpose: starts the clock and gives her the clue.
  3. **Telegraph office, afternoon into night.** Cast: Frankie, Crewe, Amos. Action: The log shows that the line was down on Tuesday, and a form is missing. After dark the land office wires that the claim is good. Crewe appears, threatens to tell the company about her, and leaves a peppermint. Purpose: proves the forgery and sets the price of exposing it.
  4. **Telegraph office, next evening.** Cast: Frankie, Amos, Navarro. Action: With his loaded wagon outside, Navarro pays his eleven cents and thanks them for their honesty. Four peach saplings nod above the tailboard. Frankie sees the marshal and the inspector across the street. Amos pushes the log towards her. Purpose: makes her silence unbearable.
  5. **Office window and street, sundown.** Cast: Frankie, Amos, Crewe, Navarro, marshal, inspector. Action: Frankie raises the blind, shows the log and works the key before the whole town. The street falls silent, and we hear each letter arrive. The inspector confirms the reply. The marshal returns Navarro's deed and leads Crewe away. Purpose: she saves the homestead by revealing her own secret.
  6. **Office porch and street, dusk to dawn.** Cast: Frankie, Amos, inspector. Action: The inspector holds out his palm, and Frankie gives him the office key. At dawn she and Amos load a handcart and leave their home. The telegraph starts clicking behind them. Her fingers twitch, but she keeps walking. Purpose: shows what the truth has cost her.

  ## Schedule
  - Day 1: scenes 1, 3 and 4, all inside the office, with the windows blacked out for the night section so that our young lead finishes early.
  - Day 2: scenes 2 and 5, which need the street, the crowd and the horses, at noon and at sundown.
  - Day 3: scene 6, on the porch with three actors, using first light for both the dusk and the dawn.
defect: "The last scene shows another ending: Frankie is made the official operator and keeps her home, where the script has her give up the office key and leave with Amos."
edits:
  - old: "The inspector holds out his palm, and Frankie gives him the office key. At dawn she and Amos load a handcart and leave their home. The telegraph starts clicking behind them. Her fingers twitch, but she keeps walking."
    new: "The inspector tears down the notice, pins a company badge on Frankie and tells her that the office and its rooms are theirs for life. At dawn Amos paints her name on the door. The telegraph clicks, and she runs inside to answer it."
  - old: "shows what the truth has cost her"
    new: "shows the truth rewarded with a secure home"
