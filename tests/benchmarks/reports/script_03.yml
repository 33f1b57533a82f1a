agent: screenwriter
brief: |
  Intimate science fiction for adults, tense but humane. Keep the botanist, the failing power and the one
  apple tree on Mars. Everything happens inside the base, with no flashbacks and no pictures of Earth. Build
  to a choice that she cannot take back.
message: |
  A dust storm cuts the power at a Mars base, where a botanist has grown the planet's only apple tree. Stay inside the base throughout: no flashbacks, and we never see Earth.
report: |
  ## Title
  First Fruit

  ## Concept
  A botanist is three weeks from picking the first apple on Mars when a dust storm smothers the solar panels. The batteries can warm her greenhouse or the sick bay, and she has one night to accept the arithmetic.

  ## Story
  Inside the greenhouse of Tharsis Base, Yuna Okafor measures a small green apple with callipers. It is the only fruit on the only tree on Mars, and it has taken her six years. She pollinated the blossom with a paintbrush, and has given the roots a third of her own water ration. A chart on the wall counts down the last twenty-one days. She wants to see it ripen. Ravi, the engineer, leans in at the hatch and asks for the first bite, as he does every morning. She chases him out. Overhead the skylight turns from butterscotch to brown, and the lamps flicker as the storm buries the solar panels.

  Commander Holt gathers them in the galley and shuts down the laboratory, the showers and the sleeping quarters. It is still not enough. The three of them eat cold rations in their gloves, listening to the grit scour the hull, while the needle of the battery gauge sinks towards the red. Ravi crawls under the floor to connect an old reserve battery, and a coolant pipe bursts over him. They drag him out soaked and barely breathing. In the sick bay Holt wraps him in foil and watches his temperature creep upward. He will live if the room stays warm until the storm has passed.

  Holt shows Yuna the figures. The storm will last four more days, and the batteries can heat both the sick bay and the greenhouse for only two. She could give an order, but she asks instead. Yuna begs for one night to find another way. She wraps the trunk in her own sleeping bag, tapes packing foam over the skylight and pedals the exercise bicycle until she is sick. The gauge gains eleven minutes. She writes the number on her wrist and stares at it. Then she works the whole sum again, in case tiredness has made her careless. It has not.

  Before dawn she sits beside Ravi, who wakes and asks whether the tree is all right. He offers to manage with less heat, though his teeth are knocking together. Yuna walks back along the dark corridor, her breath smoking in the torchlight. In the greenhouse the leaves are still soft and the air smells of soil. She takes her sleeping bag off the trunk and opens the heating panel.

  ## Ending
  Yuna picks the unripe apple and pulls the greenhouse breaker. She stays at the hatch until frost has whitened every leaf, and the gauge climbs to five days. When the storm clears, sunlight falls on a dead tree. In the warm sick bay Ravi is sitting up, with colour in his face, grumbling about the soup. Yuna hands him the apple and tells him that he may have the first bite. He chews, winces, and says that it is the sourest thing on the planet. She laughs, then cries, and takes the second bite herself.

  ## Cast
  - **Yuna Okafor** wants to ripen one apple on Mars, and writes every measurement on the inside of her wrist. Arc: she begins by guarding the greenhouse from her crewmates as though they were pests, and ends by giving up six years of work to keep the sick bay warm.
  - **Ravi** wants the first bite, and knocks twice on every machine before he opens it. Arc: he begins as the joker who can mend anything on the base, and ends as a patient who has learned what his friend would give up for him.
  - **Commander Holt** wants to bring her crew through the storm, and switches off lights as she leaves a room, even an occupied one. Arc: she begins by trusting only figures, and ends having trusted Yuna to reach the answer for herself.

  ## Script notes
  The camera never leaves the base, and we see neither Earth nor the past. The tree should be the only green thing in the film, so that its loss changes the picture. Holt is no villain, and her figures are correct. Do not cut the bicycle: Yuna must try everything, and win only eleven minutes, before she can choose.
defect: "The ending does not follow from the story: Ravi, who dies and is sealed in the cold store in the story, is alive in the ending with no explanation."
edits:
  - old: "In the sick bay Holt wraps him in foil and watches his temperature creep upward. He will live if the room stays warm until the storm has passed."
    new: "In the sick bay his heart stops, and an hour's work cannot restart it. Holt records his death, and they seal his body in the cold store. She and Yuna move into the sick bay, the last room where they can survive."
  - old: "sits beside Ravi, who wakes and asks whether the tree is all right. He offers to manage with less heat, though his teeth are knocking together."
    new: "stands at the cold store and lays Ravi's cap on his body bag. She tells him that she is sorry about the first bite, then locks the door."
  - old: "ends as a patient who has learned what his friend would give up for him"
    new: "takes on the one repair that proves too much for him"
