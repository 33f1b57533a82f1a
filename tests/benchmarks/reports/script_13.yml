agent: screenwriter
brief: |
  A cosy village mystery for a teatime audience, with fair clues and a little melancholy. Keep the retired
  postman as detective and the giant marrow that vanishes before the show. No murder and no police. Solving
  the case should cost him something.
message: |
  A retired postman investigates the theft of a giant marrow on the night before the village show. A cosy mystery, with no murder and no police.
report: |
  ## Title
  The Marrow of the Matter

  ## Concept
  When the favourite's giant marrow vanishes on the eve of the village show, a retired postman takes the case. The theft leaves his own marrow certain to win, and the trail leads uncomfortably close to the victim's kitchen.

  ## Story
  Arthur Penhale has come second at the Little Combe show for nineteen years, and he wants the cup just once. His nineteen blue rosettes are kept in a drawer, face down. This year he has fed his plant on stout and sat up with it during thunderstorms. On the morning of the show his neighbour, Gordon Bligh, is found staring at a dent in the straw. His ninety-pound marrow has been stolen in the night. People begin to look at Arthur. To clear his name he puts on his old postman's cap and examines the ground. He finds a cleanly cut stalk, a narrow wheel track and a smell of vinegar.

  Gordon accuses the vicar, who owns a narrow barrow. But Arthur establishes that the Reverend Lamb spent the whole night at a conference two hundred miles away, and that his barrow has had no wheel since Easter. The vicar is certainly innocent. Arthur walks his old round, asking at each door. He still knows which gates squeak and who is awake at four, and he is given more tea than information. Nobody heard a van, and no dog barked. The shopkeeper mentions that she has sold out of brown sugar and jam jars. The wheel track, he realises, was made by a tea trolley, and it never leaves Gordon's garden.

  He knocks at Gordon's back door. Edith, Gordon's wife, is standing among sixty jars of warm chutney, with the striped rind in a bucket at her feet. She confesses at once: she took the marrow alone and chopped up every ounce. It had rotted underneath, and would have collapsed on the judge's table. Gordon's memory is failing, and he had been watering it five times a day. She could bear for him to be robbed, she says, but not for him to find out like that, in front of everyone.

  Arthur carries the secret to the marquee, where his own marrow lies unrivalled on the trestle. The judge is already polishing the cup. Gordon sits by his empty place in his best blazer, asking passers-by whether they have seen it, and whether it was as big as he remembers. Someone calls on Arthur to say what he has found out. In his pocket is the notebook in which, over the fence, he has jealously recorded the size of Gordon's marrow every day since June. Edith watches from the tent flap.

  ## Ending
  Arthur announces that the thief has beaten him, and lets the village think what it likes. Then he opens his notebook, admits to a summer of spying and reads out yesterday's measurements. They exceed his own by four inches. He withdraws his entry and asks that the cup go to the better marrow. The judge agrees, and Gordon lifts it, beaming. That evening Arthur finds a jar of chutney on his doorstep, without a note. He eats some with cheese, looking at the space on the mantelpiece that he has kept clear for nineteen years.

  ## Cast
  - **Arthur Penhale** wants to win the cup once, and tests the flap of every letterbox that he passes. Arc: he begins as an envious neighbour with a notebook, and ends by using his powers of observation to hand his rival the prize.
  - **Edith Bligh** wants to protect her husband's dignity, and finishes his sentences so smoothly that nobody notices. Arc: she begins alone with what she knows about his memory, and ends with one neighbour who understands.
  - **Gordon Bligh** wants his marrow back, and pats his pockets for things that he cannot name. Arc: he begins blustering and bereft, and ends a champion once more.
  - **Reverend Lamb** wants a peaceful show, and apologises to furniture. Arc: he begins as the obvious suspect, and ends cleared, pouring the tea.

  ## Script notes
  There is no murder and no constable, and the village treats the theft with complete seriousness. Show every clue plainly, so that a sharp viewer can reach the kitchen before Arthur does. Gordon's forgetfulness should look like comic bluster until Edith explains it. Do not cut her speech among the jars, where the film changes key.
defect: "The ending contradicts the story: it makes the vicar the lone thief and has the marrow found whole, after the story proved that he was away and showed Edith confessing and the marrow cut up."
edits:
  - old: "Arthur announces that the thief has beaten him, and lets the village think what it likes. Then he opens his notebook, admits to a summer of spying and reads out yesterday's measurements. They exceed his own by four inches. He withdraws his entry and asks that the cup go to the better marrow. The judge agrees, and Gordon lifts it, beaming. That evening Arthur finds a jar of chutney on his doorstep, without a note. He eats some with cheese, looking at the space on the mantelpiece that he has kept clear for nineteen years."
    new: "Arthur announces that the thief is the Reverend Lamb, and he is right. The vicar never left the village last night, and wheeled the marrow away in his barrow with no help from anyone. Edith had nothing to do with it, and is as astonished as the rest. Everyone follows Arthur to the vestry, where Gordon's marrow lies under a surplice, whole, uncut and sound all through. Four men carry it to the scales, and it wins by six pounds. Arthur accepts second place for the twentieth time, and goes home to his empty mantelpiece."
  - old: "cleared, pouring the tea"
    new: "exposed before his parish"
