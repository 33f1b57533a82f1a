agent: director
brief: |
  Small children should giggle at Pascal, worry a little for his friends and cheer at the end. The moment
  that matters most is when he climbs out of the conch. Keep every picture simple to read. The user wants
  animals only, with no people.
script: script_06
report: |
  ## Look and sound
  Use stop-motion with felt animals, sugar sand and water made of blue glass beads. The conch is the glossiest thing on the beach. Keep the camera at crab height, with simple, steady shots that a small child can read. The light goes from lemon morning to a white noon, and softens to peach at the sea. Pascal has a pompous bassoon tune, and the babies have six notes on a xylophone. Record the voices together, so that the actors can interrupt each other and laugh. There are no people, footprints or litter anywhere.

  ## Scenes
  1. **Rock pool, morning.** Cast: Pascal, Mimi, Bartle. Action: Pascal finds the pink conch, drops his dented winkle and moves in. He polishes it and parades round the rim. Mimi asks to look inside and Bartle asks for shade, and he refuses both. He draws a line around himself in the sand, and waves them back to the other side of it. Purpose: gives him his treasure and shows his vanity.
  2. **Rock pool, midday.** Cast: Pascal, Mimi, Bartle, the babies. Action: Water trickles out through a crack. Bartle tries a pebble, then his tail. The babies crowd into a pool the size of a plate, while Pascal admires himself in a bubble. Purpose: starts the danger that he fails to notice.
  3. **Top of the stony slope, afternoon.** Cast: Pascal, gulls. Action: Pascal poses above the distant sea. A mussel shell slips over the edge and smashes, and he backs away. The gulls yawn and fly off, so he trudges home. Purpose: shows the quick way to the sea, and what it does to shells.
  4. **Rock pool, late afternoon.** Cast: Pascal, Mimi, Bartle, the babies. Action: In the last puddle Bartle fans the babies. Mimi whispers that the shell looks lovely. Pascal blushes, hears the water slosh inside it, and looks towards the slope. Purpose: he sees that only his shell can save them.
  5. **Stony slope, towards sunset.** Cast: Pascal, Mimi, Bartle, the babies. Action: Pascal climbs out, bare, and helps everyone into the water in the conch. He steers it down the slope, losing pink chips at every stone, while Bartle whoops. It bursts on the last rock and spills them safely into the sea. Purpose: he gives up his treasure for his friends.
  6. **Shallows, evening.** Cast: Pascal, Mimi, Bartle, the babies. Action: Pascal sniffs over the pink pieces. Mimi and the babies tow in a dented winkle, just like his old one, and he puts it on. Everyone says how fine he looks, and he invites them to touch it. Six tiny pairs of feelers pat the dent, one after another, as the sun goes down. Purpose: he is admired at last, and ready to share.

  ## Schedule
  - Day 1: scenes 1, 2 and 4, on the rock pool set, in order, so that we can take away beads as it dries.
  - Day 2: scenes 3 and 5, which share the slope, with the breakable conch saved for last.
  - Day 3: scene 6, on the shallows set, which needs the wave rig and the evening light.
defect: "The scenes tell a different story: an octopus steals the conch and Pascal wins it back in a dancing contest, and the pool never dries up."
edits:
  - old: "The light goes from lemon morning to a white noon, and softens to peach at the sea."
    new: "The light goes from lemon morning to a green cave, and softens to peach at the sea."
  - old: "the babies. Action: Water trickles out through a crack. Bartle tries a pebble, then his tail. The babies crowd into a pool the size of a plate, while Pascal admires himself in a bubble."
    new: "an octopus. Action: While Pascal naps beside the brimming pool, Queen Inka the octopus tickles him out of the conch and carries it off as a hat. His friends promise to help him get it back."
  - old: "starts the danger that he fails to notice"
    new: "gives him an enemy and a quest"
  - old: "Top of the stony slope"
    new: "Kelp forest"
  - old: "gulls. Action: Pascal poses above the distant sea. A mussel shell slips over the edge and smashes, and he backs away. The gulls yawn and fly off, so he trudges home."
    new: "Mimi, Bartle. Action: The three follow a trail of ink through the weed. Disguised as a starfish, they tiptoe past two eel sentries and find the door of the queen's cave."
  - old: "shows the quick way to the sea, and what it does to shells"
    new: "takes the friends into the thief's kingdom"
  - old: "4. **Rock pool"
    new: "4. **Octopus's cave"
  - old: "the babies. Action: In the last puddle Bartle fans the babies. Mimi whispers that the shell looks lovely. Pascal blushes, hears the water slosh inside it, and looks towards the slope."
    new: "the octopus. Action: Pascal challenges the queen to a dancing contest for the conch. He tap-dances faster and faster, until she ties all eight legs in a knot and has to hand it over."
  - old: "he sees that only his shell can save them"
    new: "he wins back his shell by his own talent"
  - old: "Pascal climbs out, bare, and helps everyone into the water in the conch. He steers it down the slope, losing pink chips at every stone, while Bartle whoops."
    new: "Pascal leads a victory parade and gives everyone a ride on the conch. Bowing to the crowd, he trips, and it runs away down the slope, while Bartle whoops."
  - old: "he gives up his treasure for his friends"
    new: "his showing off costs him the prize"
  - old: "scenes 1, 2 and 4, on the rock pool set, in order, so that we can take away beads as it dries"
    new: "scenes 1 and 2, on the rock pool set, which stays dressed and full of beads for both"
  - old: "scenes 3 and 5, which share the slope, with the breakable conch saved for last"
    new: "scenes 3 and 4, which share the underwater set and its green lamps"
  - old: "scene 6, on the shallows set, which needs the wave rig and the evening light"
    new: "scenes 5 and 6, on the shore set, which needs the wave rig and the broken conch"
