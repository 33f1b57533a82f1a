agent: screenwriter
brief: |
  A deadpan mock documentary for adults, affectionate towards its subject. Keep the orchestra's triangle
  player and the single note that he has waited for. The user wants no narrator, only interviews and
  observed scenes. End with a choice that takes something from him.
message: |
  A mock documentary about an orchestra's triangle player, who has one note to play in his farewell concert. No narrator, just interviews and what the crew happens to catch.
report: |
  ## Title
  Bar 412

  ## Concept
  A documentary crew follows a triangle player through the week of his farewell concert, in which he has exactly one note. He has prepared for it like an athlete, but the young drummer beside him is coming apart.

  ## Story
  Osvaldo Brandt, sixty-six, shows the crew his eleven triangles and the room where he keeps them at a constant temperature. Each has a name and a character, and one, he says, has never forgiven him for a damp tour in 1998. He handles them in cotton gloves. He retires on Saturday after forty years with the Municipal Philharmonic. The symphony gives him one note, in bar 412, and for the first time the concert is being recorded. He wants to leave behind proof that he was there. Interviewed in her office, the conductor, Maestra Lind, says that he is the soul of the orchestra, and then asks which one he is.

  The camera follows his training. He swims, gives up dairy and counts four hundred and eleven bars of silence in the supermarket queue. He explains that anyone can play, but that it takes an artist to wait. In forty years he has never once lost count. At rehearsal the orchestra reaches bar 410, and Lind stops for lunch. On the following day they start from bar 413. Osvaldo tells the crew that he thought both sessions went extremely well. His wife, interviewed while ironing, says that she has attended nine hundred concerts and believes that she has heard him twice. On another occasion she sneezed, and they did not discuss it on the way home.

  Beside him stands Priya Nair, twenty-two, the new timpanist, whose probation ends with this concert. Her great solo begins in bar 412, and she keeps coming in early. Lind tells her that one more mistake will finish her. Through a door left ajar, the crew films Osvaldo finding her in tears among the instrument cases. He teaches her to count on her knuckles, and tells her that if she ever gets lost she should look at him. He will lower his hand when it is time.

  On Saturday he dresses in the tails that he was married in. The hall is full, and a red light glows above the microphones. The slow movement passes. At bar 400 he rises, lifts the triangle in his left hand and takes the beater in his right. Then a draught from the wings blows Priya's music off its stand. Her lips stop moving. She raises her sticks, far too soon, and turns to him in terror. Both his hands are full, and there are six bars to go.

  ## Ending
  Osvaldo lays the triangle on its cushion, raises his empty hand and counts Priya down on his fingers. At bar 412 he lowers it. She comes in like thunder, exactly on time, and his note goes unplayed. Afterwards Lind confirms Priya in her post and tells the crew that nothing was missing. A month later Osvaldo plays them the recording in his kitchen. He stands as the place approaches, and lifts one finger at the spot where the triangle should be. The drums roll. That is me, he says, and he asks whether they would like to hear it again.

  ## Cast
  - **Osvaldo Brandt** wants one note preserved for ever, and counts rests on his knuckles through meals, interviews and other people's remarks. Arc: he begins desperate to prove that he was there, and ends proud of a recording on which he cannot be heard.
  - **Priya Nair** wants to survive her probation, and retunes drums that are already in tune. Arc: she begins by rushing at every entrance as though it might leave without her, and ends secure in her post, having learned to wait.
  - **Maestra Lind** wants a flawless recording, and addresses her players by the names of their instruments. Arc: she begins unable to pick Osvaldo out of a photograph, and ends delighted with a performance that she does not know he saved.

  ## Script notes
  There is no narrator, and the crew's questions are never heard. Everyone is sincere, and nobody knows that the film is a comedy. We should not hear the triangle struck at any point, even in practice. Do not cut the scene among the instrument cases, where Osvaldo makes his promise without thinking what it might cost.
defect: "The ending does not follow from the story: it abandons the concert, the note and Priya, and has Osvaldo catch diamond smugglers from a submarine, which nothing has prepared."
edits:
  - old: "Osvaldo lays the triangle on its cushion, raises his empty hand and counts Priya down on his fingers. At bar 412 he lowers it. She comes in like thunder, exactly on time, and his note goes unplayed. Afterwards Lind confirms Priya in her post and tells the crew that nothing was missing. A month later Osvaldo plays them the recording in his kitchen. He stands as the place approaches, and lifts one finger at the spot where the triangle should be. The drums roll. That is me, he says, and he asks whether they would like to hear it again."
    new: "The submarine surfaces off the coast of Greenland, and Osvaldo climbs out of the hatch with the stolen diamonds in his boot. Admiral Koss, who has hunted him since the affair in Lisbon, is waiting on the ice with twelve huskies. Osvaldo hands over the stones and names the chief of the smugglers, who is his own twin sister. She is led away to the helicopter without looking back. He tells the crew that he will miss her, but that the treaty had to be saved. Then he takes the reins of the sledge and sets off for the Pole."
  - old: "proud of a recording on which he cannot be heard"
    new: "alone, having put duty ahead of his family"
  - old: "ends secure in her post, having learned to wait"
    new: "slowly learns to ask an older player for help"
  - old: "ends delighted with a performance that she does not know he saved"
    new: "grows harsher with everyone as the concert comes closer"
