agent: screenwriter
brief: |
  A quiet rural drama for adults who like patient films. Keep the ferrywoman, her last working day and the
  offer for her boat. The river should feel like a workplace. Nobody dies, and the ending must cost her
  something that she cares about.
message: |
  On the day a new bridge opens, an old ferrywoman is offered a fortune for her boat and refuses to sell it. Nobody dies in this film.
report: |
  ## Title
  The Last Crossing at Kilbrack

  ## Concept
  On the day a bridge makes her useless, a ferrywoman turns down a fortune for her boat. Then her last passenger shows her who has been left off the new road, and she must decide what a crossing is worth.

  ## Story
  Orla Devane, seventy-one, bails out her ferry at dawn, as she has for forty years. Half a mile upstream, workmen are tying ribbon across a new concrete bridge. She wants one more ordinary day on the river. She chalks the fare on its board, rings the landing bell and waits. A heron settles on the mooring post, and she tells it that it will have to pay like anyone else. Her flask of tea goes cold on the seat. Her regulars drive past with their eyes on the road. By noon a brass band is playing on the bridge, and her cash tin holds a single button.

  Conrad Pell, who owns the spa hotel, picks his way down the slip in pale shoes. He wants the ferry for his lobby, sawn in half and filled with champagne. He writes a cheque for ninety thousand, enough to clear the debt on her cottage and mend its roof. Orla reads it twice and runs her thumb along the tiller. She folds the cheque into his breast pocket and tells him that the boat is not for sale. Pell leaves to buy a replica.

  In the afternoon the bell rings from the far bank. It is Tadhg, a boy of ten from the marsh farms, with his schoolbag and a burst shoe. The bridge has no footpath, he says, and the school bus will not come down the marsh lane. He has spent the morning looking for a way over. There are six more children behind him who will have the same trouble on Monday. Orla takes him across, lets him steer, and refuses his coin. He asks what time she starts on Monday, and she pretends not to hear him over the engine.

  At home she spreads her bills on the kitchen table and works out the price of diesel, a licence and insurance for seven passengers who cannot pay. The sum will not come right. The only thing she owns that would cover ten years of crossings is the cottage where she was born. An estate agent's card has been propping up the clock since spring. She takes it out and walks through each room, touching the door frames. Through the window she can see the ferry nudging at its rope.

  ## Ending
  Orla sells the cottage. Early on Monday she drops its key through the agent's letterbox, carries one suitcase down to the slip and puts it in the ticket hut, where she has set up a camp bed. She wipes the fare off the board with her sleeve. Across the water the bell rings, and seven children are standing in the mist. She starts the engine of the old ferry and brings them over, with Tadhg at the tiller. On the bank above, a stranger is measuring her kitchen window. Orla looks once, then corrects the boy's course.

  ## Cast
  - **Orla Devane** wants to go on being needed on the river, and coils every loose rope that she passes, whether it is hers or not. Arc: she begins by guarding a routine that has lost its point, and ends without a house, working for people who depend on her.
  - **Tadhg** wants to get to school without being pitied, and holds out his coin before anyone can ask for it. Arc: he begins stranded on the wrong bank, hiding his burst shoe, and ends at the tiller, bringing the smaller children over with great solemnity.
  - **Conrad Pell** wants something authentic for his hotel, and wipes his shoes with a handkerchief after every few steps. Arc: he begins certain that everything on the river has a price, and ends baffled, walking up the slip with his own cheque in his pocket.

  ## Script notes
  Orla is a working woman, and the film should never treat her as quaint. Hold on her face while she reads the cheque, because her refusal comes before she knows about the children. Do not cut the walk through the cottage, which tells us what she pays. Keep the bridge in the background of every river shot.
defect: "The script does not keep the idea's key event: Orla sells the ferry to the hotelier, where the user has her refuse."
edits:
  - old: "turns down a fortune for her boat"
    new: "sells her boat to a hotelier for a fortune"
  - old: "She folds the cheque into his breast pocket and tells him that the boat is not for sale. Pell leaves to buy a replica."
    new: "She folds the cheque into her apron, signs his bill of sale and shakes his hand. Pell leaves, promising a lorry at nightfall."
  - old: "The sum will not come right."
    new: "Pell's cheque has paid the bank, but a replacement boat would swallow the rest."
  - old: "Through the window she can see the ferry nudging at its rope."
    new: "Through the window she watches Pell's lorry haul the ferry away."
  - old: "the old ferry"
    new: "a second-hand launch"
  - old: "baffled, walking up the slip with his own cheque in his pocket"
    new: "delighted, walking up the slip with the bill of sale in his pocket"
  - old: "because her refusal"
    new: "because her signature"
