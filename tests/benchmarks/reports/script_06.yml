agent: screenwriter
brief: |
  A warm animated fable for children of four to eight, funny and never frightening for long. Keep the hermit
  crab, the splendid shell and the falling tide. There are only animals, with no people anywhere. The hero
  should give up something that he loves.
message: |
  An animation for small children: a vain hermit crab finds the finest shell on the beach, on the day that his rock pool starts to dry up. Animals only, no people.
report: |
  ## Title
  Pascal's Palace

  ## Concept
  A vain hermit crab moves into the finest shell on the beach and will not let anyone touch it. When the hottest day of summer dries up his rock pool, it is the only thing around that can hold water.

  ## Story
  Pascal the hermit crab lives in a dented winkle shell, and he wants very much to be admired. One morning the tide leaves a pink conch beside his rock pool, glossy as a sweet and five times his size. He moves in at once. He polishes it with seaweed and parades it round the rim. Mimi the shrimp asks whether she may look inside, and old Bartle the blenny asks whether he may rest in its shade. Pascal says no. They might leave marks. He draws a line around himself in the sand, and asks everyone to do their admiring from the other side of it.

  The sun climbs, and the sea goes out farther than it has ever gone. Water trickles away through a new crack in the bottom of the pool. Bartle tries to plug it with a pebble, then with his own tail. Mimi tries a blob of seaweed, which makes a rude noise and pops out. They call to Pascal for help, but deep inside the conch he can hear only a lovely sound like applause. By midday the pool is the size of a plate, and Mimi's six babies are crowded into the middle of it. Pascal does not notice. His shell holds a cool, deep drink of seawater, and he is busy looking at himself in a bubble.

  He sets off to show the conch to the gulls. The easy path winds on for hours, so he stops at the top of a steep, stony slope, with the sea glittering at its foot. A mussel shell slips over the edge and arrives at the bottom in pieces. Pascal shudders and backs away. He checks himself all over for chips. The gulls glance at him, yawn and fly off. It is no fun being splendid alone, he finds, so he drags himself home to be admired by his neighbours.

  The pool is now a puddle. Bartle lies on his side, fanning the babies with one fin, and Mimi is too dry to speak above a whisper. Even so, she tells Pascal that his shell looks lovely. He goes pinker than the conch. He can walk on land, but they cannot, and the tide will not be back until dark. As he shifts his feet, the water sloshes inside his shell. He looks at his friends, then at the stony slope, then at his beautiful unscratched home.

  ## Ending
  Pascal climbs out, small and bare, and helps Bartle, Mimi and all six babies into the water inside the conch. He pushes it to the slope, jumps on the back and steers. Every stone knocks off another piece of pink. At the bottom the shell bursts on the last rock and spills everyone safely into the sea. Pascal looks at the bits and sniffs. Then Mimi and the babies come through the shallows, towing a dented winkle from the sea bed, just like his old one. He puts it on. Everyone tells him how fine he looks, and he invites them to touch it.

  ## Cast
  - **Pascal** wants to be admired, and stops to check his reflection in every bubble and wet stone. Arc: he begins as a show-off who will not share so much as his shade, and ends back in a dented winkle, loved for what he gave away.
  - **Mimi** wants to keep her six babies together, and counts them with her feelers whenever anything happens. Arc: she begins a little dazzled by her grand neighbour, and ends by bringing him a home when he has none.
  - **Bartle** wants a quiet nap in the shade, and blows one slow bubble before each remark. Arc: he begins as a grumbler who says that he needs nobody, and ends whooping louder than the babies on the ride down.

  ## Script notes
  There are no people, footprints or litter in this world. Pascal is silly and never cruel, so that children can like him from the start. Show the pool shrinking against the same striped pebble each time. Do not cut Mimi's whispered compliment, because getting what he wanted at the worst moment is what changes him.
defect: "The ending does not follow from the story: it drops the drying pool and the stranded friends, and has Pascal win a sledge race on a snowy mountain against rivals who never appeared."
edits:
  - old: "Pascal climbs out, small and bare, and helps Bartle, Mimi and all six babies into the water inside the conch. He pushes it to the slope, jumps on the back and steers. Every stone knocks off another piece of pink. At the bottom the shell bursts on the last rock and spills everyone safely into the sea. Pascal looks at the bits and sniffs. Then Mimi and the babies come through the shallows, towing a dented winkle from the sea bed, just like his old one. He puts it on. Everyone tells him how fine he looks, and he invites them to touch it."
    new: "High on a snowy mountain, the final of the winter sledge race is about to begin. Pascal has trained for it all his life, and his old rival, Duke the reindeer, is waiting at the starting line. They hurtle between the pine trees, neck and neck. At the last bend Pascal remembers what his coach the owl always told him, leans left and wins by a whisker. The marmots carry him round the frozen lake. He gives his silver cup to Duke, the two agree to open a skiing school together, and snow falls softly on the cheering crowd."
  - old: "back in a dented winkle, loved for what he gave away"
    new: "as a champion who can be generous to a rival"
  - old: "ends by bringing him a home when he has none"
    new: "stays kind to him even when she has nothing left"
  - old: "ends whooping louder than the babies on the ride down"
    new: "turns out to be the one who works hardest for the babies"
