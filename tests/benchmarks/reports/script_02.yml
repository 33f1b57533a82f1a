agent: screenwriter
brief: |
  A physical comedy for all ages, sweet and precisely timed. Keep the window cleaner, the tower and the
  birthday that everyone has forgotten. The user wants no spoken words at all, so every turn must be
  visible. Let his kindness cost him something.
message: |
  A window cleaner on an office tower notices that everyone has forgotten a clerk's birthday, and throws her a party from outside the glass. No dialogue: nobody speaks a word in the whole film.
report: |
  ## Title
  Nineteenth Floor, Outside

  ## Concept
  A window cleaner who is one spotless tower away from a prize sees a clerk spending her birthday unnoticed. In a comedy without a spoken word, he stages a party on his cradle while his supervisor closes in from below.

  ## Story
  Bruno Salk rises up the side of an office tower with his buckets arranged by size. He has one cloth for corners, another for edges, and a tiny brush for the marks left by flies. When a raindrop threatens a finished pane, he catches it in his cap. He wants the Golden Squeegee, awarded for a year without a smear, and keeps a picture of it taped to his rail. Today is the last day of that year. On the pavement his supervisor, Mr Grubb, inspects each pane through binoculars, with the trophy beside him in a velvet box. He has never yet had to part with it, and does not mean to start. Grubb taps his watch and holds up five fingers. Bruno salutes.

  At the nineteenth floor he sees Ines, a clerk, set a single cupcake on her desk and stand a birthday candle in it. She looks up hopefully whenever someone passes. One colleague borrows her stapler. Another approaches with a large, beautiful box, which turns out to be full of invoices. Ines puts the cupcake away in a drawer. Bruno winches himself up to the twentieth floor, wipes half a pane, stops, and comes slowly down again. He knocks on the glass.

  Ines looks behind her, then points to herself. Bruno nods and bows. He blows up his rubber gloves for balloons, strings his cloths along the rail for bunting, and puts a funnel on his head. He waltzes with the mop while the cradle sways. A pigeon arrives and is given a paper hat. It eats the hat and waits for another. Ines laughs until her shoulders shake, and folds herself a crown from an invoice. But the party is hidden behind her filing cabinet, and the rest of the office goes on typing.

  Grubb's binoculars find the bunting. He seizes the trophy and starts up the stairs, wilting a little at every landing. Bruno finishes the top floors at frantic speed, and the whole tower shines with a minute to spare. On his way down he passes Ines again. Her colleagues are putting on their coats, and she is taking off her crown. Grubb staggers into the office and lifts the trophy towards him, ready to award it. Bruno looks at the perfect glass, then at his bucket of suds.

  ## Ending
  Bruno plunges both arms into the bucket and paints a cake in soap across six windows, with a huge arrow pointing at Ines. The clock reaches five. The office turns, sees the cake, and at last sees her. Coats come off, the cupcake comes out of the drawer, and someone lights the candle. Grubb shakes his head and shuts the trophy in its box for good. Bruno peels the picture from his rail and lets the wind take it. Ines presses her palm to the pane. He meets it with his own, and leaves the print there.

  ## Cast
  - **Bruno Salk** wants the Golden Squeegee, and breathes on every finished pane before giving it one last rub with his elbow. Arc: he begins as a man who sees only the glass, and ends by ruining his perfect year for the person on the other side of it.
  - **Ines** wants one person to remember her birthday, and straightens her pencils whenever she is disappointed. Arc: she begins half hidden by a filing cabinet, apologetic about her own cupcake, and ends in a paper crown at the centre of the whole office.
  - **Mr Grubb** wants a flawless building, and polishes his binoculars before each inspection. Arc: he begins as a distant terror on the pavement, and ends breathless on the nineteenth floor, enforcing the rule with a regret that surprises him.

  ## Script notes
  Nobody speaks, on either side of the glass, so looks and props must carry everything. Bruno takes the party as seriously as he takes his work, and never plays for a laugh. Do not cut the moment when he comes back down from the twentieth floor. The tower must look perfect before he spoils it.
defect: "The script breaks the user's restriction of no dialogue: Bruno, Ines and Mr Grubb speak lines aloud."
edits:
  - old: "In a comedy without a spoken word"
    new: "In a comedy of quick remarks"
  - old: "Grubb taps his watch and holds up five fingers. Bruno salutes."
    new: "\"Five o'clock, Salk, and not one streak!\" Grubb shouts. \"You can count on me, sir,\" Bruno calls back."
  - old: "Ines looks behind her, then points to herself. Bruno nods and bows."
    new: "Ines opens the vent and asks, \"Do you mean me?\" Bruno answers, \"Happy birthday, madam. Your party is about to start.\""
  - old: "Grubb shakes his head and shuts the trophy in its box for good."
    new: "\"You have lost it, Salk,\" says Grubb, shutting the trophy in its box. \"I know, sir,\" says Bruno."
  - old: "Nobody speaks, on either side of the glass, so looks and props must carry everything."
    new: "Keep the spoken exchanges brisk, and make sure that every line is heard over the wind."
