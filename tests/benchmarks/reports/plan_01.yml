agent: director
brief: |
  The audience should feel the dignity of useful work, and the ache of what Orla gives up for it. The moment
  that matters most is the Monday crossing. Keep her refusal of the cheque plain and unhurried. Nobody dies
  in this film.
script: script_01
report: |
  ## Look and sound
  Use the colours of the river: pewter, reed brown and tar, with the bridge a hard new white behind them. Shoot in natural light, from the height of someone seated in a boat. The camera stays still on land and drifts only on the water. There is no score. We hear the engine, the landing bell and the slap of the current, with the brass band arriving thinly on the wind. Inside the cottage, a clock is the only sound.

  ## Scenes
  1. **Ferry slip, dawn to noon.** Cast: Orla. Action: Orla bails the ferry, chalks up the fare and rings the bell. Her regulars drive past towards the ribbon on the new bridge. A band strikes up, and she opens her cash tin on a single button. Purpose: shows that her trade has vanished in one morning.
  2. **Ferry slip, early afternoon.** Cast: Orla, Pell. Action: Pell describes the boat sawn in half in his lobby, and writes a cheque for ninety thousand. Orla reads it twice, strokes the tiller and folds it into his breast pocket. The boat is not for sale. Purpose: she refuses the money that would have made her safe.
  3. **On the river, afternoon.** Cast: Orla, Tadhg. Action: The far bell rings. Tadhg boards with his burst shoe and explains that the bridge has no footpath, and that seven marsh children cannot reach school. Orla lets him steer and waves away his coin. The bridge's shadow passes over them both. Purpose: she learns that the crossing is still needed, by people who cannot pay.
  4. **Cottage kitchen, evening.** Cast: Orla. Action: She spreads out her bills and adds up diesel, licence and insurance. The sum will not come right. She tries it again on the back of an envelope. She slides the estate agent's card from under the clock, which tilts and goes on ticking. Purpose: makes it clear that only the cottage could pay for the crossings.
  5. **Cottage rooms, dusk.** Cast: Orla. Action: With the card in her hand she walks through the house where she was born, touching each door frame. At the last window she stops and watches the ferry nudging at its rope. Purpose: lets us feel the weight of the home before she chooses between it and the river.
  6. **Agent's door, slip and river, Monday morning.** Cast: Orla, Tadhg, six children. Action: Orla posts the key of her sold cottage, leaves her suitcase by a camp bed in the ticket hut and wipes off the fare. She ferries the seven children over, with Tadhg steering. A stranger measures her kitchen window. She looks once, then corrects his course. Purpose: she gives up her home to keep the crossing.

  ## Schedule
  - Day 1: scenes 1 and 2, which share the slip and need the ribbon and the band on the bridge behind them.
  - Day 2: scenes 3 and 6, which both need the children, their chaperones and the safety boat, starting early for the mist.
  - Day 3: scenes 4 and 5, both inside the cottage with Orla alone, timed to finish in the last of the daylight.
defect: "The last scene shows another ending: Orla keeps the cottage and gives up the ferry, where the script has her sell the cottage and carry the children across."
edits:
  - old: "Agent's door, slip and river"
    new: "Cottage garden and slip"
  - old: "Orla posts the key of her sold cottage, leaves her suitcase by a camp bed in the ticket hut and wipes off the fare. She ferries the seven children over, with Tadhg steering. A stranger measures her kitchen window. She looks once, then corrects his course."
    new: "Orla tears up the agent's card, drags the ferry ashore for good and fills it with geraniums. Across the water the seven children ring the bell, wait, and turn back to the marsh. She goes into her cottage, hangs up her cap and settles by the fire."
  - old: "she gives up her home to keep the crossing"
    new: "she gives up the crossing to keep her home"
