agent: screenwriter
brief: |
  A gritty, unsentimental sports drama for adults. Keep the ageing boxer, her last fight and the fact that
  she loses it to her own former pupil. No flashbacks or training montage. The real contest should come
  afterwards, and cost her some pride.
message: |
  A forty-year-old boxer has her last fight against a woman she once trained, and loses. Tell it all in one evening, without flashbacks.
report: |
  ## Title
  The Left Hand Low

  ## Concept
  At forty, a boxer takes one last fight, against the pupil who walked out on her. She loses it, and must then decide whether to sell the secret of the young woman's weakness or give it away.

  ## Story
  In the changing room of a leisure centre, Renata Kovac holds out her hands while her cornerman, Walt, wraps them. She is forty, and tonight is her last fight. She wants to keep her gym open, and even the winner's purse will not cover the arrears. The landlord's last letter is in her kit bag, under the gumshield. A dozen children from her Tuesday class are in the front row, with a banner painted on a bedsheet. Through the wall comes the smack of pads. That is Jodie Marsh, twenty-three, whom Renata taught from the age of eleven, and who left for a bigger stable without saying goodbye. They have not spoken in three years.

  The hall is half full and smells of chlorine. For four rounds Jodie is too quick, and Renata's eyebrow opens. Every punch that lands is one that she taught, and on the stool she catches herself nodding at the footwork. Walt tells her to stop admiring it. In the fifth Renata sees something new: before throwing the right, Jodie lets her left hand sink to her ribs. Renata hooks over it and shakes her to the boots. In the eighth the gap appears again. Renata sees it, but her arm is too slow, and Jodie's right puts her on the canvas. She is still on one knee at ten. The referee raises Jodie's hand.

  Walt is closing the cut when a man in a camel coat lets himself in. He is Lyle Fenner, who manages the hardest puncher in the division, and his fighter meets Jodie in the spring. He has watched the fifth round three times on his phone and cannot see how Renata found the opening. He lays an envelope on the bench. It holds a year's rent for the gym. All he wants is one sentence, and he will wait in the car park until eleven.

  Walt mentions that the last woman to face Fenner's fighter still cannot drive a car. Then he packs his bucket and says no more. Renata counts the money twice. She showers, dresses slowly and walks down the corridor with the envelope in her hand. Through an open door she sees Jodie alone, the winner's belt on the floor beside her, shadowboxing at a mirror and trying to work out what hit her. The left hand sinks. At the end of the corridor, headlights flash.

  ## Ending
  Renata gives the envelope to Walt and tells him to take it back to Fenner. She watches the headlights swing away, and with them her gym. Then she walks into Jodie's room, stands behind her at the mirror and lifts the left glove four inches. Jodie throws the right, and the hand sinks. Renata lifts it again. On the fifth try it stays up. Jodie begins to apologise for leaving, and Renata tells her to keep her chin down. The caretaker turns off the corridor lights while the two of them are still working.

  ## Cast
  - **Renata Kovac** wants to save her gym, and flexes her swollen right hand whenever money is mentioned. Arc: she begins nursing a grudge against the best pupil that she ever had, and ends beaten and broke, a teacher again.
  - **Jodie Marsh** wants to prove that she was right to leave, and bites the tape on her wrist when she is unsure. Arc: she begins unable to look at Renata, and ends as a winner who can still take a lesson.
  - **Walt** wants Renata to retire with her health, and keeps a swab behind his ear. Arc: he begins by following orders, and ends proud to carry one out.
  - **Lyle Fenner** wants an easy night for his fighter, and never removes his gloves. Arc: he arrives certain of a sale, and drives away with nothing.

  ## Script notes
  Everything happens between seven and eleven on one evening, with no flashbacks. The audience must see the left hand drop before anyone explains it. Play Renata's defeat without music or slow motion, as a plain fact. Do not cut her counting the money twice, since she has to be truly tempted.
defect: "The script reverses the idea's key event: Renata wins her last fight, where the user has her lose it."
edits:
  - old: "her. She loses"
    new: "her. She wins"
  - old: "Renata sees it, but her arm is too slow, and Jodie's right puts her on the canvas. She is still on one knee at ten. The referee raises Jodie's hand."
    new: "Renata sees it, finds one more hook, and puts Jodie on the canvas. Jodie is still on one knee at ten. The referee raises Renata's hand."
  - old: "the winner's belt on the floor beside her"
    new: "an ice pack on the floor beside her"
  - old: "beaten and broke"
    new: "victorious but broke"
  - old: "as a winner who can still take a lesson"
    new: "as a loser who can still take a lesson"
  - old: "Renata's defeat"
    new: "Renata's victory"
