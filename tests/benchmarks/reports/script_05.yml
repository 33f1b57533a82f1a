agent: screenwriter
brief: |
  A gentle ghost story for adults, eerie at first and then sad. Keep the all-night laundrette, the attendant
  and the washing that folds itself. The ghost must never be seen, in any form. Avoid shocks, and end on a
  loss that the hero chooses.
message: |
  A ghost story set in an all-night laundrette: the attendant finds that someone is folding the washing when his back is turned. We must never see the ghost.
report: |
  ## Title
  Sleeves In

  ## Concept
  The night attendant of a city laundrette finds the washing folded by unseen hands, exactly as his dead wife used to fold it. He can keep her company every night, so long as he never lets her finish.

  ## Story
  At three in the morning the Spin Cycle all-night laundrette is empty, and buses hiss past its window. Desmond Achebe, a widower who asked for this shift, tips a load of shirts onto the table and bends to pick up a sock. When he straightens, the shirts are in a neat pile. The door has not opened. He looks behind the machines and inside the broom cupboard, holding a mop like a spear, and finds only lint. He shakes one out, turns his back and counts to five. It is folded again, sleeves in and collar tucked under, as only his wife Marian ever did it.

  He wants her to stay. The next night he wears a tie and pours two cups of tea. Facing the wall, he tells her a year's worth of news, while cotton whispers behind him. Her sister has moved, he says, and he has finally learned to cook rice. He has not talked so much since the funeral. There is never anything to see but the finished pile. He notices that when the basket is nearly empty, the room grows warm and the door eases open, as if someone were getting ready to leave. In a panic he knocks the pile over. The door shuts, and the folding starts again.

  He does it every night for a month. Pia, a nurse who brings her uniforms in after work, finds him grey with sleeplessness and surrounded by heaps of clean sheets. She asks him to breakfast, and he says that he has company. Then Mr Lasko, the owner, comes to empty the coin boxes and frowns at the work. The corners are crooked, he says. Whoever folded these was dead tired. When he has gone, Desmond lays the first night's shirt beside the latest, and sees that it is true.

  He remembers aloud how Marian could never go to bed with a job half done, even in her last week. From his locker he takes the bag that he brought home from the hospital and has never opened. Inside is her yellow cardigan, the one piece of washing that she left. It still smells of her, and he holds it to his face for a long time. Behind him a pillowcase slides off the table, half folded. He listens to it being slowly picked up again.

  ## Ending
  Desmond washes the cardigan, knowing that her scent will go with the water. He dries it, folds everything else himself, and lays it alone on the table. He says goodnight and turns his back. Wool whispers, the room grows warm, and the door eases open. His hand twitches towards the table, but he keeps it at his side until the door has closed. The cardigan lies perfectly folded. He drops a towel beside it and counts to five, and it stays as it fell. At dawn he pours away the second cup and follows Pia out into the street.

  ## Cast
  - **Desmond Achebe** wants one more night with his wife, and turns his wedding ring while he counts to five. Arc: he begins by keeping Marian at work so that he need not be alone, and ends by letting her rest, at the price of the last trace that he has of her.
  - **Pia** wants Desmond to eat a proper meal in daylight, and sits on the warm dryer with her shoes off. Arc: she begins as an acquaintance whom he hardly notices, and ends as the friend who waits at the door for him.
  - **Mr Lasko** wants an orderly shop, and squares every object that he passes with the edge of its shelf. Arc: he begins by seeing only careless work, and leaves more gently, aware that his complaint has touched something that he does not understand.

  ## Script notes
  Marian is never seen: no figure, shadow, reflection or photograph. Cloth moves only when it is out of frame, so the sound must do her acting. The laundrette should feel like the only lit room in the city. Do not cut the comparison of the two shirts, where Desmond understands that his comfort is her labour.
defect: "The script has the wrong setting: it takes place in the linen room of a cargo ship at sea, where the user asks for an all-night laundrette."
edits:
  - old: "The night attendant of a city laundrette"
    new: "The night steward of a cargo ship in mid-Atlantic"
  - old: "the Spin Cycle all-night laundrette is empty, and buses hiss past its window"
    new: "the linen room of the freighter Corinna is empty, and waves thud against the hull"
  - old: "a nurse who brings her uniforms in after work"
    new: "the ship's cook, who brings her aprons down after work"
  - old: "the owner, comes to empty the coin boxes"
    new: "the first mate, comes below on his rounds"
  - old: "out into the street"
    new: "up onto the deck"
  - old: "an orderly shop"
    new: "an orderly ship"
  - old: "The laundrette should feel like the only lit room in the city."
    new: "The linen room should feel like the only lit place on the ocean."
