agent: director
brief: |
  The audience should feel a prickle of fear that slowly turns into grief. The moment that matters most is
  Desmond keeping his back turned while the door closes. Stay with the laundrette and its ordinary noises.
  The user insists that we never see the ghost.
script: script_05
report: |
  ## Look and sound
  The laundrette is a box of greenish fluorescent light in a black street, and the cardigan is the only yellow. The light warms slightly whenever the basket is nearly empty. Use long, locked shots, mostly of Desmond's face. The folding table stays just out of frame while Marian works, and she has no figure, shadow or reflection. There is no music. Record the drums, the buses and above all the cloth, close enough to suggest a pair of hands.

  ## Scenes
  1. **Laundrette, three in the morning.** Cast: Desmond. Action: He bends for a sock, and straightens to find the shirts folded. He searches behind the machines, holding a mop like a spear, and finds only lint. He shakes one out, turns his back and counts to five. It is folded again, sleeves in and collar under. He whispers Marian's name. Purpose: he recognises his dead wife's work.
  2. **Laundrette, the next night.** Cast: Desmond. Action: In a tie, he pours two teas and talks to the wall. We stay on his face and only hear the cotton. The basket empties, the room warms and the door eases open. He knocks the pile over, and it shuts. Purpose: he learns how to keep her from leaving.
  3. **Laundrette bench, a month later, night.** Cast: Desmond, Pia. Action: Pia comes in with her uniforms and finds him grey and unshaven among heaps of clean sheets. From her seat on the dryer she asks him to breakfast. He says that he has company. She looks at the two cups, one of them full and cold, and puts her shoes back on. Purpose: shows the living world that he is refusing.
  4. **Folding table, later that night.** Cast: Desmond, Lasko. Action: Lasko empties the coin boxes and complains that whoever folded these was dead tired. He squares the pile with the table's edge and leaves. Alone, Desmond lays the first night's shirt beside the latest, and traces its crooked edge. Purpose: he sees that he is wearing Marian out.
  5. **Locker corner, four in the morning.** Cast: Desmond. Action: He recalls aloud that she could never leave a job half done. He opens the hospital bag and breathes in her cardigan. Out of frame, a pillowcase falls and is slowly picked up. Purpose: he understands what would let her finish.
  6. **Laundrette and doorway, towards dawn.** Cast: Desmond, Pia. Action: He washes and dries the cardigan, folds the rest, lays it out and turns away. Wool whispers, and he lets the door open and close. The cardigan is folded, but a dropped towel stays crumpled. He pours away the second tea and follows Pia into the street. Purpose: he lets Marian go.

  ## Schedule
  - Day 1: scenes 1 and 2, at the folding table while the shop is tidy and Desmond still looks well.
  - Day 2: scenes 3, 4 and 5, which all fall on one night and share the heaps of sheets and his exhausted make-up.
  - Day 3: scene 6, by itself, so that we can rehearse the long take and catch real dawn at the door.
defect: "The scenes break the user's restriction that the ghost is never seen: Marian appears in full view in scenes 2 and 5."
edits:
  - old: "The folding table stays just out of frame while Marian works, and she has no figure, shadow or reflection."
    new: "Marian is played by an actress in pale make-up, softly lit and in sharp focus behind him."
  - old: "Desmond. Action: In a tie, he pours two teas and talks to the wall. We stay on his face and only hear the cotton."
    new: "Desmond, Marian. Action: In a tie, he pours two teas and talks to the wall. Behind him we see Marian's ghost, in a hospital gown, smiling as she folds."
  - old: "Desmond. Action: He recalls"
    new: "Desmond, Marian. Action: He recalls"
  - old: "Out of frame, a pillowcase falls and is slowly picked up."
    new: "The ghost stoops for a fallen pillowcase, and we hold a close-up of her exhausted, translucent face."
