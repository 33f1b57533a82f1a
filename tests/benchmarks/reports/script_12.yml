agent: screenwriter
brief: |
  A wry folk fantasy for families, with the feel of a tale told in winter. Keep the tax collector, the
  dragon and the moment when she finds that it has no treasure at all. The dragon is not killed. The
  collector should lose something by being fair.
message: |
  A royal tax collector is sent to assess a dragon's hoard, and finds that the dragon has no treasure at all. The dragon must not be killed.
report: |
  ## Title
  The Assessment

  ## Concept
  The kingdom's most exact tax collector climbs a mountain to value a dragon's hoard, and finds that there is not a penny in the cave. What she writes in her ledger will decide both her promotion and the fate of a village.

  ## Story
  Maud Quill has never been out by a farthing, and she wants the silver chain of the Chief Assessor. Chancellor Voss dangles it over his desk. It is hers if she brings back a valuation of the dragon of Mount Harrow, who has not paid tax in three hundred years. The army will collect whatever she writes down. Maud packs her scales and a cheese sandwich. On the way she passes through a village where, in the depth of winter, roses are blooming and nobody wears a coat. Washing dries on the lines, and cats lie stretched on the warm cobbles. When she asks the way to the dragon, the baker, the smith and the priest all point in different directions. She makes a note of it.

  A goatherd named Wick leads her up to the cave, trying several wrong paths first. She knocks on the rock, shows her warrant and lights her lantern. The cave is bare. She taps the walls, sifts the dust and looks under the tail, and finds not one coin, cup or jewel. The dragon, Old Ember, admits that he has never had any treasure. He let the story spread because he was ashamed.

  Maud stays the night to check her figures. She has been threatened by dukes and wept on by bishops, but no taxpayer has ever before lent her his tail as a draught excluder, and she lies awake for a while. She wakes to see Ember put his jaws to a crack in the floor and breathe fire into it until he is grey with tiredness. Wick explains that the crack runs under the village. It warms the wells, the fields and the cradles, and it has done so every night for three centuries. If soldiers come to dig up the mountain, the dragon will have to leave, and the valley will freeze within a week.

  She walks down and reports what she has seen. Voss has already ordered a new palace on the strength of the hoard, and refuses to believe in an empty cave. The gold must be buried, he says. He pushes the ledger at her and tells her to enter four million owing, so that the army can march. Maud turns the pages of the tax code. Rule ninety says that a supplier of public heating is exempt, and that an assessor's seal is final. Voss lays the chain beside the inkwell.

  ## Ending
  Maud writes that the dragon owes nothing, cites rule ninety, and brings down her seal before Voss can snatch the book. The army unsaddles its horses. Voss drops the silver chain back in its drawer, dismisses her and has her scales broken on the palace steps. She walks out through the snow with the pieces in her bag, and keeps walking until she comes to roses. That night she sits in the empty cave with Wick, sharing her sandwich three ways. Ember toasts it for them, very gently, and turns back to his work.

  ## Cast
  - **Maud Quill** wants the Chief Assessor's chain, and licks her pencil before delivering bad news. Arc: she begins believing that whatever matters can be weighed, and ends without an office, having made the most accurate assessment of her life.
  - **Old Ember** wants to be thought a proper dragon, and spreads his wings to hide the bare floor. Arc: he begins dreading inspection, and ends valued for the work that he does.
  - **Chancellor Voss** wants his palace, and builds little towers of sealing wax. Arc: he begins as master of the rules, and ends beaten by one of them.
  - **Wick** wants the stranger gone, and whistles whenever he lies. Arc: he begins by leading Maud astray, and ends by making room for her.

  ## Script notes
  Play the fantasy as ordinary working life, and let nobody be amazed by a dragon. Ember is alive and unharmed at the end. The lantern moving over the empty floor is the central image, so give it time. Do not cut the roses, which pose a question long before Maud thinks to ask it.
defect: "The script does not keep the idea's key event: Maud finds the cave heaped with gold, where the user has her find that the dragon has no treasure."
edits:
  - old: "that there is not a penny in the cave"
    new: "the greatest heap of gold that she has ever seen"
  - old: "The cave is bare. She taps the walls, sifts the dust and looks under the tail, and finds not one coin, cup or jewel. The dragon, Old Ember, admits that he has never had any treasure. He let the story spread because he was ashamed."
    new: "The cave is heaped to the roof with gold. She weighs crowns, counts rubies and finds nine more chests under the tail. The dragon, Old Ember, admits that the treasure is all his, and worth four million. He cannot sleep on anything else."
  - old: "refuses to believe in an empty cave. The gold must be buried, he says."
    new: "is overjoyed to hear how large it is. He wants every coin, he says."
  - old: "the empty cave"
    new: "the glittering cave"
  - old: "spreads his wings to hide the bare floor"
    new: "spreads his wings to hide his piles of coins"
  - old: "The lantern moving over the empty floor is the central image, so give it time."
    new: "The lantern moving over the hills of gold is the central image, so give it time."
