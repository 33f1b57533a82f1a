agent: director
brief: |
  The audience should laugh, and then be surprised by how much they care. The moment that matters most is
  Bruno spoiling his perfect glass. Keep the comedy physical and exact. The user's restriction is firm:
  nobody speaks a word in the whole film.
script: script_02
report: |
  ## Look and sound
  The office is grey and beige, while the world outside is bright blue, with Bruno's red overalls at its centre. Frame each window squarely, like a panel in a comic strip, and let the action play in wide shots. Nobody speaks. Outside we hear wind, rope and the squeak of rubber, and inside we hear typing and the clock. A clarinet follows Bruno, a tuba follows Grubb, and the two join in a waltz for the last scene. Every sound effect should land exactly on the beat.

  ## Scenes
  1. **Foot of the tower, morning.** Cast: Bruno, Grubb. Action: Bruno lines up his buckets and pats the picture of the Golden Squeegee on his rail. Grubb shows the trophy in its box, taps his watch and holds up five fingers. Bruno salutes and rises. A raindrop falls towards a finished pane, and he catches it in his cap without looking. Purpose: sets the prize, the deadline and the rule against smears.
  2. **Nineteenth floor, late morning.** Cast: Bruno, Ines, colleagues. Action: Through the glass Bruno sees Ines put a birthday candle in a cupcake. Colleagues bring her only invoices, and she hides it in a drawer. He rises one floor, stops, comes back and knocks. Purpose: he notices the birthday that everyone has forgotten.
  3. **Cradle, midday.** Cast: Bruno, Ines, a pigeon. Action: Bruno makes balloons from gloves and bunting from cloths, then waltzes with his mop. The pigeon gets a hat. Ines shakes with laughter and folds a paper crown, while the office types on. Purpose: he gives her a party, but nobody else sees it.
  4. **Pavement and stairwell, afternoon.** Cast: Grubb. Action: Grubb's binoculars stop on the bunting. He polishes the lenses, looks again, seizes the trophy and charges up the stairs, wilting a little more at each landing. By the tenth he has shed his coat, and by the fifteenth he is on all fours, pushing the velvet box ahead of him. Purpose: brings authority towards Bruno and starts the race against the clock.
  5. **Upper floors and cradle, just before five.** Cast: Bruno, Ines, Grubb. Action: Bruno finishes the tower at frantic speed. Descending, he sees coats going on and Ines removing her crown. Grubb staggers in and lifts the trophy. Bruno looks at the perfect glass, then at his suds. Purpose: forces him to choose between the prize and her.
  6. **Nineteenth floor, five o'clock.** Cast: Bruno, Ines, Grubb, colleagues. Action: Bruno soaps a cake and an arrow across six windows. The office turns to Ines and lights her candle. Grubb shuts the trophy away. Bruno lets his picture blow off, meets her palm through the pane and leaves the print. Purpose: he loses the prize, and she is seen.

  ## Schedule
  - Day 1: scenes 1 and 4, which use the real pavement and stairwell, and need only Bruno and Grubb.
  - Day 2: scenes 3 and 5, which share the moving cradle rig, the wind machine and the stunt supervisor.
  - Day 3: scenes 2 and 6, both on the office set, in that order because the soap spoils the glass.
defect: "The scenes tell a different story: Bruno and Ines foil a safe robbery, and the forgotten birthday and the party outside the glass are gone."
edits:
  - old: "Ines, colleagues"
    new: "Ines, two burglars"
  - old: "Through the glass Bruno sees Ines put a birthday candle in a cupcake. Colleagues bring her only invoices, and she hides it in a drawer. He rises one floor, stops, comes back and knocks."
    new: "Through the glass Bruno sees two masked burglars tie Ines to her chair and start drilling the company safe. He ducks below the sill, peers up again, and winks at her over his sponge."
  - old: "he notices the birthday that everyone has forgotten"
    new: "he becomes the only witness to a robbery"
  - old: "Ines, a pigeon"
    new: "Ines, the burglars"
  - old: "Bruno makes balloons from gloves and bunting from cloths, then waltzes with his mop. The pigeon gets a hat. Ines shakes with laughter and folds a paper crown, while the office types on."
    new: "The burglars climb onto the cradle with sacks of gold. Bruno soaps the boards, and they skate helplessly from end to end. Ines wriggles free of her ropes and sets off the alarm."
  - old: "he gives her a party, but nobody else sees it"
    new: "he cuts off the gang's escape"
  - old: "on the bunting"
    new: "on the sacks of gold"
  - old: "Upper floors and cradle"
    new: "Roof and cradle"
  - old: ". Action: Bruno finishes the tower at frantic speed. Descending, he sees coats going on and Ines removing her crown. Grubb staggers in and lifts the trophy. Bruno looks at the perfect glass, then at his suds."
    new: ", the burglars. Action: Bruno chases the burglars round the roof with his mop. Ines drops buckets over their heads, and Grubb winches them up by their belts, as the gold spills out at his feet."
  - old: "forces him to choose between the prize and her"
    new: "the three of them defeat the gang"
  - old: "colleagues. Action: Bruno soaps a cake and an arrow across six windows. The office turns to Ines and lights her candle."
    new: "office staff. Action: Bruno soaps an arrow across six windows to show the police where the burglars hang. The office applauds Ines."
