agent: screenwriter
brief: |
  A tight thriller for adults, made for very little money. Keep the interpreter, the stalled lift and the
  secret that she overhears. The camera must stay inside the lift from the first shot to the last. Her
  decision should cost her the career that she wants.
message: |
  An interpreter is stuck in a lift with two businessmen, and learns that one is about to cheat the other. The whole film takes place inside the lift: we never leave it.
report: |
  ## Title
  Between Floors

  ## Concept
  An interpreter is trapped in a lift with her employer and the old man whose company he is about to buy. She alone understands both languages, and she has just learned that the two versions of the contract do not match.

  ## Story
  The doors close on three people. Lena Varga, an interpreter on the last day of her trial month, wants the permanent post that will let her stay in the country. Her employer, Grant Mercer, is taking Mr Bakos to the fortieth floor to sign away his glassworks. Bakos speaks only Hungarian, and carries a box of tumblers as a present. He has put on his funeral suit for the occasion. Lena turns his remarks about the weather into English, and Mercer's replies into something warmer than they were. Between the thirty-first floor and the thirty-second the lift shudders and stops. A voice on the intercom promises an engineer in twenty minutes.

  Bakos sits down on his box and shows them a photograph of his two hundred workers. He is selling only because the contract protects their jobs. Mercer smiles at him, rings his lawyer and, still smiling, says in English that the furnaces will be cold by Christmas. The promise appears only in the Hungarian copy, which has no legal force. He puts the phone away and meets Lena's eyes in the mirror. Bakos asks what the call was about. Lena says that it was about lunch. The old man nods, and says that he hopes there will be soup. She translates that too, and Mercer promises him the best soup in the city. Her hand has begun to shake, so she puts it behind her back.

  The fan dies, and the air in the lift thickens. Mercer proposes that they save time by signing here, and spreads the papers against the steel wall. While Bakos hunts for his spectacles, Mercer draws Lena into the opposite corner, all of four feet away. He tells her softly that her visa form is on his desk, and that he will sign it with the same pen. An interpreter is a pane of glass, he says, and has no opinions.

  Bakos, seeing that she is pale, unpacks a tumbler and pours her the last of his water. He recognises her accent and names the street where her grandmother used to buy bread. He shows her the tiny bubble in the base, by which he can tell who blew it. Above them, tools clank in the shaft. He uncaps the pen, finds the line and pauses. He cannot read the English, he says, so he will ask someone from home. Is there anything else that he ought to know?

  ## Ending
  Lena says that she made a mistake earlier, and would like to correct it. She translates the telephone call word for word, and then says it again in English so that Mercer knows what she has done. Bakos caps the pen. Mercer holds out his hand for her staff pass, and she unclips it. The lift jolts and rises. He steps out at the fortieth floor, while we stay inside with the other two. Lena presses the button for the ground. As the numbers fall, Bakos wraps the tumbler in his handkerchief and puts it in her hands.

  ## Cast
  - **Lena Varga** wants the job that will secure her visa, and looks at the floor while she interprets, as if to remove herself. Arc: she begins proud of being nobody in the conversation, and ends unemployed, having spoken one sentence of her own.
  - **Grant Mercer** wants a signature before noon, and checks his teeth in any polished surface. Arc: he begins so sure of his staff that he says anything in front of them, and ends alone with an unsigned contract and a plastic pass.
  - **Mr Bakos** wants his workers safe after he has gone, and flicks every piece of glass to hear it ring. Arc: he begins as a tired man who is ready to be reassured, and ends still burdened with his factory, but undeceived.

  ## Script notes
  The camera never leaves the lift, even when the doors open. Use the mirror to keep all three faces in view. Subtitle both languages, so that the audience carries the same burden as Lena. Do not cut her lie about lunch, because the ending is her correction of it.
defect: "The script breaks the user's restriction that the film never leaves the lift: its second half is played in the boardroom, on the roof terrace and in the street."
edits:
  - old: "The fan dies, and the air in the lift thickens. Mercer proposes that they save time by signing here, and spreads the papers against the steel wall. While Bakos hunts for his spectacles, Mercer draws Lena into the opposite corner, all of four feet away."
    new: "The engineer frees them, and we follow them down a long corridor into the boardroom, where Mercer spreads the papers on a walnut table. While Bakos hunts for his spectacles, Mercer takes Lena out to the roof terrace, with the whole city below."
  - old: "Bakos, seeing that she is pale,"
    new: "Back in the boardroom Bakos, seeing that she is pale,"
  - old: "Above them, tools clank in the shaft."
    new: "Beyond the windows, clouds cross the river."
  - old: "The lift jolts and rises. He steps out at the fortieth floor, while we stay inside with the other two. Lena presses the button for the ground. As the numbers fall,"
    new: "She and Bakos take the stairs, cross the lobby and walk through the traffic to a park. On a bench by the pond,"
  - old: "The camera never leaves the lift, even when the doors open. Use the mirror to keep all three faces in view."
    new: "Let the film open out after the lift, with wide views of the boardroom, the terrace and the park."
