agent: screenwriter
brief: |
  A tender, funny romance for adults. Keep the baker, the bus driver and their courtship through notes in
  the lost property box. The user wants no phones or computers on screen. Let the hero risk something that
  she has always protected.
message: |
  A night baker and the driver of the first morning bus fall in love through notes left in the bus's lost property box. No phones or computers.
report: |
  ## Title
  Lost Property

  ## Concept
  A night baker who hates to be heard speaking falls for the driver of the first bus, one scribbled note at a time. When he is moved to another route, she has a single journey left in which to say something.

  ## Story
  Salma Haddad bakes alone from ten until five, which suits her, because she has a stammer and bread asks no questions. Each morning she rides home on the number 12, in the back seat. One day she leaves a glove behind. The next morning it is in the lost property box by the door, holding a note from the driver, whom she has never spoken to. It says that the glove behaved well but missed her. She reads it three times, and that night she deliberately loses a cardamom bun.

  The box becomes their post office. The driver, Tomas, reports that the bun was not claimed within the legal period and has been dealt with. She loses a drawing of the moon over the ovens. He loses a list of the foxes on his route, with their names. By Christmas they have argued about raisins, exchanged their worst school reports and lost, between them, nine gloves and a small potted fern. She keeps every note in a flour tin above the mixer. On paper Salma is quick and wicked, and she wants to stay that way for ever. Whenever he turns to say good morning, she pulls up her scarf and hurries off by the middle door.

  Mrs Oyelaran, a hospital cleaner who sits at the front, follows the affair like a serial. By February she has had enough, and tells Salma that the poor man has started ironing his uniform. That same morning there is a note inside an umbrella. Tomas loves her, and he is being transferred to the coast depot after Friday. He would turn it down if she asked him to, but he needs to hear it from her, because he cannot stake his life on a cardboard box.

  Salma practises all Thursday night, saying his name to the loaves. It sticks every time. She tries whispering it, singing it and creeping up on it from the middle of a sentence, and burns a tray of rolls. She writes the best letter of her life instead, and takes it to the stop. But a strike has closed the railway, and Friday's bus is packed with commuters. The lost property box has been removed to make room. She is pushed to the very back, forty strangers away from him, with the letter crushed in her fist. Her stop comes up. In the mirror she sees his eyes searching for her.

  ## Ending
  Salma lets the doors close, puts the letter in her pocket and pulls down her scarf. She calls his name along the whole length of the bus. It takes her eleven seconds, and every head turns to watch her struggle. Someone sniggers. Scarlet, she keeps going until she has asked him to stay. Tomas pulls on the handbrake and switches on his microphone. In a voice that shakes, he announces that this driver terminates here. Mrs Oyelaran moves her bag off the front seat, and Salma walks up the aisle, her secret gone, and sits where they can talk.

  ## Cast
  - **Salma Haddad** wants to be loved without being heard, and pulls her scarf over her mouth whenever someone looks likely to ask a question. Arc: she begins brilliant on paper and invisible in person, and ends stammering in front of a full bus, and finishing her sentence.
  - **Tomas** wants to meet the woman who writes the notes, and raises one finger from the wheel to every fox. Arc: he begins content with a game that brightens his shift, and ends by asking for something real, and staying for it.
  - **Mrs Oyelaran** wants a happy ending before she retires, and saves the seat beside her with an enormous handbag. Arc: she begins as a spectator who pretends to be asleep, and becomes the one person willing to tell Salma the truth.

  ## Script notes
  There are no phones or computers, even among the commuters. We read the notes in their own handwriting, without a voice-over. The stammer is never a joke, and no listener should finish a word for her. Do not cut the night of practice among the loaves, because it shows how much a single name costs her.
defect: "The ending contradicts the story: it says that Salma and Tomas have been married for thirty years and that she has never baked, though the story is about a baker courting a stranger."
edits:
  - old: "Salma lets the doors close, puts the letter in her pocket and pulls down her scarf. She calls his name along the whole length of the bus. It takes her eleven seconds, and every head turns to watch her struggle. Someone sniggers. Scarlet, she keeps going until she has asked him to stay. Tomas pulls on the handbrake and switches on his microphone. In a voice that shakes, he announces that this driver terminates here. Mrs Oyelaran moves her bag off the front seat, and Salma walks up the aisle, her secret gone, and sits where they can talk."
    new: "Salma and Tomas have been married for thirty years, and have talked over breakfast on every day of them. They have never written each other so much as a line. Salma, a barrister who has never baked a loaf or taken a bus, drives him to the surgery where he has always worked as a dentist. In the car park she tells him fluently that she is tired of the sound of his voice, and that she has sold their house. He nods and hands over his keys. Their three grown sons arrive to help her pack."
  - old: "stammering in front of a full bus, and finishing her sentence"
    new: "by saying aloud exactly what she thinks"
  - old: "by asking for something real, and staying for it"
    new: "by accepting the answer that he is given"
